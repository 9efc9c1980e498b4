#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace spinir::test {

/// A comment of the form `; key: value`, or `; key` alone.
struct Directive {
  std::string key;
  std::string value;
};

/// One module of a file under tests/vtn/files, and what is expected of it. README.rst there describes the format.
struct Case {
  /// The values of every directive with this key, in order.
  std::vector<std::string> all(std::string_view key) const;
  /// The same, split at spaces.
  std::vector<std::string> words(std::string_view key) const;
  /// The last value, so that a case overrides its file's preamble.
  std::string get(std::string_view key, std::string_view fallback = "") const;
  bool has(std::string_view key) const { return !all(key).empty(); }
  bool has_option(std::string_view option) const;

  std::string environment() const { return get("env", "vulkan"); }
  std::string stage() const { return get("stage", environment() == "opencl" ? "cl" : "cs"); }
  std::string entry() const { return get("entry", "main"); }
  uint32_t version() const;

  /// The whole module as assembly.
  std::string text() const;
  std::vector<uint32_t> assemble() const;
  /// What spirv-val has against the module; empty if nothing.
  std::string objections() const;

  std::string name;
  std::vector<Directive> directives;
  std::vector<std::string> instructions;
};

/// Throws std::runtime_error if a directive is misspelt.
std::vector<Case> read_cases(const std::string& path);

std::vector<std::string> case_files();

std::vector<std::string> split_words(std::string_view text);

/// Adds what a sketch leaves out, and puts its instructions in the order of a module.
std::string complete_sketch(const Case& sketch);

}  // namespace spinir::test
