#pragma once

#include <bitset>
#include <cstdint>

#include "spinir/nir/shader.h"

namespace spinir::nir {

/// What a driver needs to know of a shader's code in order to set up its state.
struct ShaderInfo {
  static constexpr unsigned kMaxLocations = 128;
  using Locations = std::bitset<kMaxLocations>;
  using Builtins = std::bitset<kNumBuiltins>;

  bool reads(Builtin builtin) const { return builtins_read[static_cast<unsigned>(builtin)]; }
  bool writes(Builtin builtin) const { return builtins_written[static_cast<unsigned>(builtin)]; }

  // In bytes. Only variables that have offsets count, as all do after lower_explicit_io().
  uint32_t shared_size = 0;
  uint32_t scratch_size = 0;
  uint32_t constant_data_size = 0;
  uint32_t task_payload_size = 0;

  // Of the intrinsics that lower_io() and lower_system_values() make.
  Locations inputs_read;
  Locations outputs_read;
  Locations outputs_written;
  Builtins builtins_read;
  Builtins builtins_written;

  /// The sizes that ALU ops compute in, each as its own bit: 8 | 16 | 32 | 64.
  uint8_t int_bit_sizes = 0;
  uint8_t float_bit_sizes = 0;

  bool writes_memory = false;  ///< Buffers, images or global memory.
  bool uses_atomics = false;
  bool uses_textures = false;
  bool uses_images = false;
  bool uses_derivatives = false;  ///< Also by an implicit level of detail.
  bool uses_terminate = false;
  bool uses_demote = false;
  bool uses_sample_shading = false;
  bool uses_control_barrier = false;
  bool uses_group_ops = false;
  bool uses_printf = false;
  bool uses_calls = false;
};

/// Looks at every function, so prune a shader that has several entry points first.
ShaderInfo gather_info(const Shader& shader);

}  // namespace spinir::nir
