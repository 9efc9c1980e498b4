// VK_AMDX_shader_enqueue: dispatching execution graphs.
#include <cstring>

#include "drivers/vulkan/command_buffer.h"
#include "drivers/vulkan/graph_pipeline.h"

namespace spinir::icd {
namespace {

using pipe::graph::Graph;
using pipe::graph::Seed;

/// Gives the seeds of a dispatch when its turn comes, and may read the device's memory for that.
using SeedSource = std::function<std::vector<Seed>(const Graph&, const pipe::Runner&)>;

class GraphDispatch final : public pipe::CompoundShader {
 public:
  GraphDispatch(Graph graph, pipe::BufferRange scratch, SeedSource seeds)
      : graph_(std::move(graph)), scratch_(std::move(scratch)), seeds_(std::move(seeds)) {}

  EntryInfo entry_info(uint32_t /*entry*/) const override { return {}; }
  void run(const pipe::Launch& launch, const pipe::Runner& runner) const override {
    graph_.run(launch, {seeds_(graph_, runner), scratch_}, runner);
  }

 private:
  Graph graph_;
  pipe::BufferRange scratch_;
  SeedSource seeds_;
};

void record_dispatch(CommandBuffer& commands, VkDeviceAddress scratch, VkDeviceSize size, SeedSource seeds) {
  Bound bound = commands.snapshot(VK_PIPELINE_BIND_POINT_EXECUTION_GRAPH_AMDX);
  const pipe::BufferRange memory = commands.borrow(commands.device.addresses.find(scratch, size, "scratch memory"));
  commands.record([memory, bound = std::move(bound), seeds = std::move(seeds)](Submission& submission) {
    pipe::Launch launch = bound.launch();
    launch.shader = std::make_shared<GraphDispatch>(graph_of(*bound.pipeline), memory, seeds);
    submission.launch(*bound.pipeline, std::move(launch));
  });
}

/// From the first byte of a list to the last.
uint64_t extent_of(uint32_t count, uint64_t stride, uint64_t size) {
  if (count == 0) return 0;
  require(stride <= UINT32_MAX || count == 1, "a stride of ", stride, " bytes is too large");
  return (count - 1) * stride + size;
}

pipe::Bytes download(const pipe::BufferRange& range, const pipe::Runner& runner) {
  pipe::Bytes bytes(range.size);
  runner(std::array{
      pipe::Command(pipe::Copy{{nullptr, bytes.data()}, {range.buffer, nullptr, range.offset}, {range.size, 1, 1}})});
  return bytes;
}

template <class Value>
Value read_at(const void* start, uint64_t offset = 0) {
  Value value;
  std::memcpy(&value, static_cast<const std::byte*>(start) + offset, sizeof value);
  return value;
}

std::vector<Seed> read_seeds(const Device& device, const Graph& graph, const VkDispatchGraphCountInfoAMDX& list,
                             const pipe::Runner& runner) {
  if (list.count == 0) return {};
  const uint64_t extent = extent_of(list.count, list.stride, sizeof(VkDispatchGraphInfoAMDX));
  const pipe::Bytes infos = download(device.addresses.find(list.infos.deviceAddress, extent, "the infos"), runner);
  std::vector<Seed> seeds;
  for (uint32_t i = 0; i < list.count; ++i) {
    const auto info = read_at<VkDispatchGraphInfoAMDX>(infos.data(), i * list.stride);
    Seed& seed = seeds.emplace_back(Seed{info.nodeIndex, info.payloadCount, {}, info.payloadStride});
    const uint32_t size = graph.entry_payload_size(seed.node);
    if (seed.count == 0 || size == 0) continue;
    const pipe::BufferRange range =
        device.addresses.find(info.payloads.deviceAddress, extent_of(seed.count, seed.stride, size), "the payloads");
    seed.payloads = {range.buffer, nullptr, range.offset};
  }
  return seeds;
}

}  // namespace

// Every dispatch starts its queues afresh.
void cmd_initialize_graph_scratch_memory_amdx(CommandBuffer& commands, Pipeline& pipeline, VkDeviceAddress scratch,
                                              VkDeviceSize size) {
  const uint64_t least = graph_of(pipeline).min_scratch();
  require(size >= least, "the graph needs ", least, " bytes of scratch memory, and has ", size);
  commands.device.addresses.find(scratch, size, "scratch memory");
}

void cmd_dispatch_graph_amdx(CommandBuffer& commands, VkDeviceAddress scratch, VkDeviceSize scratch_size,
                             const VkDispatchGraphCountInfoAMDX& list) {
  const Graph& graph = graph_of(*commands.snapshot(VK_PIPELINE_BIND_POINT_EXECUTION_GRAPH_AMDX).pipeline);
  const auto payloads = std::make_shared<pipe::Bytes>();
  std::vector<Seed> seeds;
  for (uint32_t i = 0; i < list.count; ++i) {
    const auto info = read_at<VkDispatchGraphInfoAMDX>(list.infos.hostAddress, i * list.stride);
    const uint32_t size = graph.entry_payload_size(info.nodeIndex);
    seeds.push_back({info.nodeIndex, info.payloadCount, {.offset = payloads->size()}, size});
    for (uint32_t j = 0; size != 0 && j < info.payloadCount; ++j) {
      const std::byte* payload = static_cast<const std::byte*>(info.payloads.hostAddress) + j * info.payloadStride;
      payloads->insert(payloads->end(), payload, payload + size);
    }
  }
  for (Seed& seed : seeds) seed.payloads.host = payloads->data();
  record_dispatch(commands, scratch, scratch_size,
                  [payloads, seeds](const Graph&, const pipe::Runner&) { return seeds; });
}

void cmd_dispatch_graph_indirect_amdx(CommandBuffer& commands, VkDeviceAddress scratch, VkDeviceSize scratch_size,
                                      const VkDispatchGraphCountInfoAMDX& list) {
  record_dispatch(commands, scratch, scratch_size,
                  [&device = commands.device, list](const Graph& graph, const pipe::Runner& runner) {
                    return read_seeds(device, graph, list, runner);
                  });
}

void cmd_dispatch_graph_indirect_count_amdx(CommandBuffer& commands, VkDeviceAddress scratch, VkDeviceSize scratch_size,
                                            VkDeviceAddress address) {
  record_dispatch(commands, scratch, scratch_size,
                  [&device = commands.device, address](const Graph& graph, const pipe::Runner& runner) {
                    const pipe::Bytes list = download(
                        device.addresses.find(address, sizeof(VkDispatchGraphCountInfoAMDX), "the count"), runner);
                    return read_seeds(device, graph, read_at<VkDispatchGraphCountInfoAMDX>(list.data()), runner);
                  });
}

}  // namespace spinir::icd
