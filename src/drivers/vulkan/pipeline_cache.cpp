// The data is Vulkan's header, and then a sealed list of entries, each a key, a size and that many bytes.
#include "drivers/vulkan/pipeline_cache.h"

#include <cstring>

#include "nir/binary/envelope.h"
#include "spinir/nir/binary.h"

namespace spinir::icd {
namespace {

using Header = VkPipelineCacheHeaderVersionOne;

struct EntryHeader {
  pipe::Digest key;
  uint64_t size;
};

void append_bytes(pipe::Bytes& data, std::span<const std::byte> more) {
  data.insert(data.end(), more.begin(), more.end());
}

}  // namespace

PipelineCache::PipelineCache(std::span<const std::byte> data) {
  if (data.size() < sizeof(Header) || !nir::is_sealed(data.subspan(sizeof(Header)))) return;
  data = data.subspan(sizeof(Header) + nir::kEnvelopeBytes);
  for (EntryHeader entry{}; data.size() >= sizeof entry; data = data.subspan(entry.size)) {
    std::memcpy(&entry, data.data(), sizeof entry);
    data = data.subspan(sizeof entry);
    if (entry.size > data.size()) return;
    entries_.try_emplace(entry.key, data.begin(), data.begin() + static_cast<ptrdiff_t>(entry.size));
  }
}

nir::ShaderPtr PipelineCache::load(const pipe::Digest& key) const {
  const std::lock_guard lock(mutex_);
  const auto found = entries_.find(key);
  return found != entries_.end() ? nir::deserialize(found->second) : nullptr;
}

void PipelineCache::store(const pipe::Digest& key, const nir::Shader& shader) {
  const auto bytes = nir::serialize(shader);
  const std::lock_guard lock(mutex_);
  entries_[key].assign(bytes.begin(), bytes.end());
}

void PipelineCache::merge(const PipelineCache& other) {
  if (&other == this) return;
  const std::scoped_lock lock(mutex_, other.mutex_);
  entries_.insert(other.entries_.begin(), other.entries_.end());
}

std::pair<pipe::Bytes, bool> PipelineCache::save(const Properties& device, size_t limit) const {
  Header header{sizeof header, VK_PIPELINE_CACHE_HEADER_VERSION_ONE, device.vendorID, device.deviceID};
  std::ranges::copy(device.pipelineCacheUUID, header.pipelineCacheUUID);
  pipe::Bytes data(sizeof header + nir::kEnvelopeBytes);
  std::memcpy(data.data(), &header, sizeof header);
  if (limit < data.size()) {
    data.resize(limit < sizeof header ? 0 : sizeof header);
    return {data, false};
  }
  bool is_complete = true;
  const std::lock_guard lock(mutex_);
  for (const auto& [key, bytes] : entries_) {
    const EntryHeader entry{key, bytes.size()};
    if (sizeof entry + bytes.size() > limit - data.size()) {
      is_complete = false;
      continue;
    }
    append_bytes(data, std::as_bytes(std::span(&entry, 1)));
    append_bytes(data, bytes);
  }
  nir::seal(std::span(data).subspan(sizeof header));
  return {data, is_complete};
}

VkResult create_pipeline_cache(Device&, const VkPipelineCacheCreateInfo& info, VkPipelineCache& cache) {
  return create(cache, std::span(static_cast<const std::byte*>(info.pInitialData), info.initialDataSize));
}

VkResult get_pipeline_cache_data(Device& device, PipelineCache& cache, size_t& size, void* data) {
  const auto [bytes, is_complete] = cache.save(device.physical.properties, data ? size : SIZE_MAX);
  size = bytes.size();
  if (data) std::ranges::copy(bytes, static_cast<std::byte*>(data));
  return is_complete ? VK_SUCCESS : VK_INCOMPLETE;
}

VkResult merge_pipeline_caches(Device&, PipelineCache& dest, std::span<const VkPipelineCache> sources) {
  for (VkPipelineCache source : sources) dest.merge(*object_of(source));
  return VK_SUCCESS;
}

}  // namespace spinir::icd
