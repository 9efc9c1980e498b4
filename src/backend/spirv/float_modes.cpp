#include "backend/spirv/float_modes.h"

namespace spinir::backend::spirv {
namespace {

using nir::ExecutionMode;
using nir::Rounding;

uint64_t sizes_with(const nir::EntryPoint& entry, ExecutionMode mode) {
  uint64_t sizes = 0;
  for (const nir::ModeSetting& setting : entry.modes) {
    if (setting.mode == mode) sizes |= setting.operands[0]->value;
  }
  return sizes;
}

}  // namespace

FloatModes::FloatModes(const nir::Shader& shader) {
  for (const nir::EntryPoint* entry : shader.entry_points) {
    to_even_ &= sizes_with(*entry, ExecutionMode::rounding_mode_rte);
    to_zero_ &= sizes_with(*entry, ExecutionMode::rounding_mode_rtz);
    keep_special_values_ |= entry->find(ExecutionMode::signed_zero_inf_nan_preserve) != nullptr;
  }
}

bool FloatModes::has_default_rounding(const nir::Instr& conversion) const {
  const Rounding rounding = conversion.rounding;
  if (rounding == Rounding::none || conversion.bit_size() >= conversion.src(0)->bit_size()) return true;
  const uint64_t sizes = rounding == Rounding::rtne ? to_even_ : rounding == Rounding::rtz ? to_zero_ : 0;
  return (sizes & conversion.bit_size()) != 0;
}

}  // namespace spinir::backend::spirv
