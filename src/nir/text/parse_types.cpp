// Types and constants, each of which can be a part of the other.

#include "nir/text/parser.h"
#include "nir/validate/rules.h"
#include "spinir/nir/evaluate.h"

namespace spinir::nir::text {

// Bounds the recursion. print() gives a label to whatever would come near the limit.
class Parser::Nesting {
 public:
  static constexpr unsigned kLimit = 48;

  explicit Nesting(Parser& parser) : depth_(parser.nesting_) {
    if (++depth_ > kLimit) fail(ErrorCode::limit, "this nests deeper than ", kLimit, "; declare a part with a label");
  }
  Nesting(const Nesting&) = delete;
  Nesting& operator=(const Nesting&) = delete;
  ~Nesting() { --depth_; }

 private:
  unsigned& depth_;
};

void Parser::declare_type() {
  const Token& label = tokens.take_label("a type's name");
  require(!types_[label], "this type is declared already");
  require(!label.is_plain || !read_type_word(label.text), "this type is built in");
  tokens.expect("=");
  const Type* declared = tokens.accept("struct") ? new_type({TypeKind::struct_}, label.text) : type();
  types_[label] = declared;
}

const Type* Parser::type() {
  const Nesting nesting(*this);
  const Token& label = tokens.take_label("a type");
  if (label.is_plain) {
    if (const auto word = read_type_word(label.text)) return dimensions(new_type(*word, ""));
  }
  const Type* declared = types_[label];
  if (!declared) fail(ErrorCode::invalid, "there is no type ", spell_label(label));
  return dimensions(declared);
}

const Type* Parser::intern(const Type& sketch) {
  check_type(sketch);
  return shader.types.intern(sketch);
}

const Type* Parser::new_type(const TypeWord& word, std::string_view struct_name) {
  if ((word.kind == TypeKind::scalar || word.kind == TypeKind::vector) && !tokens.peek().is("<"))
    return vector_type(word.base, word.length);
  Type sketch{.kind = word.kind, .base = word.base, .length = {word.length}, .name = struct_name};
  Vector<Attribute> attributes(&scratch);
  Vector<Member> list(&scratch);
  if (sketch.is(TypeKind::pointer)) {
    tokens.expect(".");
    sketch.mode = tokens.choice<Mode>("a mode");
  }
  if (tokens.accept("<")) tokens.list(">", [&] { type_field(sketch, attributes); });
  sketch.attributes = attributes;
  if (sketch.is(TypeKind::struct_)) members(sketch, list);
  if (sketch.is(TypeKind::matrix)) {
    const Number stride = has(sketch.flags, TypeFlags::row_major) ? sketch.stride : Number{};
    sketch.element = intern({.kind = TypeKind::vector, .base = sketch.base, .length = {word.rows}, .stride = stride});
  }
  return intern(sketch);
}

void Parser::type_field(Type& sketch, Vector<Attribute>& attributes) {
  if (!tokens.peek(1).is("=")) {
    if (!tokens.accept_flag(sketch.flags)) sketch.element = type();
  } else if (tokens.accept_key("base")) {
    sketch.base = tokens.choice<BaseType>("a base type");
  } else if (tokens.accept_key("mode")) {
    sketch.mode = tokens.choice<Mode>("a mode");
  } else if (tokens.accept_key("dim")) {
    sketch.dim = tokens.choice<Dim>("a dimension");
  } else if (tokens.accept_key("format")) {
    sketch.format = tokens.choice<ImageFormat>("an image format");
  } else if (tokens.accept_key("length")) {
    sketch.length = number();
  } else if (tokens.accept_key("stride")) {
    sketch.stride = number();
  } else if (tokens.accept_key("access")) {
    sketch.access = static_cast<Access>(tokens.flags(names_of(Access{}), "an access flag"));
  } else if (!accept_long_name(sketch.name)) {
    const auto key = tokens.choice<AttributeKey>("a field of a type");
    tokens.expect("=");
    attributes.push_back({key, constant(scalar_type(BaseType::uint32))});
  }
}

void Parser::members(Type& sketch, Vector<Member>& list) {
  tokens.expect("{");
  while (!tokens.accept("}")) {
    const bool has_offset = tokens.peek().kind == Token::number || tokens.peek().is("$");
    if (has_offset && list.empty()) sketch.flags |= TypeFlags::explicit_layout;
    tokens.blame(tokens.peek());
    require(has_offset == has(sketch.flags, TypeFlags::explicit_layout), "all members have an offset, or none has");
    Member member;
    if (has_offset) {
      member.offset = number();
      tokens.expect(":");
    }
    member.type = type();
    if (tokens.on_line() && tokens.peek().is_label()) member.name = tokens.take().text;
    member.decorations = scratch.make<Decorations>(decorations());
    list.push_back(member);
    tokens.accept(",");
  }
  sketch.members = list;
}

const Type* Parser::dimensions(const Type* element) {
  Vector<std::pair<Number, Number>> outermost_first(&scratch);
  while (tokens.accept("[")) {
    std::pair<Number, Number> sizes;
    tokens.list("]", [&] {
      Number& size = tokens.accept_key("stride") ? sizes.second : sizes.first;
      size = number();
    });
    outermost_first.push_back(sizes);
  }
  for (; !outermost_first.empty(); outermost_first.pop_back()) {
    const auto& [length, stride] = outermost_first.back();
    element = intern({.kind = TypeKind::array, .element = element, .length = length, .stride = stride});
  }
  return element;
}

Number Parser::number() {
  if (!tokens.peek().is("$")) return {static_cast<uint32_t>(tokens.integer())};
  const Constant* open = constant(nullptr);
  return {static_cast<uint32_t>(open->value), open};
}

uint32_t Parser::member(const Type* type) {
  if (tokens.peek().kind == Token::number) return tokens.integer();
  // The empty name marks a struct whose members are known.
  if (members_.try_emplace({type, ""}).second) {
    for (uint32_t i = 0; i < type->members.size(); ++i) members_.try_emplace({type, type->members[i].name}, i);
  }
  const std::string_view name = tokens.take_label("a member").text;
  const auto found = members_.find({type, name});
  if (name.empty() || found == members_.end())
    fail(ErrorCode::invalid, "the type ", type, " has no member ", spell_name(name));
  return found->second;
}

void Parser::declare_constant() {
  const Type* declared = type();
  tokens.expect("$");
  const Token& label = tokens.take_label("a constant's name");
  require(!constants_[label], "this constant is declared already");
  tokens.expect("=");
  const Constant* made = value(declared, label.text);
  constants_[label] = made;
  note(made, label);
}

const Constant* Parser::constant(const Type* expected) {
  const Nesting nesting(*this);
  if (tokens.accept("$")) {
    const Token& label = tokens.take_label("a constant's name");
    if (!constants_[label]) fail(ErrorCode::invalid, "there is no constant $", spell_label(label));
    return constants_[label];
  }
  if (tokens.accept("(")) {
    expected = type();
    tokens.expect(")");
  } else if (tokens.peek().kind == Token::string) {
    expected = void_type();
  }
  if (!expected) tokens.expected("a constant with its type, such as `(uint)1`");
  return value(expected);
}

uint64_t Parser::scalar(const Type* type) {
  tokens.blame(tokens.peek());
  require(type->shape.components == 1, "a constant of type ", type, " cannot be one number");
  const unsigned bits = type->shape.is_pointer() ? 64 : type->shape.bits;
  return is_float(type->base) || bits == 1 ? tokens.scalar(bits, bits != 1) : tokens.integer(bits);
}

const Constant* Parser::value(const Type* type, std::string_view name) {
  Constant sketch{.type = type};
  Vector<const Constant*> list(&scratch);
  if (tokens.peek().kind == Token::string) {
    sketch.kind = ConstantKind::string;
    sketch.text = tokens.take().text;
  } else if (tokens.accept("zero")) {
    sketch.kind = ConstantKind::zero;
  } else if (tokens.accept("{")) {
    sketch.kind = ConstantKind::composite;
    elements(sketch, list, "}");
  } else if (tokens.accept("&")) {
    sketch.kind = ConstantKind::address;
    sketch.variable = global(tokens.take_label("a variable")).item;
    if (tokens.accept("+")) sketch.value = tokens.integer(64);
  } else if (tokens.peek().is("spec") || tokens.peek().is("size_of")) {
    sketch.kind = tokens.choice<ConstantKind>("");
    if (sketch.kind == ConstantKind::spec && !type->is(TypeKind::void_)) sketch.text = name;
    open_fields(sketch);
  } else if (tokens.peek().kind == Token::word && tokens.peek(1).is("(") && !tokens.peek(1).starts_line) {
    sketch.kind = tokens.accept("splat") ? ConstantKind::splat : ConstantKind::expression;
    if (sketch.is_open()) sketch.op = op();
    tokens.take();
    elements(sketch, list, ")");
  } else {
    sketch.value = scalar(type);
  }
  check_constant(sketch, shader.types);
  if (sketch.kind == ConstantKind::expression) sketch.value = evaluate(sketch);
  return shader.add_constant(sketch);
}

void Parser::elements(Constant& sketch, Vector<const Constant*>& list, std::string_view close) {
  const Type* type = sketch.type;
  tokens.list(close, [&] {
    const bool has_child = type->is(TypeKind::struct_) ? list.size() < type->members.size() : type->child(0) != nullptr;
    require(sketch.is_open() || has_child, "the type ", type, " has no element ", list.size());
    list.push_back(constant(sketch.is_open() ? type : type->child(list.size())));
  });
  sketch.elements = list;
}

void Parser::open_fields(Constant& sketch) {
  tokens.expect("(");
  tokens.list(")", [&] {
    if (tokens.accept_key("default")) {
      if (sketch.type->is(TypeKind::void_)) {
        sketch.text = tokens.take(Token::string, "a string").text;
      } else {
        sketch.value = scalar(sketch.type);
      }
    } else if (sketch.kind == ConstantKind::size_of) {
      sketch.operand = type();
    } else if (tokens.accept_key("id")) {
      sketch.spec_id = tokens.integer();
    } else if (!accept_long_name(sketch.text)) {
      tokens.expected("`id=` or `default=`");
    }
  });
}

}  // namespace spinir::nir::text
