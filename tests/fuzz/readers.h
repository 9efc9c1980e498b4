#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace spinir::test::fuzz {

/// A part of the product that takes untrusted bytes.
struct Reader {
  std::string_view name;
  /// Whether its input is SPIR-V, so that damage() suits it.
  bool takes_words;
  /// A good input made from a module. Empty, or throws Error, if the module has none to give.
  std::string (*seed)(std::span<const uint32_t> words);
  /// Returns whether the input was accepted. It throws only if a promise was broken.
  bool (*read)(std::string_view input);
};

std::span<const Reader> readers();

}  // namespace spinir::test::fuzz
