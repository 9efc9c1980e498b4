#pragma once

#include "spinir/nir/enums.h"

// Related ops stand together in the tables.
namespace spinir::nir {

constexpr bool is_between(Op op, Op first, Op last) { return op >= first && op <= last; }

/// The intrinsic that loads a system value, and the other way round.
constexpr Op system_value_op(Builtin builtin) {
  return static_cast<Op>(static_cast<unsigned>(Op::load_front_facing) + static_cast<unsigned>(builtin) - 1);
}
constexpr Builtin system_value_of(Op op) {
  return static_cast<Builtin>(static_cast<unsigned>(op) - static_cast<unsigned>(Op::load_front_facing) + 1);
}
static_assert(system_value_op(Builtin::subgroup_lt_mask) == Op::load_subgroup_lt_mask);

}  // namespace spinir::nir
