#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "spinir/nir/shader.h"

namespace spinir::nir {

/// The `key=value ...` of a pass's spec. A value that does not suit the accessor throws.
class PassOptions {
 public:
  void set(std::string_view key, std::string_view value) { values_.emplace_back(key, value); }

  /// The last value for a key. A key alone has the value `true`.
  std::optional<std::string_view> text(std::string_view key) const;
  bool flag(std::string_view key, bool otherwise = false) const;
  /// Decimal or hexadecimal.
  uint32_t number(std::string_view key, uint32_t otherwise = 0) const;
  /// The parts of a value such as `a|b|c`; none if the key is absent.
  std::vector<std::string_view> list(std::string_view key) const;

  /// An enumerator, by its name in names_of().
  template <class Enum>
  Enum choice(std::string_view key, Enum otherwise) const {
    const std::optional<std::string_view> name = text(key);
    return name ? static_cast<Enum>(index_in(names_of(otherwise), *name)) : otherwise;
  }

  /// For a part of a list.
  static unsigned index_in(std::span<const char* const> names, std::string_view name);
  static uint64_t to_number(std::string_view digits);

 private:
  std::vector<std::pair<std::string, std::string>> values_;
};

/// A pass that a spec can name.
struct NamedPass {
  std::string_view name;
  std::string_view keys;  ///< Of its options, between spaces.
  std::string_view doc;
  bool (*run)(Shader& shader, const PassOptions& options);
};

std::span<const NamedPass> named_passes();

/// Passes to run in order.
class PassQueue {
 public:
  using Pass = std::function<bool(Shader&)>;

  void add(std::string_view name, Pass pass);
  /// Adds the named passes of a list such as `a,b(key=value other)`. An unknown pass or key throws, and adds none.
  void add_named(std::string_view specs);
  /// Leaves out the queued passes of this name. Throws if there is none.
  void skip(std::string_view name);

  /// Returns whether a pass changed the shader. The first error ends the run, and its message then names the pass.
  bool run(Shader& shader) const;

  bool validates = false;  ///< Checks the shader after each pass, as builds with assertions always do.
  bool prints = false;     ///< Logs the shader after each pass that changed it.
  bool times = false;      ///< Logs how long each pass took.
  std::function<void(std::string_view lines)> log;
  std::function<bool(std::string_view pass)> skips;             ///< Asked before each pass.
  std::function<void(Shader&, std::string_view pass)> inspect;  ///< Called after each pass that changed the shader.

 private:
  struct Entry {
    std::string name;
    Pass pass;
  };

  bool run(const Entry& entry, Shader& shader) const;

  std::vector<Entry> entries_;
};

}  // namespace spinir::nir
