#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "spinir/nir/enums.h"

namespace spinir::nir {

/// What the table asks of a source or a result. A zero leaves the bit size or the component count open.
struct OperandRule {
  OperandKind kind = OperandKind::none;
  uint8_t bits = 0;
  uint8_t components = 0;
};

/// One row of the op table.
struct OpInfo {
  OpKind kind;
  uint8_t num_srcs;  ///< The least, if the op is variadic.
  uint8_t num_refs;
  uint8_t num_indices;
  OpProperty properties;
  InstrFlags flags;  ///< Those that an instruction may have. It may have a rounding if it may flush denormals.
  OperandRule dest;
  std::array<OperandRule, 11> srcs;
  std::array<RefKind, 2> refs;
  std::array<Index, 8> indices;
};

extern const OpInfo kOpInfo[kNumOps];

inline const OpInfo& op_info(Op op) { return kOpInfo[static_cast<unsigned>(op)]; }

/// How to read the value of a constant index.
struct IndexInfo {
  enum Kind : uint8_t { number, boolean, op, enumerator, flags };
  Kind kind;
  std::span<const char* const> names;
};

IndexInfo index_info(Index index);

}  // namespace spinir::nir
