#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>

#include "nir/opt/alias.h"
#include "nir/opt/passes.h"
#include "nir/opt/value_table.h"
#include "spinir/util/dominator_tree.h"

namespace spinir::nir::opt {

struct Term;
struct Match;

/// One walk in program order. Each instruction is simplified once its sources have been, and what that emits is
/// simplified on the spot. Blocks are numbered, and their dominators found, as the walk reaches them.
class Sweep {
 public:
  Sweep(Optimizer& optimizer, Function& function);
  void run();

 private:
  /// What is known of an instruction that has been visited. Block 0 stands for none in the last two.
  struct Facts {
    uint32_t block;
    uint32_t time;     ///< Of a read: the size of the log of writes.
    Instr* last_load;  ///< Of a deref.
    uint32_t true_in;  ///< Of a condition: it holds in the blocks that this one dominates.
    uint32_t false_in;
  };

  /// Something that may have changed memory.
  struct Write {
    Instr* instr;  ///< A store or a copy, or null for anything else.
    Block* block;
    Modes modes;
    bool is_plain;  ///< Whether it is a store or a copy that may be forwarded.
  };

  struct OpenLoop {
    Construct* loop;
    std::optional<Modes> written;  ///< Anywhere in it. Found when first needed.
  };

  /// The components of a vector in memory, as far as they are known.
  struct Gathered;

  /// How deep emitted instructions may emit others.
  static constexpr unsigned kMaxDepth = 12;

  // sweep.cpp
  void visit_from(Instr* first);
  void visit(Instr& instr);
  /// Simplifies an instruction that has just been emitted, and returns what stands for it.
  Def* add(Def* fresh);
  void make_room();
  Def* add_constant(Shape shape, std::span<const uint64_t> components);
  Def* add_splat(Shape shape, uint64_t bits);
  void visit_phi(Instr& phi);
  void visit_tex(Instr& tex);
  void visit_intrinsic(Instr& instr);
  void share_everywhere(Instr& instr);
  void share(Instr& instr);
  template <class Predicate>
  bool share_if(Instr& instr, Predicate is_usable);
  void hoist(Instr& instr);

  // sweep_alu.cpp
  void visit_alu(Instr& alu);
  bool use_known_conditions(Instr& alu);
  void bypass_copy(Instr& alu, unsigned i);
  bool simplify_copy(Instr& alu);
  bool simplify_select(Instr& select);
  bool undo_packing(Instr& alu);
  bool merge_equal_lanes(Instr& alu);
  void fold(Instr& alu);
  bool apply_rule(Instr& alu);
  AluSrc instantiate(Instr& root, const Term*& term, const Match& match);
  Def* add_vec(Instr& user, std::span<const AluSrc> parts);
  void replace_by_components(Instr& instr, AluSrc components);

  // sweep_pointers.cpp
  void visit_deref(Instr& deref);
  void simplify_cast(Instr& cast);
  bool undo_conversion(Instr& instr);
  Def* specific(Instr& user, Def* deref);
  bool step_in_specific_mode(Instr& step);
  void access_in_specific_modes(Instr& access);
  bool give_copy_a_type(MemcpyDeref& copy);

  // sweep_loads.cpp
  void visit_load(LoadDeref& load);
  void note_load(Instr& load);
  bool forward(LoadDeref& load, Origin origin, bool is_constant);
  bool fold_load(LoadDeref& load, const Variable& variable);
  bool gather_load(const Def* deref, uint32_t floor, bool is_constant, Gathered& gathered);
  bool read_from_source(Instr& reader, unsigned src, uint32_t time);
  bool is_constant_memory(Mode mode, Origin origin) const;

  // sweep_stores.cpp
  void visit_store(StoreDeref& store);
  bool trim(StoreDeref& store);
  void combine(StoreDeref& store);
  void visit_copy(CopyDeref& copy);
  void log_write(Instr& write, Modes modes, bool plain);
  void log_effect(Modes modes);
  void log(const Write& write);
  std::optional<uint32_t> last_write(const Def* deref, uint32_t before, uint32_t floor);
  bool still_holds(uint32_t block, Modes modes);
  void note_read(Mode mode) {
    if ((modes_written_ & modes_of(mode)) != 0) first_unread_ = writes_.size();
  }

  // sweep_flow.cpp
  bool begin_block(Block& block);
  bool simplify_exit();
  bool simplify_branch(Construct& branch);
  bool switch_to_if(Construct& branch);
  bool fold_comparison(Instr& alu);
  void fall_if_equivalent();
  void close_loop(const Construct& loop);
  bool convert_to_select(Construct& branch);
  bool fold_branch_phi(Instr& phi);
  std::optional<bool> known_condition(const Def& condition);

  bool does(Step step) const { return has(steps_, step); }
  Facts& facts(const Instr& instr) { return facts_[instr.index]; }
  bool dominates_here(uint32_t block) const {
    return block == 0 || block == block_->index || dominators_.dominates(block, block_->index);
  }
  Builder builder(Instr& before) { return builder_at(function_, *block_, before); }
  void replace(Instr& instr, Def* def) {
    opt::replace(*block_, instr, def);
    optimizer_.changed = true;
  }
  void remove(Instr& instr) {
    block_->remove(&instr);
    optimizer_.changed = true;
  }

  Optimizer& optimizer_;
  Function& function_;
  Arena& scratch_;
  Step steps_;
  std::span<Facts> facts_;
  ValueTable values_;
  DominatorTree dominators_;
  Vector<Write> writes_;
  Vector<OpenLoop> loops_;
  Block* block_ = nullptr;
  uint32_t num_blocks_ = 0;
  Modes modes_written_ = 0;    // So far.
  uint32_t first_unread_ = 0;  // Nothing has read the writes from this time on.
  bool has_conditions_ = false;
  bool has_generic_casts_ = false;
  unsigned depth_ = 0;
};

/// Whether an instruction is cheap, and safe to run where it would not have.
bool can_speculate(const Instr& instr);

/// The promises that may only hold under the conditions where an instruction stood.
constexpr InstrFlags kConditionalFlags = InstrFlags::nsw | InstrFlags::nuw;

}  // namespace spinir::nir::opt
