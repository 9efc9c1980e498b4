#include "api/arguments.h"

#include <algorithm>
#include <cstring>

namespace spinir::api {
namespace {

// A size past this is an uninitialised one, and reading that far would crash.
constexpr size_t kMaxOptionsSize = 4096;

}  // namespace

void copy_options(void* known, size_t known_size, const void* given) {
  const size_t size = *static_cast<const size_t*>(given);
  require_argument(size >= sizeof(size_t) && size <= kMaxOptionsSize && size % alignof(size_t) == 0,
                   "the options have a size of ", size, "; set it to the sizeof of the struct");
  const auto* bytes = static_cast<const char*>(given);
  const size_t shared = std::min(size, known_size);
  if (!std::all_of(bytes + shared, bytes + size, [](char byte) { return byte == 0; }))
    fail(ErrorCode::unsupported, "the options set a field that this version of spinir lacks");
  std::memcpy(known, given, shared);
}

}  // namespace spinir::api
