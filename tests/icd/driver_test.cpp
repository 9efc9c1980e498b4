#include "driver_test.h"

#include <algorithm>

#include "glsl.h"

namespace spinir::test {
namespace {

/// vk.xml does not list the SPIR-V extension that VK_AMDX_shader_enqueue enables, so the layer objects to every node.
bool is_gap_in_registry(std::string_view message) {
  return message.find("SPV_AMDX_shader_enqueue") != message.npos &&
         message.find("not supported by Vulkan") != message.npos;
}

VKAPI_ATTR VkBool32 VKAPI_CALL hear(VkDebugUtilsMessageSeverityFlagBitsEXT severity,
                                    VkDebugUtilsMessageTypeFlagsEXT types,
                                    const VkDebugUtilsMessengerCallbackDataEXT* data, void* user) {
  if (data->pMessageIdName && std::string_view(data->pMessageIdName).starts_with("spinir-")) {
    const char* name = data->objectCount != 0 ? data->pObjects[0].pObjectName : nullptr;
    static_cast<Instance*>(user)->said.push_back({severity, data->pMessage, name ? name : "",
                                                  data->cmdBufLabelCount != 0 ? data->pCmdBufLabels->pLabelName : ""});
  } else if (severity > VK_DEBUG_UTILS_MESSAGE_SEVERITY_INFO_BIT_EXT &&
             types != VK_DEBUG_UTILS_MESSAGE_TYPE_GENERAL_BIT_EXT && !is_gap_in_registry(data->pMessage)) {
    ADD_FAILURE() << data->pMessage;
  }
  return VK_FALSE;
}

/// Opening a GPU is slow. It lasts as long as the process.
Instance& shared_instance() {
  static auto* const kInstance = new Instance();
  return *kInstance;
}

/// The structures of the features that tests use.
struct Features {
  Features() {
    void* next = nullptr;
    const auto link = [&](auto&... parts) { ((parts.pNext = next, next = &parts), ...); };
    link(v11, v12, v13, maintenance5, robustness, matrices, float_atomics, image_atomics, rotate, assume, shared_layout,
         graphs, all);
  }

  VkPhysicalDeviceFeatures2 all{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2};
  VkPhysicalDeviceVulkan11Features v11{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES};
  VkPhysicalDeviceVulkan12Features v12{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES};
  VkPhysicalDeviceVulkan13Features v13{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES};
  VkPhysicalDeviceMaintenance5Features maintenance5{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MAINTENANCE_5_FEATURES};
  VkPhysicalDevicePipelineRobustnessFeatures robustness{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PIPELINE_ROBUSTNESS_FEATURES};
  VkPhysicalDeviceCooperativeMatrixFeaturesKHR matrices{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_COOPERATIVE_MATRIX_FEATURES_KHR};
  VkPhysicalDeviceShaderAtomicFloatFeaturesEXT float_atomics{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_ATOMIC_FLOAT_FEATURES_EXT};
  VkPhysicalDeviceShaderImageAtomicInt64FeaturesEXT image_atomics{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_IMAGE_ATOMIC_INT64_FEATURES_EXT};
  VkPhysicalDeviceShaderSubgroupRotateFeatures rotate{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_SUBGROUP_ROTATE_FEATURES};
  VkPhysicalDeviceShaderExpectAssumeFeatures assume{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_EXPECT_ASSUME_FEATURES};
  VkPhysicalDeviceWorkgroupMemoryExplicitLayoutFeaturesKHR shared_layout{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_WORKGROUP_MEMORY_EXPLICIT_LAYOUT_FEATURES_KHR};
  VkPhysicalDeviceShaderEnqueueFeaturesAMDX graphs{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_ENQUEUE_FEATURES_AMDX};
};

constexpr std::array kExtensions = {
    "VK_EXT_pipeline_robustness",  "VK_EXT_shader_atomic_float",    "VK_EXT_shader_image_atomic_int64",
    "VK_KHR_cooperative_matrix",   "VK_KHR_maintenance5",           "VK_KHR_push_descriptor",
    "VK_KHR_shader_expect_assume", "VK_KHR_shader_subgroup_rotate", "VK_KHR_workgroup_memory_explicit_layout",
    "VK_KHR_pipeline_library",     "VK_AMDX_shader_enqueue"};

}  // namespace

Instance::Instance(bool is_validated) {
  const char* layer = "VK_LAYER_KHRONOS_validation";
  const char* extension = VK_EXT_DEBUG_UTILS_EXTENSION_NAME;
  const VkApplicationInfo application{.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO, .apiVersion = VK_API_VERSION_1_3};
  const VkDebugUtilsMessengerCreateInfoEXT listening{
      .sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_MESSENGER_CREATE_INFO_EXT,
      .messageSeverity = VK_DEBUG_UTILS_MESSAGE_SEVERITY_INFO_BIT_EXT |
                         VK_DEBUG_UTILS_MESSAGE_SEVERITY_WARNING_BIT_EXT |
                         VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT,
      .messageType = VK_DEBUG_UTILS_MESSAGE_TYPE_GENERAL_BIT_EXT | VK_DEBUG_UTILS_MESSAGE_TYPE_VALIDATION_BIT_EXT,
      .pfnUserCallback = hear,
      .pUserData = this};
  const VkInstanceCreateInfo info{.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                  .pNext = &listening,
                                  .pApplicationInfo = &application,
                                  .enabledLayerCount = is_validated && !std::getenv("SPINIR_TEST_NO_LAYER") ? 1U : 0U,
                                  .ppEnabledLayerNames = &layer,
                                  .enabledExtensionCount = 1,
                                  .ppEnabledExtensionNames = &extension};
  if (vkCreateInstance(&info, nullptr, &handle) != VK_SUCCESS) throw std::runtime_error("there is no instance");
  EXPECT_VK(INSTANCE_FUNCTION(handle, vkCreateDebugUtilsMessengerEXT)(handle, &listening, nullptr, &messenger));
  uint32_t count = 1;
  vkEnumeratePhysicalDevices(handle, &count, &physical);
}

Instance::~Instance() {
  INSTANCE_FUNCTION(handle, vkDestroyDebugUtilsMessengerEXT)(handle, messenger, nullptr);
  vkDestroyInstance(handle, nullptr);
}

void DriverTest::open(Instance* own) {
  instance = own ? own : &shared_instance();
  ASSERT_NE(instance->physical, VK_NULL_HANDLE);
  vkGetPhysicalDeviceProperties(instance->physical, &properties);
  Features features;
  vkGetPhysicalDeviceFeatures2(instance->physical, &features.all);
  features.all.features.robustBufferAccess = features.v13.robustImageAccess = VK_FALSE;
  std::vector<const char*> extensions(kExtensions.begin(), kExtensions.end());
  if (!features.matrices.cooperativeMatrix) std::erase(extensions, std::string_view("VK_KHR_cooperative_matrix"));
  const std::array<float, 2> priorities{};
  const VkDeviceQueueCreateInfo family{
      .sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, .queueCount = 2, .pQueuePriorities = priorities.data()};
  const VkDeviceCreateInfo info{.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                .pNext = &features.all,
                                .queueCreateInfoCount = 1,
                                .pQueueCreateInfos = &family,
                                .enabledExtensionCount = static_cast<uint32_t>(extensions.size()),
                                .ppEnabledExtensionNames = extensions.data()};
  ASSERT_VK(vkCreateDevice(instance->physical, &info, nullptr, &device));
  later([this] { vkDestroyDevice(device, nullptr); });
  for (uint32_t i = 0; i < queues.size(); ++i) vkGetDeviceQueue(device, 0, i, &queues[i]);
  pool_ = make(vkCreateCommandPool, vkDestroyCommandPool,
               {VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO, nullptr, VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT});
}

void DriverTest::TearDown() {
  if (device) vkDeviceWaitIdle(device);
  std::for_each(cleanup_.rbegin(), cleanup_.rend(), [](const auto& action) { action(); });
  if (!instance) return;
  for (const Said& said : std::exchange(instance->said, {})) ADD_FAILURE() << "the driver said: " << said.text;
}

Memory DriverTest::allocate(VkDeviceSize size, VkMemoryPropertyFlags flags) {
  VkPhysicalDeviceMemoryProperties kinds;
  vkGetPhysicalDeviceMemoryProperties(instance->physical, &kinds);
  uint32_t type = 0;
  while ((kinds.memoryTypes[type].propertyFlags & flags) != flags) ++type;
  const VkMemoryAllocateFlagsInfo addressed{VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO, nullptr,
                                            VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT};
  VkDeviceMemory memory =
      make(vkAllocateMemory, vkFreeMemory, {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, &addressed, size, type});
  void* mapped = nullptr;
  if ((flags & VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT) != 0) {
    EXPECT_VK(vkMapMemory(device, memory, 0, VK_WHOLE_SIZE, 0, &mapped));
  }
  return {memory, static_cast<uint32_t*>(mapped)};
}

Buffer DriverTest::buffer_in(const Memory& memory, VkDeviceSize offset, VkDeviceSize size) {
  constexpr VkBufferUsageFlags kUsage = VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT |
                                        VK_BUFFER_USAGE_UNIFORM_TEXEL_BUFFER_BIT |
                                        VK_BUFFER_USAGE_STORAGE_TEXEL_BUFFER_BIT | VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT |
                                        VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_INDIRECT_BUFFER_BIT |
                                        VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT;
  VkBuffer handle = make(vkCreateBuffer, vkDestroyBuffer,
                         {.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, .size = size, .usage = kUsage});
  EXPECT_VK(vkBindBufferMemory(device, handle, memory.handle, offset));
  return {handle, memory.words ? memory.words + offset / sizeof(uint32_t) : nullptr, size};
}

Buffer DriverTest::buffer(const Words& contents) {
  // At an offset, so that every test sees to it that offsets count.
  constexpr VkDeviceSize kOffset = 512;
  const VkDeviceSize size = std::span(contents).size_bytes();
  const Buffer made = buffer_in(allocate(size + 2 * kOffset), kOffset, size);
  std::ranges::copy(contents, made.words);
  return made;
}

Layout DriverTest::layout(const std::vector<Binding>& bindings, VkDescriptorSetLayoutCreateFlags flags) {
  std::vector<VkDescriptorSetLayoutBinding> list;
  Words binding_flags;
  for (const Binding& one : bindings) {
    list.push_back(
        {static_cast<uint32_t>(list.size()), one.type, one.count, VK_SHADER_STAGE_COMPUTE_BIT, one.samplers});
    binding_flags.push_back(one.flags);
  }
  const auto count = static_cast<uint32_t>(list.size());
  const VkDescriptorSetLayoutBindingFlagsCreateInfo more{
      VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_BINDING_FLAGS_CREATE_INFO, nullptr, count, binding_flags.data()};
  VkDescriptorSetLayout set =
      make(vkCreateDescriptorSetLayout, vkDestroyDescriptorSetLayout,
           {VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO, &more, flags, count, list.data()});
  const VkPushConstantRange range{VK_SHADER_STAGE_COMPUTE_BIT, 0, 256};
  return {set,
          make(vkCreatePipelineLayout, vkDestroyPipelineLayout,
               {VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO, nullptr, 0, 1, &set, 1, &range}),
          bindings};
}

VkDescriptorSet DriverTest::allocate_set(const Layout& layout, uint32_t variable_count) {
  std::vector<VkDescriptorPoolSize> sizes;
  sizes.reserve(layout.bindings.size());
  for (const Binding& one : layout.bindings) sizes.push_back({one.type, std::max(one.count, 1U)});
  const VkDescriptorPoolInlineUniformBlockCreateInfo blocks{
      VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_INLINE_UNIFORM_BLOCK_CREATE_INFO, nullptr, 4};
  VkDescriptorPool pool =
      make(vkCreateDescriptorPool, vkDestroyDescriptorPool,
           {VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO, &blocks, VK_DESCRIPTOR_POOL_CREATE_UPDATE_AFTER_BIND_BIT, 1,
            static_cast<uint32_t>(sizes.size()), sizes.data()});
  const VkDescriptorSetVariableDescriptorCountAllocateInfo counts{
      VK_STRUCTURE_TYPE_DESCRIPTOR_SET_VARIABLE_DESCRIPTOR_COUNT_ALLOCATE_INFO, nullptr, 1, &variable_count};
  const VkDescriptorSetAllocateInfo info{VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO, &counts, pool, 1, &layout.set};
  VkDescriptorSet set{};
  EXPECT_VK(vkAllocateDescriptorSets(device, &info, &set));
  return set;
}

VkDescriptorSet DriverTest::set_of(const Layout& layout, const std::vector<VkDescriptorBufferInfo>& buffers) {
  VkDescriptorSet set = allocate_set(layout);
  for (uint32_t i = 0; i < buffers.size(); ++i) write(set, i, 0, layout.bindings[i].type, {buffers[i]});
  return set;
}

void DriverTest::write(VkDescriptorSet set, uint32_t binding, uint32_t element, VkDescriptorType type,
                       const std::vector<VkDescriptorBufferInfo>& buffers) {
  const VkWriteDescriptorSet update{VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET, nullptr, set,     binding,       element,
                                    static_cast<uint32_t>(buffers.size()),  type,    nullptr, buffers.data()};
  vkUpdateDescriptorSets(device, 1, &update, 0, nullptr);
}

VkComputePipelineCreateInfo DriverTest::describe(const Words& module, const Layout& layout) {
  VkShaderModule handle =
      make(vkCreateShaderModule, vkDestroyShaderModule,
           {VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, nullptr, 0, std::span(module).size_bytes(), module.data()});
  return {.sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
          .flags = VK_PIPELINE_CREATE_DISPATCH_BASE_BIT,
          .stage = {VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO, nullptr, 0, VK_SHADER_STAGE_COMPUTE_BIT,
                    handle, "main"},
          .layout = layout.pipeline};
}

VkPipeline DriverTest::pipeline(const VkComputePipelineCreateInfo& info, VkPipelineCache cache) {
  VkPipeline handle{};
  if (vkCreateComputePipelines(device, cache, 1, &info, nullptr, &handle) != VK_SUCCESS)
    throw std::runtime_error("there is no pipeline");
  later([=, this] { vkDestroyPipeline(device, handle, nullptr); });
  return handle;
}

VkPipeline DriverTest::pipeline(const std::string& glsl, const Layout& layout) {
  return pipeline(describe(compile_glsl(glsl), layout));
}

VkFence DriverTest::fence() { return make(vkCreateFence, vkDestroyFence, {VK_STRUCTURE_TYPE_FENCE_CREATE_INFO}); }

VkCommandBuffer DriverTest::begin(VkCommandBufferLevel level) {
  const VkCommandBufferAllocateInfo info{VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, nullptr, pool_, level, 1};
  VkCommandBuffer commands{};
  EXPECT_VK(vkAllocateCommandBuffers(device, &info, &commands));
  const VkCommandBufferInheritanceInfo inherited{VK_STRUCTURE_TYPE_COMMAND_BUFFER_INHERITANCE_INFO};
  const VkCommandBufferBeginInfo start{VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO, nullptr,
                                       VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT, &inherited};
  EXPECT_VK(vkBeginCommandBuffer(commands, &start));
  return commands;
}

void DriverTest::bind(VkCommandBuffer commands, VkPipeline pipeline, const Layout& layout, VkDescriptorSet set,
                      const Words& dynamic_offsets) {
  vkCmdBindPipeline(commands, kCompute, pipeline);
  vkCmdBindDescriptorSets(commands, kCompute, layout.pipeline, 0, 1, &set, dynamic_offsets.size(),
                          dynamic_offsets.data());
}

void DriverTest::barrier(VkCommandBuffer commands) {
  const VkMemoryBarrier all{VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr, VK_ACCESS_MEMORY_WRITE_BIT,
                            VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT};
  vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
                       VK_PIPELINE_STAGE_ALL_COMMANDS_BIT | VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &all, 0, nullptr, 0,
                       nullptr);
}

void DriverTest::end(VkCommandBuffer commands) {
  barrier(commands);
  EXPECT_VK(vkEndCommandBuffer(commands));
}

VkResult DriverTest::submit(VkCommandBuffer commands) {
  VkFence done = fence();
  const VkSubmitInfo info{
      .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &commands};
  const VkResult result = vkQueueSubmit(queues[0], 1, &info, done);
  return result != VK_SUCCESS ? result : vkWaitForFences(device, 1, &done, VK_TRUE, kPatience);
}

VkResult DriverTest::finish(VkCommandBuffer commands) {
  end(commands);
  return submit(commands);
}

Words DriverTest::run(const std::string& glsl, const Words& words, VkResult expected) {
  return run(compile_glsl(glsl), words, expected);
}

Words DriverTest::run(const Words& module, const Words& words, VkResult expected) {
  const Layout plain = layout({{}});
  const Buffer output = buffer(words);
  VkCommandBuffer commands = begin();
  bind(commands, pipeline(describe(module, plain)), plain, set_of(plain, {output.whole()}));
  vkCmdDispatch(commands, 1, 1, 1);
  EXPECT_EQ(finish(commands), expected);
  return output.read();
}

}  // namespace spinir::test
