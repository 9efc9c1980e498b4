// The instructions that do the work of several ALU ops, or of one that would have to be expanded.
#include "backend/ptx/lowering.h"
#include "backend/ptx/native.h"
#include "nir/lower/scalarize.h"
#include "spinir/nir/rewrite.h"

namespace spinir::backend::ptx {

using namespace nir;

namespace {

AluSrc slice(AluSrc whole, unsigned first, unsigned count) {
  return {whole.def, {whole.swizzle.nibbles >> (4 * first)}, count};
}

/// What `outer` picks from the source of a lanewise op.
AluSrc source_through(AluSrc outer, unsigned i) {
  AluSrc inner = outer;
  inner.def = outer.def->src(i);
  for (unsigned k = 0; k < outer.count; ++k) inner.swizzle.set(k, outer.def->swizzle(i)[outer.swizzle[k]]);
  return inner;
}

class Selector {
 public:
  Selector(Builder& b, Natives& natives, uint32_t sm) : b_(b), natives_(natives), sm_(sm) {}

  Def* select(const Instr& alu) {
    if (alu.op == Op::iadd && alu.shape == Shape(32)) return select_dot(alu);
    if (alu.op == Op::urol && alu.bit_size() == 32) return for_each_lane(alu, "shf.l.wrap.b32 %0, %1, %1, %2");
    if (alu.op == Op::iadd_sat && alu.bit_size() == 32) return for_each_lane(alu, "add.sat.s32 %0, %1, %2");
    if (alu.op == Op::isub_sat && alu.bit_size() == 32) return for_each_lane(alu, "sub.sat.s32 %0, %1, %2");
    if (alu.rounding > Rounding::rtne || has(alu.flags, InstrFlags::flush_denorms)) return nullptr;
    if (alu.op == Op::f2bf && alu.src(0)->bit_size() == 32 && sm_ >= kAmpere)
      return for_each_lane(alu, "cvt.rn.bf16.f32 %0, %1");
    if (is_dot(alu.op) && alu.bit_size() == 16)
      return b_.fold_components(Op::fadd, b_.fmul(AluSrc::of(alu, 0), AluSrc::of(alu, 1)));
    const std::string name = alu.bit_size() == 16 ? half_instruction(alu) : "";
    return name.empty() ? nullptr : select_halves(alu, name);
  }

 private:
  template <class Operand>
  Def* apply(const Instr& alu, std::string_view text, Shape shape, const Operand& operand) {
    if (alu.num_srcs == 1) return natives_.emit(b_, text, shape, {operand(0)});
    if (alu.num_srcs == 2) return natives_.emit(b_, text, shape, {operand(0), operand(1)});
    return natives_.emit(b_, text, shape, {operand(0), operand(1), operand(2)});
  }

  Def* for_lane(const Instr& alu, std::string_view text, unsigned lane) {
    return apply(alu, text, alu.bit_size(), [&](unsigned i) { return b_.swizzle(slice(AluSrc::of(alu, i), lane, 1)); });
  }

  Def* for_each_lane(const Instr& alu, std::string_view text) {
    return make_vector(b_, alu.num_components(), [&](unsigned lane) { return for_lane(alu, text, lane); });
  }

  std::string half_instruction(const Instr& alu) const {
    const std::string_view rounding = has(alu.flags, InstrFlags::contract) ? "" : ".rn";
    switch (alu.op) {
      case Op::fadd: return concat("add", rounding);
      case Op::fsub: return concat("sub", rounding);
      case Op::fmul: return concat("mul", rounding);
      case Op::ffma: return "fma.rn";
      case Op::fmin: return sm_ >= kAmpere ? "min" : "";
      case Op::fmax: return sm_ >= kAmpere ? "max" : "";
      default: return "";
    }
  }

  // Arithmetic gets these two for free, and cannot tell that they may change a NaN.
  Def* packed_halves(AluSrc pair) {
    const Op op = pair.def->op;
    if (op != Op::fneg && op != Op::fabs) return b_.pack_32_2x16(pair);
    Def* plain = b_.pack_32_2x16(source_through(pair, 0));
    return natives_.emit(b_, op == Op::fneg ? "neg.f16x2 %0, %1" : "abs.f16x2 %0, %1", 32, {plain});
  }

  Def* select_halves(const Instr& alu, std::string_view name) {
    const std::string_view operands = alu.num_srcs == 2 ? " %0, %1, %2" : " %0, %1, %2, %3";
    std::array<AluSrc, kMaxComponents> parts;
    unsigned lane = 0;
    for (; lane + 1 < alu.num_components(); lane += 2) {
      const auto operand = [&](unsigned i) { return packed_halves(slice(AluSrc::of(alu, i), lane, 2)); };
      Def* pair = b_.unpack_32_2x16(apply(alu, concat(name, ".f16x2", operands), 32, operand));
      parts[lane] = {pair, 0};
      parts[lane + 1] = {pair, 1};
    }
    if (lane < alu.num_components()) parts[lane] = for_lane(alu, concat(name, ".f16", operands), lane);
    return b_.vec(std::span(parts).first(alu.num_components()));
  }

  /// Whether a scalar is a sum of components of `product`, which it finds, and adds a bit to `lanes` for each.
  static bool sums_products(AluSrc term, unsigned depth, Def*& product, uint32_t& lanes) {
    if (term.def->op == Op::iadd && term.def->num_components() == 1 && depth != 0) {
      return sums_products(AluSrc::of(*term.def, 0), depth - 1, product, lanes) &&
             sums_products(AluSrc::of(*term.def, 1), depth - 1, product, lanes);
    }
    if (term.def->op != Op::imul || term.def->num_components() != 4 || (product && product != term.def)) return false;
    product = term.def;
    const uint32_t lane = 1U << term.swizzle[0];
    return (std::exchange(lanes, lanes | lane) & lane) == 0;
  }

  static bool extends_bytes(const Def& def) {
    return (def.op == Op::i2i || def.op == Op::u2u) && def.src(0)->bit_size() == 8;
  }

  Def* packed_bytes(const Def& product, unsigned i) {
    const AluSrc bytes = source_through(AluSrc::of(product, i), 0);
    const bool is_whole = bytes.def->op == Op::unpack_32_4x8 && bytes.swizzle.first(4) == Swizzle::identity().first(4);
    if (is_whole) return b_.swizzle(AluSrc::of(*bytes.def, 0));
    Def* halves = b_.vec({b_.pack_16_2x8(slice(bytes, 0, 2)), b_.pack_16_2x8(slice(bytes, 2, 2))});
    return b_.pack_32_2x16(halves);
  }

  // ptxas takes a following addition into the accumulator.
  Def* select_dot(const Instr& sum) {
    Def* product = nullptr;
    uint32_t lanes = 0;
    if (!sums_products(const_cast<Instr*>(&sum), 3, product, lanes) || lanes != 0xf) return nullptr;
    if (!extends_bytes(*product->src(0)) || !extends_bytes(*product->src(1))) return nullptr;
    const auto type = [&](unsigned i) { return product->src(i)->op == Op::i2i ? ".s32" : ".u32"; };
    return natives_.emit(b_, concat("dp4a", type(0), type(1), " %0, %1, %2, 0"), 32,
                         {packed_bytes(*product, 0), packed_bytes(*product, 1)});
  }

  Builder& b_;
  Natives& natives_;
  uint32_t sm_;
};

}  // namespace

void select_instructions(Shader& shader, uint32_t sm) {
  Natives natives(shader);
  const auto select = [&](Builder& b, Instr& instr) -> Def* {
    return instr.kind() == OpKind::alu ? Selector(b, natives, sm).select(instr) : nullptr;
  };
  // The second time is for the products and sums that dot products have become.
  if (rewrite(shader, select)) rewrite(shader, select);
}

}  // namespace spinir::backend::ptx
