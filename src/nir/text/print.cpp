#include <algorithm>

#include "nir/text/print_instr.h"
#include "nir/validate/rules.h"
#include "spinir/nir/text.h"

namespace spinir::nir {
namespace text {
namespace {

// Deeper code is indented no further, or the text of deep nests would be quadratic.
constexpr size_t kDeepestIndent = 16;

std::string declaration(const Labels& labels, const Variable& variable) {
  List list;
  Labels::add_long_name(list, variable.name);
  if (variable.linkage != Linkage::internal) list.add(variable.linkage);
  add_decorations(list, variable.decorations);
  const std::string value = variable.initializer ? " = " + labels.constant(variable.initializer, variable.type) : "";
  return concat("decl_var ", variable.mode, " ", labels.type(variable.type), " ", labels.variable(&variable),
                list.in_parens(), value, "\n");
}

std::string declaration(const Labels& labels, const Function& function) {
  List params;
  for (const Param& param : function.params) {
    List decorations;
    add_decorations(decorations, param.decorations);
    params.add(labels.type(param.type), param.name.empty() ? "" : concat(" ", spell_name(param.name)),
               decorations.in_parens());
  }
  List list;
  Labels::add_long_name(list, function.name);
  if (function.linkage != Linkage::internal) list.add(function.linkage);
  list.add_flags(function.control);
  const std::string result = function.return_type == void_type() ? "" : " -> " + labels.type(function.return_type);
  return concat("decl_function ", labels.function(&function), " (", params.text, ")", result, list.in_parens(), "\n");
}

std::string declaration(const Labels& labels, const EntryPoint& entry) {
  const std::string name = spell_name(entry.name);
  const std::string function = labels.function(entry.function);
  std::string body;
  for (const ModeSetting& setting : entry.modes) {
    List operands;
    for (const Constant* operand : setting.operands) {
      if (operand) operands.add(labels.constant(operand, scalar_type(BaseType::uint32)));
    }
    body += concat("    ", setting.mode, operands.within(" ", ""), "\n");
  }
  List interface;
  for (const Variable* variable : entry.interface) interface.add(labels.variable(variable));
  body += interface.within("    interface ", "\n");
  return concat("entry_point ", entry.stage, " ", name, function == name ? "" : " = " + function,
                body.empty() ? "\n" : " {\n" + body + "}\n");
}

class BodyPrinter {
 public:
  BodyPrinter(Output& out, const Labels& labels, const Function& function, InstrFlags float_flags, Arena& scratch)
      : out_(out),
        labels_(labels),
        function_(function),
        numbers_(function, scratch),
        instrs_(out, labels, numbers_, float_flags),
        constructs_(scratch.array<ConstructState>(function.num_blocks)) {}

  void print() {
    find_named_constructs();
    out_.put("\nimpl ", labels_.function(&function_), " {\n");
    for (const Variable* local : function_.locals) start_line(declaration(labels_, *local));
    for (const Block& block : function_.blocks()) {
      if (block.parent && block.parent->arms[block.arm] == &block) {
        open_arm(*block.parent, block.arm);
      } else if (block.prev) {
        close(*block.prev->parent);
      }
      print_block(block);
    }
    out_.put("}\n");
  }

 private:
  struct ConstructState {
    Construct* breakable;
    bool is_named;
    std::span<const SwitchCase> unprinted_cases;
  };

  ConstructState& state(const Construct& construct) const { return constructs_[construct.head->index]; }
  Construct* breakable_around(const Block& block) const {
    return block.parent ? state(*block.parent).breakable : nullptr;
  }

  bool needs_target(const Block& block) const {
    if (block.exit == Exit::break_) return block.target != breakable_around(block);
    return block.exit == Exit::continue_ && block.target != block.loop();
  }

  void find_named_constructs() {
    for (const Block& block : function_.blocks()) {
      if (block.exit == Exit::enter) state(*block.target).breakable = breakable(block.target, breakable_around(block));
      if (needs_target(block)) state(*block.target).is_named = true;
    }
  }

  template <class... Parts>
  void start_line(const Parts&... parts) {
    for (size_t left = std::min(depth_, kDeepestIndent); left != 0; --left) out_.put("    ");
    out_.put(parts...);
  }

  void print_block(const Block& block) {
    start_line("block b", numbers_.of(&block), ":");
    if (block.num_preds > 1) {
      out_.put("  // preds:");
      for (const uint32_t slot : numbers_.sorted_slots(block)) out_.put(" b", numbers_.of(block.preds()[slot]));
    }
    out_.put("\n");
    instrs_.enter(block);
    for (const Instr& instr : block.instrs()) {
      start_line();
      instrs_.print(instr);
      print_location(function_.location(instr));
      out_.put("\n");
    }
    if (block.exit != Exit::fall) print_exit(block);
  }

  void print_location(const Location& where) {
    if ((where.file | where.line | where.column) != 0)
      out_.put(" at ", labels_.file(where.file), ":", where.line, ":", where.column);
    if (where.word_offset != 0) out_.put(" word ", where.word_offset);
  }

  void print_exit(const Block& block) {
    start_line();
    instrs_.print_exit(block);
    if (needs_target(block)) out_.put(" c", numbers_.of(block.target->head));
    if (block.exit == Exit::enter) open(*block.target);
    out_.put("\n");
  }

  void open(const Construct& construct) {
    List hints;
    hints.add_flags(construct.control & ~kValuedControls);
    auto valued = static_cast<uint32_t>(construct.control & kValuedControls);
    for (const uint32_t value : construct.control_values) {
      hints.add(static_cast<Control>(valued), "=", value);
      valued &= valued - 1;
    }
    if (state(construct).is_named) out_.put(" as c", numbers_.of(construct.head));
    out_.put(hints.in_parens(), " {");
    state(construct).unprinted_cases = numbers_.sorted_cases(construct);
    ++depth_;
  }

  void open_arm(const Construct& construct, uint32_t arm) {
    if (construct.is(ConstructKind::switch_)) return open_case(construct, arm);
    if (arm == 0) return;
    end_braces(construct.is(ConstructKind::if_) ? "} else {\n" : "} continue {\n");
    ++depth_;
  }

  void open_case(const Construct& construct, uint32_t arm) {
    if (arm != 0) end_braces("}\n");
    List values;
    auto& cases = state(construct).unprinted_cases;
    for (; !cases.empty() && cases[0].arm == arm; cases = cases.subspan(1)) values.add(cases[0].value);
    const bool is_default = arm + 1 == construct.arms.size();
    start_line(is_default ? "default" : "case", values.within(" ", ""), " {\n");
    ++depth_;
  }

  void close(const Construct& construct) {
    if (construct.is(ConstructKind::switch_)) end_braces("}\n");
    end_braces("}\n");
  }

  void end_braces(std::string_view text) {
    --depth_;
    start_line(text);
  }

  Output& out_;
  const Labels& labels_;
  const Function& function_;
  BodyNumbering numbers_;
  InstrPrinter instrs_;
  std::span<ConstructState> constructs_;  // By the index of the head.
  size_t depth_ = 1;
};

// The settings that differ from those of a new shader.
std::string header(const Shader& shader, InstrFlags float_flags) {
  std::string out;
  if (shader.environment != Environment::vulkan) out += concat("environment: ", shader.environment, "\n");
  if (shader.types.pointer_bits != 64) out += concat("pointer_bits: ", shader.types.pointer_bits, "\n");
  if (shader.vulkan_memory_model) out += "memory_model: vulkan\n";
  List flags;
  flags.add_flags(float_flags);
  return out + flags.within("float_flags: ", "\n");
}

}  // namespace
}  // namespace text

std::string print(const Shader& shader) {
  Arena scratch(shader.memory());
  const text::Labels labels(shader, scratch);
  const InstrFlags float_flags = text::commonest_float_flags(shader);
  text::Output out;
  out.put(text::header(shader, float_flags));
  for (uint32_t i = 0; i < shader.files.size(); ++i) {
    text::List list;
    text::Labels::add_long_name(list, shader.files[i]);
    out.put("decl_file ", labels.file(i + 1), list.in_parens(), "\n");
  }
  out.put(labels.declarations());
  for (const Variable* variable : shader.variables) out.put(text::declaration(labels, *variable));
  for (const Function* function : shader.functions) out.put(text::declaration(labels, *function));
  for (const EntryPoint* entry : shader.entry_points) out.put(text::declaration(labels, *entry));
  for (const Function* function : shader.functions) {
    if (function->has_body()) text::BodyPrinter(out, labels, *function, float_flags, scratch).print();
  }
  return out.take();
}

std::string print(const Function& function, const Instr& instr) {
  Arena scratch(function.shader.memory());
  const BodyNumbering numbers(function, scratch);
  const text::Spelling plain;
  text::Output out;
  text::InstrPrinter(out, plain, numbers, InstrFlags::none).print(instr);
  return out.take();
}

}  // namespace spinir::nir
