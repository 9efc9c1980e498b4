#include "spinir/nir/optimize.h"

#include <algorithm>
#include <array>

#include "nir/opt/passes.h"

namespace spinir::nir {
namespace opt {
namespace {

constexpr unsigned kMaxRounds = 6;
constexpr unsigned kMaxUnrolledNest = 4;

/// What decides whether a pass has anything to do.
struct Survey {
  bool has_private_globals = false;
  bool has_invariant_outputs = false;
};

Survey survey_variables(Optimizer& optimizer) {
  Survey survey;
  bool has_initializers = false;
  optimizer.variable_facts.resize(optimizer.shader.num_variables);
  for (const Variable* variable : optimizer.shader.variables) {
    survey.has_private_globals |= variable->mode == Mode::shader_temp;
    survey.has_invariant_outputs |= variable->mode == Mode::shader_out && is_invariant_output(*variable);
    has_initializers |= variable->initializer != nullptr;
  }
  for (const Function* function : optimizer.shader.functions)
    has_initializers |= std::ranges::any_of(function->locals, &Variable::initializer);
  if (has_initializers) note_addresses(optimizer);
  return survey;
}

// Whether every invocation runs in one function from start to end, so that private globals are as good as locals.
bool has_only_entry_points(const Shader& shader) {
  if (shader.functions.size() != shader.entry_points.size()) return false;
  const auto is_entry = [](const Function* function, const EntryPoint* entry) {
    return function == entry->function && function->linkage == Linkage::internal;
  };
  if (!std::ranges::equal(shader.functions, shader.entry_points, is_entry)) return false;
  if (shader.functions.size() == 1) return true;
  for (const Function* function : shader.functions) {
    for (const Block& block : function->blocks()) {
      for (const Instr& instr : block.instrs()) {
        if (callee_of(instr)) return false;
      }
    }
  }
  return true;
}

class FunctionPipeline {
 public:
  FunctionPipeline(Optimizer& optimizer, Function& function, Survey survey, bool owns_globals)
      : optimizer_(optimizer),
        function_(function),
        first_used_(optimizer.used_variables.size()),
        owns_globals_(owns_globals),
        must_protect_(survey.has_invariant_outputs) {}

  void run() {
    settle(Trigger::variables);
    if (!function_.locals.empty() && optimizer_.does(Step::forward) && join_array_copies(optimizer_, function_))
      settle(Trigger::simplify);
    if (optimizer_.options.max_unroll_iterations == 0) return;
    for (unsigned nest = 0; nest < kMaxUnrolledNest && unroll_loops(optimizer_, function_); ++nest)
      settle(Trigger::simplify);
  }

 private:
  void settle(Trigger todo) {
    for (unsigned round = 0; round < kMaxRounds && todo != Trigger::none; ++round) {
      if (has(todo, Trigger::variables) && optimizer_.does(Step::variables) &&
          (owns_globals_ || !function_.locals.empty()))
        promote_variables(optimizer_, function_, owns_globals_);
      if (std::exchange(must_protect_, false)) protect_invariant_outputs(optimizer_, function_);
      if (has(todo, Trigger::variables | Trigger::simplify)) simplify(optimizer_, function_);
      forget_uses();
      remove_dead_code(optimizer_, function_);
      todo = std::exchange(optimizer_.triggers, Trigger::none);
    }
  }

  void forget_uses() {
    Vector<Variable*>& used = optimizer_.used_variables;
    for (; used.size() > first_used_; used.pop_back()) optimizer_.facts(*used.back()).observed = false;
  }

  Optimizer& optimizer_;
  Function& function_;
  size_t first_used_;
  bool owns_globals_;
  bool must_protect_;
};

}  // namespace
}  // namespace opt

std::span<const char* const> names_of(Step) {
  static constexpr std::array kNames = {"inline_calls", "variables",      "fold",          "algebraic", "number_values",
                                        "forward",      "control_flow",   "select",        "hoist",     "dead_stores",
                                        "dead_code",    "shrink_vectors", "dead_variables"};
  return kNames;
}

bool optimize(Shader& shader, const OptimizeOptions& options) {
  Arena own_scratch(shader.memory());
  opt::Optimizer optimizer{shader, options, options.scratch ? *options.scratch : own_scratch};
  if (shader.functions.size() > 1 && optimizer.does(Step::inline_calls)) opt::inline_calls(optimizer);

  const opt::Survey survey = opt::survey_variables(optimizer);
  const bool owns_globals = survey.has_private_globals && opt::has_only_entry_points(shader);
  optimizer.used_variables.reserve(shader.variables.size());
  for (Function* function : shader.functions) {
    if (function->has_body()) opt::FunctionPipeline(optimizer, *function, survey, owns_globals).run();
  }
  if (optimizer.does(Step::dead_variables)) opt::remove_dead_variables(optimizer);
  return optimizer.changed;
}

}  // namespace spinir::nir
