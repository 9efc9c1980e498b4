#include "nir/lower/entry_wrappers.h"

#include "nir/lower/derefs.h"
#include "nir/node_map.h"
#include "spinir/util/error.h"

namespace spinir::nir {
namespace {

Function* add_wrapper(Function& callee, Arena& scratch) {
  Function* wrapper = callee.shader.add_function(concat(callee.name, "_entry"), callee.params);
  Builder b(*wrapper);
  const std::span<Def*> arguments = scratch.array<Def*>(callee.params.size());
  for (uint32_t i = 0; i < arguments.size(); ++i) arguments[i] = b.param(i);
  b.call(&callee, arguments);
  b.jump_return();
  return wrapper;
}

}  // namespace

bool wrap_called_entry_points(Shader& shader) {
  const uint32_t num_functions = shader.num_functions;
  Arena scratch(shader.memory());
  const std::span<bool> is_called = scratch.array<bool>(num_functions);
  for_each_instr(shader, [&](const Instr& instr) {
    if (const Function* callee = callee_of(instr)) is_called[callee->index] = true;
  });
  for (EntryPoint* entry : shader.entry_points) {
    if (is_called[entry->function->index]) entry->function = add_wrapper(*entry->function, scratch);
  }
  return shader.num_functions != num_functions;
}

}  // namespace spinir::nir
