#pragma once

#include <array>
#include <cstdint>
#include <initializer_list>
#include <span>

#include "spinir/nir/shader.h"

namespace spinir::nir {

/// A set of modes.
class Modes {
 public:
  constexpr Modes() = default;
  constexpr Modes(std::initializer_list<Mode> modes) {
    for (const Mode mode : modes) add(mode);
  }
  static constexpr Modes all() {
    Modes modes;
    modes.bits_ = UINT32_MAX;
    return modes;
  }

  constexpr void add(Mode mode) { bits_ |= 1U << static_cast<unsigned>(mode); }
  constexpr bool contains(Mode mode) const { return (bits_ >> static_cast<unsigned>(mode) & 1) != 0; }

 private:
  uint32_t bits_ = 0;
};

/// Turns the initializers of variables in `modes` into stores: at the top of its function for a local, and of each
/// entry point for shader_temp, shader_out and shared. One invocation fills shared memory, ahead of a barrier.
bool lower_variable_initializers(Shader& shader, Modes modes = Modes::all());

/// Turns each copy_deref with a side in `modes` into loads and stores of leaves. Long arrays are copied by a loop.
bool lower_var_copies(Shader& shader, Modes modes = Modes::all());

enum class LayoutRule : uint8_t { std140, std430, scalar, opencl };

/// Declares offsets and strides in the types of `modes`, where none were declared. Except under `opencl`, a boolean
/// becomes a 32-bit integer.
bool lower_vars_to_explicit_types(Shader& shader, Modes modes, LayoutRule rule);

/// Gives each variable in `modes` its byte offset as Field::driver_location, unless it has one. The modes with offsets
/// are shared, constant, task_payload and shader_temp.
bool assign_variable_offsets(Shader& shader, Modes modes);

/// The bytes of a constant in the layout of `type`. `bytes` starts zeroed. Addresses and open constants are an error.
void write_constant(std::span<uint8_t> bytes, const Type* type, const Constant& value);

/// The numeric form of a pointer. Null is zero in the global and generic formats, and all ones in the others.
enum class AddressFormat : uint8_t {
  global32,             ///< 32: a flat address.
  global64,             ///< 64: a flat address.
  global2x32,           ///< 32x2: a flat address, low half first.
  global64_offset32,    ///< 32x4: base low, base high, size, offset. The size only serves array lengths.
  bounded_global64,     ///< 32x4: the same, and an access past the size reads zero or writes nothing.
  index_offset32,       ///< 32x2: a buffer index and an offset.
  index_offset_pack64,  ///< 64: the same, with the index in the high half.
  vec2_index_offset32,  ///< 32x3: a two-part buffer index and an offset.
  generic62,            ///< 64: the top two bits are 0 or 3 for a global address, 1 for shared and 2 for scratch.
  offset32,             ///< 32: an offset.
  offset32_as64,        ///< 64: an offset, zero-extended.
  logical,              ///< None: the derefs stay.
};
constexpr unsigned kNumAddressFormats = 12;

/// Mesa's name, such as `64bit_bounded_global`.
std::string_view name_of(AddressFormat format);

/// The address format of each mode.
class AddressFormats {
 public:
  /// All are logical.
  constexpr AddressFormats() { formats_.fill(AddressFormat::logical); }
  /// Every mode that can have a format: `buffers` for ubo and ssbo, flat addresses for global, constant and
  /// shader_record, generic62 for generic, and 32-bit offsets for the rest.
  static AddressFormats all(const Shader& shader, AddressFormat buffers = AddressFormat::index_offset32);

  constexpr AddressFormat& operator[](Mode mode) { return formats_[static_cast<unsigned>(mode)]; }
  constexpr AddressFormat operator[](Mode mode) const { return formats_[static_cast<unsigned>(mode)]; }

  /// A power of two that divides the address of every uniform and storage buffer.
  uint32_t buffer_alignment = 16;

 private:
  std::array<AddressFormat, kNumModes> formats_{};
};

/// Whether pointers into `mode` can take the format.
bool is_valid_format(Mode mode, AddressFormat format);

/// Replaces the pointers of each mode that has a format with numbers, and accesses through them with the intrinsics of
/// that memory. It first lowers the initializers, copies and variable offsets of those modes. Modes that casts join
/// must be lowered together, and specialisation constants in their layouts must be settled.
bool lower_explicit_io(Shader& shader, const AddressFormats& formats);

/// Guards the lowered accesses to uniform and storage buffers: one out of bounds reads zero or writes nothing.
bool lower_robust_access(Shader& shader);

struct VectorizeOptions {
  uint32_t max_bytes = 16;
  uint32_t max_components = 4;
  /// Whether a merged access must have a power-of-two size and be aligned to it.
  bool natural_alignment = true;
  /// Whether the device checks buffer accesses as a whole, so that merging one could take it out of bounds.
  bool robust_buffers = false;
};

/// Merges lowered loads and stores of neighbouring bytes in one block into wider ones.
bool vectorize_load_store(Shader& shader, const VectorizeOptions& options = {});

}  // namespace spinir::nir
