#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <variant>
#include <vector>

#include "spinir/nir/enums.h"
#include "util/grid.h"
#include "util/sampler.h"
#include "util/texel_format.h"

/// Commands share the ownership of what they name, so a driver may drop a resource that is still in use.
namespace spinir::pipe {

enum class Placement : uint8_t {
  device,  ///< Fastest for shaders. The host may have to copy.
  host,    ///< Mapped for its whole life, and coherent.
  shared,  ///< As `host`, with the same address on both sides. It needs DeviceInfo::shared_virtual_memory.
};

/// Linear memory, whose first contents are undefined.
class Buffer {
 public:
  virtual ~Buffer() = default;

  uint64_t size = 0;
  uint64_t address = 0;         ///< What shaders see. It may be stored in memory, and is aligned to 256 bytes.
  std::byte* mapped = nullptr;  ///< May be null under Placement::device.
};

/// A null `buffer` is a null descriptor or pointer.
struct BufferRange {
  static BufferRange whole(const std::shared_ptr<Buffer>& buffer) { return {buffer, 0, buffer->size}; }

  std::shared_ptr<Buffer> buffer;
  uint64_t offset = 0;
  uint64_t size = 0;
};

struct ImageInfo {
  nir::Dim dim = nir::Dim::d2;  ///< d1, d2, d3 or buffer. A cube is a view of six layers.
  TexelFormat format{};
  Extent extent{1, 1, 1};
  uint32_t layers = 1;
  uint32_t levels = 1;
  uint32_t samples = 1;
  /// If set, the texels lie here in rows, as for a texel buffer or an OpenCL image made from a buffer.
  BufferRange memory{};
  uint64_t row_pitch = 0;    ///< In `memory`. Zero means tightly packed.
  uint64_t slice_pitch = 0;  ///< Between slices or layers, likewise.
};

class Image {
 public:
  virtual ~Image() = default;

  ImageInfo info;
};

enum class Channel : uint8_t { r, g, b, a, zero, one };

/// A part of an image. The shader's type says whether it is arrayed or a cube. A null `image` is a null descriptor.
struct ImageView {
  static ImageView whole(const std::shared_ptr<Image>& image) {
    return {image, image->info.format, 0, image->info.levels, 0, image->info.layers};
  }

  std::shared_ptr<Image> image;
  TexelFormat format{};  ///< With the size of the image's own.
  uint32_t first_level = 0;
  uint32_t levels = 1;
  uint32_t first_layer = 0;
  uint32_t layers = 1;
  std::array<Channel, 4> swizzle{Channel::r, Channel::g, Channel::b, Channel::a};
};

struct SampledImage {
  ImageView view;
  Sampler sampler;
};

/// The size of the memory behind a kernel's `local` pointer.
struct LocalMemory {
  uint32_t size = 0;
};

/// A kernel's argument by value, which may be an address for a pointer; or an inline uniform block.
using Bytes = std::vector<std::byte>;

using Resource = std::variant<BufferRange, ImageView, Sampler, SampledImage, LocalMemory, Bytes>;

/// One descriptor of a shader.
struct Binding {
  uint32_t set = 0;
  uint32_t binding = 0;
  uint32_t element = 0;
  Resource resource;
};

/// NIR made ready for one device. It owns the program-scope variables, which its entry points share.
class Shader {
 public:
  struct EntryInfo {
    uint32_t max_invocations = 0;  ///< In one workgroup.
    uint32_t subgroup_size = 0;
    uint64_t shared_size = 0;  ///< Without the memory of arguments.
    uint64_t private_size = 0;
  };

  virtual ~Shader() = default;
  /// `entry` is an index into nir::Shader::entry_points.
  virtual EntryInfo entry_info(uint32_t entry) const = 0;
};

}  // namespace spinir::pipe
