#include "draw.h"

#include "inputs.h"
#include "spinir/nir/views.h"
#include "spinir/util/error.h"

namespace spinir::test {
namespace {

#define DEVICE_FUNCTION(name) reinterpret_cast<PFN_##name>(context.vk.find(#name))

constexpr uint32_t kMaxAttachments = 8;
constexpr VkRect2D kArea{{}, {kSide, kSide}};

bool is_position(const nir::Instr& instr) {
  if (const auto* member = instr.try_as<nir::DerefStruct>())
    return member->parent()->type()->members[member->member()].decorations->builtin == nir::Builtin::position;
  const auto* whole = instr.try_as<nir::DerefVar>();
  return whole && whole->variable()->decorations.builtin == nir::Builtin::position;
}

/// A shader that leaves the position out has an undefined one.
bool names_position(const nir::Shader& shader) {
  for (const nir::Function* function : shader.functions) {
    for (const nir::Block& block : function->blocks()) {
      for (const nir::Instr& instr : block.instrs()) {
        if (is_position(instr)) return true;
      }
    }
  }
  return false;
}

/// The parts of a pipeline and a draw that depend on the shader.
struct Scene {
  void add_stage(VkShaderStageFlagBits stage, const Words& words, const char* name = "main") {
    const pipe::vulkan::Context& context = recorder.context;
    VkShaderModule module = recorder.keep(context.create(
        context.vk.vkCreateShaderModule, context.vk.vkDestroyShaderModule,
        {VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, nullptr, 0, words.size() * 4, words.data()}, "create a module"));
    stages.push_back({VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO, nullptr, 0, stage, module, name});
  }

  void add_output(const Varying& output) {
    require(output.location < kMaxAttachments, "the shader has too many outputs");
    VkRenderingAttachmentInfo& color = colors[output.location];
    if (!color.imageView) color.imageView = inputs.attachment(output.type->base);
    formats[output.location] = format_for(output.type->base);
    blending[output.location].colorWriteMask |= ((1U << output.type->length.value) - 1) << output.component;
  }

  void add_attributes(std::span<const Varying> found) {
    vertices = inputs.vertices(found);
    for (const Varying& input : found) {
      if (attributes.empty() || attributes.back().location != input.location)
        attributes.push_back({input.location, 0, format_for(input.type->base), input.location * 16});
    }
  }

  VkPipeline create_pipeline(VkPrimitiveTopology topology);

  pipe::vulkan::Recorder& recorder;
  Inputs& inputs;
  std::vector<VkPipelineShaderStageCreateInfo> stages{};
  std::vector<VkVertexInputAttributeDescription> attributes{};
  VkBuffer vertices = VK_NULL_HANDLE;
  std::array<VkRenderingAttachmentInfo, kMaxAttachments> colors{};
  std::array<VkFormat, kMaxAttachments> formats{};
  std::array<VkPipelineColorBlendAttachmentState, kMaxAttachments> blending{};
};

VkPipeline Scene::create_pipeline(VkPrimitiveTopology topology) {
  const VkVertexInputBindingDescription binding{0, kSide * 16};
  const VkPipelineVertexInputStateCreateInfo input{VK_STRUCTURE_TYPE_PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO,
                                                   nullptr,
                                                   0,
                                                   1,
                                                   &binding,
                                                   static_cast<uint32_t>(attributes.size()),
                                                   attributes.data()};
  const VkPipelineInputAssemblyStateCreateInfo assembly{VK_STRUCTURE_TYPE_PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO,
                                                        nullptr, 0, topology};
  const VkViewport all{0, 0, kSide, kSide, 0, 1};
  const VkPipelineViewportStateCreateInfo viewport{
      VK_STRUCTURE_TYPE_PIPELINE_VIEWPORT_STATE_CREATE_INFO, nullptr, 0, 1, &all, 1, &kArea};
  const VkPipelineRasterizationStateCreateInfo raster{
      .sType = VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_STATE_CREATE_INFO, .lineWidth = 1};
  const VkPipelineMultisampleStateCreateInfo samples{VK_STRUCTURE_TYPE_PIPELINE_MULTISAMPLE_STATE_CREATE_INFO, nullptr,
                                                     0, VK_SAMPLE_COUNT_1_BIT};
  const VkPipelineDepthStencilStateCreateInfo depth{
      VK_STRUCTURE_TYPE_PIPELINE_DEPTH_STENCIL_STATE_CREATE_INFO, nullptr, 0, VK_TRUE, VK_TRUE, VK_COMPARE_OP_ALWAYS};
  const VkPipelineColorBlendStateCreateInfo blend{.sType = VK_STRUCTURE_TYPE_PIPELINE_COLOR_BLEND_STATE_CREATE_INFO,
                                                  .attachmentCount = kMaxAttachments,
                                                  .pAttachments = blending.data()};
  const VkPipelineRenderingCreateInfo targets{VK_STRUCTURE_TYPE_PIPELINE_RENDERING_CREATE_INFO,
                                              nullptr,
                                              0,
                                              kMaxAttachments,
                                              formats.data(),
                                              VK_FORMAT_D32_SFLOAT};
  const VkGraphicsPipelineCreateInfo info{.sType = VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO,
                                          .pNext = &targets,
                                          .stageCount = static_cast<uint32_t>(stages.size()),
                                          .pStages = stages.data(),
                                          .pVertexInputState = &input,
                                          .pInputAssemblyState = &assembly,
                                          .pViewportState = &viewport,
                                          .pRasterizationState = &raster,
                                          .pMultisampleState = &samples,
                                          .pDepthStencilState = &depth,
                                          .pColorBlendState = &blend,
                                          .layout = inputs.layout};
  const pipe::vulkan::Context& context = recorder.context;
  VkPipeline pipeline = VK_NULL_HANDLE;
  pipe::vulkan::check(context.vk.vkCreateGraphicsPipelines(context.handle, nullptr, 1, &info, nullptr, &pipeline),
                      "create a pipeline");
  return recorder.keep(context.own(pipeline, context.vk.vkDestroyPipeline));
}

}  // namespace

std::vector<Picture> draw(const pipe::vulkan::Context& context, const Words& module,
                          const nir::Reflection& reflection) {
  // It never runs commands, and so keeps its objects to the end.
  pipe::vulkan::Recorder owner(context);
  Inputs inputs(owner, reflection);
  Scene scene{owner, inputs};
  const std::string name(reflection.entry->name);
  const bool is_vertex = reflection.entry->stage == nir::Stage::vertex;
  if (is_vertex) {
    scene.add_attributes(varyings_of(reflection.inputs));
    scene.add_stage(VK_SHADER_STAGE_VERTEX_BIT, module, name.c_str());
    scene.add_stage(VK_SHADER_STAGE_GEOMETRY_BIT,
                    plotter(varyings_of(reflection.outputs), names_position(*reflection.shader)));
    scene.add_stage(VK_SHADER_STAGE_FRAGMENT_BIT, painter());
    scene.add_output({0, 0, nir::vector_type(nir::BaseType::float32, 4)});
  } else {
    scene.add_attributes({});
    scene.add_stage(VK_SHADER_STAGE_VERTEX_BIT, covering_triangle(varyings_of(reflection.inputs)));
    scene.add_stage(VK_SHADER_STAGE_FRAGMENT_BIT, module, name.c_str());
    for (const Varying& output : varyings_of(reflection.outputs)) scene.add_output(output);
  }
  for (VkRenderingAttachmentInfo& color : scene.colors)
    color = {VK_STRUCTURE_TYPE_RENDERING_ATTACHMENT_INFO, nullptr, color.imageView, VK_IMAGE_LAYOUT_GENERAL};
  const VkRenderingAttachmentInfo depth{VK_STRUCTURE_TYPE_RENDERING_ATTACHMENT_INFO, nullptr,
                                        inputs.attachment(std::nullopt), VK_IMAGE_LAYOUT_GENERAL};
  const VkRenderingInfo rendering{
      VK_STRUCTURE_TYPE_RENDERING_INFO, nullptr, 0, kArea, 1, 0, kMaxAttachments, scene.colors.data(), &depth};
  VkPipeline pipeline =
      scene.create_pipeline(is_vertex ? VK_PRIMITIVE_TOPOLOGY_POINT_LIST : VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST);

  pipe::vulkan::Recorder recorder(context);
  VkCommandBuffer commands = recorder.next();
  const VkDeviceSize start = 0;
  DEVICE_FUNCTION(vkCmdBeginRendering)(commands, &rendering);
  context.vk.vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_GRAPHICS, pipeline);
  inputs.bind(commands);
  DEVICE_FUNCTION(vkCmdBindVertexBuffers)(commands, 0, 1, &scene.vertices, &start);
  DEVICE_FUNCTION(vkCmdDraw)(commands, is_vertex ? kSide : 3, 1, 0, 1);
  DEVICE_FUNCTION(vkCmdEndRendering)(commands);
  recorder.flush();

  std::vector<Picture> pictures;
  for (const Mapping& mapping : inputs.attachments)
    pictures.push_back({{mapping.words.begin(), mapping.words.end()}, mapping.has_floats});
  return pictures;
}

}  // namespace spinir::test
