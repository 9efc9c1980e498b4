#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "spinir/nir/instr.h"

namespace spinir::nir {

struct Block;
struct Construct;

/// Walks a linked list. The current node may be removed, and nodes added after it are skipped.
template <class Node, Node* Node::* kStep>
class ListRange {
 public:
  class Iterator {
   public:
    explicit Iterator(Node* node) : node_(node), ahead_(node ? node->*kStep : nullptr) {}
    Node& operator*() const { return *node_; }
    Iterator& operator++() { return *this = Iterator(ahead_); }
    bool operator==(std::nullptr_t) const { return !node_; }

   private:
    Node* node_;
    Node* ahead_;
  };

  explicit ListRange(Node* first) : first_(first) {}
  Iterator begin() const { return Iterator(first_); }
  std::nullptr_t end() const { return nullptr; }

 private:
  Node* first_;
};

/// A straight run of instructions, phis first, and the way out of it.
///
/// The blocks of a function form one list in program order, and constructs lay a tree over that list, so no walk needs
/// recursion. Each arm of a construct is a stretch of the list: a block, then any number of (construct, merge block).
/// Every exit but `enter` ends its arm:
///
///   enter        into `target`; `operand` is an if's condition or a switch's selector
///   fall         off the arm: to the merge; in a loop, from the body to the continue arm and from there to the header
///   break        to the merge of `target`, which is any enclosing construct
///   continue     to the continue arm of `target`, which is any loop whose body encloses the block
///   return       from the function, with `operand` if it has a result
///   unreachable  nowhere; it also follows an intrinsic that ends the invocation
///
/// No edge is critical, and a loop's header has its entry as first predecessor and at most one more. A block without
/// predecessors, other than the function's first, is empty and exits `unreachable`.
struct Block {
  auto instrs() const { return ListRange<Instr, &Instr::next>(first); }
  auto instrs_reversed() const { return ListRange<Instr, &Instr::prev>(last); }
  /// In the order of the sources of the block's phis.
  std::span<Block*> preds() const { return {pred_list, num_preds}; }
  bool is_reachable() const { return num_preds != 0 || !prev; }
  /// Where a fall, break or continue leads; otherwise null.
  Block* successor() const;
  /// The innermost loop around the block, or null.
  Construct* loop() const;
  bool is_loop_header() const;

  /// Links `instr` ahead of `before`, or at the end if that is null.
  void insert(Instr* instr, Instr* before = nullptr) {
    Instr*& link_back = before ? before->prev : last;
    instr->prev = link_back;
    instr->next = before;
    (link_back ? link_back->next : first) = instr;
    link_back = instr;
  }

  void remove(Instr* instr) {
    (instr->prev ? instr->prev->next : first) = instr->next;
    (instr->next ? instr->next->prev : last) = instr->prev;
  }

  /// Removes `instr` and leaves it as an alias of `def`.
  void replace(Instr* instr, Def* def) {
    remove(instr);
    instr->alias(def);
  }

  Instr* first = nullptr;
  Instr* last = nullptr;
  Block* next = nullptr;
  Block* prev = nullptr;
  Construct* parent = nullptr;  ///< Null at the top level of the function.
  Construct* target = nullptr;
  Def* operand = nullptr;
  std::array<Block*, 2> two_preds{};
  Block** pred_list = two_preds.data();
  uint32_t num_preds = 0;
  uint32_t slot = 0;   ///< This block's place among the predecessors of its successor().
  uint32_t arm = 0;    ///< Of `parent`.
  uint32_t index = 0;  ///< Unique and below Function::num_blocks; in program order after renumber_blocks().
  Exit exit = Exit::open;
};

struct SwitchCase {
  uint64_t value;  ///< Zero-extended, and distinct from the others.
  uint32_t arm;
};

/// An if (arms: then, else), a loop (body, continue), a switch (the last arm is the default; none falls into the next)
/// or a scope (one arm). Invocations that entered together meet again at the merge, and at a loop's continue arm.
struct Construct {
  bool is(ConstructKind other) const { return kind == other; }
  /// The last block of an arm.
  Block* arm_end(uint32_t arm) const { return (arm + 1 < arms.size() ? arms[arm + 1] : merge)->prev; }
  /// The construct around this one, or null.
  Construct* parent() const { return head->parent; }

  ConstructKind kind{};
  Control control{};
  Block* head = nullptr;      ///< The block before, which enters.
  Block* merge = nullptr;     ///< The block after.
  Construct* loop = nullptr;  ///< The innermost loop around the arms; for a loop, itself.
  std::span<Block*> arms;     ///< The first block of each.
  std::span<SwitchCase> cases;
  std::span<const uint32_t> control_values;  ///< One for each bit of `control` that has a value, lowest first.
};

inline Block* Block::successor() const {
  if (exit == Exit::break_) return target->merge;
  if (exit == Exit::continue_) return target->arms[1];
  if (exit != Exit::fall) return nullptr;
  return parent->is(ConstructKind::loop) ? parent->arms[1 - arm] : parent->merge;
}

inline Construct* Block::loop() const { return parent ? parent->loop : nullptr; }

inline bool Block::is_loop_header() const {
  return parent && parent->is(ConstructKind::loop) && parent->arms[0] == this;
}

}  // namespace spinir::nir
