#include "vtn/operands.h"

// The instructions that exist for cooperative matrices alone. Each result gets a temporary of its own.
namespace spinir::vtn {
namespace {

using nir::CmatFlags;
using enum nir::AttributeKey;
using Use = spv::CooperativeMatrixUse;

const Type* matrix_type(Translator& t, Id id) {
  const Type* type = t.type(id);
  require(type->is(TypeKind::cooperative_matrix), "%", id, " must be a cooperative matrix type, not ", type);
  return type;
}

const Value& matrix(Translator& t, Id id) { return t.of_kind(id, TypeKind::cooperative_matrix); }

/// What is open can only be judged once it is specialised.
void require_equal(const Type* a, nir::AttributeKey of_a, const Type* b, nir::AttributeKey of_b, uint64_t factor = 1) {
  const Constant* left = a->attribute(of_a);
  const Constant* right = b->attribute(of_b);
  require(left->is_open() || right->is_open() || left->value == factor * right->value, "the ", of_a, " of ", a, " (",
          left->value, ") and the ", of_b, " of ", b, " (", right->value, ") do not fit");
}

void require_use(const Type* type, Use wanted) {
  const Constant* found = type->attribute(use);
  require(found->is_open() || found->value == static_cast<uint32_t>(wanted), "the use of ", type, " must be ", wanted);
}

/// The operands that a load and a store have in common.
struct Memory {
  Memory(Translator& t, const Type* type, Id pointer_id, Id layout, Id stride_id, spv::Operands operands) {
    const Value& pointer = t.pointer(pointer_id);
    deref = t.deref(pointer, type->element);
    require(deref->type()->is_scalar_or_vector() && deref->type()->base != BaseType::bool_,
            "the pointer must point to a numeric scalar or vector, not to ", deref->type());
    if (const auto known = t.try_literal(layout); known > 1U) unsupported("cooperative matrix layout ", *known);
    column_major = t.uint32(layout);
    stride = stride_id != 0 ? t.uint32(stride_id) : t.b.imm32(0);
    how = t.memory_operands(operands, pointer);
  }

  Def* deref;
  Def* column_major;
  Def* stride;
  MemoryOperands how;
};

/// A function of scalars that returns an element.
nir::Function* element_function(Translator& t, Id id, const Type* type, std::span<const Shape> params) {
  nir::Function* function = t.callee(id);
  require(function->return_type == type->element, "%", id, " must return ", type->element);
  require(function->params.size() == params.size(), "%", id, " must take ", params.size(), " parameters");
  for (size_t i = 0; i < params.size(); ++i)
    require(function->params[i].type->shape == params[i], "parameter ", i, " of %", id, " must have shape ", params[i]);
  return function;
}

}  // namespace

void handle(Translator& t, spv::CooperativeMatrixLoadKHR op) {
  const Type* type = matrix_type(t, op.result_type());
  const auto [deref, column_major, stride, how] =
      Memory(t, type, op.pointer(), op.memory_layout(), op.stride(), op.memory_operand());
  Def* result = t.temporary(type);
  t.b.cmat_load(result, deref, column_major, stride, {how.access, how.align, how.scope});
  t.define(op, result);
}

void handle(Translator& t, spv::CooperativeMatrixStoreKHR op) {
  const Value& value = matrix(t, op.object());
  const auto [deref, column_major, stride, how] =
      Memory(t, value.type, op.pointer(), op.memory_layout(), op.stride(), op.memory_operand());
  require(deref->mode() == Mode::ssbo || deref->mode() == Mode::shared || deref->mode() == Mode::global ||
              deref->mode() == Mode::generic,
          "a cooperative matrix cannot be stored to ", deref->mode(), " memory");
  t.b.cmat_store(value.def, deref, column_major, stride, {how.access, how.align, how.scope});
}

void handle(Translator& t, spv::CooperativeMatrixLengthKHR op) {
  t.define(op, t.b.cmat_length(matrix_type(t, op.type())));
}

void handle(Translator& t, spv::CooperativeMatrixMulAddKHR op) {
  const Type* type = matrix_type(t, op.result_type());
  const Value& a = matrix(t, op.a());
  const Value& b = matrix(t, op.b());
  const Value& c = matrix(t, op.c());
  require_use(a.type, Use::MatrixAKHR);
  require_use(b.type, Use::MatrixBKHR);
  require_equal(a.type, columns, b.type, rows);
  for (const Type* sum : {c.type, type}) {
    require_use(sum, Use::MatrixAccumulatorKHR);
    require_equal(a.type, rows, sum, rows);
    require_equal(b.type, columns, sum, columns);
  }
  for (const Type* operand : {a.type, b.type, c.type}) require_equal(operand, scope, type, scope);

  // NIR's flags begin with SPIR-V's, in the same order.
  const auto flags = static_cast<uint32_t>(op.cooperative_matrix_operands().value_or(spv::CooperativeMatrixOperands{}));
  require(flags < static_cast<uint32_t>(CmatFlags::reduce_row), "unknown cooperative matrix operands");
  Def* result = t.temporary(type);
  t.b.cmat_muladd(result, a.def, b.def, c.def, {static_cast<CmatFlags>(flags)});
  t.define(op, result);
}

void handle(Translator& t, OneOf<spv::CooperativeMatrixConvertNV, spv::CooperativeMatrixTransposeNV> op) {
  const bool transposes = op.is<spv::CooperativeMatrixTransposeNV>();
  const Type* type = matrix_type(t, op.result_type());
  const Value& source = matrix(t, op.matrix());
  t.require_same_type(source.type->element, type->element);
  require_equal(source.type, scope, type, scope);
  require_equal(source.type, rows, type, transposes ? columns : rows);
  require_equal(source.type, columns, type, transposes ? rows : columns);
  Def* result = t.temporary(type);
  t.b.emit(transposes ? Op::cmat_transpose : Op::cmat_convert, {}, {result, source.def});
  t.define(op, result);
}

void handle(Translator& t, spv::CooperativeMatrixReduceNV op) {
  const Type* type = matrix_type(t, op.result_type());
  const Value& source = matrix(t, op.matrix());
  t.require_same_type(source.type->element, type->element);
  require_equal(source.type, scope, type, scope);
  const auto mask = static_cast<uint32_t>(op.reduce());
  require(mask >= 1 && mask <= 4, "a reduction is over rows, columns, both, or 2x2 squares");
  const auto flags = static_cast<CmatFlags>(mask * static_cast<uint32_t>(CmatFlags::reduce_row));
  const uint64_t factor = flags == CmatFlags::reduce_2x2 ? 2 : 1;
  if (!has(flags, CmatFlags::reduce_column)) require_equal(source.type, rows, type, rows, factor);
  if (!has(flags, CmatFlags::reduce_row)) require_equal(source.type, columns, type, columns, factor);

  const Shape element = type->element->shape;
  nir::Function* combine = element_function(t, op.combine_func(), type, std::array{element, element});
  Def* result = t.temporary(type);
  t.b.cmat_reduce(result, source.def, combine, {flags});
  t.define(op, result);
}

void handle(Translator& t, spv::CooperativeMatrixPerElementOpNV op) {
  const Type* type = matrix_type(t, op.result_type());
  Def* source = t.value(op.matrix(), type).def;
  Vector<Shape> params({32, 32, type->element->shape}, &t.scratch);
  Vector<Def*> arguments(&t.scratch);
  for (const Id id : op.operands()) {
    // Another matrix gives the function its element at the same place.
    const bool is_matrix = t.value(id).type->is(TypeKind::cooperative_matrix);
    const Value& argument = is_matrix ? t.value(id, type) : t.value(id);
    if (!is_matrix && !argument.type->is_leaf()) unsupported("an aggregate argument of a function of each element");
    params.push_back(is_matrix ? type->element->shape : argument.type->shape);
    arguments.push_back(argument.def);
  }
  nir::Function* function = element_function(t, op.func(), type, params);
  Def* result = t.temporary(type);
  t.b.cmat_per_element(result, source, arguments, function);
  t.define(op, result);
}

}  // namespace spinir::vtn
