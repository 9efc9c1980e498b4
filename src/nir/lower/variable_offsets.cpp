#include <algorithm>
#include <bit>

#include "nir/lower/derefs.h"
#include "nir/node_map.h"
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

template <class Visit>
void for_each_callee(const Function& function, Visit visit) {
  for (const Block& block : function.blocks()) {
    for (const Instr& instr : block.instrs()) {
      if (Function* callee = callee_of(instr)) visit(*callee);
    }
  }
}

void write_scalar(std::span<uint8_t> bytes, const Type* type, uint64_t bits) {
  for (uint32_t i = 0; i < type->size; ++i) bytes[i] = bits >> (8 * i);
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
  const std::span<uint32_t> waiting_calls = scratch.array<uint32_t>(shader.num_functions);
  const std::span<uint32_t> starts = scratch.array<uint32_t>(shader.num_functions);
  std::ranges::fill(starts, placed_size(shader, Mode::shader_temp));
  for (const Function* function : shader.functions)
    for_each_callee(*function, [&](const Function& callee) { ++waiting_calls[callee.index]; });

  Vector<Function*> ready(&scratch);
  for (Function* function : shader.functions) {
    if (waiting_calls[function->index] == 0) ready.push_back(function);
  }
  while (!ready.empty()) {
    Function& function = *ready.back();
    ready.pop_back();
    uint32_t end = starts[function.index];
    for (Variable* local : function.locals) {
      if (holds_opaque(local->type)) continue;
      end = place(*local, end);
      local->mode = Mode::shader_temp;
      shader.variables.push_back(local);
    }
    std::erase_if(function.locals, [](const Variable* local) { return local->mode == Mode::shader_temp; });
    for_each_callee(function, [&](Function& callee) {
      starts[callee.index] = std::max(starts[callee.index], end);
      if (--waiting_calls[callee.index] == 0) ready.push_back(&callee);
    });
  }
  return shader.variables.size() != num_globals;
}

void write_constant(std::span<uint8_t> bytes, const Type* type, const Constant& value) {
  write_constant(bytes, type, value, nullptr);
}

void write_constant(std::span<uint8_t> bytes, const Type* type, const Constant& value, const Relocate& relocate) {
  if (value.kind == ConstantKind::zero || type->size == 0) return;
  if (value.kind == ConstantKind::scalar) return write_scalar(bytes, type, value.value);
  if (value.kind == ConstantKind::address && relocate) return relocate(bytes, value);
  if (value.kind != ConstantKind::composite && value.kind != ConstantKind::splat)
    fail(ErrorCode::unsupported, "a constant of kind ", value.kind, " has no bytes until the shader is loaded");
  for (uint32_t i = 0; i < type->num_children(); ++i) {
    const Constant& element = *value.elements[value.kind == ConstantKind::splat ? 0 : i];
    write_constant(bytes.subspan(type->child_offset(i)), type->child(i), element, relocate);
  }
}

}  // namespace spinir::nir
