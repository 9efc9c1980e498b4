// Determinants and inverses, by cofactors.

#include <bit>

#include "vtn/builtin.h"

namespace spinir::vtn {
namespace {

constexpr unsigned kLargest = 4;

// The determinants of a square matrix's parts, each emitted once. A part is a mask of columns and a mask of rows.
class Minors {
 public:
  /// The products of halves would overflow or cancel, so it computes in at least 32 bits.
  Minors(nir::Builder& b, const Value& matrix) : b_(b) {
    const Type* type = matrix.type;
    require(is_float(type->element->base) && type->num_children() == type->element->num_children() &&
                type->num_children() <= kLargest,
            "the operand must be a square matrix of floats, but its type is ", type);
    for (Def* column : matrix.defs()) columns_[size_++] = widened(Var(b, column)).def();
  }

  unsigned size() const { return size_; }
  Var determinant() { return of(all(), all()); }
  /// The cofactor, but for its sign.
  Var without(unsigned column, unsigned row) { return of(all() ^ 1U << column, all() ^ 1U << row); }

 private:
  unsigned all() const { return (1U << size()) - 1; }

  Var of(unsigned columns, unsigned rows) {
    if (std::has_single_bit(columns)) return element(std::countr_zero(columns), std::countr_zero(rows));
    Def*& known = known_[columns << kLargest | rows];
    if (!known) known = expand(columns, rows).def();
    return {b_, known};
  }

  Var expand(unsigned columns, unsigned rows) {
    // Leaving columns 0 and 1 or 2 and 3 lets the cofactors of a 4x4 matrix share twelve smaller minors. The column
    // is the first or the last of three, so the first term is positive.
    const bool along_last = std::popcount(columns) == 3 && (columns & 3) == 3;
    const unsigned column = along_last ? std::bit_width(columns) - 1 : std::countr_zero(columns);
    Var sum;
    unsigned terms = 0;
    for (unsigned row = 0; row < size(); ++row) {
      if ((rows >> row & 1) == 0) continue;
      const Var term = element(column, row) * of(columns ^ 1U << column, rows ^ 1U << row);
      sum = terms == 0 ? term : Var(Alu{terms % 2 == 0 ? Op::fadd : Op::fsub}(sum, term));
      ++terms;
    }
    return sum;
  }

  Var element(unsigned column, unsigned row) const { return {b_, {columns_[column], row}}; }

  nir::Builder& b_;
  std::array<Def*, kLargest> columns_{};
  unsigned size_ = 0;
  std::array<Def*, 1U << 2 * kLargest> known_{};
};

Def* narrowed(const Var& value, const Value& matrix) {
  const unsigned bits = matrix.defs()[0]->bit_size();
  return (value.bits() == bits ? value : value.converted(Op::f2f, bits)).def();
}

}  // namespace

void handle(Translator& t, spv::glsl::Determinant op) {
  const Value& matrix = t.of_kind(op.x(), TypeKind::matrix);
  Minors minors(t.b, matrix);
  t.define(op.result(), float_result(t, op), narrowed(minors.determinant(), matrix));
}

void handle(Translator& t, spv::glsl::MatrixInverse op) {
  const Value& matrix = t.of_kind(op.x(), TypeKind::matrix);
  t.require_same_type(matrix.type, t.type(op.result_type()));
  Minors minors(t.b, matrix);
  const Var scale = frcp(minors.determinant());
  const Var negated = -scale;
  std::array<Def*, kLargest> columns{};
  for (unsigned column = 0; column < minors.size(); ++column) {
    std::array<nir::AluSrc, kLargest> parts;
    for (unsigned row = 0; row < minors.size(); ++row)
      parts[row] = Var(minors.without(row, column) * ((row + column) % 2 == 0 ? scale : negated)).src();
    columns[column] = narrowed(Var(t.b, t.b.vec(std::span(parts).first(minors.size()))), matrix);
  }
  t.define(op, std::span(columns).first(minors.size()));
}

}  // namespace spinir::vtn
