#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

/// NonSemantic.ClspvReflection: how a runtime feeds OpenCL kernels that have become Vulkan shaders.
namespace spinir::spv::clspv {

/// The instructions, by number. Beside each are the members of Record that it uses, with `K` for `ordinal`, `S` for
/// `set` and `binding`, `R` for `offset` and `size`, and `I` for `info`.
enum class Kind : uint8_t {
  kernel = 1,                                    ///< Is a Kernel.
  argument_info,                                 ///< Is an ArgumentInfo.
  argument_storage_buffer,                       ///< K S I
  argument_uniform,                              ///< K S I
  argument_pod_storage_buffer,                   ///< K S R I
  argument_pod_uniform,                          ///< K S R I
  argument_pod_push_constant,                    ///< K R I
  argument_sampled_image,                        ///< K S I
  argument_storage_image,                        ///< K S I
  argument_sampler,                              ///< K S I
  argument_workgroup,                            ///< K, spec_id, size of an element, I
  spec_constant_workgroup_size,                  ///< x, y, z are ids
  spec_constant_global_offset,                   ///< x, y, z are ids
  spec_constant_work_dim,                        ///< spec_id
  push_constant_global_offset,                   ///< R. This and the next five are three 32-bit numbers.
  push_constant_enqueued_local_size,             ///< R
  push_constant_global_size,                     ///< R
  push_constant_region_offset,                   ///< R. The global offset plus the region's first work item.
  push_constant_num_workgroups,                  ///< R
  push_constant_region_group_offset,             ///< R
  constant_data_storage_buffer,                  ///< S, data
  constant_data_uniform,                         ///< S, data
  literal_sampler,                               ///< S, mask
  property_required_workgroup_size,              ///< x, y, z. It belongs to a kernel.
  spec_constant_subgroup_max_size,               ///< spec_id
  argument_pointer_push_constant,                ///< K R I
  argument_pointer_uniform,                      ///< K S R I
  program_scope_variables_storage_buffer,        ///< S, data
  program_scope_variable_pointer_relocation,     ///< object_offset, and R for the pointer
  image_channel_order_push_constant,             ///< K R
  image_channel_data_type_push_constant,         ///< K R
  image_channel_order_uniform,                   ///< K S R
  image_channel_data_type_uniform,               ///< K S R
  argument_storage_texel_buffer,                 ///< K S I
  argument_uniform_texel_buffer,                 ///< K S I
  constant_data_pointer_push_constant,           ///< R, data
  program_scope_variable_pointer_push_constant,  ///< R, data
  printf_info,                                   ///< printf_id, text, argument_sizes
  printf_buffer_storage_buffer,                  ///< S, buffer_size
  printf_buffer_pointer_push_constant,           ///< R, buffer_size
  normalized_sampler_mask_push_constant,         ///< K R
  workgroup_variable_size,                       ///< variable, size
};

/// As the specification spells it.
std::string_view name_of(Kind kind);
/// Whether it says where an argument goes, as opposed to something about one.
bool is_argument(Kind kind);

constexpr uint32_t kLatestVersion = 7;
constexpr uint32_t kMayUsePrintf = 1;
/// Limits on what a runtime allocates on a module's word.
constexpr uint32_t kMaxArguments = 1U << 12;
constexpr uint32_t kMaxBlockSize = 1U << 20;
constexpr uint32_t kMaxPrintfBufferSize = 1U << 28;

/// The answers of clGetKernelArgInfo, with OpenCL's values. Each optional member needs those before it.
struct ArgumentInfo {
  bool operator==(const ArgumentInfo&) const = default;

  std::string name{};
  std::optional<std::string> type_name{};
  std::optional<uint32_t> address_qualifier{};
  std::optional<uint32_t> access_qualifier{};
  std::optional<uint32_t> type_qualifier{};
};

/// One instruction other than Kernel and ArgumentInfo. Offsets and sizes are in bytes.
struct Record {
  bool operator==(const Record&) const = default;

  Kind kind{};
  uint32_t ordinal = 0;
  uint32_t set = 0;
  uint32_t binding = 0;
  uint32_t offset = 0;
  uint32_t size = 0;
  uint32_t spec_id = 0;
  uint32_t x = 0;
  uint32_t y = 0;
  uint32_t z = 0;
  uint32_t mask = 0;  ///< The bits of an OpenCL C sampler initializer.
  uint32_t object_offset = 0;
  uint32_t buffer_size = 0;
  uint32_t variable = 0;  ///< The id of an OpVariable in the module that is read or written.
  uint32_t printf_id = 0;
  std::string text{};
  std::vector<uint32_t> argument_sizes{};
  std::vector<std::byte> data{};
  std::optional<ArgumentInfo> info{};
};

struct Kernel {
  bool operator==(const Kernel&) const = default;

  /// The first record of a kind, or null.
  const Record* find(Kind kind) const;
  /// The record that says where an argument goes. An unused argument has none.
  const Record* argument(uint32_t ordinal) const;

  std::string name{};  ///< Of its entry point.
  /// Before version 5 a module does not say, and this is one more than the highest ordinal.
  uint32_t num_arguments = 0;
  uint32_t flags = 0;
  std::string attributes{};
  std::vector<Record> records{};  ///< Those that name this kernel.
  /// The sum of WorkgroupVariableSize over the variables that it may use. The reader derives it.
  uint64_t local_memory = 0;
};

struct Reflection {
  bool operator==(const Reflection&) const = default;

  /// Null if there is none.
  const Kernel* kernel(std::string_view name) const;
  const Record* find(Kind kind) const;

  std::vector<Kernel> kernels{};
  std::vector<Record> records{};  ///< Those that hold for every kernel.
};

/// The reflection of a module in either byte order, or nothing if it imports none. Several imports, as a linker leaves
/// them, are read as one. Damaged reflection throws, with the word offset of the instruction at fault.
std::optional<Reflection> read_reflection(std::span<const uint32_t> words);

/// Adds the reflection to a finished module that has none, after its last function. Each kernel must be a GLCompute
/// entry point there. The import has the lowest version, from 5, that holds all of the instructions.
void append_reflection(std::vector<uint32_t>& words, const Reflection& reflection);

/// Gives `rewritten`, which was made from `original`, the reflection of those kernels that it still has.
void carry_reflection(std::span<const uint32_t> original, std::vector<uint32_t>& rewritten);

}  // namespace spinir::spv::clspv
