#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "tools/common/values.h"

namespace spinir::run {

/// The parts between separators, without the spaces around them.
inline std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (size_t start = 0; start <= text.size();) {
    std::string_view part = text.substr(start, text.find(separator, start) - start);
    start += part.size() + 1;
    while (part.starts_with(' ')) part.remove_prefix(1);
    while (part.ends_with(' ')) part.remove_suffix(1);
    parts.push_back(part);
  }
  return parts;
}

/// Nothing unless every part is a number of the type.
inline std::optional<std::vector<uint64_t>> parse_numbers(std::string_view text, char separator,
                                                          nir::BaseType type = nir::BaseType::uint32) {
  std::vector<uint64_t> numbers;
  for (const std::string_view part : split(text, separator)) {
    const std::optional<uint64_t> number = tools::parse_scalar(part, type);
    if (!number) return std::nullopt;
    numbers.push_back(*number);
  }
  return numbers;
}

}  // namespace spinir::run
