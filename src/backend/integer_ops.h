#pragma once

#include <optional>

#include "nir/builder/formula.h"

namespace spinir::backend {

/// A saturating or halving sum, or a rotation, in plainer ops. Nothing for any other op.
std::optional<nir::formula::Var> expand_sum_or_rotation(nir::Op op, const nir::formula::Var& x,
                                                        const nir::formula::Var& y);

}  // namespace spinir::backend
