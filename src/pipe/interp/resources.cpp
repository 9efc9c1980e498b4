#include "pipe/interp/resources.h"

#include "pipe/checks.h"
#include "pipe/image_layout.h"

namespace spinir::pipe::host {

class Heap::HostBuffer final : public Buffer {
 public:
  HostBuffer(Heap& heap, std::byte* data, uint64_t bytes) : heap_(heap) {
    if (!data) storage_ = interp::Storage(bytes);
    mapped = data ? data : storage_.data();
    address = reinterpret_cast<uintptr_t>(mapped);
    size = bytes;
  }

  ~HostBuffer() override {
    const std::lock_guard lock(heap_.mutex_);
    heap_.buffers_.erase(this);
  }

 private:
  Heap& heap_;
  interp::Storage storage_;
};

std::shared_ptr<Buffer> Heap::create(std::byte* data, uint64_t size) {
  if (size > interp::kMaxBufferSize)
    fail(ErrorCode::limit, "a buffer is larger than ", interp::kMaxBufferSize, " bytes");
  auto buffer = std::make_shared<HostBuffer>(*this, data, size);
  const std::lock_guard lock(mutex_);
  buffers_.emplace(buffer.get(), buffer);
  return buffer;
}

std::vector<std::shared_ptr<Buffer>> Heap::buffers() const {
  std::vector<std::shared_ptr<Buffer>> live;
  const std::lock_guard lock(mutex_);
  live.reserve(buffers_.size());
  for (const auto& [key, buffer] : buffers_) {
    if (std::shared_ptr<Buffer> held = buffer.lock()) live.push_back(std::move(held));
  }
  return live;
}

HostImage::HostImage(const ImageInfo& description) {
  info = description;
  const uint64_t size = linear_size(info, interp::kMaxBufferSize);
  if (!info.memory.buffer) storage_ = interp::Storage(size);
  whole = lay_out(info, info.memory.buffer ? bytes_of(info.memory).data() : storage_.data());
}

const nir::EntryPoint& HostShader::entry_point(uint32_t entry) const {
  if (entry >= nir->entry_points.size()) fail(ErrorCode::not_found, "the shader has no entry point ", entry);
  return *nir->entry_points[entry];
}

Shader::EntryInfo HostShader::entry_info(uint32_t entry) const {
  const interp::Footprint footprint = program.footprint(entry_point(entry));
  return {interp::kMaxInvocations, footprint.subgroup_size, footprint.shared_size, footprint.private_size};
}

std::span<std::byte> bytes_of(const BufferRange& range) {
  if (!range.buffer) return {};
  check_range(range);
  return {range.buffer->mapped + range.offset, range.size};
}

}  // namespace spinir::pipe::host
