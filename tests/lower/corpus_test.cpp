// Lowers every entry point of the corpus, with the validator after each pass.

#include <gtest/gtest.h>

#include "passes.h"
#include "spinir/nir/divergence.h"
#include "spinir/nir/shader_info.h"
#include "support/corpus_shaders.h"
#include "vtn/libclc.h"

namespace spinir::test {
namespace {

using namespace nir;

constexpr std::array kBufferFormats = {"32bit_index_offset", "64bit_bounded_global", "vec2_index_32bit_offset",
                                       "64bit_global_32bit_offset", "32bit_index_offset_pack64"};

bool accesses_memory_by_deref(const Instr& instr) {
  if (instr.op < Op::load_deref || instr.op > Op::deref_atomic_swap) return false;
  const Mode mode = instr.src(0)->mode();
  return mode >= Mode::ubo && mode <= Mode::task_payload;
}

void lower(Shader& shader, size_t row) {
  run_passes(shader, concat("optimize(inline_all),lower_io,lower_vars_to_explicit_types,lower_explicit_io(buffers=",
                            kBufferFormats[row % kBufferFormats.size()], "),", kAfterExplicitIo));
  EXPECT_EQ(count_instrs(shader, accesses_memory_by_deref), 0);
  EXPECT_EQ(count_instrs(shader, [](const Instr& instr) { return instr.op == Op::phi; }), 0);
  EXPECT_FALSE(gather_info(shader).uses_calls && shader.environment != Environment::opencl);
}

// Before the optimiser there are calls, pointers as arguments and every kind of jump.
void lower_unoptimized(Shader& shader, size_t row) {
  Arena scratch(shader.memory());
  for (Function* function : shader.functions) Divergence(*function, scratch);
  run_passes(shader, row % 2 == 0 ? "lower_control_flow" : "lower_control_flow(switches=false)");
  run_passes(shader, "lower_system_values,lower_explicit_io,lower_descriptors,vectorize_load_store");
  EXPECT_EQ(count_instrs(shader, accesses_memory_by_deref), 0);
}

vtn::Options options_for(const CorpusEntry& row, unsigned /*number*/) {
  return {.entry_point = row.entry, .descriptor_sizes = {.sampler = 32, .image = 64, .buffer = 16}};
}

void for_each_entry_point(void (*check)(Shader&, size_t)) {
  vtn::Context context;
  vtn::Libclc libclc(context);
  for_each_corpus_shader(context, options_for, [&](Shader& shader, unsigned row) {
    libclc.link(shader);
    check(shader, row);
  });
}

TEST(Corpus, LowersAfterOptimizing) { for_each_entry_point(lower); }
TEST(Corpus, LowersAsTranslated) { for_each_entry_point(lower_unoptimized); }

}  // namespace
}  // namespace spinir::test
