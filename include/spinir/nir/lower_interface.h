#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "spinir/nir/shader.h"

namespace spinir::nir {

struct BindingPoint {
  auto operator<=>(const BindingPoint&) const = default;

  uint32_t set = 0;
  uint32_t binding = 0;
};

struct BindingMove {
  BindingPoint from;
  BindingPoint to;
};

/// Moves resources to other bindings, all at once. Those that are not listed stay.
bool remap_bindings(Shader& shader, std::span<const BindingMove> moves);

/// One binding of a pipeline layout. Its descriptors have the indices from `first_index` on, in the driver's table.
struct LayoutBinding {
  BindingPoint point;
  uint32_t count = 1;
  uint32_t first_index = 0;
};

/// A layout that packs the shader's own bindings in order. A run-time array gets `unsized_count` descriptors.
Vector<LayoutBinding> packed_layout(const Shader& shader, uint32_t unsized_count = 1024);

/// Replaces vulkan_resource_index, and the derefs of images and samplers, with indices from the layout, and records
/// them as Field::driver_location. An element past a binding's count is clamped. A binding that is used and missing
/// from the layout is an error.
bool lower_descriptors(Shader& shader, std::span<const LayoutBinding> layout);

/// Replaces the derefs of inputs and outputs with intrinsics that name slots. The shader has one entry point.
bool lower_io(Shader& shader);

/// Drops the outputs of `producer` that `consumer` does not read, and the inputs that are not read or not written.
/// Built-ins and outputs that transform feedback captures stay. Run it before lower_io(), and optimise afterwards.
bool remove_unused_varyings(Shader& producer, Shader& consumer);

/// The system values that a target lacks, and that are computed from others.
struct SystemValueOptions {
  bool global_invocation_id = false;    ///< From the workgroup's id and size, the local id and a kernel's offset.
  bool local_invocation_index = false;  ///< From the local id.
  bool global_linear_id = false;        ///< From the global id, offset and size.
  bool global_size = false;             ///< From the number and size of workgroups, which must be uniform.
  bool subgroup_ids = false;            ///< subgroup_id and num_subgroups, for subgroups filled in index order.
};

/// Turns reads of variables in Mode::system into load_* intrinsics, and a fixed workgroup size into a constant.
bool lower_system_values(Shader& shader, const SystemValueOptions& options = {});

}  // namespace spinir::nir
