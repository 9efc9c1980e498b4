#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <unordered_map>

#include "nir/binary/bytes.h"
#include "nir/node_map.h"

namespace spinir::nir {

/// Numbers a shader's declarations from 1, in an order that depends on neither indices nor addresses; 0 is null.
/// The text and the binary form are both written from it, which is why they agree on what is the same shader.
class Numbering {
 public:
  Numbering(const Shader& shader, Arena& scratch);

  /// Equal types share a number, and so do equal closed constants.
  uint32_t of(Node node) const { return numbers_[node]; }
  uint32_t of(const Variable* variable) const { return number_in(variables_, variable); }
  uint32_t of(const Function* function) const { return number_in(functions_, function); }

  /// One node for each number. Each comes after its parts, and the open constants keep their order.
  std::span<const Node> nodes() const { return nodes_; }
  /// The binary form of each of nodes(), which is also what tells them apart.
  std::span<const std::span<const std::byte>> records() const { return records_; }

 private:
  template <class Item>
  static uint32_t number_in(std::span<uint32_t> numbers, const Item* item) {
    return item && item->index < numbers.size() ? numbers[item->index] : 0;
  }

  uint32_t add(Node node);
  void record(const Type& type);
  void record(const Constant& constant);
  void record(Number number);

  Arena& scratch_;
  std::span<uint32_t> variables_;
  std::span<uint32_t> functions_;
  NodeMap<uint32_t> numbers_;
  Vector<Node> nodes_;
  Vector<std::span<const std::byte>> records_;
  std::pmr::unordered_map<std::string_view, uint32_t> by_record_;
  ByteWriter record_;
};

void put_decorations(ByteWriter& out, const Decorations& decorations);

/// Numbers the defs and the blocks of a function from 0, in program order.
class BodyNumbering {
 public:
  static constexpr uint32_t kNone = UINT32_MAX;

  BodyNumbering(const Function& function, Arena& scratch);

  /// kNone for what is not in the function, as only happens in an invalid one.
  uint32_t of(const Def* def) const { return def && def->index < defs_.size() ? defs_[def->index] - 1 : kNone; }
  uint32_t of(const Block* block) const { return blocks_[block->index]; }

  /// The places of a block's predecessors, sorted into program order.
  std::span<const uint32_t> sorted_slots(const Block& block) const;
  /// By arm, then by value.
  std::span<const SwitchCase> sorted_cases(const Construct& construct) const;

 private:
  Arena& scratch_;
  std::span<uint32_t> defs_;
  std::span<uint32_t> blocks_;
};

}  // namespace spinir::nir
