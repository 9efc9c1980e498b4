#include "vtn/phis.h"

#include "spinir/nir/ssa_builder.h"
#include "vtn/declarations.h"

namespace spinir::vtn {

struct Phi {
  spv::Phi op;
  const Type* type;
  uint32_t first_slot;
  Def* temporary;  ///< In place of slots, for a stored type.
  Access access;   ///< What restricts the accesses through any pointer that has come in so far.
};

struct PhiSource {
  Phi* phi;
  Id value;
  PhiSource* next;
};

void prepare_phi(Translator& t, const Cfg& cfg, Node& node, spv::Phi op) {
  t.current = op;
  const Type* type = t.type(op.result_type());
  auto* phi = t.scratch.make<Phi>(Phi{op, type, 0, nullptr, Access::none});
  if (is_stored(type)) {
    phi->temporary = t.temporary(type);
  } else {
    phi->first_slot = t.ssa->add_slots(type->leaves);
  }
  t.add_slot(op.result(), Slot::phi).object = phi;

  const uint32_t offset = t.module.offset_of(op);
  uint32_t missing = 0;
  for (const Edge* edge = node.incoming; edge; edge = edge->next_incoming, ++missing) edge->from->mark = offset;
  for (spv::Operands pairs(op.variables()); !pairs.empty();) {
    const Id value = pairs.next();
    const Id label = pairs.next();
    Node& parent = node_of(t, cfg, label);
    if (!parent.is_reachable()) continue;
    if (parent.phi_sources && parent.phi_sources->phi == phi) {
      // The LLVM-SPIRV translator lists a switch once for each of its edges to the block.
      require(parent.phi_sources->value == value, "%", label, " is listed with two different values");
      continue;
    }
    require(parent.mark == offset, "%", label, " is not a parent of this block");
    parent.phi_sources = t.scratch.make<PhiSource>(PhiSource{phi, value, parent.phi_sources});
    --missing;
  }
  require(missing == 0 && node.incoming, "the phi needs a value for each parent of its block");
}

void write_phi_sources(Translator& t, const Node& node) {
  for (const PhiSource* source = node.phi_sources; source; source = source->next) {
    Phi& phi = *source->phi;
    t.current = phi.op;
    const Value& value = t.value(source->value, phi.type);
    if (phi.temporary) {
      t.store(phi.temporary, value);
      continue;
    }
    phi.access |= value.access & (Access::coherent | Access::volatile_);
    uint32_t leaf = 0;
    for_each_leaf(phi.type, [&](const Type* type) {
      t.ssa->write(phi.first_slot + leaf, *t.b.cursor.block, exact_leaf(value.defs()[leaf], type));
      ++leaf;
    });
  }
}

void handle(Translator& t, spv::Phi op) {
  const Phi& phi = *static_cast<Phi*>(t.slot(op.result())->object);
  // Loading makes a copy, which the next turn of a loop leaves alone.
  if (phi.temporary) return t.define(op.result(), t.load(phi.temporary, phi.type));
  uint32_t slot = phi.first_slot;
  Value value =
      make_leaves(t, phi.type, [&](const Type* leaf) { return t.ssa->read(slot++, *t.b.cursor.block, leaf->shape); });
  value.access = phi.access;
  t.define(op.result(), value);
}

}  // namespace spinir::vtn
