// Initializers, whose parts can be shared so that they stand for far more than their text.

#include <gtest/gtest.h>

#include "passes.h"
#include "spinir/nir/lower_memory.h"
#include "spinir/nir/text.h"

namespace spinir::test {
namespace {

using namespace nir;

/// Of the first variable.
std::vector<uint8_t> bytes_of(std::string_view text) {
  const ShaderPtr shader = parse(text);
  const Variable& variable = *shader->variables[0];
  std::vector<uint8_t> bytes(variable.type->size);
  write_constant(bytes, variable.type, *variable.initializer);
  return bytes;
}

TEST(ConstantData, FollowsTheLayout) {
  EXPECT_EQ(bytes_of(R"(
      decl_type Pair = struct { 0: uint8_t, 2: uint16_t[2, stride=4] }
      decl_var constant Pair pair = {1, splat(0x0302)})"),
            (std::vector<uint8_t>{1, 0, 2, 3, 0, 0, 2, 3, 0, 0}));
  EXPECT_EQ(bytes_of("decl_var constant u8vec3[2, stride=3] x = splat({1, 2, 3})"),
            (std::vector<uint8_t>{1, 2, 3, 1, 2, 3}));
}

TEST(ConstantData, RefusesPartsThatOverlap) {
  EXPECT_THROW(bytes_of("decl_var constant uint64_t[2, stride=1] x = splat(7)"), Error);
  std::string text = "decl_type T0 = struct { uint }\ndecl_const T0 $c0 = {1}\n";
  for (int i = 1; i <= 60; ++i) {
    text += concat("decl_type T", i, " = struct { 0: T", i - 1, ", 0: T", i - 1, " }\n");
    text += concat("decl_const T", i, " $c", i, " = {$c", i - 1, ", $c", i - 1, "}\n");
  }
  EXPECT_THROW(bytes_of(text + "decl_var constant T60 x = $c60"), Error);
}

/// A variable whose initializer has `length` to the power `depth` leaves.
ShaderPtr nested_tables(int length, int depth) {
  std::string text = "decl_type T0 = uint8_t\ndecl_const T0 $c0 = 1\n";
  for (int i = 1; i <= depth; ++i) {
    text += concat("decl_type T", i, " = T", i - 1, "[", length, "]\ndecl_const T", i, " $c", i, " = {$c", i - 1);
    for (int k = 1; k < length; ++k) text += concat(", $c", i - 1);
    text += "}\n";
  }
  return parse(concat(text, "decl_var shader_temp T", depth, " x = $c", depth, "\nentry_point compute f\nimpl f {}"));
}

TEST(Initializers, ExpandOnlyInStepWithTheirText) {
  EXPECT_TRUE(lower_variable_initializers(*nested_tables(270'000, 1)));
  EXPECT_THROW(lower_variable_initializers(*nested_tables(17, 7)), Error);
}

TEST(Initializers, ChangeTypeOnceForEachTypeThatSharesThem) {
  std::string text = "decl_type A0 = struct { bool }\ndecl_type B0 = struct { bool }\ndecl_const A0 $c0 = {true}\n";
  for (int i = 1; i <= 28; ++i) {
    for (const char* name : {"A", "B"})
      text += concat("decl_type ", name, i, " = struct { A", i - 1, ", B", i - 1, " }\n");
    text += concat("decl_const A", i, " $c", i, " = {$c", i - 1, ", $c", i - 1, "}\n");
  }
  const ShaderPtr shader = parse(text + "decl_var shader_temp A28 x = $c28");
  shader->arena.set_limit(1 << 20);
  EXPECT_TRUE(run_passes(*shader, "lower_vars_to_explicit_types"));
}

}  // namespace
}  // namespace spinir::test
