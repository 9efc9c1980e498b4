#pragma once

#include "pipe/graph/frame.h"

namespace spinir::pipe::graph {

/// Adds each active invocation's `amount` to a counter with one atomic, and gives each what an atomic of its own could
/// have returned. `bits` has all that may be set in an amount.
Var add_for_subgroup(Def* counter, nir::Scope scope, const Var& amount, uint64_t bits);

/// Room for payloads in one of some neighbouring queues.
struct Request {
  nir::graph::NodeRange queues;
  Var queue;
  Var count;
  uint32_t count_bits;  ///< All that may be set in the count.
  bool is_for_workgroup;
};

/// Emits what the invocations of a workgroup do together. An atomic on a queue's counter is slow, since every
/// workgroup uses the same one, so a workgroup makes one for each queue that it adds to.
class Teamwork {
 public:
  /// `invocations` is the size of the node's own workgroup, and `most_queues` that of the widest request.
  Teamwork(const Frame& frame, uint32_t invocations, uint32_t most_queues)
      : frame_(frame), invocations_(invocations), most_queues_(most_queues) {}

  /// The place in its queue of the first payload.
  Var reserve(const Request& request);
  /// The value of the first invocation.
  Var broadcast(const Var& value);
  /// Has the first invocation emit `compute()`, and gives all the result.
  Var from_leader(Builder& b, const std::function<Var()>& compute);
  /// Shares out the numbers below `count` among the invocations.
  void for_each(const Var& count, const std::function<void(const Var&)>& body) const;
  /// A barrier after which each invocation sees the payloads that any has written.
  void share_payloads(Builder& b, nir::Scope scope) const;

 private:
  Def* counter(const Var& queue) const;
  Def* shared_word(const Var& index);
  Var load_shared(const Var& index);
  void store_shared(const Var& index, const Var& value);
  void meet(Builder& b) const;
  Var add_if_any(const Var& queue, const Var& count) const;
  Var reserve_by_subgroup(const Request& request) const;
  Var reserve_by_workgroup(const Request& request);

  const Frame& frame_;
  uint32_t invocations_;
  uint32_t most_queues_;
  /// A word to broadcast, then a tally for each queue, then the start of the workgroup's room in each.
  nir::Variable* shared_ = nullptr;
};

}  // namespace spinir::pipe::graph
