// Expressions of any type.
#include "random/generator.h"

namespace spinir::test::random {

void Generator::emit(Op op, const Words& operands) { encode(body_.block->words, op, operands); }

Id Generator::emit(Op op, Id type, const Words& operands) {
  const Id id = writer_.new_id();
  emit(op, Words{type, id} + operands);
  return id;
}

Value Generator::compute(Op op, const Type* type, const Words& operands, Range range) {
  const Id id = emit(op, type->id, operands);
  recipes_[id] = {op, operands};
  return keep({id, type, range});
}

Value Generator::keep(Value value) { return body_.scope.values.emplace_back(value); }

Id Generator::splat(const Type* type, uint64_t bits) {
  if (type->is_vector())
    return writer_.intern(Op::ConstantComposite, type->id, Words(type->width(), splat(type->component(), bits)));
  if (type->kind == Kind::boolean) return writer_.intern(bits ? Op::ConstantTrue : Op::ConstantFalse, type->id, {});
  return writer_.intern(Op::Constant, type->id, literal(bits, type->bits));
}

// Mostly the numbers that rules look for, and those at which arithmetic wraps.
uint64_t Generator::some_bits(uint32_t bits) {
  const uint64_t power = uint64_t{1} << rng_.below(bits);
  const uint64_t sign = uint64_t{1} << (bits - 1);
  const uint64_t any = rng_.next();
  return rng_.pick<uint64_t>({0, 1, UINT64_MAX, 2, any % 8, any % 40, -(any % 8), power, power, power - 1, -power, sign,
                              sign - 1, 0xff, 0xffff, any, any, any});
}

Value Generator::constant(const Type* type) {
  Value value = {0, type, tame_range(type->bits)};
  if (type->is_scalar() || (type->is_vector() && rng_.one_in(2))) {
    value.id = splat(type, type->kind == Kind::real      ? tame_float(rng_, type->bits)
                           : type->kind == Kind::integer ? some_bits(type->bits)
                                                         : rng_.below(2));
  } else if (rng_.one_in(8)) {
    value.id = writer_.intern(Op::ConstantNull, type->id, {});
  } else {
    Words parts;
    for (const Type* part : type->parts)
      parts.push_back(parts.size() > 4 && type->kind == Kind::array ? rng_.pick(parts) : constant(part).id);
    value.id = writer_.intern(Op::ConstantComposite, type->id, parts);
  }
  return value;
}

// Prefers the latest values, so that patterns such as (a + b) - b come about.
Value Generator::reuse(const Type* type) {
  std::vector<Value> found;
  const size_t wanted = rng_.pick({2, 4, 4, 64});
  const std::vector<Value>& values = body_.scope.values;
  for (size_t i = values.size(); i > 0 && found.size() < wanted; --i) {
    if (values[i - 1].type == type) found.push_back(values[i - 1]);
  }
  return found.empty() ? Value{} : keep(rng_.pick(found));
}

Value Generator::repeat(const Type* type) {
  const Value original = reuse(type);
  const auto found = recipes_.find(original.id);
  return found == recipes_.end() ? original : compute(found->second.op, type, found->second.operands, original.range);
}

Value Generator::leaf(const Type* type) {
  const uint32_t choice = rng_.below(8);
  if (choice == 0) return keep(constant(type));
  Value found = choice <= 2 ? load(type) : Value{};
  if (!found.id) found = reuse(type);
  if (!found.id) found = load(type);
  if (!found.id && type->is_scalar() && type->kind == Kind::integer && type != uint_) found = resize(leaf(uint_), type);
  return found.id ? found : keep(constant(type));
}

Value Generator::make_one_of(std::span<const Maker> makers, const Type* type) {
  return (this->*rng_.weighted(makers).make)(type);
}

Value Generator::value(const Type* type) {
  static constexpr Maker kMakers[] = {{3, &Generator::repeat},
                                      {2, &Generator::select},
                                      {3, &Generator::load},
                                      {2, &Generator::extract},
                                      {3, &Generator::composite}};
  if (depth_ >= kMaxDepth || rng_.below(kMaxDepth + 1) < depth_) return leaf(type);
  ++depth_;
  Value made = !type->is_basic() && rng_.one_in(2)   ? composite(type)
               : !type->is_basic() || rng_.one_in(3) ? make_one_of(kMakers, type)
                                                     : Value{};
  while (!made.id && type->is_basic())
    made = type->kind == Kind::integer ? integer(type) : type->kind == Kind::real ? real(type) : boolean(type);
  --depth_;
  return made.id ? made : leaf(type);
}

Id Generator::index_below(uint32_t bound) {
  depth_ += 2;
  const Id any = operand(uint_);
  depth_ -= 2;
  const bool masks = (bound & (bound - 1)) == 0 && rng_.one_in(2);
  return compute(masks ? Op::BitwiseAnd : Op::UMod, uint_, {any, number(masks ? bound - 1 : bound)}).id;
}

Value Generator::select(const Type* type) {
  // Before SPIR-V 1.4, each component needs its own condition.
  if (is_kernel() && !type->is_basic()) return {};
  const uint32_t width = type->is_basic() && (is_kernel() || rng_.one_in(2)) ? type->width() : 1;
  return compute(Op::Select, type, {operand(types_.boolean(width)), operand(type), operand(type)},
                 tame_range(type->bits));
}

}  // namespace spinir::test::random
