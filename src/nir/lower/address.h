#pragma once

#include <optional>

#include "spinir/nir/builder.h"
#include "spinir/nir/lower_memory.h"

namespace spinir::nir {

/// Which intrinsics reach some memory. The writable ones come first, in the order of the op table.
enum class Space : uint8_t {
  ssbo,
  global,
  shared,
  scratch,
  task_payload,
  ubo,
  global_constant,
  push_constant,
  constant,
  kernel_input,
  generic,
};

/// A pointer in parts, whatever its format. It is only packed into one def where it flows through a phi, a call or
/// memory, so a chain of derefs keeps what is known of it: its constant part, its alignment and its real mode.
struct Address {
  bool is_flat() const { return base && !size; }
  void add_constant(uint64_t bytes) {
    constant += bytes;
    align_offset = (align_offset + bytes) & (align - 1);
  }
  /// A power of two that divides the address.
  uint32_t alignment() const { return align_offset != 0 ? align_offset & (0 - align_offset) : align; }

  Mode mode{};  ///< Where it points, which a cast to generic does not change.
  Space space{};
  Def* buffer = nullptr;  ///< A buffer index. Beside a flat address, only while `base` is the buffer's start.
  Def* base = nullptr;    ///< A flat address; or with a size, the 32x2 address that the offset counts from.
  Def* size = nullptr;
  Def* offset = nullptr;  ///< 32 bits. Null stands for zero.
  uint64_t constant = 0;  ///< Added to a flat address, or else to the offset.
  uint32_t align = 1;     ///< The address is `align_offset` more than a multiple of this.
  uint32_t align_offset = 0;
  uint32_t param = 0;  ///< Of Space::kernel_input.
  bool may_be_null = false;
  Access access = Access::none;
};

Shape shape_of(AddressFormat format);
constexpr bool is_offset_format(AddressFormat format) {
  return format == AddressFormat::offset32 || format == AddressFormat::offset32_as64;
}
/// Added to an offset to make it an integer. That keeps its order and alignment, and leaves zero for null.
constexpr uint32_t kOffsetBias = 1U << 31;

/// Emits the arithmetic on addresses.
class AddressBuilder {
 public:
  AddressBuilder(Builder& b, const AddressFormats& formats) : b_(b), formats_(formats) {}

  /// An address of a mode whose parts are still to be filled.
  Address start(Mode mode) const;
  /// The start of the buffer with an index.
  Address buffer(Mode mode, Def* index);
  /// The shape of a buffer index, and of a flat address.
  Shape index_shape(Mode mode) const;
  Shape flat_shape(Mode mode) const;

  void add(Address& address, Def* index, uint32_t stride);
  /// The flat address, or the offset, with the constant part.
  Def* total(const Address& address);
  /// The global address, of a flat one or one with a size.
  Def* global_address(const Address& address);

  /// The address as a pointer into `mode`.
  Address cast(const Address& address, Mode mode);
  Def* pack(const Address& address, Mode mode);
  Address unpack(Def* packed, Mode mode);
  Def* null(Mode mode);

  /// As ptr_to_int and int_to_ptr; memory holds pointers in this form too.
  Def* to_integer(const Address& address, Mode mode, unsigned bits);
  Address from_integer(Def* integer, Mode mode);

  Def* equal(const Address& a, const Address& b, Mode mode);
  Def* difference(const Address& a, const Address& b, Mode mode, unsigned bits);
  /// Whether a generic address points into the space.
  Def* is_in(const Address& generic, Space space);
  /// A generic address that is known to point into the space, and not to be null.
  Address narrow(const Address& generic, Space space);

 private:
  Def* add_flat(Def* base, Def* bytes);
  Def* resize_flat(Def* flat, Shape shape);
  Def* to_generic(const Address& address);
  Address from_generic(const Address& generic, Mode mode);

  Builder& b_;
  const AddressFormats& formats_;
};

/// The space that an address format gives a mode.
Space space_of(Mode mode, AddressFormat format);

}  // namespace spinir::nir
