#pragma once

#include <functional>

#include "backend/ptx/ptx.h"

namespace spinir::backend::ptx {

/// The start of a print buffer. Records of 64-bit words follow: an index into Launch::prints, and then each component
/// of each argument.
struct PrintHeader {
  uint64_t capacity = 0;  ///< In bytes, after the header. printf returns -1 once they are used up.
  uint64_t reserved = 0;
  uint64_t written = 0;
  uint64_t unused = 0;
};

/// The text of the records that a launch has written. `string_at` gives the string at an address of the GPU.
std::string format_prints(const Launch& launch, std::span<const uint64_t> records,
                          const std::function<std::string(uint64_t)>& string_at);

}  // namespace spinir::backend::ptx
