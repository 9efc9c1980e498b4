#pragma once

#include "spinir/nir/builder.h"

namespace spinir::backend::ptx {

constexpr size_t kMostIndices = 4;
constexpr uint64_t kLongestStep = 1U << 26;

/// For a loop whose count is unknown. That may be small, so a loop of few turns follows one of many.
struct Round {
  uint32_t most_turns;
  uint32_t fewest_turns;
  uint32_t largest_body;
  bool is_last;
};

/// The sum of the counter and an invariant, which is extended although it may wrap.
struct WrappingIndex {
  nir::Def* sum;
  nir::AluSrc base;
  bool is_signed;
};

/// A loop that goes on while its counter, or the counter's next value, has not reached a bound.
struct Counted {
  uint64_t known_stride() const { return falls ? 0 - *known_step : *known_step; }

  nir::Construct* loop = nullptr;
  nir::Block* test = nullptr;  ///< Enters the if that has the only exit.
  nir::Op compare{};
  bool stays_if = false;
  nir::Instr* counter = nullptr;
  nir::AluSrc step{};
  std::optional<int64_t> known_step{};
  nir::AluSrc bound{};
  unsigned tested_side = 0;
  bool tests_next = false;
  bool falls = false;
  bool includes_bound = false;
  uint32_t turns = 1;  ///< How many are worth doing at once.
  std::optional<uint64_t> known_passes{};
  std::array<WrappingIndex, kMostIndices> indices{};
  size_t num_indices = 0;
};

/// The innermost loops that are worth unrolling in a round, in program order. It renumbers the blocks.
Vector<Counted> find_counted_loops(nir::Function& function, const Round& round, Arena& scratch);

/// Sign-extended.
std::optional<int64_t> constant_of(nir::AluSrc src);

}  // namespace spinir::backend::ptx
