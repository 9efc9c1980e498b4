// Takes every entry point of the corpus through each form, with names, lines and open constants.

#include <gtest/gtest.h>

#include "round_trip.h"
#include "spinir/nir/reflect.h"
#include "spinir/nir/specialize.h"
#include "spinir/nir/validate.h"
#include "support/corpus.h"
#include "support/files.h"
#include "vtn/vtn.h"

namespace spinir::nir {
namespace {

void check(Shader& shader) {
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

TEST(Corpus, SurvivesEachForm) {
  const std::vector<test::CorpusEntry> rows = test::corpus();
  if (rows.empty()) GTEST_SKIP() << "SPINIR_CORPUS is not set";
  vtn::Context context;
  size_t translated = 0;
  for (const test::CorpusEntry& row : rows) {
    SCOPED_TRACE(row.file + " " + row.entry);
    ShaderPtr shader;
    try {
      shader = vtn::translate(context, test::read_words(row.path),
                              {.extent = vtn::Extent::all_entry_points,
                               .entry_point = row.entry,
                               .open_spec_constants = true,
                               .keep_names = true,
                               .debug_info = translated % 2 == 0});
    } catch (const Error&) {
      // Which modules translate is for vtn's tests to say.
      continue;
    }
    ++translated;
    EXPECT_NO_THROW(check(*shader));
  }
  RecordProperty("translated", static_cast<int>(translated));
  EXPECT_GT(translated, rows.size() / 2);
}

}  // namespace
}  // namespace spinir::nir
