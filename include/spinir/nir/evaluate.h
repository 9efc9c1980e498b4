#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "spinir/nir/instr.h"

namespace spinir::nir {

/// The zero-extended bits of each component of a value.
using Components = std::array<uint64_t, kMaxComponents>;

/// What an ALU instruction yields. `srcs` has one entry for each source, before its swizzle.
void evaluate(const Instr& alu, std::span<const uint64_t* const> srcs, uint64_t* result);

/// The value of a constant of kind `expression`, from the values of its elements.
uint64_t evaluate(const Constant& expression);

/// The bits of `value` as a float of 16, 32 or 64 bits, rounded to nearest even.
uint64_t encode_float(double value, unsigned bits);
double decode_float(uint64_t value, unsigned bits);

}  // namespace spinir::nir
