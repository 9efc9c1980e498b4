#pragma once

#include <functional>
#include <string_view>

#include "pipe/resources.h"
#include "spinir/util/error.h"

namespace spinir::pipe {

/// Runs an entry point. Through addresses in memory it can reach every live buffer of the device.
struct Launch {
  std::shared_ptr<Shader> shader;
  uint32_t entry = 0;
  Grid grid{};
  /// If set, three 32-bit group counts here take the place of `grid.size` when the command runs.
  BufferRange indirect{};
  std::vector<Resource> arguments{};  ///< Of a kernel.
  std::vector<Binding> bindings{};    ///< Of a shader.
  Bytes push_constants{};
  /// Receives what printf wrote, in one piece or several, before the command counts as done.
  std::function<void(std::string_view)> print{};
  /// Hears of the first fault that did not stop the launch, likewise.
  std::function<void(const Error&)> warn{};
};

/// One side of a copy: rows of bytes in a buffer, or else in the host's memory, which must stay until the copy is done.
struct Rows {
  std::shared_ptr<Buffer> buffer;
  std::byte* host = nullptr;
  uint64_t offset = 0;
  uint64_t row_pitch = 0;  ///< Zero means tightly packed.
  uint64_t slice_pitch = 0;
};

/// Between any two Rows that do not overlap, so it is also an upload and a download.
struct Copy {
  Rows dest;
  Rows source;
  std::array<uint64_t, 3> size{0, 1, 1};  ///< Bytes, rows and slices.
};

/// A corner in one level of an image. Unless the image has three dimensions, z counts layers.
struct ImagePlace {
  std::shared_ptr<Image> image;
  uint32_t level = 0;
  Extent origin{};
};

/// Copies texels as they are stored. At least one side is an image.
struct CopyImage {
  std::variant<ImagePlace, Rows> dest;
  std::variant<ImagePlace, Rows> source;
  Extent extent{1, 1, 1};
};

/// The range holds a whole number of patterns.
struct Fill {
  BufferRange dest;
  Bytes pattern;
};

struct FillImage {
  ImagePlace dest;
  Extent extent{1, 1, 1};
  std::array<uint32_t, 4> color{};  ///< RGBA: integers for an integer format, else the bits of floats.
};

/// Stores Device::now() as it was when the commands before were done. The value is there once the batch is done.
struct Timestamp {
  std::shared_ptr<uint64_t> dest;
};

/// Runs on the host, on any thread, between the commands around it.
struct HostCall {
  std::function<void()> function;
};

using Command = std::variant<Launch, Copy, CopyImage, Fill, FillImage, Timestamp, HostCall>;

}  // namespace spinir::pipe
