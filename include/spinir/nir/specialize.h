#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "spinir/nir/shader.h"

namespace spinir::nir {

/// The values of `size_of` constants, in bytes. A size of 0 leaves them open.
struct DescriptorSizes {
  uint32_t sampler = 0;
  uint32_t image = 0;
  uint32_t buffer = 0;  ///< Also of acceleration structures.
};

/// The size that applies to a descriptor of this type.
inline uint32_t descriptor_size(const DescriptorSizes& sizes, const Type& type) {
  if (type.is(TypeKind::sampler)) return sizes.sampler;
  return type.is(TypeKind::image) || type.is(TypeKind::sampled_image) ? sizes.image : sizes.buffer;
}

struct SpecializeOptions {
  /// The first value for an id wins, and ids that the shader lacks are ignored. Bits past a constant's size are
  /// dropped.
  std::span<const SpecValue> values{};
  /// Gives the other specialisation constants their defaults, instead of leaving them open.
  bool close_rest = false;
  DescriptorSizes descriptor_sizes{};
};

/// How far specialize() pads an initializer that lists its elements.
constexpr uint32_t kMaxPaddedInitializer = 1U << 20;

/// Closes open constants, and brings up to date what depends on them: expressions, types, execution modes and
/// load_spec_constant. An initializer is cut, or padded with zeros, to its array's new length. Values that make the
/// shader invalid, such as a length of 0, throw; the shader is then only fit to be destroyed.
bool specialize(Shader& shader, const SpecializeOptions& options);

/// The one entry point with this name and stage, where they are given. Throws if there are none or several.
EntryPoint& find_entry_point(const Shader& shader, std::optional<std::string_view> name,
                             std::optional<Stage> stage = std::nullopt);

/// Removes the other entry points, and the functions, globals and open constants that `entry` does not reach.
bool prune(Shader& shader, const EntryPoint& entry);

}  // namespace spinir::nir
