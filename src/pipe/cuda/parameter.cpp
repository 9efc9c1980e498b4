#include "pipe/cuda/parameter.h"

#include <algorithm>
#include <cstring>

#include "pipe/checks.h"
#include "pipe/cuda/image.h"
#include "pipe/image_layout.h"
#include "spinir/util/error.h"

namespace spinir::pipe::cuda {
namespace {

namespace ptx = backend::ptx;
using ptx::DescriptorKind;

constexpr uint64_t kMostAttached = uint64_t{1} << 30;

template <class Value>
void write(Bytes& dest, size_t offset, const Value& value) {
  std::memcpy(&dest[offset], &value, sizeof value);
}

ptx::LevelDescriptor describe_level(const interp::ImageLevel& level) {
  return {address_of(level.data), level.slice_pitch, level.extent, static_cast<uint32_t>(level.row_pitch)};
}

ptx::BufferDescriptor describe_buffer(const BufferRange& range) {
  const Address address = address_of(range);
  require(address % ptx::kBufferAlignment == 0, "the offset of a bound buffer is no multiple of ",
          ptx::kBufferAlignment);
  check_limit(range.size, UINT32_MAX, "bytes in one binding");
  return {address, range.buffer ? static_cast<uint32_t>(range.size) : 0};
}

}  // namespace

Address address_of(const BufferRange& range) {
  if (!range.buffer) return 0;
  check_range(range);
  return range.buffer->address + range.offset;
}

Parameter::Parameter(const ptx::Launch& interface, const Launch& command, const Grid& grid, Address attached_at)
    : bytes(interface.parameter_size), shared_size(interface.dynamic_shared_size), attached_at_(attached_at) {
  require(command.arguments.size() == interface.arguments.size(), "the entry point takes ", interface.arguments.size(),
          " arguments, not ", command.arguments.size());
  for (size_t i = 0; i < interface.arguments.size(); ++i) put_argument(interface.arguments[i], i, command.arguments[i]);
  for (const ptx::Descriptor& descriptor : interface.descriptors)
    put_binding(descriptor, command.bindings, interface.table.size != 0);
  put(interface.table, attached_at);
  put_bytes(interface.push_constants, command.push_constants);
  put(interface.global_offset, grid.offset);
  put(interface.global_size, grid.size);
  put(interface.enqueued_size, grid.local);
  put(interface.work_dim, grid.dimensions);
  put(interface.base_group, grid.base_group);
  Extent groups;
  for (unsigned i = 0; i < 3; ++i) groups[i] = grid.groups(i);
  put(interface.group_count, groups);
}

void Parameter::put_bytes(ptx::Slot slot, std::span<const std::byte> value) {
  std::copy_n(value.begin(), std::min<size_t>(slot.size, value.size()), bytes.begin() + slot.offset);
}

void Parameter::put_argument(const ptx::Argument& argument, size_t number, const Resource& resource) {
  const auto* value = std::get_if<Bytes>(&resource);
  if (argument.kind == ptx::ArgumentKind::local) {
    const auto* local = std::get_if<LocalMemory>(&resource);
    require(local && local->size != 0, "argument ", number, " takes a size of local memory");
    shared_size += -shared_size % ptx::kLocalAlignment;
    put(argument.slot, static_cast<uint32_t>(shared_size));
    shared_size += local->size;
  } else if (argument.kind == ptx::ArgumentKind::value) {
    require(value && !value->empty(), "argument ", number, " takes a value");
    // A vector of three may come without its padding.
    const size_t size = argument.slot.size;
    require(size == 0 || value->size() == size || 4 * value->size() == 3 * size, "argument ", number, " takes ", size,
            " bytes, not ", value->size());
    put_bytes(argument.slot, *value);
  } else if (argument.kind != ptx::ArgumentKind::buffer) {
    const bool is_image = argument.kind == ptx::ArgumentKind::image;
    const DescriptorKind kind = is_image ? DescriptorKind::image : DescriptorKind::sampler;
    require(put_descriptor(bytes, argument.slot.offset, kind, resource), "argument ", number, " takes ",
            is_image ? "an image" : "a sampler");
  } else if (const auto* range = std::get_if<BufferRange>(&resource)) {
    put(argument.slot, address_of(*range));
  } else {
    require(value && value->size() <= sizeof(Address), "argument ", number, " takes a buffer or an address");
    put_bytes(argument.slot, *value);
  }
}

void Parameter::put_binding(const ptx::Descriptor& descriptor, const std::vector<Binding>& bindings, bool in_table) {
  const auto belongs = [&](const Binding& one) {
    return one.set == descriptor.set && one.binding == descriptor.binding && one.element < descriptor.count;
  };
  uint32_t bound = descriptor.literal ? 1 : 0;
  for (const Binding& binding : bindings) bound = std::max(bound, belongs(binding) ? binding.element + 1 : 0);
  // An array's elements may stay unbound while the shader leaves them alone.
  require(bound != 0 || descriptor.count > 1, "nothing is bound to ", descriptor.set, ".", descriptor.binding);

  const uint64_t size = descriptor_size(descriptor.kind);
  Bytes& dest = in_table ? attached : bytes;
  const uint64_t start = in_table ? reserve((bound + uint64_t{1}) * size) : descriptor.slot.offset;
  if (in_table) put(descriptor.slot, ptx::TableRange{static_cast<uint32_t>(start), bound});
  if (descriptor.literal) return write(dest, start, ptx::SamplerDescriptor::of(*descriptor.literal));
  for (const Binding& binding : bindings) {
    require(
        !belongs(binding) || put_descriptor(dest, start + binding.element * size, descriptor.kind, binding.resource),
        "binding ", descriptor.set, ".", descriptor.binding, " takes another kind of resource");
  }
}

bool Parameter::put_descriptor(Bytes& dest, size_t offset, DescriptorKind kind, const Resource& resource) {
  if (kind == DescriptorKind::buffer) {
    const auto* range = std::get_if<BufferRange>(&resource);
    const auto* block = std::get_if<Bytes>(&resource);
    if (range) write(dest, offset, describe_buffer(*range));
    if (block) write(dest, offset, ptx::BufferDescriptor{attach(*block), static_cast<uint32_t>(block->size())});
    return range || block;
  }
  const auto* both = std::get_if<SampledImage>(&resource);
  const auto* view = both ? &both->view : std::get_if<ImageView>(&resource);
  const auto* sampler = both ? &both->sampler : std::get_if<Sampler>(&resource);
  if (kind == DescriptorKind::sampler) view = nullptr;
  if (kind == DescriptorKind::image) sampler = nullptr;
  if (view) write(dest, offset, describe(*view));
  if (kind == DescriptorKind::sampled_image) offset += sizeof(ptx::ImageDescriptor);
  if (sampler) write(dest, offset, ptx::SamplerDescriptor::of(*sampler));
  return view || sampler;
}

ptx::ImageDescriptor Parameter::describe(const ImageView& view) {
  if (!view.image) return {};
  const interp::Image image = view_of(static_cast<const LinearImage&>(*view.image).whole, view);
  ptx::ImageDescriptor descriptor{.base = describe_level(image.levels[0]),
                                  .levels = static_cast<uint8_t>(image.levels.size()),
                                  .samples = static_cast<uint8_t>(image.samples)};
  descriptor.set_format(image.format, image.swizzle);
  if (image.levels.size() == 1) return descriptor;
  std::vector<ptx::LevelDescriptor> table(image.levels.size());
  std::ranges::transform(image.levels, table.begin(), describe_level);
  descriptor.level_table = attach(std::as_bytes(std::span(table)));
  return descriptor;
}

uint64_t Parameter::reserve(uint64_t size) {
  const uint64_t start = attached.size() + -attached.size() % ptx::kBufferAlignment;
  check_limit(start + size, kMostAttached, "bytes of descriptors");
  attached.resize(start + size);
  return start;
}

Address Parameter::attach(std::span<const std::byte> data) {
  const uint64_t start = reserve(data.size());
  std::ranges::copy(data, attached.data() + start);
  return attached_at_ + start;
}

}  // namespace spinir::pipe::cuda
