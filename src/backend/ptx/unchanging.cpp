// Finds the loads that may go through the read-only cache, where the source says `restrict` and no more.
#include <numeric>

#include "backend/ptx/lowering.h"

namespace spinir::backend::ptx {

using namespace nir;

namespace {

/// Sets of pointers that may be based on each other.
class Families {
 public:
  Families(const Function& kernel, Arena& scratch)
      : heads_(scratch.array<uint32_t>(kernel.num_instrs)), may_change_(scratch.array<bool>(kernel.num_instrs)) {
    std::iota(heads_.begin(), heads_.end(), 0);
  }

  void join(const Def& a, const Def& b) {
    const uint32_t first = head(a);
    const uint32_t second = head(b);
    heads_[first] = second;
    may_change_[second] |= may_change_[first];
  }

  bool& may_change(const Def& pointer) { return may_change_[head(pointer)]; }

 private:
  uint32_t head(const Def& pointer) {
    uint32_t at = pointer.index;
    while (heads_[at] != at) at = heads_[at] = heads_[heads_[at]];
    return at;
  }

  std::span<uint32_t> heads_;
  std::span<bool> may_change_;
};

bool is_restrict_argument(const Function& kernel, const Instr& instr) {
  const auto* load = instr.try_as<LoadParam>();
  return load && has(kernel.params[load->param_idx()].decorations.access, Access::restrict);
}

bool is_plain_load(const Instr& instr) {
  return instr.op == Op::load_deref &&
         !has(index_of<Access>(instr, Index::access), Access::volatile_ | Access::coherent);
}

void visit(const Function& kernel, const Instr& instr, Families& families) {
  const bool passes_on = instr.is_deref() || instr.op == Op::phi || instr.op == Op::bcsel;
  bool has_base = is_restrict_argument(kernel, instr);
  for (const Def* src : instr.srcs()) {
    if (!src->shape.is_pointer()) continue;
    has_base |= passes_on;
    if (passes_on) families.join(instr, *src);
    if (!passes_on && !is_plain_load(instr)) families.may_change(*src) = true;
  }
  if (instr.shape.is_pointer() && !has_base) families.may_change(instr) = true;
}

}  // namespace

void mark_unchanging_loads(Shader& shader) {
  Function& kernel = *shader.entry_point().function;
  Arena scratch(shader.memory());
  Families families(kernel, scratch);
  // An argument may be loaded more than once.
  const std::span<const Instr*> arguments = scratch.array<const Instr*>(kernel.params.size());
  for (const Block& block : kernel.blocks()) {
    for (const Instr& instr : block.instrs()) {
      visit(kernel, instr, families);
      const auto* load = instr.try_as<LoadParam>();
      if (const Instr* other = load ? std::exchange(arguments[load->param_idx()], load) : nullptr)
        families.join(instr, *other);
    }
  }
  for (Block& block : kernel.blocks()) {
    for (Instr& instr : block.instrs()) {
      if (is_plain_load(instr) && instr.src(0)->mode() == Mode::global && !families.may_change(*instr.src(0)))
        *instr.find(Index::access) |= static_cast<uint32_t>(Access::readonly | Access::restrict);
    }
  }
}

}  // namespace spinir::backend::ptx
