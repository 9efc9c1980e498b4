#include "cases.h"

#include <algorithm>
#include <array>
#include <spirv-tools/libspirv.hpp>
#include <sstream>
#include <stdexcept>

#include "support/assemble.h"
#include "support/files.h"

namespace spinir::test {
namespace {

constexpr std::array<std::string_view, 15> kKeys = {"disabled", "case",      "env",       "stage",   "entry",
                                                    "version",  "generator", "spec",      "options", "uses",
                                                    "check",    "warning",   "check-not", "error",   "invalid"};

std::string trimmed(std::string_view text) {
  const size_t first = text.find_first_not_of(" \t\r");
  if (first == std::string_view::npos) return "";
  return std::string(text.substr(first, text.find_last_not_of(" \t\r") - first + 1));
}

/// Any other comment is prose, and gives an empty key.
Directive parse_directive(const std::string& comment) {
  if (comment == "invalid") return {comment, ""};
  const size_t end = comment.find_first_not_of("abcdefghijklmnopqrstuvwxyz-");
  if (end == 0 || end == std::string::npos || comment[end] != ':') return {};
  Directive directive{comment.substr(0, end), trimmed(comment.substr(end + 1))};
  if (std::ranges::find(kKeys, directive.key) == kKeys.end()) throw std::runtime_error("unknown directive: " + comment);
  return directive;
}

}  // namespace

std::vector<std::string> split_words(std::string_view text) {
  std::istringstream stream{std::string(text)};
  std::vector<std::string> words;
  for (std::string word; stream >> word && word[0] != ';';) words.push_back(word);
  return words;
}

std::vector<std::string> Case::all(std::string_view key) const {
  std::vector<std::string> values;
  for (const Directive& directive : directives) {
    if (directive.key == key) values.push_back(directive.value);
  }
  return values;
}

std::vector<std::string> Case::words(std::string_view key) const {
  std::string joined;
  for (const std::string& value : all(key)) joined += value + " ";
  return split_words(joined);
}

std::string Case::get(std::string_view key, std::string_view fallback) const {
  return has(key) ? all(key).back() : std::string(fallback);
}

bool Case::has_option(std::string_view option) const { return std::ranges::count(words("options"), option) != 0; }

uint32_t Case::version() const { return 0x10000 | std::stoul(get("version", "1.6").substr(2)) << 8; }

std::string Case::text() const {
  std::string joined;
  for (const std::string& instruction : instructions) joined += instruction + "\n";
  const auto mentions = [&](std::string_view word) { return joined.find(word) != std::string::npos; };
  const bool is_whole = mentions("OpMemoryModel") && (mentions("OpEntryPoint") || has_option("library"));
  return is_whole ? joined : complete_sketch(*this);
}

std::vector<uint32_t> Case::assemble() const {
  AssembleOptions options{.version = version()};
  if (has("generator")) options.generator = std::stoul(get("generator"), nullptr, 0);
  return test::assemble(text(), options);
}

std::string Case::objections() const {
  // The rules for OpenCL and OpenGL know few extensions, so those modules are held to the universal ones.
  spvtools::SpirvTools tools(environment() == "vulkan" ? SPV_ENV_VULKAN_1_4 : SPV_ENV_UNIVERSAL_1_6);
  std::string messages = "spirv-val: ";
  tools.SetMessageConsumer(
      [&](spv_message_level_t, const char*, const spv_position_t&, const char* message) { messages += message; });
  return tools.Validate(assemble()) ? "" : messages;
}

std::vector<Case> read_cases(const std::string& path) {
  std::vector<Case> cases(1);
  std::istringstream lines(read_file(path));
  for (std::string raw; std::getline(lines, raw);) {
    const std::string line = trimmed(raw);
    if (line.empty()) continue;
    const Directive directive = line[0] == ';' ? parse_directive(trimmed(line.substr(1))) : Directive{};
    if (directive.key == "case") {
      cases.push_back(Case(cases.front()));
      cases.back().name = directive.value;
    } else if (!directive.key.empty()) {
      cases.back().directives.push_back(directive);
    } else if (line[0] != ';') {
      cases.back().instructions.push_back(line);
    }
  }
  if (cases.size() > 1) cases.erase(cases.begin());
  return cases;
}

std::vector<std::string> case_files() { return list_files(source_path("tests/vtn/files"), ".spvasm"); }

}  // namespace spinir::test
