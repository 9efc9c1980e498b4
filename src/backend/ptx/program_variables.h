#pragma once

#include <string>
#include <vector>

#include "spinir/nir/shader.h"

namespace spinir::backend::ptx {

/// One block of global memory with the variables of a whole program, so that its kernels share them.
struct ProgramVariables {
  /// Makes `initial` right for a block at `base`, once.
  void relocate(uint64_t base);
  /// The string that `initial` has at an offset. It is empty if there is none.
  std::string string_at(uint64_t offset) const;

  uint64_t size = 0;
  uint32_t alignment = 1;
  std::vector<uint8_t> initial;       ///< The start of the block. The rest is zero.
  std::vector<uint32_t> addresses{};  ///< Where `initial` holds 64-bit offsets into the block.
};

/// Gives each variable in global or constant memory its offset in the block, as Field::driver_location. Each entry
/// point then finds them through Launch::variables. If nothing could tell a kernel's own copy from a shared one, and
/// nothing prints, it places none. Open constants keep their defaults.
ProgramVariables place_program_variables(nir::Shader& shader);

/// Enough for the widest access.
uint32_t alignment_of(const nir::Variable& variable);

/// Zeros need none.
inline bool has_initializer(const nir::Variable& variable) {
  return variable.initializer && variable.initializer->kind != nir::ConstantKind::zero;
}

/// Whether place_program_variables() has placed it.
inline bool is_placed(const nir::Variable& variable) {
  return variable.decorations.get(nir::Field::driver_location).has_value();
}

}  // namespace spinir::backend::ptx
