// The grid of a launch, and the other things that all kernels of a module get from their runtime.

#include <algorithm>
#include <bitset>

#include "backend/spirv/kernels/lowering.h"
#include "nir/lower/derefs.h"
#include "nir/lower/scalarize.h"
#include "nir/lower/workgroup_ops.h"
#include "spinir/nir/lower_interface.h"
#include "spinir/nir/rewrite.h"

namespace spinir::backend::spirv::kernels {

using namespace nir;
using namespace formula;  // NOLINT(google-build-using-namespace)

namespace {

/// A system value that depends on the whole range, of which a dispatch covers one region.
struct GridValue {
  Op op;
  Kind kind;
  bool is_added;  ///< To what Vulkan counts within the region.
};

constexpr GridValue kGridValues[] = {
    {Op::load_global_invocation_id, Kind::push_constant_region_offset, true},
    {Op::load_workgroup_id, Kind::push_constant_region_group_offset, true},
    {Op::load_global_offset, Kind::push_constant_global_offset, false},
    {Op::load_global_size, Kind::push_constant_global_size, false},
    {Op::load_num_workgroups, Kind::push_constant_num_workgroups, false},
    {Op::load_enqueued_workgroup_size, Kind::push_constant_enqueued_local_size, false},
};

Var volume(Builder& b, Def* size) { return {b, b.fold_components(Op::imul, size)}; }

// Vulkan's SubgroupSize is OpenCL's largest: it also counts the lanes that a workgroup's last subgroup leaves empty.
Def* subgroup_value(Builder& b, Op op) {
  const Var width(b, b.load_subgroup_size());
  if (op == Op::load_subgroup_max_size) return width.def();
  if (op == Op::load_num_enqueued_subgroups)
    return Var(udiv(iadd(volume(b, b.load_enqueued_workgroup_size()), isub(width, 1)), width)).def();
  const Var invocations = volume(b, b.load_workgroup_size());
  return Var(umin(isub(invocations, imul(Var(b, b.load_subgroup_id()), width)), width)).def();
}

}  // namespace

void simplify_system_values(Shader& shader, const KernelTarget& target) {
  lower_workgroup_ops(shader, target.max_subgroups);
  lower_system_values(shader, {.global_linear_id = true});
  shader.remove_variables([&](const Variable* variable) {
    return variable->mode == Mode::system && is_system_value(variable->decorations.builtin);
  });
  rewrite(shader, [](Builder& b, Instr& instr) -> Def* {
    if (instr.op == Op::deref_var && instr.mode() == Mode::system)
      refuse("Vulkan has no pointers to the built-in ", instr.as<DerefVar>().variable()->decorations.builtin);
    const bool differs = instr.op == Op::load_subgroup_size || instr.op == Op::load_subgroup_max_size ||
                         instr.op == Op::load_num_enqueued_subgroups;
    return differs ? b.u2u(subgroup_value(b, instr.op), instr.bit_size()) : nullptr;
  });
}

void add_push_constants(Module& module, std::span<const ShaderPtr> kernels, ProgramData data) {
  std::bitset<kNumOps> used;
  bool uses_data = false;
  for (const ShaderPtr& shader : kernels) {
    if (!shader) continue;
    for_each_instr(*shader, [&](const Instr& instr) { used.set(static_cast<size_t>(instr.op)); });
    uses_data |= std::ranges::any_of(shader->variables, [](const Variable* one) { return is_program_data(*one); });
  }
  // The addresses come first, which aligns them.
  module.data_kind = data.bytes.kind;
  if (uses_data) {
    module.add_push_constant(std::move(data.bytes), kAddressSize);
    std::ranges::move(data.relocations, std::back_inserter(module.reflection.records));
  }
  if (used[static_cast<size_t>(Op::printf)])
    module.add_push_constant({.kind = Kind::printf_buffer_pointer_push_constant, .buffer_size = kPrintfBufferSize},
                             kAddressSize);
  for (const GridValue& value : kGridValues) {
    if (used[static_cast<size_t>(value.op)]) module.add_push_constant({value.kind}, 3 * kWordSize);
  }
}

void read_push_constants(Shader& shader, const Module& module) {
  rewrite(shader, [&](Builder& b, Instr& instr) -> Def* {
    const auto read = [&](Kind kind, Shape shape) {
      return Var(b, b.load_push_constant(shape, b.imm32(module.offset_of(kind)), {.align = kWordSize}));
    };
    if (const auto* address = instr.try_as<LoadVariableAddress>())
      return Var(iadd(read(module.data_kind, 64), *address->variable()->decorations.get(Field::driver_location))).def();
    if (!instr.is(OpProperty::system_value)) return nullptr;
    const auto own = [&] { return Var(b, b.emit(instr.op, {32, instr.num_components()}, {})); };
    const GridValue* found = std::ranges::find(kGridValues, instr.op, &GridValue::op);
    if (found == std::end(kGridValues)) return instr.bit_size() == 64 ? own().converted(Op::u2u, 64).def() : nullptr;
    const Var given = read(found->kind, {32, 3});
    return (found->is_added ? Var(iadd(given, own())) : given).converted(Op::u2u, instr.bit_size()).def();
  });
  shader.remove_variables([](const Variable* variable) { return is_program_data(*variable); });
}

const Constant* add_spec_constant(Shader& shader, uint32_t id) {
  return shader.add_constant(
      {.type = scalar_type(BaseType::uint32), .kind = ConstantKind::spec, .spec_id = id, .value = 1});
}

// A required size is open too, since the regions at the edge of a non-uniform range have smaller workgroups.
void open_workgroup_size(Shader& shader, Module& module) {
  ModeSetting size{ExecutionMode::local_size};
  for (uint32_t axis = 0; axis < 3; ++axis) size.operands[axis] = add_spec_constant(shader, axis);
  for (EntryPoint* entry : shader.entry_points) entry->modes.push_back(size);
  module.reflection.records.push_back({.kind = Kind::spec_constant_workgroup_size, .x = 0, .y = 1, .z = 2});

  const Constant* dimensions = nullptr;
  rewrite(shader, [&](Builder& b, Instr& instr) -> Def* {
    if (instr.op == Op::load_workgroup_size)
      return b.u2u(make_vector(b, 3, [&](unsigned axis) { return b.constant(*size.operands[axis]); }),
                   instr.bit_size());
    if (instr.op != Op::load_work_dim) return nullptr;
    if (!dimensions) dimensions = add_spec_constant(shader, kWorkDimId);
    return b.u2u(b.constant(*dimensions), instr.bit_size());
  });
  if (dimensions) module.reflection.records.push_back({.kind = Kind::spec_constant_work_dim, .spec_id = kWorkDimId});
}

}  // namespace spinir::backend::spirv::kernels
