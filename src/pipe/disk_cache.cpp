#include "pipe/disk_cache.h"

#include <sha2.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <random>

#include "nir/binary/envelope.h"
#include "util/hex.h"

namespace spinir::pipe {
namespace {

namespace fs = std::filesystem;

/// The first digit of a key names a directory with a limit of its own, so that a store lists few files.
constexpr uint64_t kShards = 16;
constexpr std::string_view kExtension = ".spinir";

Digest sha256(std::span<const std::byte> message) {
  SHA2_CTX state;
  SHA256Init(&state);
  if (!message.empty()) SHA256Update(&state, reinterpret_cast<const uint8_t*>(message.data()), message.size());
  Digest digest;
  SHA256Final(reinterpret_cast<uint8_t*>(digest.data()), &state);
  return digest;
}

fs::path path_of(const std::string& directory, const CacheKey& key) {
  std::string name = to_hex(key.digest());
  return fs::path(directory) / name.substr(0, 1) / name.append(kExtension);
}

/// An entry is the blob and then this, which also tells if the file is another key's.
Digest seal_of(CacheKey key, std::span<const std::byte> blob) { return key.add(blob).digest(); }

bool write(const fs::path& path, std::span<const std::byte> blob, std::span<const std::byte> seal) {
  std::ofstream file(path, std::ios::binary);
  for (const auto part : {blob, seal}) file.write(reinterpret_cast<const char*>(part.data()), std::ssize(part));
  file.close();
  return file.good();
}

/// Other processes may remove files meanwhile. What a killed writer left behind ages like an entry.
void trim(const fs::path& shard, uint64_t limit) {
  std::vector<std::tuple<fs::file_time_type, uint64_t, fs::path>> entries;
  std::error_code error;
  for (fs::directory_iterator at(shard, error), end; at != end; at.increment(error)) {
    if (at->path().extension() != kExtension) continue;
    const uint64_t size = at->file_size(error);
    if (!error) entries.emplace_back(at->last_write_time(error), size, at->path());
  }
  std::sort(entries.rbegin(), entries.rend());
  uint64_t total = 0;
  for (const auto& [used, size, path] : entries) {
    total += size;
    if (total > limit) fs::remove(path, error);
  }
}

}  // namespace

CacheKey& CacheKey::add(std::span<const std::byte> part) {
  const std::array pair{digest_, sha256(part)};
  digest_ = sha256(std::as_bytes(std::span(pair)));
  return *this;
}

CacheKey& CacheKey::add_build() { return add(nir::build_key()); }

DiskCache DiskCache::from_environment() {
  if (const char* chosen = secure_getenv("SPINIR_CACHE_DIR")) return DiskCache(chosen);
  // The XDG Base Directory Specification has relative paths ignored.
  const char* xdg = secure_getenv("XDG_CACHE_HOME");
  if (xdg && *xdg == '/') return DiskCache(fs::path(xdg) / "spinir");
  const char* home = secure_getenv("HOME");
  return DiskCache(home && *home == '/' ? fs::path(home) / ".cache/spinir" : "");
}

DiskCache::DiskCache(std::string directory, uint64_t limit)
    : directory_(std::move(directory)), shard_limit_(limit / kShards) {}

std::optional<std::vector<std::byte>> DiskCache::load(const CacheKey& key) const {
  if (directory_.empty()) return std::nullopt;
  const fs::path path = path_of(directory_, key);
  std::error_code error;
  const uint64_t size = fs::file_size(path, error);
  if (error || size < sizeof(Digest) || size > shard_limit_) return std::nullopt;

  std::vector<std::byte> blob(size - sizeof(Digest));
  Digest seal{};
  std::ifstream file(path, std::ios::binary);
  file.read(reinterpret_cast<char*>(blob.data()), std::ssize(blob));
  file.read(reinterpret_cast<char*>(seal.data()), std::ssize(seal));
  if (!file || seal != seal_of(key, blob)) return std::nullopt;
  fs::last_write_time(path, fs::file_time_type::clock::now(), error);
  return blob;
}

void DiskCache::store(const CacheKey& key, std::span<const std::byte> blob) const {
  if (directory_.empty() || blob.size() + sizeof(Digest) > shard_limit_) return;
  const fs::path path = path_of(directory_, key);
  std::error_code error;
  fs::create_directories(path.parent_path(), error);

  // A reader sees the whole of one writer's file, or none.
  const fs::path draft = path.parent_path() / std::to_string(std::random_device()()).append(kExtension);
  if (write(draft, blob, seal_of(key, blob))) fs::rename(draft, path, error);
  fs::remove(draft, error);
  fs::last_write_time(path, fs::file_time_type::clock::now(), error);  // The kernel's own stamps are coarser.
  trim(path.parent_path(), shard_limit_);
}

}  // namespace spinir::pipe
