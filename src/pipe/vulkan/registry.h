#pragma once

#include <span>
#include <string_view>

#include "pipe/vulkan/api.h"
#include "spirv/grammar.h"

/// Facts from Vulkan's registry, vk.xml.
namespace spinir::pipe::vulkan {

/// One way in which a device comes to allow something. All its parts must hold.
struct Condition {
  uint32_t version = 0;
  std::string_view extension{};
  /// Unless `mask` is zero, the word at `offset` in this structure of features or properties has one of its bits.
  VkStructureType structure{};
  uint32_t offset = 0;
  uint32_t mask = 0;
};

struct CapabilityRule {
  spv::Capability capability;
  Condition condition;
};

struct ExtensionRule {
  std::string_view spirv_extension;
  Condition condition;
};

std::span<const CapabilityRule> capability_rules();
std::span<const ExtensionRule> extension_rules();

/// The size of a structure that extends a shader stage or holds features. Zero for any other.
size_t structure_size(VkStructureType type);

std::string_view result_name(VkResult result);

}  // namespace spinir::pipe::vulkan
