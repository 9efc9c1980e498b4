#pragma once

#include <memory_resource>

#include "spinir/nir/shader.h"

namespace spinir::nir {

/// A copy that shares nothing with `shader`. It only reads `shader`, so threads may clone one at the same time.
ShaderPtr clone(const Shader& shader, Memory* memory);
inline ShaderPtr clone(const Shader& shader) { return clone(shader, shader.memory()); }

/// Copies parts of one shader into another, each once and with all that it reaches: callees, globals, types, constants
/// and source files. New functions and globals are appended to the target's lists, and keep their names and linkage.
class Cloner {
 public:
  /// The shaders must agree on the size of a pointer. `from` must not change while the cloner is in use.
  Cloner(const Shader& from, Shader& to);
  Cloner(const Cloner&) = delete;
  Cloner& operator=(const Cloner&) = delete;
  ~Cloner();

  /// Has later copies refer to something that the target has already. A variable must have the type that type() gives.
  void bind(const Function& original, Function& existing);
  void bind(const Variable& original, Variable& existing);

  /// The copy, or what the original is bound to.
  Function* function(const Function& original);
  Variable* variable(const Variable& original);
  EntryPoint* entry_point(const EntryPoint& original);
  const Type* type(const Type* original);
  const Constant* constant(const Constant* original);

  /// Binds `original` to `declaration`, which has no body, and gives that a copy of its signature, hints and body.
  void define(const Function& original, Function& declaration);

 private:
  struct State;

  std::pmr::polymorphic_allocator<> memory_;
  State* state_ = nullptr;
};

}  // namespace spinir::nir
