#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "spinir/nir/variable.h"

namespace spinir::interp {

/// A pointer in a register: a tag with the index of its object, above a biased offset. Arithmetic never moves it to
/// another object. A value without the tag is a bare address, which is looked up when it is used.
using Pointer = uint64_t;

constexpr unsigned kOffsetBits = 40;
constexpr uint64_t kOffsetBias = uint64_t{1} << (kOffsetBits - 1);
/// No host address starts like this, and the generic address format takes it for global memory.
constexpr uint64_t kPointerTag = 0xe00000;
constexpr uint64_t kMaxObjects = 1 << 20;
/// Offsets that record why a pointer is bad. They stay near these values through later steps.
constexpr int64_t kMisindexedOffset = -(int64_t{2} << 37);
constexpr int64_t kOverflowedOffset = -(int64_t{3} << 37);

constexpr Pointer pointer_to(uint64_t object, int64_t offset = 0) {
  return ((kPointerTag + object) << kOffsetBits) + kOffsetBias + offset;
}
/// At least kMaxObjects for a bare address.
constexpr uint64_t object_of(Pointer pointer) { return (pointer >> kOffsetBits) - kPointerTag; }
constexpr int64_t offset_of(Pointer pointer) {
  return static_cast<int64_t>((pointer & nir::bit_mask(kOffsetBits)) - kOffsetBias);
}

constexpr Pointer advance(Pointer pointer, uint64_t bytes) {
  const Pointer moved = pointer + bytes;
  if ((moved ^ pointer) >> kOffsetBits == 0 || object_of(pointer) >= kMaxObjects) [[likely]]
    return moved;
  return pointer_to(object_of(pointer), kOverflowedOffset);
}

/// The objects that every program has. Those of its variables follow, and then the inputs of a kernel.
enum FixedObject : uint8_t {
  kSharedMemory,
  kScratchMemory,
  kConstantData,
  kPushConstants,
  kNoBuffer,
  kNumFixedObjects
};

inline uint32_t object_of(const nir::Variable& variable) { return kNumFixedObjects + variable.index; }

/// What a pointer can point into. Objects may overlap.
struct Object {
  enum class Role : uint8_t { variable, block, element, argument, allocation };

  std::byte* data = nullptr;
  uint64_t size = 0;
  uint64_t lane_stride = 0;  ///< Between the copies of neighbouring invocations; zero unless it is private.
  uint64_t address = 0;      ///< Of its first byte, as an integer.
  /// For handles, their indices among the descriptors; for an array of buffers, the objects of its elements.
  uint32_t first = 0;
  uint32_t count = 0;
  nir::Mode mode = nir::Mode::global;
  bool is_writable = true;
  bool is_bound = true;

  // For messages.
  Role role = Role::variable;
  uint32_t number = 0;  ///< Of the element or the argument.
  const nir::Variable* variable = nullptr;
  std::string_view name{};
};

/// Appends words such as `buffer 0.1 'particles'`.
void append(std::string& text, const Object& object);

}  // namespace spinir::interp
