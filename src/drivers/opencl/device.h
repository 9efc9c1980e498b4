#pragma once

#include <memory>

#include "drivers/opencl/compiler/language.h"
#include "drivers/opencl/query.h"
#include "pipe/loader.h"

namespace spinir::opencl {

constexpr std::string_view kVersion = "OpenCL 3.0 spinir " SPINIR_VERSION;
constexpr std::string_view kProfile = "FULL_PROFILE";
constexpr std::string_view kVendor = "spinir";
/// In bytes, of buffers and sub-buffers: that of the widest type.
constexpr uint32_t kBaseAlignment = sizeof(cl_long16);

/// Like the platform, a device stays until the process ends: threads of its queues may outlive main().
class Device : public Object<Device, cl_device_id, CL_INVALID_DEVICE> {
 public:
  Device(pipe::DeviceEntry entry, cl_platform_id platform);

  cl_device_type type() const { return info.kind == pipe::DeviceKind::cpu ? CL_DEVICE_TYPE_CPU : CL_DEVICE_TYPE_GPU; }
  bool has_images() const { return info.max_image_size != 0; }
  bool has_extension(std::string_view name) const;
  bool has_feature(std::string_view name) const;

  /// Opens the device on first use.
  pipe::Device& pipe();

  /// Queues are kept for reuse, since the last reference to a command queue may go on its own thread.
  std::unique_ptr<pipe::Queue> take_queue();
  void return_queue(std::unique_ptr<pipe::Queue> queue);
  /// Runs a command outside all command queues, and waits for it.
  void run(pipe::Command command);

  const pipe::DeviceInfo info;
  const clc::Language language;
  const std::vector<std::string_view> extensions;
  const std::vector<Answer> answers;

 private:
  std::function<std::unique_ptr<pipe::Device>()> open_;
  std::mutex mutex_;
  std::unique_ptr<pipe::Device> pipe_;
  std::vector<std::unique_ptr<pipe::Queue>> idle_queues_;
  std::mutex running_;
  std::unique_ptr<pipe::Queue> own_queue_;
};

class Platform : public Object<Platform, cl_platform_id, CL_INVALID_PLATFORM> {
 public:
  static Platform& get();
  /// Null stands for the only platform.
  static Platform& from(cl_platform_id handle) { return handle ? Object::from(handle) : get(); }

  /// They are looked for on first use, so that merely loading the driver is cheap. The first is the default.
  const std::vector<Device*>& devices();
  /// Throws unless the type is valid and there are some.
  std::vector<Device*> devices_of(cl_device_type type);

 private:
  std::once_flag probed_;
  std::vector<Device*> devices_;
};

/// All that clGetDeviceInfo says.
std::vector<Answer> describe(const Device& device, cl_platform_id platform);
std::vector<cl_name_version> with_versions(std::span<const std::string_view> extensions);
std::vector<cl_device_id> handles_of(std::span<Device* const> devices);

}  // namespace spinir::opencl
