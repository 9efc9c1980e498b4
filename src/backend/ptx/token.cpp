#include "backend/ptx/token.h"

#include <charconv>

namespace spinir::backend::ptx {

void Token::add_part(uint64_t number) {
  size_ = std::to_chars(text_.data() + size_, text_.data() + text_.size(), number).ptr - text_.data();
}

}  // namespace spinir::backend::ptx
