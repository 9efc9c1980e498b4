#pragma once

#include <bit>
#include <cstdint>
#include <span>

#include "spinir/nir/instr.h"
#include "spinir/util/arena.h"

namespace spinir::nir::opt {

/// A set of instructions, by what they compute. One that is in the set must not change, apart from its flags.
class ValueTable {
 public:
  ValueTable(Arena& arena, uint32_t expected) : arena_(arena) { allocate(std::bit_ceil(expected + expected / 2 + 8)); }

  /// The place of an equal instruction, or else the empty place where this one would go.
  Instr*& find(const Instr& instr) {
    const size_t mask = slots_.size() - 1;
    size_t at = hash(instr) >> shift_;
    while (slots_[at] && !equal(*slots_[at], instr)) at = (at + 1) & mask;
    return slots_[at];
  }

  /// Fills the place that find() has just returned.
  void set(Instr*& place, Instr& instr) {
    const bool was_empty = !place;
    place = &instr;
    if (was_empty && --room_ == 0) [[unlikely]]
      grow();
  }

  void erase(const Instr& instr) {
    if (Instr*& place = find(instr); place == &instr) place = &erased_;
  }

 private:
  static std::span<const uint64_t> words(const Instr& instr) {
    return {reinterpret_cast<const uint64_t*>(instr.srcs().data()), size_t{instr.num_srcs} + instr.payload_words};
  }

  static uint64_t hash(const Instr& instr) {
    constexpr uint64_t kGoldenRatio = 0x9e3779b97f4a7c15;
    uint64_t hash = (static_cast<uint64_t>(instr.op) << 8 | instr.shape.bits) * kGoldenRatio;
    for (const uint64_t word : words(instr)) hash = (std::rotl(hash, 23) ^ word) * kGoldenRatio;
    return hash;
  }

  static bool equal(const Instr& a, const Instr& b) {
    constexpr InstrFlags kMeaning = InstrFlags::saturate | InstrFlags::flush_denorms;
    if (a.op != b.op || a.shape != b.shape || a.num_srcs != b.num_srcs) return false;
    const uint64_t* other = words(b).data();
    for (const uint64_t word : words(a)) {
      if (word != *other++) return false;
    }
    return a.rounding == b.rounding && (a.flags & kMeaning) == (b.flags & kMeaning);
  }

  void allocate(size_t size) {
    slots_ = arena_.array<Instr*>(size);
    shift_ = 64 - std::countr_zero(size);
    room_ = size - size / 4;
  }

  [[gnu::noinline]] void grow() {
    const std::span<Instr*> old = slots_;
    allocate(2 * old.size());
    for (Instr* instr : old) {
      if (!instr || instr->op == Op::alias) continue;
      find(*instr) = instr;
      --room_;
    }
  }

  Arena& arena_;
  std::span<Instr*> slots_;
  unsigned shift_ = 0;
  size_t room_ = 0;
  Instr erased_{};  // An alias, and so equal to nothing.
};

}  // namespace spinir::nir::opt
