#include <algorithm>
#include <bit>

#include "nir/analysis/call_graph.h"
#include "nir/lower/derefs.h"
#include "spinir/util/error.h"

namespace spinir::nir {
namespace {

// A variable that is large enough is aligned to this, so that its accesses can be merged.
constexpr uint32_t kWidestAccess = 16;

bool is_placed(const Variable& variable) { return variable.decorations.get(Field::driver_location).has_value(); }

// Returns the variable's end.
uint32_t place(Variable& variable, uint32_t free) {
  const uint32_t size = variable.type->size;
  const uint32_t declared = std::bit_floor(variable.decorations.get(Field::alignment).value_or(1));
  const uint64_t offset = align_up(
      free, std::max({declared, uint32_t{variable.type->align}, std::min(std::bit_floor(size), kWidestAccess)}));
  // All ones is the null pointer, and an offset as an integer has its top bit set.
  if (offset + size > INT32_MAX)
    fail(ErrorCode::limit, "the variables in ", variable.mode, " take more bytes than the limit of ", INT32_MAX);
  variable.decorations.set(Field::driver_location, offset);
  return offset + size;
}

bool starts_at_zero(const Variable& variable) {
  return variable.mode == Mode::task_payload ||
         (variable.mode == Mode::shared && has(variable.type->flags, TypeFlags::block));
}

bool place_globals(Shader& shader, Mode mode, TypeSearch& holds_opaque) {
  bool progress = false;
  uint32_t end = placed_size(shader, mode);
  for (const bool overlaid : {true, false}) {
    for (Variable* variable : shader.variables) {
      if (variable->mode != mode || is_placed(*variable) || starts_at_zero(*variable) != overlaid) continue;
      if (holds_opaque(variable->type)) continue;
      end = std::max(end, place(*variable, overlaid ? 0 : end));
      progress = true;
    }
  }
  return progress;
}

}  // namespace

uint32_t placed_size(const Shader& shader, Mode mode) {
  uint32_t end = 0;
  for (const Variable* variable : shader.variables) {
    if (variable->mode == mode && is_placed(*variable))
      end = std::max(end, *variable->decorations.get(Field::driver_location) + variable->type->size);
  }
  return end;
}

bool assign_variable_offsets(Shader& shader, Modes modes) {
  require_settled_layouts(shader, modes);
  Arena scratch(shader.memory());
  TypeSearch holds_opaque(scratch, is_opaque);
  bool progress = false;
  for (const Mode mode : {Mode::shared, Mode::constant, Mode::task_payload, Mode::shader_temp})
    progress |= modes.contains(mode) && place_globals(shader, mode, holds_opaque);
  return progress;
}

// Functions do not recurse, so each frame has a fixed place: after those of all its callers.
bool place_locals(Shader& shader) {
  Arena scratch(shader.memory());
  TypeSearch holds_opaque(scratch, is_opaque);
  const size_t num_globals = shader.variables.size();
  const std::span<uint32_t> starts = scratch.array<uint32_t>(shader.num_functions);
  std::ranges::fill(starts, placed_size(shader, Mode::shader_temp));
  const CallGraph calls(shader, scratch);
  for (Function* function : calls.callers_first()) {
    uint32_t end = starts[function->index];
    for (Variable* local : function->locals) {
      if (holds_opaque(local->type)) continue;
      end = place(*local, end);
      local->mode = Mode::shader_temp;
      shader.variables.push_back(local);
    }
    std::erase_if(function->locals, [](const Variable* local) { return local->mode == Mode::shader_temp; });
    for (const Function* callee : calls.callees(*function))
      starts[callee->index] = std::max(starts[callee->index], end);
  }
  return shader.variables.size() != num_globals;
}

}  // namespace spinir::nir
