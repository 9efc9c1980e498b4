#pragma once

#include "backend/print_format.h"
#include "backend/spirv/features.h"
#include "backend/spirv/kernels/kernels.h"
#include "nir/builder/formula.h"
#include "spinir/nir/optimize.h"

/// The steps of lower_kernels(). Those that take a shader want one kernel with all calls inlined.
///
/// Until lower_arguments(), whatever a launch supplies for one kernel is read with load_kernel_input, and what it
/// supplies for all with load_push_constant.
namespace spinir::backend::spirv::kernels {

using spv::clspv::Kind;
using spv::clspv::Record;

constexpr uint32_t kWordSize = 4;
constexpr uint32_t kAddressSize = 8;
constexpr uint32_t kWidestAccess = 16;
/// The ids 0 to 2 are those of the workgroup size.
constexpr uint32_t kWorkDimId = 3;

/// An empty shader that parts of `other` can be copied into.
nir::ShaderPtr create_like(const nir::Shader& other, nir::Environment environment);
/// A shader with one entry point of `all`, and what that reaches. It exports nothing.
nir::ShaderPtr copy_alone(const nir::Shader& all, const nir::EntryPoint& entry);

/// What the kernels of a module have in common.
struct Module {
  /// The offset of a push constant that the module has.
  uint32_t offset_of(Kind kind) const { return reflection.find(kind)->offset; }
  void add_push_constant(Record record, uint32_t size) {
    record.offset = push_size;
    record.size = size;
    push_size += size;
    reflection.records.push_back(std::move(record));
  }

  const KernelTarget& target;
  spv::clspv::Reflection reflection{};
  Kind data_kind = Kind::constant_data_pointer_push_constant;
  uint32_t push_size = 0;
  uint32_t next_spec_id = kWorkDimId + 1;
  uint32_t next_printf_id = 0;
  PrintBudget print_budget{};
};

// program_data.cpp

/// The bytes of the variables in global and constant memory, and where those hold addresses.
struct ProgramData {
  Record bytes;
  std::vector<Record> relocations;
};
/// Gives each such variable its offset as Field::driver_location.
ProgramData lay_out_program_data(nir::Shader& shader);
bool is_program_data(const nir::Variable& variable);

// launch.cpp

/// Leaves only the system values that Vulkan has, or that a push constant or specialisation constant can supply.
void simplify_system_values(nir::Shader& shader, const KernelTarget& target);
/// Gives the module the push constants that any of the kernels needs. Null kernels are skipped.
void add_push_constants(Module& module, std::span<const nir::ShaderPtr> kernels, ProgramData data);
/// Reads the grid and the addresses of program data from those.
void read_push_constants(nir::Shader& shader, const Module& module);
/// For the shader that holds all the kernels.
void open_workgroup_size(nir::Shader& shader, Module& module);
const nir::Constant* add_spec_constant(nir::Shader& shader, uint32_t id);

// arguments.cpp

/// Offsets for load_kernel_input in an image argument. That of a sampler holds its bits.
constexpr uint32_t kChannelOrderOffset = 0;
constexpr uint32_t kChannelTypeOffset = 4;
/// Lays out the arguments that have bytes, and leaves the kernel without parameters.
void lower_arguments(nir::Shader& shader, const Module& module, spv::clspv::Kernel& kernel);
/// A record of the argument, to be completed.
Record& add_argument(spv::clspv::Kernel& kernel, Kind kind, const nir::Function& function, uint32_t ordinal);
/// The binding of set 0 that follows those of the kernel's images and samplers.
uint32_t next_binding(const spv::clspv::Kernel& kernel);

// images.cpp and sampling.cpp

/// Turns image arguments into variables, and sampling into fetches.
void lower_images(nir::Shader& shader, spv::clspv::Kernel& kernel);

/// An image that can be fetched from.
struct Texture {
  nir::formula::Var fetch(nir::Def* coord) const;
  nir::Def* size() const;
  /// The axes without the layer.
  unsigned dimensions() const;

  nir::Builder& b;
  nir::Def* deref;
};
/// Follows "Image Addressing and Filtering" of the OpenCL specification. `sampler` holds the bits of an initializer,
/// and `order` counts from CL_R. The result has four components of 32 bits.
nir::Def* sample_by_fetching(const Texture& texture, nir::Def* coord, nir::Def* sampler, nir::Def* order);

// printf.cpp

constexpr uint32_t kPrintfBufferSize = 1U << 20;
void lower_printf(nir::Shader& shader, Module& module, spv::clspv::Kernel& kernel);

// memory.cpp

/// Makes pointers numbers, and local and private memory arrays. Accesses to global memory stay lowered.
void lower_memory(nir::Shader& shader, Module& module, spv::clspv::Kernel& kernel);

// global_memory.cpp and memory_model.cpp

/// Turns accesses to global memory into derefs of device addresses.
void lower_global_accesses(nir::Shader& shader);
/// Restates OpenCL's barriers, atomics and volatile accesses in the Vulkan memory model.
void adopt_vulkan_memory_model(nir::Shader& shader);

// precision.cpp

/// Leaves scalar ops that Vulkan computes as precisely as OpenCL asks, and sets the float controls. It takes an
/// optimised shader, which must not meet the algebraic rules afterwards.
void lower_arithmetic(nir::Shader& shader, const KernelTarget& target, Arena& scratch);

}  // namespace spinir::backend::spirv::kernels
