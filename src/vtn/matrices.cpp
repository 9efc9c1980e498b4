// A matrix is a def for each column.
#include "vtn/declarations.h"

namespace spinir::vtn {
namespace {

constexpr unsigned kMostColumns = 4;

const Value& matrix(Translator& t, Id id) { return t.of_kind(id, TypeKind::matrix); }

unsigned rows(const Type* matrix) { return matrix->element->length.value; }

void require_vector(const Type* type, BaseType base, unsigned count) {
  require(type->is(TypeKind::vector) && type->base == base && type->length.value == count, type, " stands where ",
          nir::vector_type(base, count), " is needed");
}

// Defines the result, which must have these dimensions, with `column(i)` for each column.
template <class Column>
void define_matrix(Translator& t, spv::Instruction op, BaseType base, unsigned columns, unsigned height,
                   const Column& column) {
  const Type* type = t.type(op.result_type_id());
  require(type->is(TypeKind::matrix) && type->base == base && type->length.value == columns && rows(type) == height,
          "the operands do not fit the result type ", type);
  unsigned next = 0;
  t.define(op.result_id(), make_leaves(t, type, [&](const Type*) { return column(next++); }));
}

Def* times_vector(nir::Builder& b, std::span<Def* const> columns, Def* vector) {
  Def* sum = b.fmul(columns[0], {vector, 0});
  for (unsigned i = 1; i < columns.size(); ++i) {
    const bool may_fuse = has(b.flags, InstrFlags::contract);
    sum = may_fuse ? b.ffma(columns[i], {vector, i}, sum) : b.fadd(sum, b.fmul(columns[i], {vector, i}));
  }
  return sum;
}

}  // namespace

void handle(Translator& t, spv::Transpose op) {
  const Value& m = matrix(t, op.matrix());
  const unsigned count = m.type->length.value;
  define_matrix(t, op, m.type->base, rows(m.type), count, [&](unsigned row) {
    std::array<nir::AluSrc, kMostColumns> components;
    for (unsigned i = 0; i < count; ++i) components[i] = {m.leaves[i], row};
    return t.b.vec(std::span(components).first(count));
  });
}

void handle(Translator& t, spv::MatrixTimesScalar op) {
  const Type* type = t.type(op.result_type());
  if (type->is(TypeKind::cooperative_matrix)) {
    require(!is_encoded_float(type->element->base), "a matrix of ", type->element, " cannot be scaled");
    Def* source = t.value(op.matrix(), type).def;
    Def* scalar = t.value(op.scalar(), type->element).def;
    Def* result = t.temporary(type);
    t.b.cmat_scalar_op(result, source, scalar, {is_float(type->element->base) ? Op::fmul : Op::imul});
    return t.define(op.result(), type, result);
  }
  const Value& m = matrix(t, op.matrix());
  Def* scalar = t.value(op.scalar(), nir::scalar_type(m.type->base)).def;
  define_matrix(t, op, m.type->base, m.type->length.value, rows(m.type),
                [&](unsigned i) { return t.b.fmul(m.leaves[i], scalar); });
}

void handle(Translator& t, spv::VectorTimesMatrix op) {
  const Value& vector = t.value(op.vector());
  const Value& m = matrix(t, op.matrix());
  const unsigned count = m.type->length.value;
  require_vector(vector.type, m.type->base, rows(m.type));
  require_vector(t.type(op.result_type()), m.type->base, count);
  std::array<nir::AluSrc, kMostColumns> components;
  for (unsigned i = 0; i < count; ++i) components[i] = t.b.fdot(vector.def, m.leaves[i]);
  t.define(op, t.b.vec(std::span(components).first(count)));
}

void handle(Translator& t, spv::MatrixTimesVector op) {
  const Value& m = matrix(t, op.matrix());
  const Value& vector = t.value(op.vector());
  require_vector(vector.type, m.type->base, m.type->length.value);
  require_vector(t.type(op.result_type()), m.type->base, rows(m.type));
  t.define(op, times_vector(t.b, m.defs(), vector.def));
}

void handle(Translator& t, spv::MatrixTimesMatrix op) {
  const Value& left = matrix(t, op.left_matrix());
  const Value& right = matrix(t, op.right_matrix());
  require_vector(right.type->element, left.type->base, left.type->length.value);
  define_matrix(t, op, left.type->base, right.type->length.value, rows(left.type),
                [&](unsigned i) { return times_vector(t.b, left.defs(), right.leaves[i]); });
}

void handle(Translator& t, spv::OuterProduct op) {
  const Value& column = t.vector(op.vector_1());
  const Value& row = t.vector(op.vector_2());
  require(row.type->base == column.type->base, "the vectors must have one component type");
  define_matrix(t, op, column.type->base, row.type->length.value, column.type->length.value,
                [&](unsigned i) { return t.b.fmul(column.def, {row.def, i}); });
}

}  // namespace spinir::vtn
