#include <algorithm>
#include <cmath>
#include <numeric>

#include "nir/lower/derefs.h"
#include "pipe/graph/program.h"

namespace spinir::pipe::graph {
namespace {

/// Far more than any queue holds, and small enough for sums and products to stay finite.
constexpr double kCountless = 1e18;

double count_groups(const CompiledNode& node, double payloads) {
  if (node.launch == LaunchKind::coalescing) return std::ceil(payloads / node.batch_size);
  return payloads * static_cast<double>(std::min<uint64_t>(volume(node.grid), kMaxGridGroups));
}

/// For each queue, the largest batch that the seeds can lead to.
std::vector<double> bound_batches(const Program& program, std::span<const Seed> seeds) {
  std::vector<double> largest(program.queues.size());
  for (const Seed& seed : seeds) largest[seed.node] += seed.count;
  for (const uint32_t number : program.order) {
    const PayloadQueue& queue = program.queues[number];
    double batch = std::min(largest[number], kCountless);
    for (uint32_t level = 0; level < queue.levels && batch > 0; ++level) {
      largest[number] = std::max(largest[number], batch);
      double deeper = 0;
      for (const uint32_t member : queue.nodes) {
        const double groups = count_groups(program.nodes[member], batch);
        for (const auto& [target, per_group] : program.nodes[member].flows)
          (target == number ? deeper : largest[target]) += groups * static_cast<double>(per_group);
      }
      batch = std::min(deeper, kCountless);
    }
  }
  return largest;
}

void place_queues(const Program& program, std::span<ScratchLayout::Place> places, uint64_t end) {
  const auto take = [&](uint64_t bytes) { return std::exchange(end, nir::align_up(end + bytes, kScratchAlignment)); };
  for (size_t i = 0; i < places.size(); ++i) {
    const PayloadQueue& queue = program.queues[i];
    const uint64_t capacity = places[i].capacity;
    places[i].payloads = take(capacity * queue.stride);
    places[i].grids = take(queue.has_grids ? capacity * sizeof(GridEntry) : 0);
    places[i].finish_counts = take(queue.has_finish_counts ? capacity * sizeof(uint32_t) : 0);
  }
}

}  // namespace

ScratchLayout::ScratchLayout(const Program& program, std::span<const Seed> seeds, uint64_t budget)
    : spill(record_offset(program.queues.size())), queues(program.queues.size()) {
  constexpr uint64_t kPaddingPerQueue = 3 * uint64_t{kScratchAlignment};
  const uint64_t start = nir::align_up(spill + program.spill_size, kScratchAlignment);
  const std::vector<double> batches = bound_batches(program, seeds);
  std::vector<uint64_t> wanted_bytes(queues.size());
  size = start;
  for (size_t i = 0; i < queues.size(); ++i) {
    const PayloadQueue& queue = program.queues[i];
    queues[i].capacity = queue.least * queue.levels;
    size += queues[i].capacity * queue.bytes_per_payload() + kPaddingPerQueue;
    const double wanted = std::clamp<double>(batches[i] * queue.levels, queues[i].capacity, kMaxQueueCapacity);
    wanted_bytes[i] = (static_cast<uint64_t>(wanted) - queues[i].capacity) * queue.bytes_per_payload();
  }

  // The modest get all that they want, and the others equal shares.
  std::vector<uint32_t> by_want(queues.size());
  std::iota(by_want.begin(), by_want.end(), 0);
  std::ranges::stable_sort(by_want, {}, [&](uint32_t i) { return wanted_bytes[i]; });
  for (size_t served = 0; served < queues.size() && size < budget; ++served) {
    const uint32_t i = by_want[served];
    const uint64_t share = (budget - size) / (queues.size() - served);
    const uint64_t more = std::min(wanted_bytes[i], share) / program.queues[i].bytes_per_payload();
    queues[i].capacity += more;
    size += more * program.queues[i].bytes_per_payload();
  }
  place_queues(program, queues, start);
}

}  // namespace spinir::pipe::graph
