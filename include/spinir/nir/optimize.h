#pragma once

#include <cstdint>
#include <span>

#include "spinir/nir/shader.h"
#include "spinir/util/flags.h"

namespace spinir::nir {

/// The things that the optimiser does. Each can be switched off, and each works without the others.
enum class Step : uint16_t {
  none = 0,
  inline_calls = 1U << 0,
  variables = 1U << 1,        ///< Makes private globals local, splits aggregates, and turns locals into SSA.
  fold = 1U << 2,             ///< Evaluates ops on constants.
  algebraic = 1U << 3,        ///< Applies the rules.
  number_values = 1U << 4,    ///< Shares equal instructions.
  forward = 1U << 5,          ///< Replaces a load by the value that was stored, copied or loaded before.
  control_flow = 1U << 6,     ///< Removes constant branches, and constructs that do nothing.
  select = 1U << 7,           ///< Turns small ifs into bcsel.
  hoist = 1U << 8,            ///< Moves invariant instructions out of loops.
  dead_stores = 1U << 9,      ///< Removes stores that nothing can read.
  dead_code = 1U << 10,       ///< Removes unused instructions.
  shrink_vectors = 1U << 11,  ///< Removes unused components.
  dead_variables = 1U << 12,  ///< Removes unused variables, unless declaring them has an effect.
  all = (1U << 13) - 1,
};
SPINIR_FLAGS(Step)
/// The name of each bit.
std::span<const char* const> names_of(Step);

struct OptimizeOptions {
  Step steps = Step::all;
  /// How many instructions inlining may add to the shader. Moving a function into its only caller adds none.
  uint32_t inline_budget = 1U << 15;
  /// Leaves no call to a function that has a body, whatever its hints, or fails with ErrorCode::limit if that would
  /// add more than kMaxInlineGrowth instructions.
  bool inline_all = false;
  /// Loops that are known to run at most this many times are unrolled. Zero unrolls nothing.
  uint32_t max_unroll_iterations = 0;
  /// How many instructions an unrolled loop may have.
  uint32_t max_unroll_size = 1024;
  /// Memory to work in, which saves allocations when many shaders are compiled. The optimiser resets it.
  Arena* scratch = nullptr;
};

constexpr uint32_t kMaxInlineGrowth = 1U << 21;

/// Runs the steps that the options name, in a fixed order, and says whether the shader changed. If it throws,
/// the shader can only be destroyed.
bool optimize(Shader& shader, const OptimizeOptions& options = {});

/// Runs some steps alone. Copies, swizzles and trivial phis are propagated whichever they are.
inline bool optimize(Shader& shader, Step steps) { return optimize(shader, OptimizeOptions{.steps = steps}); }

/// Inlines every call, as OptimizeOptions::inline_all does, and removes the functions that are no longer needed.
inline bool inline_all_calls(Shader& shader) {
  return optimize(shader, OptimizeOptions{.steps = Step::inline_calls, .inline_all = true});
}

}  // namespace spinir::nir
