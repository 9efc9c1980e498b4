// Explicit I/O. Each access first turns its numbers back into a pointer, and is then checked like any other.
#include <algorithm>

#include "backend/interp/decoder.h"
#include "backend/interp/machine.h"

namespace spinir::interp {

using namespace nir;

namespace {

/// The spaces of the table, each with a load, a store and the four atomics.
enum class Family : uint8_t { ssbo, global, shared, scratch };
constexpr unsigned kOpsPerFamily = 6;
static_assert(ops_between(Op::load_ssbo, Op::load_scratch) == 3 * kOpsPerFamily);

void run_buffer(Machine& m, const Step& step) {
  for (const unsigned lane : m.active()) {
    uint32_t index = 0;
    for (const Reg part : step.srcs) index += m.get(part, lane);
    const uint32_t object = m.bindings().look_up(static_cast<Table>(step.imm[0]), index);
    m.set(step.dests[0], lane, object != Bindings::kNone ? pointer_to(object) : pointer_to(kNoBuffer));
  }
}

void run_resource_index(Machine& m, const Step& step) {
  const Object& array = *m.object(pointer_to(kNumFixedObjects + step.imm[0]));
  for (const unsigned lane : m.active()) {
    const uint64_t element = m.get(step.srcs[0], lane);
    const bool is_bound = element < std::max(array.count, 1U);
    m.set(step.dests[0], lane, is_bound ? m.bindings().first_index[step.imm[0]] + element : kMaxObjects);
  }
}

Reg buffer_at(Decoder& d, const Def* index, Mode mode) {
  const Table table = mode == Mode::ubo ? Table::ubo : Table::ssbo;
  return d.compute(run_buffer, sizeof(Pointer), d.value(index), {static_cast<uint64_t>(table)});
}

Reg offset_into(Decoder& d, Reg base, const Def* offset) {
  return emit_advance(d, base, emit_resize(d, d.scalar(offset), sizeof(uint64_t)), 1);
}

Reg offset_into(Decoder& d, uint64_t object, const Def* offset) {
  return offset_into(d, d.constant(sizeof(Pointer), pointer_to(object)), offset);
}

Reg global_at(Decoder& d, const Def* address) {
  d.code.footprint.uses_addresses = true;
  const Regs& parts = d.value(address);
  return parts.size() == 2 ? emit_alu(d, Op::pack_64_2x32, 64, parts) : emit_resize(d, parts[0], sizeof(Pointer));
}

/// As 64, 32, 32x2, or 32x4 with a size and a zero.
Regs address_as(Decoder& d, Reg pointer, Shape shape) {
  const Reg address = emit_to_address(d, pointer);
  Regs parts = {emit_resize(d, address, register_size(shape))};
  if (shape.components == 1) return parts;
  parts.push_back(
      emit_alu(d, lane_op(Op::unpack_64_2x32, {.dest_bits = 32, .src_bits = 64, .component = 1}), {address}));
  if (shape.components == 2) return parts;
  parts.push_back(emit_length(d, pointer, 1, sizeof(uint32_t)));
  parts.push_back(d.constant(sizeof(uint32_t), 0));
  return parts;
}

Regs decode_resource_index(Decoder& d, const VulkanResourceIndex& instr) {
  const auto& variables = d.statics.shader.variables;
  const auto found = std::ranges::find_if(variables, [&](const Variable* variable) {
    return variable->mode == instr.mode() && variable->decorations.get(Field::binding).value_or(0) == instr.binding() &&
           variable->decorations.get(Field::descriptor_set).value_or(0) == instr.desc_set();
  });
  require(found != variables.end(), "no variable declares binding ", instr.desc_set(), ".", instr.binding());
  Regs index(instr.num_components(), d.constant(register_size(instr.shape), 0));
  index[0] = d.compute(run_resource_index, index[0].size, {d.scalar(instr.element())}, {(*found)->index});
  return index;
}

Reg pointer_in(Decoder& d, Family family, std::span<Def* const> place) {
  if (family == Family::ssbo) return offset_into(d, buffer_at(d, place[0], Mode::ssbo), place[1]);
  if (family == Family::global) return global_at(d, place[0]);
  return offset_into(d, family == Family::shared ? kSharedMemory : kScratchMemory, place[0]);
}

void decode_access(Decoder& d, const Instr& instr) {
  const auto family = static_cast<Family>(ops_between(Op::load_ssbo, instr.op) / kOpsPerFamily);
  const unsigned variant = ops_between(Op::load_ssbo, instr.op) % kOpsPerFamily;
  const std::span<Def* const> srcs = instr.srcs();
  const bool is_store = instr.shape.empty();
  const Reg pointer = pointer_in(d, family, srcs.subspan(is_store ? 1 : 0));
  if (variant >= 2) {
    const auto operands = is_store ? srcs.first(1) : srcs.subspan(family == Family::ssbo ? 2 : 1);
    emit_atomic(d, instr, static_cast<AtomicKind>(variant - 2), pointer, operands);
  } else if (is_store) {
    emit_store(d, pointer, d.value(srcs[0]), index_of<uint32_t>(instr, Index::write_mask));
  } else {
    d.define(instr, emit_load(d, pointer, instr.shape));
  }
}

std::optional<Regs> decode_value(Decoder& d, const Instr& instr) {
  const auto load = [&](Reg pointer) { return emit_load(d, pointer, instr.shape); };
  const auto size_of = [&](Mode mode) { return Regs{emit_length(d, buffer_at(d, instr.src(0), mode), 1, 4)}; };
  switch (instr.op) {
    case Op::load_ubo: return load(offset_into(d, buffer_at(d, instr.src(0), Mode::ubo), instr.src(1)));
    case Op::load_global_constant: return load(global_at(d, instr.src(0)));
    case Op::load_push_constant: return load(offset_into(d, kPushConstants, instr.src(0)));
    case Op::load_constant: return load(offset_into(d, kConstantData, instr.src(0)));
    case Op::load_kernel_input: {
      const uint32_t number = instr.as<LoadKernelInput>().param_idx();
      require(number < d.code.function->params.size(), "the kernel has no argument ", number);
      return load(offset_into(d, d.statics.objects.size() + number, instr.src(0)));
    }
    case Op::vulkan_resource_index: return decode_resource_index(d, instr.as<VulkanResourceIndex>());
    case Op::load_vulkan_descriptor:
      return address_as(d, buffer_at(d, instr.src(0), index_of<Mode>(instr, Index::mode)), instr.shape);
    case Op::get_ssbo_size: return size_of(Mode::ssbo);
    case Op::get_ubo_size: return size_of(Mode::ubo);
    case Op::load_variable_address:
      return address_as(d, d.address_of(*instr.as<LoadVariableAddress>().variable()), instr.shape);
    default: return std::nullopt;
  }
}

}  // namespace

bool decode_lowered(Decoder& d, const Instr& instr) {
  if (instr.op >= Op::load_ssbo && instr.op <= Op::scratch_atomic_swap) {
    decode_access(d, instr);
    return true;
  }
  const std::optional<Regs> value = decode_value(d, instr);
  if (value) d.define(instr, *value);
  return value.has_value();
}

}  // namespace spinir::interp
