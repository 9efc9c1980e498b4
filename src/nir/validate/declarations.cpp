#include <algorithm>
#include <array>

#include "nir/validate/rules.h"

namespace spinir::nir {
namespace {

bool is_open_integer(const Constant& constant) {
  return constant.is_open() && constant.type->is(TypeKind::scalar) && is_integer(constant.type->base);
}

void check_number(Number number) {
  if (!number.open) return;
  require(is_open_integer(*number.open), "a length, stride or offset must be a number or an open integer constant");
  require(number.value == number.open->value, "a length, stride or offset differs from its open constant");
}

void check_part(const Type* part) { require(part && !part->is(TypeKind::void_), "an element or member needs a type"); }

void check_numeric(const Type& type) {
  const uint32_t length = type.length.value;
  require(type.base != BaseType::void_, "a scalar, vector or matrix needs a base type");
  require(!type.length.open && (type.is(TypeKind::scalar) ? length == 1 : length >= 2 && length <= kMaxComponents),
          "a ", type.kind, " cannot have a length of ", length);
  if (!type.is(TypeKind::matrix)) {
    require(!type.element && type.flags == TypeFlags::none, "a scalar or vector has no element and no flags");
    require(type.is(TypeKind::vector) || type.stride == Number{}, "a scalar has no stride");
    return;
  }
  const Type* column = type.element;
  require(column && column->is(TypeKind::vector) && column->base == type.base, "a matrix's columns must be vectors");
  require(!has(type.flags, ~TypeFlags::row_major), "a matrix has no flag but row_major");
  require(column->stride == (has(type.flags, TypeFlags::row_major) ? type.stride : Number{}),
          "a column has the matrix's stride if that is row-major, and otherwise none");
}

void check_members(const Type& type) {
  require(!type.element && type.length == Number{}, "a struct has no element and no length");
  for (const Member& member : type.members) {
    check_part(member.type);
    if (has(type.flags, TypeFlags::explicit_layout)) check_number(member.offset);
    check_decorations(*member.decorations);
  }
}

void check_cooperative_matrix(const Type& type) {
  require(type.element && type.element->is(TypeKind::scalar), "a cooperative matrix's element must be a scalar");
  for (const AttributeKey key : {AttributeKey::rows, AttributeKey::columns, AttributeKey::scope, AttributeKey::use}) {
    const Constant* value = type.attribute(key);
    require(value && value->type->is(TypeKind::scalar), "a cooperative matrix needs a scalar for its ", key);
  }
}

// Whether the fields that only opaque types use are clear.
bool is_plain(const Type& type) {
  return type.mode == Mode{} && type.dim == Dim{} && type.format == ImageFormat::unknown &&
         type.access == Access::none && type.attributes.empty() && type.name.empty();
}

void check_bits(const Constant& constant) {
  const Shape shape = constant.type->shape;
  require(shape.is_pointer() || constant.value <= bit_mask(shape.bits), "a constant has bits that its type has not");
}

void check_elements(const Constant& constant, TypeTable& types) {
  const Type* type = constant.type;
  const bool is_splat = constant.kind == ConstantKind::splat;
  const bool fits = type->is_indexable() || type->is(is_splat ? TypeKind::cooperative_matrix : TypeKind::struct_);
  require(fits, "a ", constant.kind, " constant cannot have the type ", type);
  const size_t count = is_splat ? 1 : type->num_children();
  require(constant.elements.size() == count, "a constant of type ", type, " needs ", count, " elements, not ",
          constant.elements.size());
  for (uint32_t i = 0; i < count; ++i) {
    require(types.same_shape(constant.elements[i]->type, type->child(i)), "element ", i, " of a constant is ",
            constant.elements[i]->type, ", not ", type->child(i));
  }
}

void check_expression(const Constant& constant) {
  require(static_cast<unsigned>(constant.op) < kNumOps, "an expression has no known op");
  const OpInfo& info = op_info(constant.op);
  require(info.kind == OpKind::alu && constant.op != Op::vec && info.dest.components <= 1,
          "an expression needs an ALU op with a scalar result, not ", constant.op);
  // A source with a fixed number of components takes an element for each.
  std::array<Shape, 4> srcs{};
  std::span<const Constant* const> rest = constant.elements;
  for (unsigned i = 0; i < info.num_srcs; ++i) {
    for (unsigned part = 0; part < std::max<unsigned>(info.srcs[i].components, 1); ++part, rest = rest.subspan(1)) {
      require(!rest.empty(), "an expression has too few operands for ", constant.op);
      require(is_number(*rest[0]) && (part == 0 || rest[0]->type->shape == srcs[i]),
              "the operands of an expression must be scalar numbers");
      srcs[i] = rest[0]->type->shape;
    }
  }
  require(rest.empty(), "an expression has too many operands for ", constant.op);
  check_alu_sizes(constant.op, constant.type->shape, std::span(srcs).first(info.num_srcs));
}

void check_open(const Constant& constant) {
  if (constant.kind == ConstantKind::spec && constant.type->is(TypeKind::void_))
    return require(constant.value == 0, "an open string has a number for its value");
  require(constant.type->is(TypeKind::scalar), "an open constant must be a scalar, not ", constant.type);
  check_bits(constant);
  if (constant.kind == ConstantKind::expression) check_expression(constant);
  if (constant.kind == ConstantKind::size_of)
    require(constant.operand && is_integer(constant.type->base), "size_of needs a type, and gives an integer");
}

}  // namespace

bool is_number(const Constant& constant) {
  return constant.type->is(TypeKind::scalar) && constant.kind != ConstantKind::address;
}

void check_decorations(const Decorations& decorations) {
  check_flags(decorations.qualifiers, "qualifier");
  check_flags(decorations.access, "access");
  check_enum(decorations.builtin, "built-in");
}

void check_type(const Type& type) {
  check_enum(type.kind, "kind of type");
  check_enum(type.base, "base type");
  check_enum(type.mode, "mode");
  check_enum(type.dim, "dimension");
  check_enum(type.format, "image format");
  check_flags(type.flags, "type");
  check_flags(type.access, "access");
  check_number(type.length);
  check_number(type.stride);
  std::array<bool, kNumAttributeKeys> is_given{};
  for (const auto& [key, value] : type.attributes) {
    check_enum(key, "attribute");
    require(!std::exchange(is_given[static_cast<size_t>(key)], true), "the attribute ", key, " is given twice");
    require(value && (is_number(*value) || value->type->is(TypeKind::void_)), "the attribute ", key,
            " needs a scalar number or a string");
  }
  require(type.members.empty() || type.is(TypeKind::struct_), "only a struct has members");
  require(type.kind > TypeKind::array || is_plain(type), "a type of kind ", type.kind, " has fields of another kind");
  require(type.kind > TypeKind::pointer || type.kind <= TypeKind::matrix || type.base == BaseType::void_,
          "a type of kind ", type.kind, " has no base type");
  switch (type.kind) {
    case TypeKind::scalar:
    case TypeKind::vector:
    case TypeKind::matrix: return check_numeric(type);
    case TypeKind::array: require(type.flags == TypeFlags::none, "an array has no flags"); [[fallthrough]];
    case TypeKind::payload_array: return check_part(type.element);
    case TypeKind::struct_: return check_members(type);
    case TypeKind::pointer: return require(type.name.empty(), "a pointer type has no name");
    case TypeKind::sampled_image:
      return require(type.element && type.element->is(TypeKind::image), "a sampled image needs an image");
    case TypeKind::cooperative_matrix: return check_cooperative_matrix(type);
    default: return;
  }
}

void check_constant(const Constant& constant, TypeTable& types) {
  using enum ConstantKind;
  check_enum(constant.kind, "kind of constant");
  const Type* type = constant.type;
  require(type != nullptr, "a constant needs a type");
  require(std::ranges::count(constant.elements, nullptr) == 0, "an element of a constant is missing");
  if (constant.kind == composite || constant.kind == splat) return check_elements(constant, types);
  require(constant.elements.empty() || constant.kind == expression, "a ", constant.kind, " constant has no elements");
  if (constant.is_open()) return check_open(constant);

  require(type->is(TypeKind::void_) == (constant.kind == string), "strings, and only strings, have the type void");
  if (constant.kind == zero) require(constant.value == 0, "a zero constant has a value");
  if (constant.kind == scalar) {
    require(type->shape.components == 1, "a constant of type ", type, " cannot be one number");
    check_bits(constant);
  }
  if (constant.kind == address) {
    require(type->is(TypeKind::pointer) || (type->is(TypeKind::scalar) && is_integer(type->base)),
            "an address must be a pointer or an integer, not ", type);
    require(constant.variable != nullptr, "an address needs a variable");
  }
}

}  // namespace spinir::nir
