#include "nir/analysis/known_bits.h"

#include <algorithm>

namespace spinir::nir {
namespace {

constexpr unsigned kDeepest = 5;

unsigned zeros_of(const Def& def, unsigned component, unsigned depth);

unsigned zeros_of_source(const Instr& alu, unsigned i, unsigned component, unsigned depth) {
  return zeros_of(*alu.src(i), alu.swizzle(i)[component], depth - 1);
}

unsigned zeros_of_counter(const Instr& phi, unsigned depth) {
  if (phi.num_srcs != 2 || phi.num_components() != 1) return 0;
  const Def& next = *phi.src(1);
  if (next.op != Op::iadd || (next.src(0) != &phi && next.src(1) != &phi)) return 0;
  return std::min(zeros_of(*phi.src(0), 0, depth - 1), zeros_of_source(next, next.src(0) == &phi ? 1 : 0, 0, depth));
}

unsigned zeros_of_result(const Instr& instr, unsigned component, unsigned depth) {
  const auto source = [&](unsigned i) { return zeros_of_source(instr, i, component, depth); };
  switch (instr.op) {
    case Op::phi: return zeros_of_counter(instr, depth);
    case Op::vec: return zeros_of_source(instr, component, 0, depth);
    case Op::mov:
    case Op::i2i:
    case Op::u2u:
    case Op::ineg: return source(0);
    case Op::iadd:
    case Op::isub:
    case Op::ior:
    case Op::ixor: return std::min(source(0), source(1));
    case Op::iand: return std::max(source(0), source(1));
    case Op::imul: return source(0) + source(1);
    case Op::ishl:
      if (instr.src(1)->op != Op::load_const) return source(0);
      return source(0) + instr.src(1)->value(instr.swizzle(1)[component]) % instr.bit_size();
    default: return 0;
  }
}

unsigned zeros_of(const Def& def, unsigned component, unsigned depth) {
  if (def.op == Op::load_const) return std::min<unsigned>(std::countr_zero(def.value(component)), def.bit_size());
  return depth == 0 ? 0 : std::min(zeros_of_result(def, component, depth), def.bit_size());
}

}  // namespace

unsigned known_trailing_zeros(const Def& def, unsigned component) { return zeros_of(def, component, kDeepest); }

}  // namespace spinir::nir
