#include <algorithm>

#include "driver_test.h"

namespace spinir::test {
namespace {

using DeviceTest = DriverTest;

TEST_F(DeviceTest, SaysWhatItIs) {
  VkPhysicalDeviceSubgroupProperties subgroups{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_PROPERTIES};
  VkPhysicalDeviceVulkan11Properties v11{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_PROPERTIES, &subgroups};
  VkPhysicalDeviceVulkan12Properties v12{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_PROPERTIES, &v11};
  v12.conformanceVersion = {9, 9, 9, 9};
  VkPhysicalDeviceProperties2 all{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, &v12};
  vkGetPhysicalDeviceProperties2(instance->physical, &all);
  EXPECT_EQ(VK_API_VERSION_MINOR(all.properties.apiVersion), 3U);
  EXPECT_STREQ(v12.driverName, "spinir");
  EXPECT_EQ(std::bit_cast<uint32_t>(v12.conformanceVersion), 0U);
  EXPECT_EQ(subgroups.subgroupSize, 32U);
  EXPECT_EQ(subgroups.supportedOperations, v11.subgroupSupportedOperations);
  EXPECT_NE(subgroups.supportedOperations & VK_SUBGROUP_FEATURE_CLUSTERED_BIT, 0U);

  uint32_t count = 1;
  VkQueueFamilyProperties family{};
  vkGetPhysicalDeviceQueueFamilyProperties(instance->physical, &count, &family);
  EXPECT_EQ(family.queueFlags, VK_QUEUE_COMPUTE_BIT | VK_QUEUE_TRANSFER_BIT);
}

TEST_F(DeviceTest, ListsPromotedExtensions) {
  std::vector<VkExtensionProperties> list(200);
  uint32_t count = 2;
  EXPECT_EQ(vkEnumerateDeviceExtensionProperties(instance->physical, nullptr, &count, list.data()), VK_INCOMPLETE);
  count = list.size();
  ASSERT_VK(vkEnumerateDeviceExtensionProperties(instance->physical, nullptr, &count, list.data()));
  for (const std::string_view name : {"VK_KHR_16bit_storage", "VK_KHR_timeline_semaphore", "VK_KHR_synchronization2"})
    EXPECT_TRUE(std::ranges::any_of(list, [&](const auto& one) { return one.extensionName == name; })) << name;
}

TEST_F(DeviceTest, ResolvesCoreCommandsAndThoseOfEnabledExtensions) {
  for (const char* name : {"vkCmdDraw", "vkCreateRenderPass2", "vkCmdBeginRendering", "vkCmdPushDescriptorSetKHR"})
    EXPECT_NE(vkGetDeviceProcAddr(device, name), nullptr) << name;
  for (const char* name : {"vkQueueSubmit2KHR", "vkCreateSwapchainKHR", "vkCmdPushDescriptorSet", "vkNothing"})
    EXPECT_EQ(vkGetDeviceProcAddr(device, name), nullptr) << name;
}

TEST_F(DeviceTest, KeepsPrivateDataBySlotAndObject) {
  const VkPrivateDataSlotCreateInfo info{VK_STRUCTURE_TYPE_PRIVATE_DATA_SLOT_CREATE_INFO};
  VkPrivateDataSlot first = make(vkCreatePrivateDataSlot, vkDestroyPrivateDataSlot, info);
  VkPrivateDataSlot second = make(vkCreatePrivateDataSlot, vkDestroyPrivateDataSlot, info);
  const auto one = reinterpret_cast<uint64_t>(fence());
  const auto other = reinterpret_cast<uint64_t>(fence());
  ASSERT_VK(vkSetPrivateData(device, VK_OBJECT_TYPE_FENCE, one, first, 7));
  const auto get = [&](uint64_t object, VkPrivateDataSlot slot) {
    uint64_t data = 99;
    vkGetPrivateData(device, VK_OBJECT_TYPE_FENCE, object, slot, &data);
    return data;
  };
  EXPECT_EQ(get(one, first), 7U);
  EXPECT_EQ(get(one, second), 0U);
  EXPECT_EQ(get(other, first), 0U);
}

TEST_F(DeviceTest, BuffersShareTheirMemory) {
  const Memory memory = allocate(1024, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT);
  const Buffer all = buffer_in(memory, 0, 1024);
  const Buffer part = buffer_in(memory, 256, 18);
  const Buffer result = zeros(7);
  const uint32_t word = 5;
  VkCommandBuffer commands = begin();
  vkCmdFillBuffer(commands, all.handle, 0, VK_WHOLE_SIZE, 1);
  barrier(commands);
  vkCmdFillBuffer(commands, part.handle, 4, VK_WHOLE_SIZE, 2);
  barrier(commands);
  vkCmdUpdateBuffer(commands, part.handle, 8, sizeof word, &word);
  barrier(commands);
  const VkBufferCopy2 region{VK_STRUCTURE_TYPE_BUFFER_COPY_2, nullptr, 252, 4, 24};
  const VkCopyBufferInfo2 copy{VK_STRUCTURE_TYPE_COPY_BUFFER_INFO_2, nullptr, all.handle, result.handle, 1, &region};
  vkCmdCopyBuffer2(commands, &copy);
  ASSERT_VK(finish(commands));
  EXPECT_EQ(result.read(), (Words{0, 1, 1, 2, 5, 2, 1}));
}

TEST_F(DeviceTest, ShadersFollowAddresses) {
  const auto address = [&](const Buffer& of) {
    const VkBufferDeviceAddressInfo info{VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO, nullptr, of.handle};
    return std::bit_cast<std::array<uint32_t, 2>>(vkGetBufferDeviceAddress(device, &info));
  };
  const Buffer last = buffer({0, 0, 30, 0});
  const Buffer first = buffer({address(last)[0], address(last)[1], 12, 0});
  const Words result = run(R"(
    #extension GL_EXT_buffer_reference : require
    layout(buffer_reference) buffer Node;
    layout(buffer_reference) buffer Node { Node next; uint value; };
    layout(binding = 0) buffer O { Node head; uint sum; };
    void main() { sum = head.value + head.next.value; head.next.value = 1; })",
                           {address(first)[0], address(first)[1], 0});
  EXPECT_EQ(result[2], 42U);
  EXPECT_EQ(last.words[2], 1U);
}

}  // namespace
}  // namespace spinir::test
