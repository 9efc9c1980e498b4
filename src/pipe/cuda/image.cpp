#include "pipe/cuda/image.h"

#include "pipe/cuda/api.h"
#include "pipe/image_layout.h"

namespace spinir::pipe::cuda {

LinearImage::LinearImage(Device& device, const ImageInfo& description) : buffer(description.memory.buffer) {
  info = description;
  const uint64_t size = linear_size(info, device.info().max_buffer_size);
  if (info.samples > device.info().max_samples)
    fail(ErrorCode::limit, "an image has ", info.samples, " samples, and the limit is ", device.info().max_samples);
  if (!buffer) buffer = device.create_buffer(size, Placement::device);
  whole = lay_out(info, pointer_to(buffer->address + (info.memory.buffer ? info.memory.offset : 0)));

  const interp::ImageLevel& first = whole.levels[0];
  if (first.row_pitch > UINT32_MAX) fail(ErrorCode::limit, "a row of an image takes 4 GB or more");
  require((address_of(first.data) | first.row_pitch | first.slice_pitch) % info.format.size() == 0,
          "the address and the pitches of an image must be multiples of the ", info.format.size(), " bytes of a texel");
}

}  // namespace spinir::pipe::cuda
