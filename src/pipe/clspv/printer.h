#pragma once

#include <map>
#include <string>

#include "pipe/buffer_pool.h"
#include "pipe/device.h"
#include "spirv/clspv.h"

namespace spinir::pipe::clspv {

/// The printf buffers of a module. The first word of one counts the words that were claimed after it. Each call of
/// printf there is the id of its format, and then its arguments.
class Printer {
 public:
  /// `reflection` must outlive the printer.
  Printer(Device& device, const spv::clspv::Reflection& reflection);

  bool has_buffer() const { return size_ != 0; }
  /// An empty buffer for one launch.
  BufferRange begin() const;
  /// What the launch printed. Calls that found no room are lost.
  std::string end(const BufferRange& buffer) const;

 private:
  struct Format {
    const spv::clspv::Record* record;
    size_t size;  ///< Of its arguments in the buffer.
  };

  void print(std::string& text, const Format& format, std::span<const std::byte> arguments) const;

  BufferPool pool_;
  uint32_t size_ = 0;
  std::map<uint32_t, Format> formats_;
};

}  // namespace spinir::pipe::clspv
