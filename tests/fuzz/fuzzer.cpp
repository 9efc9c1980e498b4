// What libFuzzer calls. SPINIR_FUZZ names the reader.
#include <algorithm>
#include <cstdlib>

#include "fuzz/damage.h"
#include "fuzz/readers.h"
#include "spinir/util/error.h"

namespace spinir::test::fuzz {
namespace {

const Reader& chosen_reader() {
  const char* name = std::getenv("SPINIR_FUZZ");
  const auto found = std::ranges::find(readers(), name ? name : "", &Reader::name);
  require(found != readers().end(), "SPINIR_FUZZ names no reader");
  return *found;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming)
extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t max_size);

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  chosen_reader().read({reinterpret_cast<const char*>(data), size});
  return 0;
}

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t max_size, unsigned seed) {
  random::Rng rng(seed);
  if (!chosen_reader().takes_words || rng.one_in(4)) return LLVMFuzzerMutate(data, size, max_size);
  std::string module(data, data + size);
  damage(module, rng);
  return module.copy(reinterpret_cast<char*>(data), max_size);
}
// NOLINTEND(readability-identifier-naming)

}  // namespace spinir::test::fuzz
