#pragma once

#include <cstdint>
#include <span>

#include "spinir/nir/builder.h"
#include "spinir/nir/optimize.h"

namespace spinir::nir::opt {

/// A reason to go over a function again.
enum class Trigger : uint8_t {
  none = 0,
  variables = 1U << 0,  ///< A local lost a cast or a dynamic index.
  simplify = 1U << 1,   ///< A loop's phi or back edge went, or a scope lost its breaks, after the sweep had passed.
  dead_code = 1U << 2,  ///< A condition or a store inside a loop turned out to be unused.
};
SPINIR_FLAGS(Trigger)

struct VariableFacts {
  uint32_t root = 0;           ///< For promote_variables(), which checks that it is current.
  bool addressed : 1 = false;  ///< An initializer holds its address.
  bool contained : 1 = false;  ///< A local that only loads, stores and copies reach, and only by plain derefs.
  bool read : 1 = false;       ///< Of a contained local, by the code that the backward sweep has passed.
  bool observed : 1 = false;   ///< In the latest backward sweep, by anything but a store or a copy to it.
  bool never_read : 1 = false;
  bool was_indexed : 1 = false;  ///< A local that stayed in memory for the sake of an index.
  bool indexed : 1 = false;      ///< In the latest backward sweep, by a value that is not constant.
  bool used : 1 = false;
};

/// What the passes share. Aliases may remain between them, until remove_dead_code() has run.
struct Optimizer {
  bool does(Step step) const { return has(options.steps, step); }
  VariableFacts& facts(const Variable& variable) { return variable_facts[variable.index]; }
  /// The scratch memory, without what the last pass left in it.
  Arena& fresh_scratch() const {
    scratch.reset();
    return scratch;
  }

  Shader& shader;
  const OptimizeOptions& options;
  Arena& scratch;
  Vector<VariableFacts> variable_facts{&shader.arena};
  Vector<Variable*> used_variables{&shader.arena};  ///< With repeats.
  Trigger triggers = Trigger::none;
  bool changed = false;
};

/// Also removes the functions that nothing needs.
void inline_calls(Optimizer& optimizer);

/// Splits locals and turns their leaves into SSA. With `owns_globals`, it treats Mode::shader_temp as local too.
void promote_variables(Optimizer& optimizer, Function& function, bool owns_globals);

bool is_invariant_output(const Variable& variable);
/// Takes the float freedoms from all that an invariant output depends on.
void protect_invariant_outputs(Optimizer& optimizer, Function& function);

/// The forward sweep.
void simplify(Optimizer& optimizer, Function& function);

/// The backward sweep. It appends to Optimizer::used_variables.
void remove_dead_code(Optimizer& optimizer, Function& function);

/// A bit for each component.
using Lanes = uint16_t;
constexpr Lanes kAllLanes = UINT16_MAX;
inline Lanes lanes_of(Shape shape) { return (1U << shape.components) - 1; }
/// Whether each component of the result can be computed without the others.
inline bool is_lanewise(const Instr& instr) {
  return instr.op == Op::phi || (instr.kind() == OpKind::alu && instr.info().dest.components == 0);
}
/// Whether a load can fetch just the `live` components.
bool can_narrow_load(const Instr& load, Lanes live);
/// Narrows instructions to the components that `live` has for their index.
void shrink_vectors(Optimizer& optimizer, Function& function, std::span<Lanes> live);

/// Unrolls innermost loops, and says whether there were any. It leaves their exits for simplify() to fold.
bool unroll_loops(Optimizer& optimizer, Function& function);

/// Turns the stores that copy a constant array to a local into one copy, and says whether there were any.
bool join_array_copies(Optimizer& optimizer, Function& function);

/// Sets VariableFacts::addressed.
void note_addresses(Optimizer& optimizer);
void remove_dead_variables(Optimizer& optimizer);

/// A builder that stands just ahead of `instr`, with its location.
inline Builder builder_at(Function& function, Block& block, Instr& instr) {
  Builder b(function, {&block, &instr});
  b.location = function.location(instr);
  return b;
}

/// Makes `def` stand for `instr`. What was marked as not uniform stays so.
inline void replace(Block& block, Instr& instr, Def* def) {
  if (has(instr.flags, InstrFlags::non_uniform) && def->op != Op::load_const) [[unlikely]]
    def->flags |= InstrFlags::non_uniform;
  block.replace(&instr, def);
}

/// Turns an ALU op into a mov, in place.
inline void become_mov(Instr& alu, Def* source, Swizzle swizzle) {
  alu.op = Op::mov;
  alu.num_srcs = alu.payload_words = 1;
  alu.flags &= InstrFlags::non_uniform | InstrFlags::relaxed_precision;
  alu.rounding = Rounding::none;
  alu.srcs()[0] = source;
  alu.payload()[0] = swizzle.first(alu.num_components()).nibbles;
}

inline bool is_identity_mov(const Instr& alu) {
  return alu.op == Op::mov && alu.src(0)->shape == alu.shape &&
         alu.swizzle(0) == Swizzle::identity().first(alu.num_components());
}

/// The `count` components that `outer` picks from those that `inner` picks.
inline Swizzle compose(Swizzle inner, Swizzle outer, unsigned count) {
  uint64_t nibbles = 0;
  for (unsigned i = 0; i < count; ++i) nibbles |= uint64_t{inner[outer[i]]} << (4 * i);
  return {nibbles};
}

}  // namespace spinir::nir::opt
