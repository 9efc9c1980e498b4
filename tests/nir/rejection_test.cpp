// What the parser and the validator refuse, and that they name the cause.

#include <gtest/gtest.h>

#include "spinir/nir/builder.h"
#include "spinir/nir/text.h"
#include "spinir/nir/validate.h"
#include "spinir/util/error.h"

namespace spinir::nir {
namespace {

struct Rejection {
  const char* text;
  const char* cause;
};

template <class Attempt>
void expect_error(const Attempt& attempt, std::string_view cause) {
  try {
    attempt();
    ADD_FAILURE() << "nothing was refused for: " << cause;
  } catch (const Error& error) {
    EXPECT_NE(error.message.find(cause), std::string::npos) << error.message << "\nshould say: " << cause;
  }
}

TEST(Rejection, Declarations) {
  constexpr Rejection kCases[] = {
      {"decl_var function_temp uint x", "only locals"},
      {"decl_var shared void x", "needs a type"},
      {"decl_var shared Missing x", "there is no type Missing"},
      {"decl_var shared vec17 x", "there is no type vec17"},
      {"decl_var shared uint x\ndecl_var shared uint x", "declared already"},
      {"decl_var shared uint[2] x = {1}", "needs 2 elements"},
      {"decl_var shared uint[2] x = {1, (float)2}", "element 1 of a constant is float"},
      {"decl_var shared uint x = (float)1", "initializer has the type float"},
      {"decl_var shared uint8_t x = 256", "no integer of 8 bits"},
      {"decl_var shared float16_t x = 1e9", "no float of 16 bits"},
      {"decl_var global ptr.global x = &y", "y is never declared"},
      {"decl_var shared float[0x40000000] x", "past the limit"},
      {"decl_var shared sampled_image x", "needs an image"},
      {"decl_var shared cooperative_matrix<float, rows=8> x", "needs a scalar for its columns"},
      {"decl_var shared cooperative_matrix<float, rows=8, rows=4> x", "rows is given twice"},
      {"decl_type S = struct<length=2> { uint a }", "no element and no length"},
      {"decl_type S = struct { 0: uint a, uint b }", "all members have an offset"},
      {"decl_const float $n = spec(id=0)\ndecl_var shared uint[$n] x", "open integer"},
      {"decl_const uint $n = iadd(1)", "too few operands"},
      {"decl_const uint8_t $n = fadd(1, 2)", "the result must be float"},
      {"decl_function f (uint[2])", "one def holds"},
      {"decl_function f () -> uint\nimpl f {}", "does not match the function's result"},
      {"decl_function f ()\nentry_point vertex f", "with a body"},
      {"decl_function f (uint)\nentry_point vertex f\nimpl f {}", "only a kernel has parameters"},
      {"entry_point compute f { local_size 1 }\nimpl f {}", "takes 3 operands"},
      {"impl f { call g }\nimpl g { call f }", "recursion"},
      {"impl f {}\npointer_bits: 32", "settings must come before"},
      {"impl f {", "never closed"},
      {"decl_file \"a\nb\"", "does not end on its line"},
      {"\xff\xfei", "UTF-16"},
  };
  for (const Rejection& item : kCases) expect_error([&] { parse(item.text); }, item.cause);
}

constexpr std::string_view kPrologue = R"(
decl_type S = struct { vec2 v, uint[4] a }
decl_var ssbo S s
decl_var uniform image<base=float32, dim=d2, arrayed> picture
decl_var shader_temp ray_query query
decl_var shader_temp cooperative_matrix<float, rows=8, columns=16, scope=3, use=0> matrix
decl_function g (vec2) -> float
impl f {
    32 %i = load_const (1)
    32x2 %v = load_const (1)
    64 %wide = load_const (1)
    1 %c = load_const (true)
    ptr %s = deref_var &s
    ptr %sv = deref_struct &%s->v
    ptr %picture = deref_var &picture
    ptr %query = deref_var &query
    ptr %matrix = deref_var &matrix
    ptr.global %null = @null_ptr
)";

TEST(Rejection, Instructions) {
  ASSERT_TRUE(parse(concat(kPrologue, "}")));
  constexpr Rejection kCases[] = {
      {"32 %r = iadd %i, %wide", "size of the other operands"},
      {"1 %r = iadd %c, %c", "the result must be uint"},
      {"32 %r = ishl %i, %wide", "source 1 must be uint32"},
      {"32 %r = ieq %i, %i", "the result must be bool"},
      {"32 %r = iadd %v.z, %i", "none called z"},
      {"32 %r = iadd %v, %i", "a swizzle must choose"},
      {"32 %r = iadd %i", "takes 2 sources"},
      {"32 %r = iadd %i, %i (nnan)", "cannot have the flag nnan"},
      {"32 %r = iadd %i, %i (rtz)", "has no rounding"},
      {"32 %r = u2u16 %i", "differs from the shape"},
      {"32x2 %r = vec2 %i, %wide", "the result's bit size"},
      {"32 %i = undefined", "this name is taken"},
      {"24 %r = undefined", "no value has"},
      {"32 %r = ineg %later", "%later is not defined"},
      {"ptr %r = deref_struct &%s->w", "has no member w"},
      {"ptr %r = deref_array &%s[%i]", "has no elements"},
      {"ptr %r = deref_array &%sv[%c]", "source 1 must be int"},
      {"ptr %r = deref_struct &%s->v (ssbo uint)", "what it points to, vec2"},
      {"ptr %r = deref_var &s (ubo S)", "the mode must be ssbo"},
      {"32 %r = @load_deref (%null)", "source 0 must be deref"},
      {"32 %r = @load_deref (%s)", "no def holds"},
      {"32 %r = @load_deref (%sv)", "has the shape 32x2"},
      {"32x2 %r = @load_deref (%sv) (align=12)", "power of two"},
      {"@store_deref (%sv, %v) (write_mask=z)", "wider than the value"},
      {"@copy_deref (%s, %sv)", "differ in more than layout"},
      {"32x2 %r = @deref_atomic (%sv, %v) (atomic_op=cmpxchg)", "a value to compare with"},
      {"1 %r = @ptr_equal (%s, %null)", "one mode"},
      {"32 %r = @reduce (%i) (reduction_op=isub)", "cannot combine"},
      {"32 %r = @reduce (%i)", "reduction_op is out of range"},
      {"32 %r = @load_spec_constant (constant=(uint)1)", "must be open"},
      {"32 %r = @load_reg (%i)", "needs a decl_reg"},
      {"32 %r = call g %i", "argument 0 must be vec2"},
      {"call g %v", "the callee returns float"},
      {"32x4 %r = @image_deref_load (%picture, %v, %i, %i)", "needs 3 or more numbers"},
      {"32 %r = @image_deref_samples (%s)", "an image is needed"},
      {"32x4 %r = txl %picture (texture_deref), %v (coord)", "needs a lod"},
      {"32x4 %r = txf %picture (texture_deref), %v (coord)", "the coord needs 3"},
      {"1 %r = @rq_proceed (%s)", "kind ray_query"},
      {"32x3 %r = @rq_load (%query) (ray_query_value=object_to_world, column=4)", "no column 4"},
      {"@cmat_construct (%matrix, %wide)", "an element has the shape 32"},
      {"@cmat_muladd (%matrix, %matrix, %matrix, %matrix)", "columns of source 1 must match the rows"},
      {"if %i {}", "one boolean"},
      {"switch %i { case 1 {} case 1 {} }", "the same value"},
      {"switch %i { default {} case 1 {} }", "the default comes last"},
      {"break", "not inside its target"},
      {"scope as a {}\nbreak a", "not inside its target"},
      {"loop {} continue { continue }", "inside the body of its loop"},
      {"loop {}\n32 %r = undefined", "nothing leads to this"},
      {"return\n32 %r = undefined", "nothing follows a jump"},
      {"if %c {}\n32 %r = phi %i", "each of 2 predecessors"},
      {"if %c {}\n32 %r = phi %i, %v", "has the shape 32x2"},
      {"if %c {}\n32 %u = undefined\n32 %r = phi %i, %i", "a phi must follow"},
      {"if %c { 32 %a = undefined }\n32 %r = phi %i, %a", "does not dominate"},
  };
  for (const Rejection& item : kCases) expect_error([&] { parse(concat(kPrologue, item.text, "\n}")); }, item.cause);
}

// Faults that no text can hold, but that a pass can make.
TEST(Rejection, Structure) {
  constexpr std::string_view kText = R"(
    decl_const uint $n = spec(id=0)
    decl_var shared uint[$n] x
    impl f {
        1 %c = load_const (true)
        1 %d = inot %c
        if %d { ptr %x = deref_var &x }
    })";
  const auto expect_fault = [&](std::string_view cause, void (*damage)(Shader&, Block&)) {
    const ShaderPtr shader = parse(kText);
    damage(*shader, *shader->functions[0]->first_block);
    expect_error([&] { validate(*shader); }, cause);
  };
  expect_fault("no global and no local", [](Shader& shader, Block&) { shader.variables.clear(); });
  expect_fault("must be in open_constants", [](Shader& shader, Block&) { shader.open_constants.clear(); });
  expect_fault("differs from its open constant", [](Shader& shader, Block&) { shader.open_constants[0]->value = 9; });
  expect_fault("not in the function", [](Shader&, Block& block) { block.remove(block.first); });
  expect_fault("is an alias", [](Shader&, Block& block) { block.replace(block.last, block.first); });
  expect_fault("does not dominate", [](Shader&, Block& block) { block.last->srcs()[0] = block.last; });
  expect_fault("does not fit its size", [](Shader&, Block& block) { block.first->payload()[0] = 2; });
  expect_fault("index is taken", [](Shader&, Block& block) { block.last->index = block.first->index; });
  expect_fault("at its slot", [](Shader&, Block& block) { block.next->slot = 1; });
  expect_fault("do not lead to it", [](Shader&, Block& block) { block.next->exit = Exit::unreachable; });
  expect_fault("has no exit", [](Shader&, Block& block) { block.target->merge->exit = Exit::open; });
  expect_fault("wrong innermost loop", [](Shader&, Block& block) { block.target->loop = block.target; });
  expect_fault("not its merge", [](Shader&, Block& block) { block.target->merge->arm = 1; });
}

}  // namespace
}  // namespace spinir::nir
