#pragma once

#include <optional>
#include <string>
#include <vector>

#include "spinir/nir/shader.h"
#include "spirv/clspv.h"

namespace spinir::run {

enum class SlotKind : uint8_t { buffer, value, local_memory, image, sampler, sampled_image };

/// Something that an entry point takes: a descriptor, an argument or the push constants.
struct Slot {
  std::string key;  ///< Such as `0.1`, `0.1.3`, `2` or `push`.
  std::string name{};
  SlotKind kind = SlotKind::buffer;
  /// Of the contents, or of the image. Null if nothing says.
  const nir::Type* type = nullptr;
  bool is_used = true;
  bool is_writable = false;
  bool is_array = false;  ///< Of descriptors.
  bool is_kernel_argument = false;
  uint32_t set = 0;
  uint32_t binding = 0;  ///< Or the argument's index.
  uint32_t element = 0;
  // These are for a wrapped function.
  std::string_view noun{};  ///< What messages call it.
  bool is_made_of_elements = false;
  bool is_optional = false;
};

/// Appends words such as `binding 0.1 'particles'`.
void append(std::string& text, const Slot& slot);

/// In the order of their keys. The memory that a kernel's argument points to becomes a run-time array.
std::vector<Slot> list_slots(nir::Shader& shader);

/// The arguments of a kernel from clspv.
std::vector<Slot> list_slots(nir::Shader& shader, const spv::clspv::Kernel& kernel);

/// The slot with a key or a name. A binding that the entry point lacks gets one that is unused.
Slot find_slot(const std::vector<Slot>& slots, std::string_view text);

/// A line that says what the slot is and which option fills it.
std::string describe(const Slot& slot);

}  // namespace spinir::run
