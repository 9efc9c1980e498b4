// Takes every entry point of the corpus through each form, with names, lines and open constants.

#include <gtest/gtest.h>

#include "round_trip.h"
#include "spinir/nir/reflect.h"
#include "spinir/nir/specialize.h"
#include "spinir/nir/validate.h"
#include "support/corpus_shaders.h"

namespace spinir::nir {
namespace {

void check(Shader& shader, unsigned /*number*/) {
  validate(shader);
  EXPECT_EQ(test::round_trip_fault(shader), "");
  const EntryPoint& entry = *shader.entry_points.at(0);
  const size_t num_resources = reflect(shader, entry).resources.size();
  prune(shader, entry);
  validate(shader);
  EXPECT_EQ(reflect(shader, entry).resources.size(), num_resources);
  EXPECT_TRUE(to_json(reflect(shader, entry)).ends_with("}\n"));
  if (!specialize(shader, {.close_rest = true})) return;
  validate(shader);
  EXPECT_EQ(test::round_trip_fault(shader), "");
}

vtn::Options options_for(const test::CorpusEntry& row, unsigned number) {
  return {.extent = vtn::Extent::all_entry_points,
          .entry_point = row.entry,
          .open_spec_constants = true,
          .keep_names = true,
          .debug_info = number % 2 == 0};
}

TEST(Corpus, SurvivesEachForm) {
  vtn::Context context;
  test::for_each_corpus_shader(context, options_for, check);
}

}  // namespace
}  // namespace spinir::nir
