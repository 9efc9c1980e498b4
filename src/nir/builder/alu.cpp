#include <algorithm>
#include <array>

#include "spinir/nir/builder.h"

namespace spinir::nir {
namespace {

Op pack_op(unsigned whole, unsigned part) {
  if (whole == 16) return Op::pack_16_2x8;
  if (whole == 32) return part == 16 ? Op::pack_32_2x16 : Op::pack_32_4x8;
  return part == 32 ? Op::pack_64_2x32 : Op::pack_64_4x16;
}

// The table puts each unpack right after its pack.
Op unpack_op(unsigned whole, unsigned part) { return static_cast<Op>(static_cast<unsigned>(pack_op(whole, part)) + 1); }

AluSrc slice(Def* vector, unsigned first, unsigned count) {
  return {vector, Swizzle{Swizzle::identity().nibbles >> (4 * first)}, count};
}

}  // namespace

template <size_t kCount>
[[gnu::noinline]] Def* Builder::alu_of(Op op, std::span<const AluSrc, kCount> srcs, unsigned bits) {
  const OpInfo& info = op_info(op);
  unsigned components = info.dest.components;
  if (components == 0) {
    for (const AluSrc& src : srcs) components = std::max(components, src.count);
  }
  if (info.dest.bits != 0) bits = info.dest.bits;
  if (bits == 0) bits = srcs[srcs.size() > 1 && info.srcs[0].bits != 0 ? 1 : 0].def->shape.bits;

  Instr* instr = create_alu(op, {bits, components}, srcs.size());
  const std::span<uint64_t> swizzles = instr->payload();
  for (size_t i = 0; i < srcs.size(); ++i) {
    const unsigned read = info.srcs[i].components != 0 ? info.srcs[i].components : components;
    instr->srcs()[i] = srcs[i].def;
    swizzles[i] = (srcs[i].count == 1 ? Swizzle::splat(srcs[i].swizzle[0]) : srcs[i].swizzle).first(read).nibbles;
  }
  return insert(instr);
}

// A count that is known at compile time halves the cost.
Def* Builder::alu(Op op, std::span<const AluSrc> srcs, unsigned bits) {
  if (srcs.size() == 2) return alu_of(op, srcs.first<2>(), bits);
  if (srcs.size() == 1) return alu_of(op, srcs.first<1>(), bits);
  return srcs.size() == 3 ? alu_of(op, srcs.first<3>(), bits) : alu_of(op, srcs, bits);
}

Def* Builder::convert(Op op, Def* value, unsigned bits) {
  if (value->bit_size() == bits && (op == Op::i2i || op == Op::u2u || op == Op::f2f)) return value;
  return alu(op, {value}, bits);
}

Def* Builder::vec(std::span<const AluSrc> components) {
  const unsigned count = components.size();
  if (count == 1) return swizzle({components[0].def, components[0].swizzle[0]});
  Instr* instr = function_->create_instr(Op::vec, {components[0].def->bit_size(), count}, count, count);
  const std::span<uint64_t> swizzles = instr->payload();
  for (unsigned i = 0; i < count; ++i) {
    instr->srcs()[i] = components[i].def;
    swizzles[i] = components[i].swizzle[0];
  }
  return insert(instr);
}

Def* Builder::swizzle(AluSrc components) {
  const Swizzle chosen = components.swizzle.first(components.count);
  if (components.count == components.def->num_components() && chosen == Swizzle::identity().first(components.count))
    return components.def;
  return pick(components.def, chosen, components.count);
}

Def* Builder::pick(Def* vector, Swizzle chosen, unsigned count) {
  Instr* instr = function_->create_instr(Op::mov, {vector->bit_size(), count}, 1, 1);
  instr->srcs()[0] = vector;
  instr->payload()[0] = chosen.nibbles;
  return insert(instr);
}

Def* Builder::channels(Def* vector, unsigned first, unsigned count) { return swizzle(slice(vector, first, count)); }

Def* Builder::vector_insert(Def* vector, Def* scalar, unsigned component) {
  std::array<AluSrc, kMaxComponents> parts;
  for (unsigned i = 0; i < vector->num_components(); ++i)
    parts[i] = i == component ? AluSrc(scalar) : AluSrc(vector, i);
  return vec(std::span(parts).first(vector->num_components()));
}

Def* Builder::vector_extract(Def* vector, Def* index) {
  if (const auto known = index->as_constant()) return channel(vector, *known < vector->num_components() ? *known : 0);
  Def* result = channel(vector, 0);
  for (unsigned i = 1; i < vector->num_components(); ++i) {
    Def* is_chosen = ieq(index, imm(index->shape, i));
    result = bcsel(is_chosen, {vector, i}, result);
  }
  return result;
}

Def* Builder::vector_insert(Def* vector, Def* scalar, Def* index) {
  if (const auto known = index->as_constant())
    return *known < vector->num_components() ? vector_insert(vector, scalar, static_cast<unsigned>(*known)) : vector;
  static constexpr std::array<uint64_t, kMaxComponents> kCounting = {0, 1, 2,  3,  4,  5,  6,  7,
                                                                     8, 9, 10, 11, 12, 13, 14, 15};
  Def* places = load_const({index->bit_size(), vector->num_components()}, kCounting);
  return bcsel(ieq(index, places), scalar, vector);
}

Def* Builder::fdot(Def* a, Def* b) {
  switch (a->num_components()) {
    case 2: return fdot2(a, b);
    case 3: return fdot3(a, b);
    case 4: return fdot4(a, b);
    case 8: return fdot8(a, b);
    case 16: return fdot16(a, b);
    default: return fold_components(Op::fadd, fmul(a, b));
  }
}

Def* Builder::fold_components(Op op, Def* vector) {
  AluSrc result(vector, 0);
  for (unsigned i = 1; i < vector->num_components(); ++i) result = alu(op, {result, {vector, i}});
  return result.def;
}

Def* Builder::bitcast(Def* value, unsigned bits) {
  const unsigned from = value->bit_size();
  if (from == bits) return value;
  const unsigned count = from * value->num_components() / bits;
  if (std::max(from, bits) / std::min(from, bits) == 8) return bitcast(bitcast(value, 32), bits);

  std::array<AluSrc, kMaxComponents> parts;
  if (bits > from) {
    const unsigned ratio = bits / from;
    for (unsigned i = 0; i < count; ++i) parts[i] = alu(pack_op(bits, from), {slice(value, i * ratio, ratio)});
  } else {
    const unsigned ratio = from / bits;
    for (unsigned i = 0; i < count; ++i)
      parts[i] = {i % ratio == 0 ? alu(unpack_op(from, bits), {{value, i / ratio}}) : parts[i - 1].def, i % ratio};
    if (count == ratio) return parts[0].def;
  }
  return vec(std::span(parts).first(count));
}

}  // namespace spinir::nir
