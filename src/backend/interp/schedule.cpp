// Which lanes of a machine run which segment.
#include <algorithm>

#include "backend/interp/machine.h"

namespace spinir::interp {
namespace {

/// How often, in instructions, a workgroup looks whether another has failed.
constexpr uint64_t kCheckInterval = 1 << 14;
/// How many looks it then gets to find a fault of its own. It cannot go on for ever: it may wait for the failed one.
constexpr uint64_t kPatience = 1 << 8;

/// How many segments that may wait a strand runs before it lets others run.
constexpr uint64_t kTurn = 64;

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
  uint64_t waits = 0;
  for (uint32_t at = code().start; at != kDone;) {
    const Segment& segment = code().segments[at];
    run_steps(segment);
    steps_ += segment.cost;
    if (steps_ > next_check_ && !may_go_on(segment)) return;
    at = leave(at);
    if (segment.may_wait) ++waits;
    if (waits >= kTurn && !strand_.calls.empty()) {
      waits = 0;
      at = yield(at);
    }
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
    case Leave::call:
      strand_.calls.push_back({{at + 1, active_.mask()}, strand_.waiting.size()});
      return segment.target;
    case Leave::meet: return meet(at);
    case Leave::return_: return resume();
    case Leave::unreachable: break;
  }
  fault(segment.origin, active_.first(), "control reached a place that is declared unreachable");
}

Mask& Machine::waiting_at(uint32_t segment) {
  const auto first = strand_.waiting.begin() + static_cast<ptrdiff_t>(strand_.first_waiting());
  const auto place = std::ranges::lower_bound(first, strand_.waiting.end(), segment, std::greater(), &Waiting::segment);
  return (place != strand_.waiting.end() && place->segment == segment ? place
                                                                      : strand_.waiting.insert(place, {segment, {}}))
      ->lanes;
}

uint32_t Machine::jump(uint32_t target) {
  if (strand_.waiting.size() == strand_.first_waiting() || target < strand_.waiting.back().segment) return target;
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
  Waiting& barrier = parked_.barrier;
  if (barrier.lanes.empty()) parked_ = {{at, {}}, strand_.calls};
  const auto site = [](const Call& call) { return call.caller.segment; };
  if (barrier.segment != at || !std::ranges::equal(parked_.calls, strand_.calls, {}, site, site)) fault_at_barrier();
  barrier.lanes |= active_.mask();
  if (barrier.lanes != all_) return resume();
  barrier.lanes = {};
  suspended_.clear();
  for (Call& call : strand_.calls) call.caller.lanes = all_;
  active_.assign(all_);
  return at + 1;
}

void Machine::fault_at_barrier() {
  const Waiting& barrier = parked_.barrier;
  strand_.calls = parked_.calls;
  fault(code().segments[barrier.segment].origin, barrier.lanes.lowest(),
        concat("not all invocations of the workgroup reach a barrier\nit is not reached by ",
               describe_invocation(group_, all_.without(barrier.lanes).lowest())));
}

Machine::Strand Machine::Strand::only(const Mask& lanes) const {
  Strand part;
  for (size_t depth = 0; depth < calls.size(); ++depth) {
    const Call& call = calls[depth];
    const Mask callers = call.caller.lanes & lanes;
    if (callers.empty()) break;
    part.calls.push_back({{call.caller.segment, callers}, part.waiting.size()});
    const size_t end = depth + 1 < calls.size() ? calls[depth + 1].first_waiting : waiting.size();
    for (size_t i = call.first_waiting; i < end; ++i) {
      const Mask left = waiting[i].lanes & lanes;
      if (!left.empty()) part.waiting.push_back({waiting[i].segment, left});
    }
  }
  return part;
}

// The running subgroups may be spinning on a lock that another one holds, so the others get a turn.
uint32_t Machine::yield(uint32_t at) {
  Mask running;
  for (const unsigned lane : active_) {
    if (running.test(lane)) continue;
    const unsigned first = lane / subgroup_size() * subgroup_size();
    running |= Mask::below(first + subgroup_size()).without(Mask::below(first));
  }
  const Mask others = strand_.calls[0].caller.lanes.without(running);
  if (others.empty() && suspended_.empty()) return at;
  waiting_at(at) |= active_.mask();
  if (!others.empty()) suspended_.push_back(strand_.only(others));
  suspended_.push_back(strand_.only(running));
  strand_ = {};
  return resume();
}

uint32_t Machine::resume() {
  const Mask& parked = parked_.barrier.lanes;
  while (strand_.waiting.size() == strand_.first_waiting()) {
    std::vector<Call>& calls = strand_.calls;
    if (!calls.empty() && (calls.back().caller.lanes & parked).empty()) {
      const uint32_t segment = calls.back().caller.segment;
      active_.assign(calls.back().caller.lanes);
      calls.pop_back();
      return segment;
    }
    // The strand has ended, or else it can only go on together with its parked lanes.
    if (!calls.empty() && !calls[0].caller.lanes.without(parked).empty()) fault_at_barrier();
    if (suspended_.empty() && !parked.empty()) fault_at_barrier();
    if (suspended_.empty()) return kDone;
    strand_ = std::move(suspended_.front());
    suspended_.pop_front();
  }
  const uint32_t segment = strand_.waiting.back().segment;
  active_.assign(strand_.waiting.back().lanes);
  strand_.waiting.pop_back();
  return segment;
}

}  // namespace spinir::interp
