#include "backend/spirv/kernels/cells.h"

#include <algorithm>
#include <bit>

#include "backend/spirv/kernels/lowering.h"
#include "nir/lower/derefs.h"
#include "nir/lower/memory_access.h"
#include "nir/lower/scalarize.h"
#include "spinir/nir/rewrite.h"

namespace spinir::backend::spirv::kernels {

using namespace nir;
using namespace formula;  // NOLINT(google-build-using-namespace)

namespace {

// How many terms of a sum are divided one by one.
constexpr unsigned kMostTerms = 16;

Def* join(Builder& b, std::span<Def* const> parts, unsigned bits) {
  const unsigned part_bits = parts[0]->bit_size();
  if (part_bits == 32) return b.pack_64_2x32(b.vec({parts[0], parts[1]}));
  Var whole(b, b.u2u(parts[0], bits));
  for (unsigned i = 1; i < parts.size(); ++i) whole = whole | ishl(Var(b, b.u2u(parts[i], bits)), i * part_bits);
  return whole.def();
}

Def* part_of(Builder& b, Def* whole, unsigned index, unsigned bits) {
  if (bits == 32) return b.channel(b.unpack_64_2x32(whole), index);
  return Var(ushr(Var(b, whole), index * bits)).converted(Op::u2u, bits).def();
}

Shape shape_moved(const Instr& access) { return access.shape.empty() ? access.src(0)->shape : access.shape; }

bool leaves_gaps(const Instr& access) {
  const uint32_t* mask = access.find(Index::write_mask);
  return mask && *mask != bit_mask(access.src(0)->num_components());
}

// Null unless the def is a constant, or a product with one, that `size` divides.
Def* divide_term(Builder& b, const Def* term, uint32_t size) {
  const bool is_product = term->op == Op::imul && term->src(0)->num_components() == 1;
  const std::optional<uint64_t> known = (is_product ? term->src(1) : term)->as_constant();
  if (!known || *known % size != 0) return nullptr;
  Def* quotient = b.imm32(sign_extend(*known, 32) / size);
  return is_product ? b.imul(term->src(0), quotient) : quotient;
}

}  // namespace

Vector<Def*> regroup(Builder& b, Vector<Def*> scalars, unsigned bits) {
  const unsigned from = scalars[0]->bit_size();
  if (from == bits) return scalars;
  Vector<Def*> result(scalars.get_allocator());
  const size_t count = scalars.size() * from / bits;
  for (size_t i = 0; i < count; ++i) {
    result.push_back(from < bits ? join(b, std::span(scalars).subspan(i * (bits / from), bits / from), bits)
                                 : part_of(b, scalars[i / (from / bits)], i % (from / bits), bits));
  }
  return result;
}

Vector<Def*> components_of(Builder& b, Def* value) {
  Vector<Def*> scalars(b.shader().memory());
  for (unsigned i = 0; i < value->num_components(); ++i) scalars.push_back(b.channel(value, i));
  return scalars;
}

Def* assemble(Builder& b, Vector<Def*> scalars, Shape shape) {
  const Vector<Def*> components = regroup(b, std::move(scalars), shape.bits);
  return make_vector(b, shape.components, [&](unsigned i) { return components[i]; });
}

uint32_t Stretch::unit() const { return align_after(align, shape.bits / 8 * shape.components); }

void for_each_stretch(Builder& b, const Instr& access, const std::function<void(const Stretch&)>& visit) {
  const Shape shape = shape_moved(access);
  const uint32_t align = *access.find(Index::align);
  if (!leaves_gaps(access)) return visit({0, align, shape, access.shape.empty() ? access.src(0) : nullptr});
  for (unsigned i = 0; i < shape.components; ++i) {
    const uint32_t offset = i * shape.bits / 8;
    if ((*access.find(Index::write_mask) >> i & 1) != 0)
      visit({offset, align_after(align, offset), shape.bits, b.channel(access.src(0), i)});
  }
}

uint32_t unit_of(const Instr& access) {
  const Shape shape = shape_moved(access);
  const uint32_t* align = access.find(Index::align);
  if (!align) return shape.bits / 8;
  return Stretch{0, *align, leaves_gaps(access) ? shape.bits : shape, nullptr}.unit();
}

const Type* cell_type(uint32_t size) {
  return size == kWidestAccess ? vector_type(BaseType::uint32, 4) : scalar_type(integer_type(8 * size));
}

Def* divide_exactly(Builder& b, Def* bytes, uint32_t size) {
  Var sum(b, b.imm32(0));
  for (unsigned i = 0; i < kMostTerms && bytes->op == Op::iadd && bytes->src(0)->num_components() == 1; ++i) {
    Def* term = divide_term(b, bytes->src(1), size);
    if (!term) break;
    sum = iadd(sum, Var(b, term));
    bytes = bytes->src(0);
  }
  // What is left may be negative.
  Def* rest = divide_term(b, bytes, size);
  return Var(iadd(rest ? Var(b, rest) : Var(ishr(Var(b, bytes), std::countr_zero(size))), sum)).def();
}

Def* atomic_through(Builder& b, const Instr& atomic, Def* deref, Access access) {
  const auto scope = static_cast<Scope>(*atomic.find(Index::memory_scope));
  const auto semantics = static_cast<Semantics>(*atomic.find(Index::semantics));
  switch (LoweredAccess::of(atomic)->kind) {
    case AccessKind::atomic_load: return b.deref_atomic_load(deref->type()->shape, deref, {access, scope, semantics});
    case AccessKind::atomic_store: return b.deref_atomic_store(deref, atomic.src(0), {access, scope, semantics});
    case AccessKind::atomic:
      return b.deref_atomic(deref, atomic.src(1),
                            {static_cast<AtomicOp>(*atomic.find(Index::atomic_op)), access, scope, semantics});
    default:
      return b.deref_atomic_swap(deref, atomic.src(1), atomic.src(2), {AtomicOp::cmpxchg, access, scope, semantics});
  }
}

Cells::Place Cells::place(Def* offset, uint32_t more, uint32_t unit) {
  if (unit == size_)
    return {locate_(Var(iadd(Var(b_, divide_exactly(b_, offset, size_)), more / size_)).def()), nullptr};
  const Var byte = iadd(Var(b_, offset), more);
  return {locate_(Var(ushr(byte, std::countr_zero(size_))).def()), Var(ishl(byte & (size_ - 1), 3)).def()};
}

Def* Cells::narrowed(Def* cell, const Place& place, uint32_t unit) {
  return place.shift ? b_.u2u(b_.ushr(cell, place.shift), 8 * unit) : cell;
}

Def* Cells::load(Def* offset, const Stretch& stretch) {
  const uint32_t unit = std::min(stretch.unit(), size_);
  Vector<Def*> scalars(b_.shader().memory());
  for (uint32_t done = 0; done < stretch.shape.bits / 8U * stretch.shape.components; done += unit) {
    const Place at = place(offset, done, unit);
    std::ranges::copy(components_of(b_, narrowed(b_.load(at.cell, {access_}), at, unit)), std::back_inserter(scalars));
  }
  return assemble(b_, std::move(scalars), stretch.shape);
}

// Other invocations may be writing the rest of a shared cell.
void Cells::store_part(const Place& place, Def* part) {
  const Var shift(b_, place.shift);
  const Var kept = ~ishl(Var(b_, b_.imm(8 * size_, bit_mask(part->bit_size()))), shift);
  const Var placed = ishl(Var(b_, b_.u2u(part, 8 * size_)), shift);
  if (place.cell->mode() != Mode::shared) {
    b_.store(place.cell, Var((Var(b_, b_.load(place.cell)) & kept) | placed).def());
    return;
  }
  b_.deref_atomic(place.cell, kept.def(), {AtomicOp::iand, access_, Scope::workgroup});
  b_.deref_atomic(place.cell, placed.def(), {AtomicOp::ior, access_, Scope::workgroup});
}

void Cells::store(Def* offset, const Stretch& stretch) {
  const uint32_t unit = std::min(stretch.unit(), size_);
  const Shape piece = cell_type(unit)->shape;
  const Vector<Def*> scalars = regroup(b_, components_of(b_, stretch.value), piece.bits);
  for (uint32_t first = 0; first < scalars.size(); first += piece.components) {
    const Place at = place(offset, stretch.offset + first * piece.bits / 8, unit);
    Def* value = make_vector(b_, piece.components, [&](unsigned i) { return scalars[first + i]; });
    if (at.shift) {
      store_part(at, value);
    } else {
      b_.store(at.cell, value, access_);
    }
  }
}

Def* Cells::lower(const Instr& access, Def* offset) {
  access_ = static_cast<Access>(*access.find(Index::access) & static_cast<uint32_t>(Access::volatile_));
  if (LoweredAccess::of(access)->kind > AccessKind::store) {
    const uint32_t unit = unit_of(access);
    const Place at = place(offset, 0, unit);
    return narrowed(atomic_through(b_, access, at.cell, access_), at, unit);
  }
  Def* result = removed(b_);
  for_each_stretch(b_, access, [&](const Stretch& stretch) {
    if (stretch.value) return store(offset, stretch);
    result = load(offset, stretch);
  });
  return result;
}

}  // namespace spinir::backend::spirv::kernels
