// Building composites, and taking them apart.
#include <algorithm>

#include "random/generator.h"

namespace spinir::test::random {
namespace {

/// Whether a path leads through an aggregate into a vector. PoCL's reader cannot follow one in a value.
bool enters_vector(const Type* whole, const Words& path) {
  for (size_t i = 0; i + 1 < path.size(); ++i) whole = whole->parts[path[i]];
  return path.size() > 1 && whole->is_vector();
}

}  // namespace

bool contains(const Type* whole, const Type* part) {
  if (whole == part) return true;
  if (whole->kind != Kind::structure) return !whole->is_scalar() && contains(whole->parts[0], part);
  return std::ranges::any_of(whole->parts, [&](const Type* member) { return contains(member, part); });
}

// Low indices are likelier, so that accesses to long arrays meet.
Words Generator::path_to(const Type* whole, const Type* part) {
  Words path;
  while (whole != part) {
    const uint32_t index =
        rng_.below(whole->kind == Kind::array && rng_.one_in(2) ? std::min(whole->width(), 2U) : whole->width());
    if (!contains(whole->parts[index], part)) continue;
    path.push_back(index);
    whole = whole->parts[index];
  }
  return path;
}

const Type* Generator::some_part(const Type* whole) {
  while (!whole->is_scalar() && !rng_.one_in(whole->is_vector() ? 2 : 5)) whole = rng_.pick(whole->parts);
  return whole;
}

Value Generator::extract(const Type* type) {
  const Type* whole = rng_.pick(palette_);
  if (whole == type || !contains(whole, type)) {
    if (!type->is_scalar()) return {};
    whole = types_.basic(type->kind, type->bits, rng_.between(2, 4));
  }
  const Words path = path_to(whole, type);
  if (is_kernel() && enters_vector(whole, path)) return {};
  const Value from = value(whole);
  const Range range = whole->is_vector() ? from.range : tame_range(type->bits);
  if (whole->is_vector() && rng_.one_in(3))
    return compute(Op::VectorExtractDynamic, type, {from.id, index_below(whole->width())}, range);
  return compute(Op::CompositeExtract, type, Words{from.id} + path, range);
}

Value Generator::composite(const Type* type) {
  static constexpr Maker kMakers[] = {
      {3, &Generator::construct}, {3, &Generator::insert}, {3, &Generator::shuffle}, {2, &Generator::transpose}};
  Value made;
  while (!made.id && !type->is_scalar()) made = make_one_of(kMakers, type);
  return made;
}

Value Generator::construct(const Type* type) {
  Words parts;
  for (const Type* part : type->parts) {
    const bool repeats = type->kind != Kind::structure && !parts.empty() && (parts.size() > 3 || rng_.one_in(4));
    parts.push_back(repeats ? rng_.pick(parts) : operand(part));
  }
  return compute(Op::CompositeConstruct, type, parts, tame_range(type->bits));
}

Value Generator::insert(const Type* type) {
  const Type* part = some_part(rng_.pick(type->parts));
  const Range range = tame_range(type->bits);
  if (type->is_vector() && rng_.one_in(3))
    return compute(Op::VectorInsertDynamic, type, {operand(type), operand(part), index_below(type->width())}, range);
  const Words path = path_to(type, part);
  if (is_kernel() && enters_vector(type, path)) return {};
  return compute(Op::CompositeInsert, type, Words{operand(part), operand(type)} + path, range);
}

Value Generator::shuffle(const Type* type) {
  if (!type->is_vector()) return {};
  const Type* source = rng_.one_in(2) ? type : types_.basic(type->kind, type->bits, rng_.between(2, 4));
  Words operands = {operand(source)};
  operands.push_back(rng_.one_in(2) ? operands[0] : operand(source));
  for (uint32_t i = 0; i < type->width(); ++i) operands.push_back(rng_.below(uint64_t{2} * source->width()));
  return compute(Op::VectorShuffle, type, operands, tame_range(type->bits));
}

Value Generator::transpose(const Type* type) {
  if (type->kind != Kind::matrix) return {};
  const Type* column = type->parts[0];
  const Type* row = types_.basic(Kind::real, column->bits, type->width());
  return compute(Op::Transpose, type, {operand(types_.matrix(row, column->width()))});
}

// Some parts stay unobserved, to give the optimiser something to remove.
void Generator::observe(Value value) {
  const Type* type = value.type;
  if (!type->is_scalar()) {
    for (uint32_t count = rng_.between(1, 2); count > 0; --count) {
      const uint32_t index = rng_.below(type->width());
      const Type* part = type->parts[index];
      observe(compute(Op::CompositeExtract, part, {value.id, index},
                      type->is_vector() ? value.range : tame_range(part->bits)));
    }
    return;
  }
  if (type->kind == Kind::boolean) value = compute(Op::Select, uint_, {value.id, number(3), number(8)});
  if (type->kind == Kind::real) {
    const Id scaled = emit(Op::FMul, type->id, {value.id, real_constant(type, 1U << value.range.fraction)});
    value = compute(Op::ConvertFToS, uint_, {scaled});
  }
  if (value.type->bits == 64) {
    const Id high = emit(Op::ShiftRightLogical, type->id, {value.id, splat(type, 32)});
    value.id = emit(Op::IAdd, type->id, {value.id, high});
  }
  const Id old = emit(Op::Load, uint_->id, {body_.hash.pointer});
  const Id spread = emit(Op::IMul, uint_->id, {old, number(31)});
  write(body_.hash, emit(Op::IAdd, uint_->id, {spread, resize(value, uint_).id}));
}

}  // namespace spinir::test::random
