#pragma once

#include <array>
#include <vector>

#include "backend/interp/code.h"
#include "backend/interp/statics.h"
#include "spinir/nir/evaluate.h"

namespace spinir::interp {

/// An image, a sampler or both. With neither, nothing was bound.
struct Descriptor {
  const Image* image = nullptr;
  std::optional<Sampler> sampler{};
  uint32_t object = 0;  ///< For messages.
};

/// What the indices of lowered NIR select from.
enum class Table : uint8_t { ubo, ssbo, images, samplers };

/// The objects and descriptors of one launch. Shared and private objects have no data here: each machine has its own.
class Bindings {
 public:
  static constexpr uint32_t kNone = UINT32_MAX;

  Bindings(const Statics& statics, const Code& code, const Launch& launch);

  uint64_t to_address(Pointer pointer) const {
    return object_of(pointer) < objects.size() ? objects[object_of(pointer)].address + offset_of(pointer) : pointer;
  }
  /// The address itself, if it is neither in an object nor just past one.
  Pointer from_address(uint64_t address) const;
  /// An object for a buffer table, and a descriptor for the others; or kNone.
  uint32_t look_up(Table table, uint32_t index) const {
    const std::vector<uint32_t>& entries = tables_[static_cast<unsigned>(table)];
    return index < entries.size() ? entries[index] : kNone;
  }

  std::vector<Object> objects;
  std::vector<Descriptor> descriptors;
  std::vector<nir::Components> arguments;
  std::vector<Placement> placements;  ///< Of the arguments in shared memory.
  std::vector<uint32_t> first_index;  ///< Of each resource variable, in its table.
  uint64_t shared_size;

 private:
  struct Range {
    uint64_t start;
    uint64_t end;
    uint32_t object;
  };

  uint32_t add(const Object& object);
  void bind_arguments(const nir::Function& function, const Launch& launch);
  Pointer bind_pointer(const nir::Param& param, uint32_t number, const Resource& resource);
  void bind_variable(const nir::Variable& variable, std::span<const Binding* const> given);
  void bind_buffer(uint32_t object, const Resource& resource);
  void fill_tables(const nir::Variable& variable);
  void map_addresses(const Launch& launch);

  const Statics& statics_;
  AddressSpace addresses_;
  std::vector<uint64_t> inputs_;  ///< What load_kernel_input reads for each pointer argument.
  std::array<std::vector<uint32_t>, 4> tables_;
  std::vector<Range> by_address_;  ///< The objects with addresses of their own, none of them within another.
};

}  // namespace spinir::interp
