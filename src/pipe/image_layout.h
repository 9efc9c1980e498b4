#pragma once

#include "backend/interp/image.h"
#include "pipe/commands.h"

/// Images in linear memory, which is the host's or a GPU's: level after level, each with all of its layers.
namespace spinir::pipe {

/// The bytes that the texels take. Throws unless the image can be made, in its buffer if it has one.
uint64_t linear_size(const ImageInfo& info, uint64_t limit);
/// The levels of an image whose linear_size() is known to be fine.
interp::Image lay_out(const ImageInfo& info, std::byte* data);
/// The part of `whole` that a view shows. The view is not null.
interp::Image view_of(const interp::Image& whole, const ImageView& view);

/// The side of a copy whose texels its extent counts.
const ImagePlace& image_side(const CopyImage& command);
/// The bytes, rows and slices of a part of an image.
std::array<uint64_t, 3> size_in(const ImagePlace& place, const Extent& extent);
/// The first texel of a part that has this size. Throws unless the part is within the image.
std::byte* checked_corner(const interp::Image& whole, const ImagePlace& place, const std::array<uint64_t, 3>& size);

}  // namespace spinir::pipe
