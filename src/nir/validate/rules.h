#pragma once

#include <span>

#include "spinir/nir/shader.h"
#include "spinir/util/error.h"

// The parts of the validator. Each check throws an Error that states the rule, and its caller adds the place.
namespace spinir::nir {

/// The hints that have an entry in Construct::control_values.
constexpr Control kValuedControls = Control::dependency_length | Control::min_iterations | Control::max_iterations |
                                    Control::iteration_multiple | Control::peel_count | Control::partial_count;

/// The source that a write mask applies to.
inline Def* stored_value(const Instr& store) { return store.src(store.op == Op::store_deref ? 1 : 0); }

/// The size of an instruction's payload.
inline unsigned payload_words(Op op, Shape shape, uint32_t num_srcs) {
  const OpInfo& info = op_info(op);
  if (info.kind == OpKind::alu) return num_srcs;
  return op == Op::load_const ? shape.components : info.num_refs + (info.num_indices + 1) / 2;
}

template <class Enum>
void check_enum(Enum value, std::string_view what) {
  require(static_cast<size_t>(value) < names_of(value).size(), "there is no ", what, " ", static_cast<size_t>(value));
}

template <class Flags>
void check_flags(Flags value, std::string_view what) {
  require(static_cast<uint64_t>(value) >> names_of(value).size() == 0, "unknown ", what, " flags are set");
}

/// As validate(). On failure `suspect` is the instruction, block, variable, function, entry point, type or constant.
void validate(Shader& shader, const void*& suspect);

/// What a sketch must obey to be interned, given that its parts are valid.
void check_type(const Type& type);
/// What a constant must obey by itself, given that its parts are valid. An expression's value is not checked.
void check_constant(const Constant& constant, TypeTable& types);
/// A scalar that is no address. Passes look for addresses in initializers alone.
bool is_number(const Constant& constant);
void check_decorations(const Decorations& decorations);

/// That a function's blocks and constructs are linked as control_flow.h says.
void check_control_flow(const Function& function, Arena& scratch, const void*& suspect);

void check_shape(Shape shape);
/// The counts, the ranges of the indices and the absence of nulls: all that it takes to print an instruction.
void check_layout(const Instr& instr);
/// The rules of an op. Its sources have passed, and its refs are valid.
void check_instr(const Function& function, const Instr& instr);
/// The bit sizes of an ALU op. `srcs` has the shape of each source.
void check_alu_sizes(Op op, Shape dest, std::span<const Shape> srcs);
void check_call(const Function& callee, Shape result, std::span<const Shape> leading, std::span<Def* const> rest);
void check_intrinsic(const Function& function, const Instr& instr);
void check_tex(const Tex& tex);
/// These do nothing for an intrinsic of another family.
void check_image_intrinsic(const Instr& instr);
void check_cooperative_matrix_intrinsic(const Instr& instr);

/// The type that source `i`, a deref, points to, which must be of this kind.
const Type* pointee(const Instr& instr, unsigned i, TypeKind kind);

}  // namespace spinir::nir
