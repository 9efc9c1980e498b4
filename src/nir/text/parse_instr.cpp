#include "nir/text/parse_instr.h"

#include <algorithm>
#include <charconv>

#include "nir/validate/rules.h"

namespace spinir::nir::text {
namespace {

// Takes a number off the front, or returns 0.
uint8_t take_size(std::string_view& text) {
  uint8_t size = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), size);
  if (error == std::errc{}) text.remove_prefix(end - text.data());
  return size;
}

unsigned component(char letter, unsigned available) {
  const size_t found = component_letters(available).find(letter);
  require(found < available, "a value of ", available, " components has none called ", std::string_view(&letter, 1));
  return found;
}

const Type* parent_type(const Def* parent) {
  require(parent->is_deref(), "this must be a deref; a deref_cast gives a pointer a type");
  return parent->type();
}

}  // namespace

// A def takes four tokens at least, so there is room for all the numbers that print() gives out.
InstrParser::InstrParser(Parser& parser, Function& function, size_t num_tokens)
    : parser_(parser),
      tokens_(parser.tokens),
      function_(function),
      numbered_defs_(parser.scratch.array<Def*>(num_tokens / 4)) {}

Instr* InstrParser::parse(const Block& block) {
  const Token& start = tokens_.peek();
  Def** named = nullptr;
  draft_ = {};
  srcs_.clear();
  words_.clear();
  if (start.kind == Token::def) tokens_.expected("a shape, such as `32` or `32x4`, ahead of the name");
  if (start.kind == Token::number || start.is("ptr")) {
    draft_.shape = shape();
    named = &def_named(tokens_.take(Token::def, "a name such as `%1`"));
    require(!*named, "this name is taken");
    tokens_.expect("=");
  }
  operation();
  tokens_.attributes([&] { attribute(); });
  tokens_.blame(start);
  require(!draft_.shape.is_pointer() || draft_.names_mode, "a pointer's shape names its mode, as in `ptr.global`");

  Instr* instr = create();
  if (named) *named = instr;
  if (instr->op == Op::phi) phis_.push_back({instr, &block, &start, parser_.scratch.copy(std::span(phi_srcs_))});
  location(*instr);
  parser_.note(instr, start);
  return instr;
}

Shape InstrParser::shape() {
  if (tokens_.accept("ptr")) {
    draft_.names_mode = tokens_.accept(".");
    return Shape::pointer(draft_.names_mode ? tokens_.choice<Mode>("a mode") : Mode{});
  }
  std::string_view text = tokens_.take().text;
  Shape result(take_size(text));
  if (text.starts_with('x')) {
    text.remove_prefix(1);
    result.components = take_size(text);
  }
  require(text.empty() && !result.is_pointer() && !result.empty(), "a shape looks like `32`, `16x4` or `ptr.global`");
  check_shape(result);
  return result;
}

void InstrParser::operation() {
  BaseType dest_type{};
  if (tokens_.accept("(")) {
    dest_type = tokens_.choice<BaseType>("a base type");
    tokens_.expect(")");
  }
  const bool is_intrinsic = tokens_.accept("@");
  // The names of conversions and of vec end in a size.
  const std::string_view name = tokens_.peek().text;
  std::string_view digits = {std::find_if_not(name.rbegin(), name.rend(), is_digit).base(), name.end()};
  const std::optional<Op> sized = digits.empty() ? std::nullopt : find_op(name.substr(0, name.size() - digits.size()));
  const bool has_suffix = sized && (sized == Op::vec || has(op_info(*sized).properties, OpProperty::conversion));
  if (has_suffix) tokens_.take();
  draft_.op = has_suffix ? *sized : parser_.op();

  const OpInfo& info = op_info(draft_.op);
  require(is_intrinsic == (info.kind == OpKind::intrinsic), "intrinsics, and only intrinsics, start with `@`");
  require(dest_type == BaseType{} || info.kind == OpKind::tex, "only a tex op starts with a type");
  require(!draft_.shape.empty() || info.dest.kind == OperandKind::none || draft_.op == Op::call, name,
          " has a result, so the line starts like `32 %x =`");
  switch (info.kind) {
    case OpKind::load_const: return load_const();
    case OpKind::phi: return phi();
    case OpKind::alu: return alu(has_suffix ? std::max<unsigned>(take_size(digits), 1) : 0);
    case OpKind::deref: return deref();
    case OpKind::call: return call();
    case OpKind::tex: return tex(dest_type);
    case OpKind::intrinsic:
      if (tokens_.peek(1).kind == Token::def || tokens_.peek(1).is(")"))
        tokens_.attributes([&] { srcs_.push_back(src()); });
      return;
    default: return;
  }
}

Def*& InstrParser::def_named(const Token& name) {
  uint32_t number = 0;
  const bool is_number = (name.text.size() == 1 || name.text[0] != '0') && read_whole(name.text, number);
  return is_number && number < numbered_defs_.size() ? numbered_defs_[number] : other_defs_[name];
}

Def* InstrParser::find_def(const Token& name) {
  tokens_.blame(name);
  Def* def = def_named(name);
  require(def != nullptr, "%", name.text, " is not defined here");
  return def;
}

// The value that print() shows beside a constant is for the reader.
void InstrParser::skip_value() {
  if (!tokens_.peek().is("(") || tokens_.peek(1).kind != Token::number) return;
  tokens_.take();
  tokens_.take();
  tokens_.expect(")");
}

Def* InstrParser::src() {
  Def* def = find_def(tokens_.take(Token::def, "a def such as `%1`"));
  skip_value();
  return def;
}

void InstrParser::load_const() {
  const Shape shape = draft_.shape;
  require(!shape.is_pointer(), "a load_const is no pointer");
  tokens_.expect("(");
  tokens_.list(")", [&] {
    words_.push_back(tokens_.scalar(shape.bits, false));
    if (tokens_.accept("=")) tokens_.take(Token::number, "a number");
  });
  if (words_.size() == 1) words_.resize(shape.components, uint64_t{words_[0]});
  require(words_.size() == shape.components, "the shape ", shape, " needs ", shape.components,
          " values, or one for all");
}

void InstrParser::phi() {
  phi_srcs_.clear();
  do {
    const Token* block = tokens_.peek().is_label() ? &tokens_.take() : nullptr;
    if (block) tokens_.expect(":");
    require(phi_srcs_.empty() || !block == !phi_srcs_[0].block, "all sources of a phi name their block, or none does");
    phi_srcs_.push_back({block, &tokens_.take(Token::def, "a def such as `%1`")});
    skip_value();
  } while (tokens_.accept(","));
  srcs_.resize(phi_srcs_.size());
}

void InstrParser::alu(unsigned suffix) {
  const OpInfo& info = op_info(draft_.op);
  const bool is_vec = draft_.op == Op::vec;
  require(suffix == 0 || suffix == (is_vec ? draft_.shape.components : draft_.shape.bits),
          "the size in the op's name differs from the shape");
  const size_t needed = is_vec ? draft_.shape.components : info.num_srcs;
  do {
    require(srcs_.size() < needed, draft_.op, " takes ", needed, " sources");
    const unsigned fixed = is_vec ? 1 : info.srcs[srcs_.size()].components;
    Def* def = srcs_.emplace_back(find_def(tokens_.take(Token::def, "a def such as `%1`")));
    words_.push_back(swizzle(*def, fixed != 0 ? fixed : draft_.shape.components).nibbles);
    skip_value();
  } while (tokens_.accept(","));
}

Swizzle InstrParser::swizzle(const Def& def, unsigned count) {
  const unsigned available = def.num_components();
  if (!tokens_.accept(".")) {
    require(available == count || available == 1, "the op reads ", count, " of ", available,
            " components, so a swizzle must choose them");
    return available == 1 ? Swizzle::splat(0) : Swizzle::identity().first(count);
  }
  const std::string_view letters = tokens_.take(Token::word, "a swizzle").text;
  require(letters.size() == count, "the swizzle needs ", count, " letters");
  Swizzle result;
  for (unsigned i = 0; i < count; ++i) result.set(i, component(letters[i], available));
  return result;
}

Variable* InstrParser::variable() {
  const Token& label = tokens_.take_label("a variable");
  if (Variable* local = locals_[label]) return local;
  const Mentioned<Variable>& global = parser_.global(label);
  if (!global.is_declared) fail(ErrorCode::invalid, "there is no variable ", spell_label(label));
  return global.item;
}

// Reads `&%1->member`, or `&%1[%2]` with or without C's parentheses and star.
const Type* InstrParser::deref_child() {
  tokens_.expect("&");
  const bool has_parens = tokens_.accept("(");
  if (has_parens) tokens_.accept("*");
  const Type* parent = parent_type(srcs_.emplace_back(src()));
  if (has_parens) tokens_.expect(")");
  if (draft_.op == Op::deref_struct) {
    tokens_.expect("->");
    const uint32_t member = draft_.indices[0] = parser_.member(parent);
    require(member < parent->members.size(), "the type ", parent, " has no member ", member);
    return parent->child(member);
  }
  require(draft_.op != Op::deref_array || parent->is_indexable(), "the type ", parent, " has no elements");
  tokens_.expect("[");
  srcs_.push_back(src());
  tokens_.expect("]");
  return draft_.op == Op::deref_array ? parent->child(0) : parent;
}

void InstrParser::deref() {
  require(draft_.shape.is_pointer(), "a deref has the shape `ptr`");
  const Type* type = nullptr;
  Mode mode{};
  if (draft_.op == Op::deref_var) {
    tokens_.expect("&");
    const Variable* target = variable();
    draft_.refs[1] = target;
    type = target->type;
    mode = target->mode;
  } else if (draft_.op == Op::deref_cast || draft_.op == Op::deref_sampled_image) {
    if (tokens_.accept("(")) {
      type = parser_.type();
      tokens_.expect("*");
      tokens_.expect(")");
    }
    srcs_.push_back(src());
    if (tokens_.accept(",")) srcs_.push_back(src());
  } else {
    type = deref_child();
  }
  if (!srcs_.empty() && srcs_[0]->shape.is_pointer()) mode = srcs_[0]->mode();
  if (std::exchange(draft_.names_mode, true)) mode = draft_.shape.mode();
  if (tokens_.peek().is("(") && find_name(names_of(Mode{}), tokens_.peek(1).text)) {
    tokens_.take();
    mode = tokens_.choice<Mode>("a mode");
    type = parser_.type();
    tokens_.expect(")");
  }
  if (!type) tokens_.expected("a mode and a type, such as `(global float)`");
  draft_.refs[0] = type;
  draft_.shape = Shape::pointer(mode);
}

void InstrParser::call() {
  draft_.refs[0] = parser_.function(tokens_.take_label("a function")).item;
  if (!tokens_.on_line() || tokens_.peek().kind != Token::def) return;
  srcs_.push_back(src());
  while (tokens_.accept(",")) srcs_.push_back(src());
}

void InstrParser::tex(BaseType dest_type) {
  uint32_t& present = draft_.indices[0];
  draft_.indices[1] = static_cast<uint32_t>(dest_type);
  do {
    Def* def = src();
    tokens_.expect("(");
    const uint32_t kind = 1U << tokens_.choice(names_of(TexSrc{}), "a kind of source, such as `coord`");
    require((present & kind) == 0, "this source is given twice");
    tokens_.expect(")");
    srcs_.insert(srcs_.begin() + std::popcount(present & (kind - 1)), def);
    present |= kind;
  } while (tokens_.accept(","));
}

void InstrParser::attribute() {
  if (accept_ref() || accept_index() || tokens_.accept_flag(draft_.flags)) return;
  if (const auto rounding = tokens_.accept_name<Rounding>()) {
    draft_.rounding = *rounding;
  } else if (tokens_.accept("exact")) {
    draft_.is_exact = true;
  } else {
    tokens_.expected(concat("a flag or an index of ", draft_.op));
  }
}

bool InstrParser::accept_ref() {
  const OpInfo& info = op_info(draft_.op);
  for (unsigned i = 0; i < info.num_refs; ++i) {
    if (!tokens_.accept_key(name_of(info.refs[i]))) continue;
    const void*& ref = draft_.refs[i];
    switch (info.refs[i]) {
      case RefKind::type: ref = parser_.type(); break;
      case RefKind::variable: ref = variable(); break;
      case RefKind::callee: ref = parser_.function(tokens_.take_label("a function")).item; break;
      case RefKind::constant: ref = parser_.constant(nullptr); break;
    }
    return true;
  }
  return false;
}

bool InstrParser::accept_index() {
  const OpInfo& info = op_info(draft_.op);
  for (unsigned i = 0; i < info.num_indices; ++i) {
    const Index index = info.indices[i];
    if (index == Index::tex_srcs || !tokens_.accept(name_of(index))) continue;
    const IndexInfo kind = index_info(index);
    uint32_t& value = draft_.indices[i];
    if (kind.kind != IndexInfo::boolean) tokens_.expect("=");
    switch (kind.kind) {
      case IndexInfo::boolean: value = tokens_.accept("=") ? tokens_.scalar(1, false) : 1; break;
      case IndexInfo::op: value = static_cast<uint32_t>(parser_.op()); break;
      case IndexInfo::enumerator: value = tokens_.choice(kind.names, "a value of this index"); break;
      case IndexInfo::flags: value = tokens_.flags(kind.names, "a flag of this index"); break;
      case IndexInfo::number: value = index == Index::write_mask ? write_mask() : tokens_.integer(); break;
    }
    return true;
  }
  return false;
}

uint32_t InstrParser::write_mask() {
  draft_.names_write_mask = true;
  if (tokens_.peek().kind != Token::word) return tokens_.integer();
  const std::string_view letters = tokens_.take().text;
  uint32_t mask = 0;
  for (const char letter : letters) mask |= 1U << component(letter, letter >= 'w' ? 4 : kMaxComponents);
  return mask;
}

void InstrParser::location(const Instr& instr) {
  Location where;
  if (tokens_.accept_on_line("at")) {
    if (tokens_.peek().is_label()) {
      where.file = parser_.files[tokens_.take()];
      require(where.file != 0, "this file has no decl_file");
    }
    tokens_.expect(":");
    where.line = tokens_.integer();
    if (tokens_.accept(":")) where.column = tokens_.integer();
  }
  if (tokens_.accept_on_line("word")) where.word_offset = tokens_.integer();
  if (where != Location{}) function_.set_location(instr, where);
}

Instr* InstrParser::create() {
  const OpInfo& info = op_info(draft_.op);
  require(srcs_.size() >= info.num_srcs, draft_.op, " takes ", info.num_srcs, " sources, not ", srcs_.size());
  const unsigned words = payload_words(draft_.op, draft_.shape, srcs_.size());
  Instr* instr = function_.create_instr(draft_.op, draft_.shape, srcs_.size(), words);
  const bool has_own_flags = draft_.is_exact || has(draft_.flags, kFloatFlags);
  instr->flags = has_own_flags ? draft_.flags : draft_.flags | (parser_.float_flags & info.flags);
  instr->rounding = draft_.rounding;
  std::ranges::copy(srcs_, instr->srcs().begin());
  std::ranges::copy(words_, instr->payload().begin());
  for (unsigned i = 0; i < info.num_refs; ++i) instr->refs()[i] = const_cast<void*>(draft_.refs[i]);
  std::copy_n(draft_.indices.begin(), (info.num_indices + 1) / 2 * 2, instr->indices().data());

  if (uint32_t* mask = instr->find(Index::write_mask); mask && !draft_.names_write_mask)
    *mask = bit_mask(stored_value(*instr)->num_components());
  if (const Tex* tex = instr->try_as<Tex>(); tex && !tex->type()) instr->set_type(implied_image(*tex));
  return instr;
}

void InstrParser::declare_local() {
  const auto mode = tokens_.accept_name<Mode>();
  const Type* type = parser_.type();
  const Token& label = tokens_.take_label("a variable's name");
  require(!locals_[label], "this variable is declared already");
  Variable* local = locals_[label] = function_.add_local(type, label.text);
  local->mode = mode.value_or(Mode::function_temp);
  parser_.note(local, label);
  parser_.variable_tail(*local);
}

void InstrParser::label_block(const Block& block) {
  const Token& label = tokens_.take_label("a block's name");
  require(!std::exchange(blocks_[label], &block), "this name is taken");
  tokens_.expect(":");
}

void InstrParser::finish() {
  for (const Phi& phi : phis_) resolve(phi);
}

void InstrParser::resolve(const Phi& phi) {
  const std::span<Block*> preds = phi.block->preds();
  tokens_.blame(*phi.start);
  require(phi.srcs.size() == preds.size(), "a phi needs a source for each of ", preds.size(), " predecessors");
  for (uint32_t i = 0; i < preds.size(); ++i) {
    uint32_t slot = i;
    if (const Token* label = phi.srcs[i].block) {
      tokens_.blame(*label);
      const Block* pred = blocks_[*label];
      slot = pred ? pred->slot : 0;
      require(slot < preds.size() && preds[slot] == pred, "this is no predecessor of the phi's block");
      require(!phi.instr->src(slot), "this predecessor has a source already");
    }
    phi.instr->srcs()[slot] = find_def(*phi.srcs[i].def);
  }
}

}  // namespace spinir::nir::text
