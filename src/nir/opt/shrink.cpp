#include <bit>

#include "nir/opt/alias.h"
#include "nir/opt/passes.h"

namespace spinir::nir::opt {
namespace {

// The components that `lanes` names, in order.
Swizzle listed(Lanes lanes) {
  Swizzle swizzle;
  for (unsigned i = 0; lanes != 0; lanes &= lanes - 1) swizzle.set(i++, std::countr_zero(lanes));
  return swizzle;
}

/// Only ALU ops and phis use parts of a def, so only they need to learn where its components went.
class Shrinker {
 public:
  Shrinker(Optimizer& optimizer, Function& function, std::span<Lanes> live)
      : function_(function), live_(live), phis_(&optimizer.scratch) {}

  void run() {
    for (Block& block : function_.blocks()) {
      for (Instr& instr : block.instrs()) visit(block, instr);
      if (block.operand) block.operand = resolve(block.operand);
    }
    for (const Phi& phi : phis_) complete(phi);
  }

 private:
  struct Phi {
    Instr* instr;
    Block* block;
    Lanes lanes;
  };

  // From here on, `live_` has the components that a visited instruction has kept.
  void visit(Block& block, Instr& instr) {
    Lanes& live = live_[instr.index];
    const Lanes lanes = live & lanes_of(instr.shape);
    const bool is_partial = lanes != lanes_of(instr.shape);
    const bool shrinks = is_partial && (is_lanewise(instr) || can_narrow_load(instr, lanes));
    live = shrinks ? lanes : kAllLanes;
    if (shrinks) instr.shape.components = std::popcount(lanes);

    if (instr.op == Op::phi) {
      phis_.push_back({&instr, &block, lanes});
    } else if (instr.kind() == OpKind::alu) {
      if (shrinks) narrow_alu(instr, listed(lanes));
      for (unsigned i = 0; i < instr.num_srcs; ++i) follow(instr, i);
      if (is_identity_mov(instr)) replace(block, instr, instr.src(0));
    } else {
      resolve_srcs(instr);
      if (shrinks) narrow_load(block, instr, std::countr_zero(lanes));
    }
  }

  static void narrow_alu(Instr& alu, Swizzle kept) {
    const unsigned count = alu.num_components();
    if (alu.op != Op::vec) {
      for (uint64_t& swizzle : alu.payload()) swizzle = compose({swizzle}, kept, count).nibbles;
      return;
    }
    const std::span<uint64_t> swizzles = alu.payload();
    for (unsigned i = 0; i < count; ++i) alu.srcs()[i] = alu.src(kept[i]);
    alu.num_srcs = alu.payload_words = count;
    for (unsigned i = 0; i < count; ++i) alu.payload()[i] = swizzles[kept[i]];
    if (count == 1) alu.op = Op::mov;
  }

  void narrow_load(Block& block, Instr& load, unsigned component) {
    Def* vector = load.src(0);
    load.srcs()[0] = builder_at(function_, block, load).deref_child(vector, component);
    load.src(0)->flags |= vector->flags & InstrFlags::non_uniform;
    uint32_t& align = *load.find(Index::align);
    if (align != 0) align = 1U << std::countr_zero(align | vector->type()->child_offset(component));
  }

  // Where the components that `swizzle` picks from `def` are now.
  Swizzle moved(const Def& def, Swizzle swizzle, unsigned count) const {
    const Lanes kept = live_[def.index];
    if ((kept & (kept + 1)) == 0) return swizzle;
    for (unsigned i = 0; i < count; ++i) swizzle.set(i, std::popcount(kept & bit_mask(swizzle[i])));
    return swizzle;
  }

  void follow(Instr& alu, unsigned i) {
    alu.payload()[i] = moved(*alu.src(i), alu.swizzle(i), alu.components_read(i)).nibbles;
    alu.srcs()[i] = resolve(alu.src(i));
  }

  void complete(const Phi& phi) {
    const unsigned count = phi.instr->num_components();
    for (unsigned i = 0; i < phi.instr->num_srcs; ++i) {
      Def*& src = phi.instr->srcs()[i];
      const Swizzle swizzle = moved(*src, listed(phi.lanes), count);
      src = Builder(function_, Cursor::end_of(*phi.block->preds()[i])).swizzle({resolve(src), swizzle, count});
    }
  }

  Function& function_;
  std::span<Lanes> live_;
  Vector<Phi> phis_;
};

}  // namespace

bool can_narrow_load(const Instr& load, Lanes live) {
  constexpr Modes kNarrowed = kConstantModes | modes_of(Mode::system, Mode::ssbo, Mode::shared, Mode::global);
  return load.op == Op::load_deref && std::has_single_bit(live) && (modes_of(load.src(0)->mode()) & kNarrowed) != 0;
}

void shrink_vectors(Optimizer& optimizer, Function& function, std::span<Lanes> live) {
  Shrinker(optimizer, function, live).run();
  optimizer.changed = true;
}

}  // namespace spinir::nir::opt
