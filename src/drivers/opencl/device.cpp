#include "drivers/opencl/device.h"

#include <algorithm>

namespace spinir::opencl {
namespace {

std::vector<std::string_view> list_extensions(const pipe::DeviceInfo& info, const clc::Language& language) {
  std::vector<std::string_view> names = language.extensions;
  names.insert(names.end(), {"cl_khr_create_command_queue", "cl_khr_extended_versioning", "cl_khr_icd",
                             "cl_khr_il_program", "cl_khr_spirv_queries", "cl_khr_suggested_local_work_size"});
  if (!info.pci_address.empty()) names.emplace_back("cl_khr_pci_bus_info");
  std::ranges::sort(names);
  names.erase(std::unique(names.begin(), names.end()), names.end());
  return names;
}

}  // namespace

Device::Device(pipe::DeviceEntry entry, cl_platform_id platform)
    : info(std::move(entry.info)),
      language(info),
      extensions(list_extensions(info, language)),
      answers(describe(*this, platform)),
      open_(std::move(entry.open)) {}

bool Device::has_extension(std::string_view name) const { return std::ranges::binary_search(extensions, name); }

bool Device::has_feature(std::string_view name) const { return std::ranges::count(language.c_features, name) != 0; }

pipe::Device& Device::pipe() {
  const std::lock_guard lock(mutex_);
  if (!pipe_) pipe_ = open_();
  return *pipe_;
}

std::unique_ptr<pipe::Queue> Device::take_queue() {
  std::unique_lock lock(mutex_);
  if (idle_queues_.empty()) {
    lock.unlock();
    return pipe().create_queue();
  }
  std::unique_ptr<pipe::Queue> queue = std::move(idle_queues_.back());
  idle_queues_.pop_back();
  return queue;
}

void Device::return_queue(std::unique_ptr<pipe::Queue> queue) {
  const std::lock_guard lock(mutex_);
  idle_queues_.push_back(std::move(queue));
}

void Device::run(pipe::Command command) {
  // A queue from the pool might be the very one whose thread is calling.
  const std::lock_guard lock(running_);
  if (!own_queue_) own_queue_ = pipe().create_queue();
  own_queue_->submit({.commands = {std::move(command)}});
  own_queue_->finish();
}

std::vector<cl_device_id> handles_of(std::span<Device* const> devices) {
  std::vector<cl_device_id> handles;
  for (Device* device : devices) handles.push_back(device->handle());
  return handles;
}

}  // namespace spinir::opencl
