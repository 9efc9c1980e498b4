#pragma once

#include <unordered_map>

#include "spinir/nir/shader.h"

// Where inputs and outputs lie: Vulkan, "Location Assignment" and "Component Assignment".
namespace spinir::nir {

/// The qualifiers of a variable, with those of its block's first member that make sense for a whole block only.
Qualifier io_qualifiers(const Variable& variable);

/// Whether the outermost array of an input or output counts vertices or primitives.
bool is_arrayed_io(const Variable& variable, Stage stage);

/// How many slots types take.
class SlotCounts {
 public:
  static constexpr uint32_t kMaxSlots = 1U << 16;

  explicit SlotCounts(Arena& scratch) : scratch_(scratch), starts_(&scratch) {}

  /// Throws past kMaxSlots.
  uint32_t of(const Type* type);
  /// The location of a member, in a struct that stands at `location`.
  uint32_t member_location(const Type* type, uint32_t member, uint32_t location);

 private:
  struct Start {
    uint32_t slot;
    bool is_absolute;  ///< Whether the member, or one before it, has a location of its own.
  };

  /// For each member; and last, the number of slots.
  std::span<const Start> starts(const Type* type);

  Arena& scratch_;
  std::pmr::unordered_map<const Type*, std::span<const Start>> starts_;
};

}  // namespace spinir::nir
