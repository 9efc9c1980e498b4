#pragma once

#include <optional>

#include "tools/spinir-run/array.h"
#include "tools/spinir-run/slots.h"

namespace spinir::run {

/// An image in the host's memory, tightly packed.
struct Picture {
  /// Width, height, and slices or layers.
  Extent extent() const { return {info.extent[0], info.extent[1], info.extent[2] * info.layers}; }

  pipe::ImageInfo info;
  pipe::Bytes bytes{};
};

/// By the names of NIR's ImageFormat.
TexelFormat parse_format(std::string_view name);
Sampler parse_sampler(std::string_view words);
/// `W[xH[xD]]`, as the shape of an array.
std::vector<uint64_t> parse_picture_size(std::string_view text);

/// The array's axes are the image's from the slowest, and then perhaps channels. Without a `format` the image has the
/// one that the slot declares, or else the array's.
Picture make_picture(const Slot& slot, const Array& array, std::optional<TexelFormat> format);
Picture blank_picture(const Slot& slot, std::string_view size, std::optional<TexelFormat> format);

/// The texels as a file of this kind holds them.
Array picture_as_array(const Slot& slot, const Picture& picture, FileKind kind);

}  // namespace spinir::run
