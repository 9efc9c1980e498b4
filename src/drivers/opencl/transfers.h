#pragma once

#include "drivers/opencl/request.h"

/// What the commands on buffers, on images, on mappings and on shared memory have in common.
namespace spinir::opencl {

using Side = std::variant<pipe::ImagePlace, pipe::Rows>;

/// Where a box of an image starts. One that lies in a buffer is copied as that.
Side side_of(const ImageLayout& image, const Replica& replica, const Box& box);
/// Copies the size of a box, in texels of the image.
pipe::Command copy_texels(Side dest, Side source, const ImageLayout& image, const Box& box);

/// Throws unless the pattern has a size that OpenCL allows, which divides `start` and `size`.
pipe::Bytes checked_pattern(const void* pattern, size_t pattern_size, uint64_t start, size_t size);
void check_migration_flags(cl_mem_migration_flags flags);
void check_map_flags(cl_map_flags flags);

}  // namespace spinir::opencl
