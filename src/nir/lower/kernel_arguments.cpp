#include "nir/lower/kernel_arguments.h"

#include <algorithm>

#include "nir/lower/derefs.h"
#include "nir/lower/entry_wrappers.h"
#include "spinir/util/error.h"

namespace spinir::nir {
namespace {

bool only_reads(const Instr& instr, unsigned src) {
  if (instr.op == Op::copy_deref || instr.op == Op::memcpy_deref) return src == 1;
  return instr.op == Op::load_deref || (instr.is_deref() && instr.mode() == Mode::function_temp);
}

// An argument whose address goes anywhere else needs a copy that has one.
std::span<bool> find_escaping_arguments(const Function& kernel, Arena& scratch) {
  const std::span<bool> escapes = scratch.array<bool>(kernel.params.size());
  const std::span<bool*> roots = scratch.array<bool*>(kernel.num_instrs);
  for (const Block& block : kernel.blocks()) {
    for (const Instr& instr : block.instrs()) {
      if (instr.op == Op::load_param && instr.shape == Shape::pointer(Mode::function_temp))
        roots[instr.index] = &escapes[instr.as<LoadParam>().param_idx()];
      if (instr.is_deref() && instr.num_srcs != 0) roots[instr.index] = roots[instr.src(0)->index];
    }
  }
  for (const Block& block : kernel.blocks()) {
    for (const Instr& instr : block.instrs()) {
      for (unsigned i = 0; i < instr.num_srcs; ++i) {
        if (bool* root = roots[instr.src(i)->index]) *root |= !only_reads(instr, i);
      }
    }
  }
  return escapes;
}

void copy_escaping_arguments(Function& kernel, Arena& scratch) {
  const std::span<bool> escapes = find_escaping_arguments(kernel, scratch);
  if (std::ranges::find(escapes, true) == escapes.end()) return;
  const uint32_t num_old = kernel.num_instrs;
  const std::span<Def*> copies = scratch.array<Def*>(escapes.size());
  Builder b(kernel, Cursor::after_phis(*kernel.first_block));
  for (uint32_t i = 0; i < escapes.size(); ++i) {
    if (!escapes[i]) continue;
    const Type* type = kernel.params[i].type->element;
    if (!type) fail(ErrorCode::unsupported, "argument ", i, " of the kernel is passed by value, but has no type");
    Variable* local = kernel.add_local(type);
    local->decorations.set(Field::alignment, kernel.params[i].decorations.get(Field::alignment));
    copies[i] = b.deref_var(local);
    b.copy_deref(copies[i], b.deref_cast(b.param(i), type));
  }
  for (Block& block : kernel.blocks()) {
    for (Instr& instr : block.instrs()) {
      const auto* load = instr.try_as<LoadParam>();
      if (load && instr.index < num_old && copies[load->param_idx()]) block.replace(&instr, copies[load->param_idx()]);
    }
  }
  kernel.resolve_aliases();
}

}  // namespace

bool prepare_kernel_arguments(Shader& shader, Modes modes) {
  const bool has_wrapped = wrap_called_entry_points(shader);
  if (!modes.contains(Mode::function_temp)) return has_wrapped;
  Arena scratch(shader.memory());
  for (const EntryPoint* entry : shader.entry_points) {
    if (!entry->function->params.empty()) copy_escaping_arguments(*entry->function, scratch);
  }
  return has_wrapped;
}

}  // namespace spinir::nir
