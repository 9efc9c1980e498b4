#include "pipe/interp/device.h"

#include <unistd.h>

#include <thread>

#include "pipe/clock.h"
#include "pipe/interp/resources.h"
#include "pipe/stream_queue.h"
#include "spinir/nir/optimize.h"

namespace spinir::pipe {
namespace {

DeviceInfo describe() {
  const uint64_t memory = static_cast<uint64_t>(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE);
  return {.driver = "interp",
          .name = "spinir interpreter",
          .compute_units = std::max(std::thread::hardware_concurrency(), 1U),
          .memory_size = memory,
          .max_buffer_size = std::min(memory / 4, interp::kMaxBufferSize),
          .max_shared_size = 64 << 10,
          .max_invocations = interp::kMaxInvocations,
          .max_workgroup_size = {interp::kMaxInvocations, interp::kMaxInvocations, interp::kMaxInvocations},
          .subgroup_size = interp::kDefaultSubgroupSize,
          .min_subgroup_size = 1,
          .max_subgroup_size = interp::kMaxSubgroupSize,
          .max_image_size = 16384,
          .max_image_size_3d = 2048,
          .max_image_layers = 2048,
          .max_buffer_texels = 1 << 27,
          .max_samples = 64,
          .shaders = true,
          .kernels = true,
          .float16 = true,
          .float64 = true,
          .int64_atomics = true,
          .float_atomics = true,
          .cooperative_matrices = true,
          .robust_access = true,
          .descriptor_indexing = true,
          .shared_virtual_memory = true,
          .host_memory = true,
          .checks = true,
          .matrix_shapes = tensor_core_shapes()};
}

class InterpDevice final : public Device {
 public:
  const DeviceInfo& info() const override { return info_; }
  bool supports(TexelFormat format, bool /*storage*/) const override { return interp::is_supported(format); }
  uint64_t now() const override { return host_time(); }

  std::shared_ptr<Buffer> create_buffer(uint64_t size, Placement /*placement*/) override {
    return heap_.create(nullptr, size);
  }
  std::shared_ptr<Buffer> wrap_host_memory(std::span<std::byte> memory) override {
    return heap_.create(memory.data(), memory.size());
  }
  std::shared_ptr<Image> create_image(const ImageInfo& info) override {
    return std::make_shared<host::HostImage>(info);
  }

  std::shared_ptr<Shader> create_shader(nir::ShaderPtr shader, const ShaderOptions& options) override {
    if (options.optimize.value_or(false)) nir::optimize(*shader);
    const interp::Options checks{.subgroup_size = options.subgroup_size,
                                 .robust_buffers = options.robust_buffers,
                                 .robust_images = options.robust_images,
                                 .warn_of_image_reads = options.warn_of_image_reads,
                                 .check_races = options.check_races,
                                 .check_uninit = options.check_uninit,
                                 .step_limit = options.step_limit};
    auto created = std::make_shared<host::HostShader>(std::move(shader), checks);
    // Of several entry points, one that cannot run fails only when it is asked for.
    if (created->nir->entry_points.size() == 1) created->entry_info(0);
    return created;
  }

  std::unique_ptr<Queue> create_queue() override {
    return make_blocking_queue([this](std::span<const Command> commands) {
      for (const Command& command : commands) host::execute(heap_, command);
    });
  }

 private:
  DeviceInfo info_ = describe();
  host::Heap heap_;
};

}  // namespace

std::vector<DeviceEntry> probe_interp() {
  return {{describe(), [] { return std::make_unique<InterpDevice>(); }}};
}

}  // namespace spinir::pipe
