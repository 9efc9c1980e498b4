#include <cstring>

#include "drivers/opencl/entry.h"
#include "drivers/opencl/transfers.h"
#include "pipe/color.h"

namespace spinir::opencl {
namespace {

/// A checked part of an image.
struct Part {
  Part(Request& request, MemoryObject& memory, bool writes, const size_t* origin, const size_t* region)
      : image(memory.checked_image()),
        replica(request.use(memory, writes)),
        box(image.box_of(origin, region)),
        side(side_of(image, replica, box)) {}

  uint64_t packed_size() const { return box.size[0] * box.size[1] * box.size[2] * image.texel_size(); }
  pipe::Command copy(const Side& other, bool writes) const {
    return copy_texels(writes ? side : other, writes ? other : side, image, box);
  }

  const ImageLayout& image;
  const Replica& replica;
  Box box;
  Side side;
};

template <bool Writes>
void transfer(Queue& queue, MemoryObject& image, cl_bool blocking, const size_t* origin, const size_t* region,
              size_t row_pitch, size_t slice_pitch, const void* host, const Sync& sync) {
  Request request(queue, Writes ? CL_COMMAND_WRITE_IMAGE : CL_COMMAND_READ_IMAGE, sync);
  const Part part(request, image, Writes, origin, region);
  const Pitches pitches = part.image.pitches_for(part.box, row_pitch, slice_pitch, CL_INVALID_VALUE);
  check(host != nullptr);
  image.check_host_access(!Writes, Writes);
  request.add(part.copy(host_rows(host, pitches.row, pitches.slice), Writes));
  request.enqueue(blocking);
}

void copy_image(Queue& queue, MemoryObject& source, MemoryObject& dest, const size_t* source_origin,
                const size_t* dest_origin, const size_t* region, const Sync& sync) {
  Request request(queue, CL_COMMAND_COPY_IMAGE, sync);
  check(source.checked_image().info.format == dest.checked_image().info.format, CL_IMAGE_FORMAT_MISMATCH);
  const Part from(request, source, false, source_origin, region);
  const Part to(request, dest, true, dest_origin, region);
  check(&source != &dest || !from.box.overlaps(to.box), CL_MEM_COPY_OVERLAP);
  if (from.box.size == to.box.size) {
    request.add(to.copy(from.side, true));
    return request.enqueue();
  }
  // The layers of a one-dimensional array become the rows of another image, or the other way round.
  const auto line = [&](const Part& part, uint64_t index) {
    Box box{part.box.origin, {region[0], 1, 1}};
    box.origin[part.box.size[1] > 1 ? 1 : 2] += index;
    return side_of(part.image, part.replica, box);
  };
  for (uint64_t i = 0; i < region[1]; ++i)
    request.add(copy_texels(line(to, i), line(from, i), to.image, {.size = {region[0], 1, 1}}));
  request.enqueue();
}

void copy_with_buffer(Request request, MemoryObject& image, bool writes_image, const size_t* origin,
                      const size_t* region, MemoryObject& buffer, size_t offset) {
  buffer.check_buffer();
  check(image.parent.get() != &buffer, CL_INVALID_MEM_OBJECT);
  const Part part(request, image, writes_image, origin, region);
  const Replica& replica = request.use(buffer, !writes_image);
  buffer.check_range(offset, part.packed_size());
  request.add(part.copy(replica.rows(offset), writes_image));
  request.enqueue();
}

void copy_image_to_buffer(Queue& queue, MemoryObject& image, MemoryObject& buffer, const size_t* origin,
                          const size_t* region, size_t offset, const Sync& sync) {
  copy_with_buffer({queue, CL_COMMAND_COPY_IMAGE_TO_BUFFER, sync}, image, false, origin, region, buffer, offset);
}

void copy_buffer_to_image(Queue& queue, MemoryObject& buffer, MemoryObject& image, size_t offset, const size_t* origin,
                          const size_t* region, const Sync& sync) {
  copy_with_buffer({queue, CL_COMMAND_COPY_BUFFER_TO_IMAGE, sync}, image, true, origin, region, buffer, offset);
}

void fill_image(Queue& queue, MemoryObject& image, const void* given, const size_t* origin, const size_t* region,
                const Sync& sync) {
  Request request(queue, CL_COMMAND_FILL_IMAGE, sync);
  const Part part(request, image, true, origin, region);
  check(given != nullptr);
  const TexelFormat format = part.image.info.format;
  std::array<uint32_t, 4> color{};
  std::memcpy(color.data(), given, format.order == ChannelOrder::depth ? sizeof color[0] : sizeof color);
  if (const auto* rows = std::get_if<pipe::Rows>(&part.side))
    request.add(pipe::Fill{{rows->buffer, rows->offset, part.packed_size()}, pipe::encode_color(format, color)});
  else
    request.add(pipe::FillImage{std::get<pipe::ImagePlace>(part.side), part.box.extent(), color});
  request.enqueue();
}

}  // namespace

Side side_of(const ImageLayout& image, const Replica& replica, const Box& box) {
  if (replica.range.buffer) return replica.rows(image.offset_of(box), image.pitches.row, image.pitches.slice);
  return pipe::ImagePlace{replica.image, 0, Box{.size = box.origin}.extent()};
}

pipe::Command copy_texels(Side dest, Side source, const ImageLayout& image, const Box& box) {
  const auto* to = std::get_if<pipe::Rows>(&dest);
  const auto* from = std::get_if<pipe::Rows>(&source);
  if (to && from) return pipe::Copy{*to, *from, {box.size[0] * image.texel_size(), box.size[1], box.size[2]}};
  return pipe::CopyImage{std::move(dest), std::move(source), box.extent()};
}

void serve_image_commands(cl_icd_dispatch& table) {
  serve<transfer<false>>(table.clEnqueueReadImage);
  serve<transfer<true>>(table.clEnqueueWriteImage);
  serve<copy_image>(table.clEnqueueCopyImage);
  serve<copy_image_to_buffer>(table.clEnqueueCopyImageToBuffer);
  serve<copy_buffer_to_image>(table.clEnqueueCopyBufferToImage);
  serve<fill_image>(table.clEnqueueFillImage);
}

}  // namespace spinir::opencl
