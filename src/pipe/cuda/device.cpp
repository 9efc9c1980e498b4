#include "pipe/cuda/device.h"

#include <cstdio>

#include "pipe/clock.h"
#include "pipe/cuda/image.h"
#include "pipe/cuda/memory.h"
#include "pipe/cuda/stream.h"

namespace spinir::pipe::cuda {
namespace {

constexpr uint32_t kNvidia = 0x10de;

DeviceInfo describe(const Api& api, Ordinal device) {
  using enum DeviceAttribute;
  const auto attribute = [&](DeviceAttribute which) { return api.attribute(device, which); };
  std::array<char, 256> name{};
  api.check(api.cuDeviceGetName(name.data(), name.size() - 1, device), "give its name");
  size_t memory = 0;
  api.check(api.cuDeviceTotalMem_v2(&memory, device), "give the size of its memory");
  std::array<char, 32> place{};
  std::snprintf(place.data(), place.size(), "%04x:%02x:%02x.0", attribute(pci_domain_id), attribute(pci_bus_id),
                attribute(pci_device_id));
  return {
      .driver = "cuda",
      .name = name.data(),
      .kind = attribute(integrated) != 0 ? DeviceKind::integrated_gpu : DeviceKind::discrete_gpu,
      .vendor_id = kNvidia,
      .pci_address = place.data(),
      .compute_units = attribute(multiprocessor_count),
      .clock_mhz = attribute(clock_rate) / 1000,
      .memory_size = memory,
      .max_buffer_size = memory,
      .max_shared_size = attribute(max_shared_memory_per_block_optin),
      .max_invocations = attribute(max_threads_per_block),
      .max_workgroup_size = api.extent(device, max_block_dim_x),
      .max_groups = api.extent(device, max_grid_dim_x),
      .subgroup_size = attribute(warp_size),
      .min_subgroup_size = attribute(warp_size),
      .max_subgroup_size = attribute(warp_size),
      .max_image_size = 32768,
      .max_image_size_3d = 16384,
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
      .host_memory = attribute(host_register_supported) != 0 && attribute(can_use_host_pointer_for_registered_mem) != 0,
      .matrix_shapes = tensor_core_shapes()};
}

class CudaDevice final : public Device {
 public:
  CudaDevice(const Api& api, Ordinal device) : context_(api, device, describe(api, device)) {}

  const DeviceInfo& info() const override { return context_.info; }
  bool supports(TexelFormat format, bool storage) const override {
    return interp::is_supported(format) && (storage || format.type < ChannelType::sint64);
  }
  uint64_t now() const override { return host_time(); }

  std::shared_ptr<Buffer> create_buffer(uint64_t size, Placement placement) override {
    return allocator_.create(size, placement);
  }
  std::shared_ptr<Buffer> wrap_host_memory(std::span<std::byte> memory) override {
    return lock_host_memory(context_, memory);
  }
  std::shared_ptr<Image> create_image(const ImageInfo& info) override {
    return std::make_shared<LinearImage>(*this, info);
  }
  std::shared_ptr<Shader> create_shader(nir::ShaderPtr shader, const ShaderOptions& options) override {
    return std::make_shared<CudaShader>(context_, std::move(shader), options);
  }
  std::unique_ptr<Queue> create_queue() override {
    return make_stream_queue(std::make_unique<CudaStream>(context_, stager_));
  }

 private:
  Context context_;
  Allocator allocator_{context_};
  Stager stager_{context_};
};

}  // namespace
}  // namespace spinir::pipe::cuda

std::vector<spinir::pipe::DeviceEntry> spinir::pipe::probe_cuda() {
  const cuda::Api* api = cuda::Api::get();
  int count = 0;
  if (api) api->check(api->cuDeviceGetCount(&count), "count the GPUs");
  std::vector<DeviceEntry> devices;
  for (int i = 0; i < count; ++i) {
    cuda::Ordinal device = 0;
    api->check(api->cuDeviceGet(&device, i), "be found");
    if (cuda::capability_of(*api, device) < backend::ptx::Options().sm) continue;
    if (api->attribute(device, cuda::DeviceAttribute::unified_addressing) == 0) continue;
    devices.push_back({cuda::describe(*api, device), [=] { return std::make_unique<cuda::CudaDevice>(*api, device); }});
  }
  return devices;
}
