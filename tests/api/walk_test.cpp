#include <gtest/gtest.h>

#include <string>

#include "spinir/spinir.h"

namespace {

constexpr std::string_view kShader = R"(
decl_type Data = struct<block> {
    0: vec2 pair (access=readonly)
    16: uint[stride=8] rest
}
decl_var ssbo Data data (descriptor_set=1, binding=2)
decl_var shader_temp uint[2] table = {5, 6}
decl_function twice (uint value) -> uint
decl_function main ()
entry_point compute main {
    local_size 4, 2, 1
}
impl twice {
    32 %0 = @load_param (param_idx=0)
    32 %1 = iadd %0, %0 (nsw)
    return %1
}
impl main {
    32x2 %0 = load_const (0x3, 0x9)
    32 %1 = mov %0.y
    32 %2 = call twice %1
    switch %2 {
        case 18 {
            ptr %3 = deref_var &table (shader_temp uint[2])
        }
    }
    return
}
)";

template <class Info>
Info sized() {
  Info info{};
  info.size = sizeof(info);
  return info;
}

template <class Handle, class Info>
Info described(void (*describe)(const Handle*, Info*), const Handle* handle) {
  Info info = sized<Info>();
  describe(handle, &info);
  return info;
}

template <class Get, class... Subject>
std::string attributes(Get get, Subject... subject) {
  std::string text;
  auto one = sized<spinir_attribute>();
  for (size_t i = 0; get(subject..., i, &one); ++i)
    text.append(one.key).append("=").append(one.name ? one.name : std::to_string(one.number)).append(" ");
  return text;
}

class Walk : public testing::Test {
 protected:
  void SetUp() override {
    ASSERT_EQ(spinir_context_create(nullptr, &context_), SPINIR_SUCCESS);
    ASSERT_EQ(spinir_shader_parse(context_, kShader.data(), kShader.size(), &shader_), SPINIR_SUCCESS)
        << spinir_context_error(context_)->line << ": " << spinir_context_error(context_)->text;
    parts_ = described(spinir_shader_describe, static_cast<const spinir_shader*>(shader_));
  }
  void TearDown() override {
    spinir_shader_destroy(shader_);
    spinir_context_destroy(context_);
  }

  spinir_context* context_ = nullptr;
  spinir_shader* shader_ = nullptr;
  spinir_shader_parts parts_{};
};

TEST_F(Walk, EntryPoints) {
  auto entry = sized<spinir_entry_point_info>();
  ASSERT_TRUE(spinir_shader_entry_point(shader_, 0, &entry));
  EXPECT_STREQ(entry.name, "main");
  EXPECT_EQ(entry.stage, SPINIR_STAGE_COMPUTE);
  EXPECT_EQ(entry.workgroup_size[1], 2U);
  EXPECT_EQ(entry.function, parts_.functions[1]);
  EXPECT_EQ(attributes(spinir_entry_point_attribute, shader_, 0), "local_size=4 local_size=2 local_size=1 ");
  EXPECT_FALSE(spinir_shader_entry_point(shader_, 1, &entry));
}

TEST_F(Walk, VariablesTypesAndConstants) {
  ASSERT_EQ(parts_.num_variables, 2U);
  const auto data = described(spinir_variable_describe, parts_.variables[0]);
  EXPECT_STREQ(data.mode, "ssbo");
  EXPECT_EQ(attributes(spinir_variable_attribute, parts_.variables[0]), "descriptor_set=1 binding=2 ");
  EXPECT_EQ(attributes(spinir_type_attribute, data.type), "flags=block flags=explicit_layout ");
  EXPECT_EQ(attributes(spinir_member_attribute, data.type, 0), "access=readonly ");

  auto rest = sized<spinir_member_info>();
  ASSERT_TRUE(spinir_type_member(data.type, 1, &rest));
  EXPECT_STREQ(rest.name, "rest");
  EXPECT_EQ(rest.offset, 16U);
  const auto array = described(spinir_type_describe, rest.type);
  EXPECT_EQ(std::tuple(std::string(array.kind), array.length, array.stride), std::tuple("array", 0U, 8U));
  EXPECT_STREQ(described(spinir_type_describe, array.element).base, "uint32");
  EXPECT_FALSE(spinir_type_member(data.type, 2, &rest));

  const auto table =
      described(spinir_constant_describe, described(spinir_variable_describe, parts_.variables[1]).initializer);
  ASSERT_EQ(table.num_elements, 2U);
  EXPECT_EQ(described(spinir_constant_describe, table.elements[1]).value, 6U);
}

TEST_F(Walk, BlocksAndInstructions) {
  const spinir_block* first = described(spinir_function_describe, parts_.functions[1]).first_block;
  const auto block = described(spinir_block_describe, first);
  const auto constant = described(spinir_instr_describe, block.first_instr);
  EXPECT_EQ(std::tuple(constant.bit_size, constant.num_components, constant.values[1]), std::tuple(32U, 2U, 9U));
  const auto mov = described(spinir_instr_describe, constant.next);
  EXPECT_EQ(mov.sources[0], block.first_instr);
  EXPECT_EQ(mov.swizzles[0], 1U);
  EXPECT_EQ(described(spinir_instr_describe, mov.next).callee, parts_.functions[0]);

  EXPECT_STREQ(block.construct, "switch");
  EXPECT_EQ(block.operand, mov.next);
  uint64_t value = 0;
  uint32_t arm = 1;
  ASSERT_TRUE(spinir_block_case(first, 0, &value, &arm));
  EXPECT_EQ(value, 18U);
  const auto taken = described(spinir_block_describe, block.arms[arm]);
  EXPECT_STREQ(taken.exit, "fall");
  EXPECT_EQ(taken.successor, block.merge);
  const auto deref = described(spinir_instr_describe, taken.first_instr);
  EXPECT_STREQ(deref.mode, "shader_temp");
  EXPECT_EQ(deref.variable, parts_.variables[1]);
  EXPECT_EQ(described(spinir_block_describe, block.merge).num_predecessors, 2U);
}

TEST_F(Walk, ParametersAndFlags) {
  auto parameter = sized<spinir_member_info>();
  ASSERT_TRUE(spinir_function_parameter(parts_.functions[0], 0, &parameter));
  EXPECT_STREQ(parameter.name, "value");
  const auto body =
      described(spinir_block_describe, described(spinir_function_describe, parts_.functions[0]).first_block);
  EXPECT_EQ(attributes(spinir_instr_attribute, body.first_instr), "param_idx=0 ");
  EXPECT_EQ(attributes(spinir_instr_attribute, body.operand), "flags=nsw ");
}

TEST_F(Walk, AShorterStructIsNotOverrun) {
  spinir_variable_info info{};
  info.size = offsetof(spinir_variable_info, mode);
  spinir_variable_describe(parts_.variables[0], &info);
  EXPECT_STREQ(info.name, "data");
  EXPECT_EQ(info.mode, nullptr);
}

}  // namespace
