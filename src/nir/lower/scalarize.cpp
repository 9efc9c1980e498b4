#include "nir/lower/scalarize.h"

#include "spinir/nir/lower_ops.h"
#include "spinir/nir/rewrite.h"

namespace spinir::nir {
namespace {

Def* sum_products(Builder& b, const Instr& dot) {
  Def* sum = nullptr;
  for (unsigned i = 0; i < dot.components_read(0); ++i) {
    Def* product = b.fmul(scalar_src(dot, 0, i), scalar_src(dot, 1, i));
    sum = sum ? b.fadd(sum, product) : product;
  }
  return sum;
}

void split_phi(Function& function, Block& block, Instr& phi, Cursor after_phis) {
  Builder b(function, after_phis);
  Def* whole = make_vector(b, phi.num_components(), [&](unsigned component) {
    Def* part = function.create_instr(Op::phi, phi.bit_size(), phi.num_srcs, 0);
    part->flags = phi.flags;
    block.insert(part, &phi);
    for (uint32_t i = 0; i < phi.num_srcs; ++i)
      part->srcs()[i] = Builder(function, Cursor::end_of(*block.preds()[i])).channel(phi.src(i), component);
    return part;
  });
  block.replace(&phi, whole);
}

}  // namespace

bool lower_alu_to_scalar(Shader& shader) {
  return rewrite(shader, [](Builder& b, Instr& alu) -> Def* {
    if (is_dot(alu.op)) return sum_products(b, alu);
    if (alu.kind() != OpKind::alu || alu.op == Op::mov || alu.op == Op::vec) return nullptr;
    if (alu.num_components() == 1 || alu.info().dest.components != 0) return nullptr;
    return make_vector(b, alu.num_components(), [&](unsigned component) {
      Instr* part = b.function().copy_instr(alu);
      part->shape.components = 1;
      for (unsigned i = 0; i < alu.num_srcs; ++i) part->set_swizzle(i, Swizzle::splat(alu.swizzle(i)[component]));
      return b.insert(part);
    });
  });
}

bool lower_phis_to_scalar(Shader& shader) {
  bool progress = false;
  for (Function* function : shader.functions) {
    bool changed = false;
    for (Block& block : function->blocks()) {
      const Cursor after_phis = Cursor::after_phis(block);
      for (Instr* phi = block.first; phi && phi->op == Op::phi;) {
        Instr& current = *std::exchange(phi, phi->next);
        if (current.num_components() == 1) continue;
        split_phi(*function, block, current, after_phis);
        changed = true;
      }
    }
    if (changed) function->resolve_aliases();
    progress |= changed;
  }
  return progress;
}

}  // namespace spinir::nir
