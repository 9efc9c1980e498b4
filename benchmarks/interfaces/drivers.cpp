// Instances, devices and contexts stay until the process ends.
#include <CL/cl.h>
#include <vulkan/vulkan_core.h>

#include <cstdlib>
#include <span>

#include "interfaces.h"
#include "spinir/util/error.h"

namespace spinir::benchmark {
namespace {

void check(int status) { require(status == 0, "the driver gives the status ", status); }

Action build_kernel(const Input& input) {
  if (!input.is_kernel) return {};
  cl_int status = CL_SUCCESS;
  cl_context context = clCreateContextFromType(nullptr, CL_DEVICE_TYPE_ALL, nullptr, nullptr, &status);
  check(status);
  return [context, &input] {
    cl_program program =
        clCreateProgramWithIL(context, input.words.data(), std::span(input.words).size_bytes(), nullptr);
    check(clBuildProgram(program, 0, nullptr, "", nullptr, nullptr));
    cl_kernel kernel = clCreateKernel(program, input.entry.c_str(), nullptr);
    size_t size = 0;
    check(clGetKernelWorkGroupInfo(kernel, nullptr, CL_KERNEL_WORK_GROUP_SIZE, sizeof size, &size, nullptr));
    check(clReleaseKernel(kernel));
    check(clReleaseProgram(program));
  };
}

VkDevice open_vulkan(const char* layer) {
  const VkApplicationInfo application{.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO, .apiVersion = VK_API_VERSION_1_3};
  const VkInstanceCreateInfo instance_info{.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                           .pApplicationInfo = &application,
                                           .enabledLayerCount = layer ? 1U : 0U,
                                           .ppEnabledLayerNames = &layer};
  VkInstance instance{};
  check(vkCreateInstance(&instance_info, nullptr, &instance));
  uint32_t count = 1;
  VkPhysicalDevice physical{};
  check(vkEnumeratePhysicalDevices(instance, &count, &physical));
  VkPhysicalDeviceFeatures features;
  vkGetPhysicalDeviceFeatures(physical, &features);
  const float priority = 1;
  const VkDeviceQueueCreateInfo queue{
      .sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, .queueCount = 1, .pQueuePriorities = &priority};
  const VkDeviceCreateInfo info{.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                .queueCreateInfoCount = 1,
                                .pQueueCreateInfos = &queue,
                                .pEnabledFeatures = &features};
  VkDevice device{};
  check(vkCreateDevice(physical, &info, nullptr, &device));
  return device;
}

/// spinir's driver takes the bindings from the shader, so an empty layout serves.
Action create_pipeline(const Input& input, const char* layer) {
  if (input.is_kernel) return {};
  VkDevice device = open_vulkan(layer);
  const VkPipelineLayoutCreateInfo empty{VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO};
  VkPipelineLayout layout{};
  check(vkCreatePipelineLayout(device, &empty, nullptr, &layout));
  return [device, layout, &input] {
    const VkShaderModuleCreateInfo code{VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, nullptr, 0,
                                        std::span(input.words).size_bytes(), input.words.data()};
    const VkComputePipelineCreateInfo info{.sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
                                           .stage = {VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO, &code, 0,
                                                     VK_SHADER_STAGE_COMPUTE_BIT, VK_NULL_HANDLE, input.entry.c_str()},
                                           .layout = layout};
    VkPipeline pipeline{};
    check(vkCreateComputePipelines(device, VK_NULL_HANDLE, 1, &info, nullptr, &pipeline));
    vkDestroyPipeline(device, pipeline, nullptr);
  };
}

}  // namespace

std::vector<Feature> driver_features() {
  for (const auto& [name, value] : {std::pair("OCL_ICD_VENDORS", OPENCL_VENDORS),
                                    {"VK_DRIVER_FILES", VULKAN_DRIVER},
                                    {"VK_LAYER_PATH", LAYER_DIRECTORY},
                                    {"SPINIR_LAYER_STRICT", "1"},
                                    {"SPINIR_DEVICE", "interp"}})
    setenv(name, value, 1);
  return {{"OpenCL: from IL to a kernel", build_kernel},
          {"Vulkan: a compute pipeline", [](const Input& input) { return create_pipeline(input, nullptr); }},
          {"The same under the layer",
           [](const Input& input) { return create_pipeline(input, "VK_LAYER_SPINIR_recompile"); }}};
}

}  // namespace spinir::benchmark
