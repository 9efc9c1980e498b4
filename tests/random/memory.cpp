// Variables, pointers, atomics and barriers.
#include "random/generator.h"

namespace spinir::test::random {
namespace {

/// The order of the invocations does not matter to these. Each counter has its own.
constexpr std::array kCommutative = {Op::AtomicIAdd, Op::AtomicUMin, Op::AtomicSMax, Op::AtomicAnd,
                                     Op::AtomicOr,   Op::AtomicXor,  Op::AtomicISub};

}  // namespace

Place Generator::local(const Type* type, Id initializer) {
  Words operands = {types_.pointer(StorageClass::Function, type), writer_.new_id(), word(StorageClass::Function)};
  if (initializer) operands.push_back(initializer);
  encode(body_.variables, Op::Variable, operands);
  return {.pointer = operands[1], .type = type, .is_variable = true};
}

Place Generator::initialized_local(const Type* type) {
  const bool is_stored = !rng_.one_in(3);
  const Place place = local(type, is_stored ? 0 : constant(type).id);
  if (is_stored) write(place, operand(type));
  return body_.scope.places.emplace_back(place);
}

void Generator::declare_local() { initialized_local(some_type()); }

// Some indices of the path give way to computed ones.
Place Generator::descend(const Place& root, const Words& path) {
  if (path.empty()) return root;
  const Type* type = root.type;
  Words operands = {root.pointer};
  if (is_kernel()) operands.push_back(number(0));
  for (const uint32_t index : path) {
    const bool is_computed = type->kind != Kind::structure && depth_ <= kMaxDepth && rng_.one_in(4);
    operands.push_back(is_computed ? index_below(type->width()) : number(index));
    type = type->parts[index];
  }
  const Op op = is_kernel() ? rng_.pick({Op::PtrAccessChain, Op::InBoundsPtrAccessChain}) : Op::AccessChain;
  return {emit(op, types_.pointer(root.storage, type), operands), type, root.storage, root.is_writable};
}

std::optional<Place> Generator::find_place(const Type* type, bool to_write) {
  std::vector<Place> roots;
  const size_t wanted = rng_.pick({1, 3, 64, 64});
  const std::vector<Place>& places = body_.scope.places;
  for (size_t i = places.size(); i > 0 && roots.size() < wanted; --i) {
    const Place& place = places[i - 1];
    if ((place.is_writable || !to_write) && contains(place.type, type)) roots.push_back(place);
  }
  if (roots.empty()) return std::nullopt;
  const Place root = rng_.pick(roots);
  return descend(root, path_to(root.type, type));
}

Place Generator::some_place(bool to_write) {
  for (int tries = 0; tries < 4 && !body_.scope.places.empty(); ++tries) {
    const Place root = rng_.pick(body_.scope.places);
    if (root.is_writable || !to_write) return descend(root, path_to(root.type, some_part(root.type)));
  }
  return initialized_local(some_type());
}

Value Generator::read(const Place& place) {
  const Type* type = place.type;
  const Id stored = types_.id_in(place.storage, type);
  if (stored == type->id) return compute(Op::Load, type, {place.pointer}, tame_range(type->bits));
  return compute(Op::CopyLogical, type, {emit(Op::Load, stored, {place.pointer})});
}

void Generator::write(const Place& place, Id value) {
  const Id stored = types_.id_in(place.storage, place.type);
  emit(Op::Store, {place.pointer, stored == place.type->id ? value : emit(Op::CopyLogical, stored, {value})});
}

Value Generator::load(const Type* type) {
  const std::optional<Place> place = find_place(type, false);
  return place ? read(*place) : Value{};
}

void Generator::store() {
  const Place place = some_place(true);
  write(place, operand(place.type));
  // Later accesses then often use the very same pointer.
  if (rng_.one_in(2)) body_.scope.places.push_back(place);
}

// The two sides are in different memories or the target is new, since they must not overlap.
void Generator::copy() {
  const Place source = some_place(false);
  const Type* type = source.type;
  std::optional<Place> target = rng_.one_in(4) ? std::nullopt : find_place(type, true);
  const bool may_overlap = target && (target->storage == source.storage || target->storage == StorageClass::Generic ||
                                      source.storage == StorageClass::Generic);
  if (!target) target = body_.scope.places.emplace_back(local(type));
  const bool has_one_type = types_.id_in(source.storage, type) == types_.id_in(target->storage, type);
  if (may_overlap || !has_one_type || rng_.one_in(3)) return write(*target, read(source).id);
  if (!is_kernel()) return emit(Op::CopyMemory, {target->pointer, source.pointer});
  emit(Op::CopyMemorySized, {target->pointer, source.pointer, splat(types_.integer(64), type->size)});
}

Place Generator::to_generic(const Place& place) {
  constexpr StorageClass kGeneric = StorageClass::Generic;
  if (place.storage == kGeneric) return place;
  return {emit(Op::PtrCastToGeneric, types_.pointer(kGeneric, place.type), {place.pointer}), place.type, kGeneric};
}

Place Generator::either_pointer(const Place& place) {
  const Place other = find_place(place.type, true).value_or(place);
  const bool is_generic = other.storage != place.storage;
  Place chosen = is_generic ? to_generic(place) : place;
  const Words operands = {operand(types_.boolean()), chosen.pointer, (is_generic ? to_generic(other) : other).pointer};
  chosen.pointer = emit(Op::Select, types_.pointer(chosen.storage, place.type), operands);
  return chosen;
}

// Steps from one element of an array to another, or through the bytes of an integer.
Place Generator::offset_pointer(const Place& place) {
  const Type* type = place.type;
  const bool is_array = type->kind == Kind::array;
  if (!is_array && (type->kind != Kind::integer || type->bits == 8)) return to_generic(place);
  const Type* element = is_array ? type->parts[0] : types_.integer(type->bits / rng_.pick({2U, type->bits / 8}));
  const uint32_t count = is_array ? type->width() : type->bits * type->width() / element->bits;
  const Type* wide = types_.integer(64);
  const Id pointer = types_.pointer(place.storage, element);
  const Id first = emit(Op::Bitcast, pointer, {place.pointer});
  const Id index = rng_.one_in(2) ? splat(wide, rng_.below(count)) : resize({index_below(count), uint_}, wide).id;
  if (rng_.one_in(4)) {
    const Words address = {emit(Op::ConvertPtrToU, wide->id, {first}),
                           emit(Op::IMul, wide->id, {index, splat(wide, element->size)})};
    return {emit(Op::ConvertUToPtr, pointer, {emit(Op::IAdd, wide->id, address)}), element, place.storage};
  }
  if (rng_.one_in(2)) return {emit(Op::InBoundsPtrAccessChain, pointer, {first, index}), element, place.storage};
  const Id last = emit(Op::PtrAccessChain, pointer, {first, splat(wide, count - 1)});
  return {emit(Op::PtrAccessChain, pointer, {last, emit(Op::SNegate, wide->id, {index})}), element, place.storage};
}

void Generator::derive_pointer() {
  if (!is_kernel()) return body_.scope.places.push_back(some_place(false));
  const Place place = some_place(true);
  const Place derived = rng_.one_in(3) ? either_pointer(place) : offset_pointer(place);
  body_.scope.places.push_back(derived);
  if (rng_.one_in(2)) write(derived, operand(derived.type));
}

// No other invocation comes here, so any operation will do, and its result is defined.
void Generator::own_atomic() {
  const std::optional<Place> place = find_place(uint_, true);
  if (!place || (place->storage != StorageClass::StorageBuffer && place->storage != StorageClass::CrossWorkgroup &&
                 place->storage != StorageClass::Workgroup))
    return store();
  const Words head = {place->pointer, number(word(spv::Scope::Workgroup)), number(0)};
  const Op op = rng_.one_in(3) ? rng_.pick({Op::AtomicExchange, Op::AtomicCompareExchange}) : rng_.pick(kCommutative);
  const Words tail =
      op == Op::AtomicCompareExchange ? Words{number(0), operand(uint_), operand(uint_)} : Words{operand(uint_)};
  observe(keep({emit(op, uint_->id, head + tail), uint_}));
}

void Generator::count() {
  static_assert(kCommutative.size() == kCounters);
  if (!body_.is_entry_point) return store();
  const bool is_shared = shared_counter_.pointer && rng_.one_in(2);
  const uint32_t index = is_shared ? 0 : rng_.below(kCounters);
  const Id type = types_.pointer(counters_.storage, uint_);
  const Id pointer =
      is_shared ? shared_counter_.pointer : emit(Op::AccessChain, type, {counters_.pointer, number(index)});
  const spv::Scope scope = is_shared ? spv::Scope::Workgroup : spv::Scope::Device;
  emit(kCommutative[index], uint_->id, {pointer, number(word(scope)), number(0), operand(uint_)});
}

// Between two barriers nothing writes shared memory, so all of it can be read.
void Generator::exchange() {
  using Semantics = spv::MemorySemantics;
  const Id scope = number(word(spv::Scope::Workgroup));
  const Words barrier = {scope, scope, number(word(Semantics::AcquireRelease | Semantics::WorkgroupMemory))};
  const Id other = index_below(program_.local[0] * program_.local[1]);
  const Type* type = tile_.type->parts[0];
  emit(Op::ControlBarrier, barrier);
  const Id pointer = emit(Op::AccessChain, types_.pointer(tile_.storage, type), {tile_.pointer, other});
  // These loads leave no recipe, as they would race anywhere else.
  const Value element = keep({emit(Op::Load, type->id, {pointer}), type, tame_range(type->bits)});
  const Value total = keep({emit(Op::Load, uint_->id, {shared_counter_.pointer}), uint_});
  emit(Op::ControlBarrier, barrier);
  observe(element);
  observe(total);
}

}  // namespace spinir::test::random
