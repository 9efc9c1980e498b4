#include "backend/interp/races.h"

#include <algorithm>

#include "spinir/util/error.h"

namespace spinir::interp {

using nir::Scope;
using nir::Semantics;

namespace {

constexpr uint64_t kMaxHistory = 4 * kMaxMemory;
constexpr unsigned kWordSize = 4;
constexpr std::array kSpaceSemantics = {Semantics::shared, Semantics::buffer | Semantics::global, Semantics::image};
constexpr Semantics kAcquire = Semantics::acquire | Semantics::sequential;
constexpr Semantics kRelease = Semantics::release | Semantics::sequential;

}  // namespace

std::string_view name_of(Use use) {
  constexpr std::array<std::string_view, 4> kNames = {"read", "write", "atomic read", "atomic write"};
  return kNames[static_cast<unsigned>(use)];
}

void RaceDetector::begin_group(uint64_t group) {
  if (group > UINT32_MAX) fail(ErrorCode::limit, "too many workgroups to check for races");
  for (unsigned space = 0; space < kNumSpaces; ++space) {
    if (clocks_[space].published != 0) published_[group_][space] = clocks_[space].published;
  }
  group_ = group;
  now_ = 0;
  clocks_ = {};
  observed_ = {};
}

void RaceDetector::tick() {
  if (++now_ == UINT32_MAX) fail(ErrorCode::limit, "a workgroup synchronises too often to check for races");
}

bool RaceDetector::is_ordered(const Access& earlier, unsigned lane, Space space) const {
  if (!earlier.step) return true;
  const Clocks& clocks = clocks_[static_cast<unsigned>(space)];
  if (earlier.group != group_) {
    if (space == Space::shared) return true;
    if (clocks.acquired[lane] == 0) return false;
    const auto published = published_.find(earlier.group);
    return published != published_.end() && earlier.time < published->second[static_cast<unsigned>(space)];
  }
  if (earlier.lane == lane || earlier.time < clocks.barrier) return true;
  if (earlier.lane / subgroup_size_ == lane / subgroup_size_ && earlier.time < clocks.subgroup_barrier[lane])
    return true;
  return earlier.time < clocks.published && earlier.time < clocks.acquired[lane];
}

std::optional<RaceDetector::Access> RaceDetector::update(Cell& cell, const Access& access, Space space) const {
  const auto conflicts = [&](const Access& earlier) {
    return !(is_atomic(earlier.use) && is_atomic(access.use)) && !is_ordered(earlier, access.lane, space);
  };
  if (conflicts(cell.write)) return cell.write;
  if (!is_write(access.use)) {
    // A read that this one does not follow stays, for a write that follows this one alone.
    cell.reads[is_ordered(cell.reads[0], access.lane, space) ? 0 : 1] = access;
    return std::nullopt;
  }
  for (const Access& read : cell.reads) {
    if (conflicts(read)) return read;
  }
  cell.write = access;
  return std::nullopt;
}

std::vector<RaceDetector::Cell>& RaceDetector::page(uintptr_t number, bool needs_bytes) {
  std::vector<Cell>& cells = pages_[number];
  const size_t wanted = needs_bytes ? kPageSize : kPageSize / kWordSize;
  if (cells.size() >= wanted) return cells;
  num_cells_ += wanted - cells.size();
  if (num_cells_ > kMaxHistory / sizeof(Cell))
    fail(ErrorCode::limit, "checking for races needs more than the limit of ", kMaxHistory, " bytes");
  std::vector<Cell> split(wanted);
  for (size_t i = 0; i < cells.size() * kWordSize; ++i) split[i] = cells[i / kWordSize];
  return cells = std::move(split);
}

std::optional<RaceDetector::Access> RaceDetector::access(const Step& step, unsigned lane, Use use, Space space,
                                                         const std::byte* place, uint64_t size) {
  const Access access{&step, group_, now_, static_cast<uint16_t>(lane), use};
  const auto start = reinterpret_cast<uintptr_t>(place);
  for (uintptr_t at = start; at < start + size;) {
    std::vector<Cell>& cells = page(at / kPageSize, (start | size) % kWordSize != 0);
    const size_t grain = kPageSize / cells.size();
    for (size_t i = at % kPageSize / grain; i < cells.size() && at < start + size; ++i, at += grain) {
      if (const std::optional<Access> other = update(cells[i], access, space)) return other;
    }
  }
  return std::nullopt;
}

void RaceDetector::barrier(Lanes lanes, Scope execution, Scope memory, Semantics semantics) {
  tick();
  const bool is_fence = execution < Scope::subgroup || memory > execution;
  for (unsigned space = 0; space < kNumSpaces; ++space) {
    Clocks& clocks = clocks_[space];
    if (has(semantics, kSpaceSemantics[space])) {
      clocks.is_pending = true;
      if (is_fence && has(semantics, kRelease)) clocks.fenced = now_;
      if (is_fence && has(semantics, kAcquire)) {
        for (const unsigned lane : lanes) clocks.acquired[lane] = std::max(clocks.acquired[lane], observed_[lane]);
      }
    }
    if (execution < Scope::subgroup) continue;
    const uint32_t acquired = std::ranges::max(clocks.acquired);
    for (const unsigned lane : lanes) {
      clocks.acquired[lane] = acquired;
      if (clocks.is_pending) clocks.subgroup_barrier[lane] = now_;
    }
    if (execution >= Scope::workgroup && std::exchange(clocks.is_pending, false)) clocks.barrier = now_;
  }
}

void RaceDetector::atomic(Lanes lanes, Use use, Semantics semantics) {
  tick();
  for (const unsigned lane : lanes) observed_[lane] = now_;
  for (Clocks& clocks : clocks_) {
    if (is_write(use)) clocks.published = std::max(clocks.published, has(semantics, kRelease) ? now_ : clocks.fenced);
    if (!has(semantics, kAcquire)) continue;
    for (const unsigned lane : lanes) clocks.acquired[lane] = now_;
  }
}

}  // namespace spinir::interp
