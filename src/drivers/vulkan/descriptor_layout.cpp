#include "drivers/vulkan/descriptor_layout.h"

namespace spinir::icd {
namespace {

SetLayout::Binding convert(const VkDescriptorSetLayoutBinding& given) {
  SetLayout::Binding binding{given.binding, given.descriptorType, given.descriptorCount};
  // For other types the pointer may be anything.
  const bool has_samplers =
      binding.type == VK_DESCRIPTOR_TYPE_SAMPLER || binding.type == VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER;
  if (has_samplers && given.pImmutableSamplers) {
    for (VkSampler sampler : std::span(given.pImmutableSamplers, binding.count))
      binding.immutable_samplers.push_back(object_of(sampler)->state);
  }
  return binding;
}

bool has_variable_binding(const VkDescriptorSetLayoutCreateInfo& info) {
  const auto* flags = find_in_chain<VkDescriptorSetLayoutBindingFlagsCreateInfo>(
      info.pNext, VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_BINDING_FLAGS_CREATE_INFO);
  return flags && std::any_of(flags->pBindingFlags, flags->pBindingFlags + flags->bindingCount, [](VkFlags bits) {
           return (bits & VK_DESCRIPTOR_BINDING_VARIABLE_DESCRIPTOR_COUNT_BIT) != 0;
         });
}

}  // namespace

SetLayout::SetLayout(const VkDescriptorSetLayoutCreateInfo& info) : has_variable_count(has_variable_binding(info)) {
  for (const VkDescriptorSetLayoutBinding& given : std::span(info.pBindings, info.bindingCount))
    bindings.push_back(convert(given));
  std::ranges::sort(bindings, {}, &Binding::number);
  for (Binding& binding : bindings) {
    uint64_t& end = binding.is_inline() ? inline_bytes : descriptors;
    binding.first = std::exchange(end, end + binding.count);
    binding.first_dynamic_offset = dynamic_offsets;
    if (binding.is_dynamic()) dynamic_offsets += binding.count;
  }
}

const SetLayout::Binding* SetLayout::find(uint32_t number) const {
  const auto found = std::ranges::lower_bound(bindings, number, {}, &Binding::number);
  return found != bindings.end() && found->number == number ? &*found : nullptr;
}

const SetLayout::Binding& SetLayout::at(uint32_t number) const {
  const Binding* binding = find(number);
  require(binding != nullptr, "the set's layout has no binding ", number);
  return *binding;
}

PipelineLayout::PipelineLayout(const VkPipelineLayoutCreateInfo& info) {
  for (VkDescriptorSetLayout set : std::span(info.pSetLayouts, info.setLayoutCount))
    sets.push_back(set ? object_of(set)->layout : nullptr);
  for (const VkPushConstantRange& range : std::span(info.pPushConstantRanges, info.pushConstantRangeCount))
    push_constants_size = std::max(push_constants_size, range.offset + range.size);
  require(push_constants_size <= kMaxPushConstantsSize, "push constants end at ", kMaxPushConstantsSize, " bytes");
}

VkResult create_descriptor_set_layout(Device&, const VkDescriptorSetLayoutCreateInfo& info,
                                      VkDescriptorSetLayout& layout) {
  return create(layout, info);
}

VkResult create_pipeline_layout(Device&, const VkPipelineLayoutCreateInfo& info, VkPipelineLayout& layout) {
  return create(layout, info);
}

void get_descriptor_set_layout_support(Device&, const VkDescriptorSetLayoutCreateInfo& info,
                                       VkDescriptorSetLayoutSupport& support) {
  const SetLayout layout(info);
  support.supported = layout.descriptors <= kMaxDescriptors && layout.inline_bytes <= kMaxInlineBlockSize;
  auto* variable = find_output<VkDescriptorSetVariableDescriptorCountLayoutSupport>(
      support.pNext, VK_STRUCTURE_TYPE_DESCRIPTOR_SET_VARIABLE_DESCRIPTOR_COUNT_LAYOUT_SUPPORT);
  if (!variable) return;
  variable->maxVariableDescriptorCount = 0;
  if (!support.supported || !layout.has_variable_count) return;
  const SetLayout::Binding& last = layout.bindings.back();
  variable->maxVariableDescriptorCount = (last.is_inline() ? kMaxInlineBlockSize : kMaxDescriptors) - last.first;
}

}  // namespace spinir::icd
