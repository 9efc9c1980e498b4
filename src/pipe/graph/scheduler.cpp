// Runs the queues in order, each in one launch if whatever it could send fits. Otherwise it launches as many workgroups
// as are sure to fit, and runs the queues after it to make room, so no payload is ever turned away.
#include <algorithm>
#include <bit>
#include <cstring>

#include "pipe/checks.h"
#include "pipe/graph/lower.h"

namespace spinir::pipe::graph {
namespace {

constexpr uint64_t kMaxLaunchGroups = uint64_t{1} << 30;
/// Starting this many workgroups in vain takes less time than asking the device how many are needed.
constexpr uint64_t kMostUncountedGroups = 2048;

template <class Value>
Bytes bytes_of(const Value& value) {
  const auto bytes = std::as_bytes(std::span(&value, 1));
  return {bytes.begin(), bytes.end()};
}

/// What the host knows of a queue. The payloads below `base` belong to batches that are running.
struct QueueState {
  uint32_t base = 0;
  uint32_t filled = 0;
  uint64_t promised = 0;               ///< How many more the launches since the last report may have added.
  uint32_t level = 0;                  ///< Of recursion, for the payloads from `base` on.
  bool is_stale = false;               ///< Whether the device's count differs from `filled`.
  const std::byte* on_host = nullptr;  ///< A copy of the payload at `base`.
};

/// Payloads that run together.
struct PayloadBatch {
  uint32_t queue;
  uint32_t first;
  uint32_t count;
  uint32_t remaining_levels;
  const std::byte* on_host;  ///< A copy of the first, if the host has one.
  bool is_counted;           ///< Otherwise `count` is only a bound.
};

/// The workgroups of one node for a batch.
struct Work {
  uint32_t node;
  const PayloadBatch& batch;
  uint64_t groups = 0;
  uint64_t only_grid = 0;
};

class Scheduler {
 public:
  Scheduler(const Program& program, const Launch& state, const Dispatch& dispatch, const Runner& runner)
      : program_(program),
        state_(state),
        dispatch_(dispatch),
        runner_(runner),
        layout_(program, dispatch.seeds, dispatch.scratch.size),
        queues_(program.queues.size()),
        records_(program.queues.size() + 1) {}

  void run() {
    require(layout_.size <= dispatch_.scratch.size, "the graph needs ", layout_.size,
            " bytes of scratch memory, and has ", dispatch_.scratch.size);
    check_range(dispatch_.scratch);
    require(address(0) % kScratchAlignment == 0, "scratch memory must be aligned to ", kScratchAlignment, " bytes");
    for (size_t i = 0; i < queues_.size(); ++i) {
      record(i).address = address(layout_.queues[i].payloads);
      record(i).capacity = layout_.queues[i].capacity;
    }
    pending_.emplace_back(Copy{scratch(0), host_records(), {layout_.spill, 1, 1}});
    for (const Seed& seed : dispatch_.seeds) add(seed);
    for (const uint32_t queue : program_.order) drain(queue);
    needs_report_ ? report() : flush();
  }

 private:
  uint64_t address(uint64_t offset) const {
    return dispatch_.scratch.buffer->address + dispatch_.scratch.offset + offset;
  }
  Rows scratch(uint64_t offset) const { return {dispatch_.scratch.buffer, nullptr, dispatch_.scratch.offset + offset}; }
  Rows host_records() { return {nullptr, reinterpret_cast<std::byte*>(records_.data())}; }
  QueueRecord& record(uint32_t queue) { return records_[queue + 1]; }

  template <class Value>
  void fill(uint64_t offset, Value value, uint64_t count = 1) {
    pending_.emplace_back(
        Fill{{dispatch_.scratch.buffer, dispatch_.scratch.offset + offset, count * sizeof value}, bytes_of(value)});
  }

  void flush() {
    if (!pending_.empty()) runner_(std::exchange(pending_, {}));
  }

  /// Runs what is pending, and learns what it added to the queues.
  void report() {
    pending_.emplace_back(Copy{host_records(), scratch(0), {layout_.spill, 1, 1}});
    flush();
    needs_report_ = false;
    if (const auto status = std::bit_cast<Status>(records_[0]); status.fault != 0) throw_fault(status);
    for (size_t i = 0; i < queues_.size(); ++i) {
      if (std::exchange(queues_[i].promised, 0) == 0) continue;
      if (record(i).filled < queues_[i].base || record(i).filled > layout_.queues[i].capacity) refuse_damage();
      queues_[i].filled = record(i).filled;
    }
  }

  [[noreturn]] static void refuse_damage() { fail(ErrorCode::fault, "the graph's scratch memory was overwritten"); }

  [[noreturn]] void throw_fault(const Status& status) const {
    if (status.fault > program_.faults.size()) refuse_damage();
    const Fault& fault = program_.faults[status.fault - 1];
    const auto& [x, y, z] = status.group;
    Error error = fault.place;
    error.message = concat(fault.describe(status.value, status.limit), "\n  in invocation ", status.invocation,
                           " of workgroup (", x, ", ", y, ", ", z, "), for payload ", status.payload, " of the node ",
                           program_.nodes[fault.node].title);
    throw error;  // NOLINT(misc-throw-by-value-catch-by-reference)
  }

  /// Each level of recursion that may still come keeps an equal share, and so can always take one workgroup's payloads.
  uint64_t room(uint32_t queue) const {
    const QueueState& known = queues_[queue];
    const uint64_t share =
        (layout_.queues[queue].capacity - known.base) / (program_.queues[queue].levels - known.level);
    return share - std::min(share, known.filled - known.base + known.promised);
  }

  bool is_exhausted(uint32_t queue) const { return queues_[queue].level == program_.queues[queue].levels; }

  bool should_run_uncounted(uint32_t queue) const {
    if (program_.checks || dispatch_.trace || !program_.queues[queue].can_run_uncounted()) return false;
    const uint64_t most = queues_[queue].filled + queues_[queue].promised;
    return std::ranges::all_of(program_.queues[queue].nodes, [&](uint32_t number) {
      const CompiledNode& node = program_.nodes[number];
      return plain_groups(node, most) / node.packing <= kMostUncountedGroups;
    });
  }

  /// Of a node whose grid is not dynamic.
  static uint64_t plain_groups(const CompiledNode& node, uint64_t payloads) {
    return node.launch == LaunchKind::fixed ? payloads * volume(node.grid) : (payloads - 1) / node.batch_size + 1;
  }

  void copy_payloads(const Seed& seed, uint32_t first, uint32_t count, uint64_t offset) {
    const uint64_t size = program_.nodes[seed.node].payload_size;
    const uint64_t stride = program_.queues[seed.node].stride;
    if (size == 0) return;
    Copy copy{scratch(offset), {seed.payloads.buffer, seed.payloads.host, seed.payloads.offset + first * seed.stride}};
    if (seed.stride == stride) {
      copy.size[0] = (count - 1) * stride + size;
    } else if (seed.stride >= size) {
      copy.size = {size, count, 1};
      copy.dest.row_pitch = stride;
      copy.source.row_pitch = seed.stride;
    } else {
      copy.size[0] = size;
      for (; count > 1; --count, copy.dest.offset += stride, copy.source.offset += seed.stride)
        pending_.emplace_back(copy);
    }
    pending_.emplace_back(std::move(copy));
  }

  void add(const Seed& seed) {
    QueueState& known = queues_[seed.node];
    for (uint32_t done = 0; done < seed.count;) {
      if (known.promised != 0) report();
      if (room(seed.node) == 0) drain(seed.node);
      const uint32_t count = std::min<uint64_t>(seed.count - done, room(seed.node));
      const uint64_t stride = program_.queues[seed.node].stride;
      copy_payloads(seed, done, count, layout_.queues[seed.node].payloads + known.filled * stride);
      if (known.filled == 0 && !seed.payloads.buffer && seed.payloads.host)
        known.on_host = seed.payloads.host + seed.payloads.offset + done * seed.stride;
      known.filled += count;
      known.is_stale = true;
      done += count;
    }
  }

  // NOLINTBEGIN(misc-no-recursion): it follows the graph, which is at most kMaxDepth deep.

  /// Runs all that waits in a queue, and all that this sends to the same queue.
  void drain(uint32_t queue) {
    QueueState& known = queues_[queue];
    const bool is_counted = known.promised == 0 || !should_run_uncounted(queue);
    if (!is_counted) known.filled += std::exchange(known.promised, 0);
    if (known.promised != 0) report();
    if (known.filled == known.base) return;
    const PayloadBatch batch{queue,
                             known.base,
                             known.filled - known.base,
                             program_.queues[queue].levels - known.level - 1,
                             std::exchange(known.on_host, nullptr),
                             is_counted};
    known.base = known.filled;
    ++known.level;
    for (const uint32_t node : program_.queues[queue].nodes) run_node(node, batch);
    drain(queue);
    --known.level;
    known.filled = known.base = batch.first;
    known.is_stale = true;
  }

  void run_node(uint32_t number, const PayloadBatch& batch) {
    const CompiledNode& node = program_.nodes[number];
    const Work work = count_groups(number, batch);
    if (node.finishes_writing)
      fill(layout_.queues[batch.queue].finish_counts + batch.first * sizeof(uint32_t), uint32_t{0}, batch.count);
    for (uint64_t done = 0; done < work.groups;) {
      const uint64_t groups = make_room(node, std::min(work.groups - done, kMaxLaunchGroups));
      launch_node(work, done, groups);
      done += groups;
    }
  }

  /// Returns how many of the workgroups may run.
  uint64_t make_room(const CompiledNode& node, uint64_t wanted) {
    uint64_t groups = wanted;
    for (const auto& [queue, per_group] : node.flows) {
      if (is_exhausted(queue)) continue;
      if (room(queue) / per_group < wanted && queues_[queue].promised != 0) report();
      if (room(queue) / per_group < wanted) drain(queue);
      groups = std::min(groups, room(queue) / per_group);
    }
    if (groups == 0) {
      fail(ErrorCode::fault, "the node ", node.title,
           " has no room left: its workgroups sent more payloads than NodeMaxPayloadsAMDX allows");
    }
    return groups;
  }

  // NOLINTEND(misc-no-recursion)

  uint64_t offset_of(const PayloadBatch& batch) const {
    return layout_.queues[batch.queue].payloads + uint64_t{batch.first} * program_.queues[batch.queue].stride;
  }

  /// The grid of the first payload. Empty if it is past a limit, which the lister is left to report.
  std::optional<Extent> read_grid(const CompiledNode& node, const PayloadBatch& batch) {
    const size_t step = node.grid_shape.bits / 8;
    const size_t size = step * node.grid_shape.components;
    std::array<std::byte, sizeof(Extent)> bytes{};
    if (batch.on_host) {
      std::memcpy(bytes.data(), batch.on_host + node.grid_offset, size);
    } else {
      pending_.emplace_back(Copy{{nullptr, bytes.data()}, scratch(offset_of(batch) + node.grid_offset), {size, 1, 1}});
      flush();
    }
    Extent grid{1, 1, 1};
    for (unsigned axis = 0; axis < node.grid_shape.components; ++axis) {
      std::memcpy(&grid[axis], &bytes[axis * step], step);
      if (grid[axis] > node.grid[axis]) return std::nullopt;
    }
    return volume(grid) <= kMaxGridGroups ? std::optional(grid) : std::nullopt;
  }

  Work count_groups(uint32_t number, const PayloadBatch& batch) {
    const CompiledNode& node = program_.nodes[number];
    if (node.launch != LaunchKind::dynamic) return {number, batch, plain_groups(node, batch.count)};
    if (const std::optional<Extent> grid = batch.count == 1 ? read_grid(node, batch) : std::nullopt) {
      const auto& [x, y, z] = *grid;
      const GridEntry entry{0, x, static_cast<uint16_t>(y), static_cast<uint16_t>(z)};
      return {number, batch, volume(*grid), std::bit_cast<std::array<uint64_t, 2>>(entry)[1]};
    }
    fill(record_offset(batch.queue) + offsetof(QueueRecord, grids), uint64_t{0});
    pending_.emplace_back(
        Launch{.shader = node.grid_lister,
               .grid = Grid::of_groups({(batch.count - 1) / kListerSize + 1, 1, 1}, {kListerSize, 1, 1}),
               .push_constants = bytes_of(arguments_for({number, batch}, 0, 0))});
    report();
    return {number, batch, record(batch.queue).grids >> kPayloadBits};
  }

  std::array<uint64_t, kNumArguments> arguments_for(const Work& work, uint64_t first, uint64_t groups) const {
    const CompiledNode& node = program_.nodes[work.node];
    const PayloadBatch& batch = work.batch;
    std::array<uint64_t, kNumArguments> values{};
    const auto set = [&](Argument which, uint64_t value) { values[static_cast<unsigned>(which)] = value; };
    const ScratchLayout::Place& place = layout_.queues[batch.queue];
    set(Argument::scratch, address(0));
    set(Argument::spill, address(layout_.spill));
    set(Argument::payloads, address(offset_of(batch)));
    set(Argument::only_grid, work.only_grid);
    set(Argument::grids, address(place.grids + batch.first * sizeof(GridEntry)));
    set(Argument::finish_counts, address(place.finish_counts + batch.first * sizeof(uint32_t)));
    set(Argument::num_payloads, batch.is_counted ? batch.count : 0);
    set(Argument::num_groups, groups);
    set(Argument::remaining_levels, batch.remaining_levels);
    if (node.launch == LaunchKind::coalescing) {
      set(Argument::first_payload, first * node.batch_size);
    } else if (node.launch == LaunchKind::fixed) {
      set(Argument::first_payload, first / volume(node.grid));
      set(Argument::first_group, first % volume(node.grid));
    } else {
      set(Argument::first_group, first);
    }
    return values;
  }

  void promise(const Flow& flow, uint64_t groups) {
    QueueState& known = queues_[flow.queue];
    if (is_exhausted(flow.queue)) return;
    if (std::exchange(known.is_stale, false))
      fill(record_offset(flow.queue) + offsetof(QueueRecord, filled), known.filled);
    known.promised += groups * flow.per_group;
  }

  void launch_node(const Work& work, uint64_t first, uint64_t groups) {
    const CompiledNode& node = program_.nodes[work.node];
    for (const Flow& flow : node.flows) promise(flow, groups);
    Launch launch = state_;
    launch.shader = node.shader;
    launch.grid = Grid::of_groups({static_cast<uint32_t>((groups - 1) / node.packing + 1), 1, 1}, node.local);
    const Bytes arguments = bytes_of(arguments_for(work, first, groups));
    launch.push_constants.resize(node.arguments_offset);
    launch.push_constants.insert(launch.push_constants.end(), arguments.begin(), arguments.end());
    if (dispatch_.trace) dispatch_.trace({work.node, work.batch.count, groups});
    needs_report_ |= node.can_fault;
    if (program_.checks) flush();
    pending_.emplace_back(std::move(launch));
    if (program_.checks) run_checked(node, work.batch, first);
  }

  // A shader goes on after a fault of its own, and what the device then finds may be a mere consequence.
  void run_checked(const CompiledNode& node, const PayloadBatch& batch, uint64_t first) {
    try {
      flush();
    } catch (Error& error) {
      report();
      error.message += concat("\n  in the node ", node.title, ", which runs ", batch.count,
                              batch.count == 1 ? " payload" : " payloads", " as one row of workgroups");
      if (first != 0) error.message += concat(", here from number ", first, " on");
      if (node.packing != 1) error.message += ", each as one invocation";
      throw;
    }
    report();
  }

  const Program& program_;
  const Launch& state_;
  const Dispatch& dispatch_;
  const Runner& runner_;
  ScratchLayout layout_;
  std::vector<QueueState> queues_;
  std::vector<QueueRecord> records_;  ///< A copy of the start of scratch memory, so the first is the Status.
  std::vector<Command> pending_;
  bool needs_report_ = false;
};

}  // namespace

void schedule(const Program& program, const Launch& state, const Dispatch& dispatch, const Runner& runner) {
  Scheduler(program, state, dispatch, runner).run();
}

}  // namespace spinir::pipe::graph
