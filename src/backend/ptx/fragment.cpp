#include "backend/ptx/fragment.h"

#include <map>

#include "nir/builder/formula.h"
#include "nir/conversion_steps.h"

namespace spinir::backend::ptx {

using namespace nir;

namespace {

using namespace formula;  // NOLINT(google-build-using-namespace)

// As SPIR-V numbers them.
constexpr uint64_t kSubgroupScope = 3;
constexpr uint64_t kUseB = 1;
constexpr uint64_t kLongestSide = 64;

}  // namespace

Def* Coordinate::emit(Builder& b) const {
  const Var lane(b, b.load_subgroup_local_invocation_id());
  return Var(iadd(iadd(imul(ushr(lane, 2), per_quad), imul(lane & 3, per_place)), start)).def();
}

Fragment::Fragment(const Type* type)
    : base(type->element->base), is_b(type->attribute(AttributeKey::use)->value == kUseB) {
  if (type->attribute(AttributeKey::scope)->value != kSubgroupScope) refuse("cooperative matrices beyond a subgroup");
  const uint64_t rows = type->attribute(AttributeKey::rows)->value;
  const uint64_t columns = type->attribute(AttributeKey::columns)->value;
  lines = is_b ? columns : rows;
  line_length = is_b ? rows : columns;
  if (std::min(rows, columns) == 0 || std::max(rows, columns) > kLongestSide || bits() < 8 ||
      lines % kLinesInTile != 0 || line_length % tile_width() != 0)
    refuse("a cooperative matrix of ", rows, "x", columns, " ", type->element);
}

Place Fragment::place_of(uint32_t element) const {
  const Tile tile = tile_at(element / run());
  const Coordinate line{tile.across * kLinesInTile, 1, 0};
  const Coordinate along{tile.along * tile_width() + element % run(), 0, run()};
  return is_b ? Place{along, line} : Place{line, along};
}

Defs Fragment::unpack(Builder& b, const Defs& words) const {
  Defs elements(words.get_allocator());
  for (Def* word : words) {
    Def* parts = b.bitcast(word, bits());
    for (unsigned i = 0; i < parts->num_components(); ++i) elements.push_back(b.channel(parts, i));
  }
  return elements;
}

Defs Fragment::pack(Builder& b, const Defs& elements) const {
  const unsigned count = word_bits() / bits();
  Defs words(elements.get_allocator());
  for (size_t first = 0; first < elements.size(); first += count) {
    std::array<AluSrc, 4> parts;
    for (unsigned i = 0; i < count; ++i) parts[i] = elements[first + i];
    words.push_back(b.bitcast(b.vec(std::span(parts).first(count)), word_bits()));
  }
  return words;
}

// Which of its elements the holder must give depends on who asks, so each candidate is shuffled.
Def* Fragment::fetch(Builder& b, const Defs& elements, const Place& place) const {
  const Coordinate& line = is_b ? place.column : place.row;
  const Coordinate& along = is_b ? place.row : place.column;
  std::pmr::map<uint32_t, uint32_t> askers(elements.get_allocator());
  bool is_own = true;
  for (uint32_t lane = 0; lane < kWarpSize; ++lane) {
    const uint32_t tile = number_of({line.at(lane) / kLinesInTile, along.at(lane) / tile_width()});
    askers[tile * run() + along.at(lane) % run()] |= 1U << lane;
    is_own &= line.at(lane) % kLinesInTile * 4 + along.at(lane) / run() % 4 == lane;
  }
  Def* holder = nullptr;
  if (!is_own) {
    const Var quad = Var(b, line.emit(b)) & (kLinesInTile - 1);
    holder = Var(iadd(imul(quad, 4), udiv(Var(b, along.emit(b)), run()) & 3)).def();
  }
  Def* result = nullptr;
  for (const auto& [element, lanes] : askers) {
    Def* offered = holder ? b.shuffle(elements[element], holder) : elements[element];
    if (result) {
      const Var lane(b, b.load_subgroup_local_invocation_id());
      offered = b.bcsel(Var(ine(ushr(Var(b, b.imm32(lanes)), lane) & 1, 0)).def(), offered, result);
    }
    result = offered;
  }
  return result;
}

Defs converted(Builder& b, Defs elements, BaseType from, BaseType to, bool saturate) {
  for_each_conversion_step(from, to, saturate, [&](Op op, unsigned bits, bool saturates) {
    for (Def*& element : elements) {
      element = b.alu(op, {element}, bits);
      if (saturates && op != Op::f2bf) element->flags |= InstrFlags::saturate;
    }
  });
  return elements;
}

}  // namespace spinir::backend::ptx
