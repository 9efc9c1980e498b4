#include <gtest/gtest.h>

#include <fstream>
#include <map>
#include <random>

#include "spinir/nir/binary.h"
#include "spinir/nir/text.h"
#include "spinir/nir/validate.h"
#include "spinir/util/error.h"
#include "support/files.h"
#include "translate.h"

namespace spinir::test {
namespace {

constexpr size_t kAbsent = std::string_view::npos;

/// The end of the first match at or after `from`. A `*` stands for any part of a line.
size_t find_end(std::string_view text, std::string_view pattern, size_t from) {
  while (from < text.size()) {
    const std::string_view so_far = text.substr(0, text.find('\n', from));
    size_t at = from;
    for (size_t start = 0; at != kAbsent && start <= pattern.size();) {
      const std::string_view part = pattern.substr(start, pattern.find('*', start) - start);
      at = so_far.find(part, at);
      if (at != kAbsent) at += part.size();
      start += part.size() + 1;
    }
    if (at != kAbsent) return at;
    from = so_far.size() + 1;
  }
  return kAbsent;
}

/// The text with each use of a constant followed by all its components, in braces.
std::string with_constants(const std::string& text) {
  constexpr std::string_view kConstant = " = load_const (";
  std::map<std::string, std::string> values;
  std::string shown;
  for (size_t at = 0; at < text.size();) {
    const size_t end = text[at] == '%' ? text.find_first_not_of("0123456789", at + 1) : at + 1;
    const std::string token = text.substr(at, end - at);
    shown += token;
    if (token[0] == '%' && text.compare(end, kConstant.size(), kConstant) == 0) {
      const size_t first = end + kConstant.size();
      values[token] = "{" + text.substr(first, text.find(')', first) - first) + "}";
    } else if (token[0] == '%') {
      if (text.compare(end, 3, " = ") == 0) values.erase(token);
      if (values.contains(token)) shown += values[token];
    }
    at = end;
  }
  return shown;
}

/// Empty if all the patterns are there, in order.
std::string first_missing(const std::string& text, const std::vector<std::string>& patterns) {
  size_t at = 0;
  for (const std::string& pattern : patterns) {
    at = find_end(text, pattern, at);
    if (at == kAbsent) return pattern;
  }
  return "";
}

void check_text(const Case& test, const std::string& text) {
  if (!first_missing(text, test.all("check")).empty()) {
    const std::string shown = with_constants(text);
    EXPECT_EQ(first_missing(shown, test.all("check")), "") << shown;
  }
  for (const std::string& pattern : test.all("check-not"))
    EXPECT_EQ(find_end(text, pattern, 0), kAbsent) << "present: " << pattern << "\n" << text;
}

void check_round_trips(const nir::Shader& shader, const std::string& text) {
  const auto bytes = nir::serialize(shader);
  EXPECT_TRUE(nir::serialize(*nir::parse(text)) == bytes) << "the text loses something\n" << text;
  const nir::ShaderPtr loaded = nir::deserialize(bytes);
  ASSERT_TRUE(loaded);
  EXPECT_EQ(nir::print(*loaded), text);
}

/// For other tools, such as fuzzers and validators of what the back ends write.
void dump(const Case& test, const std::string& name, std::span<const uint32_t> words, const std::string& text) {
  const char* directory = std::getenv("SPINIR_TEST_DUMP");
  if (!directory) return;
  write_file(concat(directory, "/", name, ".spv"), {reinterpret_cast<const char*>(words.data()), words.size_bytes()});
  write_file(concat(directory, "/", name, ".nir"), text);
  if (test.has_option("library")) return;
  std::ofstream manifest(concat(directory, "/manifest.tsv"), std::ios::app | std::ios::ate);
  if (manifest.tellp() == 0) manifest << "file\tstage\tentry\tenv\n";
  manifest << name << ".spv\t" << test.stage() << "\t" << test.entry() << "\t" << test.environment() << "\n";
}

void run(const Case& test, const std::string& name) {
  const std::vector<uint32_t> words = test.assemble();
  const std::string objections = test.objections();
  EXPECT_EQ(!objections.empty(), test.has("invalid")) << objections << "\n" << test.text();
  ASSERT_TRUE(test.has("check") || test.has("check-not") || test.has("error") || test.has("warning"))
      << "the case expects nothing";

  std::string warnings;
  nir::ShaderPtr shader;
  try {
    shader = translate(test, words, warnings);
  } catch (const Error& error) {
    ASSERT_TRUE(test.has("error")) << "refused: " << error.message;
    for (const std::string& pattern : test.all("error"))
      EXPECT_NE(find_end(error.message, pattern, 0), kAbsent) << "refused for another cause: " << error.message;
    return;
  }
  ASSERT_FALSE(test.has("error")) << "accepted";
  for (const std::string& pattern : test.all("warning"))
    EXPECT_NE(find_end(warnings, pattern, 0), kAbsent) << "no warning of: " << pattern << "\n" << warnings;
  EXPECT_TRUE(test.has("warning") || warnings.empty()) << warnings;

  nir::validate(*shader);
  const std::string text = nir::print(*shader);
  dump(test, name, words, text);
  check_text(test, text);
  check_round_trips(*shader, text);
}

/// The family and the file, such as `images_sample`.
std::string name_of_file(std::string_view path) {
  return test_name(path.substr(0, path.rfind('/'))) + "_" + test_name(path);
}

class VtnFile : public testing::TestWithParam<std::string> {};

TEST_P(VtnFile, Translates) {
  unsigned number = 0;
  for (const Case& test : read_cases(GetParam())) {
    SCOPED_TRACE("case: " + test.name);
    EXPECT_NO_THROW(run(test, concat(name_of_file(GetParam()), "_", number++)));
  }
}

/// SPINIR_TEST_DAMAGE sets how many copies of each module are tried.
TEST_P(VtnFile, RefusesDamageOrGivesValidNir) {
  const char* setting = std::getenv("SPINIR_TEST_DAMAGE");
  const unsigned copies = setting ? std::stoul(setting) : 40;
  for (const Case& test : read_cases(GetParam())) {
    const std::vector<uint32_t> original = test.assemble();
    std::mt19937 random(original.size());
    for (unsigned copy = 0; copy < copies; ++copy) {
      std::vector<uint32_t> words = original;
      const size_t at = 5 + random() % (words.size() - 5);
      words[at] = copy % 4 == 0 ? words[at] ^ 1U << random() % 16 : random() % words[3];
      std::string warnings;
      nir::ShaderPtr shader;
      try {
        shader = translate(test, words, warnings);
      } catch (const Error& error) {
        ASSERT_NE(error.code, ErrorCode::internal) << error.message;
        continue;
      }
      EXPECT_NO_THROW(nir::validate(*shader)) << "case: " << test.name << ", word " << at << " = " << words[at];
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Files, VtnFile, testing::ValuesIn(case_files()),
                         [](const auto& info) { return name_of_file(info.param); });

}  // namespace
}  // namespace spinir::test
