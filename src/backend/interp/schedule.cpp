// Which lanes of a machine run which segment.
#include <algorithm>

#include "backend/interp/machine.h"

namespace spinir::interp {
namespace {

/// How often, in instructions, a workgroup looks whether another has failed.
constexpr uint64_t kCheckInterval = 1 << 14;
/// How many looks it then gets to find a fault of its own. It cannot go on for ever: it may wait for the failed one.
constexpr uint64_t kPatience = 1 << 8;

/// A bit for each of eight booleans.
uint64_t gather_bits(const std::byte* booleans) {
  uint64_t bytes = 0;
  std::memcpy(&bytes, booleans, sizeof bytes);
  return (bytes & 0x0101010101010101) * 0x0102040810204080 >> 56;
}

}  // namespace

void Machine::run_group(uint64_t index) {
  shape_group(index);
  active_.assign(all_);
  steps_ = next_check_ = 0;
  patience_ = kPatience;
  for (uint32_t at = code().start; at != kDone; at = leave(at)) {
    const Segment& segment = code().segments[at];
    run_steps(segment);
    steps_ += segment.cost;
    if (steps_ > next_check_ && !may_go_on(segment)) return;
  }
}

void Machine::run_steps(const Segment& segment) {
  if (!tracks_undefined()) [[likely]] {
    for (const Step& step : segment.steps) step.run(*this, step);
    return;
  }
  for (const Step& step : segment.steps) {
    track_undefined(step);
    step.run(*this, step);
  }
  if (segment.operand.size != 0) require_defined(segment.origin, segment.operand, "a branch depends on it");
}

bool Machine::may_go_on(const Segment& segment) {
  const uint64_t limit = job_.options.step_limit != 0 ? job_.options.step_limit : UINT64_MAX;
  if (steps_ > limit)
    fault(segment.origin, active_.first(), concat("the workgroup ran past the step limit of ", limit, " instructions"));
  next_check_ = std::min(steps_ + kCheckInterval, limit);
  const uint64_t failed = job_.failed_group.load(std::memory_order_relaxed);
  return failed == UINT64_MAX || (failed > group_ && --patience_ != 0);
}

uint32_t Machine::leave(uint32_t at) {
  const Segment& segment = code().segments[at];
  switch (segment.leave) {
    case Leave::jump: return jump(segment.target);
    case Leave::branch: return branch(segment);
    case Leave::select: return select(segment);
    case Leave::call: calls_.push_back({{at + 1, active_.mask()}, waiting_.size()}); return segment.target;
    case Leave::meet: return meet(at);
    case Leave::return_: return resume();
    case Leave::unreachable: break;
  }
  fault(segment.origin, active_.first(), "control reached a place that is declared unreachable");
}

Mask& Machine::waiting_at(uint32_t segment) {
  const auto first = waiting_.begin() + static_cast<ptrdiff_t>(first_waiting());
  const auto place = std::ranges::lower_bound(first, waiting_.end(), segment, std::greater(), &Waiting::segment);
  return (place != waiting_.end() && place->segment == segment ? place : waiting_.insert(place, {segment, {}}))->lanes;
}

uint32_t Machine::jump(uint32_t target) {
  if (waiting_.size() == first_waiting() || target < waiting_.back().segment) return target;
  waiting_at(target) |= active_.mask();
  return resume();
}

uint32_t Machine::branch(const Segment& segment) {
  const std::byte* conditions = lanes(segment.operand);
  if (active_.width() == 1) return jump(conditions[active_.first()] != std::byte{} ? segment.target : segment.other);

  Mask taken;
  uint64_t any_taken = 0;
  uint64_t any_left = 0;
  const unsigned end = active_.first() + active_.width();
  for (unsigned lane = active_.first() / 8 * 8; lane < end;) {
    const unsigned word = lane / 64;
    uint64_t bits = 0;
    for (; lane < end && lane / 64 == word; lane += 8) bits |= gather_bits(conditions + lane) << lane % 64;
    any_taken |= taken.words[word] = active_.mask().words[word] & bits;
    any_left |= active_.mask().words[word] & ~bits;
  }
  if (any_taken == 0 || any_left == 0) return jump(any_taken != 0 ? segment.target : segment.other);
  waiting_at(segment.other) |= active_.mask().without(taken);
  waiting_at(segment.target) |= taken;
  return resume();
}

uint32_t Machine::select(const Segment& segment) {
  for (const unsigned lane : active_) {
    const uint64_t value = get(segment.operand, lane);
    const auto found = std::ranges::lower_bound(segment.cases, value, {}, &Segment::Case::value);
    waiting_at(found != segment.cases.end() && found->value == value ? found->target : segment.other).set(lane);
  }
  return resume();
}

// Lanes that come early are parked, since in a kernel they may rightly reach one barrier by different ways.
uint32_t Machine::meet(uint32_t at) {
  if (active_.mask() == all_) return at + 1;
  if (!parked_) {
    parked_ = {at, {}};
    parked_depth_ = calls_.size();
  }
  if (parked_->segment != at) fault_at_barrier();
  parked_->lanes |= active_.mask();
  if (parked_->lanes != all_) return resume();
  parked_.reset();
  active_.assign(all_);
  return at + 1;
}

void Machine::fault_at_barrier() const {
  const Mask missing = all_.without(parked_->lanes);
  fault(code().segments[parked_->segment].origin, parked_->lanes.lowest(),
        concat("not all invocations of the workgroup reach a barrier\nit is not reached by ",
               describe_invocation(group_, missing.lowest())));
}

uint32_t Machine::resume() {
  if (waiting_.size() != first_waiting()) {
    const uint32_t segment = waiting_.back().segment;
    active_.assign(waiting_.back().lanes);
    waiting_.pop_back();
    return segment;
  }
  if (parked_ && parked_depth_ == calls_.size()) fault_at_barrier();
  if (calls_.empty()) return kDone;
  const uint32_t segment = calls_.back().caller.segment;
  active_.assign(calls_.back().caller.lanes);
  calls_.pop_back();
  return segment;
}

}  // namespace spinir::interp
