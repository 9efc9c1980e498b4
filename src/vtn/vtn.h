#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "spinir/nir/shader.h"
#include "spinir/nir/specialize.h"
#include "spinir/util/error.h"
#include "spirv/module.h"
#include "vtn/workarounds.h"

namespace spinir::vtn {

/// How deep declared constructs, and loops of any kind, may nest. spirv/module.h and nir/type.h have more limits.
constexpr uint32_t kMaxNesting = 4096;
/// Of one entry point. Passes search them for each instruction that depends on one.
constexpr size_t kMaxExecutionModes = 256;

/// How much memory a shader may take, and the scratch memory again. Only a module made to explode comes near.
constexpr size_t memory_limit(size_t module_words) { return (size_t{64} << 20) + 2048 * module_words; }

enum class Extent : uint8_t {
  entry_point,       ///< The one entry point that matches the name and the stage.
  all_entry_points,  ///< Every one that matches.
  library,           ///< Every entry point, and all exported functions and variables or those in `exports`.
};

enum class LogLevel : uint8_t { info, warning };

/// Hears of what was tolerated. Errors are thrown instead.
struct Log {
  void (*write)(void* user, LogLevel level, uint32_t word_offset, std::string_view message) = nullptr;
  void* user = nullptr;
};

/// Each is a set of bit sizes: 16 | 32 | 64. An entry point's own execution modes take precedence.
struct FloatControls {
  bool operator==(const FloatControls&) const = default;

  uint8_t denorm_flush_to_zero = 0;
  uint8_t signed_zero_inf_nan_preserve = 0;
  uint8_t rounding_mode_rtz = 0;
  uint8_t contraction_off = 0;
};

/// Pointers stay abstract, so address formats and alignments are options of the lowering passes, and 16-bit
/// arithmetic for RelaxedPrecision is a pass too.
struct Options {
  /// Chooses between Vulkan and OpenGL for shaders. A module with the OpenCL memory model is always OpenCL.
  nir::Environment environment = nir::Environment::vulkan;
  /// Those that the driver has enabled. Null stands for all that vtn supports.
  const spv::CapabilitySet* capabilities = nullptr;

  Extent extent = Extent::entry_point;
  std::optional<std::string_view> entry_point{};
  std::optional<nir::Stage> stage{};
  std::span<const std::string_view> exports{};  ///< A name that the module does not export is passed over.

  /// The first value for an id wins, and ids that the module lacks are ignored.
  std::span<const nir::SpecValue> specialization{};
  /// Leaves the other specialisation constants open, instead of taking their defaults.
  bool open_spec_constants = false;

  bool keep_names = false;  ///< Of variables, functions, structs and members.
  bool debug_info = false;  ///< The source line and word offset of each instruction.
  bool printf = true;       ///< Without it, printf returns -1 and DebugPrintf is dropped.
  bool debug_break = false;
  bool amd_gcn_shader = true;
  bool amd_shader_ballot = true;
  bool amd_trinary_minmax = true;
  bool amd_shader_explicit_vertex_parameter = true;

  FloatControls float_controls{};
  nir::DescriptorSizes descriptor_sizes{};  ///< What OpConstantSizeOfEXT gives. A size of 0 leaves it open.
  std::optional<uint32_t> shader_index{};   ///< Of a work graph node, in place of its ShaderIndexAMDX.
  uint32_t subgroup_size = 0;               ///< Fixes the size in a module that declares GroupNonUniform.
  bool view_index_is_input = false;

  // For applications that rely on more than the specification promises.
  bool discard_is_demote = false;
  bool lower_terminate_to_discard = false;
  bool force_tex_non_uniform = false;
  bool force_ssbo_non_uniform = false;
  bool force_nan_preserve_min_max = false;
  bool force_exact_glsl_fma = false;

  /// Finds the structure of a shader's control flow as for a kernel, ignoring its merge instructions.
  bool force_unstructured = false;
  /// Logs, at the info level, where each block was placed.
  bool log_structure = false;
  /// Logs, at the info level, what each id became; also when translation fails.
  bool log_values = false;
  Log log{};
};

/// Whether vtn can translate modules that declare a capability.
bool is_supported(spv::Capability capability);

/// Whether an entry point has the name and the stage that the options ask for.
bool is_selected(const Options& options, const spv::EntryPointInfo& info);

/// The workarounds that translate() switches on for a module.
Workaround active_workarounds(const spv::Module& module, const Options& options);

/// The scratch memory of translation. Keep one for each thread; shaders do not depend on it.
class Context {
 public:
  explicit Context(Memory* memory = std::pmr::new_delete_resource()) : scratch(memory) {}

  Memory* memory() const { return scratch.upstream(); }

  /// Reset by each translation, and free for others to use in between.
  Arena scratch;
};

/// Translates words in either byte order. The result passes nir::validate().
/// Throws an Error with the word offset of the instruction at fault, and its source line where known.
nir::ShaderPtr translate(Context& context, std::span<const uint32_t> words, const Options& options);

/// The same for a module that is indexed already, in an arena other than the context's.
nir::ShaderPtr translate(Context& context, const spv::Module& module, const Options& options);

}  // namespace spinir::vtn
