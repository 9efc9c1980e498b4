// Scalars and vectors: gives defs their types, and takes vectors apart and puts them together.

#include <algorithm>

#include "backend/spirv/emitter.h"
#include "spinir/nir/evaluate.h"

namespace spinir::backend::spirv {
namespace {

bool is_undefined(Id value) { return value->is(spv::Op::Undef); }
bool is_literal(Id value) { return constant_bits(value) || is_undefined(value); }

Lane scalar_lane(Id scalar) {
  const bool is_component = scalar->is(spv::Op::CompositeExtract) && scalar->arg(0)->components != 0;
  return is_component ? Lane{scalar->arg(0), scalar->literal(1)} : Lane{scalar, 0};
}

// How many lanes from the first on come from one vector.
unsigned run_length(std::span<const Lane> lanes) {
  unsigned length = 1;
  while (lanes[0].source->components > 1 && length < lanes.size() && lanes[length].source == lanes[0].source) ++length;
  return length;
}

bool is_whole(std::span<const Lane> lanes) {
  if (lanes[0].source->components != lanes.size()) return false;
  for (unsigned i = 0; i < lanes.size(); ++i) {
    if (lanes[i] != Lane{lanes[0].source, i}) return false;
  }
  return true;
}

// Null unless the lanes come from one or two vectors.
Id shuffle(Emitter& e, std::span<const Lane> lanes) {
  const Id first = lanes[0].source;
  Id second = first;
  for (const Lane& lane : lanes) {
    if (lane.source->components == 1 || (lane.source != first && second != first && lane.source != second))
      return nullptr;
    if (lane.source != first) second = lane.source;
  }
  OperandList operands{e.types.vector_type(first->base, lanes.size()), first, second};
  for (const Lane& lane : lanes) operands.add(lane.index + (lane.source == first ? 0 : first->components));
  return e.writer.pure(spv::Op::VectorShuffle, operands);
}

// Null unless all lanes but one stay where they are in a vector of the same length.
Id insert(Emitter& e, std::span<const Lane> lanes) {
  for (const Lane& candidate : lanes.first(2)) {
    if (candidate.source->components != lanes.size()) continue;
    unsigned changed = 0;
    unsigned place = 0;
    for (unsigned i = 0; i < lanes.size(); ++i) {
      if (lanes[i] == Lane{candidate.source, i}) continue;
      ++changed;
      place = i;
    }
    if (changed != 1) continue;
    if (is_undefined(lanes[place].source)) return candidate.source;
    return e.writer.pure(spv::Op::CompositeInsert,
                         {candidate.source->type, e.extract(lanes[place]), candidate.source, place});
  }
  return nullptr;
}

Id construct(Emitter& e, std::span<const Lane> lanes, Id type) {
  OperandList operands{type};
  while (!lanes.empty()) {
    const std::span<const Lane> run = lanes.first(run_length(lanes));
    operands.add(run.size() == 1 ? e.extract(run[0]) : is_whole(run) ? run[0].source : shuffle(e, run));
    lanes = lanes.subspan(run.size());
  }
  return e.writer.pure(spv::Op::CompositeConstruct, operands);
}

// All the lanes have the same base.
Id join(Emitter& e, std::span<const Lane> lanes) {
  if (lanes.size() == 1) return e.extract(lanes[0]);
  if (is_whole(lanes)) return lanes[0].source;
  const BaseType base = lanes[0].source->base;
  const Id type = e.types.vector_type(base, lanes.size());
  if (std::ranges::all_of(lanes, [](Lane lane) { return is_undefined(lane.source); })) return e.types.undefined(type);
  const auto is_declared = [](Lane lane) {
    return lane.source->components == 1 && (is_constant(lane.source) || is_undefined(lane.source));
  };
  if (std::ranges::all_of(lanes, is_declared)) {
    OperandList operands{type};
    for (const Lane& lane : lanes) operands.add(is_undefined(lane.source) ? e.types.scalar(base, 0) : lane.source);
    return e.types.composite(operands);
  }
  if (const Id shuffled = shuffle(e, lanes)) return shuffled;
  if (const Id inserted = insert(e, lanes)) return inserted;
  return construct(e, lanes, type);
}

// The base of the lanes that are computed, if they agree on one.
std::optional<BaseType> common_base(std::span<const Lane> lanes) {
  std::optional<BaseType> common;
  for (const Lane& lane : lanes) {
    if (is_literal(lane.source)) continue;
    if (common && *common != lane.source->base) return std::nullopt;
    common = lane.source->base;
  }
  return common;
}

}  // namespace

Trait traits_of(const Instr& instr) {
  const bool is_relaxed = has(instr.flags, InstrFlags::relaxed_precision) && instr.bit_size() == 32;
  return (is_relaxed ? Trait::relaxed_precision : Trait::none) |
         (has(instr.flags, InstrFlags::non_uniform) ? Trait::non_uniform : Trait::none);
}

// The operands of these instructions were looked through when they were made, so one step is enough.
Lane lane_of(Id value, unsigned index) {
  if (value->components == 1) return scalar_lane(value);
  switch (value->op) {
    case spv::Op::ConstantComposite:
    case spv::Op::SpecConstantComposite: return {value->arg(index), 0};
    case spv::Op::VectorShuffle: {
      const unsigned chosen = value->literal(2 + index);
      const unsigned first_size = value->arg(0)->components;
      return chosen < first_size ? Lane{value->arg(0), chosen} : Lane{value->arg(1), chosen - first_size};
    }
    case spv::Op::CompositeInsert:
      return value->literal(2) == index ? scalar_lane(value->arg(0)) : Lane{value->arg(1), index};
    case spv::Op::CompositeConstruct:
      for (const Operand operand : value->operands()) {
        const Id part = operand.id();
        if (index < part->components)
          return part->components == 1 || part->is(spv::Op::VectorShuffle) ? lane_of(part, index) : Lane{part, index};
        index -= part->components;
      }
      [[fallthrough]];
    default: return {value, index};
  }
}

BaseType Emitter::wished_base(const Def* def) {
  if (def->bit_size() == 1) return BaseType::bool_;
  const Slot& state = slot(def);
  const bool is_settled = state.wish_is_firm || is_signed(state.wish);
  return is_settled && bit_size(state.wish) == def->bit_size() ? state.wish : types.any_integer(def->bit_size());
}

BaseType Emitter::integer_base(const Def* def, BaseType otherwise) {
  if (def->bit_size() == 1) return BaseType::bool_;
  const BaseType base = base_of(def);
  return is_integer(base) ? base : otherwise;
}

Lane Emitter::lane(const Def* def, unsigned index, BaseType base) {
  if (def->op == Op::load_const) return {types.scalar(base, def->value(index)), 0};
  const Id known = slot(def).value;
  if (!known || is_undefined(known)) return {types.undefined(types.vector_type(base)), 0};
  return lane_of(known, index);
}

Id Emitter::swizzled(const Def* def, nir::Swizzle swizzle, unsigned count, BaseType base) {
  const Id known = slot(def).value;
  if (known && known->components == count && swizzle.first(count) == nir::Swizzle::identity().first(count))
    return known->base == base ? known : bitcast(known, types.vector_type(base, count));
  if (count == 1 && def->op == Op::load_const) return types.scalar(base, def->value(swizzle[0]));
  Lanes lanes;
  for (unsigned i = 0; i < count; ++i) lanes.add(lane(def, swizzle[i], base));
  return gather(lanes, base);
}

Id Emitter::value(const Def* def, BaseType base) {
  return swizzled(def, nir::Swizzle::identity(), def->num_components(), base);
}

Id Emitter::value(const Def* def) { return slot(def).value ? slot(def).value : value(def, wished_base(def)); }

Id Emitter::value_of_type(const Def* def, Id type) {
  if (type->components != 0) return value(def, type->base);
  if (def->op == Op::undefined) return types.undefined(type);
  if (!is_pointer_type(type)) return handle(def);
  return as_pointer(def->op == Op::null_ptr ? nullptr : pointer(def), type);
}

Id Emitter::extract(Lane lane) {
  if (lane.source->components == 1) return lane.source;
  return writer.pure(spv::Op::CompositeExtract, {types.vector_type(lane.source->base), lane.source, lane.index});
}

Id Emitter::gather(const Lanes& lanes, BaseType base) {
  if (std::ranges::all_of(lanes.all(), [&](Lane lane) { return lane.source->base == base; }))
    return join(*this, lanes.all());
  // One cast of the whole serves where the parts agree. A long vector only exists to be looked through.
  const BaseType joined = lanes.count <= 4 ? common_base(lanes.all()).value_or(base) : base;
  Lanes alike;
  for (const Lane& lane : lanes.all())
    alike.add(lane.source->base == joined ? lane : scalar_lane(bitcast(extract(lane), types.vector_type(joined))));
  return bitcast(join(*this, alike.all()), types.vector_type(base, lanes.count));
}

bool Emitter::only_stores(BaseType base) {
  const auto lists = [&](Capability capability) { return features.is_listed(capability); };
  if (bit_size(base) == 8 && is_integer(base))
    return lists(Capability::StorageBuffer8BitAccess) && !lists(Capability::Int8);
  if (bit_size(base) != 16 || base == BaseType::bfloat16) return false;
  const bool stores = lists(Capability::StorageBuffer16BitAccess) || lists(Capability::StoragePushConstant16) ||
                      lists(Capability::StorageInputOutput16);
  return stores && !lists(is_float(base) ? Capability::Float16 : Capability::Int16);
}

Id Emitter::gather_widened(const Lanes& lanes, spv::Op conversion, BaseType base) {
  Lanes wide;
  for (auto [source, index] : lanes.all()) {
    if (source->is(spv::Op::Bitcast) && is_integer(source->base) && source->arg(0)->narrow == source->narrow)
      source = source->arg(0);
    if (!is_literal(source)) {
      wide.add({writer.pure(conversion, {types.vector_type(base, source->components), source}), index});
      continue;
    }
    uint64_t bits = constant_bits(source).value_or(0);
    if (conversion == spv::Op::FConvert) bits = nir::encode_float(nir::decode_float(bits, 16), bit_size(base));
    if (conversion == spv::Op::SConvert) bits = nir::sign_extend(bits, bit_size(source->base));
    wide.add({types.scalar(base, bits), 0});
  }
  return gather(wide, base);
}

Id Emitter::bitcast(Id value, Id type) {
  if (value->is(spv::Op::Bitcast) && !is_pointer_type(value->arg(0)->type)) value = value->arg(0);
  if (value->type == type) return value;
  if (is_undefined(value)) return types.undefined(type);
  if (const auto bits = constant_bits(value); bits && type->components == 1) return types.scalar(type->base, *bits);
  if (value->is(spv::Op::ConstantComposite) && value->components == type->components) {
    OperandList operands{type};
    for (const Operand part : value->operands()) operands.add(bitcast(part.id(), type->arg(0)));
    return types.composite(operands);
  }
  // An address that is only taken apart into halves needs no 64-bit integers.
  if (value->is(spv::Op::ConvertPtrToU) && type->components == 2 && is_integer(type->base)) value = value->arg(0);
  return writer.pure(spv::Op::Bitcast, {type, value});
}

Id Emitter::glsl(spv::glsl::Op function, Operands type_and_arguments, Trait traits) {
  OperandList operands{type_and_arguments[0], writer.import(spv::ExtendedSet::glsl), function};
  operands.add(type_and_arguments.subspan(1));
  return writer.pure(spv::Op::ExtInst, operands, traits);
}

}  // namespace spinir::backend::spirv
