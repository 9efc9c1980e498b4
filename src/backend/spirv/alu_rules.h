#pragma once

#include "spinir/nir/enums.h"
#include "spirv/grammar.h"

namespace spinir::backend::spirv {

/// What an instruction asks of the signedness of its integers. Most ask nothing.
enum class Demand : uint8_t {
  none = 0,
  unsigned_result = 1,
  same_types = 2,  ///< The sources of the result's size have its type.
};
SPINIR_FLAGS(Demand)

/// The instruction that does the work of an ALU op.
struct AluRule {
  /// Nop if there is none, and ExtInst for one of GLSL.std.450.
  spv::Op op = spv::Op::Nop;
  spv::Op on_booleans = spv::Op::Nop;
  Demand demands = Demand::none;
  spv::glsl::Op function{};
};

const AluRule& alu_rule(nir::Op op);

}  // namespace spinir::backend::spirv
