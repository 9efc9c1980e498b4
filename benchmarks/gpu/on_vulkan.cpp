// It borrows the Vulkan device's buffers and command recording, and none of its compiler.
#include "contender.h"
#include "pipe/vulkan/recorder.h"
#include "pipe/vulkan/resources.h"

#define VK(name) reinterpret_cast<PFN_vk##name>(context_.vk.find("vk" #name))

namespace spinir::benchmark {
namespace {

namespace vulkan = pipe::vulkan;
using vulkan::check;
using vulkan::Owned;

constexpr uint32_t kNvidia = 0x10de;
constexpr uint32_t kMostBuffers = 8;
constexpr uint32_t kPushSize = 64;

struct Pipeline {
  Owned<VkDescriptorSetLayout> set_layout;
  Owned<VkPipelineLayout> layout;
  Owned<VkPipeline> handle;
};

std::shared_ptr<const vulkan::Adapter> find_adapter() {
  for (const auto& adapter : vulkan::Adapter::list()) {
    if (adapter->properties.properties.vendorID != kNvidia) continue;
    // Checks of bounds would slow the driver down, and our device runs without them. Nobody else has this adapter.
    auto& unchecked = const_cast<vulkan::Adapter&>(*adapter);
    unchecked.features.features.robustBufferAccess = VK_FALSE;
    unchecked.robustness.robustBufferAccess2 = VK_FALSE;
    return adapter;
  }
  fail(ErrorCode::not_found, "NVIDIA's Vulkan driver is not installed");
}

class VulkanJob final : public Job {
 public:
  VulkanJob(const vulkan::Context& context, Pipeline pipeline, const Problem& problem)
      : context_(context),
        pipeline_(std::move(pipeline)),
        problem_(problem),
        times_(context.create(
            VK(CreateQueryPool), VK(DestroyQueryPool),
            {.sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO, .queryType = VK_QUERY_TYPE_TIMESTAMP, .queryCount = 2},
            "create a query pool")) {
    allocate_set();
    for (const Words& words : problem.buffers) add_buffer(words);
  }

  double run(unsigned times) override {
    vulkan::Recorder recorder(context_);
    VkCommandBuffer commands = recorder.next();
    VkPipelineLayout layout = pipeline_.layout.get();
    const Grid& grid = problem_.grid;
    VK(CmdResetQueryPool)(commands, times_.get(), 0, 2);
    VK(CmdBindPipeline)(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline_.handle.get());
    VK(CmdBindDescriptorSets)(commands, VK_PIPELINE_BIND_POINT_COMPUTE, layout, 0, 1, &set_, 0, nullptr);
    VK(CmdWriteTimestamp)(commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, times_.get(), 0);
    for (size_t i = 0; i < times * problem_.launches.size(); ++i) {
      Words scalars = problem_.launches[i % problem_.launches.size()];
      scalars.resize(kPushSize / sizeof(uint32_t));
      VK(CmdPushConstants)(commands, layout, VK_SHADER_STAGE_COMPUTE_BIT, 0, kPushSize, scalars.data());
      VK(CmdDispatch)(commands, grid.groups(0), grid.groups(1), grid.groups(2));
      order_dispatches(commands);
    }
    VK(CmdWriteTimestamp)(commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, times_.get(), 1);
    recorder.flush();
    std::array<uint64_t, 2> ticks{};
    check(VK(GetQueryPoolResults)(context_.handle, times_.get(), 0, 2, sizeof ticks, ticks.data(), sizeof(uint64_t),
                                  VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT),
          "read its timer");
    return 1e-9 * context_.adapter->limits().timestampPeriod * static_cast<double>(ticks[1] - ticks[0]);
  }

  Words output() override {
    Words words(problem_.buffers.back().size());
    copy(host_rows(words), {buffers_.back()});
    return words;
  }

 private:
  void order_dispatches(VkCommandBuffer commands) {
    constexpr VkPipelineStageFlags kStage = VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT;
    const VkMemoryBarrier memory{VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr, VK_ACCESS_SHADER_WRITE_BIT,
                                 VK_ACCESS_SHADER_READ_BIT | VK_ACCESS_SHADER_WRITE_BIT};
    VK(CmdPipelineBarrier)(commands, kStage, kStage, 0, 1, &memory, 0, nullptr, 0, nullptr);
  }

  /// As many bytes as the last buffer has.
  void copy(const pipe::Rows& dest, const pipe::Rows& source) {
    vulkan::Recorder recorder(context_);
    record(recorder, pipe::Copy{dest, source, {buffers_.back()->size, 1, 1}});
    recorder.flush();
  }

  void allocate_set() {
    const VkDescriptorPoolSize size{VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, kMostBuffers};
    pool_ = context_.create(VK(CreateDescriptorPool), VK(DestroyDescriptorPool),
                            {VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO, nullptr, 0, 1, 1, &size},
                            "create a descriptor pool");
    VkDescriptorSetLayout layout = pipeline_.set_layout.get();
    const VkDescriptorSetAllocateInfo one{VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO, nullptr, pool_.get(), 1,
                                          &layout};
    check(VK(AllocateDescriptorSets)(context_.handle, &one, &set_), "allocate a descriptor set");
  }

  void add_buffer(const Words& words) {
    buffers_.push_back(
        std::make_shared<vulkan::VulkanBuffer>(context_, std::span(words).size_bytes(), pipe::Placement::device));
    copy({buffers_.back()}, host_rows(words));
    const VkDescriptorBufferInfo range = vulkan::locate(pipe::BufferRange::whole(buffers_.back()));
    const VkWriteDescriptorSet write{.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                     .dstSet = set_,
                                     .dstBinding = static_cast<uint32_t>(buffers_.size() - 1),
                                     .descriptorCount = 1,
                                     .descriptorType = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,
                                     .pBufferInfo = &range};
    VK(UpdateDescriptorSets)(context_.handle, 1, &write, 0, nullptr);
  }

  const vulkan::Context& context_;
  Pipeline pipeline_;
  const Problem& problem_;
  Owned<VkQueryPool> times_;
  Owned<VkDescriptorPool> pool_;
  VkDescriptorSet set_ = VK_NULL_HANDLE;
  std::vector<std::shared_ptr<pipe::Buffer>> buffers_;
};

class Vulkan final : public Contender {
 public:
  Vulkan() : context_(find_adapter()) {
    name = concat("NVIDIA's Vulkan: ", context_.adapter->properties.properties.deviceName);
  }

  void compile(const Program& program) override { pipeline_of(program); }

  std::unique_ptr<Job> prepare(const Program& program, const Problem& problem) override {
    return std::make_unique<VulkanJob>(context_, pipeline_of(program), problem);
  }

 private:
  Pipeline create_layouts() {
    std::array<VkDescriptorSetLayoutBinding, kMostBuffers> bindings{};
    for (uint32_t i = 0; i < kMostBuffers; ++i)
      bindings[i] = {i, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1, VK_SHADER_STAGE_COMPUTE_BIT};
    Pipeline pipeline;
    pipeline.set_layout = context_.create(
        VK(CreateDescriptorSetLayout), VK(DestroyDescriptorSetLayout),
        {VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO, nullptr, 0, kMostBuffers, bindings.data()},
        "lay out a descriptor set");
    VkDescriptorSetLayout set = pipeline.set_layout.get();
    const VkPushConstantRange push{VK_SHADER_STAGE_COMPUTE_BIT, 0, kPushSize};
    pipeline.layout = context_.create(VK(CreatePipelineLayout), VK(DestroyPipelineLayout),
                                      {VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO, nullptr, 0, 1, &set, 1, &push},
                                      "lay out a pipeline");
    return pipeline;
  }

  Pipeline pipeline_of(const Program& program) {
    Pipeline pipeline = create_layouts();
    const Owned<VkShaderModule> module = context_.create(VK(CreateShaderModule), VK(DestroyShaderModule),
                                                         {VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, nullptr, 0,
                                                          std::span(program.spirv).size_bytes(), program.spirv.data()},
                                                         "create a shader module");
    const VkComputePipelineCreateInfo info{.sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
                                           .stage = {VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO, nullptr, 0,
                                                     VK_SHADER_STAGE_COMPUTE_BIT, module.get(), "main"},
                                           .layout = pipeline.layout.get()};
    VkPipeline created = VK_NULL_HANDLE;
    check(VK(CreateComputePipelines)(context_.handle, VK_NULL_HANDLE, 1, &info, nullptr, &created), "compile a shader");
    pipeline.handle = context_.own(created, VK(DestroyPipeline));
    return pipeline;
  }

  vulkan::Context context_;
};

}  // namespace

std::unique_ptr<Contender> open_nvidia_vulkan() { return std::make_unique<Vulkan>(); }

}  // namespace spinir::benchmark
