#include <algorithm>

#include "backend/ptx/lowering.h"
#include "nir/lower/atomics.h"

namespace spinir::backend::ptx {

using namespace nir;

namespace {

bool is_native(const Shader& shader, const Instr& atomic, Space space) {
  const auto op = index_of<AtomicOp>(atomic, Index::atomic_op);
  if (atomic.num_components() != 1 || atomic.bit_size() < 32) return false;
  // atom.global.add.f32 flushes denormals.
  if (op == AtomicOp::fadd) return atomic.bit_size() == 64 || space == Space::shared || !keeps_denormals(shader);
  return op != AtomicOp::fmin && op != AtomicOp::fmax;
}

}  // namespace

bool lower_atomics(Shader& shader) {
  return nir::lower_atomics(shader, [&](const Instr& atomic, Space space) {
    return is_native(shader, atomic, space) ? 0 : std::max(atomic.bit_size(), 32U);
  });
}

}  // namespace spinir::backend::ptx
