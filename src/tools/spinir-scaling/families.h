#pragma once

#include <span>
#include <string>
#include <string_view>

namespace spinir::scaling {

/// Compute shaders of one kind, in SPIR-V text, whose length is proportional to `size`.
struct Family {
  std::string_view name;
  unsigned small_size;
  std::string (*generate)(unsigned size);
};

std::span<const Family> families();

/// Each of `count` functions calls the one before it twice.
std::string doubling_calls(unsigned count);

}  // namespace spinir::scaling
