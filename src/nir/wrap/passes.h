#pragma once

#include <span>

#include "nir/wrap/wrap.h"
#include "spinir/nir/builder.h"

/// The passes of wrapping, in their order.
namespace spinir::nir::wrap {

/// Finds the inputs, coordinates and output of each kernel, and refuses a function that cannot be wrapped.
bool read_signatures(Shader& shader, Context& context);
/// Replaces the shader's entry points with one for each kernel.
bool add_entry_points(Shader& shader, const Context& context);
/// Numbers the allocations, and turns the calls that ask about them into loads. The other calls must be inlined.
bool lower_allocations(Shader& shader, Context& context);
/// Moves the mutable globals into one block.
bool merge_globals(Shader& shader, Context& context);

/// Throws if the library has none by this name.
Function& function_of(const Shader& shader, const Kernel& kernel);
/// Whether the function returns an aggregate through its first parameter.
bool returns_by_pointer(const Function& function);
/// The type of the value that a parameter brings, or that it returns.
const Type* value_type(const Param& param);

/// By instruction: the variable that a chain of derefs starts from, through casts too, or null.
std::span<Variable*> find_roots(const Function& function, Arena& scratch);
/// For a rewrite: an element or member again, if its parent has moved to another mode. Otherwise null.
Def* follow_parent(Builder& b, const Instr& instr);
/// For merge_globals(), where code reinterprets the block or computes addresses: every access goes to an array of
/// integers of its own width, at the same binding. `variables` are where `globals` say.
void access_globals_by_bytes(Shader& shader, std::span<Variable* const> variables, std::span<const Global> globals);

}  // namespace spinir::nir::wrap
