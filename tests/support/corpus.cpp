#include "support/corpus.h"

#include <cstdlib>
#include <filesystem>
#include <sstream>

#include "support/files.h"

namespace spinir::test {

std::vector<CorpusEntry> corpus() {
  const char* manifest = std::getenv("SPINIR_CORPUS");
  if (!manifest || !*manifest) return {};

  std::vector<CorpusEntry> entries;
  std::istringstream lines(read_file(manifest));
  std::string line;
  std::getline(lines, line);  // The column names.
  while (std::getline(lines, line)) {
    std::istringstream fields(line);
    CorpusEntry& row = entries.emplace_back();
    for (std::string* field : {&row.file, &row.stage, &row.entry, &row.environment}) std::getline(fields, *field, '\t');
    row.path = std::filesystem::path(manifest).parent_path() / row.file;
  }
  return entries;
}

}  // namespace spinir::test
