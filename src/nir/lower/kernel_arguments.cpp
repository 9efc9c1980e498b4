#include "nir/lower/kernel_arguments.h"

#include <algorithm>

#include "nir/lower/derefs.h"
#include "nir/node_map.h"
#include "spinir/util/error.h"

namespace spinir::nir {
namespace {

Function* add_wrapper(Function& kernel, Arena& scratch) {
  Function* wrapper = kernel.shader.add_function(concat(kernel.name, "_entry"), kernel.params);
  Builder b(*wrapper);
  const std::span<Def*> arguments = scratch.array<Def*>(kernel.params.size());
  for (uint32_t i = 0; i < arguments.size(); ++i) arguments[i] = b.param(i);
  b.call(&kernel, arguments);
  b.jump_return();
  return wrapper;
}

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
  const uint32_t num_functions = shader.num_functions;
  Arena scratch(shader.memory());
  const std::span<bool> is_called = scratch.array<bool>(shader.num_functions);
  for_each_instr(shader, [&](const Instr& instr) {
    if (const Function* callee = callee_of(instr)) is_called[callee->index] = true;
  });
  for (EntryPoint* entry : shader.entry_points) {
    if (entry->function->params.empty()) continue;
    if (is_called[entry->function->index]) entry->function = add_wrapper(*entry->function, scratch);
    if (modes.contains(Mode::function_temp)) copy_escaping_arguments(*entry->function, scratch);
  }
  return shader.num_functions != num_functions;
}

}  // namespace spinir::nir
