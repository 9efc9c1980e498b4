#include "backend/interp/mask.h"

namespace spinir::interp {
namespace {

constexpr auto kAllLanes = [] {
  std::array<uint16_t, kMaxInvocations> lanes{};
  for (unsigned lane = 0; lane < lanes.size(); ++lane) lanes[lane] = lane;
  return lanes;
}();

}  // namespace

void Active::assign(const Mask& lanes) {
  mask_ = lanes;
  first_ = lanes.lowest();
  unsigned last = Mask::kWords - 1;
  while (lanes.words[last] == 0) --last;
  const unsigned end = 64 * last + std::bit_width(lanes.words[last]);
  width_ = end - first_;

  unsigned count = 0;
  for (unsigned i = first_ / 64; i <= last; ++i) count += std::popcount(lanes.words[i]);
  lanes_ = {count == width_ ? &kAllLanes[first_] : list_.data(), count};
  if (count == width_) return;
  uint16_t* next = list_.data();
  for (unsigned i = first_ / 64; i <= last; ++i) {
    for (uint64_t bits = lanes.words[i]; bits != 0; bits &= bits - 1) *next++ = 64 * i + std::countr_zero(bits);
  }
}

}  // namespace spinir::interp
