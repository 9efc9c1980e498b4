#include "pipe/vulkan/target.h"

#include <algorithm>
#include <cstring>

#include "pipe/vulkan/registry.h"

namespace spinir::pipe::vulkan {
namespace {

/// What was enabled and what the hardware has, as one chain of structures.
class Enabled {
 public:
  Enabled(const InstanceFunctions& vk, uint32_t instance_version, VkPhysicalDevice physical,
          const VkDeviceCreateInfo& info)
      : extensions_(info.ppEnabledExtensionNames, info.enabledExtensionCount), chain_(info.pNext) {
    vk.vkGetPhysicalDeviceProperties(physical, &properties_.properties);
    version = std::max(std::min(instance_version, properties_.properties.apiVersion), VK_API_VERSION_1_0);
    if (version >= VK_API_VERSION_1_2 || has_extension(VK_KHR_SHADER_FLOAT_CONTROLS_EXTENSION_NAME))
      subgroup_.pNext = &float_controls_;
    if (version >= VK_API_VERSION_1_1) vk.vkGetPhysicalDeviceProperties2(physical, &properties_);
    if (info.pEnabledFeatures) {
      features_.features = *info.pEnabledFeatures;
      properties_.pNext = &features_;
    }
  }
  Enabled(const Enabled&) = delete;

  bool has_extension(std::string_view name) const { return std::ranges::find(extensions_, name) != extensions_.end(); }

  bool meets(const Condition& condition) const {
    if (version < condition.version) return false;
    if (!condition.extension.empty() && !has_extension(condition.extension)) return false;
    if (condition.mask == 0) return true;
    const auto* structure = find_in_chain<std::byte>(&properties_, condition.structure);
    if (!structure) structure = find_in_chain<std::byte>(chain_, condition.structure);
    uint32_t word = 0;
    if (structure) std::memcpy(&word, structure + condition.offset, sizeof word);
    return (word & condition.mask) != 0;
  }

  uint32_t version;

 private:
  std::span<const char* const> extensions_;
  const void* chain_;
  VkPhysicalDeviceFloatControlsProperties float_controls_{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FLOAT_CONTROLS_PROPERTIES};
  VkPhysicalDeviceSubgroupProperties subgroup_{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_PROPERTIES};
  VkPhysicalDeviceFeatures2 features_{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, &subgroup_};
  VkPhysicalDeviceProperties2 properties_{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, &subgroup_};
};

}  // namespace

backend::spirv::Target target_of(const InstanceFunctions& vk, uint32_t instance_version, VkPhysicalDevice physical,
                                 const VkDeviceCreateInfo& info) {
  const Enabled enabled(vk, instance_version, physical, info);
  auto target = backend::spirv::Target::vulkan(VK_API_VERSION_MINOR(enabled.version));
  if (enabled.has_extension(VK_KHR_SPIRV_1_4_EXTENSION_NAME))
    target.version = std::max(target.version, backend::spirv::spirv_version(4));
  target.exhaustive = true;
  for (const CapabilityRule& rule : capability_rules()) {
    if (enabled.meets(rule.condition)) target.add_capability(static_cast<uint32_t>(rule.capability));
  }
  for (const ExtensionRule& rule : extension_rules()) {
    if (enabled.meets(rule.condition)) target.add_extension(rule.spirv_extension);
  }
  return target;
}

}  // namespace spinir::pipe::vulkan
