// Cycles, each bounded by a counter that nothing else writes.
#include <algorithm>
#include <bit>

#include "random/generator.h"

namespace spinir::test::random {
namespace {

constexpr uint32_t kMaxRepeats = 40;

using Successors = std::vector<std::vector<uint32_t>>;

/// Node 0 is the way in and the last node the way out. Each has an edge from an earlier node, and its first edge leads
/// to a later one. The other edges go anywhere, so cycles often have several entries.
Successors plan_graph(Rng& rng) {
  Successors successors(rng.between(3, 8));
  const uint32_t last = successors.size() - 1;
  for (uint32_t node = 1; node <= last; ++node) successors[rng.one_in(2) ? node - 1 : rng.below(node)].push_back(node);
  for (uint32_t node = 0; node < last; ++node) {
    std::vector<uint32_t>& targets = successors[node];
    if (targets.empty()) targets.push_back(node + 1 + rng.below(last - node));
    const uint32_t extra = rng.below(last + 1);
    if (!rng.one_in(4) && std::ranges::count(targets, extra) == 0) targets.push_back(extra);
  }
  return successors;
}

/// The immediate dominator of each node but the first. It is always an earlier node.
std::vector<uint32_t> dominators_of(const Successors& successors) {
  std::vector<uint32_t> sets(successors.size(), UINT32_MAX);
  sets[0] = 1;
  for (size_t round = 0; round < sets.size(); ++round) {
    for (size_t node = 0; node < sets.size(); ++node) {
      for (const uint32_t target : successors[node]) sets[target] &= sets[node] | 1U << target;
    }
  }
  for (size_t node = 1; node < sets.size(); ++node) sets[node] = std::bit_width(sets[node] & ~(1U << node)) - 1;
  return sets;
}

}  // namespace

Counter Generator::plan_counter(bool runs_once, bool is_uniform) {
  struct Test {
    Op holds, fails;
    int slack;  // From the counter's last value to the bound.
  };
  const Type* type = rng_.one_in(4) ? some_integer() : uint_;
  const int step = rng_.pick({1, 1, 1, 2, 3, -1, -2});
  const int first = rng_.pick({0, 0, 1, 10, -3});
  const int steps = rng_.between(runs_once ? 1 : 0, 4);
  const bool is_computed = !is_uniform && steps <= 1 && !rng_.one_in(4);
  const bool is_signed = first < 0 || step < 0 || steps == 0 || rng_.one_in(2);
  const Test test =
      rng_.one_in(5) ? Test{Op::INotEqual, Op::IEqual, 0}
      : !is_signed
          ? rng_.pick<Test>({{Op::ULessThan, Op::UGreaterThanEqual, 0}, {Op::ULessThanEqual, Op::UGreaterThan, -1}})
      : step > 0
          ? rng_.pick<Test>({{Op::SLessThan, Op::SGreaterThanEqual, 0}, {Op::SLessThanEqual, Op::SGreaterThan, -1}})
          : rng_.pick<Test>({{Op::SGreaterThan, Op::SLessThanEqual, 0}, {Op::SGreaterThanEqual, Op::SLessThan, 1}});
  Counter counter = {type,
                     splat(type, step),
                     splat(type, first),
                     splat(type, first + steps * step + test.slack),
                     test.holds,
                     test.fails,
                     static_cast<uint32_t>(std::max(steps + (is_computed ? 3 : 0), 1))};
  if (is_computed) {
    const Value more = compute(Op::IMul, type, {resize({index_below(4), uint_}, type).id, counter.step});
    counter.end = compute(Op::IAdd, type, {counter.end, more.id}).id;
  }
  if (rng_.one_in(2)) write(counter.variable.emplace(local(type)), counter.first);
  return counter;
}

// The caller has linked both targets.
void Generator::test_counter(const Counter& counter, Id current, Block* again, Block* done, const Words& merge) {
  const bool is_negated = rng_.one_in(3);
  const Id condition = emit(is_negated ? counter.negation : counter.test, types_.boolean()->id, {current, counter.end});
  if (is_negated) std::swap(again, done);
  declare_loop(merge);
  emit(Op::BranchConditional, {condition, again->label, done->label});
}

void Generator::declare_loop(const Words& merge) {
  if (!merge.empty() && !is_kernel()) emit(Op::LoopMerge, merge);
}

// The test is in the header, in the block after it, or at the end of the continue construct.
void Generator::counted_loop(bool has_barriers) {
  if (body_.repeats > kMaxRepeats) return if_();
  const bool tests_last = rng_.one_in(3);
  const Counter counter = plan_counter(tests_last, has_barriers);
  const Type* type = counter.type;
  Block* header = new_block(2);
  Block* inside = new_block();
  Block* latch = new_block(1);
  Block* merge = new_block(2);
  Words declaration = {merge->label, latch->label, rng_.pick({0U, 0U, 0U, 1U, 2U})};
  Phi phi = {{writer_.new_id(), type}, {counter.first, body_.block->label}};
  const auto current = [&] { return counter.variable ? read(*counter.variable).id : keep(phi.value).id; };
  const uint32_t repeats = std::exchange(body_.repeats, body_.repeats * counter.max_steps);
  const std::vector<Block*> outer = body_.exits;

  jump(header);
  open(header);
  if (tests_last || rng_.one_in(2)) {
    Block* next = tests_last ? inside : new_block();
    link(next);
    declare_loop(std::exchange(declaration, {}));
    emit(Op::Branch, {next->label});
    if (!tests_last) open(next);
  }
  if (!tests_last) {
    link(merge);
    link(inside);
    test_counter(counter, current(), inside, merge, declaration);
  }

  // A kernel can also jump to the exits of outer constructs. No invocation may jump past a barrier.
  if (!is_kernel()) body_.exits.clear();
  if (!has_barriers) body_.exits.insert(body_.exits.end(), {merge, latch});
  open(inside);
  resize({current(), type}, uint_);
  statements(4);
  if (has_barriers) exchange();
  end_arm(latch, !has_barriers && !tests_last && rng_.one_in(4));

  body_.exits.clear();
  const bool may_return = std::exchange(body_.may_return, false);
  const bool is_reached = latch->scope.has_value();
  if (is_reached || !is_kernel()) {
    open(latch);
    const Id next = is_reached ? advance(counter, phi.value) : counter.first;
    close_loop(counter, next, header, tests_last ? merge : nullptr, is_reached);
    phi.incoming.insert(phi.incoming.end(), {next, body_.block->label});
  }
  if (!counter.variable) header->phis.push_back(phi);
  body_.may_return = may_return;
  body_.exits = outer;
  body_.repeats = repeats;
  open(merge);
  observe_phis();
}

// The work of a continue construct. Returns the counter's next value.
Id Generator::advance(const Counter& counter, Value phi) {
  observe_phis();
  const bool was_continuing = std::exchange(body_.is_continuing, true);
  if (rng_.one_in(3)) statements(2);
  body_.is_continuing = was_continuing;
  const Id next =
      compute(Op::IAdd, counter.type, {(counter.variable ? read(*counter.variable) : phi).id, counter.step}).id;
  if (counter.variable) write(*counter.variable, next);
  return next;
}

void Generator::close_loop(const Counter& counter, Id next, Block* header, Block* merge, bool is_reached) {
  if (!is_reached) {
    for (Phi& phi : header->phis) phi.incoming = phi.incoming + Words{constant(phi.value.type).id, body_.block->label};
    return emit(Op::Branch, {header->label});
  }
  if (!merge) return jump(header);
  link(header);
  link(merge);
  test_counter(counter, next, header, merge, {});
}

// Each edge that leads back burns fuel, and once that is gone every node takes its first edge.
void Generator::graph() {
  if (!is_kernel() || body_.repeats > kMaxRepeats) return rng_.one_in(2) ? if_() : loop();
  const Successors successors = plan_graph(rng_);
  const std::vector<uint32_t> dominators = dominators_of(successors);
  const uint32_t turns = rng_.between(2, 5);
  const Place fuel = local(uint_);
  write(fuel, number(turns));
  const uint32_t repeats = std::exchange(body_.repeats, body_.repeats * turns);
  std::vector<Block*> blocks(successors.size());
  std::vector<Scope> scopes(successors.size());
  for (Block*& block : blocks) block = new_block(1);
  jump(blocks[0]);

  for (uint32_t node = 0;; ++node) {
    if (node > 0) blocks[node]->scope = scopes[dominators[node]];
    open(blocks[node]);
    observe_phis();
    const std::vector<uint32_t>& targets = successors[node];
    if (targets.empty()) break;
    observe({number(node), uint_});
    statements(1);
    Id choice = targets.size() > 1 ? index_below(targets.size()) : 0;
    if (targets.back() <= node) {
      const Id left = emit(Op::ISub, uint_->id, {read(fuel).id, number(1)});
      write(fuel, left);
      const Id lasts = emit(Op::SGreaterThan, types_.boolean()->id, {left, number(0)});
      choice = emit(Op::Select, uint_->id, {lasts, choice, number(0)});
    }
    std::vector<Block*> next;
    for (const uint32_t target : targets) next.push_back(blocks[target]);
    dispatch(choice, next);
    scopes[node] = body_.scope;
  }
  body_.repeats = repeats;
}

// Goes to the target with the index `choice`.
void Generator::dispatch(Id choice, const std::vector<Block*>& targets) {
  if (targets.size() == 1) return jump(targets[0]);
  if (targets.size() == 2)
    return branch(emit(Op::IEqual, types_.boolean()->id, {choice, number(0)}), targets[0], targets[1]);
  Words operands = {choice, targets[0]->label};
  for (uint32_t i = 1; i < targets.size(); ++i) operands.insert(operands.end(), {i, targets[i]->label});
  for (Block* target : targets) link(target);
  emit(Op::Switch, operands);
}

}  // namespace spinir::test::random
