#include "drivers/opencl/image_layout.h"

#include <algorithm>

namespace spinir::opencl {
namespace {

/// Nothing, unless tables 16 and 17 of the specification allow the pair.
std::optional<TexelFormat> texel_format(const cl_image_format& format) {
  using enum ChannelOrder;
  using enum ChannelType;
  const auto [given_order, given_type] = format;
  if (given_order < CL_R || given_order > CL_ABGR || given_type < CL_SNORM_INT8 || given_type > CL_UNORM_INT_101010_2)
    return std::nullopt;
  const auto order = static_cast<ChannelOrder>(given_order - CL_R);
  const auto type = static_cast<ChannelType>(given_type - CL_SNORM_INT8);
  const TexelFormat texel{order, type};
  const bool is_packed = type >= unorm_565 && type <= unorm_101010;
  bool is_valid = is_packed == (order == rgb || order == rgbx) && order != depth_stencil && type != unorm24;
  if (type == unorm_101010_2) is_valid &= order == rgba;
  if (order == intensity || order == luminance) is_valid &= !texel.is_integer();
  if (order == bgra || order == argb || order == abgr) is_valid &= texel.size() == 4;
  if (order == depth) is_valid &= type == unorm16 || type == float32;
  if (order >= srgb && order <= sbgra) is_valid &= type == unorm8;
  return is_valid ? std::optional(texel) : std::nullopt;
}

bool supports(Device& device, TexelFormat format, cl_mem_flags flags) {
  using enum ChannelOrder;
  const bool reads = (flags & CL_MEM_WRITE_ONLY) == 0;
  const bool writes = (flags & CL_MEM_READ_ONLY) == 0;
  const ChannelOrder order = format.order;
  // A sampler of pipe's has no border for a padding channel.
  if (!device.has_images() || order == rx || order == rgx || order == rgbx || order == srgbx) return false;
  if (order == depth && !device.has_extension("cl_khr_depth_images")) return false;
  if (order >= srgb && order <= sbgra && writes && !device.has_extension("cl_khr_srgb_image_writes")) return false;
  return (!reads || device.pipe().supports(format, false)) && (!writes || device.pipe().supports(format, true));
}

uint32_t checked_length(size_t length) {
  check(length != 0, CL_INVALID_IMAGE_DESCRIPTOR);
  check(length <= UINT32_MAX, CL_INVALID_IMAGE_SIZE);
  return length;
}

bool fits(const pipe::ImageInfo& image, const pipe::DeviceInfo& device) {
  const uint32_t longest = image.dim == nir::Dim::buffer ? device.max_buffer_texels
                           : image.dim == nir::Dim::d3   ? device.max_image_size_3d
                                                         : device.max_image_size;
  return std::ranges::max(image.extent) <= longest && image.layers <= device.max_image_layers;
}

}  // namespace

bool Box::overlaps(const Box& other) const {
  for (unsigned i = 0; i < 3; ++i) {
    if (origin[i] >= other.origin[i] + other.size[i] || other.origin[i] >= origin[i] + size[i]) return false;
  }
  return true;
}

Extent Box::extent() const {
  return {static_cast<uint32_t>(size[0]), static_cast<uint32_t>(size[1]), static_cast<uint32_t>(size[2])};
}

ImageLayout::ImageLayout(const cl_image_format* given_format, const cl_image_desc* description, bool has_host) {
  const std::optional<TexelFormat> texel = given_format ? texel_format(*given_format) : std::nullopt;
  if (!texel) refuse(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR);
  check(description && is_image_type(description->image_type), CL_INVALID_IMAGE_DESCRIPTOR);
  check(description->num_mip_levels == 0 && description->num_samples == 0, CL_INVALID_IMAGE_DESCRIPTOR);
  type = description->image_type;
  format = *given_format;
  info.format = *texel;
  info.dim = type == CL_MEM_OBJECT_IMAGE3D                                          ? nir::Dim::d3
             : type == CL_MEM_OBJECT_IMAGE2D || type == CL_MEM_OBJECT_IMAGE2D_ARRAY ? nir::Dim::d2
             : type == CL_MEM_OBJECT_IMAGE1D_BUFFER                                 ? nir::Dim::buffer
                                                                                    : nir::Dim::d1;
  info.extent[0] = checked_length(description->image_width);
  if (info.dim == nir::Dim::d2 || info.dim == nir::Dim::d3) info.extent[1] = checked_length(description->image_height);
  if (info.dim == nir::Dim::d3) info.extent[2] = checked_length(description->image_depth);
  if (is_array()) info.layers = checked_length(description->image_array_size);

  const size_t row = description->image_row_pitch;
  const size_t slice = has_slices() ? description->image_slice_pitch : 0;
  check(has_host || (row == 0 && slice == 0), CL_INVALID_IMAGE_DESCRIPTOR);
  pitches = pitches_for(whole(), row, slice, CL_INVALID_IMAGE_DESCRIPTOR);
  check(pitches.row % texel_size() == 0 && pitches.slice % pitches.row == 0, CL_INVALID_IMAGE_DESCRIPTOR);
}

Box ImageLayout::whole() const {
  return {.size = {info.extent[0], info.extent[1], uint64_t{info.extent[2]} * info.layers}};
}

uint64_t ImageLayout::packed_size() const {
  const auto [width, height, depth] = whole().size;
  return width * height * depth * texel_size();
}

uint64_t ImageLayout::offset_of(const Box& box) const {
  return box.origin[0] * texel_size() + box.origin[1] * pitches.row + box.origin[2] * pitches.slice;
}

Box ImageLayout::box_of(const size_t* origin, const size_t* region) const {
  check(origin && region);
  Box box{{origin[0], origin[1], origin[2]}, {region[0], region[1], region[2]}};
  if (type == CL_MEM_OBJECT_IMAGE1D_ARRAY) {
    std::swap(box.origin[1], box.origin[2]);
    std::swap(box.size[1], box.size[2]);
  }
  const std::array<uint64_t, 3> end = whole().size;
  for (unsigned i = 0; i < 3; ++i)
    check(box.size[i] != 0 && box.size[i] <= end[i] && box.origin[i] <= end[i] - box.size[i]);
  return box;
}

Pitches ImageLayout::pitches_for(const Box& box, size_t row, size_t slice, cl_int code) const {
  const auto at_least = [code](uint64_t given, uint64_t least) {
    check(given == 0 || given >= least, code);
    return std::max(given, least);
  };
  const uint64_t row_pitch = at_least(row, box.size[0] * texel_size());
  return {row_pitch, at_least(has_slices() ? slice : 0, row_pitch * box.size[1])};
}

bool is_image_type(cl_mem_object_type type) {
  return type >= CL_MEM_OBJECT_IMAGE2D && type <= CL_MEM_OBJECT_IMAGE1D_BUFFER;
}

std::vector<cl_image_format> supported_formats(Device& device, cl_mem_flags flags) {
  std::vector<cl_image_format> formats;
  for (cl_channel_order order = CL_R; order <= CL_ABGR; ++order) {
    for (cl_channel_type type = CL_SNORM_INT8; type <= CL_UNORM_INT_101010_2; ++type) {
      const std::optional<TexelFormat> texel = texel_format({order, type});
      if (texel && supports(device, *texel, flags)) formats.push_back({order, type});
    }
  }
  return formats;
}

cl_int device_error(const ImageLayout& image, cl_mem_flags flags, Device& device) {
  if (!device.has_images()) return CL_INVALID_OPERATION;
  if (!fits(image.info, device.info)) return CL_INVALID_IMAGE_SIZE;
  if (!supports(device, image.info.format, flags)) return CL_IMAGE_FORMAT_NOT_SUPPORTED;
  return image.packed_size() <= device.info.max_buffer_size ? CL_SUCCESS : CL_MEM_OBJECT_ALLOCATION_FAILURE;
}

}  // namespace spinir::opencl
