#include "drivers/opencl/storage.h"

#include <cstring>

namespace spinir::opencl {

Storage::Storage(Context& context, uint64_t size, std::byte* host, std::optional<pipe::ImageInfo> image)
    : context_(context),
      size_(size),
      host_(host),
      image_(std::move(image)),
      replicas_(context.devices.size()),
      ranges_{{0, {}}, {size, {}}} {}

Replica Storage::allocate(Device& device) const {
  if (image_) return {.image = device.pipe().create_image(*image_)};
  if (host_) {
    const pipe::BufferRange shared = context_.shared_heap.find(device, {host_, size_});
    if (shared.buffer) return {.range = shared, .is_shared = true};
    // A card with memory of its own is far quicker with a copy there.
    if (device.info.host_memory && device.info.kind == pipe::DeviceKind::cpu)
      return {pipe::BufferRange::whole(device.pipe().wrap_host_memory({host_, size_}))};
  }
  return {pipe::BufferRange::whole(device.pipe().create_buffer(size_, pipe::Placement::device))};
}

Replica& Storage::replica(size_t index) {
  Replica& replica = replicas_[index];
  if (!replica.range.buffer && !replica.image) replica = allocate(*context_.devices[index]);
  return replica;
}

Replica Storage::on(Device& device) {
  const std::lock_guard lock(mutex_);
  return replica(context_.index_of(device));
}

void Storage::transfer(size_t index, const pipe::Rows& host, uint64_t offset, uint64_t size, bool upload) {
  Device& device = *context_.devices[index];
  const Replica& there = replica(index);
  if (image_) {
    const pipe::ImagePlace place{there.image};
    const Extent extent = {image_->extent[0], image_->extent[1], image_->extent[2] * image_->layers};
    device.run(upload ? pipe::CopyImage{place, host, extent} : pipe::CopyImage{host, place, extent});
  } else if (!there.mapped()) {
    const pipe::Rows rows = there.rows(offset);
    device.run(pipe::Copy{upload ? rows : host, upload ? host : rows, {size, 1, 1}});
  } else if (std::byte* mapped = there.mapped() + offset; mapped != host.host) {
    std::memcpy(upload ? mapped : host.host, upload ? host.host : mapped, size);
  }
}

void Storage::initialize(Device& device, const pipe::Rows& source) {
  const std::lock_guard lock(mutex_);
  const size_t index = context_.index_of(device);
  transfer(index, source, 0, size_, true);
  ranges_[0] = {index};
}

std::map<uint64_t, Storage::Holders>::iterator Storage::split(uint64_t offset) {
  return ranges_.try_emplace(offset, std::prev(ranges_.upper_bound(offset))->second).first;
}

void Storage::acquire(Device& device, uint64_t offset, uint64_t size, bool writes) {
  if (context_.devices.size() == 1) return;
  const std::lock_guard lock(mutex_);
  const size_t index = context_.index_of(device);
  const auto end = split(offset + size);
  for (auto range = split(offset); range != end; ++range) {
    auto& [start, holders] = *range;
    if (!holders.empty() && !holders.contains(index)) {
      std::vector<std::byte> bytes(std::next(range)->first - start);
      transfer(*holders.begin(), host_rows(bytes.data()), start, bytes.size(), false);
      transfer(index, host_rows(bytes.data()), start, bytes.size(), true);
    }
    if (writes) holders.clear();
    holders.insert(index);
  }
}

std::byte* Storage::staging(Device& device) {
  const std::lock_guard lock(mutex_);
  if (!staging_) staging_ = device.pipe().create_buffer(size_, pipe::Placement::host);
  return staging_->mapped;
}

}  // namespace spinir::opencl
