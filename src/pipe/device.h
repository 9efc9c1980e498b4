#pragma once

#include <optional>
#include <string>

#include "pipe/matrix_shapes.h"
#include "pipe/queue.h"
#include "spinir/nir/shader.h"
#include "util/precision.h"

namespace spinir::pipe {

enum class DeviceKind : uint8_t { cpu, integrated_gpu, discrete_gpu };

/// What a device is and what works on it.
struct DeviceInfo {
  std::string driver{};  ///< `interp`, `vulkan` or `cuda`.
  std::string name{};
  DeviceKind kind = DeviceKind::cpu;
  uint32_t vendor_id = 0;
  uint32_t device_id = 0;
  std::string pci_address{};    ///< Such as `0000:01:00.0`. This and the next two are empty where unknown.
  std::string render_node{};    ///< Such as `/dev/dri/renderD128`.
  std::string kernel_driver{};  ///< Such as `amdgpu`.

  uint32_t compute_units = 1;
  uint32_t clock_mhz = 0;
  uint64_t memory_size = 0;
  uint64_t max_buffer_size = 0;
  uint32_t max_shared_size = 0;
  uint32_t max_invocations = 0;  ///< In one workgroup.
  Extent max_workgroup_size{};
  Extent max_groups{65535, 65535, 65535};  ///< That every launch of a shader may have.
  uint32_t subgroup_size = 0;              ///< Unless a shader asks for another power of two, between the next two.
  uint32_t min_subgroup_size = 0;
  uint32_t max_subgroup_size = 0;
  uint32_t max_image_size = 0;  ///< Of one and two dimensions. Zero if the device has no images.
  uint32_t max_image_size_3d = 0;
  uint32_t max_image_layers = 0;
  uint32_t max_buffer_texels = 0;
  uint32_t max_samples = 1;  ///< Of images that are fetched from or stored to.

  bool shaders = false;               ///< Whether it runs Stage::compute.
  bool kernels = false;               ///< Whether it runs Stage::kernel.
  std::string missing_for_kernels{};  ///< If it does not: the feature that it lacks.
  bool float16 = false;
  bool float64 = false;
  bool flushes_doubles = false;  ///< Whether kernels may take denormal doubles for zero.
  bool int64_atomics = false;
  bool float_atomics = false;
  bool cooperative_matrices = false;
  bool robust_access = false;        ///< Whether it heeds ShaderOptions::robust_buffers and robust_images.
  bool descriptor_indexing = false;  ///< Arrays of descriptors without a length, and indices that are not uniform.
  bool shared_virtual_memory = false;
  bool host_memory = false;  ///< Whether wrap_host_memory() works.
  bool checks = false;       ///< Whether it finds a shader's faults, and heeds the checks of ShaderOptions.
  /// With `cooperative_matrices`, the products to offer. Empty where the device cannot tell.
  std::vector<MatrixShape> matrix_shapes{};
};

struct ShaderOptions {
  /// Whether to run the optimiser. By default every device does but one that checks.
  std::optional<bool> optimize{};
  /// Zero leaves it to the entry point, and then to the device.
  uint32_t subgroup_size = 0;
  /// An access past the range of a buffer's descriptor, or outside an image, reads zero or writes nothing.
  bool robust_buffers = false;
  bool robust_images = false;
  /// With `robust_images`, a device that checks still tells Launch::warn of a read outside an image.
  bool warn_of_image_reads = false;
  Precision precision = Precision::environment;

  bool check_races = false;
  bool check_uninit = false;
  /// How many instructions a workgroup may run, in lock step. Zero is no limit.
  uint64_t step_limit = 0;
};

/// A processor with its memory. Every call is thread-safe and throws Error on failure. It outlives what it made.
class Device {
 public:
  virtual ~Device() = default;

  virtual const DeviceInfo& info() const = 0;
  /// Whether images can have the format, for sampling or else for storage.
  virtual bool supports(TexelFormat format, bool storage) const = 0;
  /// The clock of Timestamp, in nanoseconds.
  virtual uint64_t now() const = 0;

  virtual std::shared_ptr<Buffer> create_buffer(uint64_t size, Placement placement) = 0;
  /// A buffer over memory of the caller's, which must outlive it.
  virtual std::shared_ptr<Buffer> wrap_host_memory(std::span<std::byte> memory) = 0;
  virtual std::shared_ptr<Image> create_image(const ImageInfo& info) = 0;
  /// Takes linked NIR as vtn leaves it, and lowers it as the device needs. Open constants keep their defaults.
  virtual std::shared_ptr<Shader> create_shader(nir::ShaderPtr shader, const ShaderOptions& options) = 0;
  virtual std::unique_ptr<Queue> create_queue() = 0;
};

}  // namespace spinir::pipe
