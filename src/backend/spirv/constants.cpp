#include <algorithm>

#include "backend/spirv/alu_rules.h"
#include "backend/spirv/declarations.h"

namespace spinir::backend::spirv {
namespace {

using nir::ConstantKind;

// The most parts that fit in one instruction.
constexpr uint32_t kMostConstituents = 0xffff - 3;

bool is_open(Id value) {
  return (value->op >= spv::Op::SpecConstantTrue && value->op <= spv::Op::SpecConstantOp) ||
         value->is(spv::Op::ConstantSizeOfEXT) || value->is(spv::Op::SpecConstantCompositeReplicateEXT);
}

// A narrow signed literal is sign-extended to its word.
void add_literal(OperandList& operands, BaseType base, uint64_t bits) {
  operands.add(is_signed(base) ? static_cast<uint64_t>(nir::sign_extend(bits, bit_size(base))) : bits);
  if (bit_size(base) == 64) operands.add(bits >> 32);
}

// What OpSpecConstantOp may do under the Shader capability.
bool is_allowed_in_constant(spv::Op op) {
  using enum spv::Op;
  constexpr std::array kOthers = {SConvert, UConvert, FConvert, QuantizeToF16, SNegate, Not,  IAdd,
                                  ISub,     IMul,     UDiv,     SDiv,          UMod,    SRem, SMod};
  return (op >= LogicalEqual && op <= SLessThanEqual) || (op >= ShiftRightLogical && op <= BitwiseAnd) ||
         std::ranges::find(kOthers, op) != kOthers.end();
}

}  // namespace

std::optional<uint64_t> constant_bits(Id value) {
  if (value->is(spv::Op::ConstantTrue)) return 1;
  if (value->is(spv::Op::ConstantFalse)) return 0;
  if (!value->is(spv::Op::Constant)) return std::nullopt;
  const uint64_t high = value->size == 2 ? uint64_t{value->literal(1)} << 32 : 0;
  return (high | value->literal(0)) & nir::bit_mask(bit_size(value->base));
}

Id Declarations::scalar(BaseType base, uint64_t bits) {
  OperandList operands{vector_type(base)};
  if (base == BaseType::bool_) return writer_.declare(bits ? spv::Op::ConstantTrue : spv::Op::ConstantFalse, operands);
  add_literal(operands, base, bits & nir::bit_mask(bit_size(base)));
  return writer_.declare(spv::Op::Constant, operands);
}

Id Declarations::composite(Operands type_and_parts) {
  const bool any_open = std::ranges::any_of(type_and_parts.subspan(1), [](Operand part) { return is_open(part.id()); });
  return writer_.declare(any_open ? spv::Op::SpecConstantComposite : spv::Op::ConstantComposite, type_and_parts);
}

Id Declarations::splat(Id scalar, unsigned components) {
  if (components == 1) return scalar;
  OperandList operands{vector_type(scalar->base, components)};
  for (unsigned i = 0; i < components; ++i) operands.add(scalar);
  return composite(operands);
}

// Adding zero is the only way for a constant to change its signedness.
Id Declarations::as_integer(Id value, Id as_type) {
  if (value->type == as_type) return value;
  if (!is_integer(value->base) || !is_integer(as_type->base))
    refuse("a specialisation constant of type ", value->base, " cannot be read as ", as_type->base);
  return writer_.declare(spv::Op::SpecConstantOp, {as_type, spv::Op::IAdd, value, scalar(as_type->base, 0)});
}

Id Declarations::declare_expression(const Constant& value) {
  const BaseType base = value.type->base;
  if (value.op == nir::Op::mov) return constant(*value.elements[0], vector_type(base));
  const AluRule& rule = alu_rule(value.op);
  spv::Op op =
      value.elements[0]->type->base == BaseType::bool_ && rule.on_booleans != spv::Op::Nop ? rule.on_booleans : rule.op;
  if (op == spv::Op::UConvert && bit_size(base) < value.elements[0]->type->shape.bits) op = spv::Op::SConvert;
  if (!is_allowed_in_constant(op)) refuse("a specialisation constant cannot be computed with ", value.op);

  const bool is_unsigned = has(rule.demands, Demand::unsigned_result) && op != spv::Op::SConvert;
  const Id type = vector_type(is_unsigned ? nir::integer_type(bit_size(base)) : base);
  OperandList operands{type, op};
  for (size_t i = 0; i < value.elements.size(); ++i) {
    const Constant& element = *value.elements[i];
    const bool follows_result = op == spv::Op::Select ? i != 0 : has(rule.demands, Demand::same_types);
    operands.add(constant(element, follows_result ? type : this->type(element.type)));
  }
  return as_integer(writer_.declare(spv::Op::SpecConstantOp, operands), vector_type(base));
}

Id Declarations::declare_open(const Constant& value) {
  if (value.kind == ConstantKind::expression) return declare_expression(value);
  if (value.kind == ConstantKind::size_of)
    return writer_.declare(spv::Op::ConstantSizeOfEXT, {type(value.type), type(value.operand)});
  const BaseType base = value.type->base;
  Id id = nullptr;
  if (base == BaseType::void_) {
    Vector<Operand> text(&arena_);
    Writer::append_text(text, value.text);
    id = writer_.declare_unique(spv::Op::SpecConstantStringAMDX, text);
  } else if (base == BaseType::bool_) {
    id = writer_.declare_unique(value.value ? spv::Op::SpecConstantTrue : spv::Op::SpecConstantFalse,
                                {vector_type(base)});
  } else {
    OperandList operands{vector_type(base)};
    add_literal(operands, base, value.value);
    id = writer_.declare_unique(spv::Op::SpecConstant, operands);
  }
  decorate(id, spv::Decoration::SpecId, {value.spec_id});
  if (base != BaseType::void_) name(id, value.text);
  return id;
}

// Expressions nest as deep as the input likes, so their operands are declared from a stack.
Id Declarations::open_constant(const Constant& value) {
  if (const auto known = open_.find(&value); known != open_.end()) return known->second;
  Vector<const Constant*> stack({&value}, &arena_);
  while (!stack.empty()) {
    const Constant* top = stack.back();
    const auto missing = std::ranges::find_if(
        top->elements, [&](const Constant* element) { return element->is_open() && !open_.contains(element); });
    if (missing != top->elements.end()) {
      stack.push_back(*missing);
    } else {
      const Id id = declare_open(*top);
      open_.emplace(top, id);
      stack.pop_back();
    }
  }
  return open_[&value];
}

Id Declarations::declare_aggregate(const Constant& value, Id as_type) {
  const auto part = [&](const Constant* element, uint32_t i) {
    return constant(*element, as_type->arg(as_type->is(spv::Op::TypeStruct) ? i : 0));
  };
  const bool is_splat = value.kind == ConstantKind::splat;
  const bool is_matrix = as_type->is(spv::Op::TypeCooperativeMatrixKHR);
  const uint32_t count = is_matrix ? 1 : value.type->num_children();
  if (is_splat && as_type->components == 0 &&
      (count > kMostConstituents || value.type->length.open ||
       features_.is_listed(Capability::ReplicatedCompositesEXT))) {
    const Id repeated = part(value.elements[0], 0);
    return writer_.declare(
        is_open(repeated) ? spv::Op::SpecConstantCompositeReplicateEXT : spv::Op::ConstantCompositeReplicateEXT,
        {as_type, repeated});
  }
  const std::span<Operand> operands =
      arena_.array<Operand>(size_t{is_splat ? count : uint32_t(value.elements.size())} + 1);
  operands[0] = as_type;
  for (uint32_t i = 0; i + 1 < operands.size(); ++i) operands[i + 1] = part(value.elements[is_splat ? 0 : i], i);
  return composite(Operands(operands));
}

Id Declarations::constant(const Constant& value, Id as_type) {
  if (value.is_open()) return as_integer(open_constant(value), as_type);
  if (value.kind == ConstantKind::address) {
    if (!is_pointer_type(as_type)) refuse("an address cannot be a constant integer");
    return addresses->address_of(*value.variable);
  }
  if (as_type->components == 1) return scalar(as_type->base, value.value);
  if (value.elements.empty()) {
    if (value.value != 0) refuse("an address cannot be a constant");
    return null(as_type);
  }
  // Constants share their parts, so without this memory the work could be exponential.
  Aggregate& known = aggregates_[&value];
  if (known.type != as_type) known = {as_type, declare_aggregate(value, as_type)};
  return known.value;
}

Id Declarations::constant(const Constant& value) {
  if (value.is_open()) return open_constant(value);
  if (value.kind != ConstantKind::string) return constant(value, type(value.type));
  Vector<Operand> text(&arena_);
  Writer::append_text(text, value.text);
  return writer_.declare(spv::Op::ConstantStringAMDX, text);
}

}  // namespace spinir::backend::spirv
