// OpSpecConstantOp. Vectors are taken apart, so that only scalars are ever open.
#include <algorithm>

#include "spinir/nir/evaluate.h"
#include "vtn/alu_rules.h"
#include "vtn/declarations.h"

namespace spinir::vtn {
namespace {

using nir::ConstantKind;
using Elements = std::span<const Constant* const>;

class Evaluator {
 public:
  Evaluator(Translator& t, spv::SpecConstantOp op) : t_(t), type_(t.type(op.result_type())), operands_(op.opcode_()) {}

  const Constant* run() {
    const auto opcode = static_cast<spv::Op>(std::min<uint32_t>(operands_.next(), UINT16_MAX));
    const Constant* result = evaluate(opcode);
    t_.require_same_type(result->type, type_);
    return result;
  }

 private:
  const Constant* evaluate(spv::Op opcode) {
    switch (opcode) {
      case spv::Op::Select: return select();
      case spv::Op::VectorShuffle: return shuffle();
      case spv::Op::CompositeExtract: return extract(next());
      case spv::Op::CompositeInsert: {
        const Constant* object = next();
        return insert(next(), object);
      }
      case spv::Op::Bitcast: return bitcast(next());
      case spv::Op::ConvertPtrToU:
      case spv::Op::ConvertUToPtr:
      case spv::Op::PtrCastToGeneric:
      case spv::Op::GenericCastToPtr: return retype_address(next());
      case spv::Op::AccessChain:
      case spv::Op::InBoundsAccessChain: return access_chain(nullptr, false);
      case spv::Op::PtrAccessChain:
      case spv::Op::InBoundsPtrAccessChain: return access_chain(nullptr, true);
      case spv::Op::UntypedAccessChainKHR:
      case spv::Op::UntypedInBoundsAccessChainKHR: return access_chain(t_.type(operands_.next()), false);
      case spv::Op::UntypedPtrAccessChainKHR:
      case spv::Op::UntypedInBoundsPtrAccessChainKHR: return access_chain(t_.type(operands_.next()), true);
      default: return by_rule(opcode);
    }
  }

  const Constant* next() { return t_.constant(operands_.next()); }

  const Constant* component(const Constant* value, unsigned i) {
    return value->type->is(TypeKind::scalar) ? value : constant_element(t_, value, i);
  }

  const Constant* scalar(Op op, BaseType base, std::initializer_list<const Constant*> srcs) {
    for (const Constant* src : srcs) {
      if (src->kind == ConstantKind::address) unsupported("arithmetic on an address in OpSpecConstantOp");
    }
    Constant result{.type = nir::scalar_type(base), .kind = ConstantKind::expression, .op = op, .elements = srcs};
    result.value = nir::evaluate(result);
    const bool is_open = std::ranges::any_of(srcs, &Constant::is_open);
    return is_open ? t_.shader.add_constant(result) : t_.shader.scalar_constant(base, result.value);
  }

  const Constant* unsigned_number(const Constant* value, unsigned bits) {
    return value->type->shape.bits == bits ? value : scalar(Op::u2u, nir::integer_type(bits), {value});
  }

  // The result, from `make(i)` for each component.
  template <class Make>
  const Constant* per_component(const Make& make) {
    require(type_->is_scalar_or_vector(), "the result type cannot be ", type_);
    if (type_->is(TypeKind::scalar)) return make(0);
    std::array<const Constant*, nir::kMaxComponents> parts{};
    for (unsigned i = 0; i < type_->length.value; ++i) parts[i] = make(i);
    return t_.shader.add_constant(
        {.type = type_, .kind = ConstantKind::composite, .elements = Elements(parts).first(type_->length.value)});
  }

  const Constant* by_rule(spv::Op opcode) {
    const AluRule& rule = alu_rule(opcode);
    if (rule.form == AluRule::none) unsupported(opcode, " in OpSpecConstantOp");
    const Constant* a = next();
    const Constant* b = nir::op_info(rule.op).num_srcs == 2 ? next() : nullptr;
    rule.check(type_, a->type, b ? b->type : nullptr);
    if (rule.swapped) std::swap(a, b);
    return per_component([&](unsigned i) {
      if (rule.form == AluRule::conversion) return convert(rule.op, component(a, i));
      if (!b) return scalar(rule.op, type_->base, {component(a, i)});
      const Constant* second = rule.form == AluRule::shift ? unsigned_number(component(b, i), 32) : component(b, i);
      const Constant* result = scalar(rule.op, type_->base, {component(a, i), second});
      return rule.inverted ? scalar(Op::inot, type_->base, {result}) : result;
    });
  }

  const Constant* convert(Op op, const Constant* value) {
    if (is_encoded_float(value->type->base)) value = scalar(widening_op(value->type->base), BaseType::float32, {value});
    if (!is_encoded_float(type_->base)) return scalar(op, type_->base, {value});
    if (op != Op::f2f) value = scalar(op, BaseType::float64, {value});
    return scalar(narrowing_op(type_->base), type_->base, {value});
  }

  const Constant* select() {
    const Constant* condition = next();
    const Constant* a = next();
    const Constant* b = next();
    const bool is_scalar = condition->type->is(TypeKind::scalar);
    require(condition->type->base == BaseType::bool_ &&
                (is_scalar || condition->type->shape.components == type_->shape.components),
            "the condition does not fit the result type");
    t_.require_same_type(a->type, type_);
    t_.require_same_type(b->type, type_);
    if (is_scalar && !condition->is_open()) return condition->value != 0 ? a : b;
    if (!type_->is_scalar_or_vector()) unsupported("leaving the condition of a selection of ", type_, " open");
    return per_component([&](unsigned i) {
      return scalar(Op::bcsel, type_->base, {component(condition, i), component(a, i), component(b, i)});
    });
  }

  const Constant* shuffle() {
    const Constant* a = next();
    const Constant* b = next();
    require(a->type->is(TypeKind::vector) && b->type->is(TypeKind::vector) && a->type->base == type_->base &&
                b->type->base == type_->base,
            "the operands must be vectors of the result's component type");
    const uint32_t count = a->type->length.value;
    return per_component([&](unsigned) {
      const uint32_t index = operands_.next();
      if (index == UINT32_MAX) return t_.shader.scalar_constant(type_->base, 0);
      require(index < count + b->type->length.value, "component ", index, " is out of range");
      return index < count ? component(a, index) : component(b, index - count);
    });
  }

  uint32_t next_index(const Type* type) {
    const uint32_t index = operands_.next();
    require((type->is_indexable() || type->is(TypeKind::struct_)) && index < type->num_children(), type,
            " has no part ", index);
    return index;
  }

  const Constant* extract(const Constant* whole) {
    while (!operands_.empty()) whole = constant_element(t_, whole, next_index(whole->type));
    return whole;
  }

  const Constant* insert(const Constant* whole, const Constant* object) {
    if (operands_.empty()) {
      t_.require_same_type(object->type, whole->type);
      return object;
    }
    const uint32_t index = next_index(whole->type);
    const auto elements = t_.scratch.array<const Constant*>(whole->type->num_children());
    for (uint32_t i = 0; i < elements.size(); ++i) elements[i] = constant_element(t_, whole, i);
    elements[index] = insert(elements[index], object);
    return t_.shader.add_constant({.type = whole->type, .kind = ConstantKind::composite, .elements = elements});
  }

  const Constant* bitcast(const Constant* value) {
    const Shape from = value->type->shape;
    const Shape to = type_->shape;
    if (from.is_pointer() || to.is_pointer()) return retype_address(value);
    require(from.bits > 1 && to.bits > 1 && from.bits * from.components == to.bits * to.components,
            "the types must be numbers of one size");
    const BaseType word = nir::integer_type(std::max(from.bits, to.bits));
    const auto shifted = [&](Op op, const Constant* bits, unsigned by) {
      return scalar(op, word, {unsigned_number(bits, bit_size(word)), t_.shader.scalar_constant(BaseType::uint32, by)});
    };
    return per_component([&](unsigned i) {
      const unsigned start = i * to.bits;
      const Constant* bits = component(value, start / from.bits);
      if (from.bits != to.bits) bits = shifted(Op::ushr, bits, start % from.bits);
      for (unsigned at = from.bits; at < to.bits; at += from.bits)
        bits = scalar(Op::ior, word, {bits, shifted(Op::ishl, component(value, (start + at) / from.bits), at)});
      return scalar(Op::mov, type_->base, {unsigned_number(bits, to.bits)});
    });
  }

  const Constant* retype_address(const Constant* value, uint64_t offset = 0) {
    const auto holds_address = [](const Type* type) {
      return type->is(TypeKind::pointer) || (type->is(TypeKind::scalar) && is_integer(type->base));
    };
    require(holds_address(value->type) && holds_address(type_), "the types must be pointers or integers");
    if (value->is_open()) unsupported("leaving an address open");
    const unsigned bits = type_->is(TypeKind::pointer) ? t_.types.pointer_bits : type_->shape.bits;
    Constant result{.type = type_, .value = (value->value + offset) & nir::bit_mask(bits), .variable = value->variable};
    if (result.variable) {
      result.kind = ConstantKind::address;
      require(!type_->is(TypeKind::pointer) || type_->mode == result.variable->mode || type_->mode == Mode::generic,
              "the storage class is not that of the variable");
    } else if (result.value == 0 && type_->is(TypeKind::pointer)) {
      result.kind = ConstantKind::zero;
    }
    return t_.shader.add_constant(result);
  }

  int64_t next_signed() {
    const Constant* index = next();
    require(index->type->is(TypeKind::scalar) && is_integer(index->type->base), "an index must be an integer");
    if (index->kind != ConstantKind::scalar) unsupported("leaving an index of a constant address open");
    return nir::sign_extend(index->value, index->type->shape.bits);
  }

  const Constant* access_chain(const Type* type, bool has_element) {
    const Constant* base = next();
    if (!type) type = base->type->element;
    require(base->type->is(TypeKind::pointer) && type, "the base must be a typed pointer");
    uint64_t offset = 0;
    if (has_element)
      offset = next_signed() * uint64_t{base->type->stride.value != 0 ? base->type->stride.value : type->size};
    while (!operands_.empty()) {
      const auto index = static_cast<uint64_t>(next_signed());
      const bool is_member = type->is(TypeKind::struct_) && index < type->members.size();
      require(is_member || type->is_indexable(), type, " has no part ", index);
      offset += is_member ? type->child_offset(index) : index * type->step();
      type = type->child(index);
    }
    return retype_address(base, offset);
  }

  Translator& t_;
  const Type* type_;
  spv::Operands operands_;
};

}  // namespace

const Constant* evaluate_spec_constant_op(Translator& t, spv::SpecConstantOp op) {
  for (const auto kind : {spv::Decoration::FPRoundingMode, spv::Decoration::SaturatedConversion,
                          spv::Decoration::SaturatedToLargestFloat8NormalConversionEXT}) {
    if (t.module.find(op.result(), kind)) unsupported(kind, " on OpSpecConstantOp");
  }
  return Evaluator(t, op).run();
}

}  // namespace spinir::vtn
