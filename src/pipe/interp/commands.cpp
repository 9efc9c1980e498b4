#include <cstring>

#include "pipe/checks.h"
#include "pipe/clock.h"
#include "pipe/color.h"
#include "pipe/image_layout.h"
#include "pipe/interp/resources.h"

namespace spinir::pipe::host {
namespace {

using Size = std::array<uint64_t, 3>;

/// A box of bytes that is known to be within its memory.
struct Box {
  std::byte* row(uint64_t y, uint64_t z) const { return data + z * slice_pitch + y * row_pitch; }

  std::byte* data;
  uint64_t row_pitch;
  uint64_t slice_pitch;
};

const interp::Image& texels_of(const Image& image) { return static_cast<const HostImage&>(image).whole; }

Box box_of(const Rows& rows, const Size& size) {
  const Rows checked = checked_rows(rows, size);
  return {(rows.buffer ? rows.buffer->mapped : rows.host) + rows.offset, checked.row_pitch, checked.slice_pitch};
}

Box box_of(const ImagePlace& place, const Size& size) {
  const interp::Image& image = texels_of(*place.image);
  std::byte* corner = checked_corner(image, place, size);
  return {corner, image.levels[place.level].row_pitch, image.levels[place.level].slice_pitch};
}

bool is_empty(const Size& size) { return size[0] == 0 || size[1] == 0 || size[2] == 0; }

void copy(const Box& dest, const Box& source, const Size& size) {
  for (uint64_t z = 0; z < size[2]; ++z) {
    for (uint64_t y = 0; y < size[1]; ++y) std::memmove(dest.row(y, z), source.row(y, z), size[0]);
  }
}

void fill(std::span<std::byte> dest, std::span<const std::byte> pattern) {
  check_pattern(pattern, dest.size());
  if (dest.empty()) return;
  std::memcpy(dest.data(), pattern.data(), pattern.size());
  for (size_t done = pattern.size(); done < dest.size(); done *= 2)
    std::memcpy(dest.data() + done, dest.data(), std::min(done, dest.size() - done));
}

interp::Image view_of(const ImageView& view) {
  return view.image ? pipe::view_of(texels_of(*view.image), view) : interp::Image();
}

struct ResourceConverter {
  interp::Resource operator()(const BufferRange& range) const { return {.memory = bytes_of(range)}; }
  interp::Resource operator()(const ImageView& view) const { return {.image = view_of(view)}; }
  interp::Resource operator()(const Sampler& sampler) const { return {.sampler = sampler}; }
  interp::Resource operator()(const SampledImage& both) const {
    return {.image = view_of(both.view), .sampler = both.sampler};
  }
  interp::Resource operator()(const LocalMemory& local) const { return {.local_size = local.size}; }
  interp::Resource operator()(const Bytes& bytes) const { return {.value = bytes}; }
};

interp::Launch convert(const Launch& command) {
  interp::Launch launch{.grid = command.grid, .push_constants = command.push_constants};
  if (command.indirect.buffer) {
    Extent groups;
    std::memcpy(groups.data(), bytes_of({command.indirect.buffer, command.indirect.offset, sizeof groups}).data(),
                sizeof groups);
    launch.grid.size = Grid::of_groups(groups, command.grid.local).size;
  }
  for (const Resource& argument : command.arguments)
    launch.arguments.push_back(std::visit(ResourceConverter(), argument));
  for (const Binding& binding : command.bindings)
    launch.bindings.push_back(
        {binding.set, binding.binding, binding.element, std::visit(ResourceConverter(), binding.resource)});
  return launch;
}

struct Executor {
  void operator()(const Launch& command) const {
    const auto& shader = static_cast<const HostShader&>(*command.shader);
    std::string output;
    std::vector<std::shared_ptr<Buffer>> held;
    interp::Launch launch = convert(command);
    launch.output = &output;
    launch.warn = command.warn;
    launch.heap = [&] {
      held = heap.buffers();
      std::vector<std::span<std::byte>> memory;
      memory.reserve(held.size());
      for (const std::shared_ptr<Buffer>& buffer : held) memory.emplace_back(buffer->mapped, buffer->size);
      return memory;
    };
    std::exception_ptr failure;
    try {
      shader.program.run(shader.entry_point(command.entry), launch);
    } catch (const Error&) {
      failure = std::current_exception();
    }
    if (command.print && !output.empty()) command.print(output);
    if (failure) std::rethrow_exception(failure);
  }

  void operator()(const Copy& command) const {
    if (!is_empty(command.size))
      copy(box_of(command.dest, command.size), box_of(command.source, command.size), command.size);
  }

  void operator()(const CopyImage& command) const {
    const Size size = size_in(image_side(command), command.extent);
    const auto box = [&](const auto& side) { return box_of(side, size); };
    if (!is_empty(size)) copy(std::visit(box, command.dest), std::visit(box, command.source), size);
  }

  void operator()(const Fill& command) const { fill(bytes_of(command.dest), command.pattern); }

  void operator()(const FillImage& command) const {
    const Bytes texel = encode_color(command.dest.image->info.format, command.color);
    const Size size = size_in(command.dest, command.extent);
    const Box box = box_of(command.dest, size);
    for (uint64_t z = 0; z < size[2]; ++z) {
      for (uint64_t y = 0; y < size[1]; ++y) fill({box.row(y, z), size[0]}, texel);
    }
  }

  void operator()(const Timestamp& command) const { *command.dest = host_time(); }
  void operator()(const HostCall& command) const { command.function(); }

  const Heap& heap;
};

}  // namespace

void execute(const Heap& heap, const Command& command) { std::visit(Executor{heap}, command); }

}  // namespace spinir::pipe::host
