// Arithmetic, bit and relational instructions on scalars and vectors.
#include <limits>

#include "vtn/alu_rules.h"
#include "vtn/conversions.h"
#include "vtn/dispatch.h"

namespace spinir::vtn {
namespace {

/// Comparisons are how shaders look for NaN and infinity, so they do not assume that there are none, unless they are
/// told so themselves.
class SeesSpecialValues {
 public:
  explicit SeesSpecialValues(Translator& t) : b_(t.b), saved_(t.b.flags) {
    if (!t.explicit_fast_math) b_.flags &= ~(InstrFlags::nnan | InstrFlags::ninf);
  }
  SeesSpecialValues(const SeesSpecialValues&) = delete;
  SeesSpecialValues& operator=(const SeesSpecialValues&) = delete;
  ~SeesSpecialValues() { b_.flags = saved_; }

 private:
  nir::Builder& b_;
  InstrFlags saved_;
};

[[gnu::noinline]] Def* compare(Translator& t, const AluRule& rule, Def* a, Def* b) {
  const SeesSpecialValues guard(t);
  if (rule.swapped) std::swap(a, b);
  const Shape shape(1, a->num_components());
  Def* result = b ? t.b.elementwise(rule.op, shape, {a, b}) : t.b.elementwise(rule.op, shape, {a});
  return rule.inverted ? t.b.inot(result) : result;
}

[[gnu::noinline]] Def* on_matrices(Translator& t, const AluRule& rule, const Type* type, const Value& a,
                                   const Value* b) {
  require(rule.form == AluRule::plain, "the instruction does not apply to cooperative matrices");
  rule.check(type->element, type->element, nullptr);
  t.require_same_type(a.type, type);
  Def* result = t.temporary(type);
  if (b) {
    t.require_same_type(b->type, type);
    t.b.cmat_binary_op(result, a.def, b->def, {rule.op});
  } else {
    t.b.cmat_unary_op(result, a.def, {rule.op});
  }
  return result;
}

void define_boolean(Translator& t, spv::Instruction op, Def* result) {
  require(t.type(op.result_type_id())->base == BaseType::bool_, "the result type must be boolean");
  t.define(op, result);
}

// Signedness is the opcode's business, so only the shapes must agree.
Def* integer_like(Translator& t, Id id, const Type* type) {
  const Value& value = t.integer(id);
  require(is_integer(type->base) && value.type->shape == type->shape, "an operand of type ", value.type,
          " does not fit ", type);
  return value.def;
}

void define_pair(Translator& t, spv::IAddCarry op, Op low, Op high) {
  const Value& a = t.integer(op.operand_1());
  Def* b = integer_like(t, op.operand_2(), a.type);
  t.define(op, std::array{t.b.alu(low, {a.def, b}), t.b.alu(high, {a.def, b})});
}

}  // namespace

[[gnu::flatten]] void handle_by_rule(Translator& t, spv::Instruction op) {
  const AluRule& rule = alu_rule(op.opcode());
  if (rule.form == AluRule::none) [[unlikely]]
    unsupported(op.opcode(), " in a function");
  const auto operands = op.as<spv::IAdd>();
  const Type* type = t.type(operands.result_type());
  const Value& a = t.value(operands.operand_1());
  if (rule.form == AluRule::conversion) return t.define(operands.result(), type, convert(t, rule, type, a));
  const Value* b = op.size() > 4 ? &t.value(operands.operand_2()) : nullptr;
  if (type->is(TypeKind::cooperative_matrix)) [[unlikely]]
    return t.define(operands.result(), type, on_matrices(t, rule, type, a, b));

  rule.check(type, a.type, b ? b->type : nullptr);
  Def* result = nullptr;
  if (rule.form == AluRule::comparison) {
    result = compare(t, rule, a.def, b ? b->def : nullptr);
  } else if (b) {
    result = t.b.elementwise(rule.op, type->shape, {a.def, rule.form == AluRule::shift ? t.b.u2u(b->def, 32) : b->def});
  } else {
    result = t.b.elementwise(rule.op, type->shape, {a.def});
  }
  t.define(operands.result(), type, result);
}

void handle(Translator& t, spv::VectorTimesScalar op) {
  const Type* type = t.type(op.result_type());
  require(type->is(TypeKind::vector) && is_float(type->base), "the result type must be a vector of floats");
  Def* vector = t.value(op.vector(), type).def;
  t.define(op.result(), type, t.b.fmul(vector, t.value(op.scalar(), type->child(0)).def));
}

void handle(Translator& t, spv::Dot op) {
  const Type* type = t.type(op.result_type());
  const Value& a = t.vector(op.vector_1());
  Def* b = t.value(op.vector_2(), a.type).def;
  require(type == a.type->child(0) && (is_float(type->base) || type->base == BaseType::bfloat16),
          "the result must be the vectors' float component type");
  if (is_float(type->base)) return t.define(op.result(), type, t.b.fdot(a.def, b));
  Def* wide = t.b.bf2f(a.def);
  t.define(op.result(), type, t.b.f2bf(t.b.fdot(wide, t.b.bf2f(b))));
}

void handle(Translator& t, spv::FmaKHR op) {
  const Type* type = t.type(op.result_type());
  const Value& a = t.floating(op.operand_1());
  t.require_same_type(a.type, type);
  Def* b = t.value(op.operand_2(), type).def;
  Def* result = t.b.ffma(a.def, b, t.value(op.operand_3(), type).def);
  // Fusing is the point of the instruction, so nothing may split it again.
  result->flags &= ~(InstrFlags::contract | InstrFlags::reassoc);
  t.define(op.result(), type, result);
}

void handle(Translator& t, spv::IAddCarry op) { define_pair(t, op, Op::iadd, Op::uadd_carry); }
void handle(Translator& t, spv::ISubBorrow op) { define_pair(t, op.as<spv::IAddCarry>(), Op::isub, Op::usub_borrow); }
void handle(Translator& t, spv::UMulExtended op) { define_pair(t, op.as<spv::IAddCarry>(), Op::imul, Op::umul_high); }
void handle(Translator& t, spv::SMulExtended op) { define_pair(t, op.as<spv::IAddCarry>(), Op::imul, Op::imul_high); }

void handle(Translator& t, spv::BitFieldInsert op) {
  const Type* type = t.type(op.result_type());
  t.define(op.result(), type,
           t.b.alu(Op::bitfield_insert, {integer_like(t, op.base(), type), integer_like(t, op.insert(), type),
                                         t.uint32(op.offset()), t.uint32(op.count())}));
}

void handle(Translator& t, OneOf<spv::BitFieldSExtract, spv::BitFieldUExtract> op) {
  const Type* type = t.type(op.result_type());
  const Op extract = op.is<spv::BitFieldSExtract>() ? Op::ibitfield_extract : Op::ubitfield_extract;
  t.define(op.result(), type,
           t.b.alu(extract, {integer_like(t, op.base(), type), t.uint32(op.offset()), t.uint32(op.count())}));
}

void handle(Translator& t, spv::BitCount op) {
  const Type* type = t.type(op.result_type());
  require(type->is_scalar_or_vector() && is_integer(type->base), "the result type must be an integer");
  t.define(op.result(), type, t.b.u2u(t.b.bit_count(t.integer(op.base()).def), type->shape.bits));
}

void handle(Translator& t, OneOf<spv::Any, spv::All> op) {
  Def* vector = t.boolean(op.vector()).def;
  define_boolean(t, op, t.b.fold_components(op.is<spv::Any>() ? Op::ior : Op::iand, vector));
}

void handle(Translator& t, OneOf<spv::IsNan, spv::IsInf, spv::SignBitSet> op) {
  Def* x = t.floating(op.x()).def;
  const SeesSpecialValues guard(t);
  if (op.is<spv::IsNan>()) return define_boolean(t, op, t.b.fneu(x, x));
  if (op.is<spv::SignBitSet>()) return define_boolean(t, op, t.b.ilt(x, t.b.imm(x->bit_size(), 0)));
  Def* infinity = t.b.imm_float(x->bit_size(), std::numeric_limits<double>::infinity());
  define_boolean(t, op, t.b.feq(t.b.fabs(x), infinity));
}

void handle(Translator& t,
            OneOf<spv::FOrdNotEqual, spv::LessOrGreater, spv::FUnordEqual, spv::Ordered, spv::Unordered> op) {
  const Value& first = t.floating(op.operand_1());
  Def* a = first.def;
  Def* b = t.value(op.operand_2(), first.type).def;
  const SeesSpecialValues guard(t);
  const bool asks_order = op.is<spv::Ordered>() || op.is<spv::Unordered>();
  Def* result =
      asks_order ? t.b.alu(Op::iand, {t.b.feq(a, a), t.b.feq(b, b)}) : t.b.alu(Op::ior, {t.b.flt(a, b), t.b.flt(b, a)});
  define_boolean(t, op, op.is<spv::FUnordEqual>() || op.is<spv::Unordered>() ? t.b.inot(result) : result);
}

void handle(Translator& t, spv::AssumeTrueKHR op) { t.b.assume(t.condition(op.condition())); }

}  // namespace spinir::vtn
