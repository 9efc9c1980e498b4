#include "support/files.h"

#include <algorithm>
#include <cctype>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <stdexcept>

namespace spinir::test {

std::string source_path(std::string_view relative) {
  const char* moved = std::getenv("SPINIR_SOURCE_DIR");  // NOLINT(concurrency-mt-unsafe)
  return std::filesystem::path(moved ? moved : SPINIR_SOURCE_DIR) / relative;
}

std::vector<std::string> list_files(const std::string& directory, std::string_view extension) {
  std::vector<std::string> paths;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(directory)) {
    if (entry.path().extension() == extension) paths.push_back(entry.path());
  }
  std::sort(paths.begin(), paths.end());
  return paths;
}

std::string test_name(std::string_view path) {
  std::string name = std::filesystem::path(path).stem();
  std::replace_if(name.begin(), name.end(), [](unsigned char c) { return !std::isalnum(c); }, '_');
  return name;
}

std::string read_file(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  if (!file) throw std::runtime_error("cannot read " + path);
  return {std::istreambuf_iterator<char>(file), {}};
}

std::vector<uint32_t> read_words(const std::string& path) {
  const std::string bytes = read_file(path);
  std::vector<uint32_t> words(bytes.size() / sizeof(uint32_t));
  if (!words.empty()) std::memcpy(words.data(), bytes.data(), words.size() * sizeof(uint32_t));
  return words;
}

void write_file(const std::string& path, std::string_view contents) {
  std::ofstream file(path, std::ios::binary);
  if (!(file << contents << std::flush)) throw std::runtime_error("cannot write " + path);
}

}  // namespace spinir::test
