#pragma once

#include "vtn/translator.h"

// What module-scope instructions turn into. Translator::declared() calls these on first use.
namespace spinir::vtn {

// translate.cpp

nir::Environment environment_of(const spv::Module& module, const Options& options);

// capabilities.cpp

/// Throws if the module declares one that vtn lacks or the driver has not enabled.
void check_capabilities(Translator& t);

// extended_sets.cpp

/// Throws for a set that is unknown or switched off, unless it is non-semantic.
spv::ExtendedSet extended_set(Translator& t, Id id);

// types.cpp

/// Null if the instruction declares no type that a value can have.
const Type* make_type(Translator& t, spv::Instruction op);
Mode mode_of(spv::StorageClass storage_class);
/// A type as memory of this mode holds it: without its layout, where none applies.
const Type* type_in_mode(Translator& t, const Type* type, Mode mode);
/// Whether the type ends in an array whose length is known at run time only.
bool is_unsized(const Type* type);

// constants.cpp

/// Fills in the slot and returns true, if the instruction declares a constant.
bool make_constant(Translator& t, spv::Instruction op, Slot& slot);
/// A declared constant as a value of the current function.
Value constant_value(Translator& t, const Slot& slot);
/// One component, column, element or member.
const Constant* constant_element(Translator& t, const Constant* whole, uint32_t index);
/// An integer scalar, open or not, that fits 32 bits.
nir::Number constant_number(Translator& t, Id id);

// spec_constant_ops.cpp

const Constant* evaluate_spec_constant_op(Translator& t, spv::SpecConstantOp op);

// decorations.cpp

/// Adds a decoration of a variable, parameter or member. Those that nothing depends on are dropped.
void decorate(Translator& t, nir::Decorations& decorations, const spv::Annotation& annotation);
/// For a decoration that has no meaning where it stands.
void ignore_decoration(Translator& t, const spv::Annotation& annotation, std::string_view place);
/// Returns the name that goes with the linkage, or the id's debug name.
std::string_view read_linkage(Translator& t, Id id, nir::Linkage& linkage);

// variables.cpp

inline bool is_variable(spv::Instruction op) { return op.is<spv::Variable>() || op.is<spv::UntypedVariableKHR>(); }

/// The operands of OpVariable and OpUntypedVariableKHR.
struct VariableOperands {
  VariableOperands(Translator& t, spv::Instruction op);

  Id id;
  const Type* pointer;
  const Type* pointee;
  Id initializer;
};

/// Adds a global, or a local of the current function.
nir::Variable* make_variable(Translator& t, const VariableOperands& operands);
nir::Variable* make_inline_sampler(Translator& t, spv::ConstantSampler op);

// entry_points.cpp

/// Adds the entry points that the options select, and sets the float modes that they share.
void add_entry_points(Translator& t);
/// Fills in their interfaces, once it is known which variables are used.
void list_interfaces(Translator& t);

// functions.cpp

/// Adds the function, unless that was done, and queues its body.
nir::Function* add_function(Translator& t, Id id);
/// Defines the parameters of the current function, and returns the instruction after them.
spv::Instruction define_parameters(Translator& t, spv::Function op);
/// Emits the return from the function that `op` declares.
void emit_return(Translator& t, spv::Function op, spv::Instruction terminator);
void refuse_recursion(Translator& t);

template <class Visit>
[[gnu::noinline]] void for_each_inner_leaf(const Type* aggregate, const Visit& visit) {
  for (uint32_t i = 0; i < aggregate->num_children(); ++i) {
    const Type* child = aggregate->child(i);
    child->is_leaf() ? visit(child) : for_each_inner_leaf(child, visit);
  }
}

/// Calls `visit` with the type of each leaf of a type that is not stored.
template <class Visit>
void for_each_leaf(const Type* type, const Visit& visit) {
  if (type->is_leaf()) return visit(type);
  for_each_inner_leaf(type, visit);
}

/// A value of a type that is not stored, with `make(leaf type)` for each leaf.
template <class Make>
Value make_leaves(Translator& t, const Type* type, const Make& make) {
  if (type->is_leaf()) return {type, make(type)};
  Def** const leaves = t.scratch.array<Def*>(type->leaves).data();
  Def** next = leaves;
  for_each_inner_leaf(type, [&](const Type* leaf) { *next++ = make(leaf); });
  return {type, leaves};
}

/// How many leaves come before a child of a type that is not stored.
inline uint32_t leaves_before(const Type* type, uint32_t child) {
  if (!type->is(TypeKind::struct_)) return child * type->element->leaves;
  uint32_t count = 0;
  for (const nir::Member& member : type->members.first(child)) count += member.type->leaves;
  return count;
}

/// The def of a leaf that is about to be merged, stored or passed. A pointer into a BufferBlock or to a built-in has
/// another mode than its type says, and cannot be.
inline Def* exact_leaf(Def* def, const Type* type) {
  require(def->shape == type->shape, "a value of shape ", def->shape, " cannot be used as a ", type);
  return def;
}

}  // namespace spinir::vtn
