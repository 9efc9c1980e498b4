// Derefs, and pointers as integers.
#include "backend/interp/decoder.h"
#include "backend/interp/machine.h"

namespace spinir::interp {

using namespace nir;

namespace {

/// An index outside its array is no fault until the pointer is used, so the pointer must remember it.
Pointer misindexed(const Machine& m, Pointer pointer) {
  const Object* object = m.object(pointer);
  const bool is_plainly_outside = !object || static_cast<uint64_t>(offset_of(pointer)) >= object->size;
  return is_plainly_outside ? pointer : pointer_to(object_of(pointer), kMisindexedOffset);
}

void run_advance(Machine& m, const Step& step) {
  const Pointer* pointers = m.lanes<Pointer>(step.srcs[0]);
  auto* results = m.lanes<Pointer>(step.dests[0]);
  const uint64_t stride = step.imm[0];
  const uint64_t last = step.imm[1] - 1;
  with_size(step.srcs[1].size, [&]<class T>(T) {
    const auto* indices = m.lanes<std::make_signed_t<T>>(step.srcs[1]);
    for (const unsigned lane : m.active()) {
      const auto index = static_cast<uint64_t>(int64_t{indices[lane]});
      const Pointer moved = advance(pointers[lane], index * stride);
      results[lane] = index <= last ? moved : misindexed(m, moved);
    }
  });
}

/// From an element of an array of buffers to that buffer.
void run_enter_buffer(Machine& m, const Step& step) {
  for (const unsigned lane : m.active()) {
    const Pointer pointer = m.get(step.srcs[0], lane);
    const Object* array = m.object(pointer);
    const auto element = static_cast<uint64_t>(offset_of(pointer));
    const bool is_bound = array && array->mode != Mode::uniform && element < array->count;
    m.set(step.dests[0], lane, is_bound ? pointer_to(array->first + element) : pointer);
  }
}

/// A step from a block is to another buffer if the block is one of an array of them.
void run_step_buffers(Machine& m, const Step& step) {
  for (const unsigned lane : m.active()) {
    const Pointer pointer = m.get(step.srcs[0], lane);
    const auto count = static_cast<uint64_t>(m.get_signed(step.srcs[1], lane));
    const Object* object = m.object(pointer);
    Pointer moved = advance(pointer, count * step.imm[0]);
    if (object && object->role == Object::Role::element) {
      const bool is_bound = object->number + count < m.object(pointer_to(object_of(*object->variable)))->count;
      moved = pointer_to(is_bound ? object_of(pointer) + count : uint64_t{kNoBuffer});
    }
    m.set(step.dests[0], lane, moved);
  }
}

void run_to_address(Machine& m, const Step& step) {
  for (const unsigned lane : m.active()) m.set(step.dests[0], lane, m.bindings().to_address(m.get(step.srcs[0], lane)));
}

void run_from_address(Machine& m, const Step& step) {
  for (const unsigned lane : m.active())
    m.set(step.dests[0], lane, m.bindings().from_address(m.get(step.srcs[0], lane)));
}

void run_length(Machine& m, const Step& step) {
  for (const unsigned lane : m.active()) {
    const Pointer pointer = m.get(step.srcs[0], lane);
    const Object* object = m.object(pointer);
    if (!object) m.fault(step.origin, lane, "the size of a buffer that is not bound");
    if (!object->is_bound) m.fault(step.origin, lane, concat("the size of ", *object, ", which is not bound"));
    const auto offset = static_cast<uint64_t>(offset_of(pointer));
    m.set(step.dests[0], lane, offset < object->size ? (object->size - offset) / step.imm[0] : 0);
  }
}

/// Modes that a generic pointer cannot tell apart have the same class.
Mode class_of(Mode mode) {
  if (mode == Mode::function_temp || mode == Mode::shader_temp) return Mode::function_temp;
  return mode == Mode::shared ? Mode::shared : Mode::global;
}

void run_mode_is(Machine& m, const Step& step) {
  for (const unsigned lane : m.active()) {
    const Object* object = m.object(m.get(step.srcs[0], lane));
    const bool matches = class_of(object ? object->mode : Mode::global) == class_of(static_cast<Mode>(step.imm[0]));
    m.set(step.dests[0], lane, matches ? 1 : 0);
  }
}

/// With physical addresses, and under robust access, only the bounds of the whole object count.
bool checks_indices(const Decoder& d, Mode mode) {
  if (d.statics.shader.environment == Environment::opencl || mode == Mode::global || mode == Mode::generic)
    return false;
  return !d.options.robust_buffers || (mode != Mode::ubo && mode != Mode::ssbo);
}

Reg decode_element(Decoder& d, const DerefArray& deref) {
  const Type* array = deref.parent()->type();
  const Reg parent = d.scalar(deref.parent());
  const Reg index = d.scalar(deref.element());
  if (!is_buffer_array(array, deref.mode()))
    return emit_advance(d, parent, index, array->step(), checks_indices(d, deref.mode()) ? array->length.value : 0);
  const Reg element = emit_advance(d, parent, index, descriptor_count(array->element));
  return array->element->is(TypeKind::array) ? element : d.compute(run_enter_buffer, sizeof(Pointer), {element});
}

Reg decode_step(Decoder& d, const DerefPtrAsArray& deref) {
  const uint32_t stride = deref.stride() != 0 ? deref.stride() : deref.type()->size;
  const Reg parent = d.scalar(deref.parent());
  const Reg index = d.scalar(deref.element());
  if (has(deref.type()->flags, TypeFlags::block))
    return d.compute(run_step_buffers, sizeof(Pointer), {parent, index}, {stride});
  return emit_advance(d, parent, index, stride);
}

Regs addresses_of(Decoder& d, const Instr& instr) {
  Regs addresses;
  for (const Def* src : instr.srcs()) addresses.push_back(emit_to_address(d, d.scalar(src)));
  return addresses;
}

std::optional<Reg> decode_value(Decoder& d, const Instr& instr) {
  const unsigned size = register_size(instr.shape);
  const Reg first = instr.num_srcs != 0 ? d.scalar(instr.src(0)) : Reg{};
  switch (instr.op) {
    case Op::deref_var: return d.address_of(*instr.as<DerefVar>().variable());
    case Op::deref_array: return decode_element(d, instr.as<DerefArray>());
    case Op::deref_struct:
      return emit_offset(d, first, instr.src(0)->type()->child_offset(instr.as<DerefStruct>().member()));
    case Op::deref_ptr_as_array: return decode_step(d, instr.as<DerefPtrAsArray>());
    case Op::deref_cast: return first;
    case Op::null_ptr: return d.constant(size, 0);
    case Op::ptr_to_int: return emit_resize(d, emit_to_address(d, first), size);
    case Op::int_to_ptr: return emit_from_address(d, first);
    case Op::ptr_equal: return emit_alu(d, Op::ieq, 1, addresses_of(d, instr));
    case Op::ptr_diff: return emit_resize(d, emit_alu(d, Op::isub, 64, addresses_of(d, instr)), size);
    case Op::deref_buffer_array_length: return emit_length(d, first, instr.src(0)->type()->step(), size);
    case Op::deref_mode_is: return d.compute(run_mode_is, size, {first}, {index_of<uint64_t>(instr, Index::mode)});
    default: return std::nullopt;
  }
}

}  // namespace

Reg emit_advance(Decoder& d, Reg pointer, Reg index, uint64_t stride, uint32_t length) {
  if (const std::optional<uint64_t> bits = d.known(index)) {
    const auto count = static_cast<uint64_t>(sign_extend(*bits, 8 * index.size));
    if (length == 0 || count < length) return emit_offset(d, pointer, count * stride);
  }
  return d.compute(run_advance, sizeof(Pointer), {pointer, index}, {stride, length});
}

Reg emit_offset(Decoder& d, Reg pointer, uint64_t bytes) {
  if (bytes == 0) return pointer;
  if (const std::optional<uint64_t> base = d.known(pointer)) return d.constant(sizeof(Pointer), advance(*base, bytes));
  return d.compute(run_advance, sizeof(Pointer), {pointer, d.constant(1, 1)}, {bytes});
}

Reg emit_to_address(Decoder& d, Reg pointer) { return d.compute(run_to_address, sizeof(uint64_t), {pointer}); }

Reg emit_from_address(Decoder& d, Reg address) {
  d.code.footprint.uses_addresses = true;
  return d.compute(run_from_address, sizeof(Pointer), {address});
}

Reg emit_length(Decoder& d, Reg pointer, uint64_t stride, unsigned size) {
  return d.compute(run_length, size, {pointer}, {std::max<uint64_t>(stride, 1)});
}

bool decode_pointer(Decoder& d, const Instr& instr) {
  const std::optional<Reg> value = decode_value(d, instr);
  if (value) d.define(instr, {*value});
  return value.has_value();
}

}  // namespace spinir::interp
