#include "nir/opt/trip_count.h"

#include <algorithm>
#include <array>

#include "spinir/nir/evaluate.h"

namespace spinir::nir::opt {
namespace {

constexpr unsigned kMaxExpressionDepth = 3;
constexpr unsigned kMaxExitsTried = 4;

/// Runs the scalar expressions that depend on one phi of a loop's header, and on constants.
class Counter {
 public:
  explicit Counter(const Block& header) : header_(header) {}

  /// How many turns pass before `condition` is `wanted`.
  std::optional<uint32_t> turns_until(const Def& condition, bool wanted, uint32_t limit) {
    for (uint32_t turn = 0;; ++turn) {
      const std::optional<uint64_t> holds = value_of(condition, 0);
      if (!holds || !phi_) break;
      if ((*holds != 0) == wanted) return turn;
      if (turn == limit) break;
      const std::optional<uint64_t> next = value_of(*phi_->src(1), 0);
      if (!next) break;
      value_ = *next;
    }
    return std::nullopt;
  }

 private:
  std::optional<uint64_t> value_of(const Def& def, unsigned depth) {
    if (def.op == Op::phi) return counts_with(def) ? std::optional(value_) : std::nullopt;
    if (def.kind() != OpKind::alu || def.num_components() != 1 || depth == kMaxExpressionDepth)
      return def.as_constant();
    std::array<uint64_t, 4> values{};
    std::array<const uint64_t*, 4> srcs{};
    for (unsigned i = 0; i < def.num_srcs; ++i) {
      const std::optional<uint64_t> value = value_of(*def.src(i), depth + 1);
      if (!value) return std::nullopt;
      srcs[i] = &(values[i] = *value);
    }
    uint64_t result = 0;
    evaluate(def, std::span(srcs).first(def.num_srcs), &result);
    return result;
  }

  bool counts_with(const Def& phi) {
    if (phi_) return phi_ == &phi;
    const Instr* own = header_.first;
    while (own && own->op == Op::phi && own != &phi) own = own->next;
    if (own != &phi || !phi.src(0)->as_constant()) return false;
    phi_ = &phi;
    value_ = phi.src(0)->value();
    return true;
  }

  const Block& header_;
  const Def* phi_ = nullptr;
  uint64_t value_ = 0;
};

}  // namespace

std::optional<uint32_t> trip_count(const Construct& loop, uint32_t limit) {
  unsigned tried = 0;
  const Block& rest = *loop.arms[1];
  const uint32_t first_continue = std::ranges::min(rest.preds(), {}, &Block::index)->index;
  for (const Block* block = loop.arms[0]; block != loop.merge;
       block = block->exit == Exit::enter ? block->target->merge : block->next) {
    // Only a test that every turn passes can bound the loop.
    if (block->exit != Exit::enter || !block->target->is(ConstructKind::if_)) continue;
    if (block->arm == 0 && block->index > first_continue) continue;
    for (const Block* arm : block->target->arms) {
      if (arm->successor() != loop.merge) continue;
      if (++tried > kMaxExitsTried) return std::nullopt;
      if (const auto turns = Counter(*loop.arms[0]).turns_until(*block->operand, arm->arm == 0, limit)) return turns;
    }
  }
  return std::nullopt;
}

}  // namespace spinir::nir::opt
