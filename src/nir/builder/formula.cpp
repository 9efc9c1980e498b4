#include "nir/builder/formula.h"

namespace spinir::nir::formula {

Var Var::swizzled(std::initializer_list<unsigned> components) const {
  Swizzle chosen;
  unsigned count = 0;
  for (const unsigned component : components) chosen.set(count++, src_.swizzle[component]);
  return {*builder_, {src_.def, chosen, count}};
}

Var Formula::emit() const {
  if (kind_ == Kind::var) return *var_;
  assert(kind_ == Kind::op);
  const OpInfo& info = op_info(op_);
  std::array<AluSrc, 3> srcs;
  Builder* b = nullptr;
  unsigned open_bits = 0;
  for (unsigned i = 0; i < info.num_srcs; ++i) {
    if (operands_[i]->kind_ > Kind::op) continue;
    const Var operand = operands_[i]->emit();
    b = &operand.builder();
    srcs[i] = operand.src();
    if (info.srcs[i].bits == 0) open_bits = operand.bits();
  }
  assert(b && open_bits != 0);
  for (unsigned i = 0; i < info.num_srcs; ++i) {
    const Formula& literal = *operands_[i];
    const unsigned bits = info.srcs[i].bits != 0 ? info.srcs[i].bits : open_bits;
    if (literal.kind_ == Kind::number) srcs[i] = b->imm_float(bits, literal.number_);
    if (literal.kind_ == Kind::bits) srcs[i] = b->imm(bits, literal.bits_);
  }
  return {*b, b->alu(op_, std::span(srcs).first(info.num_srcs))};
}

Var dot(const Var& a, const Var& b) {
  Def* left = a.def();
  return {a.builder(), a.builder().fdot(left, b.def())};
}

Var polynomial(const Var& x, std::span<const double> coefficients) {
  Var sum = x.number(coefficients.back());
  for (size_t i = coefficients.size() - 1; i-- > 0;) sum = sum * x + coefficients[i];
  return sum;
}

Var with_sign_of(const Var& magnitude, const Var& x) { return magnitude | (x & sign_bit(x)); }

}  // namespace spinir::nir::formula
