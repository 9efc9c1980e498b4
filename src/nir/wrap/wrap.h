#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "spinir/nir/pass_queue.h"

/// Makes compute shaders of plain functions that map input elements, and perhaps coordinates, to an output element.
/// docs/wrap.rst has the rules.
namespace spinir::nir::wrap {

// The storage buffers of set 0. Input i is at kFirstInputBinding + i.
constexpr uint32_t kGlobalsBinding = 0;
constexpr uint32_t kMetadataBinding = 1;
constexpr uint32_t kOutputBinding = 2;
constexpr uint32_t kFirstInputBinding = 3;
/// The elements of an allocation are at the binding that is its id, in this set.
constexpr uint32_t kAllocationSet = 1;

/// One for each allocation, at kMetadataBinding.
struct Metadata {
  uint32_t element_size = 0;
  std::array<uint32_t, 3> size{};  ///< Zero along an axis that it does not have.
};

/// What a buffer holds an array of.
struct Element {
  std::string name{};
  const Type* type = nullptr;  ///< As it is stored.
  uint32_t stride = 0;
};

/// A wrapped function. Its push constants are the width, height and depth of the grid, as three 32-bit numbers.
struct Kernel {
  std::string entry_name() const { return "entry_" + name; }

  std::string name;
  /// The letters of its last parameters, such as `xy`. If they are not given, the parameters' names decide.
  std::optional<std::string> coordinates{};
  std::vector<Element> inputs{};
  std::optional<Element> output{};
  std::array<uint32_t, 3> workgroup_size{};
};

/// A member of the block at kGlobalsBinding.
struct Global {
  std::string name;
  const Type* type;  ///< As it is stored.
  uint32_t offset;
  bool is_exported;
};

struct Allocation {
  std::string name;
  std::optional<Element> element{};  ///< Unless only its size is asked for.
};

/// What the passes tell each other, and then the host. Its types are those of the shader that they ran on.
struct Context {
  /// From `NAME[:COORDINATES][,...]`.
  explicit Context(std::string_view functions);

  std::vector<Kernel> kernels;
  std::vector<Global> globals;           ///< The exported ones come first.
  std::vector<uint8_t> initial_globals;  ///< The whole block.
  std::vector<Allocation> allocations;   ///< By id.
};

/// Queues the passes that turn a linked library into a shader with an entry point for each of the context's kernels.
/// The context must outlive the queue.
void add_passes(PassQueue& queue, Context& context);

/// What a host needs of the context after the passes have run.
std::string to_json(const Context& context);

/// The same in the OpStrings of RenderScript's Vulkan driver.
std::vector<std::string> to_strings(const Context& context);

}  // namespace spinir::nir::wrap
