#include "driver_test.h"

namespace spinir::test {
namespace {

using DescriptorTest = DriverTest;

const std::string kAppend = kOutput + R"(
  layout(binding = 1) buffer I { uint value; };
  void main() { o[++o[0]] = value; })";

TEST_F(DescriptorTest, DynamicOffsetsGoInTheOrderOfBindings) {
  const Layout both =
      layout({{}, {VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC, 2}, {VK_DESCRIPTOR_TYPE_STORAGE_BUFFER_DYNAMIC}});
  Words numbers(256);
  for (uint32_t i = 0; i < numbers.size(); ++i) numbers[i] = i;
  const Buffer input = buffer(numbers);
  const Buffer output = zeros(4);
  VkDescriptorSet set = set_of(both, {output.whole(), {input.handle, 0, 16}, {input.handle, 64, 24}});
  write(set, 1, 1, both.bindings[1].type, {{input.handle, 128, 16}});
  VkCommandBuffer commands = begin();
  bind(commands,
       pipeline(kOutput + R"(
    layout(binding = 1) uniform U { uint value; } u[2];
    layout(binding = 2) buffer S { uint s[]; };
    void main() { o[0] = u[0].value; o[1] = u[1].value; o[2] = s[1]; o[3] = s.length(); })",
                both),
       both, set, {256, 512, 768});
  vkCmdDispatch(commands, 1, 1, 1);
  ASSERT_VK(finish(commands));
  EXPECT_EQ(output.read(), (Words{64, 160, 209, 6}));
}

TEST_F(DescriptorTest, WritesAndCopiesRunOnIntoTheNextBinding) {
  const Layout three = layout({{}, {kStorage, 2}, {kStorage, 0}, {}});
  const Buffer output = zeros(1);
  VkDescriptorSet source = allocate_set(three);
  write(source, 0, 0, kStorage, {output.whole(), buffer({1}).whole(), buffer({20}).whole(), buffer({300}).whole()});
  VkDescriptorSet set = set_of(three, {output.whole(), buffer({4000}).whole()});
  const VkCopyDescriptorSet copy{VK_STRUCTURE_TYPE_COPY_DESCRIPTOR_SET, nullptr, source, 1, 1, set, 1, 1, 2};
  vkUpdateDescriptorSets(device, 0, nullptr, 1, &copy);
  VkCommandBuffer commands = begin();
  bind(commands,
       pipeline(kOutput + R"(
    layout(binding = 1) buffer A { uint value; } a[2];
    layout(binding = 3) buffer B { uint b; };
    void main() { o[0] = a[0].value + a[1].value + b; })",
                three),
       three, set);
  vkCmdDispatch(commands, 1, 1, 1);
  ASSERT_VK(finish(commands));
  EXPECT_EQ(output.read(), Words{4320});
}

TEST_F(DescriptorTest, TemplatesAndWritesFillInlineBlocks) {
  constexpr VkDescriptorType kInline = VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK;
  const Layout mixed = layout({{}, {kInline, 16}});
  const Buffer output = zeros(4);
  const struct Data {
    std::array<uint32_t, 4> block;
    VkDescriptorBufferInfo output;
  } data{{1, 2, 3, 4}, output.whole()};
  const std::array<VkDescriptorUpdateTemplateEntry, 2> entries = {
      {{0, 0, 1, kStorage, offsetof(Data, output)}, {1, 0, 16, kInline}}};
  VkDescriptorUpdateTemplate updates =
      make(vkCreateDescriptorUpdateTemplate, vkDestroyDescriptorUpdateTemplate,
           {VK_STRUCTURE_TYPE_DESCRIPTOR_UPDATE_TEMPLATE_CREATE_INFO, nullptr, 0, 2, entries.data(),
            VK_DESCRIPTOR_UPDATE_TEMPLATE_TYPE_DESCRIPTOR_SET, mixed.set});
  VkDescriptorSet set = allocate_set(mixed);
  vkUpdateDescriptorSetWithTemplate(device, set, updates, &data);
  const uint32_t word = 9;
  const VkWriteDescriptorSetInlineUniformBlock bytes{VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET_INLINE_UNIFORM_BLOCK,
                                                     nullptr, 4, &word};
  const VkWriteDescriptorSet update{VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET, &bytes, set, 1, 8, 4, kInline};
  vkUpdateDescriptorSets(device, 1, &update, 0, nullptr);
  VkCommandBuffer commands = begin();
  bind(commands,
       pipeline(kOutput + R"(
    layout(binding = 1) uniform U { uvec4 u; };
    void main() { o[gl_WorkGroupID.x] = u[gl_WorkGroupID.x]; })",
                mixed),
       mixed, set);
  vkCmdDispatch(commands, 4, 1, 1);
  ASSERT_VK(finish(commands));
  EXPECT_EQ(output.read(), (Words{1, 2, 9, 4}));
}

TEST_F(DescriptorTest, PushesChangeOnlyLaterDispatches) {
  const Layout pushed = layout({{}, {}}, VK_DESCRIPTOR_SET_LAYOUT_CREATE_PUSH_DESCRIPTOR_BIT);
  const Buffer output = zeros(3);
  const std::array buffers = {output.whole(), buffer({11}).whole(), buffer({22}).whole()};
  const VkDescriptorUpdateTemplateEntry entry{1, 0, 1, kStorage, 2 * sizeof buffers[0]};
  VkDescriptorUpdateTemplate updates =
      make(vkCreateDescriptorUpdateTemplate, vkDestroyDescriptorUpdateTemplate,
           {VK_STRUCTURE_TYPE_DESCRIPTOR_UPDATE_TEMPLATE_CREATE_INFO, nullptr, 0, 1, &entry,
            VK_DESCRIPTOR_UPDATE_TEMPLATE_TYPE_PUSH_DESCRIPTORS, pushed.set, kCompute, pushed.pipeline});
  const VkWriteDescriptorSet update{
      VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET, nullptr, nullptr, 0, 0, 2, kStorage, nullptr, buffers.data()};
  VkCommandBuffer commands = begin();
  vkCmdBindPipeline(commands, kCompute, pipeline(kAppend, pushed));
  DEVICE_FUNCTION(vkCmdPushDescriptorSetKHR)(commands, kCompute, pushed.pipeline, 0, 1, &update);
  vkCmdDispatch(commands, 1, 1, 1);
  barrier(commands);
  DEVICE_FUNCTION(vkCmdPushDescriptorSetWithTemplateKHR)(commands, updates, pushed.pipeline, 0, buffers.data());
  vkCmdDispatch(commands, 1, 1, 1);
  ASSERT_VK(finish(commands));
  EXPECT_EQ(output.read(), (Words{2, 11, 22}));
}

TEST_F(DescriptorTest, EachSubmissionSeesUpdatesAfterBinding) {
  const Layout late = layout({{}, {kStorage, 1, VK_DESCRIPTOR_BINDING_UPDATE_AFTER_BIND_BIT}},
                             VK_DESCRIPTOR_SET_LAYOUT_CREATE_UPDATE_AFTER_BIND_POOL_BIT);
  const Buffer output = zeros(3);
  VkDescriptorSet set = set_of(late, {output.whole()});
  VkCommandBuffer commands = begin();
  bind(commands, pipeline(kAppend, late), late, set);
  vkCmdDispatch(commands, 1, 1, 1);
  end(commands);
  for (const uint32_t value : {5, 6}) {
    write(set, 1, 0, kStorage, {buffer({value}).whole()});
    ASSERT_VK(submit(commands));
  }
  EXPECT_EQ(output.read(), (Words{2, 5, 6}));
}

TEST_F(DescriptorTest, InvocationsIndexAPartlyBoundArray) {
  const Layout open =
      layout({{},
              {kStorage, 1000,
               VK_DESCRIPTOR_BINDING_PARTIALLY_BOUND_BIT | VK_DESCRIPTOR_BINDING_VARIABLE_DESCRIPTOR_COUNT_BIT}});
  const Buffer output = buffer({700, 3, 700, 4});
  VkDescriptorSet set = allocate_set(open, 701);
  write(set, 0, 0, kStorage, {output.whole()});
  write(set, 1, 3, kStorage, {buffer({30}).whole(), buffer({40}).whole()});
  write(set, 1, 700, kStorage, {buffer({7}).whole()});
  VkCommandBuffer commands = begin();
  bind(commands,
       pipeline("#extension GL_EXT_nonuniform_qualifier : require\n" + kOutput + R"(
    layout(local_size_x = 4) in;
    layout(binding = 1) buffer A { uint value; } a[];
    void main() { uint i = gl_LocalInvocationIndex; o[i] = a[nonuniformEXT(o[i])].value; })",
                open),
       open, set);
  vkCmdDispatch(commands, 1, 1, 1);
  ASSERT_VK(finish(commands));
  EXPECT_EQ(output.read(), (Words{7, 30, 7, 40}));
}

TEST_F(DescriptorTest, APoolTakesBackItsSets) {
  const Layout plain = layout({{}});
  const VkDescriptorPoolSize size{kStorage, 8};
  VkDescriptorPool pool = make(vkCreateDescriptorPool, vkDestroyDescriptorPool,
                               {VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO, nullptr,
                                VK_DESCRIPTOR_POOL_CREATE_FREE_DESCRIPTOR_SET_BIT, 1, 1, &size});
  const VkDescriptorSetAllocateInfo info{VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO, nullptr, pool, 1, &plain.set};
  VkDescriptorSet set{};
  VkDescriptorSet extra{};
  ASSERT_VK(vkAllocateDescriptorSets(device, &info, &set));
  EXPECT_EQ(vkAllocateDescriptorSets(device, &info, &extra), VK_ERROR_OUT_OF_POOL_MEMORY);
  ASSERT_VK(vkFreeDescriptorSets(device, pool, 1, &set));
  ASSERT_VK(vkAllocateDescriptorSets(device, &info, &set));
  ASSERT_VK(vkResetDescriptorPool(device, pool, 0));
  EXPECT_VK(vkAllocateDescriptorSets(device, &info, &set));
}

}  // namespace
}  // namespace spinir::test
