#include "backend/spirv/driver_faults.h"

#include "spinir/nir/builder.h"

namespace spinir::backend::spirv {
namespace {

using nir::Def;
using nir::Instr;
using nir::Op;

void widen(nir::Function& function, nir::Block& header, Def& phi) {
  Def* wide = function.add_phi(header, {32, phi.num_components()}, phi.num_srcs);
  for (unsigned i = 0; i < phi.num_srcs; ++i)
    wide->srcs()[i] = nir::Builder(function, nir::Cursor::end_of(*header.preds()[i])).b2i(phi.src(i), 32);
  nir::Builder b(function, nir::Cursor::after_phis(header));
  header.replace(&phi, b.ine(wide, b.imm32(0)));
}

}  // namespace

// NVIDIA's driver 580 crashes on a Boolean phi that gets, from the back edge, a value computed ahead of the loop.
void avoid_driver_faults(nir::Function& function) {
  Vector<bool> is_behind(function.num_instrs, function.shader.memory());
  Vector<std::pair<nir::Block*, Def*>> faulty(function.shader.memory());
  for (nir::Block& block : function.blocks()) {
    const bool has_back_edge = block.is_loop_header() && block.num_preds == 2;
    for (Def* phi = block.first; has_back_edge && phi && phi->op == Op::phi; phi = phi->next) {
      if (phi->shape.bits == 1 && is_behind[phi->src(1)->index]) faulty.emplace_back(&block, phi);
    }
    for (const Instr& instr : block.instrs()) is_behind[instr.index] = instr.op != Op::load_const;
  }
  for (const auto& [header, phi] : faulty) widen(function, *header, *phi);
  if (!faulty.empty()) function.resolve_aliases();
}

}  // namespace spinir::backend::spirv
