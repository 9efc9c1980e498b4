#pragma once

#include "nir/lower/address.h"

namespace spinir::nir {

/// The ops of a writable space, in the order of the op table.
enum class AccessKind : uint8_t { load, store, atomic_load, atomic_store, atomic, atomic_swap };

/// What a lowered intrinsic does, and where.
struct LoweredAccess {
  /// Empty for any other instruction.
  static std::optional<LoweredAccess> of(const Instr& instr);

  bool has_buffer() const { return space == Space::ssbo || space == Space::ubo; }
  bool is_store() const { return kind == AccessKind::store || kind == AccessKind::atomic_store; }
  /// The source that holds the buffer index, if there is one, and the one that holds the offset or address.
  unsigned buffer_src() const { return is_store() ? 1 : 0; }
  unsigned address_src() const { return buffer_src() + (has_buffer() ? 1 : 0); }

  Space space;
  AccessKind kind;
};

/// The bytes from an access's address to the end of its last component.
uint32_t bytes_spanned(const Instr& access);

/// Moves a lowered access that is in no block under a test that it ends within `size`. Returns its result, which is
/// zero when the test fails.
Def* insert_if_in_bounds(Builder& b, Instr* access, Def* offset, Def* size);

/// Emits the intrinsics for loads, stores and atomics through derefs.
class AccessBuilder {
 public:
  /// `generic_targets` are the modes that generic pointers can come from, besides global.
  AccessBuilder(Builder& b, const AddressFormats& formats, Modes generic_targets)
      : b_(b), formats_(formats), addresses_(b, formats), generic_targets_(generic_targets) {}

  /// Does what `original` does, at `address`. `value` takes the place of what it stores.
  /// The result has the shape of the deref's type.
  Def* emit(const Instr& original, const Address& address, Def* value);

 private:
  struct Request {
    const Instr& original;
    AccessKind kind;
    Shape shape;
    Def* value;
    uint32_t write_mask;
    uint32_t align;
  };

  Def* emit_components(const Request& request, Address address, uint32_t stride);
  Def* emit_anywhere(const Request& request, const Address& address);
  Def* emit_generic(const Request& request, const Address& address, Space first);
  Def* emit_in_space(const Request& request, const Address& address);

  Builder& b_;
  const AddressFormats& formats_;
  AddressBuilder addresses_;
  Modes generic_targets_;
};

}  // namespace spinir::nir
