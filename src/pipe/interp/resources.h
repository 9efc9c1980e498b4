#pragma once

#include <map>
#include <mutex>

#include "backend/interp/interp.h"
#include "backend/interp/storage.h"
#include "pipe/device.h"

namespace spinir::pipe::host {

/// The live buffers of a device, which a shader can reach by their addresses.
class Heap {
 public:
  /// With null `data` it allocates.
  std::shared_ptr<Buffer> create(std::byte* data, uint64_t size);
  std::vector<std::shared_ptr<Buffer>> buffers() const;

 private:
  class HostBuffer;

  mutable std::mutex mutex_;
  std::map<const Buffer*, std::weak_ptr<Buffer>> buffers_;
};

class HostImage final : public Image {
 public:
  explicit HostImage(const ImageInfo& description);

  interp::Image whole;

 private:
  interp::Storage storage_;
};

class HostShader final : public Shader {
 public:
  HostShader(nir::ShaderPtr source, const interp::Options& options) : nir(std::move(source)), program(*nir, options) {}

  const nir::EntryPoint& entry_point(uint32_t entry) const;
  EntryInfo entry_info(uint32_t entry) const override;

  const nir::ShaderPtr nir;
  const interp::Program program;
};

/// Throws if the range is not within its buffer.
std::span<std::byte> bytes_of(const BufferRange& range);
/// Runs a command to its end.
void execute(const Heap& heap, const Command& command);

}  // namespace spinir::pipe::host
