// a * b + c * d + e takes a product, a fused one and a sum. Begun from e, it takes two fused products.
#include "backend/ptx/lowering.h"
#include "spinir/nir/rewrite.h"

namespace spinir::backend::ptx {

using namespace nir;

namespace {

constexpr unsigned kDeepest = 8;

class SumOrder {
 public:
  explicit SumOrder(Function& function)
      : scratch_(function.shader.memory()), facts_(scratch_.array<Facts>(function.num_instrs)), products_(&scratch_) {
    for (const Block& block : function.blocks()) {
      for (const Instr& instr : block.instrs()) {
        facts_[instr.index].block = &block;
        for (const Def* src : instr.srcs()) ++facts_[src->index].uses;
      }
      if (block.operand) ++facts_[block.operand->index].uses;
    }
  }

  Def* reorder(Builder& b, const Instr& sum) {
    for (unsigned side = 0; side < 2 && is_free(sum, Op::fadd); ++side) {
      products_.clear();
      if (sum.src(side)->op != Op::fadd || !collect(*sum.src(side), *b.cursor.block, kDeepest)) continue;
      if (sum.src(1 - side)->op == Op::fmul) continue;
      AluSrc total = AluSrc::of(sum, 1 - side);
      for (Def* product : products_) total = b.fadd(product, total);
      return total.def;
    }
    return nullptr;
  }

 private:
  struct Facts {
    const Block* block;
    uint32_t uses;
  };

  static bool is_free(const Instr& instr, Op op) {
    return instr.op == op && instr.rounding <= Rounding::rtne &&
           has_all(instr.flags, InstrFlags::contract | InstrFlags::reassoc);
  }

  /// Whether a value is nothing but products, and serves nothing else.
  bool collect(Def& def, const Block& block, unsigned depth) {
    if (def.index >= facts_.size() || facts_[def.index].uses != 1 || facts_[def.index].block != &block) return false;
    if (is_free(def, Op::fmul)) {
      products_.push_back(&def);
      return true;
    }
    return depth != 0 && is_free(def, Op::fadd) && collect(*def.src(0), block, depth - 1) &&
           collect(*def.src(1), block, depth - 1);
  }

  Arena scratch_;
  std::span<Facts> facts_;
  Vector<Def*> products_;
};

}  // namespace

bool reorder_sums(Shader& shader) {
  bool progress = false;
  for (Function* function : shader.functions) {
    SumOrder order(*function);
    progress |= rewrite(*function, [&](Builder& b, Instr& instr) -> Def* { return order.reorder(b, instr); });
  }
  return progress;
}

}  // namespace spinir::backend::ptx
