#pragma once

#include <array>

#include "spinir/nir/builder.h"

namespace spinir::nir {

/// The vector whose components are `make(i)`, emitted in order.
template <class Make>
Def* make_vector(Builder& b, unsigned count, Make make) {
  std::array<AluSrc, kMaxComponents> parts;
  for (unsigned i = 0; i < count; ++i) parts[i] = make(i);
  return b.vec(std::span(parts).first(count));
}

/// What an ALU op reads from a source for one component of its result.
inline AluSrc scalar_src(const Instr& alu, unsigned src, unsigned component) {
  return {alu.src(src), alu.swizzle(src)[component]};
}

inline bool is_dot(Op op) { return op >= Op::fdot2 && op <= Op::fdot16; }

}  // namespace spinir::nir
