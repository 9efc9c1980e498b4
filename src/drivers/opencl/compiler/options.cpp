#include "drivers/opencl/compiler/options.h"

#include <algorithm>
#include <cctype>

#include "spinir/util/error.h"

namespace spinir::clc {
namespace {

/// An option without a value.
struct Switch {
  std::string_view name;
  bool is_for_clang = false;
  bool is_for_linking_too = false;
  bool Options::* field = nullptr;
};

// Those without any effect grant a freedom that we do not use, or ask for what we do anyway.
constexpr Switch kSwitches[] = {
    {"-cl-single-precision-constant", true},
    {"-cl-denorms-are-zero", false, true, &Options::denorms_are_zero},
    {"-cl-fp32-correctly-rounded-divide-sqrt", false, false, &Options::correctly_rounded},
    {"-cl-strict-aliasing"},
    {"-cl-uniform-work-group-size", false, false, &Options::uniform_work_groups},
    {"-cl-no-subgroup-ifp", false, true},
    {"-cl-mad-enable", true},
    {"-cl-no-signed-zeros", true, true},
    {"-cl-unsafe-math-optimizations", true, true, &Options::unsafe_math},
    {"-cl-finite-math-only", true, true},
    {"-cl-fast-relaxed-math", true, true, &Options::unsafe_math},
    {"-cl-kernel-arg-info", true, false, &Options::argument_info},
    {"-w", true},
    {"-Werror", true},
    {"-g", false, false, &Options::debug_info},
};

constexpr std::pair<std::string_view, unsigned> kVersions[] = {{"-cl-std=CL1.0", 100},
                                                               {"-cl-std=CL1.1", 110},
                                                               {"-cl-std=CL1.2", 120},
                                                               {"-cl-std=CL2.0", 200},
                                                               {"-cl-std=CL3.0", 300}};

bool is_space(char c) { return std::isspace(static_cast<unsigned char>(c)) != 0; }

std::vector<std::string> split(std::string_view text) {
  std::vector<std::string> words;
  bool in_word = false;
  bool in_quotes = false;
  for (size_t i = 0; i < text.size(); ++i) {
    if (!in_quotes && is_space(text[i])) {
      in_word = false;
      continue;
    }
    if (!std::exchange(in_word, true)) words.emplace_back();
    const char next = i + 1 < text.size() ? text[i + 1] : '\0';
    if (text[i] == '\\' && (next == '"' || next == '\\' || is_space(next))) {
      words.back() += text[++i];
    } else if (text[i] == '"') {
      in_quotes = !in_quotes;
    } else {
      words.back() += text[i];
    }
  }
  require(!in_quotes, "a quote in the options is not closed");
  return words;
}

bool read_switch(Options& options, std::string_view word, Step step) {
  const Switch* found = std::ranges::find(kSwitches, word, &Switch::name);
  if (found == std::end(kSwitches) || (step == Step::link && !found->is_for_linking_too)) return false;
  if (found->field) options.*found->field = true;
  if (found->is_for_clang) options.front_end.emplace_back(word);
  return true;
}

// The value is joined to its option, so that clang cannot take it for another option or for a file of options.
std::string preprocessor_option(std::string_view option, std::string_view value) {
  require(!value.empty(), option, " needs a value");
  if (option == "-D")
    require(std::isalpha(static_cast<unsigned char>(value[0])) || value[0] == '_', "'", value,
            "' is not a macro's name");
  // Clang reads a leading '=' as its system root.
  return concat(option, option == "-I" && value[0] == '=' ? "./" : "", value);
}

Options parse_for_compiling(const std::vector<std::string>& words) {
  Options options;
  for (size_t i = 0; i < words.size(); ++i) {
    const std::string_view word = words[i];
    const auto* version = std::ranges::find(kVersions, word, [](const auto& known) { return known.first; });
    if (word.starts_with("-D") || word.starts_with("-I")) {
      const std::string_view value = word.size() == 2 && i + 1 < words.size() ? words[++i] : word.substr(2);
      options.front_end.push_back(preprocessor_option(word.substr(0, 2), value));
    } else if (version != std::end(kVersions)) {
      options.c_version = version->second;
    } else if (word == "-cl-opt-disable") {
      options.optimize = false;
    } else {
      require(read_switch(options, word, Step::compile), "'", word, "' is not a compiler option");
    }
  }
  return options;
}

Options parse_for_linking(const std::vector<std::string>& words) {
  Options options;
  options.create_library = std::ranges::find(words, "-create-library") != words.end();
  for (const std::string& word : words) {
    if (word == "-enable-link-options") {
      require(options.create_library, "-enable-link-options needs -create-library");
    } else if (word != "-create-library") {
      require(read_switch(options, word, Step::link), "'", word, "' is not a linker option");
    }
  }
  return options;
}

}  // namespace

Options Options::parse(std::string_view text, Step step) {
  return step == Step::link ? parse_for_linking(split(text)) : parse_for_compiling(split(text));
}

}  // namespace spinir::clc
