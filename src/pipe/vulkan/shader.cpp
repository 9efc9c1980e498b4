#include "pipe/vulkan/shader.h"

#include <algorithm>
#include <bit>

#include "backend/spirv/spirv.h"
#include "nir/lower/derefs.h"
#include "pipe/checks.h"
#include "spinir/nir/clone.h"
#include "spinir/nir/reflect.h"
#include "spinir/nir/shader_info.h"
#include "spinir/nir/views.h"

namespace spinir::pipe::vulkan {
namespace {

using nir::ResourceKind;

Slot slot_of(const nir::Reflection::Resource& resource) {
  if (resource.kind > ResourceKind::storage_buffer)
    fail(ErrorCode::unsupported, "the Vulkan device cannot bind a resource of the kind ", resource.kind);
  const nir::Decorations& decorations = resource.variable->decorations;
  const nir::Type* type = resource.type->is(nir::TypeKind::sampled_image) ? resource.type->element : resource.type;
  return {decorations.get(nir::Field::descriptor_set).value_or(0), decorations.get(nir::Field::binding).value_or(0),
          static_cast<VkDescriptorType>(resource.kind),
          static_cast<uint32_t>(std::min<uint64_t>(resource.count, UINT32_MAX)),
          type->is(nir::TypeKind::image) ? type : nullptr};
}

/// Variables may share a binding, and a combined descriptor serves as an image and as a sampler too.
void merge(Slot& slot, const Slot& other) {
  if (slot.kind != other.kind) {
    require(std::max(slot.kind, other.kind) <= VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE, slot,
            " is used as two kinds of descriptor");
    slot.kind = VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER;
  }
  if (!slot.type) slot.type = other.type;
  slot.is_aliased |= other.type && other.type != slot.type;
  slot.count = slot.count == 0 || other.count == 0 ? 0 : std::max(slot.count, other.count);
}

void check_code(const nir::Shader& shader) {
  if (nir::gather_info(shader).uses_printf) fail(ErrorCode::unsupported, "the Vulkan device has no printf");
  nir::for_each_instr(shader, [](const nir::Instr& instr) {
    if (const auto* tex = instr.try_as<nir::Tex>(); tex && tex->get(nir::TexSrc::comparator))
      fail(ErrorCode::unsupported, "the Vulkan device has no depth images to compare with");
  });
}

void check_options(const Adapter& adapter, const ShaderOptions& options) {
  if (options.robust_buffers && !adapter.robustness.robustBufferAccess2)
    fail(ErrorCode::unsupported, "robust buffers need robustBufferAccess2, which the device lacks");
  if (options.robust_images && !adapter.robustness.robustImageAccess2)
    fail(ErrorCode::unsupported, "robust images need robustImageAccess2, which the device lacks");
}

/// Zero where the device has no other size, and so need not be asked.
uint32_t required_subgroup_size(const Adapter& adapter, const nir::EntryPoint& entry, const ShaderOptions& options) {
  const nir::ModeSetting* own = entry.find(nir::ExecutionMode::subgroup_size);
  const uint32_t size = options.subgroup_size == 0 && own ? own->operands[0]->value : options.subgroup_size;
  const VkPhysicalDeviceVulkan13Properties& sizes = adapter.properties13;
  if (size == 0 || (size == adapter.properties11.subgroupSize && sizes.minSubgroupSize == sizes.maxSubgroupSize))
    return 0;
  if (!std::has_single_bit(size) || size < sizes.minSubgroupSize || size > sizes.maxSubgroupSize ||
      (sizes.requiredSubgroupSizeStages & VK_SHADER_STAGE_COMPUTE_BIT) == 0) {
    fail(ErrorCode::unsupported, "the device has no subgroups of ", size, "; its own have ",
         adapter.properties11.subgroupSize, " invocations");
  }
  return size;
}

void check_counts(const VkPhysicalDeviceLimits& limits, std::span<const Slot> slots,
                  std::span<const Filling> fillings) {
  const auto total = [&](auto... kinds) {
    uint64_t sum = 0;
    for (size_t i = 0; i < slots.size(); ++i)
      sum += ((slots[i].kind == static_cast<VkDescriptorType>(kinds)) || ...) ? fillings[i].count : 0;
    return sum;
  };
  using enum ResourceKind;
  check_limit(total(sampler, combined_image_sampler), limits.maxPerStageDescriptorSamplers, "samplers");
  check_limit(total(sampled_image, combined_image_sampler, uniform_texel_buffer),
              limits.maxPerStageDescriptorSampledImages, "sampled images");
  check_limit(total(storage_image, storage_texel_buffer), limits.maxPerStageDescriptorStorageImages, "storage images");
  check_limit(total(uniform_buffer), limits.maxPerStageDescriptorUniformBuffers, "uniform buffers");
  check_limit(total(storage_buffer), limits.maxPerStageDescriptorStorageBuffers, "storage buffers");
}

}  // namespace

void append(std::string& text, const Slot& slot) { text += concat("binding ", slot.set, ".", slot.binding); }

Program::Program(const Context& context, const nir::Shader& shader, const nir::EntryPoint& entry,
                 const ShaderOptions& options)
    : context_(context), required_subgroup_size_(required_subgroup_size(*context.adapter, entry, options)) {
  if (entry.stage != nir::Stage::compute)
    fail(ErrorCode::unsupported, "the Vulkan device runs compute shaders, and '", entry.name, "' is a ", entry.stage);
  check_options(*context.adapter, options);
  nir_ = backend::prepared_copy(
      shader, {.entry_point = entry.name, .stage = entry.stage, .optimize = options.optimize.value_or(true)},
      shader.memory());
  check_code(*nir_);
  describe(*nir_);
  check_limits();
  std::vector<Filling> fillings;
  for (Slot& slot : slots) {
    if (slot.type) slot.freedom = texel_freedom(*nir_, {slot.set, slot.binding});
    fillings.push_back({slot.count, nir::BaseType::void_});
  }
  // What the back end refuses is found here, even where only a launch can tell which pipeline it takes.
  if (std::ranges::count(fillings, 0U, &Filling::count) == 0) {
    pipeline(fillings);
  } else {
    create_module(fillings);
  }
}

Owned<VkShaderModule> Program::create_module(std::span<const Filling> fillings) const {
  nir::ShaderPtr shader = nir::clone(*nir_);
  for (size_t i = 0; i < slots.size(); ++i) {
    if (fillings[i].texels != nir::BaseType::void_)
      set_texel_type(*shader, {slots[i].set, slots[i].binding}, fillings[i].texels);
  }
  const std::vector<uint32_t> words =
      backend::spirv::generate(std::move(shader), {{.optimize = false}, context_.target});
  return context_.create(context_.vk.vkCreateShaderModule, context_.vk.vkDestroyShaderModule,
                         {.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                          .codeSize = std::span(words).size_bytes(),
                          .pCode = words.data()},
                         "create a shader module");
}

void Program::describe(const nir::Shader& shader) {
  const nir::Reflection reflection = nir::reflect(shader, shader.entry_point());
  for (const nir::Reflection::Resource& resource : reflection.resources) {
    if (!resource.is_used) continue;
    const Slot slot = slot_of(resource);
    if (!slots.empty() && slots.back().set == slot.set && slots.back().binding == slot.binding) {
      merge(slots.back(), slot);
    } else {
      slots.push_back(slot);
    }
  }
  for (const nir::Reflection::Global& block : reflection.push_constants)
    push_size = std::max(push_size, block.is_used ? (block.block_size + 3) & ~3U : 0);
  require(reflection.workgroup_size.has_value(), "a compute shader needs a workgroup size");
  workgroup_size = reflection.workgroup_size.value_or(Extent{});

  const Adapter& adapter = *context_.adapter;
  info.max_invocations = adapter.limits().maxComputeWorkGroupInvocations;
  info.subgroup_size = required_subgroup_size_ != 0 ? required_subgroup_size_ : adapter.properties11.subgroupSize;
  for (const nir::Variable* variable : shader.variables) {
    if (variable->mode != nir::Mode::shared) continue;
    // Blocks in shared memory alias each other.
    const uint64_t size = variable->type->size;
    const bool is_block = has(variable->type->flags, nir::TypeFlags::block);
    info.shared_size = is_block ? std::max(info.shared_size, size) : info.shared_size + size;
  }
}

void Program::check_limits() const {
  const VkPhysicalDeviceLimits& limits = context_.adapter->limits();
  for (unsigned i = 0; i < 3; ++i)
    check_limit(workgroup_size[i], limits.maxComputeWorkGroupSize[i], "invocations along an axis of a workgroup");
  check_limit(volume(workgroup_size), info.max_invocations, "invocations in a workgroup");
  check_limit(info.shared_size, limits.maxComputeSharedMemorySize, "bytes of shared memory");
  check_limit(push_size, limits.maxPushConstantsSize, "bytes of push constants");
  if (!slots.empty()) check_limit(uint64_t{slots.back().set} + 1, limits.maxBoundDescriptorSets, "descriptor sets");
}

Pipeline Program::create_layouts(std::span<const Filling> fillings) const {
  const DeviceFunctions& vk = context_.vk;
  check_counts(context_.adapter->limits(), slots, fillings);
  std::vector<std::vector<VkDescriptorSetLayoutBinding>> sets(slots.empty() ? 0 : slots.back().set + 1);
  for (size_t i = 0; i < slots.size(); ++i)
    sets[slots[i].set].push_back({slots[i].binding, slots[i].kind, fillings[i].count, VK_SHADER_STAGE_COMPUTE_BIT});
  Pipeline pipeline;
  std::vector<VkDescriptorSetLayout> layouts;
  for (const std::vector<VkDescriptorSetLayoutBinding>& bindings : sets) {
    pipeline.sets.push_back(context_.create(vk.vkCreateDescriptorSetLayout, vk.vkDestroyDescriptorSetLayout,
                                            {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
                                             .bindingCount = static_cast<uint32_t>(bindings.size()),
                                             .pBindings = bindings.data()},
                                            "lay out a descriptor set"));
    layouts.push_back(pipeline.sets.back().get());
  }
  const VkPushConstantRange push{VK_SHADER_STAGE_COMPUTE_BIT, 0, push_size};
  pipeline.layout = context_.create(vk.vkCreatePipelineLayout, vk.vkDestroyPipelineLayout,
                                    {.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                     .setLayoutCount = static_cast<uint32_t>(layouts.size()),
                                     .pSetLayouts = layouts.data(),
                                     .pushConstantRangeCount = push_size != 0 ? 1U : 0U,
                                     .pPushConstantRanges = &push},
                                    "lay out a pipeline");
  return pipeline;
}

const Pipeline& Program::pipeline(const std::vector<Filling>& fillings) const {
  const std::lock_guard lock(mutex_);
  if (const auto found = pipelines_.find(fillings); found != pipelines_.end()) return found->second;
  Pipeline pipeline = create_layouts(fillings);
  const Owned<VkShaderModule> module = create_module(fillings);
  const std::string name(nir_->entry_point().name);
  const VkPipelineShaderStageRequiredSubgroupSizeCreateInfo subgroups{
      VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO, nullptr, required_subgroup_size_};
  const VkComputePipelineCreateInfo compute{.sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
                                            .flags = VK_PIPELINE_CREATE_DISPATCH_BASE_BIT,
                                            .stage = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                                                      .pNext = required_subgroup_size_ != 0 ? &subgroups : nullptr,
                                                      .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                                                      .module = module.get(),
                                                      .pName = name.c_str()},
                                            .layout = pipeline.layout.get()};
  VkPipeline created = VK_NULL_HANDLE;
  check(context_.vk.vkCreateComputePipelines(context_.handle, VK_NULL_HANDLE, 1, &compute, nullptr, &created),
        concat("compile '", name, "'"));
  pipeline.handle = context_.own(created, context_.vk.vkDestroyPipeline);
  return pipelines_.emplace(fillings, std::move(pipeline)).first->second;
}

VulkanShader::VulkanShader(const Context& context, nir::ShaderPtr shader, const ShaderOptions& options)
    : context_(context), nir_(std::move(shader)), options_(options) {
  if (nir_->entry_points.size() == 1) program(0);
}

const Program& VulkanShader::program(uint32_t entry) const {
  if (entry >= nir_->entry_points.size()) fail(ErrorCode::not_found, "the shader has no entry point ", entry);
  const std::lock_guard lock(mutex_);
  return programs_.try_emplace(entry, context_, *nir_, *nir_->entry_points[entry], options_).first->second;
}

}  // namespace spinir::pipe::vulkan
