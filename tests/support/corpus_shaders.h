#pragma once

#include <gtest/gtest.h>

#include "support/corpus.h"
#include "support/files.h"
#include "vtn/vtn.h"

namespace spinir::test {

/// Translates each row of the corpus with `options_for(row, number)` and calls `check(shader, number)`, which must not
/// throw. The number counts the rows that translated. Without a corpus, the test is skipped.
template <class OptionsFor, class Check>
void for_each_corpus_shader(vtn::Context& context, const OptionsFor& options_for, const Check& check) {
  const std::vector<CorpusEntry> rows = corpus();
  if (rows.empty()) GTEST_SKIP() << "SPINIR_CORPUS is not set";
  unsigned translated = 0;
  for (const CorpusEntry& row : rows) {
    SCOPED_TRACE(row.file + " " + row.entry);
    nir::ShaderPtr shader;
    try {
      shader = vtn::translate(context, read_words(row.path), options_for(row, translated));
    } catch (const Error&) {
      // Which modules translate is for vtn's tests to say.
      continue;
    }
    EXPECT_NO_THROW(check(*shader, translated++));
  }
  testing::Test::RecordProperty("translated", static_cast<int>(translated));
  EXPECT_GT(translated, rows.size() / 2);
}

}  // namespace spinir::test
