#include "drivers/vulkan/pipeline.h"

#include "api/context.h"
#include "drivers/vulkan/descriptor_layout.h"
#include "drivers/vulkan/graph_pipeline.h"
#include "drivers/vulkan/pipeline_cache.h"
#include "nir/graph/graph.h"
#include "pipe/clock.h"
#include "pipe/vulkan/specialization.h"
#include "spinir/nir/clone.h"

namespace spinir::icd {
namespace {

std::span<const uint32_t> words_of(const VkShaderModuleCreateInfo& info) {
  require(info.codeSize % sizeof(uint32_t) == 0, "a module of ", info.codeSize, " bytes is no whole number of words");
  return {info.pCode, info.codeSize / sizeof(uint32_t)};
}

}  // namespace

/// It is translated with each pipeline, which gives its entry point and its specialisation.
struct ShaderModule : Object {
  explicit ShaderModule(std::span<const uint32_t> code) : words(code.begin(), code.end()) {}

  const std::vector<uint32_t> words;
};

namespace {

std::span<const uint32_t> words_of(const VkPipelineShaderStageCreateInfo& stage) {
  if (stage.module) return object_of(stage.module)->words;
  const auto* info = find_in_chain<VkShaderModuleCreateInfo>(stage.pNext, VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO);
  require(info != nullptr, "the stage has no module");
  return words_of(*info);
}

pipe::Digest key_of(std::span<const uint32_t> words, const vtn::Options& options) {
  pipe::CacheKey key("stage");
  key.add(std::as_bytes(words)).add(*options.entry_point).add(options.debug_info);
  for (const nir::SpecValue& value : options.specialization) key.add(value.id).add(value.bits);
  return key.digest();
}

spinir_context_options logging_to(Instance& instance) {
  spinir_context_options options{};
  options.user = &instance;
  options.log = [](void* user, const spinir_message* message) {
    if (message->level != SPINIR_LOG_WARNING) return;
    const std::string place =
        message->word_offset == SPINIR_NO_OFFSET ? "" : concat("word ", message->word_offset, ": ");
    static_cast<Instance*>(user)->deliver(
        {VK_DEBUG_UTILS_MESSAGE_SEVERITY_WARNING_BIT_EXT, "spinir-compiler", place + message->text});
  };
  return options;
}

void apply_robustness(pipe::ShaderOptions& options, const Features& enabled,
                      const VkPipelineRobustnessCreateInfo* asked) {
  const VkPipelineRobustnessCreateInfo given = asked ? *asked : VkPipelineRobustnessCreateInfo{};
  const auto is_robust = [&](VkPipelineRobustnessBufferBehavior behavior) {
    return behavior == VK_PIPELINE_ROBUSTNESS_BUFFER_BEHAVIOR_DEVICE_DEFAULT
               ? enabled.robustBufferAccess != 0
               : behavior != VK_PIPELINE_ROBUSTNESS_BUFFER_BEHAVIOR_DISABLED;
  };
  options.robust_buffers = is_robust(given.storageBuffers) || is_robust(given.uniformBuffers);
  // Even without robustness, a write outside an image has no effect and a read is only undefined.
  options.robust_images = true;
  options.warn_of_image_reads = given.images == VK_PIPELINE_ROBUSTNESS_IMAGE_BEHAVIOR_DEVICE_DEFAULT
                                    ? !enabled.robustImageAccess
                                    : given.images == VK_PIPELINE_ROBUSTNESS_IMAGE_BEHAVIOR_DISABLED;
}

VkResult create_compute_pipeline(Device& device, PipelineCache* cache, const VkComputePipelineCreateInfo& info,
                                 VkPipeline& handle) {
  const uint64_t start = pipe::host_time();
  const bool may_compile = (flags_of(info) & VK_PIPELINE_CREATE_2_FAIL_ON_PIPELINE_COMPILE_REQUIRED_BIT) == 0;
  auto [shader, is_cached] = translate_stage(device, info.stage, cache, may_compile);
  if (!shader) return VK_PIPELINE_COMPILE_REQUIRED;
  auto pipeline = std::make_unique<Pipeline>();
  const std::optional<Extent> size = shader->entry_point().workgroup_size();
  require(size.has_value(), "the entry point has no workgroup size");
  pipeline->workgroup_size = *size;
  pipeline->push_constants_size = object_of(info.layout)->push_constants_size;
  pipeline->use_slots_of(*shader);
  const pipe::ShaderOptions options = options_of(device, info.stage, info.pNext);
  if ((flags_of(info) & VK_PIPELINE_CREATE_2_EXECUTION_GRAPH_BIT_AMDX) != 0)
    pipeline->nodes.push_back(node_of(nir::clone(*shader), info.stage, options));
  if (pipeline->nodes.empty() || !nir::graph::has_nodes(*shader))
    pipeline->shader = device.pipe.create_shader(std::move(shader), options);
  give_feedback(info.pNext, is_cached, start);
  handle = handle_of<VkPipeline>(*pipeline.release());
  return VK_SUCCESS;
}

}  // namespace

void Pipeline::use_slots_of(const nir::Shader& nir) {
  for (const nir::Variable* variable : nir.variables) {
    if (const std::optional<uint32_t> binding = variable->decorations.get(nir::Field::binding))
      slots.push_back({variable->decorations.get(nir::Field::descriptor_set).value_or(0), *binding});
  }
  std::ranges::sort(slots);
  slots.erase(std::unique(slots.begin(), slots.end()), slots.end());
}

// No capability is refused for want of its feature. Programs that forget one run on other drivers, the validation layer
// tells them, and the device refuses what it cannot do.
Translation translate_stage(Device& device, const VkPipelineShaderStageCreateInfo& stage, PipelineCache* cache,
                            bool may_compile) {
  const std::span<const uint32_t> words = words_of(stage);
  const std::vector<nir::SpecValue> values = pipe::vulkan::values_of(stage.pSpecializationInfo);
  vtn::Options options;
  options.entry_point = stage.pName;
  options.stage = nir::Stage::compute;
  options.specialization = values;
  options.keep_names = options.debug_info = device.physical.info().checks;
  const pipe::Digest key = cache ? key_of(words, options) : pipe::Digest{};
  if (nir::ShaderPtr found = cache ? cache->load(key) : nullptr) return {std::move(found), true};
  if (!may_compile) return {};
  api::Context context(std::pmr::new_delete_resource(), logging_to(device.physical.instance));
  nir::ShaderPtr shader = context.translate(words, options);
  if (cache) cache->store(key, *shader);
  return {std::move(shader)};
}

pipe::ShaderOptions options_of(const Device& device, const VkPipelineShaderStageCreateInfo& stage, const void* chain) {
  pipe::ShaderOptions options = device.physical.checks;
  if (const auto* required = find_in_chain<VkPipelineShaderStageRequiredSubgroupSizeCreateInfo>(
          stage.pNext, VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO))
    options.subgroup_size = required->requiredSubgroupSize;
  const auto robustness_in = [](const void* links) {
    return find_in_chain<VkPipelineRobustnessCreateInfo>(links, VK_STRUCTURE_TYPE_PIPELINE_ROBUSTNESS_CREATE_INFO);
  };
  apply_robustness(options, device.enabled, robustness_in(robustness_in(stage.pNext) ? stage.pNext : chain));
  return options;
}

void give_feedback(const void* chain, bool is_cached, uint64_t start) {
  const auto* asked = find_in_chain<VkPipelineCreationFeedbackCreateInfo>(
      chain, VK_STRUCTURE_TYPE_PIPELINE_CREATION_FEEDBACK_CREATE_INFO);
  if (!asked) return;
  VkPipelineCreationFeedback feedback{VK_PIPELINE_CREATION_FEEDBACK_VALID_BIT, pipe::host_time() - start};
  if (is_cached) feedback.flags |= VK_PIPELINE_CREATION_FEEDBACK_APPLICATION_PIPELINE_CACHE_HIT_BIT;
  *asked->pPipelineCreationFeedback = feedback;
  std::fill_n(asked->pPipelineStageCreationFeedbacks, asked->pipelineStageCreationFeedbackCount, feedback);
}

VkResult create_shader_module(Device&, const VkShaderModuleCreateInfo& info, VkShaderModule& module) {
  return create(module, words_of(info));
}

VkResult create_compute_pipelines(Device& device, PipelineCache* cache,
                                  std::span<const VkComputePipelineCreateInfo> infos, VkPipeline* pipelines) {
  return create_pipelines("vkCreateComputePipelines", create_compute_pipeline, device, cache, infos, pipelines);
}

}  // namespace spinir::icd
