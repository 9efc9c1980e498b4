#pragma once

#include <array>
#include <cstddef>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "drivers/opencl/compiler/language.h"
#include "drivers/opencl/compiler/options.h"
#include "spinir/nir/reflect.h"
#include "spirv/clspv.h"
#include "util/precision.h"

/// From OpenCL C or SPIR-V to NIR, without the API's objects. Everything here is thread-safe and throws Error.
///
///   clCreateProgramWithIL, ...WithBinary   Binary::read
///   clCompileProgram                       compile_source, or compile_il
///   clLinkProgram                          link
///   clBuildProgram                         one of the above, then link of that one binary
///   after a link to an executable          translate, then pipe::Device::create_shader
namespace spinir::clc {

enum class BinaryType : uint8_t { compiled_object, library, executable };

/// A SPIR-V module in the host's byte order, which is also what CL_PROGRAM_BINARIES gives.
struct Binary {
  /// Throws unless the bytes are a well-formed module of kernels, or one from clspv. One from another compiler is a
  /// compiled object.
  static Binary read(std::span<const std::byte> bytes);

  std::span<const std::byte> bytes() const { return std::as_bytes(std::span(words)); }

  std::vector<uint32_t> words;
  BinaryType type = BinaryType::compiled_object;
};

/// An embedded header of clCompileProgram.
struct Header {
  std::string name;
  std::string source;
};

/// The values of specialisation constants, by their ids.
using SpecValues = std::map<uint32_t, uint64_t>;

/// The size in bytes of each specialisation constant, by its id. A Boolean has 1.
std::map<uint32_t, size_t> spec_constant_sizes(const Binary& binary);

/// Makes a compiled object. Clang's messages are appended to `log`, also when this throws.
Binary compile_source(const Language& language, std::string_view source, std::span<const Header> headers,
                      const Options& options, std::string& log);

/// Makes a compiled object, in which the values are the constants' new defaults.
Binary compile_il(const Binary& il, const SpecValues& values, const Options& options);

/// Makes a library or an executable, as the options say.
Binary link(std::span<const Binary* const> inputs, const Options& options);

struct Argument {
  enum class Access : uint8_t { none, read_only, write_only, read_write };

  nir::ArgumentKind kind{};
  uint32_t size = 0;  ///< Of a value.
  nir::Dim dim{};     ///< This and the next two are an image's.
  bool is_arrayed = false;
  Access access = Access::none;
  // A module from clspv says less than one of kernels.
  bool is_unused = false;      ///< Nothing is known of it, and it takes anything.
  bool has_any_shape = false;  ///< An image may have any dimensions, and a value may be a vector of three.

  // These are known if Kernel::has_argument_info.
  std::string name;
  std::string type_name;
  bool is_const = false;
  bool is_restrict = false;
  bool is_volatile = false;
};

struct Kernel {
  std::string name;
  std::string attributes;  ///< As CL_KERNEL_ATTRIBUTES gives them.
  std::vector<Argument> arguments;
  bool has_argument_info = false;
  bool uniform_work_groups = false;  ///< Whether the local size must divide the global size.
  std::optional<std::array<uint32_t, 3>> required_size;
  uint32_t required_subgroups = 0;  ///< In one work-group.
};

struct Description {
  std::vector<Kernel> kernels;
  /// Of the program-scope variables in the global address space. Kernels share them only within one pipe::Shader.
  uint64_t global_variable_size = 0;
  bool optimize = true;  ///< False after -cl-opt-disable.
  Precision precision = Precision::environment;
};

/// An executable as pipe::Device::create_shader takes it. The entry points are in the order of the kernels.
struct Translation {
  Description description;
  nir::ShaderPtr shader;
  std::optional<spv::clspv::Reflection> reflection{};  ///< If there is one, pipe::clspv takes the shader.
};

/// Translates every kernel and links libclc. Throws if one needs what the device lacks or nothing defines.
Translation translate(const Language& language, const Binary& executable);

/// An Error as a line of the build log, with its place.
std::string log_line(const Error& error);

}  // namespace spinir::clc
