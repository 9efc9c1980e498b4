#include <algorithm>

#include "vtn/declarations.h"

namespace spinir::vtn {
namespace {

using nir::ConstantKind;

// The bits of OpConstant, OpConstantTrue and the like, or the default of their specialisable forms.
uint64_t scalar_bits(spv::Instruction op, const Type* type) {
  if (op.is<spv::Constant>() || op.is<spv::SpecConstant>()) {
    const unsigned bits = type->shape.bits;
    require(type->is(TypeKind::scalar) && bits != 1, "the type must be a number");
    require(op.size() == (bits == 64 ? 5 : 4), "the literal's size does not fit its type");
    return op.operands_from(3).number(bits) & nir::bit_mask(bits);
  }
  require(type == nir::scalar_type(BaseType::bool_), "the type must be a boolean");
  return op.is<spv::ConstantTrue>() || op.is<spv::SpecConstantTrue>() ? 1 : 0;
}

// Gives a scalar or string its specialised value, or leaves it open.
const Constant* specialize(Translator& t, Id id, Constant constant) {
  if (const spv::Annotation* spec_id = t.module.find(id, spv::Decoration::SpecId)) {
    const bool is_string = constant.kind == ConstantKind::string;
    if (const auto bits = t.specialization(spec_id->value())) {
      if (is_string) unsupported("specialising a string");
      constant.value = constant.type->shape.bits == 1 ? *bits != 0 : *bits & nir::bit_mask(constant.type->shape.bits);
    } else if (t.options.open_spec_constants) {
      constant.kind = ConstantKind::spec;
      constant.spec_id = spec_id->value();
      if (!is_string) constant.text = t.module.name(id);
    }
  }
  return t.shader.add_constant(constant);
}

bool is_composite(const Type* type) {
  return (type->is_indexable() || type->is(TypeKind::struct_) || type->is(TypeKind::cooperative_matrix)) &&
         !is_unsized(type);
}

const Constant* make_composite(Translator& t, Slot& slot, std::span<const Id> ids, bool replicated) {
  const Type* type = slot.value.type;
  require(is_composite(type), "a composite constant cannot be of type ", type);
  const bool is_splat = type->is(TypeKind::cooperative_matrix) || (replicated && !type->is(TypeKind::struct_));
  const size_t count = is_splat ? 1 : type->num_children();
  require(replicated || ids.size() == count, type, " takes ", count, " constituents, not ", ids.size());

  const auto elements = t.scratch.array<const Constant*>(count);
  slot.content = count == 0 ? Slot::undefined_or_zero : Slot::all_undefined;
  for (size_t i = 0; i < count; ++i) {
    const Id id = ids[replicated ? 0 : i];
    elements[i] = t.constant(id);
    t.require_same_type(elements[i]->type, type->child(i));
    slot.content = std::max(slot.content, t.declared(id).content);
  }
  return t.shader.add_constant(
      {.type = type, .kind = is_splat ? ConstantKind::splat : ConstantKind::composite, .elements = elements});
}

const Constant* make_data(Translator& t, spv::ConstantDataKHR op, const Type* type) {
  require(type->is(TypeKind::array) && type->element->is(TypeKind::scalar) && is_integer(type->element->base) &&
              !is_unsized(type),
          "constant data must be an array of integers");
  const spv::Annotation* spec_id = t.module.find(op.result(), spv::Decoration::SpecId);
  if (spec_id && t.specialization(spec_id->value())) unsupported("specialising constant data");
  const size_t bytes = type->element->size;
  require((size_t{type->length.value} * bytes + 3) / 4 == op.data_().size(), "the data does not fill the array");
  const auto elements = t.scratch.array<const Constant*>(type->length.value);
  for (size_t i = 0; i < elements.size(); ++i) {
    spv::Operands words(op.data_().subspan(i * bytes / 4));
    elements[i] = t.shader.scalar_constant(type->element->base, words.number(bytes * 8) >> (i * bytes % 4 * 8));
  }
  return t.shader.add_constant({.type = type, .kind = ConstantKind::composite, .elements = elements});
}

const Constant* make_size_of(Translator& t, spv::ConstantSizeOfEXT op, const Type* type) {
  // Until the driver states a size, it only has to keep the descriptors of a heap apart.
  constexpr uint32_t kDefaultSize = 64;
  const Type* descriptor = t.type(op.type());
  require(type->is(TypeKind::scalar) && is_integer(type->base), "a size must be an integer");
  require(descriptor->is_handle(), descriptor, " is not a descriptor");
  const uint32_t size = descriptor_size(t.options.descriptor_sizes, *descriptor);
  if (size != 0) return t.shader.scalar_constant(type->base, size);
  return t.shader.add_constant(
      {.type = type, .kind = ConstantKind::size_of, .value = kDefaultSize, .operand = descriptor});
}

// Null if the instruction is no constant.
[[gnu::noinline]] const Constant* make_object(Translator& t, spv::Instruction op, Slot& slot) {
  const Type* type = slot.value.type;
  switch (op.opcode()) {
    case spv::Op::Undef:
    case spv::Op::ConstantNull:
      require(!is_unsized(type), "a value cannot be of type ", type);
      slot.content = op.is<spv::Undef>() ? Slot::all_undefined : Slot::undefined_or_zero;
      return t.shader.add_constant(
          {.type = type, .kind = type->is(TypeKind::scalar) ? ConstantKind::scalar : ConstantKind::zero});
    case spv::Op::SpecConstant:
    case spv::Op::SpecConstantTrue:
    case spv::Op::SpecConstantFalse:
      return specialize(t, op.result_id(), {.type = type, .value = scalar_bits(op, type)});
    case spv::Op::ConstantComposite:
    case spv::Op::SpecConstantComposite:
      return make_composite(t, slot, op.as<spv::ConstantComposite>().constituents(), false);
    case spv::Op::ConstantCompositeReplicateEXT:
    case spv::Op::SpecConstantCompositeReplicateEXT: return make_composite(t, slot, op.words().subspan(3), true);
    case spv::Op::ConstantStringAMDX:
    case spv::Op::SpecConstantStringAMDX:
      return specialize(
          t, op.result_id(),
          {.type = type, .kind = ConstantKind::string, .text = op.as<spv::ConstantStringAMDX>().literal_string()});
    case spv::Op::ConstantDataKHR:
    case spv::Op::SpecConstantDataKHR: return make_data(t, op.as<spv::ConstantDataKHR>(), type);
    case spv::Op::ConstantSizeOfEXT: return make_size_of(t, op.as<spv::ConstantSizeOfEXT>(), type);
    case spv::Op::SpecConstantOp: return evaluate_spec_constant_op(t, op.as<spv::SpecConstantOp>());
    default: return nullptr;
  }
}

void gather_leaves(Translator& t, const Constant& constant, Def**& next) {
  if (constant.type->is_leaf()) {
    *next++ = t.b.constant(constant);
    return;
  }
  for (uint32_t i = 0; i < constant.type->num_children(); ++i)
    gather_leaves(t, *constant_element(t, &constant, i), next);
}

}  // namespace

[[gnu::flatten]] bool make_constant(Translator& t, spv::Instruction op, Slot& slot) {
  slot.value.type = op.result_type_id() != 0 ? t.type(op.result_type_id()) : nir::void_type();
  // The commonest constants get no object until one is asked for.
  if (op.is<spv::Constant>() || op.is<spv::ConstantTrue>() || op.is<spv::ConstantFalse>()) {
    slot.bits = scalar_bits(op, slot.value.type);
    if (slot.bits == 0) slot.content = Slot::undefined_or_zero;
    return true;
  }
  slot.object = const_cast<Constant*>(make_object(t, op, slot));
  return slot.object != nullptr;
}

Value constant_value(Translator& t, const Slot& slot) {
  const Type* type = slot.value.type;
  const auto* constant = static_cast<const Constant*>(slot.object);
  if (!constant) return {type, t.b.imm(type->shape, slot.bits)};
  if (is_stored(type)) {
    Def* temporary = t.temporary(type);
    if (slot.content != Slot::all_undefined) nir::deref_variable(temporary)->initializer = constant;
    return {type, temporary};
  }
  if (slot.content == Slot::all_undefined)
    return make_leaves(t, type, [&](const Type* leaf) { return t.b.undef(leaf->shape); });
  if (type->is_leaf()) return {type, t.b.constant(*constant)};
  Def** const leaves = t.scratch.array<Def*>(type->leaves).data();
  Def** next = leaves;
  gather_leaves(t, *constant, next);
  return {type, leaves};
}

const Constant* constant_element(Translator& t, const Constant* whole, uint32_t index) {
  if (whole->kind != ConstantKind::zero) return whole->element(index);
  const Type* type = whole->type->child(index);
  return t.shader.add_constant(
      {.type = type, .kind = type->is(TypeKind::scalar) ? ConstantKind::scalar : ConstantKind::zero});
}

const Constant* Translator::constant(Id id) {
  Slot& found = declared(id);
  if (found.kind == Slot::variable && found.value.type->is(TypeKind::pointer)) {
    auto* global = static_cast<nir::Variable*>(found.object);
    require(global->mode == found.value.type->mode, "the address of a built-in is not a constant");
    return shader.add_constant({.type = found.value.type, .kind = ConstantKind::address, .variable = global});
  }
  require(found.kind == Slot::constant, "%", id, " is not a constant");
  if (!found.object) found.object = const_cast<Constant*>(shader.scalar_constant(found.value.type->base, found.bits));
  return static_cast<const Constant*>(found.object);
}

std::optional<uint64_t> Translator::try_literal(Id id) {
  const spv::Instruction op = module.definition(id);
  if (op.data >= module.declarations().stop.data) return std::nullopt;
  const Slot& found = declared(id);
  if (found.kind != Slot::constant || !found.value.type->is(TypeKind::scalar)) return std::nullopt;
  const auto* constant = static_cast<const Constant*>(found.object);
  if (!constant) return found.bits;
  return constant->kind == ConstantKind::scalar ? std::optional(constant->value) : std::nullopt;
}

uint32_t Translator::literal(Id id) {
  const nir::Number number = constant_number(*this, id);
  if (number.open) unsupported("leaving the specialisation constant %", id, " open in this operand");
  return number.value;
}

nir::Number constant_number(Translator& t, Id id) {
  const Slot& slot = t.declared(id, Slot::constant);
  require(slot.value.type->is(TypeKind::scalar) && is_integer(slot.value.type->base), "%", id,
          " must be an integer constant");
  const auto* constant = static_cast<const Constant*>(slot.object);
  require(!constant || constant->kind != ConstantKind::address, "%", id, " is an address, not a number");
  const uint64_t value = constant ? constant->value : slot.bits;
  if (value > UINT32_MAX) fail(ErrorCode::limit, "%", id, " is ", value, ", past the limit of ", UINT32_MAX);
  return {static_cast<uint32_t>(value), constant && constant->is_open() ? constant : nullptr};
}

}  // namespace spinir::vtn
