// The control flow of a function, and the signature that a body implies.

#include <algorithm>
#include <array>
#include <bit>

#include "nir/text/parse_instr.h"
#include "nir/validate/rules.h"
#include "spinir/nir/builder.h"

namespace spinir::nir::text {
namespace {

constexpr uint32_t kMostInferredParams = 256;

const Type* type_of_shape(Shader& shader, Shape shape) {
  if (shape.is_pointer()) return shader.types.pointer(shape.mode());
  return vector_type(integer_type(shape.bits), shape.components);
}

class BodyParser {
 public:
  BodyParser(Parser& parser, Function& function)
      : parser_(parser),
        tokens_(parser.tokens),
        function_(function),
        b_(function),
        instrs_(parser, function, tokens_.peek().span) {}

  void parse() {
    tokens_.expect("{");
    while (!open_.empty() || !tokens_.peek().is("}")) statement();
    end_block(tokens_.take());
    if (block().exit == Exit::open) b_.jump_return();
    instrs_.finish();
  }

  // Defs have no types, so the parameters and the result are taken as unsigned.
  void infer_signature() {
    Vector<Param> params(&parser_.scratch);
    for (const Block& each : function_.blocks()) {
      if (each.exit == Exit::return_ && each.operand)
        function_.return_type = type_of_shape(parser_.shader, each.operand->shape);
      for (const Instr& instr : each.instrs()) {
        const auto* load = instr.try_as<LoadParam>();
        if (!load || load->param_idx() >= kMostInferredParams) continue;
        params.resize(std::max<size_t>(params.size(), load->param_idx() + 1), {scalar_type(BaseType::uint32)});
        params[load->param_idx()].type = type_of_shape(parser_.shader, instr.shape);
      }
    }
    function_.params = parser_.shader.arena.copy(std::span(params));
  }

 private:
  struct Open {
    Construct* construct;
    Construct* breakable;
    const Token* label;
    size_t first_case;
  };

  Block& block() const { return *b_.cursor.block; }

  // A fault in an exit is shown at the token that ends the block.
  void end_block(const Token& token) {
    if (block().exit == Exit::open) parser_.note(&block(), token);
  }

  void statement() {
    const Token& start = tokens_.peek();
    if (tokens_.accept("}")) return close_arm(start);
    if (block().exit != Exit::open) tokens_.expected("`}`, since nothing follows a jump");
    if (tokens_.accept("block")) return instrs_.label_block(block());
    if (tokens_.accept("decl_var")) {
      instrs_.declare_local();
    } else if (const auto kind = tokens_.accept_name<ConstructKind>()) {
      require(block().is_reachable(), "nothing leads to this construct");
      end_block(start);
      return open(*kind);
    } else if (const auto exit = tokens_.accept_name<Exit>()) {
      end_block(start);
      jump(*exit);
    } else {
      tokens_.blame(start);
      require(block().is_reachable(), "nothing leads to this instruction");
      block().insert(instrs_.parse(block()));
    }
    if (tokens_.on_line() && !tokens_.peek().is("}")) tokens_.expected("the end of the line");
  }

  void jump(Exit exit) {
    require(exit > Exit::fall, "the jumps are break, continue, return and unreachable");
    if (exit == Exit::unreachable) return b_.jump_unreachable();
    if (exit == Exit::return_) return b_.jump_return(tokens_.peek().kind == Token::def ? instrs_.src() : nullptr);
    Construct* target = exit == Exit::continue_ || open_.empty() ? block().loop() : open_.back().breakable;
    if (tokens_.on_line() && tokens_.peek().is_label()) target = constructs_[tokens_.take()];
    require(target != nullptr, "this ", exit, " is not inside its target");
    if (exit == Exit::break_) return b_.jump_break(target);
    require(target->is(ConstructKind::loop), "only a loop can be continued");
    b_.jump_continue(target);
  }

  void open(ConstructKind kind) {
    Def* operand = kind == ConstructKind::if_ || kind == ConstructKind::switch_ ? instrs_.src() : nullptr;
    const Token* label = tokens_.accept("as") ? &tokens_.take_label("a name") : nullptr;
    require(!label || !constructs_[*label], "this name is taken");
    Control control{};
    const std::span<const uint32_t> values = hints(control);
    tokens_.expect("{");

    Construct* construct = push(kind, operand);
    construct->control = control;
    construct->control_values = values;
    if (label) constructs_[*label] = construct;
    open_.push_back(
        {construct, breakable(construct, open_.empty() ? nullptr : open_.back().breakable), label, cases_.size()});
    if (kind == ConstructKind::switch_) open_case(*construct);
  }

  Construct* push(ConstructKind kind, Def* operand) {
    if (kind == ConstructKind::if_) return b_.push_if(operand);
    if (kind == ConstructKind::switch_) return b_.push_switch(operand, {}, count_arms());
    return kind == ConstructKind::loop ? b_.push_loop() : b_.push_scope();
  }

  std::span<const uint32_t> hints(Control& control) {
    std::array<uint32_t, 32> by_bit{};
    tokens_.attributes([&] {
      const unsigned bit = tokens_.choice(names_of(control), "a hint");
      control |= static_cast<Control>(1U << bit);
      if (!has(kValuedControls, static_cast<Control>(1U << bit))) return;
      tokens_.expect("=");
      by_bit[bit] = tokens_.integer();
    });
    size_t count = 0;
    for (auto rest = static_cast<uint32_t>(control & kValuedControls); rest != 0; rest &= rest - 1)
      by_bit[count++] = by_bit[std::countr_zero(rest)];
    return parser_.shader.arena.copy(std::span(by_bit).first(count));
  }

  // Looks ahead over the arms of a switch. The default counts, whether it is written or not.
  uint32_t count_arms() const {
    uint32_t arms = 1;
    for (size_t ahead = 0; !tokens_.peek(ahead).is("}"); ahead += tokens_.peek(ahead).span + 1)
      arms += tokens_.peek(ahead).is("case") ? 1 : 0;
    return arms;
  }

  void open_case(const Construct& construct) {
    const Shape selector = construct.head->operand->shape;
    require(!selector.is_pointer(), "a switch needs a scalar selector");
    const bool is_last = block().arm + 1 == construct.arms.size();
    if (!is_last && tokens_.peek().is("default")) tokens_.expected("`case`, since the default comes last");
    tokens_.expect(is_last ? "default" : "case");
    tokens_.list("{", [&] { cases_.push_back({tokens_.integer(selector.bits), block().arm}); });
  }

  void close_arm(const Token& brace) {
    end_block(brace);
    const Open& open = open_.back();
    Construct& construct = *open.construct;
    const bool has_next = block().arm + 1 < construct.arms.size();
    if (construct.is(ConstructKind::switch_)) {
      if (has_next && !tokens_.peek().is("}")) {
        b_.next_arm();
        return open_case(construct);
      }
      tokens_.expect("}");
      construct.cases = parser_.shader.arena.copy(std::span(cases_).subspan(open.first_case));
      cases_.resize(open.first_case);
    } else if (has_next && tokens_.peek(1).is("{") &&
               tokens_.accept(construct.is(ConstructKind::if_) ? "else" : "continue")) {
      tokens_.take();
      return b_.next_arm();
    }
    if (open.label) constructs_[*open.label] = nullptr;
    open_.pop_back();
    b_.pop();
  }

  Parser& parser_;
  Tokens& tokens_;
  Function& function_;
  Builder b_;
  InstrParser instrs_;
  Vector<Open> open_{&parser_.scratch};
  Vector<SwitchCase> cases_{&parser_.scratch};  // Of the open switches, outermost first.
  LabelMap<Construct*> constructs_{parser_.scratch};
};

}  // namespace

void parse_body(Parser& parser, Function& function, bool infers_signature) {
  BodyParser body(parser, function);
  body.parse();
  if (infers_signature) body.infer_signature();
}

}  // namespace spinir::nir::text
