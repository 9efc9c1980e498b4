#pragma once

#include "drivers/opencl/device.h"

namespace spinir::opencl {

/// A part of an image as pipe counts it, so that z is the layer of every array; or a range of a buffer, along x.
struct Box {
  bool overlaps(const Box& other) const;
  Extent extent() const;

  std::array<uint64_t, 3> origin{};
  std::array<uint64_t, 3> size{1, 1, 1};
};

/// The distances in bytes along y and z of a Box.
struct Pitches {
  uint64_t row = 0;
  uint64_t slice = 0;
};

struct ImageLayout {
  /// Checks a description for what holds on every device. `has_host` says whether it may have pitches.
  ImageLayout(const cl_image_format* given_format, const cl_image_desc* description, bool has_host);

  bool is_array() const { return type == CL_MEM_OBJECT_IMAGE1D_ARRAY || type == CL_MEM_OBJECT_IMAGE2D_ARRAY; }
  bool has_slices() const { return is_array() || type == CL_MEM_OBJECT_IMAGE3D; }
  size_t texel_size() const { return info.format.size(); }
  Box whole() const;
  uint64_t packed_size() const;
  uint64_t offset_of(const Box& box) const;

  /// Throws CL_INVALID_VALUE unless the region is within the image and not empty.
  Box box_of(const size_t* origin, const size_t* region) const;
  /// Fills in the application's pitches for a box where they are zero. Throws `code` where they are too small.
  Pitches pitches_for(const Box& box, size_t row, size_t slice, cl_int code) const;

  cl_mem_object_type type{};
  cl_image_format format{};
  pipe::ImageInfo info;
  Pitches pitches;  ///< Of a mapping.
};

bool is_image_type(cl_mem_object_type type);
/// Those that the device can use in all the ways that the flags allow.
std::vector<cl_image_format> supported_formats(Device& device, cl_mem_flags flags);
/// CL_SUCCESS if the device can have the image, or else the reason.
cl_int device_error(const ImageLayout& image, cl_mem_flags flags, Device& device);

}  // namespace spinir::opencl
