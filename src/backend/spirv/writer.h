#pragma once

#include <array>
#include <cassert>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <string_view>
#include <type_traits>
#include <vector>

#include "spinir/nir/enums.h"
#include "spinir/util/arena.h"
#include "spirv/grammar.h"

namespace spinir::nir {
struct Block;
class Dominance;
}  // namespace spinir::nir

namespace spinir::backend::spirv {

struct Inst;

/// An instruction stands for its own result. Numbers are given out last, to those that turn out to be needed.
using Id = Inst*;

/// An id or a literal word.
class Operand {
 public:
  Operand() = default;
  Operand(Id id) : bits_(reinterpret_cast<uintptr_t>(id)) {}  // NOLINT
  template <class T>
    requires std::is_integral_v<T> || std::is_enum_v<T>
  Operand(T literal) : bits_(uint64_t{static_cast<uint32_t>(literal)} << 1 | 1) {}  // NOLINT

  bool is_id() const { return (bits_ & 1) == 0; }
  Id id() const { return reinterpret_cast<Id>(bits_); }
  uint32_t literal() const { return bits_ >> 1; }
  uint64_t bits() const { return bits_; }
  bool operator==(const Operand&) const = default;

 private:
  uint64_t bits_;
};

/// The operands of a new instruction: its result type if it has one, and what follows the result. Braces are evaluated
/// from the left, so calls inside them emit in a fixed order.
struct Operands : std::span<const Operand> {
  using span::span;
  Operands(std::span<const Operand> all) : span(all) {}                                  // NOLINT
  Operands(std::initializer_list<Operand> list) : span(std::data(list), list.size()) {}  // NOLINT
};

/// Collects the operands of an instruction that has few.
class OperandList {
 public:
  OperandList() = default;
  OperandList(std::initializer_list<Operand> first) { add(first); }

  void add(Operand operand) {
    assert(size_ < items_.size());
    items_[size_++] = operand;
  }
  void add(Operands operands) {
    for (const Operand operand : operands) add(operand);
  }
  void add(std::initializer_list<Operand> operands) { add(Operands(operands)); }
  size_t size() const { return size_; }
  Operand& operator[](size_t i) { return items_[i]; }
  operator Operands() const { return std::span<const Operand>(items_.data(), size_); }  // NOLINT

 private:
  std::array<Operand, 20> items_;
  size_t size_ = 0;
};

/// The common decorations of results. Instructions that differ in them are kept apart.
enum class Trait : uint8_t { none = 0, relaxed_precision = 1, non_uniform = 2, no_contraction = 4 };
SPINIR_FLAGS(Trait)

/// The narrow scalars that a type holds, which a module may be allowed to store but not to compute with.
enum class Narrow : uint8_t { none = 0, int8 = 1, int16 = 2, float16 = 4 };
SPINIR_FLAGS(Narrow)

/// A SPIR-V instruction. Its operands follow it.
struct Inst {
  std::span<Operand> operands() const { return {reinterpret_cast<Operand*>(const_cast<Inst*>(this) + 1), size}; }
  Id arg(unsigned i) const { return operands()[i].id(); }
  uint32_t literal(unsigned i) const { return operands()[i].literal(); }
  bool is(spv::Op other) const { return op == other; }

  Inst* next = nullptr;
  Id type = nullptr;
  Inst* notes = nullptr;  ///< Names and decorations, the last one first. They are written if this is.
  union {
    const nir::Block* block = nullptr;  ///< Where shared code stands.
    const void* identity;               ///< Keeps a declaration apart from others with the same words.
  };
  uint32_t number = 0;  ///< The result id.
  uint32_t size = 0;
  uint32_t hash = 0;
  uint32_t line = 0;  ///< One more than an index into the writer's lines.
  spv::Op op{};
  Trait traits{};
  bool live = false;
  // These describe a type, and are copied to each value of it. Only scalars and vectors have a base and components.
  nir::BaseType base{};
  uint8_t components = 0;
  Narrow narrow{};
  uint8_t widest = 1;  ///< Of a type alone: the bytes of its widest scalar or pointer.
};

/// Instructions in order.
struct Section {
  void append(Inst* inst) { last = (last ? last->next : first) = inst; }

  Inst* first = nullptr;
  Inst* last = nullptr;
};

/// A module under construction. Equal declarations and equal computations are shared, and only what an effect depends
/// on is written. So a caller may emit what it turns out not to need, and look into an id to replace it by a better
/// one.
class Writer {
 public:
  explicit Writer(Arena& arena) : arena_(arena), pending_(&arena), lines_(&arena) { pending_.reserve(128); }

  /// An instruction in no section.
  Id create(spv::Op op, Operands operands);
  /// Has the instruction written, with all that it depends on.
  Id keep(Id inst) {
    if (!inst->live) pending_.push_back(inst);
    inst->live = true;
    return inst;
  }

  /// Takes keep() back, before anything has been marked.
  static void drop(Id inst) { inst->live = false; }

  /// A type or constant. `is_new` is for the caller to add decorations once.
  Id declare(spv::Op op, Operands operands, const void* identity = nullptr, bool* is_new = nullptr);
  /// A variable or specialisation constant, which is never shared.
  Id declare_unique(spv::Op op, Operands operands);
  Id import(spv::ExtendedSet set);
  Id string(std::string_view text);
  /// Appends the words of a literal string.
  static void append_text(Vector<Operand>& operands, std::string_view text);

  /// Adds a decoration or a name. The operands start with the target.
  void annotate(spv::Op op, Operands operands);
  void name(Id target, std::string_view text);
  void name_member(Id target, uint32_t member, std::string_view text);

  /// Starts on the code of a function. `dominance` may be null if it has one block.
  void begin_function(const nir::Dominance* dominance);
  /// No code so far will serve in place of new code.
  void forget_computed() { computed_ = {}; }
  void set_block(const nir::Block& block) { block_ = &block; }
  /// The source line of the code that follows; none if `file` is null.
  void set_line(Id file, uint32_t line = 0, uint32_t column = 0);
  /// Appends an instruction from create() to the code.
  Id place(Id inst) {
    inst->line = line_;
    code.append(inst);
    return inst;
  }
  /// Code whose result depends on its operands alone. An equal instruction that dominates this place serves instead.
  Id pure(spv::Op op, Operands operands, Trait traits = Trait::none);
  /// Code whose result depends on where it stands.
  Id read(spv::Op op, Operands operands, Trait traits = Trait::none) {
    Id inst = place(create(op, operands));
    inst->traits = traits;
    return inst;
  }
  /// Code that is written even if nothing uses it.
  Id effect(spv::Op op, Operands operands, Trait traits = Trait::none) { return keep(read(op, operands, traits)); }

  /// Settles Inst::live for all that has been kept so far.
  void mark();
  /// The module. It marks first.
  std::vector<uint32_t> finish(uint32_t version, uint32_t generator);

  Section requirements;  ///< Capabilities and extensions.
  Section imports;
  Section modes;  ///< The memory model, entry points and execution modes.
  Section strings;
  Section declarations;
  Section code;

 private:
  /// A hash table with open addressing.
  struct Table {
    std::span<Id> slots;
    size_t count = 0;
  };
  class Output;

  Id& find(Table& table, const Inst& head, Operands rest, bool by_identity);
  void grow(Table& table);
  Id create(const Inst& head, Operands rest);

  Arena& arena_;
  Table declared_;
  Table computed_;
  Vector<Id> pending_;
  Vector<Id> lines_;
  std::array<Id, static_cast<size_t>(spv::ExtendedSet::ignored)> sets_{};
  const nir::Dominance* dominance_ = nullptr;
  const nir::Block* block_ = nullptr;
  uint32_t line_ = 0;
};

}  // namespace spinir::backend::spirv
