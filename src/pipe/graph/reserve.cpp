#include "pipe/graph/reserve.h"

#include <bit>

namespace spinir::pipe::graph {
namespace {

using nir::Scope;
using nir::Semantics;

/// Up to this size, a workgroup is usually a single subgroup.
constexpr uint32_t kSmallWorkgroup = 32;
/// Past this many ballots, a scan is cheaper.
constexpr int kMostBallots = 3;
constexpr uint32_t kFirstTally = 1;

Var atomic_add(Def* counter, Scope scope, const Var& amount) {
  Builder& b = amount.builder();
  return {b, b.deref_atomic(counter, amount.def(), {.atomic_op = nir::AtomicOp::iadd, .memory_scope = scope})};
}

/// `compute()` where the condition holds, and otherwise zero.
template <class Compute>
Var if_else_zero(const Var& condition, unsigned bits, const Compute& compute) {
  Builder& b = condition.builder();
  Def* zero = b.imm(bits, 0);
  push_if(condition);
  Def* value = compute().def();
  b.pop();
  return {b, b.if_phi(value, zero)};
}

struct Sums {
  Var before;
  Var total;
};

Sums sum_over_subgroup(const Var& amount, uint64_t bits) {
  Builder& b = amount.builder();
  if (std::popcount(bits) > kMostBallots) {
    const Var before(b, b.exclusive_scan(amount.def(), {nir::Op::iadd, Scope::subgroup}));
    return {before, {b, b.reduce(amount.def(), {nir::Op::iadd, Scope::subgroup, 0})}};
  }
  const Var zero = number(b, 0);
  Sums sums{zero, zero};
  for (; bits != 0; bits &= bits - 1) {
    const int bit = std::countr_zero(bits);
    Def* ballot = b.ballot(Var(ine(amount & (1U << bit), 0)).def());
    sums.before = iadd(sums.before, ishl(Var(b, b.ballot_bit_count_exclusive(ballot)), bit));
    sums.total = iadd(sums.total, ishl(Var(b, b.ballot_bit_count_reduce(ballot)), bit));
  }
  return sums;
}

}  // namespace

Var add_for_subgroup(Def* counter, Scope scope, const Var& amount, uint64_t bits) {
  Builder& b = amount.builder();
  const Sums sums = sum_over_subgroup(amount, bits);
  const Var is_first(b, b.elect());
  const Var start = if_else_zero(is_first & ine(sums.total, 0), amount.bits(),
                                 [&] { return atomic_add(counter, scope, sums.total); });
  return iadd(Var(b, b.read_first_invocation(start.def())), sums.before);
}

Def* Teamwork::counter(const Var& queue) const { return word_at(frame_.record(queue), offsetof(QueueRecord, filled)); }

Def* Teamwork::shared_word(const Var& index) {
  Builder& b = index.builder();
  if (!shared_) {
    const nir::Type* words =
        b.shader().types.array(nir::scalar_type(nir::BaseType::uint32), {kFirstTally + 2 * most_queues_});
    shared_ = b.shader().add_variable(nir::Mode::shared, words, "graph");
  }
  Def* element = index.def();
  return b.deref_array(b.deref_var(shared_), element);
}

Var Teamwork::load_shared(const Var& index) {
  Builder& b = index.builder();
  return {b, b.deref_atomic_load(32, shared_word(index), {.memory_scope = Scope::workgroup})};
}

void Teamwork::store_shared(const Var& index, const Var& value) {
  Def* word = shared_word(index);
  index.builder().deref_atomic_store(word, value.def(), {.memory_scope = Scope::workgroup});
}

// A barrier that orders shared memory would hide the node's own races from a device that looks for them. Such a device
// keeps atomics in order by itself.
void Teamwork::meet(Builder& b) const {
  if (frame_.program.checks) {
    b.barrier({Scope::workgroup, Scope::none, Semantics::none});
  } else {
    b.barrier({Scope::workgroup, Scope::workgroup, Semantics::acquire | Semantics::release | Semantics::shared});
  }
}

void Teamwork::share_payloads(Builder& b, Scope scope) const {
  Semantics semantics = Semantics::acquire | Semantics::release | Semantics::buffer;
  if (b.shader().vulkan_memory_model) semantics |= Semantics::make_available | Semantics::make_visible;
  b.barrier({Scope::workgroup, scope, semantics});
}

Var Teamwork::from_leader(Builder& b, const std::function<Var()>& compute) {
  if (invocations_ == 1) return compute();
  const Var zero = number(b, 0);
  push_if(ieq(frame_.invocation(b), 0));
  store_shared(zero, compute());
  b.pop();
  meet(b);
  const Var result = load_shared(zero);
  meet(b);
  return result;
}

Var Teamwork::broadcast(const Var& value) {
  return from_leader(value.builder(), [&] { return value; });
}

void Teamwork::for_each(const Var& count, const std::function<void(const Var&)>& body) const {
  Builder& b = count.builder();
  const Var own = frame_.invocation(b);
  const auto take_turn = [&](const Var& item) {
    push_if(ult(item, count));
    body(item);
    b.pop();
  };
  if (count.def()->as_constant().value_or(UINT64_MAX) <= invocations_) return take_turn(own);
  b.for_range(Var(udiv(iadd(count, invocations_ - 1), invocations_)).def(),
              [&](Def* turn) { take_turn(iadd(imul(Var(b, turn), invocations_), own)); });
}

Var Teamwork::add_if_any(const Var& queue, const Var& count) const {
  return if_else_zero(ine(count, 0), 32, [&] { return atomic_add(counter(queue), Scope::device, count); });
}

// Each turn serves the invocations that want the same queue as the first that is left.
Var Teamwork::reserve_by_subgroup(const Request& request) const {
  Builder& b = request.count.builder();
  const auto add = [&] {
    return add_for_subgroup(counter(request.queue), Scope::device, request.count, request.count_bits);
  };
  if (request.queues.size() == 1) return add();
  nir::Variable* result = b.function().add_local(nir::scalar_type(nir::BaseType::uint32));
  nir::Construct* loop = b.push_loop();
  push_if(ieq(request.queue, Var(b, b.read_first_invocation(request.queue.def()))));
  store(result, add());
  b.jump_break(loop);
  b.pop();
  b.pop();
  return load(b, result);
}

Var Teamwork::reserve_by_workgroup(const Request& request) {
  Builder& b = request.count.builder();
  const uint32_t first_start = kFirstTally + most_queues_;
  const Var width = number(b, request.queues.size());
  const Var own = isub(request.queue, request.queues.first);
  for_each(width, [&](const Var& i) {
    const Var zero = number(b, 0);
    store_shared(iadd(i, kFirstTally), zero);
  });
  meet(b);
  Def* tally = shared_word(iadd(own, kFirstTally));
  const Var before = request.queues.size() == 1
                         ? add_for_subgroup(tally, Scope::workgroup, request.count, request.count_bits)
                         : atomic_add(tally, Scope::workgroup, request.count);
  meet(b);
  for_each(width, [&](const Var& i) {
    const Var total = load_shared(iadd(i, kFirstTally));
    const Var start = add_if_any(iadd(i, request.queues.first), total);
    store_shared(iadd(i, first_start), start);
  });
  meet(b);
  return iadd(load_shared(iadd(own, first_start)), before);
}

Var Teamwork::reserve(const Request& request) {
  if (request.is_for_workgroup)
    return from_leader(request.count.builder(), [&] { return add_if_any(request.queue, request.count); });
  return invocations_ <= kSmallWorkgroup ? reserve_by_subgroup(request) : reserve_by_workgroup(request);
}

}  // namespace spinir::pipe::graph
