// What the driver says of programs that are wrong. The validation layer would object first, so it is left out.
#include <optional>

#include "driver_test.h"
#include "glsl.h"

namespace spinir::test {
namespace {

class MessageTest : public DriverTest {
 protected:
  void SetUp() override {}
  void TearDown() override {
    DriverTest::TearDown();
    for (const auto& [name, value] : before_) value ? setenv(name, value->c_str(), 1) : unsetenv(name);
  }

  void set(const char* name, const char* value) {
    const char* old = std::getenv(name);
    before_.emplace_back(name, old ? std::optional<std::string>(old) : std::nullopt);
    setenv(name, value, 1);
  }

  void open_interpreter() {
    set("SPINIR_DEVICE", "interp");
    open(&own_.emplace(false));
  }

  /// The one message so far, which must have each of the parts.
  Said heard(const std::vector<std::string>& parts) {
    std::vector<Said> said = std::exchange(instance->said, {});
    EXPECT_EQ(said.size(), 1U);
    said.resize(1);
    for (const std::string& part : parts) EXPECT_NE(said[0].text.find(part), std::string::npos) << said[0].text;
    return said[0];
  }

 private:
  std::optional<Instance> own_;
  std::vector<std::pair<const char*, std::optional<std::string>>> before_;
};

const std::string kRace = kOutput + R"(layout(local_size_x = 64) in; shared uint s[64];
  void main() {
    s[gl_LocalInvocationIndex] = 1;
    o[gl_LocalInvocationIndex] = s[63 - gl_LocalInvocationIndex];
  })";

TEST_F(MessageTest, AFaultHasItsLinePipelineAndLabelAndLosesTheDevice) {
  open_interpreter();
  const Layout plain = layout({{}});
  VkPipeline sound = pipeline(kOutput + "void main() { o[0] = 2; }", plain);
  VkPipeline faulty = pipeline(kOutput + "\nvoid main() {\n  o[0] = o[o[0]];\n}", plain);
  const VkDebugUtilsObjectNameInfoEXT name{VK_STRUCTURE_TYPE_DEBUG_UTILS_OBJECT_NAME_INFO_EXT, nullptr,
                                           VK_OBJECT_TYPE_PIPELINE, reinterpret_cast<uint64_t>(faulty), "gather"};
  ASSERT_VK(INSTANCE_FUNCTION(instance->handle, vkSetDebugUtilsObjectNameEXT)(device, &name));
  const VkDebugUtilsLabelEXT label{VK_STRUCTURE_TYPE_DEBUG_UTILS_LABEL_EXT, nullptr, "second pass"};
  VkCommandBuffer commands = begin();
  bind(commands, sound, plain, set_of(plain, {{zeros(4).handle, 0, 8}}));
  vkCmdDispatch(commands, 1, 1, 1);
  INSTANCE_FUNCTION(instance->handle, vkCmdBeginDebugUtilsLabelEXT)(commands, &label);
  vkCmdBindPipeline(commands, kCompute, faulty);
  vkCmdDispatch(commands, 1, 1, 1);
  INSTANCE_FUNCTION(instance->handle, vkCmdEndDebugUtilsLabelEXT)(commands);
  EXPECT_EQ(finish(commands), VK_ERROR_DEVICE_LOST);
  const Said said = heard({"test.comp:3: out-of-bounds read of 4 bytes at offset 8 of binding 0.0"});
  EXPECT_EQ(said.severity, VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT);
  EXPECT_EQ(said.object_name, "gather");
  EXPECT_EQ(said.label, "second pass");
  EXPECT_EQ(submit(commands), VK_ERROR_DEVICE_LOST);
}

TEST_F(MessageTest, ALostDeviceLeavesNoQueueWaiting) {
  open_interpreter();
  const VkSemaphoreTypeCreateInfo type{VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO, nullptr,
                                       VK_SEMAPHORE_TYPE_TIMELINE};
  const VkSemaphoreSubmitInfo point{
      VK_STRUCTURE_TYPE_SEMAPHORE_SUBMIT_INFO, nullptr,
      make(vkCreateSemaphore, vkDestroySemaphore, {VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO, &type}), 1};
  const VkSubmitInfo2 waiting{VK_STRUCTURE_TYPE_SUBMIT_INFO_2, nullptr, 0, 1, &point};
  const VkSubmitInfo2 signalling{VK_STRUCTURE_TYPE_SUBMIT_INFO_2, nullptr, 0, 0, nullptr, 0, nullptr, 1, &point};
  ASSERT_VK(vkQueueSubmit2(queues[1], 1, &waiting, VK_NULL_HANDLE));
  run(kOutput + "void main() { o[1] = 1; }", {0}, VK_ERROR_DEVICE_LOST);
  heard({"out-of-bounds write"});
  EXPECT_EQ(vkQueueSubmit2(queues[0], 1, &signalling, VK_NULL_HANDLE), VK_ERROR_DEVICE_LOST);
  EXPECT_EQ(vkDeviceWaitIdle(device), VK_ERROR_DEVICE_LOST);
}

TEST_F(MessageTest, ARaceNamesBothLines) {
  set("SPINIR_CHECK", "uninit,races");
  open_interpreter();
  run(kRace, Words(64), VK_ERROR_DEVICE_LOST);
  heard({"race", "test.comp:3", "test.comp:4"});
}

TEST_F(MessageTest, RacesAreLookedForOnlyOnRequest) {
  set("SPINIR_CHECK", "");
  open_interpreter();
  run(kRace, Words(64));
}

TEST_F(MessageTest, AnEndlessLoopMeetsTheStepLimit) {
  set("SPINIR_STEP_LIMIT", "1000");
  open_interpreter();
  run(kOutput + "void main() { while (o[0] == 0) o[1] += 1; }", Words(2), VK_ERROR_DEVICE_LOST);
  heard({"1000"});
}

TEST_F(MessageTest, ABadSettingIsNamed) {
  for (const auto& [name, value] : {std::pair("SPINIR_DEVICE", "abacus"), {"SPINIR_CHECK", "race"}}) {
    set(name, value);
    const Instance none(false);
    EXPECT_EQ(none.physical, VK_NULL_HANDLE);
    ASSERT_EQ(none.said.size(), 1U);
    EXPECT_NE(none.said[0].text.find(std::string("'") + value + "'"), std::string::npos) << none.said[0].text;
  }
}

TEST_F(MessageTest, TheDriverDoesNotRunOnItself) {
  set("SPINIR_DEVICE", "vulkan");
  EXPECT_EQ(Instance(false).physical, VK_NULL_HANDLE);
}

TEST_F(MessageTest, PrintfIsInformation) {
  open();
  run("#extension GL_EXT_debug_printf : require\n" + kOutput + "void main() { debugPrintfEXT(\"o is %u\", o[0]); }",
      {6});
  EXPECT_EQ(heard({"o is 6"}).severity, VK_DEBUG_UTILS_MESSAGE_SEVERITY_INFO_BIT_EXT);
}

TEST_F(MessageTest, ABadModuleFailsItsOwnPipelineAlone) {
  open_interpreter();
  const Layout plain = layout({{}});
  const Words good = compile_glsl("void main() {}");
  Words bad = good;
  bad[5] = 0x0002fff0;
  const std::array infos = {describe(bad, plain), describe(good, plain)};
  std::array<VkPipeline, 2> made{};
  EXPECT_EQ(vkCreateComputePipelines(device, nullptr, 2, infos.data(), nullptr, made.data()), VK_ERROR_UNKNOWN);
  heard({"vkCreateComputePipelines: word 5: "});
  EXPECT_EQ(made[0], VK_NULL_HANDLE);
  EXPECT_NE(made[1], VK_NULL_HANDLE);
  vkDestroyPipeline(device, made[1], nullptr);
}

TEST_F(MessageTest, GraphicsAndMissingFeaturesAreRefusedByName) {
  open_interpreter();
  VkCommandBuffer commands = begin();
  vkCmdDraw(commands, 3, 1, 0, 0);
  EXPECT_EQ(vkEndCommandBuffer(commands), VK_ERROR_FEATURE_NOT_PRESENT);
  heard({"vkCmdDraw: the driver has no graphics queue"});

  const VkPhysicalDeviceFeatures wanted{.geometryShader = VK_TRUE};
  const VkDeviceCreateInfo info{.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO, .pEnabledFeatures = &wanted};
  VkDevice other{};
  EXPECT_EQ(vkCreateDevice(instance->physical, &info, nullptr, &other), VK_ERROR_FEATURE_NOT_PRESENT);
  heard({"geometryShader"});
}

TEST_F(MessageTest, TooMuchMemoryIsRefused) {
  open_interpreter();
  const VkMemoryAllocateInfo info{VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, nullptr, uint64_t{1} << 60};
  VkDeviceMemory memory{};
  EXPECT_EQ(vkAllocateMemory(device, &info, nullptr, &memory), VK_ERROR_OUT_OF_DEVICE_MEMORY);
  heard({"vkAllocateMemory"});
}

TEST_F(MessageTest, NeitherCommandsNorDescriptorsKeepFreedMemory) {
  open_interpreter();
  const VkMemoryAllocateInfo size{VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, nullptr, 256};
  const VkBufferCreateInfo info{.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, .size = 256};
  VkDeviceMemory memory{};
  VkBuffer doomed{};
  ASSERT_VK(vkAllocateMemory(device, &size, nullptr, &memory));
  ASSERT_VK(vkCreateBuffer(device, &info, nullptr, &doomed));
  ASSERT_VK(vkBindBufferMemory(device, doomed, memory, 0));
  set_of(layout({{}}), {{doomed, 0, VK_WHOLE_SIZE}});
  VkCommandBuffer commands = begin();
  vkCmdFillBuffer(commands, doomed, 0, VK_WHOLE_SIZE, 0);
  ASSERT_VK(finish(commands));
  ASSERT_VK(vkDeviceWaitIdle(device));
  vkDestroyBuffer(device, doomed, nullptr);
  vkFreeMemory(device, memory, nullptr);
  EXPECT_EQ(submit(commands), VK_ERROR_DEVICE_LOST);
  heard({"has been destroyed"});
}

}  // namespace
}  // namespace spinir::test
