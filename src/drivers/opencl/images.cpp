// Making images, and asking about them.

#include <algorithm>

#include "drivers/opencl/entry.h"
#include "drivers/opencl/memory.h"

namespace spinir::opencl {
namespace {

/// The first device that can have the image.
Device& home_of(const Context& context, const ImageLayout& image, cl_mem_flags flags) {
  cl_int error = CL_INVALID_OPERATION;
  for (Device* device : context.devices) {
    if (!device->has_images()) continue;
    error = device_error(image, flags, *device);
    if (error == CL_SUCCESS) return *device;
  }
  refuse(error);
}

Ref<MemoryObject> create_in_buffer(Context& context, MemoryDescription description, cl_mem handle) {
  MemoryObject& buffer = MemoryObject::from(handle, CL_INVALID_IMAGE_DESCRIPTOR);
  check(!buffer.image && buffer.context.get() == &context, CL_INVALID_IMAGE_DESCRIPTOR);
  check(description.size <= buffer.size, CL_INVALID_IMAGE_SIZE);
  description.flags = inherit_flags(description.flags, buffer.flags);
  description.host = buffer.host;
  description.offset = buffer.offset;
  return MemoryObject::create(context, std::move(description), &buffer);
}

Ref<MemoryObject> create_image_with_properties(Context& context, const cl_mem_properties* properties,
                                               cl_mem_flags flags, const cl_image_format* format,
                                               const cl_image_desc* given, void* host) {
  MemoryDescription description{.flags = flags, .properties = memory_properties(properties)};
  check(context.most(&pipe::DeviceInfo::max_image_size) != 0, CL_INVALID_OPERATION);
  check_flags(flags);
  ImageLayout layout(format, given, host || (given && given->buffer));
  check_host_pointer(flags, host);
  const Pitches source = layout.pitches;
  if ((flags & CL_MEM_USE_HOST_PTR) != 0)
    description.host = static_cast<std::byte*>(host);
  else
    layout.pitches = layout.pitches_for(layout.whole(), 0, 0, CL_SUCCESS);
  description.size = layout.pitches.slice * layout.whole().size[2];
  description.image = layout;

  Ref<MemoryObject> image;
  if (layout.type == CL_MEM_OBJECT_IMAGE1D_BUFFER) {
    image = create_in_buffer(context, std::move(description), given->buffer);
  } else {
    check(!given->buffer, layout.type == CL_MEM_OBJECT_IMAGE2D ? CL_INVALID_OPERATION : CL_INVALID_IMAGE_DESCRIPTOR);
    if (flags == 0) description.flags = CL_MEM_READ_WRITE;
    image = MemoryObject::create(context, std::move(description));
  }
  Device& home = home_of(context, layout, image->flags);
  if (host || context.devices.size() == 1) image->on(home);
  if (host) {
    context.reporting(CL_OUT_OF_RESOURCES,
                      [&] { image->storage->initialize(home, host_rows(host, source.row, source.slice)); });
  }
  return image;
}

Ref<MemoryObject> create_image(Context& context, cl_mem_flags flags, const cl_image_format* format,
                               const cl_image_desc* description, void* host) {
  return create_image_with_properties(context, nullptr, flags, format, description, host);
}

/// The calls of OpenCL 1.1 have no descriptor to blame.
Ref<MemoryObject> create_plain_image(Context& context, cl_mem_flags flags, const cl_image_format* format,
                                     const cl_image_desc& description, void* host) {
  try {
    return create_image(context, flags, format, &description, host);
  } catch (const Failure& failure) {
    refuse(failure.code == CL_INVALID_IMAGE_DESCRIPTOR ? CL_INVALID_IMAGE_SIZE : failure.code);
  }
}

Ref<MemoryObject> create_image_2d(Context& context, cl_mem_flags flags, const cl_image_format* format, size_t width,
                                  size_t height, size_t row_pitch, void* host) {
  return create_plain_image(context, flags, format,
                            {CL_MEM_OBJECT_IMAGE2D, width, height, 1, 1, row_pitch, 0, 0, 0, {}}, host);
}

Ref<MemoryObject> create_image_3d(Context& context, cl_mem_flags flags, const cl_image_format* format, size_t width,
                                  size_t height, size_t depth, size_t row_pitch, size_t slice_pitch, void* host) {
  check(depth > 1, CL_INVALID_IMAGE_SIZE);
  return create_plain_image(context, flags, format,
                            {CL_MEM_OBJECT_IMAGE3D, width, height, depth, 1, row_pitch, slice_pitch, 0, 0, {}}, host);
}

void get_supported_formats(Context& context, cl_mem_flags flags, cl_mem_object_type type, cl_uint room,
                           cl_image_format* formats, cl_uint* count) {
  check_flags(flags & ~cl_mem_flags{CL_MEM_KERNEL_READ_AND_WRITE});
  check(is_image_type(type) && (!formats || room != 0));
  std::vector<cl_image_format> all;
  for (Device* device : context.devices) {
    if ((flags & CL_MEM_KERNEL_READ_AND_WRITE) != 0 && !device->has_feature("__opencl_c_read_write_images")) continue;
    for (const cl_image_format& format : supported_formats(*device, flags)) {
      const auto is_same = [&](const cl_image_format& other) {
        return other.image_channel_order == format.image_channel_order &&
               other.image_channel_data_type == format.image_channel_data_type;
      };
      const bool fits_type = format.image_channel_order != CL_DEPTH || type == CL_MEM_OBJECT_IMAGE2D ||
                             type == CL_MEM_OBJECT_IMAGE2D_ARRAY;
      if (fits_type && std::ranges::none_of(all, is_same)) all.push_back(format);
    }
  }
  give_items(all, room, formats, count);
}

void get_image_info(MemoryObject& memory, cl_image_info name, const Query& query) {
  const ImageLayout& image = memory.checked_image();
  const pipe::ImageInfo& info = image.info;
  const auto only_if = [](bool applies, size_t value) { return applies ? value : 0; };
  query.answer(name, {{CL_IMAGE_FORMAT, image.format},
                      {CL_IMAGE_ELEMENT_SIZE, image.texel_size()},
                      {CL_IMAGE_ROW_PITCH, image.pitches.row},
                      {CL_IMAGE_SLICE_PITCH, only_if(image.has_slices(), image.pitches.slice)},
                      {CL_IMAGE_WIDTH, size_t{info.extent[0]}},
                      {CL_IMAGE_HEIGHT, only_if(info.dim == nir::Dim::d2 || info.dim == nir::Dim::d3, info.extent[1])},
                      {CL_IMAGE_DEPTH, only_if(info.dim == nir::Dim::d3, info.extent[2])},
                      {CL_IMAGE_ARRAY_SIZE, only_if(image.is_array(), info.layers)},
                      {CL_IMAGE_BUFFER, memory.parent.handle()},
                      {CL_IMAGE_NUM_MIP_LEVELS, 0U},
                      {CL_IMAGE_NUM_SAMPLES, 0U}});
}

}  // namespace

void serve_images(cl_icd_dispatch& table) {
  serve<create_image>(table.clCreateImage);
  serve<create_image_with_properties>(table.clCreateImageWithProperties);
  serve<create_image_2d>(table.clCreateImage2D);
  serve<create_image_3d>(table.clCreateImage3D);
  serve<get_supported_formats>(table.clGetSupportedImageFormats);
  serve<get_image_info>(table.clGetImageInfo);
}

}  // namespace spinir::opencl
