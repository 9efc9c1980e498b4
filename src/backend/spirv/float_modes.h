#pragma once

#include "spinir/nir/shader.h"

namespace spinir::backend::spirv {

/// What the execution modes mean for code that any of the entry points may run.
class FloatModes {
 public:
  explicit FloatModes(const nir::Shader& shader);

  /// Whether a conversion between floats rounds as every entry point does without being told.
  bool has_default_rounding(const nir::Instr& conversion) const;
  /// Whether some entry point asks for signed zeros, infinities and NaN.
  bool keep_special_values() const { return keep_special_values_; }

 private:
  // The sizes of float that all round so, each as its own bit.
  uint64_t to_even_ = UINT64_MAX;
  uint64_t to_zero_ = UINT64_MAX;
  bool keep_special_values_ = false;
};

}  // namespace spinir::backend::spirv
