#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

/// What the scheduler and the lowered shaders agree on.
///
/// Scratch memory starts with a Status and a QueueRecord for each queue. Then come the spill area, which takes the
/// writes to payloads that could not be allocated, and the queues.
namespace spinir::pipe::graph {

/// The first fault of a run.
struct alignas(256) Status {
  uint32_t fault;  ///< One more than an index into Program::faults.
  uint32_t value;
  uint32_t limit;
  uint32_t payload;
  std::array<uint32_t, 3> group;
  uint32_t invocation;
};

/// What atomics change is in another cache line than what every invocation reads.
struct alignas(256) QueueRecord {
  uint64_t address;
  uint32_t capacity;
  alignas(128) uint32_t filled;
  uint64_t grids;  ///< A GridEntry::key: the workgroups and the payloads that have been listed.
};

static_assert(sizeof(Status) == sizeof(QueueRecord));
constexpr uint64_t record_offset(uint32_t queue) { return sizeof(Status) + uint64_t{queue} * sizeof(QueueRecord); }

constexpr unsigned kPayloadBits = 28;
constexpr uint32_t kMaxQueueCapacity = (1U << kPayloadBits) - 1;
/// Of all the payloads that wait for a node with a dynamic grid.
constexpr uint64_t kMaxWaitingGroups = (uint64_t{1} << (64 - kPayloadBits)) - 1;

/// The workgroups of one payload with a dynamic grid. A list of these ascends, so a workgroup can search it. It holds
/// a copy of the grid, since workgroups may write to their payload.
struct GridEntry {
  uint64_t key;  ///< The number of the first workgroup, above that of the payload.
  uint32_t x;
  uint16_t y;
  uint16_t z;
};

/// The push constants of a launch, which follow the application's. Each has 64 bits.
enum class Argument : uint8_t {
  scratch,
  spill,
  payloads,       ///< The address of the batch.
  grids,          ///< Of its GridEntry list.
  finish_counts,  ///< Of a word for each payload.
  only_grid,      ///< The second half of a GridEntry, if the batch is one payload and needs no list. Otherwise zero.
  num_payloads,   ///< Zero if the launch only has a bound on it, and QueueRecord::filled says.
  first_payload,  ///< Where this launch starts in the batch.
  first_group,    ///< In that payload's grid, or among all workgroups if the grids are dynamic.
  num_groups,     ///< Of this launch.
  remaining_levels,
};
constexpr unsigned kNumArguments = 11;

/// It depends on nothing but the size, which is all that a sender and a receiver must agree on.
constexpr uint32_t payload_stride(uint32_t size) { return size <= 4 ? 4 : (size + 7) & ~7U; }

}  // namespace spinir::pipe::graph
