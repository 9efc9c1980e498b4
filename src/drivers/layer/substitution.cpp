#include "drivers/layer/substitution.h"

#include <cstring>

#include "pipe/vulkan/registry.h"
#include "spinir/util/error.h"

namespace spinir::layer {
namespace {

using pipe::vulkan::find_in_chain;

std::span<const uint32_t> words_at(const void* code, size_t bytes) {
  return {static_cast<const uint32_t*>(code), bytes / sizeof(uint32_t)};
}

/// A pipeline that is made from binaries ignores the code of its stages.
bool has_binaries(const void* chain) {
  const auto* info = find_in_chain<VkPipelineBinaryInfoKHR>(chain, VK_STRUCTURE_TYPE_PIPELINE_BINARY_INFO_KHR);
  return info && info->binaryCount != 0;
}

/// A library with only vertex input or fragment output state ignores its stages.
bool has_shader_state(const VkGraphicsPipelineCreateInfo& info) {
  const auto* library = find_in_chain<VkGraphicsPipelineLibraryCreateInfoEXT>(
      info.pNext, VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_LIBRARY_CREATE_INFO_EXT);
  return !library || (library->flags & (VK_GRAPHICS_PIPELINE_LIBRARY_PRE_RASTERIZATION_SHADERS_BIT_EXT |
                                        VK_GRAPHICS_PIPELINE_LIBRARY_FRAGMENT_SHADER_BIT_EXT)) != 0;
}

}  // namespace

Substitution::~Substitution() {
  for (VkShaderModule module : modules_) device_.next.vkDestroyShaderModule(device_.handle, module, nullptr);
}

std::span<const uint32_t> Substitution::recompile(const Source& source) {
  const Words words = device_.compiler.recompile(source);
  is_complete_ &= !words.empty();
  return arena_.copy(std::span(words));
}

void Substitution::refuse(const std::string& reason) {
  device_.compiler.refuse(reason);
  is_complete_ = false;
}

void Substitution::replace_module(VkPipelineShaderStageCreateInfo& stage) {
  const std::shared_ptr<const Words> original = device_.modules.find(stage.module);
  if (!original) return refuse("a stage names a module that does not exist");
  const auto words = recompile({*original, stage.stage, stage.pName, stage.pSpecializationInfo});
  if (words.empty()) return;
  const VkShaderModuleCreateInfo info{
      .sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, .codeSize = words.size_bytes(), .pCode = words.data()};
  modules_.reserve(modules_.size() + 1);
  VkShaderModule module = VK_NULL_HANDLE;
  const VkResult result = device_.next.vkCreateShaderModule(device_.handle, &info, nullptr, &module);
  if (result != VK_SUCCESS)
    return refuse(concat("the driver answers a recompiled module with ", pipe::vulkan::result_name(result)));
  modules_.push_back(module);
  stage.module = module;
  stage.pSpecializationInfo = nullptr;
}

// The application's chain is read-only, so the links up to the module are copied.
void Substitution::replace_chained(VkPipelineShaderStageCreateInfo& stage) {
  auto* link = reinterpret_cast<VkBaseOutStructure*>(&stage);
  while (link->sType != VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO) {
    const size_t size = pipe::vulkan::structure_size(link->pNext->sType);
    if (size == 0)
      return refuse(concat("a stage has the unknown structure ", int{link->pNext->sType}, " in its chain"));
    link->pNext = static_cast<VkBaseOutStructure*>(std::memcpy(arena_.allocate(size), link->pNext, size));
    link = link->pNext;
  }
  auto& module = *reinterpret_cast<VkShaderModuleCreateInfo*>(link);
  const auto words =
      recompile({words_at(module.pCode, module.codeSize), stage.stage, stage.pName, stage.pSpecializationInfo});
  if (words.empty()) return;
  module.pCode = words.data();
  module.codeSize = words.size_bytes();
  stage.pSpecializationInfo = nullptr;
}

void Substitution::replace(VkPipelineShaderStageCreateInfo& stage) {
  if (stage.module) return replace_module(stage);
  if (find_in_chain<void>(stage.pNext, VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO)) return replace_chained(stage);
  refuse("a stage has a module identifier in place of SPIR-V");
}

void Substitution::replace(VkComputePipelineCreateInfo& info) {
  if (!has_binaries(info.pNext)) replace(info.stage);
}

void Substitution::replace(VkGraphicsPipelineCreateInfo& info) {
  if (has_binaries(info.pNext) || !has_shader_state(info)) return;
  if (find_in_chain<void>(info.pNext, VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_SHADER_GROUPS_CREATE_INFO_NV))
    return refuse("a pipeline has the shader groups of VK_NV_device_generated_commands");
  info.pStages = of(info.pStages, info.stageCount);
}

void Substitution::replace(VkRayTracingPipelineCreateInfoKHR& info) {
  if (!has_binaries(info.pNext)) info.pStages = of(info.pStages, info.stageCount);
}

void Substitution::replace(VkRayTracingPipelineCreateInfoNV& info) { info.pStages = of(info.pStages, info.stageCount); }

void Substitution::replace(VkShaderCreateInfoEXT& info) {
  if (info.codeType != VK_SHADER_CODE_TYPE_SPIRV_EXT) return;
  const auto words = recompile({words_at(info.pCode, info.codeSize), info.stage, info.pName, info.pSpecializationInfo});
  if (words.empty()) return;
  info.pCode = words.data();
  info.codeSize = words.size_bytes();
  info.pSpecializationInfo = nullptr;
}

}  // namespace spinir::layer
