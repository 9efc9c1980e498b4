#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace spinir::pipe {

/// SHA-256, so that no module can be made to share another's key.
using Digest = std::array<std::byte, 32>;

/// All that a blob depends on. Nothing of the machine enters by itself, so a cache can be filled on another one.
class CacheKey {
 public:
  /// `kind` keeps the users of the cache apart, such as `cubin`.
  explicit CacheKey(std::string_view kind) { add(kind); }

  /// Parts keep their bounds: "ab" and "c" is another key than "a" and "bc".
  CacheKey& add(std::span<const std::byte> part);
  CacheKey& add(std::string_view part) { return add(std::as_bytes(std::span(part))); }
  CacheKey& add(uint64_t part) { return add(std::as_bytes(std::span(&part, 1))); }
  /// For serialised NIR and machine code, which no other build of spinir may read.
  CacheKey& add_build();

  const Digest& digest() const { return digest_; }

 private:
  Digest digest_{};
};

/// Blobs in files, for any number of threads and processes. It never fails: a damaged entry is a miss, and what cannot
/// be written is dropped. When it is full, the entries that were used longest ago go.
class DiskCache {
 public:
  static constexpr uint64_t kDefaultLimit = uint64_t{1} << 30;

  /// In $SPINIR_CACHE_DIR, else in `spinir` under the XDG cache directory. An empty variable switches it off.
  static DiskCache from_environment();
  /// With an empty `directory` it keeps nothing. It takes no blob over a sixteenth of `limit` bytes.
  explicit DiskCache(std::string directory, uint64_t limit = kDefaultLimit);

  std::optional<std::vector<std::byte>> load(const CacheKey& key) const;
  void store(const CacheKey& key, std::span<const std::byte> blob) const;

 private:
  std::string directory_;
  uint64_t shard_limit_;
};

}  // namespace spinir::pipe
