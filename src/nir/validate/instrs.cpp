#include <algorithm>
#include <array>
#include <bit>

#include "nir/node_map.h"
#include "nir/validate/rules.h"
#include "spinir/nir/views.h"

namespace spinir::nir {
namespace {

// std::has_single_bit counts bits, which is a library call on x86-64's baseline.
bool has_one_bit_at_most(uint32_t value) { return (value & (value - 1)) == 0; }
bool is_bit_size(unsigned bits) { return bits == 1 || (bits >= 8 && has_one_bit_at_most(bits)); }

bool is_alu_op(uint32_t op) { return op < kNumOps && op_info(static_cast<Op>(op)).kind == OpKind::alu; }

void check_index(Index index, uint32_t value) {
  const IndexInfo info = index_info(index);
  const bool fits = info.kind == IndexInfo::number || (info.kind == IndexInfo::boolean && value <= 1) ||
                    (info.kind == IndexInfo::op && is_alu_op(value)) ||
                    (info.kind == IndexInfo::enumerator && value < info.names.size()) ||
                    (info.kind == IndexInfo::flags && uint64_t{value} >> info.names.size() == 0);
  require(fits, "the ", index, " is out of range");
  if (index == Index::align || index == Index::src_align || index == Index::cluster_size)
    require(has_one_bit_at_most(value), "the ", index, " must be a power of two");
}

bool takes_booleans(Op op) {
  return op == Op::inot || op == Op::iand || op == Op::ior || op == Op::ixor || op == Op::ieq || op == Op::ine;
}

// Whether a value has the kind and the bit size that the table asks for.
bool has_kind(Op op, OperandRule rule, Shape shape) {
  if (shape.is_pointer()) return rule.kind == OperandKind::any || rule.kind >= OperandKind::ptr;
  if (rule.bits != 0) return shape.bits == rule.bits;
  switch (rule.kind) {
    case OperandKind::int_:
    case OperandKind::uint: return shape.bits >= 8 || takes_booleans(op);
    case OperandKind::float_: return shape.bits >= 16;
    default: return rule.kind != OperandKind::ptr && rule.kind != OperandKind::deref;
  }
}

bool obeys(Op op, OperandRule rule, Shape shape) {
  return has_kind(op, rule, shape) && (rule.components == 0 || rule.components == shape.components);
}

std::string describe(OperandRule rule) {
  return concat(rule.kind, rule.bits > 1 ? concat(rule.bits) : "",
                rule.components > 1 ? concat("x", rule.components) : "",
                rule.components == 1 ? " (one component)" : "");
}

void check_result(const Instr& instr) {
  OperandRule rule = instr.info().dest;
  if (instr.op == Op::call) return;
  if (rule.kind == OperandKind::none) return require(instr.shape.empty(), "the op has no result");
  if (instr.is(OpProperty::system_value) && rule.bits != 1) rule = {OperandKind::uint, 0, rule.components};
  if (instr.shape.empty() || !obeys(instr.op, rule, instr.shape))
    fail(ErrorCode::invalid, "the result must be ", describe(rule));
}

void check_named_srcs(const Instr& instr) {
  for (unsigned i = 0; i < instr.info().num_srcs; ++i) {
    const OperandRule rule = instr.info().srcs[i];
    const Def& src = *instr.src(i);
    if (rule.kind == OperandKind::same) {
      require(src.shape == instr.shape, "source ", i, " must have the result's shape, not ", src.shape);
    } else if (!obeys(instr.op, rule, src.shape) || (rule.kind == OperandKind::deref && !src.is_deref())) {
      fail(ErrorCode::invalid, "source ", i, " must be ", describe(rule), ", not ", src.op, " of shape ", src.shape);
    }
  }
}

void check_alu(const Instr& alu) {
  std::array<Shape, kMaxComponents> shapes{};
  for (unsigned i = 0; i < alu.num_srcs; ++i) {
    shapes[i] = alu.src(i)->shape;
    const Swizzle swizzle = alu.swizzle(i);
    const unsigned count = alu.components_read(i);
    require(swizzle == swizzle.first(count), "the swizzle of source ", i, " is longer than what the op reads");
    for (unsigned c = 0; c < count; ++c)
      require(swizzle[c] < shapes[i].components, "source ", i, " has no component ", swizzle[c]);
    if (alu.op == Op::vec) require(shapes[i].bits == alu.shape.bits, "source ", i, " must have the result's bit size");
  }
  if (alu.op != Op::vec) check_alu_sizes(alu.op, alu.shape, std::span(shapes).first(alu.num_srcs));
}

// The type that a deref must have, given its parent.
const Type* derived_type(const Instr& deref) {
  const Type* parent = deref.src(0)->type();
  if (deref.op == Op::deref_ptr_as_array) return parent;
  if (deref.op == Op::deref_array) {
    require(parent->is_indexable(), "the type ", parent, " has no elements");
    return parent->child(0);
  }
  const uint32_t member = deref.as<DerefStruct>().member();
  require(member < parent->members.size(), "the type ", parent, " has no member ", member);
  return parent->child(member);
}

void check_deref(const Instr& deref) {
  if (deref.op == Op::deref_cast) return;
  if (deref.op == Op::deref_sampled_image) {
    const Type* image = deref.src(0)->type();
    require(image->is(TypeKind::image) || image->is(TypeKind::sampled_image), "source 0 must point to an image");
    pointee(deref, 1, TypeKind::sampler);
    return require(deref.type()->is(TypeKind::sampled_image) && deref.mode() == Mode::uniform,
                   "the result must be a sampled image in the mode uniform");
  }
  const Variable* variable = deref.op == Op::deref_var ? deref.as<DerefVar>().variable() : nullptr;
  const Type* type = variable ? variable->type : derived_type(deref);
  const Mode mode = variable ? variable->mode : deref.src(0)->mode();
  require(deref.type() == type, "the type must be that of what it points to, ", type);
  require(deref.mode() == mode, "the mode must be ", mode);
}

}  // namespace

void check_shape(Shape shape) {
  const bool is_value = shape.components <= kMaxComponents && is_bit_size(shape.bits) && !shape.empty();
  const bool is_pointer = shape.components == 1 && static_cast<unsigned>(shape.mode()) < kNumModes;
  require(shape == Shape{} || (shape.is_pointer() ? is_pointer : is_value), "no value has ", shape.components,
          " components of ", shape.bits, " bits");
}

void check_layout(const Instr& instr) {
  require(static_cast<unsigned>(instr.op) < kNumOps, "an instruction has no known op");
  require(instr.op != Op::alias, "an alias is still in a block");
  check_shape(instr.shape);
  const OpInfo& info = instr.info();
  const size_t needed = instr.op == Op::vec ? instr.num_components() : info.num_srcs;
  const bool takes_more = instr.is(OpProperty::variadic) && instr.op != Op::vec;
  require(takes_more ? instr.num_srcs >= needed : instr.num_srcs == needed, instr.op, " takes ", needed,
          " sources, not ", instr.num_srcs);
  require(instr.payload_words == payload_words(instr.op, instr.shape, instr.num_srcs), instr.op,
          " has a payload of the wrong size");
  if (instr.flags != InstrFlags::none) check_flags(instr.flags, "instruction");
  if (instr.rounding != Rounding::none) check_enum(instr.rounding, "rounding");
  for (const Def* src : instr.srcs()) require(src != nullptr, "a source of ", instr.op, " is missing");
  for (unsigned i = 0; i < info.num_refs; ++i) require(instr.refs()[i] != nullptr, instr.op, " needs a ", info.refs[i]);
  for (unsigned i = 0; i < info.num_indices; ++i) check_index(info.indices[i], instr.indices()[i]);
  require(info.num_indices % 2 == 0 || instr.indices().data()[info.num_indices] == 0, "the padding must be zero");
  if (const Tex* tex = instr.try_as<Tex>()) {
    require(instr.num_srcs == static_cast<unsigned>(std::popcount(static_cast<uint32_t>(tex->tex_srcs()))),
            "the sources of ", instr.op, " do not match its tex_srcs");
  }
}

void check_alu_sizes(Op op, Shape dest, std::span<const Shape> srcs) {
  const OpInfo& info = op_info(op);
  if (!has_kind(op, info.dest, dest)) fail(ErrorCode::invalid, "the result must be ", describe(info.dest));
  unsigned shared = info.dest.bits != 0 || has(info.properties, OpProperty::conversion) ? 0 : dest.bits;
  for (size_t i = 0; i < srcs.size(); ++i) {
    if (!has_kind(op, info.srcs[i], srcs[i]))
      fail(ErrorCode::invalid, "source ", i, " must be ", describe(info.srcs[i]), ", not ", srcs[i]);
    if (info.srcs[i].bits != 0) continue;
    require(shared == 0 || srcs[i].bits == shared, "source ", i, " of shape ", srcs[i],
            " must have the size of the other operands");
    shared = srcs[i].bits;
  }
}

void check_call(const Function& callee, Shape result, std::span<const Shape> leading, std::span<Def* const> rest) {
  const size_t count = leading.size() + rest.size();
  require(count == callee.params.size(), "the callee takes ", callee.params.size(), " arguments, not ", count);
  for (size_t i = 0; i < count; ++i) {
    const Shape shape = i < leading.size() ? leading[i] : rest[i - leading.size()]->shape;
    require(shape == callee.params[i].type->shape, "argument ", i, " must be ", callee.params[i].type, ", not ", shape);
  }
  require(result == callee.return_type->shape, "the callee returns ", callee.return_type);
}

const Type* pointee(const Instr& instr, unsigned i, TypeKind kind) {
  const Type* type = instr.src(i)->type();
  require(type->is(kind), "source ", i, " must point to a type of kind ", kind, ", not to ", type);
  return type;
}

void check_instr(const Function& function, const Instr& instr) {
  const OpInfo& info = instr.info();
  require(!has(instr.flags, ~info.flags), "the op cannot have the flag ", instr.flags & ~info.flags);
  require(instr.rounding == Rounding::none || has(info.flags, InstrFlags::flush_denorms), "the op has no rounding");
  check_result(instr);
  if (info.kind == OpKind::alu) return check_alu(instr);
  check_named_srcs(instr);
  switch (info.kind) {
    case OpKind::load_const:
      return require(std::ranges::max(instr.payload()) <= bit_mask(instr.bit_size()), "a value does not fit its size");
    case OpKind::phi:
      for (const Def* src : instr.srcs()) require(src->shape == instr.shape, "a source has the shape ", src->shape);
      return;
    case OpKind::deref: return check_deref(instr);
    case OpKind::call: return check_call(*callee_of(instr), instr.shape, {}, instr.srcs());
    case OpKind::tex: return check_tex(instr.as<Tex>());
    case OpKind::intrinsic: return check_intrinsic(function, instr);
    default: return;
  }
}

}  // namespace spinir::nir
