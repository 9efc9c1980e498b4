#pragma once

#include <cstdint>

#include "spinir/nir/instr.h"

namespace spinir::nir {

/// What an ALU instruction says besides its op.
struct LaneMode {
  uint8_t dest_bits = 0;
  uint8_t src_bits = 0;  ///< Of the first source whose size the op leaves open.
  Rounding rounding = Rounding::none;
  uint8_t component = 0;  ///< Which one an unpack op yields.
  InstrFlags flags = InstrFlags::none;
};

using LaneFunction = void (*)(void* dest, const void* const* srcs, unsigned count, LaneMode mode);

/// Computes one component of an ALU op for `count` lanes, while a DefaultFloatEnvironment lives.
///
/// Arrays hold elements of the operand's own size; a boolean is a byte of 0 or 1, and a pointer takes 8 bytes. `srcs`
/// has an array for each component that is read, so fdot2 takes a.x, a.y, b.x, b.y. `dest` may be the array of a source
/// with its element size. No input traps, and float arithmetic yields one NaN only: positive, quiet, without payload.
struct LaneOp {
  void operator()(void* dest, const void* const* srcs, unsigned count) const { function(dest, srcs, count, mode); }

  LaneFunction function;
  LaneMode mode;
};

/// For any ALU op; vec counts as a mov of one of its sources.
LaneOp lane_op(Op op, LaneMode mode);

/// What computes `component` of the instruction's result. Only for the unpack ops does it matter which.
LaneOp lane_op(const Instr& alu, unsigned component = 0);

/// While it lives, this thread rounds to nearest, keeps denormals and does not trap, whatever the application chose.
class DefaultFloatEnvironment {
 public:
  DefaultFloatEnvironment();
  ~DefaultFloatEnvironment();
  DefaultFloatEnvironment(const DefaultFloatEnvironment&) = delete;
  DefaultFloatEnvironment& operator=(const DefaultFloatEnvironment&) = delete;

 private:
  alignas(8) unsigned char saved_[32];
};

}  // namespace spinir::nir
