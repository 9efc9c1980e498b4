#pragma once

#include <type_traits>

#include "spinir/nir/builder.h"

namespace spinir::nir {

namespace detail {
template <class Lambda, class View>
View view_of(Def* (Lambda::*)(Builder&, View&) const);
}  // namespace detail

/// What `lower` returns to drop an instruction; see rewrite().
inline Def* removed(Builder& b) { return b.function().create_instr(Op::undefined, {}, 0, 0); }

/// Calls `lower(Builder&, View&) -> Def*` on each instruction that the view matches, or on all for `Instr&`.
///
/// The builder stands just ahead of the instruction, with its float flags and location, and may add control flow. What
/// it emits is not visited. `lower` returns null to change nothing, the instruction itself if it changed it in place,
/// or its replacement, which must not use it. An instruction without a result is replaced by returning any other one,
/// or dropped by returning removed(). Returns whether anything changed.
template <class Lower>
bool rewrite(Function& function, const Lower& lower) {
  using View = decltype(detail::view_of(&Lower::operator()));
  bool progress = false;
  for (Block& block : function.blocks()) {
    Builder b(function, Cursor::end_of(block));
    for (Instr& instr : block.instrs()) {
      if (progress) resolve_srcs(instr);
      if constexpr (!std::is_same_v<View, Instr>) {
        if (!View::matches(instr.op)) continue;
      }
      // The cursor's block follows the instruction when new control flow splits its block.
      b.cursor.before = &instr;
      b.flags = instr.flags & (kFastMath | InstrFlags::flush_denorms | InstrFlags::relaxed_precision);
      b.rounding = instr.rounding;
      b.location = function.location(instr);
      Def* replacement = lower(b, static_cast<View&>(instr));
      if (!replacement) continue;
      progress = true;
      if (replacement != &instr) b.cursor.block->replace(&instr, replacement);
    }
  }
  if (progress) function.resolve_aliases();
  return progress;
}

/// The same for each function that the shader has at the start.
template <class Lower>
bool rewrite(Shader& shader, const Lower& lower) {
  bool progress = false;
  for (size_t i = 0, count = shader.functions.size(); i < count; ++i) progress |= rewrite(*shader.functions[i], lower);
  return progress;
}

}  // namespace spinir::nir
