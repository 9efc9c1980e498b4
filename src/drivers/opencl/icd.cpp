// What the loader sees: the exported functions and the dispatch table.

#include <string_view>

#include "drivers/opencl/entry.h"
#include "drivers/opencl/memory.h"
#include "drivers/opencl/program.h"
#include "drivers/opencl/queue.h"

namespace spinir::opencl {
namespace {

/// No context was made from one of OpenGL or EGL.
void decline_sharing() { refuse(CL_INVALID_CONTEXT); }

/// The loader calls through a slot without looking, so even the calls of absent features need a function.
void serve_absent_features(cl_icd_dispatch& table) {
  serve<decline<Context>>(table.clCreatePipe);
  serve<decline<MemoryObject, CL_INVALID_MEM_OBJECT>>(table.clGetPipeInfo);
  serve<decline<Context>>(table.clSetDefaultDeviceCommandQueue);
  serve<decline<Queue>>(table.clSetCommandQueueProperty);
  serve<decline<Queue>>(table.clEnqueueNativeKernel);
  serve<decline<Program>>(table.clSetProgramReleaseCallback);
  serve<decline<Context, CL_INVALID_VALUE>>(table.clCreateProgramWithBuiltInKernels);
  serve<decline<Device, CL_INVALID_VALUE>>(table.clCreateSubDevices);
  serve<decline<Device, CL_INVALID_VALUE>>(table.clCreateSubDevicesEXT);

  const auto refuse_all = [](auto&... slots) { (serve<decline_sharing>(slots), ...); };
  refuse_all(table.clCreateFromGLBuffer, table.clCreateFromGLTexture, table.clCreateFromGLTexture2D,
             table.clCreateFromGLTexture3D, table.clCreateFromGLRenderbuffer, table.clGetGLObjectInfo,
             table.clGetGLTextureInfo, table.clEnqueueAcquireGLObjects, table.clEnqueueReleaseGLObjects,
             table.clGetGLContextInfoKHR, table.clCreateEventFromGLsyncKHR, table.clCreateFromEGLImageKHR,
             table.clEnqueueAcquireEGLObjectsKHR, table.clEnqueueReleaseEGLObjectsKHR,
             table.clCreateEventFromEGLSyncKHR);
}

void* find_function(const char* name) {
  const cl_icd_dispatch& table = dispatch_table();
  const auto row = [](std::string_view key, auto* function) {
    return std::pair(key, reinterpret_cast<void*>(function));
  };
  for (const auto& [key, function] : {
           row("clIcdGetPlatformIDsKHR", table.clGetPlatformIDs),
           row("clGetPlatformInfo", table.clGetPlatformInfo),
           row("clCreateProgramWithILKHR", table.clCreateProgramWithIL),
           row("clCreateCommandQueueWithPropertiesKHR", table.clCreateCommandQueueWithProperties),
           row("clGetKernelSubGroupInfoKHR", table.clGetKernelSubGroupInfo),
           row("clGetKernelSuggestedLocalWorkSizeKHR", suggested_local_size_entry()),
       }) {
    if (name && key == name) return function;
  }
  return nullptr;
}

void* find_platform_function(Platform& /*platform*/, const char* name) { return find_function(name); }

cl_icd_dispatch make_table() {
  cl_icd_dispatch table{};
  for (const auto family :
       {serve_platform, serve_contexts, serve_queues, serve_events, serve_buffers, serve_images, serve_samplers,
        serve_buffer_commands, serve_image_commands, serve_mapping, serve_svm, serve_programs, serve_builds,
        serve_kernels, serve_kernel_queries, serve_launches, serve_absent_features})
    family(table);
  table.clGetExtensionFunctionAddress = find_function;
  serve<find_platform_function>(table.clGetExtensionFunctionAddressForPlatform);
  return table;
}

}  // namespace

void refuse(cl_int code) { throw Failure{code}; }

cl_int current_error_code() noexcept {
  try {
    throw;
  } catch (const Failure& failure) {
    return failure.code;
  } catch (const std::bad_alloc&) {
    return CL_OUT_OF_HOST_MEMORY;
  } catch (...) {
    return CL_OUT_OF_RESOURCES;
  }
}

const cl_icd_dispatch& dispatch_table() {
  static const cl_icd_dispatch kTable = make_table();
  return kTable;
}

}  // namespace spinir::opencl

extern "C" [[gnu::visibility("default")]] void* clGetExtensionFunctionAddress(const char* func_name) {
  return spinir::opencl::find_function(func_name);
}
