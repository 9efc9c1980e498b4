#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <span>

#include "spinir/nir/instr.h"
#include "spinir/util/arena.h"

namespace spinir::nir::opt {

/// A set of instructions, by what they compute. One that is in the set must not change, apart from its flags.
///
/// Most defs are the first source of very few instructions, so those form a list that needs no hash. The rest of them,
/// and instructions without sources, go into a hash table.
class ValueTable {
 public:
  ValueTable(Arena& arena, uint32_t num_instrs) : arena_(arena), links_(arena.array<Links>(num_instrs)) {
    allocate(std::bit_ceil(num_instrs / 2 + 16));
  }

  /// Makes room for instructions with an index below `num_instrs`.
  void resize(uint32_t num_instrs) {
    const std::span<Links> old = std::exchange(links_, arena_.array<Links>(num_instrs));
    std::ranges::copy(old, links_.begin());
  }

  /// Returns an equal instruction that `is_usable`, or else null. In that case `instr` joins the set, in the place of
  /// any equal one.
  template <class Predicate>
  Instr* find_or_add(Instr& instr, Predicate is_usable) {
    if (Instr** listed = find_listed(instr)) {
      Instr* earlier = *listed;
      if (earlier && is_usable(*earlier)) return earlier;
      links_[instr.index].next = earlier ? links_[earlier->index].next : nullptr;
      *listed = &instr;
      return nullptr;
    }
    Instr*& hashed = find_hashed(instr);
    if (hashed && is_usable(*hashed)) return hashed;
    if (!std::exchange(hashed, &instr) && --room_ == 0) [[unlikely]]
      grow();
    return nullptr;
  }

  /// An equal instruction, or null.
  Instr* find(const Instr& instr) {
    Instr** listed = find_listed(instr);
    return listed ? *listed : find_hashed(instr);
  }

  void erase(const Instr& instr) {
    if (Instr** listed = find_listed(instr); listed && *listed == &instr) *listed = links_[instr.index].next;
    if (Instr*& hashed = find_hashed(instr); hashed == &instr) hashed = &erased_;
  }

 private:
  struct Links {
    Instr* first_user;
    Instr* next;  // With the same first source.
  };

  static constexpr unsigned kMaxListed = 6;

  static std::span<const uint64_t> words(const Instr& instr) {
    return {reinterpret_cast<const uint64_t*>(instr.srcs().data()), size_t{instr.num_srcs} + instr.payload_words};
  }

  static bool equal(const Instr& a, const Instr& b) {
    constexpr InstrFlags kMeaning = InstrFlags::saturate | InstrFlags::flush_denorms;
    if (a.op != b.op || a.num_srcs != b.num_srcs || a.payload_words != b.payload_words) return false;
    const uint64_t* mine = words(a).data();
    const uint64_t* other = words(b).data();
    for (size_t i = words(a).size(); i-- > 0;) {
      if (mine[i] != other[i]) return false;
    }
    return a.shape == b.shape && a.rounding == b.rounding && (a.flags & kMeaning) == (b.flags & kMeaning);
  }

  // The place of an equal instruction, or the end of the list. Null if the list is full.
  Instr** find_listed(const Instr& instr) {
    if (instr.num_srcs == 0) return nullptr;
    Instr** place = &links_[instr.src(0)->index].first_user;
    for (unsigned count = 1; *place && !equal(**place, instr); place = &links_[(*place)->index].next) {
      if (count++ == kMaxListed) return nullptr;
    }
    return place;
  }

  // The place of an equal instruction, or an empty one.
  Instr*& find_hashed(const Instr& instr) {
    constexpr uint64_t kGoldenRatio = 0x9e3779b97f4a7c15;
    uint64_t hash = (static_cast<uint64_t>(instr.op) << 8 | instr.shape.bits) * kGoldenRatio;
    for (const uint64_t word : words(instr)) hash = (std::rotl(hash, 23) ^ word) * kGoldenRatio;
    size_t at = hash >> shift_;
    while (slots_[at] && !equal(*slots_[at], instr)) at = (at + 1) & (slots_.size() - 1);
    return slots_[at];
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
      find_hashed(*instr) = instr;
      --room_;
    }
  }

  Arena& arena_;
  std::span<Links> links_;
  std::span<Instr*> slots_;
  unsigned shift_ = 0;
  size_t room_ = 0;
  Instr erased_{};  // An alias, and so equal to nothing.
};

}  // namespace spinir::nir::opt
