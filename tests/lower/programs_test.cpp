// Runs programs on the interpreter before and after lowering: the cases, and the NIR files in `programs`.
// Each reads a buffer and writes another, which are bindings 0 and 1 or the first two arguments.
// Bindings 2 to 4 show the same memory as an array of buffers and as images.

#include <gtest/gtest.h>

#include <algorithm>
#include <sstream>

#include "backend/interp/interp.h"
#include "passes.h"
#include "spinir/nir/text.h"
#include "support/assemble.h"
#include "support/files.h"
#include "vtn/vtn.h"

namespace spinir::test {
namespace {

using namespace nir;
using Words = std::vector<uint32_t>;

/// The numbers after `key:` in a comment.
Words comment_words(const std::string& text, std::string_view key, bool is_hexadecimal) {
  const size_t start = text.find(concat(" ", key, ": "));
  if (start == std::string::npos) return {};
  std::istringstream line(text.substr(start + key.size() + 3, text.find('\n', start) - start - key.size() - 3));
  if (is_hexadecimal) line >> std::hex;
  return {std::istream_iterator<uint32_t>(line), {}};
}

class Program : public testing::TestWithParam<std::string> {
 protected:
  ShaderPtr load() const {
    if (GetParam().ends_with(".nir")) return parse(text_);
    vtn::Context context;
    return vtn::translate(context, assemble(text_), {});
  }

  Words run(const Shader& shader) const {
    Words in = comment_words(text_, "in", true);
    for (uint32_t i = 0; stated_.empty() && i < 256; ++i) in.push_back((i + 1) * 2654435761U >> (i % 3 * 12));
    const Words values = in;
    Words out(stated_.empty() ? 4096 : stated_.size());
    const std::array<interp::Resource, 2> buffers = {
        {{.memory = std::as_writable_bytes(std::span(in))}, {.memory = std::as_writable_bytes(std::span(out))}}};

    const EntryPoint& entry = shader.entry_point();
    interp::Launch launch;
    const Extent local = entry.workgroup_size().value_or(Extent{local_.empty() ? 1 : local_[0], 1, 1});
    launch.grid = Grid::of_groups({stated_.empty() && subgroup_.empty() ? 2U : 1U, 1, 1}, local);
    launch.push_constants = buffers[0].memory.first(16);
    launch.bindings = {{0, 0, 0, buffers[0]}, {0, 1, 0, buffers[1]}, {0, 2, 0, buffers[1]}, {0, 2, 1, buffers[0]}};
    const interp::Image picture{.levels = {{buffers[0].memory.data(), {8, 4, 1}, 32, 128}}};
    launch.bindings.push_back({0, 3, 0, {.image = picture, .sampler = Sampler{}}});
    launch.bindings.push_back({0, 4, 1, {.image = picture, .sampler = Sampler{.wrap = {}}}});
    for (size_t i = 0; i < entry.function->params.size(); ++i) {
      const Type* type = entry.function->params[i].type;
      if (i < 2) launch.arguments.push_back(buffers[i]);
      if (i >= 2 && type->mode == Mode::shared) launch.arguments.push_back({.local_size = 256});
      if (i >= 2 && type->mode != Mode::shared)
        launch.arguments.push_back({.value = std::as_bytes(std::span(values)).first(type->element->size)});
    }
    interp::Program(shader, {.subgroup_size = subgroup_.empty() ? 0 : subgroup_[0], .threads = 1}).run(entry, launch);
    return out;
  }

  void SetUp() override {
    expected_ = stated_.empty() ? run(*load()) : stated_;
    ASSERT_NE(std::ranges::count(expected_, 0), std::ssize(expected_)) << "the program writes nothing";
  }

  void check(const std::string& passes) const {
    SCOPED_TRACE(passes);
    const ShaderPtr shader = load();
    Words out;
    ASSERT_NO_THROW(run_passes(*shader, passes));
    ASSERT_NO_THROW(out = run(*shader)) << print(*shader);
    const auto wrong = std::ranges::mismatch(out, expected_);
    ASSERT_TRUE(wrong.in1 == out.end()) << "word " << wrong.in1 - out.begin() << " is " << *wrong.in1 << ", not "
                                        << *wrong.in2;
  }

 private:
  std::string text_ = read_file(GetParam());
  Words stated_ = comment_words(text_, "out", true);
  Words local_ = comment_words(text_, "local", false);
  Words subgroup_ = comment_words(text_, "subgroup", false);
  Words expected_;
};

TEST_P(Program, SurvivesEachBufferFormat) {
  for (const char* format :
       {"32bit_global", "64bit_global", "2x32bit_global", "64bit_global_32bit_offset", "64bit_bounded_global",
        "32bit_index_offset", "32bit_index_offset_pack64", "vec2_index_32bit_offset"}) {
    check(concat("lower_explicit_io(buffers=", format, ")"));
    check(concat("optimize,lower_explicit_io(modes=ubo|ssbo buffers=", format, "),optimize"));
  }
}

TEST_P(Program, SurvivesEachMemoryFormat) {
  for (const char* format : {"32bit_offset_as_64bit", "62bit_generic"})
    check(concat("lower_explicit_io(formats=shared:", format, "|function_temp:", format, "|shader_temp:", format, ")"));
  for (const char* format : {"2x32bit_global", "62bit_generic", "32bit_global"})
    check(concat("lower_explicit_io(formats=global:", format, "|constant:32bit_offset)"));
}

TEST_P(Program, SurvivesEachLayout) {
  // A kernel can see its layout.
  const bool is_kernel = load()->environment == Environment::opencl;
  for (const std::string rule : {"std140", "std430", "scalar", "opencl"}) {
    if (is_kernel && rule != "opencl") continue;
    check(concat("lower_vars_to_explicit_types(rule=", rule, ")"));
    check(concat("lower_vars_to_explicit_types(rule=", rule, "),lower_explicit_io"));
  }
}

TEST_P(Program, SurvivesEachPass) {
  for (const char* passes :
       {"lower_control_flow", "lower_control_flow(switches=false)", "lower_control_flow(returns continue_arms)",
        "lower_variable_initializers", "lower_var_copies", "lower_system_values(all)", "lower_subgroups(all)",
        "lower_subgroups(to_scalar to_32bit)", "lower_subgroups(reductions vote)", "lower_alu_to_scalar",
        "lower_phis_to_scalar", "lower_bit_size(float16)", "lower_int64", "lower_tex(all)", "lower_tex(gather_offsets)",
        "lower_descriptors", "convert_from_ssa",
        "lower_explicit_io,vectorize_load_store(natural_alignment=false max_bytes=64 max_components=16)"})
    check(passes);
}

TEST_P(Program, SurvivesThePipeline) {
  check(concat("lower_explicit_io,", kAfterExplicitIo));
  check(concat("optimize,lower_vars_to_explicit_types,lower_explicit_io,", kAfterExplicitIo, ",optimize"));
}

std::vector<std::string> programs() {
  std::vector<std::string> paths = list_files(source_path("tests/cases"), ".spvasm");
  std::ranges::copy(list_files(source_path("tests/lower/programs"), ".nir"), std::back_inserter(paths));
  return paths;
}

INSTANTIATE_TEST_SUITE_P(Files, Program, testing::ValuesIn(programs()), kNameAfterFile);

}  // namespace
}  // namespace spinir::test
