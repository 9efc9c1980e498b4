#pragma once

#include "spinir/nir/shader.h"

namespace spinir::backend::spirv::kernels {

/// Splits the local and private memory of a kernel into parts that no pointer moves between. Part 0 holds all that a
/// pointer from an integer or from memory can reach.
class Partition {
 public:
  /// Calls are inlined, and copies and initializers lowered.
  Partition(const nir::Function& kernel, Arena& scratch);

  /// Whether pointers of the mode can reach local or private memory.
  static bool covers(nir::Mode mode);

  uint32_t of(const nir::Def& pointer) { return number(first_def_ + pointer.index); }
  uint32_t of(const nir::Variable& variable) { return number(first_variable_ + variable.index); }
  uint32_t of_argument(uint32_t ordinal) { return number(kFirstArgument + ordinal); }

 private:
  static constexpr uint32_t kEscaped = 0;
  static constexpr uint32_t kFirstArgument = 1;

  void visit(const nir::Instr& instr);
  uint32_t root(uint32_t node);
  void join(uint32_t a, uint32_t b);
  uint32_t number(uint32_t node);

  uint32_t first_variable_;
  uint32_t first_def_;
  std::span<uint32_t> parents_;
  std::span<uint32_t> numbers_;
  uint32_t count_ = 1;
};

}  // namespace spinir::backend::spirv::kernels
