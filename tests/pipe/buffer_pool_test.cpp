#include "pipe/buffer_pool.h"

#include <gtest/gtest.h>

namespace spinir::pipe {
namespace {

/// A buffer's address is its place in the order of making.
class Pool : public testing::Test {
 protected:
  std::vector<std::weak_ptr<Buffer>> made;
  BufferPool pool{[this](uint64_t size) {
    auto buffer = std::make_shared<Buffer>();
    buffer->size = size;
    buffer->address = made.size();
    made.push_back(buffer);
    return buffer;
  }};
};

TEST_F(Pool, LendsAgainOnlyWhatHasComeBack) {
  std::shared_ptr<Buffer> first = pool.borrow(64);
  const std::shared_ptr<Buffer> second = pool.borrow(64);
  EXPECT_EQ(second->address, 1U);
  first.reset();
  EXPECT_EQ(pool.borrow(64)->address, 0U);
}

TEST_F(Pool, LendsNothingTooSmallOrMoreThanTwiceTooLarge) {
  pool.borrow(64);
  EXPECT_EQ(pool.borrow(32)->size, 64U);
  EXPECT_EQ(pool.borrow(31)->size, 31U);
  EXPECT_EQ(pool.borrow(65)->size, 65U);
}

TEST_F(Pool, FreesTheOldestWhenItIsFull) {
  for (uint64_t size = 1; size <= BufferPool::kMostIdle + 1; ++size) pool.borrow(size);
  EXPECT_TRUE(made[0].expired());
  EXPECT_FALSE(made[1].expired());
}

}  // namespace
}  // namespace spinir::pipe
