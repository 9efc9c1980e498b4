// Blocks, ifs, switches and jumps. A statement always leaves a block open; only leave() does not.
#include <algorithm>

#include "random/generator.h"

namespace spinir::test::random {
namespace {

constexpr uint32_t kMaxNesting = 4;

template <class Item, class Key>
void keep_common_start(std::vector<Item>& items, const std::vector<Item>& others, Key Item::* key) {
  items.erase(std::ranges::mismatch(items, others, {}, key, key).in1, items.end());
}

}  // namespace

Block* Generator::new_block(uint32_t max_phis) {
  Block& block = body_.blocks.emplace_back(Block{writer_.new_id()});
  for (uint32_t count = rng_.below(max_phis + 1); count > 0; --count) {
    const Type* type = rng_.one_in(4) ? some_type() : some_basic_type();
    block.phis.push_back({{writer_.new_id(), type, tame_range(type->bits)}});
  }
  return &block;
}

// Records an edge from the current block, and computes what it gives to the phis.
void Generator::link(Block* target) {
  ++depth_;
  for (Phi& phi : target->phis) {
    const Id id = operand(phi.value.type);
    phi.incoming.insert(phi.incoming.end(), {id, body_.block->label});
  }
  --depth_;
  if (!target->scope) target->scope = body_.scope;
  keep_common_start(target->scope->values, body_.scope.values, &Value::id);
  keep_common_start(target->scope->places, body_.scope.places, &Place::pointer);
}

void Generator::jump(Block* target) {
  link(target);
  emit(Op::Branch, {target->label});
}

void Generator::open(Block* block) {
  body_.order.push_back(body_.block = block);
  if (!block->scope) block->phis.clear();
  body_.scope = block->scope.value_or(Scope{});
  for (const Phi& phi : block->phis) keep(phi.value);
}

void Generator::observe_phis() {
  for (const Phi& phi : body_.block->phis) {
    if (!rng_.one_in(4)) observe(phi.value);
  }
}

void Generator::branch(Id condition, Block* taken, Block* other, Block* merge) {
  link(taken);
  link(other);
  if (merge && !is_kernel()) emit(Op::SelectionMerge, {merge->label, rng_.pick({0U, 0U, 0U, 1U, 2U})});
  emit(Op::BranchConditional, {condition, taken->label, other->label});
}

void Generator::statements(uint32_t most) {
  struct Statement {
    uint32_t weight;
    void (Generator::*write)();
  };
  static constexpr Statement kSimple[] = {{10, &Generator::store},         {8, &Generator::observe_something},
                                          {3, &Generator::copy},           {2, &Generator::declare_local},
                                          {3, &Generator::derive_pointer}, {5, &Generator::call},
                                          {2, &Generator::own_atomic},     {2, &Generator::count}};
  static constexpr Statement kCompound[] = {{6, &Generator::if_},
                                            {4, &Generator::loop},
                                            {2, &Generator::switch_},
                                            {3, &Generator::conditional_exit},
                                            {3, &Generator::graph}};
  for (uint32_t count = rng_.below(most + 1); count > 0; --count) {
    const bool is_compound = --body_.statements > 0 && body_.nesting < kMaxNesting && rng_.below(5) < 2;
    body_.function.cost += body_.repeats;
    ++body_.nesting;
    (this->*(is_compound ? rng_.weighted(kCompound) : rng_.weighted(kSimple)).write)();
    --body_.nesting;
  }
}

void Generator::observe_something() { observe(value(rng_.one_in(4) ? some_type() : some_basic_type())); }

void Generator::leave() {
  if (body_.nesting < kMaxNesting && rng_.one_in(6) && (is_kernel() || !body_.is_continuing)) {
    const std::array blocks = {new_block(), new_block(), new_block()};
    branch(operand(types_.boolean()), blocks[0], blocks[1], blocks[2]);
    ++body_.nesting;
    for (Block* arm : {blocks[0], blocks[1]}) {
      open(arm);
      statements(1);
      leave();
    }
    --body_.nesting;
    if (is_kernel()) return;
    open(blocks[2]);
    return emit(Op::Unreachable, {});
  }
  if (body_.exits.empty() || (body_.may_return && rng_.one_in(6))) return return_();
  jump(rng_.pick(body_.exits));
}

void Generator::end_arm(Block* next, bool may_leave) {
  // An early return from the entry point hides the rest of it, so those are rare.
  const uint32_t rarity = body_.exits.empty() && body_.is_entry_point ? 12 : 3;
  if (may_leave && (body_.may_return || !body_.exits.empty()) && rng_.one_in(rarity)) return leave();
  jump(next);
}

void Generator::conditional_exit() {
  if (body_.exits.empty()) return if_();
  Block* exit = rng_.pick(body_.exits);
  Block* next = new_block();
  const Id condition = operand(types_.boolean());
  Block* merge = rng_.one_in(2) ? next : nullptr;
  if (rng_.one_in(2))
    branch(condition, exit, next, merge);
  else
    branch(condition, next, exit, merge);
  open(next);
}

void Generator::if_() {
  Block* merge = new_block(2);
  std::array arms = {new_block(), rng_.one_in(2) ? new_block() : merge};
  const Block* leaver = arms[rng_.below(2)];
  if (rng_.one_in(4)) std::swap(arms[0], arms[1]);
  branch(operand(types_.boolean()), arms[0], arms[1], merge);
  for (Block* arm : arms) {
    if (arm == merge) continue;
    open(arm);
    statements(3);
    end_arm(merge, arm == leaver);
  }
  open(merge);
  observe_phis();
}

void Generator::switch_() {
  Block* merge = new_block(2);
  std::vector<Block*> cases(rng_.between(1, 5));
  for (Block*& block : cases) block = new_block(1);
  const Block* fallback = rng_.one_in(3) ? merge : rng_.pick(cases);
  const Type* type = some_integer();
  const Id selector = compute(Op::BitwiseAnd, type, {operand(type), splat(type, 7)}).id;

  // A case is listed right before the one that it may fall into.
  Words operands = {selector, fallback->label};
  uint64_t next = rng_.below(11);
  const auto list = [&](const Block* target) {
    operands = operands + literal(next, type->bits) + Words{target->label};
    next = (next + 3) % 11;
  };
  for (Block* block : cases) {
    link(block);
    for (uint32_t count = rng_.between(block == fallback ? 0 : 1, 2); count > 0; --count) list(block);
  }
  const bool lists_merge = rng_.one_in(4);
  if (lists_merge) list(merge);
  if (lists_merge || fallback == merge) link(merge);
  if (!is_kernel()) emit(Op::SelectionMerge, {merge->label, 0});
  emit(Op::Switch, operands);

  // A shader can break from the innermost switch alone.
  const std::vector<Block*> outer = body_.exits;
  merge->ends_switch = true;
  if (!is_kernel()) std::erase_if(body_.exits, [](const Block* exit) { return exit->ends_switch; });
  body_.exits.push_back(merge);
  for (size_t i = 0; i < cases.size(); ++i) {
    const bool is_last = i + 1 == cases.size();
    open(cases[i]);
    observe_phis();
    statements(2);
    end_arm(!is_last && rng_.one_in(3) ? cases[i + 1] : merge, !is_last);
  }
  body_.exits = outer;
  open(merge);
  observe_phis();
}

}  // namespace spinir::test::random
