#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "backend/backend.h"
#include "backend/ptx/descriptors.h"
#include "util/precision.h"

/// Writes a compute shader or a kernel as PTX, for NVIDIA's GPUs.
namespace spinir::backend::ptx {

struct Options : backend::Options {
  /// The compute capability times ten, 75 or more. The text also runs on every later GPU.
  uint32_t sm = 75;
  Precision precision = Precision::environment;
  /// An access past the size of a uniform or storage buffer reads zero or writes nothing. Images are always so.
  bool robust_buffers = false;
  /// Lets a block fall short of the workgroup size that the entry point fixes, as the last of a non-uniform grid does.
  bool short_groups = false;
};

/// Bytes of the one kernel parameter. The size is 0 for a value that the code never reads.
struct Slot {
  uint32_t offset = 0;
  uint32_t size = 0;
};

enum class ArgumentKind : uint8_t {
  value,    ///< The argument's own bytes, in OpenCL's layout.
  buffer,   ///< A 64-bit device address, or 0.
  local,    ///< A 32-bit offset into the launch's dynamic shared memory, a multiple of kLocalAlignment.
  image,    ///< An ImageDescriptor.
  sampler,  ///< A SamplerDescriptor.
};

constexpr uint32_t kLocalAlignment = 128;
/// Divides the address of every uniform and storage buffer.
constexpr uint32_t kBufferAlignment = 16;

struct Argument {
  ArgumentKind kind{};
  Slot slot;
};

/// The descriptors of one binding. The slot holds them side by side, or else their TableRange if there is a table.
struct Descriptor {
  uint32_t set = 0;
  uint32_t binding = 0;
  DescriptorKind kind{};
  uint32_t count = 1;  ///< UINT32_MAX for an array without a length.
  Slot slot;
  std::optional<Sampler> literal{};  ///< Set for a sampler that the module states. It has no binding.
};

struct TableRange {
  uint32_t offset = 0;  ///< In bytes, a multiple of 16.
  uint32_t last = 0;    ///< The last element that is there. It stands in for those after it.
};

/// One printf of the code.
struct Print {
  std::optional<std::string> format;  ///< Of Vulkan's debug printf. OpenCL's has its address as the first argument.
  std::vector<nir::Shape> arguments;
};

/// How to launch the entry point. It has one parameter, an array of `parameter_size` bytes, which may be 0 for none.
struct Launch {
  std::string symbol;
  uint32_t parameter_size = 0;
  std::vector<Argument> arguments;
  std::vector<Descriptor> descriptors;
  /// The 64-bit address of a table in global memory, where the descriptors are if they are many. A multiple of 16.
  Slot table;
  Slot variables;     ///< The 64-bit address of the ProgramVariables.
  Slot print_buffer;  ///< The 64-bit address of a PrintHeader.
  std::vector<Print> prints;
  Slot push_constants;
  Slot global_offset;  ///< Three 64-bit numbers.
  Slot global_size;    ///< Three 64-bit numbers.
  Slot base_group;     ///< Three 32-bit numbers, which are added to the block's index.
  Slot group_count;    ///< Three 32-bit numbers.
  Slot enqueued_size;  ///< Three 32-bit numbers: the size of a whole workgroup, which a launched block may fall short
                       ///< of.
  Slot work_dim;       ///< A 32-bit number.
  /// The only block size that may be launched, if the module fixes one.
  std::optional<std::array<uint32_t, 3>> workgroup_size;
  /// Under Options::short_groups, the invocations of that size, which is then not given. Otherwise zero.
  uint32_t max_invocations = 0;
  uint32_t static_shared_size = 0;
  /// Variables that are too large to be static take the start of the dynamic shared memory, ahead of the arguments.
  uint32_t dynamic_shared_size = 0;
};

/// A variable in global memory, which lives as long as the loaded module. One of the ProgramVariables is none.
struct Global {
  std::string name;
  std::string symbol;
  uint32_t size = 0;
};

struct Output {
  std::string text;
  Launch launch;
  std::vector<Global> globals;
};

/// The number in a name such as `sm_90`. Throws for any other name, and for a GPU before sm_75.
uint32_t parse_target(std::string_view name);

/// What generate() would throw. It looks only at what the entry point reaches once the overrides are in place.
Refusal can_generate(const nir::Shader& shader, const Options& options);

/// Writes the one entry point that the options choose. Equal input gives equal text.
Output generate(const nir::Shader& shader, const Options& options);

}  // namespace spinir::backend::ptx
