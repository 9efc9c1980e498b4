#include <bit>

#include "backend/spirv/emitter.h"

namespace spinir::backend::spirv {
namespace {

bool is_read_only(Mode mode) {
  return mode == Mode::ubo || mode == Mode::push_const || mode == Mode::shader_in || mode == Mode::system ||
         mode == Mode::shader_record || mode == Mode::constant;
}

Id loaded_type(Emitter& e, Id pointer, const Def* deref) {
  return pointee_of(pointer) ? pointee_of(pointer) : e.types.type_in(deref->type(), deref->mode());
}

OperandList load_operands(Emitter& e, const Def* deref, Access access, uint32_t align, nir::Scope scope) {
  const Id pointer = e.pointer(deref, access);
  OperandList operands{loaded_type(e, pointer, deref), pointer};
  e.add_memory_operands(operands, deref, access, align, scope, Access::visible);
  return operands;
}

// A column that is read together with the others comes out of one load of the matrix, which products can use.
Id load_column(Emitter& e, const nir::LoadDeref& load) {
  const Def* column = load.deref();
  if (column->op != Op::deref_array || has(load.access(), Access::volatile_ | Access::coherent)) return nullptr;
  const Def* matrix = column->src(0);
  const auto wanted = static_cast<unsigned>(std::popcount(e.slot(matrix).columns));
  if (wanted < 2 || column->src(1)->as_constant().value_or(4) >= matrix->type()->length.value) return nullptr;
  const bool is_fixed = is_read_only(matrix->mode()) || has(load.access(), Access::can_reorder);
  if (!is_fixed && wanted != matrix->type()->length.value) return nullptr;

  OperandList operands = load_operands(e, matrix, load.access(), 0, load.memory_scope());
  const Id whole = is_fixed ? e.writer.pure(spv::Op::Load, operands) : e.read_once(spv::Op::Load, operands);
  return e.writer.pure(spv::Op::CompositeExtract, {whole->type->arg(0), whole, column->src(1)->value()});
}

Id emit_load(Emitter& e, const Instr& instr, const Rule&) {
  const auto& load = instr.as<nir::LoadDeref>();
  if (load.deref()->mode() == Mode::uniform && load.deref()->type()->is_handle())
    return e.handle(load.deref(), has(load.access(), Access::non_uniform));
  if (const Id column = load_column(e, load)) return column;
  const Id result = e.writer.read(
      spv::Op::Load, load_operands(e, load.deref(), load.access(), load.align(), load.memory_scope()), traits_of(load));
  if (is_pointer_type(result->type)) e.allow_variable_pointer(result->type);
  return has(load.access(), Access::volatile_) ? e.writer.keep(result) : result;
}

// Where narrow scalars can only be stored, constants and shuffles of them are made in 32 bits.
Id stored_value(Emitter& e, const Def* def, Id type) {
  const Id value = e.value_of_type(def, type);
  const bool is_converted = value->op >= spv::Op::UConvert && value->op <= spv::Op::FConvert;
  if (type->narrow == Narrow::none || value->is(spv::Op::Load) || is_converted || !e.only_stores(type->base))
    return value;
  const spv::Op conversion = is_float(type->base) ? spv::Op::FConvert : spv::Op::SConvert;
  Lanes lanes;
  for (unsigned i = 0; i < type->components; ++i) lanes.add(e.lane(def, i, type->base));
  return e.writer.pure(
      conversion,
      {type, e.gather_widened(lanes, conversion, is_float(type->base) ? BaseType::float32 : BaseType::uint32)});
}

// Whether no other invocation can write the vector, so that the components that stay may be read and written back.
bool is_own(const Emitter& e, const nir::StoreDeref& store) {
  const Mode mode = store.deref()->mode();
  const bool shares_outputs =
      e.has_stage(nir::Stage::tess_ctrl) || e.has_stage(nir::Stage::mesh) || e.has_stage(nir::Stage::task);
  return !has(store.access(), Access::volatile_) &&
         (mode == Mode::function_temp || mode == Mode::shader_temp || (mode == Mode::shader_out && !shares_outputs));
}

Id emit_store(Emitter& e, const Instr& instr, const Rule&) {
  const auto& store = instr.as<nir::StoreDeref>();
  const Id pointer = e.pointer(store.deref(), store.access());
  const Id type = loaded_type(e, pointer, store.deref());
  const Id value = stored_value(e, store.value(), type);
  if (is_pointer_type(type)) e.allow_variable_pointer(type);
  const auto write = [&](Id to, Id part, uint32_t align) {
    OperandList operands{to, part};
    e.add_memory_operands(operands, store.deref(), store.access(), align, store.memory_scope(), Access::available);
    return e.writer.effect(spv::Op::Store, operands);
  };
  if (store.write_mask() == nir::bit_mask(store.value()->num_components())) {
    e.stores.add(e, store.deref(), write(pointer, value, store.align()));
    return nullptr;
  }
  e.stores.forget();
  if (std::popcount(store.write_mask()) > 1 && is_own(e, store) && type->narrow == Narrow::none) {
    const Id old = e.writer.read(spv::Op::Load, {type, pointer});
    Lanes lanes;
    for (unsigned i = 0; i < type->components; ++i)
      lanes.add((store.write_mask() >> i & 1) != 0 ? lane_of(value, i) : Lane{old, i});
    return write(pointer, e.gather(lanes, type->base), store.align());
  }
  for (unsigned i = 0; i < type->components; ++i) {
    if ((store.write_mask() >> i & 1) == 0) continue;
    const Id index = e.types.index(i);
    const Id component =
        pointee_of(pointer)
            ? e.writer.pure(spv::Op::AccessChain,
                            {e.types.pointer_type(storage_of(pointer), type->arg(0)), pointer, index}, pointer->traits)
            : e.writer.pure(spv::Op::UntypedAccessChainKHR, {pointer->type, type, pointer, index}, pointer->traits);
    const bool is_wide_first = e.only_stores(type->base) && !value->is(spv::Op::Load);
    write(component,
          is_wide_first ? e.writer.pure(value->op, {type->arg(0), e.extract(lane_of(value->arg(0), i))})
                        : e.extract(lane_of(value, i)),
          0);
  }
  return nullptr;
}

Id emit_copy(Emitter& e, const Instr& instr, const Rule&) {
  const auto& copy = instr.as<nir::CopyDeref>();
  OperandList to{e.pointer(copy.dest(), copy.access()), Id{}};
  e.add_memory_operands(to, copy.dest(), copy.access(), copy.align(), copy.memory_scope(), Access::available);
  OperandList from = load_operands(e, copy.source(), copy.src_access(), copy.src_align(), copy.src_scope());
  const Id type = loaded_type(e, to[0].id(), copy.dest());
  if (type == from[0].id() && pointee_of(to[0].id()) && to.size() == 2 && from.size() == 2)
    return e.writer.effect(spv::Op::CopyMemory, {to[0], from[1]});
  const Id value = e.writer.read(spv::Op::Load, from);
  to[1] = value->type == type ? value : e.writer.read(spv::Op::CopyLogical, {type, value});
  return e.writer.effect(spv::Op::Store, to);
}

Id emit_memcpy(Emitter& e, const Instr& instr, const Rule&) {
  const auto& copy = instr.as<nir::MemcpyDeref>();
  if (copy.size()->as_constant() == 0) return nullptr;
  e.features.require(Capability::UntypedPointersKHR, "a copy of bytes");
  OperandList operands{e.pointer(copy.dest(), copy.access()), e.pointer(copy.source(), copy.src_access()),
                       e.integer(copy.size())};
  OperandList source;
  e.add_memory_operands(operands, copy.dest(), copy.access(), copy.align(), copy.memory_scope(), Access::available);
  e.add_memory_operands(source, copy.source(), copy.src_access(), copy.src_align(), copy.src_scope(), Access::visible);
  // One mask would apply to both pointers.
  if (operands.size() > 3 || source.size() > 0) {
    if (operands.size() == 3) operands.add(spv::MemoryAccess::None);
    if (source.size() == 0) source.add(spv::MemoryAccess::None);
    operands.add(source);
  }
  return e.writer.effect(spv::Op::CopyMemorySized, operands);
}

Id emit_array_length(Emitter& e, const Instr& instr, const Rule&) {
  const auto* array = instr.src(0)->try_as<nir::DerefStruct>();
  if (!array) refuse("Vulkan only knows the length of an array that is the last member of a buffer");
  const Def* buffer = array->parent();
  const Id pointer = e.pointer(buffer, has(array->flags, InstrFlags::non_uniform) ? Access::non_uniform : Access::none);
  const Id type = e.types.vector_type(BaseType::uint32);
  const Id length =
      pointee_of(pointer)
          ? e.writer.pure(spv::Op::ArrayLength, {type, pointer, array->member()})
          : e.writer.pure(spv::Op::UntypedArrayLengthKHR,
                          {type, e.types.type_in(buffer->type(), buffer->mode()), pointer, array->member()});
  if (instr.bit_size() == 32) return length;
  return e.writer.pure(spv::Op::UConvert, {e.types.vector_type(nir::integer_type(instr.bit_size())), length});
}

constexpr Rule kRules[] = {
    {Op::load_deref, emit_load},
    {Op::store_deref, emit_store},
    {Op::copy_deref, emit_copy},
    {Op::memcpy_deref, emit_memcpy},
    {Op::deref_buffer_array_length, emit_array_length},
};

}  // namespace

std::span<const Rule> memory_rules() { return kRules; }

}  // namespace spinir::backend::spirv
