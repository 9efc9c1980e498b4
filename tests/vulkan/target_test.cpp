#include "pipe/vulkan/target.h"

#include <gtest/gtest.h>

namespace spinir::pipe::vulkan {
namespace {

using backend::spirv::spirv_version;
using backend::spirv::Target;
using spv::Capability;

/// For a device with Vulkan 1.3 and subgroup votes.
Target target_with(uint32_t version, const VkDeviceCreateInfo& info) {
  InstanceFunctions vk{[](const char*) { return nullptr; }};
  vk.vkGetPhysicalDeviceProperties = [](VkPhysicalDevice, VkPhysicalDeviceProperties* properties) {
    properties->apiVersion = VK_API_VERSION_1_3;
  };
  vk.vkGetPhysicalDeviceProperties2 = [](VkPhysicalDevice, VkPhysicalDeviceProperties2* properties) {
    static_cast<VkPhysicalDeviceSubgroupProperties*>(properties->pNext)->supportedOperations =
        VK_SUBGROUP_FEATURE_VOTE_BIT;
  };
  return target_of(vk, version, VK_NULL_HANDLE, info);
}

bool lists(const Target& target, Capability capability) {
  return target.lists_capability(static_cast<uint32_t>(capability));
}

TEST(VulkanTarget, FollowsTheOlderOfTheTwoVersions) {
  const Target old = target_with(0, {});
  EXPECT_EQ(old.version, spirv_version(0));
  EXPECT_TRUE(lists(old, Capability::ImageQuery));
  EXPECT_FALSE(lists(old, Capability::GroupNonUniformVote));
  EXPECT_FALSE(old.lists_extension("SPV_KHR_variable_pointers"));

  const Target recent = target_with(VK_API_VERSION_1_4, {});
  EXPECT_EQ(recent.version, spirv_version(6));
  EXPECT_TRUE(lists(recent, Capability::GroupNonUniformVote));
  EXPECT_FALSE(lists(recent, Capability::GroupNonUniformBallot));
  EXPECT_FALSE(lists(recent, Capability::DemoteToHelperInvocation));
  EXPECT_FALSE(recent.lists_extension("SPV_KHR_float_controls2"));
}

TEST(VulkanTarget, FindsAFeatureInEachStructureThatHasIt) {
  const VkPhysicalDeviceFeatures plain{.shaderInt64 = VK_TRUE};
  const VkPhysicalDeviceShaderFloat16Int8Features older{
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_FLOAT16_INT8_FEATURES, .shaderInt8 = VK_TRUE};
  VkPhysicalDeviceVulkan12Features newer{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES,
                                         .shaderInt8 = VK_TRUE};
  const VkPhysicalDeviceFeatures2 chained{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, &newer, plain};
  for (const Target& target : {target_with(VK_API_VERSION_1_2, {.pNext = &older, .pEnabledFeatures = &plain}),
                               target_with(VK_API_VERSION_1_2, {.pNext = &chained})}) {
    EXPECT_TRUE(lists(target, Capability::Int8) && lists(target, Capability::Int64));
    EXPECT_FALSE(lists(target, Capability::Float16) || lists(target, Capability::Float64));
  }
}

TEST(VulkanTarget, HeedsExtensions) {
  const std::array names = {"VK_KHR_spirv_1_4", "VK_EXT_shader_stencil_export"};
  const Target target =
      target_with(VK_API_VERSION_1_1, {.enabledExtensionCount = 2, .ppEnabledExtensionNames = names.data()});
  EXPECT_EQ(target.version, spirv_version(4));
  EXPECT_TRUE(lists(target, Capability::StencilExportEXT));
  EXPECT_TRUE(target.lists_extension("SPV_EXT_shader_stencil_export"));
}

}  // namespace
}  // namespace spinir::pipe::vulkan
