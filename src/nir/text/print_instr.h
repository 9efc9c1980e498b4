#pragma once

#include "nir/text/output.h"
#include "nir/text/spelling.h"

namespace spinir::nir::text {

/// The default that leaves the fewest float flags to print.
InstrFlags commonest_float_flags(const Shader& shader);

/// Appends the instructions of one function to a text, without indentation, location or line end.
class InstrPrinter {
 public:
  InstrPrinter(Output& out, const Spelling& spelling, const BodyNumbering& numbers, InstrFlags float_flags)
      : out_(out), spelling_(spelling), numbers_(numbers), float_flags_(float_flags) {}

  /// Call it ahead of a block's phis, so that they name their predecessors.
  void enter(const Block& block);
  void print(const Instr& instr);
  /// The keyword and the operand.
  void print_exit(const Block& block);

 private:
  void print_result(const Instr& instr);
  void print_def(const Def* def);
  /// A def as an operand, with its value if it is a scalar constant.
  void print_src(const Def* def);
  void print_value(const Def* def);
  void print_swizzle(const Instr& alu, unsigned i);
  void print_srcs(const Instr& instr);
  void print_load_const(const Instr& instr);
  void print_phi(const Instr& phi);
  void print_alu(const Instr& alu);
  void print_deref(const Instr& deref);
  void print_call(const Instr& call);
  void print_tex(const Tex& tex);
  void print_intrinsic(const Instr& instr);
  void add_refs(List& list, const Instr& instr) const;
  void add_flags(List& list, const Instr& instr) const;

  Output& out_;
  const Spelling& spelling_;
  const BodyNumbering& numbers_;
  InstrFlags float_flags_;
  std::span<Block*> preds_;
  std::span<const uint32_t> slots_;
};

}  // namespace spinir::nir::text
