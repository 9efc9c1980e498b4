#include "spinir/nir/validate.h"

#include <algorithm>

#include "nir/analysis/call_graph.h"
#include "nir/node_map.h"
#include "nir/text/syntax.h"
#include "nir/validate/rules.h"
#include "spinir/nir/dominance.h"
#include "spinir/nir/evaluate.h"
#include "spinir/nir/text.h"

namespace spinir::nir {
namespace {

unsigned num_operands(ExecutionMode mode) {
  using enum ExecutionMode;
  const auto is_among = [&](std::initializer_list<ExecutionMode> modes) {
    return std::ranges::count(modes, mode) != 0;
  };
  if (is_among({local_size, local_size_hint, static_num_workgroups, max_num_workgroups})) return 3;
  if (mode == shares_input_with) return 2;
  const bool has_one = is_among({invocations, output_vertices, output_primitives, vec_type_hint, subgroup_size,
                                 subgroups_per_workgroup, is_api_entry, max_node_recursion, shader_index});
  return has_one || (mode >= denorm_preserve && mode <= rounding_mode_rtz) ? 1 : 0;
}

class Validator {
 public:
  Validator(Shader& shader, const void*& suspect)
      : shader_(shader),
        suspect_(suspect),
        scratch_(shader.memory()),
        body_scratch_(shader.memory()),
        nodes_(scratch_),
        variables_(scratch_.array<VariableHome>(shader.num_variables)),
        functions_(scratch_.array<const Function*>(shader.num_functions)) {}

  void run() {
    try {
      check_declarations();
      for (Function* function : shader_.functions) check_body(*function);
      check_no_recursion();
    } catch (Error& error) {
      add_place(error);
      throw;
    }
  }

 private:
  struct VariableHome {
    const Variable* variable;
    const Function* function;
  };
  struct InstrHome {
    const Instr* instr;
    const Block* block;
    bool is_passed;
  };

  void blame(const void* suspect, std::string_view kind, std::string_view name) {
    suspect_ = suspect;
    kind_ = kind;
    name_ = name;
  }

  void add_place(Error& error) const {
    std::string place = kind_.empty() ? "" : concat(" in ", kind_, " ", text::spell_name(name_));
    if (printable_) {
      const Function& function = *function_;
      const Location where = function.location(*printable_);
      place += concat(", at `", print(function, *printable_), "`");
      if (where.word_offset != 0) error.word_offset = where.word_offset;
    }
    error.message = concat("invalid NIR", place, ": ", error.message);
  }

  bool is_listed(const Function* function) const {
    return function && function->index < functions_.size() && functions_[function->index] == function;
  }

  // Whether the variable is a global, or a local of `function`.
  bool is_visible(const Variable* variable, const Function* function) const {
    if (!variable || variable->index >= variables_.size()) return false;
    const VariableHome& home = variables_[variable->index];
    return home.variable == variable && (!home.function || home.function == function);
  }

  void list_variables(std::span<Variable* const> variables, const Function* function) {
    for (const Variable* variable : variables) {
      blame(variable, "variable", variable->name);
      require(variable->index < variables_.size() && !variables_[variable->index].variable,
              "its index is taken or too large");
      variables_[variable->index] = {variable, function};
      check_enum(variable->mode, "mode");
      require((variable->mode == Mode::function_temp) == (function != nullptr),
              "locals, and only locals, have the mode function_temp");
      require(variable->mode != Mode::generic, "no variable has the mode generic");
    }
  }

  void check_declarations() {
    check_enum(shader_.environment, "environment");
    require(shader_.types.pointer_bits == 32 || shader_.types.pointer_bits == 64, "a pointer has 32 or 64 bits");
    list_variables(shader_.variables, nullptr);
    for (const Function* function : shader_.functions) {
      blame(function, "function", function->name);
      require(&function->shader == &shader_, "it belongs to another shader");
      require(function->index < functions_.size() && !functions_[function->index], "its index is taken or too large");
      functions_[function->index] = function;
      list_variables(function->locals, function);
    }
    for (const Constant* constant : shader_.open_constants) {
      blame(constant, "constant", constant->text);
      require(constant->is_open() && !nodes_[constant], "open_constants must list open constants, each once");
      check_node(constant, constant);
    }
    for (const Variable* variable : shader_.variables) check_variable(*variable);
    for (const Function* function : shader_.functions) check_signature(*function);
    for (const EntryPoint* entry : shader_.entry_points) check_entry_point(*entry);
  }

  // `next_open` is the one open constant that may be new.
  void check_node(Node root, const Constant* next_open = nullptr) {
    nodes_.get(root, [&](Node node) {
      if (node.type) {
        check_type(*node.type);
        return true;
      }
      const Constant& constant = *node.constant;
      check_constant(constant, shader_.types);
      require(!constant.is_open() || &constant == next_open, "an open constant must be in open_constants, before use");
      require(constant.kind != ConstantKind::address || is_visible(constant.variable, nullptr),
              "a constant holds the address of a variable that is no global");
      require(constant.kind != ConstantKind::expression || constant.value == evaluate(constant),
              "an expression's value does not follow from its operands");
      return true;
    });
  }

  void check_variable(const Variable& variable) {
    blame(&variable, "variable", variable.name);
    require(variable.type && !variable.type->is(TypeKind::void_), "it needs a type");
    check_node(variable.type);
    check_enum(variable.linkage, "linkage");
    check_decorations(variable.decorations);
    if (!variable.initializer) return;
    check_node(variable.initializer);
    require(shader_.types.same_shape(variable.initializer->type, variable.type), "its initializer has the type ",
            variable.initializer->type, ", not ", variable.type);
  }

  void check_signature(const Function& function) {
    blame(&function, "function", function.name);
    check_enum(function.linkage, "linkage");
    check_flags(function.control, "control");
    require(function.return_type != nullptr, "it needs a return type");
    check_node(function.return_type);
    require(function.return_type->is_leaf() || function.return_type->is(TypeKind::void_), "no def holds its result");
    for (const Param& param : function.params) {
      check_node(param.type);
      require(param.type && param.type->is_leaf(), "a parameter needs a type that one def holds");
      check_decorations(param.decorations);
    }
    require(function.has_body() || (function.locals.empty() && !function.last_block), "it has locals but no body");
    for (const Variable* local : function.locals) check_variable(*local);
  }

  void check_entry_point(const EntryPoint& entry) {
    blame(&entry, "entry point", entry.name);
    check_enum(entry.stage, "stage");
    require(is_listed(entry.function) && entry.function->has_body(), "it needs a function of the shader, with a body");
    require(entry.stage == Stage::kernel || entry.function->params.empty(), "only a kernel has parameters");
    for (const Variable* variable : entry.interface)
      require(is_visible(variable, nullptr), "its interface has a variable that is no global");
    for (const auto& [mode, operands] : entry.modes) {
      check_enum(mode, "execution mode");
      for (unsigned i = 0; i < operands.size(); ++i) {
        require((operands[i] != nullptr) == (i < num_operands(mode)), mode, " takes ", num_operands(mode), " operands");
        check_node(operands[i]);
        const bool may_be_string = mode == ExecutionMode::shares_input_with && i == 0;
        require(!operands[i] || is_number(*operands[i]) || (may_be_string && operands[i]->type->is(TypeKind::void_)),
                "the operands of ", mode, " must be scalar numbers");
      }
    }
  }

  void check_body(Function& function) {
    if (!function.has_body()) return;
    blame(&function, "function", function.name);
    function_ = &function;
    body_scratch_.reset();
    check_control_flow(function, body_scratch_, suspect_);
    homes_ = body_scratch_.array<InstrHome>(function.num_instrs);
    for (const Block& block : function.blocks()) list_instrs(block);

    const Dominance dominance(function, body_scratch_);
    for (const Block& block : function.blocks()) {
      for (const Instr& instr : block.instrs()) check_in_place(instr, block, dominance);
      suspect_ = &block;
      printable_ = nullptr;
      if (block.operand) check_use(*block.operand, block, dominance);
    }
  }

  void list_instrs(const Block& block) {
    const Instr* previous = nullptr;
    for (const Instr& instr : block.instrs()) {
      suspect_ = &instr;
      require(instr.index < homes_.size() && !homes_[instr.index].instr,
              "an instruction's index is taken or too large");
      require(instr.prev == previous || instr.op == Op::alias, "the list of instructions is broken");
      check_layout(instr);
      homes_[instr.index] = {previous = &instr, &block, false};
    }
    require(block.last == previous, "the list of instructions ends elsewhere than at `last`");
  }

  void check_use(const Def& def, const Block& block, const Dominance& dominance, bool at_end = false) const {
    require(def.op != Op::alias, "an operand is an alias, so resolve_aliases() was not called");
    require(def.index < homes_.size() && homes_[def.index].instr == &def, "an operand is not in the function");
    require(!def.shape.empty(), "an operand has no value");
    const InstrHome& home = homes_[def.index];
    require((home.is_passed || at_end) && dominance.dominates(*home.block, block),
            "an operand does not dominate its use");
  }

  void check_in_place(const Instr& instr, const Block& block, const Dominance& dominance) {
    suspect_ = &instr;
    printable_ = nullptr;
    check_refs(instr);
    printable_ = &instr;
    const bool is_phi = instr.op == Op::phi;
    if (is_phi) {
      require(block.prev && (!instr.prev || instr.prev->op == Op::phi), "a phi must follow a label or another phi");
      require(instr.num_srcs == block.num_preds, "a phi needs a source for each of ", block.num_preds, " predecessors");
    }
    for (uint32_t i = 0; i < instr.num_srcs; ++i) {
      check_use(*instr.src(i), is_phi ? *block.preds()[i] : block, dominance, is_phi);
      const bool takes_register = (instr.op == Op::load_reg || instr.op == Op::store_reg) && i + 1 == instr.num_srcs;
      require(takes_register || instr.src(i)->op != Op::decl_reg, "only load_reg and store_reg may use a register");
    }
    check_instr(*function_, instr);
    require(function_->location(instr).file <= shader_.files.size(), "its location names no file of the shader");
    homes_[instr.index].is_passed = true;
  }

  void check_refs(const Instr& instr) {
    for_each_ref(instr, [&]<class Ref>(Ref* ref) {
      if constexpr (std::is_same_v<Ref, Variable>) {
        if (!is_visible(ref, function_))
          fail(ErrorCode::invalid, "the variable ", text::spell_name(ref->name), " is no global and no local of it");
      } else if constexpr (std::is_same_v<Ref, Function>) {
        require(is_listed(ref), "a callee is not in the shader");
      } else {
        if (!nodes_[ref]) check_node(ref);
      }
    });
  }

  void check_no_recursion() {
    const Function* function = CallGraph(shader_, scratch_).find_recursion();
    if (!function) return;
    blame(function, "function", function->name);
    fail(ErrorCode::invalid, "it is reached by recursion");
  }

  Shader& shader_;
  const void*& suspect_;
  Arena scratch_;
  Arena body_scratch_;
  NodeMap<bool> nodes_;
  std::span<VariableHome> variables_;
  std::span<const Function*> functions_;
  std::span<InstrHome> homes_;
  // The place, for a message.
  std::string_view kind_;
  std::string_view name_;
  const Function* function_ = nullptr;
  const Instr* printable_ = nullptr;
};

}  // namespace

void validate(Shader& shader, const void*& suspect) { Validator(shader, suspect).run(); }

void validate(Shader& shader) {
  const void* suspect = nullptr;
  validate(shader, suspect);
}

}  // namespace spinir::nir
