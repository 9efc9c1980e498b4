#pragma once

#include <gtest/gtest.h>
#include <vulkan/vulkan.h>

#include <bit>
#include <functional>
#include <span>
#include <string>
#include <vector>

#define ASSERT_VK(call) ASSERT_EQ(call, VK_SUCCESS)
#define EXPECT_VK(call) EXPECT_EQ(call, VK_SUCCESS)
#define DEVICE_FUNCTION(name) reinterpret_cast<PFN_##name>(vkGetDeviceProcAddr(device, #name))
#define INSTANCE_FUNCTION(instance, name) reinterpret_cast<PFN_##name>(vkGetInstanceProcAddr(instance, #name))

namespace spinir::test {

using Words = std::vector<uint32_t>;

constexpr VkDescriptorType kStorage = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;
constexpr VkPipelineBindPoint kCompute = VK_PIPELINE_BIND_POINT_COMPUTE;
constexpr uint64_t kPatience = 60'000'000'000;

/// Declares `uint o[]` at binding 0.
inline const std::string kOutput = "layout(binding = 0) buffer O { uint o[]; };";

inline uint32_t bits(float value) { return std::bit_cast<uint32_t>(value); }

struct Memory {
  VkDeviceMemory handle;
  uint32_t* words;  ///< Null unless the host can see it.
};

struct Buffer {
  Words read() const { return {words, words + size / sizeof *words}; }
  VkDescriptorBufferInfo whole() const { return {handle, 0, VK_WHOLE_SIZE}; }

  VkBuffer handle;
  uint32_t* words;
  VkDeviceSize size;
};

struct Binding {
  VkDescriptorType type = kStorage;
  uint32_t count = 1;
  VkDescriptorBindingFlags flags = 0;
  const VkSampler* samplers = nullptr;
};

/// One set, and 256 bytes of push constants.
struct Layout {
  VkDescriptorSetLayout set;
  VkPipelineLayout pipeline;
  std::vector<Binding> bindings;
};

/// What the driver said through VK_EXT_debug_utils.
struct Said {
  VkDebugUtilsMessageSeverityFlagBitsEXT severity;
  std::string text;
  std::string object_name;
  std::string label;
};

struct Instance {
  /// It has the Khronos validation layer unless SPINIR_TEST_NO_LAYER is set. Anything that the layer says is a failure.
  explicit Instance(bool is_validated = true);
  Instance(const Instance&) = delete;
  Instance& operator=(const Instance&) = delete;
  ~Instance();

  VkInstance handle{};
  VkDebugUtilsMessengerEXT messenger{};
  VkPhysicalDevice physical{};
  std::vector<Said> said;
};

/// A device with two queues, and with every extension and feature but robustness. It destroys what it helps to make.
class DriverTest : public testing::Test {
 protected:
  void SetUp() override { open(); }
  void TearDown() override;
  /// Without an instance it takes the one that all tests share.
  void open(Instance* own = nullptr);
  void later(std::function<void()> action) { cleanup_.push_back(std::move(action)); }
  template <class Handle, class Info>
  Handle make(VkResult (*create)(VkDevice, const Info*, const VkAllocationCallbacks*, Handle*),
              void (*destroy)(VkDevice, Handle, const VkAllocationCallbacks*), const std::type_identity_t<Info>& info) {
    Handle handle{};
    EXPECT_VK(create(device, &info, nullptr, &handle));
    later([=, this] { destroy(device, handle, nullptr); });
    return handle;
  }

  Memory allocate(VkDeviceSize size, VkMemoryPropertyFlags flags = VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT);
  Buffer buffer_in(const Memory& memory, VkDeviceSize offset, VkDeviceSize size);
  Buffer buffer(const Words& contents);
  Buffer zeros(size_t words) { return buffer(Words(words)); }

  Layout layout(const std::vector<Binding>& bindings, VkDescriptorSetLayoutCreateFlags flags = 0);
  VkDescriptorSet allocate_set(const Layout& layout, uint32_t variable_count = 0);
  /// A set whose first bindings have these buffers.
  VkDescriptorSet set_of(const Layout& layout, const std::vector<VkDescriptorBufferInfo>& buffers);
  void write(VkDescriptorSet set, uint32_t binding, uint32_t element, VkDescriptorType type,
             const std::vector<VkDescriptorBufferInfo>& buffers);
  VkComputePipelineCreateInfo describe(const Words& module, const Layout& layout);
  VkPipeline pipeline(const VkComputePipelineCreateInfo& info, VkPipelineCache cache = VK_NULL_HANDLE);
  VkPipeline pipeline(const std::string& glsl, const Layout& layout);
  VkFence fence();

  /// It has begun.
  VkCommandBuffer begin(VkCommandBufferLevel level = VK_COMMAND_BUFFER_LEVEL_PRIMARY);
  static void bind(VkCommandBuffer commands, VkPipeline pipeline, const Layout& layout, VkDescriptorSet set,
                   const Words& dynamic_offsets = {});
  static void barrier(VkCommandBuffer commands);
  /// Ends the commands after a barrier.
  static void end(VkCommandBuffer commands);
  /// Gives the result of the wait.
  VkResult submit(VkCommandBuffer commands);
  /// Both of these.
  VkResult finish(VkCommandBuffer commands);
  /// Runs one workgroup with a buffer of `words` at binding 0, and returns what is in it then.
  Words run(const Words& module, const Words& words, VkResult expected = VK_SUCCESS);
  Words run(const std::string& glsl, const Words& words, VkResult expected = VK_SUCCESS);

  Instance* instance = nullptr;
  VkPhysicalDeviceProperties properties{};
  VkDevice device{};
  std::array<VkQueue, 2> queues{};

 private:
  VkCommandPool pool_{};
  std::vector<std::function<void()>> cleanup_;
};

}  // namespace spinir::test
