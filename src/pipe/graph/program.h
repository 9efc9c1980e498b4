#pragma once

#include "nir/graph/graph.h"
#include "pipe/graph/graph.h"
#include "pipe/graph/layout.h"

namespace spinir::pipe::graph {

using nir::graph::LaunchKind;

/// Where payloads wait. Each node has the queue with its own number, and any further ones hold payloads between their
/// allocation and their enqueueing.
struct PayloadQueue {
  /// With its entries in the other two lists.
  uint64_t bytes_per_payload() const {
    return stride + (has_grids ? sizeof(GridEntry) : 0) + (has_finish_counts ? sizeof(uint32_t) : 0);
  }

  /// Whether its nodes can find out for themselves how many payloads there are.
  bool can_run_uncounted() const { return is_bounded && levels == 1 && !has_grids && !has_finish_counts; }

  uint32_t stride = 0;
  uint32_t levels = 1;  ///< Each recursion stacks a batch on the one before.
  uint64_t least = 1;   ///< The most that a single workgroup can add.
  /// Whether the flows into it are certain. Those from a loop or a called function rest on NodeMaxPayloadsAMDX.
  bool is_bounded = true;
  bool has_grids = false;
  bool has_finish_counts = false;
  std::vector<uint32_t> nodes{};  ///< Those that run on each payload, in turn.
};

/// The most that one workgroup sends to a queue.
struct Flow {
  uint32_t queue;
  uint64_t per_group;
};

struct CompiledNode {
  std::string name;
  uint32_t index = 0;
  std::string title;
  uint32_t queue = 0;  ///< Of its input.
  LaunchKind launch{};
  Extent grid{};  ///< The fixed one, or the bound on a dynamic one.
  uint32_t payload_size = 0;
  // Where the payload has a dynamic grid.
  uint32_t grid_offset = 0;
  nir::Shape grid_shape{};
  uint32_t batch_size = 1;  ///< How many payloads a coalescing workgroup takes.
  bool is_api_entry = false;
  bool finishes_writing = false;

  Extent local{};
  uint32_t packing = 1;  ///< How many of the node's workgroups share one of the device's.
  uint32_t arguments_offset = 0;
  bool can_fault = false;
  std::vector<Flow> flows;  ///< In the order in which their queues are run.
  std::shared_ptr<Shader> shader;
  std::shared_ptr<Shader> grid_lister;
};

/// Something that a lowered shader checks.
struct Fault {
  using Describe = std::function<std::string(uint32_t value, uint32_t limit)>;

  uint32_t node;
  Error place;  ///< All but the message.
  Describe describe;
};

struct Program {
  std::vector<CompiledNode> nodes;
  std::vector<PayloadQueue> queues;
  std::vector<uint32_t> order;  ///< The queues, each ahead of those that it feeds.
  std::vector<Fault> faults;
  uint64_t spill_size = 0;
  uint64_t scratch_budget = 0;
  bool checks = false;  ///< Whether the device is there to find faults.
};

/// How a dispatch divides its scratch memory.
struct ScratchLayout {
  /// Offsets of a queue's lists.
  struct Place {
    uint32_t capacity;
    uint64_t payloads;
    uint64_t grids;
    uint64_t finish_counts;
  };

  /// Gives each queue the least that it needs, and shares out the rest of `budget` by what the seeds can lead to.
  ScratchLayout(const Program& program, std::span<const Seed> seeds, uint64_t budget);

  uint64_t spill;
  std::vector<Place> queues;
  uint64_t size;  ///< It exceeds only a budget that is too small.
};

void schedule(const Program& program, const Launch& state, const Dispatch& dispatch, const Runner& runner);

}  // namespace spinir::pipe::graph
