#pragma once

#include <map>

#include "backend/ptx/lowering.h"
#include "spinir/nir/lower_interface.h"
#include "spinir/nir/lower_memory.h"

namespace spinir::backend::ptx {

/// Lays out the kernel parameter while the passes ask for places in it. They read it with load_push_constant.
class Parameters {
 public:
  explicit Parameters(const nir::Shader& shader);

  static nir::Def* read(nir::Builder& b, nir::Shape shape, nir::Def* offset, uint32_t align);
  /// Gives the slot a place when it is first read.
  nir::Def* read(nir::Builder& b, Slot& slot, nir::Shape shape);

  /// The offset of an element's descriptor. An element past the last is clamped.
  nir::Def* find(nir::Builder& b, nir::BindingPoint point, DescriptorKind kind, nir::Def* element);
  /// The same for a variable that holds images or samplers, or is a literal sampler.
  nir::Def* find(nir::Builder& b, const nir::Variable& variable, nir::Def* element);
  /// Reads at `field` bytes into the descriptor at an offset.
  nir::Def* read_descriptor(nir::Builder& b, nir::Shape shape, nir::Def* offset, uint32_t field = 0);

  Launch launch;

 private:
  struct Key {
    auto operator<=>(const Key&) const = default;

    nir::BindingPoint point;
    DescriptorKind kind;
    std::optional<uint32_t> literal{};
  };
  struct Binding {
    uint32_t count = 0;
    std::optional<Slot> slot;
  };

  static std::optional<Key> key_of(const nir::Variable& variable);
  Slot allocate(uint64_t size, uint32_t alignment);
  bool survey_variables(const nir::Shader& shader);
  void add_argument(const nir::Param& param);
  nir::Def* find(nir::Builder& b, const Key& key, nir::Def* element);

  std::pmr::map<Key, Binding> bindings_;
};

/// Empty for a type that is no image and no sampler.
std::optional<DescriptorKind> kind_of_handle(const nir::Type& type);

/// Takes the fixed workgroup size from the entry point, and returns how many invocations it has, or zero.
uint32_t drop_workgroup_size(nir::Shader& shader);
/// A plain address, unless a pointer into a buffer has to know the buffer's size.
nir::AddressFormat buffer_format(const nir::Shader& shader, const Options& options);

/// Runs the passes below in their order, with lower_explicit_io() ahead of the last. The interpreter can run the
/// result.
Launch lower_interface(nir::Shader& shader, const Options& options);

/// Has each printf append a record to the launch's print buffer.
void lower_printf(nir::Shader& shader, Parameters& parameters);
/// Turns the instructions on images into arithmetic and accesses to global memory.
void lower_images(nir::Shader& shader, Parameters& parameters);
/// Turns each handle into 64 bits: the offset of its image's descriptor, and above it that of its sampler's.
void lower_handles(nir::Shader& shader, Parameters& parameters);
/// Reads all else that the host supplies. Only the arguments that point into shared memory stay as load_kernel_input.
void lower_launch(nir::Shader& shader, Parameters& parameters);

}  // namespace spinir::backend::ptx
