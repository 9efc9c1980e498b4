#include <algorithm>
#include <cstdio>

#include "drivers/opencl/device.h"
#include "drivers/opencl/entry.h"
#include "pipe/clock.h"

namespace spinir::opencl {
namespace {

/// A device that runs shaders alone still serves modules from clspv, so it is offered where nothing else is.
std::vector<pipe::DeviceEntry> find_devices() {
  try {
    std::vector<pipe::DeviceEntry> entries = pipe::offered_devices();
    const auto lacks_kernels = [](const pipe::DeviceEntry& entry) { return !entry.info.kernels; };
    if (!std::ranges::all_of(entries, lacks_kernels)) std::erase_if(entries, lacks_kernels);
    return entries;
  } catch (const Error& error) {
    std::fprintf(stderr, "spinir: %s\n", error.what());
    return {};
  }
}

/// Those that every device has.
std::vector<std::string_view> common_extensions(Platform& platform) {
  if (platform.devices().empty()) return {"cl_khr_icd"};
  std::vector<std::string_view> names = platform.devices()[0]->extensions;
  for (const Device* device : platform.devices())
    std::erase_if(names, [&](std::string_view name) { return !device->has_extension(name); });
  return names;
}

void get_platforms(cl_uint room, cl_platform_id* platforms, cl_uint* count) {
  check(platforms ? room != 0 : count != nullptr);
  give_items({Platform::get().handle()}, room, platforms, count);
}

void get_platform_info(Platform& platform, cl_platform_info name, const Query& query) {
  if (name == CL_PLATFORM_EXTENSIONS) return query.answer({name, joined(common_extensions(platform), " ")});
  if (name == CL_PLATFORM_EXTENSIONS_WITH_VERSION)
    return query.answer({name, with_versions(common_extensions(platform))});
  query.answer(name, {{CL_PLATFORM_NAME, "spinir"},
                      {CL_PLATFORM_VENDOR, kVendor},
                      {CL_PLATFORM_PROFILE, kProfile},
                      {CL_PLATFORM_VERSION, kVersion},
                      {CL_PLATFORM_NUMERIC_VERSION, cl_version{CL_MAKE_VERSION(3, 0, 0)}},
                      {CL_PLATFORM_HOST_TIMER_RESOLUTION, cl_ulong{1}},
                      {CL_PLATFORM_ICD_SUFFIX_KHR, "SPINIR"}});
}

void get_devices(Platform& platform, cl_device_type type, cl_uint room, cl_device_id* devices, cl_uint* count) {
  check(devices ? room != 0 : count != nullptr);
  if (count) *count = 0;
  give_items(handles_of(platform.devices_of(type)), room, devices, count);
}

void get_device_info(Device& device, cl_device_info name, const Query& query) { query.answer(name, device.answers); }

void get_host_timer(Device& /*device*/, cl_ulong* host) {
  check(host != nullptr);
  *host = pipe::host_time();
}

void get_device_and_host_timer(Device& device, cl_ulong* time, cl_ulong* host) {
  check(time && host);
  *time = device.pipe().now();
  *host = pipe::host_time();
}

/// Devices are never freed, and no compiler is kept loaded.
template <class Self>
void only_check(Self& /*object*/) {}

}  // namespace

Platform& Platform::get() {
  static Platform& platform = from(create()->retain());
  return platform;
}

const std::vector<Device*>& Platform::devices() {
  std::call_once(probed_, [this] {
    for (pipe::DeviceEntry& entry : find_devices())
      devices_.push_back(&Device::from(Device::create(std::move(entry), handle())->retain()));
  });
  return devices_;
}

std::vector<Device*> Platform::devices_of(cl_device_type type) {
  constexpr cl_device_type kTypes = (CL_DEVICE_TYPE_CUSTOM << 1) - 1;
  check(type == CL_DEVICE_TYPE_ALL || (type != 0 && (type & ~kTypes) == 0), CL_INVALID_DEVICE_TYPE);
  std::vector<Device*> found;
  for (Device* device : devices()) {
    if ((type & (device->type() | (device == devices_[0] ? CL_DEVICE_TYPE_DEFAULT : 0))) != 0) found.push_back(device);
  }
  check(!found.empty(), CL_DEVICE_NOT_FOUND);
  return found;
}

void serve_platform(cl_icd_dispatch& table) {
  serve<get_platforms>(table.clGetPlatformIDs);
  serve<get_platform_info>(table.clGetPlatformInfo);
  serve<get_devices>(table.clGetDeviceIDs);
  serve<get_device_info>(table.clGetDeviceInfo);
  serve<get_host_timer>(table.clGetHostTimer);
  serve<get_device_and_host_timer>(table.clGetDeviceAndHostTimer);
  for (auto* slot :
       {&table.clRetainDevice, &table.clReleaseDevice, &table.clRetainDeviceEXT, &table.clReleaseDeviceEXT})
    serve<only_check<Device>>(*slot);
  serve<only_check<Platform>>(table.clUnloadPlatformCompiler);
  table.clUnloadCompiler = [] { return CL_SUCCESS; };
}

}  // namespace spinir::opencl
