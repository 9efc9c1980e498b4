#include "gpu/agreement.h"

#include <algorithm>

#include "backend/ptx/ptx.h"
#include "spinir/nir/text.h"

namespace spinir::test {

std::string shader_around(std::string_view declarations, std::string_view body, uint32_t size) {
  return concat(R"(decl_type Block = struct<block> { 0: uint[stride=4] all }
    decl_var ssbo Block input (binding=0)
    decl_var ssbo Block output (binding=1)
    entry_point compute main { local_size )",
                size, ", 1, 1 }\n", declarations, R"(
    impl main {
      32 %id = @load_local_invocation_index
      ptr %input = deref_var &input
      ptr %in = deref_struct &%input->all
      ptr %output = deref_var &output
      ptr %out = deref_struct &%output->all
      )",
                body, "}\n");
}

void Agreement::TearDown() {
  if (!Rig::find("cuda") && !HasFailure()) GTEST_SKIP() << "needs an NVIDIA GPU";
}

void Agreement::expect_same(const std::string& text, uint32_t size, const Words& input, size_t output_size) {
  const auto output_on = [&](const Rig& rig, bool optimize) {
    const auto output = rig.buffer(Words(output_size));
    const auto whole = pipe::BufferRange::whole;
    rig.run({pipe::Launch{.shader = rig.shader(text, {.optimize = optimize, .subgroup_size = 32}),
                          .grid = Grid::of_groups({1, 1, 1}, {size, 1, 1}),
                          .bindings = {{0, 0, 0, whole(rig.buffer(input))}, {0, 1, 0, whole(output)}}}});
    return rig.words_in(output);
  };
  try {
    const Words expected = output_on(*Rig::find("interp"), false);
    EXPECT_NE(expected, Words(output_size));
    EXPECT_FALSE(backend::ptx::can_generate(*nir::parse(text), {}));
    const Rig* gpu = Rig::find("cuda");
    for (const bool optimize : {true, false}) {
      if (gpu) {
        EXPECT_EQ(output_on(*gpu, optimize), expected) << (optimize ? "optimised" : "not optimised");
      }
    }
  } catch (const Error& error) {
    ADD_FAILURE() << error.what() << "\n" << text;
  }
}

}  // namespace spinir::test
