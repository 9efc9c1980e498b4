#include "drivers/opencl/context.h"

#include <algorithm>
#include <cstdio>

#include "drivers/opencl/compiler/compiler.h"
#include "drivers/opencl/entry.h"

namespace spinir::opencl {
namespace {

std::vector<cl_context_properties> checked_properties(const cl_context_properties* list) {
  std::vector<cl_context_properties> properties = copy_properties(list, CL_INVALID_PROPERTY);
  for (size_t i = 0; i + 1 < properties.size(); i += 2) {
    const cl_context_properties value = properties[i + 1];
    if (properties[i] == CL_CONTEXT_PLATFORM) {
      check(value == reinterpret_cast<cl_context_properties>(Platform::get().handle()), CL_INVALID_PLATFORM);
    } else {
      check(properties[i] == CL_CONTEXT_INTEROP_USER_SYNC && (value == CL_TRUE || value == CL_FALSE),
            CL_INVALID_PROPERTY);
    }
  }
  return properties;
}

Ref<Context> open_context(std::vector<cl_context_properties> properties, std::vector<Device*> devices,
                          Context::Notify notify, void* user_data) {
  check(notify || !user_data);
  Ref<Context> context = Context::create(std::move(devices), std::move(properties), notify, user_data);
  for (Device* device : context->devices) context->reporting(CL_DEVICE_NOT_AVAILABLE, [&] { device->pipe(); });
  return context;
}

Ref<Context> create_context(const cl_context_properties* list, cl_uint count, const cl_device_id* handles,
                            Context::Notify notify, void* user_data) {
  std::vector<cl_context_properties> properties = checked_properties(list);
  std::vector<Device*> devices;
  for (cl_device_id handle : required_list(count, handles)) {
    Device* device = &Device::from(handle);
    if (std::ranges::count(devices, device) == 0) devices.push_back(device);
  }
  return open_context(std::move(properties), std::move(devices), notify, user_data);
}

Ref<Context> create_context_from_type(const cl_context_properties* list, cl_device_type type, Context::Notify notify,
                                      void* user_data) {
  std::vector<cl_context_properties> properties = checked_properties(list);
  check(notify || !user_data);
  return open_context(std::move(properties), Platform::get().devices_of(type), notify, user_data);
}

void get_context_info(Context& context, cl_context_info name, const Query& query) {
  query.answer(name, {{CL_CONTEXT_REFERENCE_COUNT, context.references()},
                      {CL_CONTEXT_NUM_DEVICES, static_cast<cl_uint>(context.devices.size())},
                      {CL_CONTEXT_DEVICES, handles_of(context.devices)},
                      {CL_CONTEXT_PROPERTIES, context.properties}});
}

void set_destructor_callback(Context& context, void (*callback)(cl_context, void*), void* user_data) {
  context.destructor_callbacks.add(callback, context.handle(), user_data);
}

}  // namespace

size_t Context::index_of(const Device& device) const {
  const auto found = std::ranges::find(devices, &device);
  check(found != devices.end(), CL_INVALID_DEVICE);
  return found - devices.begin();
}

void Context::report(const Error& error) const {
  std::string message = clc::log_line(error);
  if (message.ends_with('\n')) message.pop_back();
  if (notify_)
    notify_(message.c_str(), nullptr, 0, user_data_);
  else
    std::fprintf(stderr, "spinir: %s\n", message.c_str());
}

void serve_contexts(cl_icd_dispatch& table) {
  serve<create_context>(table.clCreateContext);
  serve<create_context_from_type>(table.clCreateContextFromType);
  serve<retain<Context>>(table.clRetainContext);
  serve<release<Context>>(table.clReleaseContext);
  serve<get_context_info>(table.clGetContextInfo);
  serve<set_destructor_callback>(table.clSetContextDestructorCallback);
}

}  // namespace spinir::opencl
