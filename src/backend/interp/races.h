#pragma once

#include <unordered_map>
#include <vector>

#include "backend/interp/code.h"
#include "backend/interp/mask.h"

namespace spinir::interp {

enum class Use : uint8_t { read, write, atomic_read, atomic_write };

constexpr bool is_write(Use use) { return use == Use::write || use == Use::atomic_write; }
constexpr bool is_atomic(Use use) { return use >= Use::atomic_read; }
std::string_view name_of(Use use);

/// The kinds of memory that a barrier orders separately.
enum class Space : uint8_t { shared, buffer, image };

/// Finds conflicting accesses that nothing orders, while workgroups run one after another.
///
/// Barriers are modelled exactly. A release and a later acquire are taken to pair up whichever atomics carry them, so a
/// race can hide behind unrelated ones, but none is reported in a program that synchronises properly.
class RaceDetector {
 public:
  struct Access {
    const Step* step = nullptr;  ///< Null if there was none.
    uint32_t group = 0;
    uint32_t time = 0;
    uint16_t lane = 0;
    Use use = Use::read;
  };

  explicit RaceDetector(unsigned subgroup_size) : subgroup_size_(subgroup_size) {}

  void begin_group(uint64_t group);
  /// Records an access, and returns an earlier one that it races with.
  std::optional<Access> access(const Step& step, unsigned lane, Use use, Space space, const std::byte* place,
                               uint64_t size);
  void barrier(Lanes lanes, nir::Scope execution, nir::Scope memory, nir::Semantics semantics);
  void atomic(Lanes lanes, Use use, nir::Semantics semantics);

 private:
  static constexpr unsigned kPageSize = 256;
  static constexpr unsigned kNumSpaces = 3;

  struct Cell {
    Access write;
    std::array<Access, 2> reads;
  };

  /// Times within the current workgroup, for one space.
  struct Clocks {
    uint32_t barrier = 0;     ///< All that came before is ordered for the whole workgroup.
    uint32_t fenced = 0;      ///< Of the last release.
    uint32_t published = 0;   ///< Of the last release that an atomic write has followed.
    bool is_pending = false;  ///< Whether a fence has come since the last barrier.
    std::array<uint32_t, kMaxInvocations> subgroup_barrier{};
    std::array<uint32_t, kMaxInvocations> acquired{};  ///< Of the last atomic read that an acquire has followed.
  };

  bool is_ordered(const Access& earlier, unsigned lane, Space space) const;
  std::optional<Access> update(Cell& cell, const Access& access, Space space) const;
  std::vector<Cell>& page(uintptr_t number, bool needs_bytes);
  void tick();

  unsigned subgroup_size_;
  uint32_t group_ = 0;
  uint32_t now_ = 0;
  std::array<Clocks, kNumSpaces> clocks_;
  std::array<uint32_t, kMaxInvocations> observed_{};  ///< The time of each lane's last atomic read.
  std::unordered_map<uint32_t, std::array<uint32_t, kNumSpaces>> published_;  ///< By finished workgroup.
  /// A cell for each four bytes, or for each byte once an access has split a word.
  std::unordered_map<uintptr_t, std::vector<Cell>> pages_;
  uint64_t num_cells_ = 0;
};

}  // namespace spinir::interp
