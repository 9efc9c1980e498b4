#pragma once

#include <ostream>

#include "backend/spirv/kernels/kernels.h"
#include "pipe/device.h"

/// Runs kernels as they are and as Vulkan shaders.
namespace spinir::test {

enum class Way : uint8_t {
  reference,  ///< As a kernel, on the interpreter.
  lowered,    ///< As the module that the back end writes for any device, read again, on the interpreter.
  vulkan,     ///< On the first Vulkan device.
};

/// For the names of tests.
std::ostream& operator<<(std::ostream& stream, Way way);

struct Texels {
  pipe::ImageInfo info;
  pipe::Bytes bytes;
};

/// One launch. Its buffers and images are read back when it is done.
struct Trial {
  struct BufferIndex {
    size_t value;
  };
  struct ImageIndex {
    size_t value;
  };
  using Argument = std::variant<BufferIndex, ImageIndex, pipe::Resource>;

  Grid grid{};
  std::vector<Argument> arguments{};
  std::vector<pipe::Bytes> buffers{};
  std::vector<Texels> images{};
  std::string printed{};
};

/// Null if there is none, or if it cannot run kernels.
pipe::Device* device_for(Way way);

/// The shader has one kernel.
std::shared_ptr<pipe::Shader> create_shader(Way way, const nir::Shader& kernel,
                                            const backend::spirv::KernelTarget& target = {});

Trial run(Way way, const std::shared_ptr<pipe::Shader>& shader, Trial given);

/// The kernels of one of this directory's files of OpenCL C, each alone. Empty where there is no Clang.
std::vector<nir::ShaderPtr> kernels_of(std::string_view name);

}  // namespace spinir::test
