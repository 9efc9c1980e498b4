#include "vtn/conversions.h"

namespace spinir::vtn {
namespace {

using nir::AttributeKey;

Def* saturate(nir::Builder& b, Def* x, bool from_signed, unsigned bits, bool to_signed) {
  const unsigned from = x->bit_size();
  const uint64_t highest = nir::bit_mask(to_signed ? bits - 1 : bits);
  if (from_signed && (!to_signed || bits < from)) x = b.imax(x, b.imm(from, to_signed ? ~highest : 0));
  if (highest < nir::bit_mask(from_signed ? from - 1 : from))
    x = b.alu(from_signed ? Op::imin : Op::umin, {x, b.imm(from, highest)});
  return b.convert(from_signed ? Op::i2i : Op::u2u, x, bits);
}

// Rounds to odd, so that rounding again to a narrower format gives what one rounding would.
Def* integer_to_sticky_float(nir::Builder& b, Op op, Def* x) {
  Def* truncated = b.convert(op, x, 32);
  truncated->rounding = nir::Rounding::rtz;
  Def* back = b.convert(op == Op::i2f ? Op::f2i : Op::f2u, truncated, x->bit_size());
  return b.ior(truncated, b.b2i(b.ine(back, x), 32));
}

void require_same_dimensions(const Type* a, const Type* b) {
  require(a->is(TypeKind::cooperative_matrix) && b->is(TypeKind::cooperative_matrix),
          "both types must be cooperative matrices");
  for (const AttributeKey key : {AttributeKey::rows, AttributeKey::columns, AttributeKey::scope})
    require(a->attribute(key)->value == b->attribute(key)->value, "the matrices differ in their ", key);
}

Def* convert_matrix(Translator& t, const AluRule& rule, const Type* to, const Value& from) {
  require_same_dimensions(to, from.type);
  rule.check(to->element, from.type->element, nullptr);
  nir::CmatFlags flags = t.saturates ? nir::CmatFlags::saturate : nir::CmatFlags::none;
  if (rule.op == Op::i2f || rule.op == Op::i2i) flags |= nir::CmatFlags::a_signed;
  if (rule.op == Op::f2i || rule.op == Op::i2i) flags |= nir::CmatFlags::result_signed;
  Def* result = t.temporary(to);
  t.b.cmat_convert(result, from.def, {flags});
  return result;
}

bool is_number(const Type* type) { return type->is_scalar_or_vector() && type->base != BaseType::bool_; }
unsigned total_bits(const Type* type) { return type->shape.bits * type->shape.components; }

Def* bitcast_pointer(Translator& t, const Type* to, const Value& from) {
  if (to->is(TypeKind::pointer) && from.type->is(TypeKind::pointer)) {
    require(to->mode == from.type->mode, "a bitcast cannot change a pointer's storage class");
    return to->element ? t.b.deref_cast(from.def, to->element) : from.def;
  }
  const Type* number = to->is(TypeKind::pointer) ? from.type : to;
  require(is_number(number) && is_integer(number->base) && total_bits(number) == t.types.pointer_bits,
          "a pointer can only be cast to or from integers of its own size");
  if (number == to) return t.b.bitcast(t.b.ptr_to_int(t.types.pointer_bits, from.def), to->shape.bits);
  return t.b.int_to_ptr(to->shape, t.b.bitcast(from.def, t.types.pointer_bits));
}

}  // namespace

Def* convert(Translator& t, const AluRule& rule, const Type* to, const Value& from) {
  if (to->is(TypeKind::cooperative_matrix)) [[unlikely]]
    return convert_matrix(t, rule, to, from);
  rule.check(to, from.type, nullptr);
  const unsigned bits = to->shape.bits;
  if (t.saturates && (rule.op == Op::i2i || rule.op == Op::u2u))
    return saturate(t.b, from.def, rule.op == Op::i2i, bits, rule.op == Op::i2i);

  Def* x = is_encoded_float(from.type->base) ? t.b.alu(widening_op(from.type->base), {from.def}) : from.def;
  if (is_encoded_float(to->base)) {
    x = t.b.alu(narrowing_op(to->base), {rule.op == Op::f2f ? x : integer_to_sticky_float(t.b, rule.op, x)});
  } else {
    x = t.b.convert(rule.op, x, bits);
  }
  if (t.saturates && x != from.def) x->flags |= x->info().flags & InstrFlags::saturate;
  return x;
}

void handle(Translator& t, OneOf<spv::SatConvertSToU, spv::SatConvertUToS> op) {
  const Type* type = t.type(op.result_type());
  const Value& from = t.value(op.signed_value());
  alu_rule(spv::Op::UConvert).check(type, from.type, nullptr);
  const bool from_signed = op.is<spv::SatConvertSToU>();
  t.define(op.result(), type, saturate(t.b, from.def, from_signed, type->shape.bits, !from_signed));
}

void handle(Translator& t, spv::Bitcast op) {
  const Type* to = t.type(op.result_type());
  const Value& from = t.value(op.operand());
  if (to->is(TypeKind::pointer) || from.type->is(TypeKind::pointer))
    return t.define(op.result(), Value(to, bitcast_pointer(t, to, from), from.access));
  if (to->is(TypeKind::cooperative_matrix)) {
    require_same_dimensions(to, from.type);
    require(to->element->shape == from.type->element->shape, "the matrices' components differ in size");
    Def* result = t.temporary(to);
    t.b.cmat_bitcast(result, from.def);
    return t.define(op.result(), to, result);
  }
  require(is_number(to) && is_number(from.type) && total_bits(to) == total_bits(from.type), from.type,
          " cannot be cast to ", to);
  t.define(op.result(), to, t.b.bitcast(from.def, to->shape.bits));
}

}  // namespace spinir::vtn
