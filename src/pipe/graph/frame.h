#pragma once

#include "nir/builder/formula.h"
#include "pipe/graph/program.h"

namespace spinir::pipe::graph {

using nir::Builder;
using nir::Def;
using namespace nir::formula;  // NOLINT(google-build-using-namespace)

// NOLINTBEGIN(readability-identifier-naming): they are used as functions.
constexpr Alu ult{nir::Op::ult}, uge{nir::Op::uge}, umod{nir::Op::umod};
// NOLINTEND(readability-identifier-naming)

inline Var number(Builder& b, uint64_t value, unsigned bits = 32) { return {b, b.imm(bits, value)}; }
inline Var resized(const Var& value, unsigned bits) { return value.converted(nir::Op::u2u, bits); }
inline void push_if(const Var& condition) { condition.builder().push_if(condition.def()); }
inline Var load(Builder& b, nir::Variable* variable) { return {b, b.load(b.deref_var(variable))}; }
void store(nir::Variable* variable, const Var& value);

/// The address of element `index` of a list.
Var element_address(const Var& start, const Var& index, uint64_t stride);
/// A deref of device memory.
Def* memory_at(const Var& address, const nir::Type* type, uint32_t align);
/// The same for an unsigned integer.
Def* word_at(const Var& address, uint64_t offset, unsigned bits = 32);
inline Var load_word(const Var& address, uint64_t offset, unsigned bits = 32) {
  return {address.builder(), address.builder().load(word_at(address, offset, bits))};
}

/// What the code that is added to a shader stands on: its arguments, its place in the batch, and a way to fail.
class Frame {
 public:
  /// Adds the arguments to the shader's push constants.
  Frame(nir::Shader& shader, Program& owner, uint32_t node);

  Var argument(Builder& b, Argument which, unsigned bits) const;
  /// The address of a QueueRecord.
  Var record(const Var& queue) const;
  /// The invocation's index in the node's own workgroup.
  Var invocation(Builder& b) const;

  /// Leaves the first fault of a run for the scheduler to find. The shader goes on, so the caller must make that safe.
  void fault_if(const Var& condition, const Var& value, const Var& limit, Fault::Describe describe);

  CompiledNode& node() const { return program.nodes[node_number]; }

  Program& program;
  uint32_t node_number;
  uint32_t arguments_offset = 0;
  // The start of the entry point must set these.
  nir::Variable* payload;  ///< The number of the workgroup's first payload in the batch.
  nir::Variable* group_id;

 private:
  void add_arguments(nir::Shader& shader);

  nir::Variable* push_constants_ = nullptr;
};

}  // namespace spinir::pipe::graph
