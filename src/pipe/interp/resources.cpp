#include "pipe/interp/resources.h"

#include <algorithm>

#include "pipe/checks.h"

namespace spinir::pipe::host {
namespace {

uint64_t checked_product(uint64_t a, uint64_t b) {
  if (b != 0 && a > interp::kMaxBufferSize / b)
    fail(ErrorCode::limit, "an image is larger than ", interp::kMaxBufferSize, " bytes");
  return a * b;
}

interp::ImageLevel lay_out(const ImageInfo& info, uint32_t level) {
  interp::ImageLevel rows;
  for (unsigned i = 0; i < 3; ++i) rows.extent[i] = std::max(info.extent[i] >> level, 1U);
  if (info.dim != nir::Dim::d3) rows.extent[2] = info.layers;
  const bool is_linear = info.memory.buffer != nullptr;
  const uint64_t row = checked_product(uint64_t{rows.extent[0]} * info.format.size(), info.samples);
  rows.row_pitch = std::max(row, is_linear ? info.row_pitch : 0);
  rows.slice_pitch = std::max(checked_product(rows.row_pitch, rows.extent[1]), is_linear ? info.slice_pitch : 0);
  return rows;
}

}  // namespace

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

HostImage::HostImage(const ImageInfo& description)
    : whole{.format = description.format, .samples = description.samples} {
  info = description;
  if (!interp::is_supported(info.format)) fail(ErrorCode::unsupported, "the interpreter lacks this texel format");
  check_shape(info);
  std::vector<uint64_t> offsets;
  uint64_t end = 0;
  for (uint32_t level = 0; level < info.levels; ++level) {
    const interp::ImageLevel& rows = whole.levels.emplace_back(lay_out(info, level));
    offsets.push_back(end);
    end += checked_product(rows.slice_pitch, rows.extent[2] - 1) + rows.row_pitch * (rows.extent[1] - 1) +
           uint64_t{rows.extent[0]} * info.format.size() * info.samples;
  }
  if (info.memory.buffer)
    require(end <= info.memory.size, "an image needs ", end, " bytes, and its buffer has ", info.memory.size);
  else
    storage_ = interp::Storage(end);
  std::byte* data = info.memory.buffer ? bytes_of(info.memory).data() : storage_.data();
  for (uint32_t level = 0; level < info.levels; ++level) whole.levels[level].data = data + offsets[level];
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
