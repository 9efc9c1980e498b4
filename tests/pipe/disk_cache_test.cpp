#include "pipe/disk_cache.h"

#include <gtest/gtest.h>
#include <unistd.h>

#include <filesystem>
#include <thread>

#include "support/files.h"
#include "util/hex.h"

namespace spinir::pipe {
namespace {

std::vector<std::byte> bytes_of(std::string_view text) {
  const auto bytes = std::as_bytes(std::span(text));
  return {bytes.begin(), bytes.end()};
}

class Cache : public testing::Test {
 protected:
  ~Cache() override { std::filesystem::remove_all(directory); }

  std::vector<std::string> files() const { return test::list_files(directory, ".spinir"); }

  const std::string directory = testing::TempDir() + "spinir cache " + std::to_string(getpid());
  const CacheKey key = CacheKey("test").add("ab").add("c");
};

// SHA-256 of 32 zeros and the SHA-256 of "abc", as Python's hashlib has it.
TEST(CacheKey, IsAChainOfSha256) {
  EXPECT_EQ(to_hex(CacheKey("abc").digest()), "589f9ffed4c477966bfb8d41f37895b08c69047df8f911d6f3b57fbe08faee8d");
}

TEST_F(Cache, FindsABlobByItsWholeKeyAlone) {
  const DiskCache cache(directory);
  EXPECT_FALSE(cache.load(key));
  cache.store(key, bytes_of("blob"));
  EXPECT_EQ(DiskCache(directory).load(key), bytes_of("blob"));
  EXPECT_FALSE(cache.load(CacheKey("test").add("a").add("bc")));
  EXPECT_FALSE(cache.load(CacheKey(key).add_build()));
}

TEST_F(Cache, DamageIsAMissUntilTheNextStore) {
  const DiskCache cache(directory);
  cache.store(CacheKey("other"), bytes_of("blob"));
  const std::string foreign = test::read_file(files().at(0));
  std::filesystem::remove_all(directory);
  cache.store(key, bytes_of("blob"));
  const std::string whole = test::read_file(files().at(0));
  for (const std::string& damaged : {std::string(), whole.substr(1), whole + '\0', 'B' + whole.substr(1), foreign}) {
    test::write_file(files().at(0), damaged);
    EXPECT_FALSE(cache.load(key));
    cache.store(key, bytes_of("blob"));
    EXPECT_EQ(cache.load(key), bytes_of("blob"));
  }
}

TEST_F(Cache, TwoWritersNeverMix) {
  const DiskCache cache(directory);
  const std::array blobs{bytes_of(std::string(20000, 'a')), bytes_of(std::string(20000, 'b'))};
  const auto write = [&](size_t which) {
    for (int i = 0; i < 20; ++i) {
      cache.store(key, blobs[which]);
      const auto found = cache.load(key);
      EXPECT_TRUE(found == blobs[0] || found == blobs[1]);
    }
  };
  std::thread other(write, 0);
  write(1);
  other.join();
  EXPECT_EQ(files().size(), 1U);
}

TEST_F(Cache, KeepsToItsLimitAndKeepsWhatIsInUse) {
  constexpr uint64_t kLimit = 16000;
  const DiskCache cache(directory, kLimit);
  const std::vector blob = bytes_of(std::string(300, 'x'));
  cache.store(key, blob);
  for (uint64_t i = 0; i < 200; ++i) {
    cache.store(CacheKey("filler").add(i), blob);
    ASSERT_TRUE(cache.load(key));
  }
  EXPECT_LE(files().size() * blob.size(), kLimit);
}

TEST_F(Cache, FollowsTheEnvironment) {
  setenv("XDG_CACHE_HOME", directory.c_str(), 1);
  setenv("SPINIR_CACHE_DIR", "", 1);
  DiskCache::from_environment().store(key, bytes_of("blob"));
  EXPECT_FALSE(std::filesystem::exists(directory));
  unsetenv("SPINIR_CACHE_DIR");
  DiskCache::from_environment().store(key, bytes_of("blob"));
  setenv("SPINIR_CACHE_DIR", (directory + "/spinir").c_str(), 1);
  EXPECT_EQ(DiskCache::from_environment().load(key), bytes_of("blob"));

  const DiskCache unwritable(files().at(0));
  unwritable.store(key, bytes_of("blob"));
  EXPECT_FALSE(unwritable.load(key));
}

}  // namespace
}  // namespace spinir::pipe
