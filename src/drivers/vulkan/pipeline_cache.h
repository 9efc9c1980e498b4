#pragma once

#include "drivers/vulkan/device.h"
#include "pipe/disk_cache.h"

namespace spinir::icd {

/// Translated stages as serialised NIR. A device keeps its machine code in the disk cache. Thread-safe.
struct PipelineCache : Object {
  /// Data that is damaged, or that another build wrote, leaves the cache empty.
  explicit PipelineCache(std::span<const std::byte> data);

  /// Null on a miss.
  nir::ShaderPtr load(const pipe::Digest& key) const;
  void store(const pipe::Digest& key, const nir::Shader& shader);
  void merge(const PipelineCache& other);
  /// As many whole entries as fit into `limit` bytes, and whether that was all.
  std::pair<pipe::Bytes, bool> save(const Properties& device, size_t limit) const;

 private:
  mutable std::mutex mutex_;
  std::map<pipe::Digest, pipe::Bytes> entries_;
};

}  // namespace spinir::icd
