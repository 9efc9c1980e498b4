#include "backend/ptx/token.h"

#include <charconv>

#include "spinir/util/error.h"

namespace spinir::backend::ptx {

void Token::add_part(uint64_t number) {
  const auto [end, error] = std::to_chars(text_.data() + size_, text_.data() + text_.size(), number);
  if (error != std::errc{}) refuse_length();
  size_ = end - text_.data();
}

void Token::refuse_length() const {
  fail(ErrorCode::internal, "the PTX token that starts with ", std::string_view(*this), " is too long");
}

}  // namespace spinir::backend::ptx
