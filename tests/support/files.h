#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace spinir::test {

/// The absolute path of a file given relative to the project's root, such as "tests/vtn/files". Where the tests
/// have moved, SPINIR_SOURCE_DIR names the root.
std::string source_path(std::string_view relative);

/// The sorted paths of the files under `directory`, at any depth, whose extension is `extension` (".spvasm").
std::vector<std::string> list_files(const std::string& directory, std::string_view extension);

/// A file's name without directory or extension, as an identifier that can name a parameterised test.
std::string test_name(std::string_view path);

/// These three throw std::runtime_error when the file cannot be read or written.
std::string read_file(const std::string& path);
std::vector<uint32_t> read_words(const std::string& path);
void write_file(const std::string& path, std::string_view contents);

/// The name generator for INSTANTIATE_TEST_SUITE_P over `testing::ValuesIn(list_files(...))`.
inline constexpr auto kNameAfterFile = [](const auto& info) { return test_name(info.param); };

}  // namespace spinir::test
