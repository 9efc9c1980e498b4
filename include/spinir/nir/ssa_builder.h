#pragma once

#include <cstdint>

#include "spinir/nir/function.h"

namespace spinir::nir {

/// Turns writes and reads of numbered slots into SSA form, while a function is built or walked in program order.
///
/// A read whose value is not plain yet returns a stand-in. finish() places phis, only where a read needs one, and
/// replaces the stand-ins. No block that has been named may be split ahead of the write or read.
class SsaBuilder {
 public:
  SsaBuilder(Function& function, Arena& scratch)
      : function_(function), scratch_(scratch), slots_(&scratch), writes_(&scratch), reads_(&scratch) {}

  /// Returns the first of `count` new slots. All the values of one slot must have the same shape.
  uint32_t add_slots(uint32_t count);

  void write(uint32_t slot, Block& block, Def* value);

  /// Undefined where no write reaches.
  Def* read(uint32_t slot, Block& block, Shape shape) {
    const Slot& state = slots_[slot];
    return state.block == &block ? state.value : read_earlier(slot, block, shape);
  }

  /// Call it once the control flow is complete. It also resolves the function's aliases if it makes any, and says so.
  bool finish();

 private:
  class Resolver;

  /// The latest write, or stand-in.
  struct Slot {
    Block* block = nullptr;
    Def* value = nullptr;
    uint32_t write = kNoWrite;  ///< Its place in writes_.
  };
  struct Event {
    uint32_t slot;
    Block* block;
    Def* value;
  };
  static constexpr uint32_t kNoWrite = UINT32_MAX;

  Def* read_earlier(uint32_t slot, Block& block, Shape shape);

  Function& function_;
  Arena& scratch_;
  Vector<Slot> slots_;
  Vector<Event> writes_;  ///< The last of each slot in each block.
  Vector<Event> reads_;   ///< The stand-ins.
};

/// Restores dominance after control flow was rerouted: a def that no longer dominates a use reaches it through phis,
/// and is undefined on the new paths.
bool repair_ssa(Function& function);

}  // namespace spinir::nir
