// Finds the memory that a generic pointer is into when it comes through a phi. lower_explicit_io() sees the rest.
#include "backend/ptx/lowering.h"

namespace spinir::backend::ptx {

using namespace nir;

namespace {

/// Each round carries the facts around one more level of loops.
constexpr unsigned kMostRounds = 8;

/// Nothing while only null pointers have been seen, and Mode::generic for several modes or an unknown one.
using Origin = std::optional<Mode>;

bool is_generic(const Def& def) { return def.shape == Shape::pointer(Mode::generic); }

Origin join(Origin a, Origin b) { return !a ? b : !b || a == b ? a : Mode::generic; }

class SpaceInference {
 public:
  explicit SpaceInference(Function& function)
      : function_(function), scratch_(function.shader.memory()), origins_(function.num_instrs, &scratch_) {}

  bool run() {
    for (unsigned round = 0; propagate(); ++round) {
      if (round == kMostRounds) return false;
    }
    bool progress = false;
    for (Block& block : function_.blocks()) {
      for (Instr& phi : block.instrs()) {
        if (phi.op != Op::phi) break;
        const Mode mode = is_generic(phi) ? origins_[phi.index].value_or(Mode::generic) : Mode::generic;
        if (mode != Mode::global && mode != Mode::shared && mode != Mode::function_temp) continue;
        narrow(block, phi, mode);
        progress = true;
      }
    }
    if (progress) function_.resolve_aliases();
    return progress;
  }

 private:
  Origin origin_of(const Def* def) const { return is_generic(*def) ? origins_[def->index] : def->mode(); }

  Origin derive(const Instr& instr) const {
    if (instr.op == Op::null_ptr || instr.op == Op::undefined) return std::nullopt;
    if (instr.op == Op::mov || (instr.is_deref() && instr.num_srcs != 0)) return origin_of(instr.src(0));
    if (instr.op != Op::phi && instr.op != Op::bcsel) return Mode::generic;
    Origin origin;
    for (const Def* src : instr.srcs().subspan(instr.op == Op::bcsel ? 1 : 0)) origin = join(origin, origin_of(src));
    return origin;
  }

  bool propagate() {
    bool changed = false;
    for (const Block& block : function_.blocks()) {
      for (const Instr& instr : block.instrs()) {
        if (!is_generic(instr)) continue;
        const Origin origin = derive(instr);
        changed |= std::exchange(origins_[instr.index], origin) != origin;
      }
    }
    return changed;
  }

  void narrow(Block& block, Instr& phi, Mode mode) {
    const Type* byte = scalar_type(BaseType::uint8);
    Def* narrowed = function_.add_phi(block, Shape::pointer(mode), phi.num_srcs);
    for (uint32_t i = 0; i < phi.num_srcs; ++i) {
      Builder b(function_, Cursor::end_of(*block.preds()[i]));
      narrowed->srcs()[i] = b.deref_cast(resolve(phi.src(i)), byte, mode);
    }
    block.replace(&phi, Builder(function_, Cursor::after_phis(block)).deref_cast(narrowed, byte, Mode::generic));
  }

  Function& function_;
  Arena scratch_;
  Vector<Origin> origins_;
};

}  // namespace

bool infer_address_spaces(Shader& shader) {
  if (shader.environment != Environment::opencl) return false;
  bool progress = false;
  for (Function* function : shader.functions) progress |= SpaceInference(*function).run();
  return progress;
}

}  // namespace spinir::backend::ptx
