#include "nir/text/spelling.h"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cmath>

#include "spinir/nir/evaluate.h"

namespace spinir::nir::text {
namespace {

// The longest name, type or constant that is repeated at each use.
constexpr size_t kLongestInPlace = 72;

std::string spell_scalar(const Type* type, uint64_t value) {
  const unsigned bits = type->shape.bits;
  if (type->base == BaseType::bool_) return value != 0 ? "true" : "false";
  if (is_signed(type->base)) return concat(sign_extend(value, bits));
  if (is_integer(type->base)) return concat(value);
  if (is_float(type->base) && std::isfinite(decode_float(value, bits))) return spell_float(value, bits);
  return spell_hex(value);
}

bool has_member_names(const Type& type, Arena& scratch) {
  const std::span<std::string_view> names = scratch.array<std::string_view>(type.members.size());
  std::ranges::transform(type.members, names.begin(), &Member::name);
  std::ranges::sort(names);
  return std::ranges::adjacent_find(names) == names.end();
}

}  // namespace

std::string spell_flags(uint32_t bits, std::span<const char* const> names) {
  std::string text;
  for (size_t i = 0; i < names.size(); ++i) {
    if ((bits >> i & 1) != 0) text += concat(text.empty() ? "" : "|", names[i]);
  }
  return text;
}

std::string spell_hex(uint64_t value, unsigned min_digits) {
  const size_t digits = (std::bit_width(value | 1) + 3) / 4;
  std::string text(2 + std::max<size_t>(min_digits, digits), '0');
  text[1] = 'x';
  std::to_chars(text.data() + text.size() - digits, text.data() + text.size(), value, 16);
  return text;
}

std::string spell_float(uint64_t value, unsigned bits) {
  std::array<char, 32> digits{};
  char* const limit = digits.data() + digits.size();
  const double number = decode_float(value, bits);
  const auto result = bits == 64 ? std::to_chars(digits.data(), limit, number)
                                 : std::to_chars(digits.data(), limit, static_cast<float>(number));
  const std::string text(digits.data(), result.ptr);
  return text.find_first_of(".e") == std::string::npos ? text + ".0" : text;
}

void add_decorations(List& list, const Decorations& decorations) {
  if (decorations.builtin != Builtin::none) list.add("builtin=", decorations.builtin);
  for (unsigned i = 0; i < kNumFields; ++i) {
    if (const auto value = decorations.get(static_cast<Field>(i))) list.add(static_cast<Field>(i), "=", *value);
  }
  list.add_flags(decorations.qualifiers);
  if (decorations.access != Access::none)
    list.add("access=", spell_flags(static_cast<uint32_t>(decorations.access), names_of(Access{})));
}

std::string Spelling::constant(const Constant* constant, const Type*) const {
  return constant->kind == ConstantKind::string ? quoted(constant->text) : concat("$", spell_name(constant->text));
}

Labels::Labels(const Shader& shader, Arena& scratch)
    : scratch_(scratch),
      numbering_(shader, scratch),
      taken_types_(&scratch),
      taken_constants_(&scratch),
      nodes_(1, Spelled{"?"}, &scratch),
      variables_(1, "?", &scratch),
      functions_(1, "?", &scratch),
      files_(1, "", &scratch) {
  Counts variables(&scratch);
  Counts functions(&scratch);
  Counts files(&scratch);
  for (const Variable* variable : shader.variables) variables_.push_back(label(variables, variable->name));
  for (const Function* function : shader.functions) {
    functions_.push_back(label(functions, function->name));
    for (const Variable* local : function->locals) variables_.push_back(label(variables, local->name));
  }
  for (const std::string_view file : shader.files) files_.push_back(label(files, file, true));
  for (const Node node : numbering_.nodes()) nodes_.push_back(node.type ? spell(*node.type) : spell(*node.constant));
}

std::string Labels::variable(const Variable* variable) const {
  return std::string(variables_[numbering_.of(variable)]);
}

std::string Labels::function(const Function* function) const {
  return std::string(functions_[numbering_.of(function)]);
}

std::string Labels::constant(const Constant* constant, const Type* expected) const {
  const std::string_view text = nodes_[numbering_.of(constant)].text;
  const bool type_is_known =
      text.starts_with('$') || constant->kind == ConstantKind::string || is_same(constant->type, expected);
  return type_is_known ? std::string(text) : concat("(", type(constant->type), ")", text);
}

std::string Labels::member(const Type* type, uint32_t index) const {
  const bool by_name = nodes_[numbering_.of(type)].has_member_names && index < type->members.size();
  const std::string_view name = by_name ? type->members[index].name : "";
  return name.empty() || name.size() > kLongestInPlace ? concat(index) : spell_name(name);
}

void Labels::add_long_name(List& list, std::string_view name) {
  if (name.size() > kLongestInPlace) list.add("name=", quoted(name));
}

std::string_view Labels::label(Counts& taken, std::string_view name, bool needs_quotes) {
  if (name.size() > kLongestInPlace) name = "";
  const uint32_t earlier = taken[name]++;
  if (name.empty()) return scratch_.copy(concat("#", earlier));
  const std::string text = needs_quotes ? quoted(name) : spell_name(name);
  return scratch_.copy(earlier == 0 ? text : concat(text, "#", earlier));
}

std::string Labels::number(Number number) const {
  return number.open ? constant(number.open, nullptr) : concat(number.value);
}

// What the type's word does not say.
List Labels::fields(const Type& type) const {
  List list;
  const bool is_numeric = type.kind <= TypeKind::matrix;
  if (type.element && !is_numeric) list.add(this->type(type.element));
  if (type.base != BaseType::void_ && !is_numeric) list.add("base=", type.base);
  if (type.mode != Mode{} && !type.is(TypeKind::pointer)) list.add("mode=", type.mode);
  if (type.dim != Dim{} || type.is(TypeKind::image)) list.add("dim=", type.dim);
  if (type.format != ImageFormat::unknown) list.add("format=", type.format);
  if (type.length != Number{} && !is_numeric) list.add("length=", number(type.length));
  if (type.stride != Number{}) list.add("stride=", number(type.stride));
  // The offsets of members imply an explicit layout.
  list.add_flags(type.members.empty() ? type.flags : type.flags & ~TypeFlags::explicit_layout);
  if (type.access != Access::none)
    list.add("access=", spell_flags(static_cast<uint32_t>(type.access), names_of(Access{})));
  for (const auto& [key, value] : type.attributes) list.add(key, "=", constant(value, scalar_type(BaseType::uint32)));
  if (!type.name.empty() && !type.is(TypeKind::struct_)) list.add("name=", quoted(type.name));
  return list;
}

std::string Labels::definition(const Type& type, size_t& dimensions_at) const {
  if (type.is(TypeKind::array)) {
    List list;
    if (type.length != Number{}) list.add(number(type.length));
    if (type.stride != Number{}) list.add("stride=", number(type.stride));
    // As in C, the outermost dimension comes first.
    const Spelled& element = nodes_[numbering_.of(type.element)];
    dimensions_at = element.dimensions_at;
    return std::string(element.text).insert(dimensions_at, concat("[", list.text, "]"));
  }
  std::string text = type.kind <= TypeKind::pointer ? concat(&type) : concat(type.kind);
  text += fields(type).within("<", ">");
  dimensions_at = text.size();
  return text;
}

Labels::Spelled Labels::declare_struct(const Type& type) {
  const bool is_keyword = read_type_word(type.name) || find_name(names_of(TypeFlags{}), type.name);
  const std::string_view name = label(taken_types_, type.name, is_keyword);
  List list = fields(type);
  add_long_name(list, type.name);
  declarations_ += concat("decl_type ", name, " = struct", list.within("<", ">"), " {\n");
  for (const Member& member : type.members) {
    List decorations;
    add_decorations(decorations, *member.decorations);
    declarations_ += "    ";
    if (has(type.flags, TypeFlags::explicit_layout)) declarations_ += number(member.offset) + ": ";
    declarations_ += this->type(member.type);
    if (!member.name.empty()) declarations_ += concat(" ", spell_name(member.name));
    declarations_ += decorations.in_parens() + "\n";
  }
  declarations_ += "}\n";
  return {name, name.size(), has_member_names(type, scratch_)};
}

Labels::Spelled Labels::spell(const Type& type) {
  if (type.is(TypeKind::struct_)) return declare_struct(type);
  size_t dimensions_at = 0;
  const std::string text = definition(type, dimensions_at);
  if (text.size() <= kLongestInPlace) return {scratch_.copy(text), dimensions_at};
  const std::string_view name = label(taken_types_, "");
  declarations_ += concat("decl_type ", name, " = ", text, "\n");
  return {name, name.size()};
}

std::string Labels::definition(const Constant& constant) const {
  const Type* type = constant.type;
  List parts;
  for (uint32_t i = 0; i < constant.elements.size(); ++i) {
    const bool has_child = !type->is(TypeKind::struct_) || i < type->members.size();
    const Type* expected = constant.is_open() || !has_child ? type : type->child(i);
    parts.add(this->constant(constant.elements[i], expected));
  }
  switch (constant.kind) {
    case ConstantKind::scalar: return spell_scalar(type, constant.value);
    case ConstantKind::zero: return "zero";
    case ConstantKind::composite: return concat("{", parts.text, "}");
    case ConstantKind::splat: return concat("splat(", parts.text, ")");
    case ConstantKind::string: return quoted(constant.text);
    case ConstantKind::address:
      return concat("&", variable(constant.variable), constant.value != 0 ? concat(" + ", constant.value) : "");
    case ConstantKind::expression: return concat(constant.op, "(", parts.text, ")");
    case ConstantKind::size_of:
      return concat("size_of(", this->type(constant.operand), ", default=", constant.value, ")");
    case ConstantKind::spec: break;
  }
  const bool is_string = type->is(TypeKind::void_);
  parts.add("id=", constant.spec_id);
  parts.add("default=", is_string ? quoted(constant.text) : spell_scalar(type, constant.value));
  if (!is_string) add_long_name(parts, constant.text);
  return concat("spec(", parts.text, ")");
}

Labels::Spelled Labels::spell(const Constant& constant) {
  const std::string text = definition(constant);
  if (!constant.is_open() && text.size() <= kLongestInPlace) return {scratch_.copy(text)};
  const bool has_name = constant.kind == ConstantKind::spec && !constant.type->is(TypeKind::void_);
  const std::string name = concat("$", label(taken_constants_, has_name ? constant.text : ""));
  declarations_ += concat("decl_const ", type(constant.type), " ", name, " = ", text, "\n");
  return {scratch_.copy(name)};
}

}  // namespace spinir::nir::text
