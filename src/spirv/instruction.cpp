#include "spirv/instruction.h"

namespace spinir::spv {

std::string_view Operands::string() {
  const std::string_view bytes(reinterpret_cast<const char*>(words_.data()), words_.size_bytes());
  const size_t length = bytes.find('\0');
  require(length != std::string_view::npos, "a string has no terminating NUL");
  words_ = words_.subspan(length / 4 + 1);
  return bytes.substr(0, length);
}

}  // namespace spinir::spv
