#pragma once

#include <cstdint>
#include <initializer_list>
#include <iterator>

namespace spinir::test::random {

/// SplitMix64. The standard distributions differ between libraries, so none is used.
class Rng {
 public:
  explicit Rng(uint64_t seed) : state_(seed) {}

  uint64_t next() {
    uint64_t z = state_ += 0x9e3779b97f4a7c15;
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
    z = (z ^ z >> 27) * 0x94d049bb133111eb;
    return z ^ z >> 31;
  }

  uint32_t below(uint64_t bound) { return next() % bound; }
  /// Both ends are included.
  int between(int low, int high) { return low + static_cast<int>(below(high - low + 1)); }
  bool one_in(uint32_t count) { return below(count) == 0; }

  template <class Items>
  auto pick(const Items& items) {
    return std::data(items)[below(std::size(items))];
  }
  template <class Item>
  Item pick(std::initializer_list<Item> items) {
    return items.begin()[below(items.size())];
  }

  /// An element, as often as its member `weight` says.
  template <class Items>
  const auto& weighted(const Items& items) {
    uint32_t total = 0;
    for (const auto& item : items) total += item.weight;
    auto item = std::begin(items);
    for (uint32_t rest = below(total); rest >= item->weight; ++item) rest -= item->weight;
    return *item;
  }

 private:
  uint64_t state_;
};

}  // namespace spinir::test::random
