#include "spirv/instruction.h"

#include <bit>

namespace spinir::spv {

std::string_view Operands::string() {
  static_assert(std::endian::native == std::endian::little,
                "a literal string starts in the low byte of its first word");
  const std::string_view bytes(reinterpret_cast<const char*>(words_.data()), words_.size_bytes());
  const size_t length = bytes.find('\0');
  require(length != std::string_view::npos, "a string has no terminating NUL");
  words_ = words_.subspan(length / 4 + 1);
  return bytes.substr(0, length);
}

}  // namespace spinir::spv
