#include <vulkan/vulkan_core.h>

#include <cstdlib>
#include <cstring>
#include <functional>
#include <stdexcept>

#include "random/drivers.h"

// Vulkan's structures are made to be given in part.
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"
#define VK(name) SPINIR_SYMBOL(loader(), vk##name)

namespace spinir::test::random {
namespace {

void* loader() {
  static void* const kLoader = dlopen("libvulkan.so.1", RTLD_NOW);
  return kLoader;
}

void check(VkResult result) {
  if (result != VK_SUCCESS) throw std::runtime_error("Vulkan fails with " + std::to_string(result));
}

/// The objects of one launch. Both drivers can compute on their first queue, and `memory_type` is coherent.
class Launch {
 public:
  Launch(VkDevice device, uint32_t memory_type, const Program& program) : device_(device), program_(program) {
    for (const Buffer& buffer : program.buffers) add_buffer(buffer.bytes, memory_type);
  }
  Launch(const Launch&) = delete;
  ~Launch() {
    for (; !cleanups_.empty(); cleanups_.pop_back()) cleanups_.back()();
  }

  Results run(std::span<const uint32_t> words) {
    const VkDescriptorSet set = describe_buffers();
    submit(compile(words), set);
    Results results = initial_contents(program_);
    for (size_t i = 0; i < results.size(); ++i) std::memcpy(results[i].data(), mapped_[i], results[i].size());
    return results;
  }

 private:
  template <class Info, class Handle>
  Handle make(VkResult (*create)(VkDevice, const Info*, const VkAllocationCallbacks*, Handle*),
              void (*destroy)(VkDevice, Handle, const VkAllocationCallbacks*), const std::type_identity_t<Info>& info) {
    Handle handle{};
    check(create(device_, &info, nullptr, &handle));
    cleanups_.emplace_back([=, this] { destroy(device_, handle, nullptr); });
    return handle;
  }

  void add_buffer(const Bytes& bytes, uint32_t memory_type) {
    const VkBuffer buffer = make(VK(CreateBuffer), VK(DestroyBuffer),
                                 {.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                                  .size = bytes.size(),
                                  .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT});
    VkMemoryRequirements needs;
    VK(GetBufferMemoryRequirements)(device_, buffer, &needs);
    const VkDeviceMemory memory = make(VK(AllocateMemory), VK(FreeMemory),
                                       {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, nullptr, needs.size, memory_type});
    check(VK(BindBufferMemory)(device_, buffer, memory, 0));
    check(VK(MapMemory)(device_, memory, 0, VK_WHOLE_SIZE, 0, &mapped_.emplace_back()));
    std::memcpy(mapped_.back(), bytes.data(), bytes.size());
    ranges_.push_back({buffer, 0, VK_WHOLE_SIZE});
  }

  VkDescriptorSet describe_buffers() {
    const uint32_t count = program_.slots.size();
    std::vector<VkDescriptorSetLayoutBinding> bindings;
    std::vector<VkDescriptorPoolSize> sizes;
    for (uint32_t slot = 0; slot < count; ++slot) {
      const bool is_uniform = program_.buffers[program_.slots[slot]].is_uniform;
      sizes.push_back({is_uniform ? VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER : VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1});
      bindings.push_back({slot, sizes.back().type, 1, VK_SHADER_STAGE_COMPUTE_BIT});
    }
    const VkDescriptorSetLayout layout =
        make(VK(CreateDescriptorSetLayout), VK(DestroyDescriptorSetLayout),
             {VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO, nullptr, 0, count, bindings.data()});
    const VkPushConstantRange constants = {VK_SHADER_STAGE_COMPUTE_BIT, 0, sizeof(program_.parameter)};
    layout_ = make(VK(CreatePipelineLayout), VK(DestroyPipelineLayout),
                   {VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO, nullptr, 0, 1, &layout, 1, &constants});
    const VkDescriptorPool pool =
        make(VK(CreateDescriptorPool), VK(DestroyDescriptorPool),
             {VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO, nullptr, 0, 1, count, sizes.data()});
    const VkDescriptorSetAllocateInfo info = {VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO, nullptr, pool, 1,
                                              &layout};
    VkDescriptorSet set = nullptr;
    check(VK(AllocateDescriptorSets)(device_, &info, &set));
    for (uint32_t slot = 0; slot < count; ++slot) {
      const VkWriteDescriptorSet write = {.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                          .dstSet = set,
                                          .dstBinding = slot,
                                          .descriptorCount = 1,
                                          .descriptorType = sizes[slot].type,
                                          .pBufferInfo = &ranges_[program_.slots[slot]]};
      VK(UpdateDescriptorSets)(device_, 1, &write, 0, nullptr);
    }
    return set;
  }

  VkPipeline compile(std::span<const uint32_t> words) {
    std::vector<VkSpecializationMapEntry> entries;
    std::vector<uint32_t> values;
    for (const nir::SpecValue& value : program_.spec_values) {
      entries.push_back({value.id, static_cast<uint32_t>(4 * values.size()), 4});
      values.push_back(value.bits);
    }
    const VkSpecializationInfo specialization = {static_cast<uint32_t>(entries.size()), entries.data(),
                                                 4 * values.size(), values.data()};
    const VkShaderModule module =
        make(VK(CreateShaderModule), VK(DestroyShaderModule),
             {VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, nullptr, 0, words.size_bytes(), words.data()});
    const VkComputePipelineCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
        .stage = {VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO, nullptr, 0, VK_SHADER_STAGE_COMPUTE_BIT, module,
                  kEntryPoint, &specialization},
        .layout = layout_};
    VkPipeline pipeline = nullptr;
    check(VK(CreateComputePipelines)(device_, nullptr, 1, &info, nullptr, &pipeline));
    cleanups_.emplace_back([=, this] { VK(DestroyPipeline)(device_, pipeline, nullptr); });
    return pipeline;
  }

  void submit(VkPipeline pipeline, VkDescriptorSet set) {
    const VkCommandPool pool =
        make(VK(CreateCommandPool), VK(DestroyCommandPool), {VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO});
    const VkCommandBufferAllocateInfo info = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, nullptr, pool,
                                              VK_COMMAND_BUFFER_LEVEL_PRIMARY, 1};
    VkCommandBuffer commands = nullptr;
    check(VK(AllocateCommandBuffers)(device_, &info, &commands));
    const VkCommandBufferBeginInfo begin = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
    check(VK(BeginCommandBuffer)(commands, &begin));
    VK(CmdBindPipeline)(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
    VK(CmdBindDescriptorSets)(commands, VK_PIPELINE_BIND_POINT_COMPUTE, layout_, 0, 1, &set, 0, nullptr);
    VK(CmdPushConstants)(commands, layout_, VK_SHADER_STAGE_COMPUTE_BIT, 0, 4, &program_.parameter);
    VK(CmdDispatch)(commands, program_.groups[0], program_.groups[1], program_.groups[2]);
    const VkMemoryBarrier to_host = {VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr, VK_ACCESS_SHADER_WRITE_BIT,
                                     VK_ACCESS_HOST_READ_BIT};
    VK(CmdPipelineBarrier)(commands, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT, VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &to_host,
                           0, nullptr, 0, nullptr);
    check(VK(EndCommandBuffer)(commands));

    VkQueue queue = nullptr;
    VK(GetDeviceQueue)(device_, 0, 0, &queue);
    const VkSubmitInfo batch = {
        .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &commands};
    check(VK(QueueSubmit)(queue, 1, &batch, nullptr));
    check(VK(QueueWaitIdle)(queue));
  }

  VkDevice device_;
  const Program& program_;
  std::vector<std::function<void()>> cleanups_;
  std::vector<void*> mapped_;
  std::vector<VkDescriptorBufferInfo> ranges_;
  VkPipelineLayout layout_ = nullptr;
};

class Vulkan final : public Driver {
 public:
  Vulkan(VkDriverId id, uint32_t oldest_version) : id_(id), oldest_version_(oldest_version) {}
  ~Vulkan() override {
    if (device_) VK(DestroyDevice)(device_, nullptr);
    if (instance_) VK(DestroyInstance)(instance_, nullptr);
  }

  bool open() {
    const VkApplicationInfo application = {.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                           .apiVersion = VK_API_VERSION_1_2};
    const VkInstanceCreateInfo info = {VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO, nullptr, 0, &application};
    if (VK(CreateInstance)(&info, nullptr, &instance_) != VK_SUCCESS) return false;
    std::array<VkPhysicalDevice, 16> devices{};
    uint32_t count = devices.size();
    if (VK(EnumeratePhysicalDevices)(instance_, &count, devices.data()) < 0) return false;
    for (uint32_t i = 0; i < count && !device_; ++i) try_device(devices[i]);
    return device_ != nullptr;
  }

  Results run(const Program& program, std::span<const uint32_t> words) override {
    return Launch(device_, memory_type_, program).run(words);
  }

 private:
  void try_device(VkPhysicalDevice physical) {
    VkPhysicalDeviceDriverProperties driver = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DRIVER_PROPERTIES};
    VkPhysicalDeviceProperties2 properties = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, &driver};
    VK(GetPhysicalDeviceProperties2)(physical, &properties);
    if (driver.driverID != id_ || properties.properties.driverVersion < oldest_version_) return;
    name = std::string(driver.driverName) + " " + driver.driverInfo;

    VkPhysicalDeviceVulkan12Features newer = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES};
    VkPhysicalDeviceVulkan11Features older = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES, &newer};
    VkPhysicalDeviceFeatures2 features = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, &older};
    VK(GetPhysicalDeviceFeatures2)(physical, &features);
    const float priority = 1;
    const VkDeviceQueueCreateInfo queue = {VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, nullptr, 0, 0, 1, &priority};
    const VkDeviceCreateInfo info = {VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO, &features, 0, 1, &queue};
    check(VK(CreateDevice)(physical, &info, nullptr, &device_));

    // The specification promises that there is such a type.
    VkPhysicalDeviceMemoryProperties memory;
    VK(GetPhysicalDeviceMemoryProperties)(physical, &memory);
    while ((memory.memoryTypes[memory_type_].propertyFlags & VK_MEMORY_PROPERTY_HOST_COHERENT_BIT) == 0) ++memory_type_;
  }

  VkDriverId id_;
  uint32_t oldest_version_;
  uint32_t memory_type_ = 0;
  VkInstance instance_ = nullptr;
  VkDevice device_ = nullptr;
};

std::unique_ptr<Driver> open_vulkan(VkDriverId id, uint32_t oldest_version) {
  auto driver = std::make_unique<Vulkan>(id, oldest_version);
  return loader() && driver->open() ? std::move(driver) : nullptr;
}

}  // namespace

std::unique_ptr<Driver> open_lavapipe() {
  // With wider vectors than the processor has for doubles, lavapipe's RoundEven gets their ties wrong.
  setenv("LP_NATIVE_VECTOR_WIDTH", "128", 0);
  // Its disk cache does not tell the widths apart, so other programs would get this code and crash.
  setenv("MESA_SHADER_CACHE_DISABLE", "true", 1);
  return open_vulkan(VK_DRIVER_ID_MESA_LLVMPIPE, VK_MAKE_API_VERSION(0, 26, 2, 0));
}

std::unique_ptr<Driver> open_nvidia() { return open_vulkan(VK_DRIVER_ID_NVIDIA_PROPRIETARY, 0); }

}  // namespace spinir::test::random
