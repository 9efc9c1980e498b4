#pragma once

#include <cstdint>
#include <span>

#include "spinir/nir/shader.h"

namespace spinir::nir {

/// A type or a constant. Together they form one graph without cycles, since each can be a part of the other.
struct Node {
  Node() = default;
  Node(const Type* node) : type(node) {}          // NOLINT
  Node(const Constant* node) : constant(node) {}  // NOLINT

  const void* address() const { return type ? static_cast<const void*>(type) : constant; }
  size_t num_parts() const {
    return type ? 3 + 2 * type->members.size() + type->attributes.size() : 2 + constant->elements.size();
  }
  /// A node that this one points at. Some parts are null.
  Node part(size_t i) const {
    if (constant) return i >= 2 ? Node(constant->elements[i - 2]) : Node(i == 0 ? constant->type : constant->operand);
    if (i < 3) return i == 0 ? Node(type->element) : Node(i == 1 ? type->length.open : type->stride.open);
    i -= 3;
    if (i / 2 >= type->members.size()) return type->attributes[i - 2 * type->members.size()].value;
    return i % 2 == 0 ? Node(type->members[i / 2].type) : Node(type->members[i / 2].offset.open);
  }

  const Type* type = nullptr;
  const Constant* constant = nullptr;
};

/// A value for each node, made once and after those of its parts, without recursion. Null has the empty value.
template <class Value>
class NodeMap {
 public:
  explicit NodeMap(Arena& arena) : arena_(arena), slots_(arena.array<Slot>(64)), stack_(&arena) {}

  /// The empty value if the node has none yet.
  Value operator[](Node node) const { return slot(node.address()).value; }

  /// Calls `make(Node) -> Value` for all that `root` reaches and that is new. `make` must not call get().
  template <class Make>
  Value get(Node root, const Make& make) {
    push_if_new(root);
    while (!stack_.empty()) {
      Frame& top = stack_.back();
      if (top.next_part < top.node.num_parts()) {
        push_if_new(top.node.part(top.next_part++));
      } else {
        insert(top.node.address(), make(top.node));
        stack_.pop_back();
      }
    }
    return (*this)[root];
  }

 private:
  struct Slot {
    const void* key;
    Value value;
  };
  struct Frame {
    Node node;
    size_t next_part;
  };

  Slot& slot(const void* key) const {
    size_t at = reinterpret_cast<uintptr_t>(key) * uint64_t{0x9e3779b97f4a7c15} >> 32;
    for (;; ++at) {
      Slot& candidate = slots_[at & (slots_.size() - 1)];
      if (candidate.key == key || !candidate.key) return candidate;
    }
  }

  void push_if_new(Node node) {
    if (node.address() && !slot(node.address()).key) stack_.push_back({node, 0});
  }

  void insert(const void* key, Value value) {
    slot(key) = {key, value};
    if (++count_ * 2 <= slots_.size()) return;
    for (const Slot& old : std::exchange(slots_, arena_.array<Slot>(slots_.size() * 4))) {
      if (old.key) slot(old.key) = old;
    }
  }

  Arena& arena_;
  std::span<Slot> slots_;
  Vector<Frame> stack_;
  size_t count_ = 0;
};

/// Calls `visit` with each ref of an instruction, as a pointer to a type, variable, function or constant.
template <class Visit>
void for_each_ref(const Instr& instr, const Visit& visit) {
  const OpInfo& info = instr.info();
  for (unsigned i = 0; i < info.num_refs; ++i) {
    void* ref = instr.refs()[i];
    switch (info.refs[i]) {
      case RefKind::type: visit(static_cast<const Type*>(ref)); break;
      case RefKind::variable: visit(static_cast<Variable*>(ref)); break;
      case RefKind::callee: visit(static_cast<Function*>(ref)); break;
      case RefKind::constant: visit(static_cast<const Constant*>(ref)); break;
    }
  }
}

/// Calls `visit(Node)` for each mention of a type or constant by a variable, function or entry point. Some are null.
template <class Visit>
void for_each_root(const Shader& shader, const Visit& visit) {
  const auto visit_variables = [&](std::span<Variable* const> variables) {
    for (const Variable* variable : variables) {
      visit(variable->type);
      visit(variable->initializer);
    }
  };
  visit_variables(shader.variables);
  for (const EntryPoint* entry : shader.entry_points) {
    for (const ModeSetting& setting : entry->modes) {
      for (const Constant* operand : setting.operands) visit(operand);
    }
  }
  for (const Function* function : shader.functions) {
    visit(function->return_type);
    for (const Param& param : function->params) visit(param.type);
    visit_variables(function->locals);
    for (const Block& block : function->blocks()) {
      for (const Instr& instr : block.instrs()) {
        for_each_ref(instr, [&]<class Ref>(Ref* ref) {
          if constexpr (std::is_const_v<Ref>) visit(ref);
        });
      }
    }
  }
}

}  // namespace spinir::nir
