// What a file test cannot show: analyses, and passes over two shaders.

#include <gtest/gtest.h>

#include "passes.h"
#include "spinir/nir/divergence.h"
#include "spinir/nir/lower_interface.h"
#include "spinir/nir/shader_info.h"
#include "spinir/nir/text.h"
#include "spinir/nir/validate.h"

namespace spinir::test {
namespace {

using namespace nir;

/// `u` or `d` for each ineg of a body, which may use a uniform %u and %uc, and a divergent %d and %dc.
std::string divergence_of(std::string_view body) {
  const ShaderPtr shader = parse(concat(R"(entry_point compute main
      impl main {
        32 %u = @load_subgroup_id
        32 %d = @load_local_invocation_index
        32 %one = load_const (1)
        1 %uc = ieq %u, %one
        1 %dc = ieq %d, %one
      )",
                                        body, "\n}"));
  Arena scratch(shader->memory());
  const Divergence divergence(*shader->functions[0], scratch);
  std::string marks;
  count_instrs(*shader, [&](const Instr& instr) {
    if (instr.op == Op::ineg) marks += divergence.is_divergent(instr) ? 'd' : 'u';
    return false;
  });
  return marks;
}

TEST(Divergence, FollowsValues) {
  EXPECT_EQ(divergence_of(R"(
      32 %a = ineg %u
      32 %b = ineg %d
      32 %first = @read_first_invocation (%d)
      32 %c = ineg %first
      32 %common = @load_shared (%u)
      32 %e = ineg %common
      32 %own = @load_scratch (%u)
      32 %f = ineg %own
      32 %old = @shared_atomic (%u, %u)
      32 %g = ineg %old)"),
            "uduudd");
}

TEST(Divergence, FollowsConditions) {
  for (const auto& [condition, marks] : {std::pair("%uc", "uu"), std::pair("%dc", "ud")}) {
    EXPECT_EQ(divergence_of(concat("if ", condition, R"( { 32 %a = ineg %u }
        32 %p = phi %a, %one
        32 %b = ineg %p)")),
              marks);
  }
}

TEST(Divergence, FollowsBreaks) {
  for (const auto& [condition, marks] : {std::pair("%uc", "uu"), std::pair("%dc", "ud")}) {
    EXPECT_EQ(divergence_of(concat(R"(loop {
          32 %i = phi %one, %next
          32 %next = ineg %i
          if %uc { if )",
                                   condition, R"( { break } }
        }
        32 %after = ineg %next)")),
              marks);
    EXPECT_EQ(divergence_of(concat("scope as s { if %uc { if ", condition, R"( { break s } }
          32 %a = ineg %u
        }
        32 %p = phi %one, %a
        32 %b = ineg %p)")),
              marks);
  }
}

TEST(Divergence, SeesAUniformBreakAfterADivergentContinue) {
  EXPECT_EQ(divergence_of(R"(loop {
        32 %i = phi %one, %next
        32 %next = ineg %i
        if %dc { continue }
        if %uc { break }
      }
      32 %after = ineg %next)"),
            "ud");
}

TEST(Divergence, FollowsAPhiAtTheTopOfAnyArm) {
  EXPECT_EQ(divergence_of(R"(if %uc {} else {
        32 %p = phi %d
        32 %q = phi %u
        32 %a = ineg %p
        32 %b = ineg %q
      })"),
            "du");
}

TEST(Divergence, TrustsTheArgumentsOfAKernelUnlessItIsCalled) {
  for (const bool is_called : {false, true}) {
    const ShaderPtr shader = parse(concat(R"(entry_point kernel inner
        entry_point kernel outer
        impl inner { 32 %x = @load_param (param_idx=0) }
        impl outer {
          32 %d = @load_local_invocation_index
        )",
                                          is_called ? "call inner %d }" : "}"));
    Arena scratch(shader->memory());
    Function& inner = *shader->functions[0];
    EXPECT_EQ(Divergence(inner, scratch).is_divergent(*inner.first_block->first), is_called);
  }
}

TEST(ShaderInfo, DescribesALoweredShader) {
  const ShaderPtr shader = parse(R"(
      decl_var shader_in vec4[2] colors (location=3, sample)
      decl_var shader_out float depth (builtin=frag_depth)
      decl_var shader_out vec4 color (location=1)
      decl_var shader_temp uint[5] table
      entry_point fragment main
      impl main {
        32 %i = @load_view_index
        ptr %all = deref_var &colors
        ptr %one = deref_array &%all[%i]
        32x4 %value = @load_deref (%one)
        32x4 %slope = @ddx (%value)
        ptr %color = deref_var &color
        @store_deref (%color, %slope)
        ptr %depth = deref_var &depth
        16 %half = f2f16 %value.x
        32 %near = f2f32 %half
        @store_deref (%depth, %near)
        @demote
      })");
  run_passes(*shader, "lower_io,lower_explicit_io");
  const ShaderInfo info = gather_info(*shader);
  EXPECT_EQ(info.inputs_read, 0b11000);
  EXPECT_EQ(info.outputs_written, 0b10);
  EXPECT_TRUE(info.reads(Builtin::view_index) && info.writes(Builtin::frag_depth));
  EXPECT_EQ(info.builtins_read.count() + info.builtins_written.count(), 2);
  EXPECT_EQ(info.scratch_size, 20);
  EXPECT_EQ(info.float_bit_sizes, 16 | 32);
  EXPECT_TRUE(info.uses_derivatives && info.uses_demote && info.uses_sample_shading);
  EXPECT_FALSE(info.writes_memory || info.uses_terminate || info.uses_atomics || info.uses_textures);
}

std::string names_in(const Shader& shader, Mode mode) {
  std::string names;
  for (const Variable* variable : shader.variables) names += variable->mode == mode ? concat(variable->name, " ") : "";
  return names;
}

TEST(Varyings, AreDroppedUnlessBothStagesUseThem) {
  const ShaderPtr vertex = parse(R"(
      decl_var shader_out vec4 position (builtin=position)
      decl_var shader_out float low (location=0)
      decl_var shader_out float high (location=0, component=1)
      decl_var shader_out float unread (location=1)
      decl_var shader_out float captured (location=2, offset=0, xfb_buffer=0)
      decl_var shader_out float unwritten (location=3)
      entry_point vertex main
      impl main {
        32 %x = load_const (1.0)
        ptr %low = deref_var &low
        @store_deref (%low, %x)
        ptr %high = deref_var &high
        @store_deref (%high, %x)
        ptr %unread = deref_var &unread
        @store_deref (%unread, %x)
      })");
  const ShaderPtr geometry = parse(R"(
      decl_var shader_in float[3] high (location=0, component=1)
      decl_var shader_in float[3] unread (location=1)
      decl_var shader_in float[3] unwritten (location=3)
      entry_point geometry main
      impl main {
        32 %i = load_const (2)
        ptr %high = deref_var &high
        ptr %a = deref_array &%high[%i]
        32 %x = @load_deref (%a)
        ptr %unwritten = deref_var &unwritten
        ptr %b = deref_array &%unwritten[%i]
        32 %y = @load_deref (%b)
      })");
  EXPECT_TRUE(remove_unused_varyings(*vertex, *geometry));
  validate(*vertex);
  validate(*geometry);
  EXPECT_EQ(names_in(*vertex, Mode::shader_out), "position high captured ");
  EXPECT_EQ(names_in(*geometry, Mode::shader_in), "high ");
  EXPECT_FALSE(remove_unused_varyings(*vertex, *geometry));
}

}  // namespace
}  // namespace spinir::test
