#include "nir/eval/lanes.h"

#ifdef __x86_64__
#include <xmmintrin.h>

#include <cstring>
#else
#include <cfenv>
#endif

namespace spinir::nir {

#ifdef __x86_64__

// The folder enters the environment for each instruction, and fegetenv() would spend longer on the x87 unit, which we
// never use, than the folding takes.
namespace {
constexpr unsigned kDefaultControl = _MM_MASK_MASK;

bool is_default(unsigned state) { return (state & ~_MM_EXCEPT_MASK) == kDefaultControl; }
}  // namespace

DefaultFloatEnvironment::DefaultFloatEnvironment() {
  const unsigned state = _mm_getcsr();
  std::memcpy(saved_, &state, sizeof state);
  if (!is_default(state)) _mm_setcsr(kDefaultControl);
}

DefaultFloatEnvironment::~DefaultFloatEnvironment() {
  unsigned state = 0;
  std::memcpy(&state, saved_, sizeof state);
  if (!is_default(state)) _mm_setcsr(state);
}

#else

DefaultFloatEnvironment::DefaultFloatEnvironment() {
  static_assert(sizeof(std::fenv_t) <= sizeof saved_);
  std::fegetenv(reinterpret_cast<std::fenv_t*>(saved_));
  std::fesetenv(FE_DFL_ENV);
}

DefaultFloatEnvironment::~DefaultFloatEnvironment() { std::fesetenv(reinterpret_cast<std::fenv_t*>(saved_)); }

#endif

}  // namespace spinir::nir
