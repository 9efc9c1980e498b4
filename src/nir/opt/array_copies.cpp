// Before SPIR-V 1.4, a compiler has to copy an array out of a uniform buffer element by element.

#include "nir/opt/alias.h"
#include "nir/opt/passes.h"

namespace spinir::nir::opt {
namespace {

struct Element {
  Def* array = nullptr;
  uint64_t index = 0;
};

Element element_of(const Def* deref) {
  const bool is_known = deref->op == Op::deref_array && deref->src(0)->type()->is(TypeKind::array) &&
                        deref->src(1)->as_constant() && !has(deref->flags, InstrFlags::non_uniform);
  return is_known ? Element{deref->src(0), deref->src(1)->value()} : Element{};
}

// The element of constant memory that a store copies whole.
Element copied_element(const StoreDeref& store) {
  const auto* load = store.value()->try_as<LoadDeref>();
  if (!load || store.write_mask() != bit_mask(load->num_components())) return {};
  const bool is_plain = !has(load->access() | store.access(), Access::volatile_ | Access::non_uniform);
  const Mode mode = load->deref()->mode();
  return is_plain && (mode == Mode::ubo || mode == Mode::push_const) ? element_of(load->deref()) : Element{};
}

bool join_in_block(Function& function, Block& block, Vector<Instr*>& run) {
  bool progress = false;
  Def* dest = nullptr;
  Def* source = nullptr;
  run.clear();
  for (Instr& instr : block.instrs()) {
    const auto* store = instr.try_as<StoreDeref>();
    if (!store || store->deref()->mode() != Mode::function_temp) {
      const bool reads_constant = instr.op == Op::load_deref && (modes_of(instr.src(0)->mode()) & kConstantModes) != 0;
      if (!reads_constant && !instr.is(OpProperty::can_reorder)) run.clear();
      continue;
    }
    const Element to = element_of(store->deref());
    const Element from = copied_element(*store);
    if (std::exchange(dest, to.array) != to.array) run.clear();
    if (std::exchange(source, from.array) != from.array) run.clear();
    if (!dest || !source || to.index != run.size() || from.index != run.size()) {
      run.clear();
      continue;
    }
    run.push_back(&instr);
    if (run.size() != dest->type()->length.value || !function.shader.types.same_shape(dest->type(), source->type()) ||
        dest->type()->length.open)
      continue;
    Builder(function, {&block, &instr}).copy_deref(dest, source);
    for (Instr* part : run) block.remove(part);
    run.clear();
    progress = true;
  }
  return progress;
}

}  // namespace

bool join_array_copies(Optimizer& optimizer, Function& function) {
  Vector<Instr*> run(&optimizer.fresh_scratch());
  bool progress = false;
  for (Block& block : function.blocks()) progress |= join_in_block(function, block, run);
  optimizer.changed |= progress;
  return progress;
}

}  // namespace spinir::nir::opt
