#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "spinir/nir/control_flow.h"
#include "spinir/nir/variable.h"
#include "spinir/util/arena.h"

namespace spinir::nir {

class Shader;

/// Where an instruction came from. Zeros mean unknown.
struct Location {
  bool known() const { return (line | word_offset) != 0; }
  bool operator==(const Location&) const = default;

  uint32_t file = 0;  ///< One more than an index into Shader::files.
  uint32_t line = 0;
  uint32_t column = 0;
  uint32_t word_offset = 0;  ///< In the module that was translated.
};

/// A parameter has a leaf type. An aggregate is passed as a pointer into Mode::function_temp, qualified `by_value`.
struct Param {
  const Type* type = nullptr;
  std::string_view name{};
  Decorations decorations{};
};

/// A function, with its body unless it is imported. Functions do not recurse.
class Function {
 public:
  Function(Shader& owner, Arena& arena) : shader(owner), locals(&arena), locations(&arena), arena_(arena) {}

  bool has_body() const { return first_block != nullptr; }
  auto blocks() const { return ListRange<Block, &Block::next>(first_block); }
  auto blocks_reversed() const { return ListRange<Block, &Block::prev>(last_block); }

  /// An instruction in no block, whose sources and payload the caller must fill.
  Instr* create_instr(Op op, Shape shape, uint32_t num_srcs, unsigned payload_words) {
    auto* instr = new (arena_.bump(sizeof(Instr) + sizeof(uint64_t) * (size_t{num_srcs} + payload_words))) Instr;
    instr->index = num_instrs++;
    instr->num_srcs = num_srcs;
    instr->op = op;
    instr->shape = shape;
    instr->flags = InstrFlags::none;
    instr->rounding = Rounding::none;
    instr->payload_words = payload_words;
    return instr;
  }

  /// A copy of `other` in no block, with the same sources and refs.
  Instr* copy_instr(const Instr& other);
  /// A phi at the top of `block`, whose sources the caller must fill. A loop's header may not know its count yet.
  Def* add_phi(Block& block, Shape shape, uint32_t num_srcs);
  /// An undefined value at the top of the function.
  Def* add_undef(Shape shape);

  /// An open block after `previous`. With null it starts a new body.
  Block* add_block(Block* previous, Construct* parent, uint32_t arm);
  /// Records that `from` leads to `to`. The phis of `to` are the caller's to extend.
  void add_edge(Block& from, Block& to);
  Variable* add_local(const Type* type, std::string_view local_name = {});

  void renumber_blocks();
  /// Makes every source and exit point past aliases. A pass that leaves aliases calls this before it returns.
  void resolve_aliases();

  Location location(const Instr& instr) const {
    return instr.index < locations.size() ? locations[instr.index] : Location{};
  }
  void set_location(const Instr& instr, const Location& where);

  Shader& shader;
  std::string_view name;
  std::span<Param> params;
  const Type* return_type = void_type();  ///< Void or a leaf. An aggregate returns through a first, pointer parameter.
  Linkage linkage{};
  Control control{};
  uint32_t index = 0;  ///< Below Shader::num_functions and unique there, for side arrays.
  uint32_t num_instrs = 0;
  uint32_t num_blocks = 0;
  Block* first_block = nullptr;
  Block* last_block = nullptr;
  Vector<Variable*> locals;
  Vector<Location> locations;  ///< By instruction index; empty without debug information.

 private:
  Arena& arena_;
};

}  // namespace spinir::nir
