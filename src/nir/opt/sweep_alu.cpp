#include <algorithm>
#include <array>
#include <bit>

#include "nir/opt/rules.h"
#include "nir/opt/sweep.h"
#include "spinir/nir/evaluate.h"

namespace spinir::nir::opt {
namespace {

bool is_constant(const Def* def) { return def->op == Op::load_const; }

// Constants go last, where the rules look for them, and equal values get equal orders.
bool should_commute(const Instr& alu) {
  const Def* a = alu.src(0);
  const Def* b = alu.src(1);
  if (is_constant(a) != is_constant(b)) return is_constant(a);
  return a != b ? a->index > b->index : alu.swizzle(0).nibbles > alu.swizzle(1).nibbles;
}

bool lanes_are_equal(const Instr& alu, unsigned a, unsigned b) {
  for (unsigned i = 0; i < alu.num_srcs; ++i) {
    const Def* src = alu.src(i);
    const Swizzle swizzle = alu.swizzle(i);
    if (swizzle[a] != swizzle[b] && !(is_constant(src) && src->value(swizzle[a]) == src->value(swizzle[b])))
      return false;
  }
  return true;
}

}  // namespace

void Sweep::visit_alu(Instr& alu) {
  const std::span<Def*> srcs = alu.srcs();
  bool all_constant = true;
  for (Def*& src : srcs) {
    src = resolve(src);
    if (src->op == Op::mov || src->op == Op::vec) bypass_copy(alu, &src - srcs.data());
    all_constant &= is_constant(src);
  }
  if (has_conditions_ && srcs[0]->shape == Shape(1) && use_known_conditions(alu))
    all_constant = std::ranges::all_of(srcs, is_constant);
  if (alu.op == Op::mov || alu.op == Op::vec) {
    if (simplify_copy(alu)) return;
    return all_constant && does(Step::fold) ? fold(alu) : share(alu);
  }
  if (all_constant && does(Step::fold)) return fold(alu);
  if (alu.is(OpProperty::commutative) && should_commute(alu)) {
    std::swap(alu.srcs()[0], alu.srcs()[1]);
    std::swap(alu.payload()[0], alu.payload()[1]);
    optimizer_.changed = true;
  }
  if (does(Step::algebraic) && depth_ < kMaxDepth) {
    if (alu.op == Op::bcsel && simplify_select(alu)) return;
    if (alu.num_components() > 1 && merge_equal_lanes(alu)) return;
    if (may_match(alu) && apply_rule(alu)) return;
    if (alu.op >= Op::pack_64_2x32 && undo_packing(alu)) return;
  }
  if (has_conditions_ && alu.shape == Shape(1) && fold_comparison(alu)) return;
  share(alu);
}

bool Sweep::use_known_conditions(Instr& alu) {
  bool progress = false;
  for (Def*& src : alu.srcs()) {
    const std::optional<bool> known = known_condition(*src);
    if (known) src = add_splat(1, *known ? 1 : 0);
    progress |= known.has_value();
  }
  optimizer_.changed |= progress;
  return progress;
}

// Makes source `i` read what a mov or a vec has read, if that is one def or all constants.
void Sweep::bypass_copy(Instr& alu, unsigned i) {
  const Instr& copy = *alu.src(i);
  const unsigned count = alu.components_read(i);
  const Swizzle outer = alu.swizzle(i);
  Def* source = copy.src(copy.op == Op::mov ? 0 : outer[0]);
  Swizzle inner;
  if (copy.op == Op::mov) {
    inner = copy.num_components() == 1 && count == 1 ? copy.swizzle(0) : compose(copy.swizzle(0), outer, count);
  } else if (count == 1) {
    inner = copy.swizzle(outer[0]);
  } else {
    bool is_one_def = true;
    bool all_constant = true;
    for (unsigned lane = 0; lane < count; ++lane) {
      is_one_def &= copy.src(outer[lane]) == source;
      all_constant &= is_constant(copy.src(outer[lane]));
      inner.set(lane, copy.swizzle(outer[lane])[0]);
    }
    if (!is_one_def) {
      if (!all_constant) return;
      Components values;
      for (unsigned lane = 0; lane < count; ++lane) values[lane] = copy.src(outer[lane])->value(inner[lane]);
      source = add_constant({copy.bit_size(), count}, values);
      inner = Swizzle::identity().first(count);
    }
  }
  alu.flags |= copy.flags & InstrFlags::non_uniform;
  alu.srcs()[i] = resolve(source);
  alu.payload()[i] = inner.nibbles;
  optimizer_.changed = true;
}

// Says whether the mov or vec is gone.
bool Sweep::simplify_copy(Instr& alu) {
  Def* source = alu.src(0);
  if (alu.op == Op::vec) {
    Swizzle swizzle;
    for (unsigned i = 0; i < alu.num_srcs; ++i) {
      if (alu.src(i) != source && (alu.src(i)->op != Op::undefined || source->op != Op::undefined)) return false;
      swizzle.set(i, alu.swizzle(i)[0]);
    }
    become_mov(alu, source, swizzle);
    optimizer_.changed = true;
  }
  if (source->op == Op::undefined) {
    replace(alu, add(builder(alu).undef(alu.shape)));
  } else if (is_identity_mov(alu)) {
    replace(alu, source);
  } else if (source->op == Op::vec) {
    // Picking from the parts leaves the whole unused.
    std::array<AluSrc, kMaxComponents> parts;
    for (unsigned i = 0; i < alu.num_components(); ++i) parts[i] = AluSrc::of(*source, alu.swizzle(0)[i]);
    replace(alu, add_vec(alu, std::span(parts).first(alu.num_components())));
  }
  return alu.op == Op::alias;
}

// The cases that hold for pointers too, or that depend on single components.
bool Sweep::simplify_select(Instr& select) {
  const AluSrc condition = AluSrc::of(select, 0);
  const AluSrc a = AluSrc::of(select, 1);
  const AluSrc b = AluSrc::of(select, 2);
  const auto lane = [](const AluSrc& src, unsigned i) { return AluSrc(src.def, src.swizzle[i]); };
  if (b.def->op == Op::undefined || (a.def == b.def && a.swizzle == b.swizzle)) {
    replace_by_components(select, a);
  } else if (a.def->op == Op::undefined) {
    replace_by_components(select, b);
  } else if (is_constant(condition.def)) {
    const auto chosen = [&](unsigned i) { return lane(condition.def->value(condition.swizzle[i]) != 0 ? a : b, i); };
    if (a.count == 1) {
      replace_by_components(select, chosen(0));
      return true;
    }
    std::array<AluSrc, kMaxComponents> parts;
    for (unsigned i = 0; i < a.count; ++i) parts[i] = chosen(i);
    replace(select, add_vec(select, std::span(parts).first(a.count)));
  } else {
    return false;
  }
  return true;
}

// The table has each pack of bits just before its unpack.
bool Sweep::undo_packing(Instr& alu) {
  const Instr& inner = *alu.src(0);
  const auto place = [](Op op) { return static_cast<unsigned>(op) - static_cast<unsigned>(Op::pack_64_2x32); };
  if (alu.op > Op::unpack_16_2x8 || place(inner.op) != (place(alu.op) ^ 1)) return false;
  if (alu.swizzle(0) != Swizzle::identity().first(inner.num_components())) return false;
  replace_by_components(alu, AluSrc::of(inner, 0));
  return true;
}

// Computes each distinct component once.
bool Sweep::merge_equal_lanes(Instr& alu) {
  const unsigned count = alu.num_components();
  const Swizzle identity = Swizzle::identity().first(count);
  for (unsigned i = 0; i < alu.num_srcs; ++i) {
    if (alu.swizzle(i) == identity && !is_constant(alu.src(i))) return false;
  }
  if (!is_lanewise(alu)) return false;
  Swizzle kept;
  Swizzle places;
  unsigned distinct = 0;
  for (unsigned lane = 0; lane < count; ++lane) {
    unsigned place = 0;
    while (place < distinct && !lanes_are_equal(alu, kept[place], lane)) ++place;
    if (place == distinct) kept.set(distinct++, lane);
    places.set(lane, place);
  }
  if (distinct == count) return false;
  Instr* narrow = function_.copy_instr(alu);
  narrow->shape.components = distinct;
  for (unsigned i = 0; i < alu.num_srcs; ++i) narrow->payload()[i] = compose(alu.swizzle(i), kept, distinct).nibbles;
  replace_by_components(alu, {add(builder(alu).insert(narrow)), places, count});
  return true;
}

void Sweep::fold(Instr& alu) {
  std::array<const uint64_t*, kMaxComponents> srcs;
  for (unsigned i = 0; i < alu.num_srcs; ++i) srcs[i] = alu.src(i)->payload().data();
  Components result;
  if (alu.op == Op::mov) {
    for (unsigned i = 0; i < alu.num_components(); ++i) result[i] = srcs[0][alu.swizzle(0)[i]];
  } else {
    evaluate(alu, std::span(srcs).first(alu.num_srcs), result.data());
  }
  replace(alu, add_constant(alu.shape, result));
}

bool Sweep::apply_rule(Instr& alu) {
  Match match;
  const Rule* rule = find_rule(alu, match);
  if (!rule) return false;
  const Term* term = &kTerms[rule->replacement];
  replace_by_components(alu, instantiate(alu, term, match));
  return true;
}

// Emits the term and moves past it. The recursion is as deep as a rule.
AluSrc Sweep::instantiate(Instr& root, const Term*& term, const Match& match) {
  const Term& self = *term++;
  const unsigned count = root.num_components();
  const unsigned bits = std::has_single_bit(self.sizes) ? self.sizes : match.sizes[self.size_class];
  if (self.kind == TermKind::variable) return match.variables[self.index];
  if (self.kind == TermKind::literal) return {add_splat(bits, literal_bits(self, bits)), Swizzle{}, count};

  std::array<AluSrc, kMaxRuleSrcs> srcs;
  const unsigned num_srcs = op_info(self.op).num_srcs;
  for (unsigned i = 0; i < num_srcs; ++i) srcs[i] = instantiate(root, term, match);
  Builder b = builder(root);
  b.flags = match.flags;
  return add(b.alu(self.op, std::span(srcs).first(num_srcs), bits));
}

// A vec of one scalar is that scalar, which must not be visited twice: it would be shared with itself.
Def* Sweep::add_vec(Instr& user, std::span<const AluSrc> parts) {
  Def* value = builder(user).vec(parts);
  return value == parts[0].def ? resolve(value) : add(value);
}

void Sweep::replace_by_components(Instr& instr, AluSrc components) {
  Def* value = builder(instr).swizzle(components);
  replace(instr, value == components.def ? value : add(value));
}

}  // namespace spinir::nir::opt
