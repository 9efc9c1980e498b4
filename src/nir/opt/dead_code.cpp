#include <algorithm>
#include <array>
#include <bit>

#include "nir/opt/alias.h"
#include "nir/opt/edit_flow.h"
#include "nir/opt/passes.h"

namespace spinir::nir::opt {
namespace {

/// In the place of its lanes, for a deref that is only stored or copied to.
constexpr Lanes kWrittenOnly = 1;

/// The latest places in a block that will be written before anything can read them.
class Overwrites {
 public:
  explicit Overwrites(const Function& function) : function_(function) {}

  void clear() { size_ = 0; }

  void note_read(const Def* deref) {
    if (size_ == 0 || (modes_of(deref->mode()) & (kConstantModes | modes_of(Mode::system))) != 0) return;
    const auto is_read = [&](const Entry& entry) { return overlap(function_, entry.deref, deref) != Overlap::none; };
    size_ = std::remove_if(entries_.begin(), entries_.begin() + size_, is_read) - entries_.begin();
  }

  /// Notes a write, and returns those of its `lanes` that are not written again.
  Lanes note_write(const Def* deref, Lanes lanes) {
    const Def* parent = is_step(*deref) ? deref->src(0) : nullptr;
    for (Entry& entry : std::span(entries_).first(size_)) {
      if (entry.deref == deref) return lanes & ~std::exchange(entry.lanes, entry.lanes | lanes);
      if (entry.deref == parent && entry.lanes == kAllLanes) return 0;
    }
    entries_[size_ < entries_.size() ? size_++ : evictions_++ % entries_.size()] = {deref, lanes};
    return lanes;
  }

 private:
  struct Entry {
    const Def* deref;
    Lanes lanes;
  };

  const Function& function_;
  std::array<Entry, 16> entries_;
  unsigned size_ = 0;
  unsigned evictions_ = 0;
};

bool has_effect(const Instr& instr) {
  if (!instr.is(OpProperty::can_eliminate)) return true;
  if (instr.is(OpProperty::can_reorder) || instr.kind() != OpKind::intrinsic) return false;
  const uint32_t* declared = instr.op == Op::load_deref ? instr.indices().data() : instr.find(Index::access);
  if (!declared) return false;
  const Access inherited = instr.src(0)->is_deref() ? origin_of(instr.src(0)).access : Access::none;
  return has(Access(*declared) | inherited, Access::volatile_);
}

const Variable* deref_variable_nearby(const Def* deref) {
  const auto* object = object_of(deref)->try_as<DerefVar>();
  return object ? object->variable() : nullptr;
}

bool is_empty(const Construct& construct) {
  return !construct.is(ConstructKind::loop) && !has_phis(*construct.merge) &&
         std::ranges::none_of(construct.arms, &Block::first) && has_plain_arms(construct);
}

/// Walks against program order, so that every user comes before its sources. Only the phis of a loop's header break
/// that order: they reach their sources through a work list, and the outermost loop is cleaned once it has been walked.
class BackwardSweep {
 public:
  BackwardSweep(Optimizer& optimizer, Function& function)
      : optimizer_(optimizer),
        function_(function),
        live_(optimizer.fresh_scratch().array<Lanes>(function.num_instrs)),
        late_(&optimizer.scratch),
        overwrites_(function),
        removes_(optimizer.does(Step::dead_code)),
        shrinks_(optimizer.does(Step::shrink_vectors)),
        has_locals_(!function.locals.empty()) {}

  void run() {
    for (const Variable* local : function_.locals)
      optimizer_.facts(*local).read = optimizer_.facts(*local).indexed = false;
    const size_t first_used = optimizer_.used_variables.size();
    for (Block* block = function_.last_block; block; block = block->prev) {
      if (!loop_ && block->loop()) block = enter_loop(*block);
      sweep(*block);
    }
    for (const Variable* local : function_.locals) {
      VariableFacts& facts = optimizer_.facts(*local);
      if (!facts.was_indexed || facts.indexed) continue;
      facts.was_indexed = false;
      if (facts.observed) optimizer_.triggers |= Trigger::variables;
    }
    if (has_unobserved_) find_unread(std::span(optimizer_.used_variables).subspan(first_used));
    if (has_idle_lanes_) shrink_vectors(optimizer_, function_, live_);
  }

 private:
  // Returns the block to go on with.
  Block* enter_loop(Block& last) {
    Construct& loop = *last.parent;
    if (!is_useless(loop)) {
      loop_ = &loop;
      return &last;
    }
    // An empty scope takes its place, and goes when the head is swept.
    empty_loop(loop);
    return loop.arms[0];
  }

  // Whether a loop only computes values that nothing uses. Shaders and kernels may assume that such a loop ends.
  bool is_useless(const Construct& loop) {
    if (!removes_ || !optimizer_.does(Step::control_flow) || loop.merge->num_preds == 0 || has_phis(*loop.merge))
      return false;
    for (const Block* block = loop.merge->prev; block != loop.head; block = block->prev) {
      const Block* to = block->successor();
      if (block->exit == Exit::return_ || (to && to->index > loop.merge->index)) return false;
      for (Instr& instr : block->instrs()) {
        resolve_srcs(instr);
        if (live_[instr.index] != 0 || has_effect(instr)) return false;
      }
    }
    return true;
  }

  void sweep(Block& block) {
    Instr* const last = block.last;
    if (loop_ && loop_->head == &block) leave_loop();
    if (!remove_if_empty(block) && block.operand) live_[(block.operand = resolve(block.operand))->index] = kAllLanes;
    overwrites_.clear();
    const bool is_exact = !loop_ && removes_ && shrinks_;
    Lanes* const live = live_.data();
    for (Instr* next = last; next;) {
      Instr& instr = *std::exchange(next, next->prev);
      const Lanes lanes = live[instr.index];
      // The commonest cases come first, and need none of the care below.
      if (lanes != 0 && instr.op == Op::load_const) continue;
      if (is_exact && instr.kind() == OpKind::alu && !instr.shape.is_pointer()) {
        if (lanes == 0) {
          remove(block, instr);
          continue;
        }
        mark_alu_srcs(instr, lanes, [live](const Def& src, Lanes read) { live[src.index] |= read; });
        if ((lanes_of(instr.shape) & ~lanes) != 0) has_idle_lanes_ |= is_lanewise(instr);
      } else {
        visit(block, instr);
      }
    }
  }

  void visit(Block& block, Instr& instr) {
    Lanes live = live_[instr.index];
    if ((!instr.is(OpProperty::can_reorder) && is_root(instr)) ||
        (live == 0 && !removes_ && instr.is(OpProperty::can_eliminate)))
      live = live_[instr.index] = kAllLanes;
    if (live == 0) {
      if (!loop_) remove(block, instr);
      return;
    }
    if (loop_ && instr.op == Op::phi) return propagate_late(instr);
    if (instr.num_srcs != 0)
      mark_srcs(instr, live, [live = live_.data()](const Def& src, Lanes lanes) { live[src.index] |= lanes; });
    if (!loop_) keep(instr, live);
  }

  bool remove_if_empty(Block& head) {
    if (head.exit != Exit::enter || !optimizer_.does(Step::control_flow) || !is_empty(*head.target)) return false;
    remove_construct(function_, *head.target);
    optimizer_.changed = true;
    return true;
  }

  void leave_loop() {
    const Construct& loop = *std::exchange(loop_, nullptr);
    for (Block* block = loop.merge->prev; block != loop.head; block = block->prev) {
      Instr* const last = block->last;
      if (remove_if_empty(*block)) optimizer_.triggers |= Trigger::dead_code;
      for (Instr& instr : ListRange<Instr, &Instr::prev>(last))
        live_[instr.index] == 0 ? remove(*block, instr) : keep(instr, live_[instr.index]);
    }
  }

  // Whether an instruction stays for its effect.
  bool is_root(Instr& instr) {
    resolve_srcs(instr);
    if (instr.op == Op::store_deref || instr.op == Op::copy_deref) return is_needed_write(instr);
    // Whether a load is volatile only matters if some of it is unused.
    const bool is_used_load = instr.op == Op::load_deref && (lanes_of(instr.shape) & ~live_[instr.index]) == 0;
    const bool is_effect = !is_used_load && has_effect(instr);
    if (instr.op == Op::load_deref && !is_effect) {
      if (loop_ || !removes_ || live_[instr.index] != 0) overwrites_.note_read(instr.src(0));
    } else if (instr.kind() != OpKind::phi) {
      overwrites_.clear();
    }
    return is_effect;
  }

  bool is_needed_write(Instr& write) {
    const Def* dest = write.src(0);
    const Origin origin = origin_of(dest);
    auto* store = write.try_as<StoreDeref>();
    auto* copy = write.try_as<CopyDeref>();
    const Access access =
        store ? store->access() : copy->access() | copy->src_access() | origin_of(copy->source()).access;
    if (has(access | origin.access, kOrderedAccess) || !optimizer_.does(Step::dead_stores)) {
      overwrites_.clear();
      return true;
    }
    if (const Variable* variable = origin.variable ? origin.variable : deref_variable_nearby(dest)) {
      const VariableFacts facts = optimizer_.facts(*variable);
      if (facts.never_read || (facts.contained && !facts.read && !loop_)) return false;
    }
    const bool is_partial = store && store->write_mask() != lanes_of(store->value()->shape);
    const Lanes needed = overwrites_.note_write(dest, is_partial ? store->write_mask() : kAllLanes);
    if ((store ? needed & store->write_mask() : needed) == 0) return false;
    if (copy) overwrites_.note_read(copy->source());
    return true;
  }

  template <class Mark>
  void mark_srcs(Instr& instr, Lanes live, Mark mark) {
    const Lanes computed = shrinks_ ? live : kAllLanes;
    if (instr.kind() == OpKind::alu) return mark_alu_srcs(instr, computed, mark);
    const Lanes rest = instr.op == Op::phi && !instr.shape.is_pointer() ? computed : kAllLanes;
    const bool is_write = instr.op == Op::store_deref || instr.op == Op::copy_deref;
    const bool is_part = instr.op >= Op::deref_array && instr.op <= Op::deref_ptr_as_array;
    Lanes lanes = is_write ? kWrittenOnly : is_part ? live : rest;
    for (Def*& src : instr.srcs()) mark(*(src = resolve(src)), std::exchange(lanes, rest));
  }

  template <class Mark>
  static void mark_alu_srcs(Instr& alu, unsigned computed, Mark mark) {
    Def** const srcs = alu.srcs().data();
    const size_t count = alu.num_srcs;
    const uint64_t* swizzles = alu.payload().data();
    if (alu.op == Op::vec) {
      for (size_t i = 0; i < count; ++i) {
        if ((computed >> i & 1) != 0) mark(*(srcs[i] = resolve(srcs[i])), 1U << swizzles[i]);
      }
      return;
    }
    for (size_t i = 0; i < count; ++i) {
      const Def& src = *(srcs[i] = resolve(srcs[i]));
      if (src.num_components() == 1 || src.op == Op::load_const) {
        mark(src, kAllLanes);
      } else {
        const unsigned fixed = alu.info().srcs[i].components;
        mark(src, picked(swizzles[i], fixed != 0 ? (1U << fixed) - 1 : computed & lanes_of(alu.shape)));
      }
    }
  }

  // The components that a swizzle names in the places of `lanes`.
  static Lanes picked(uint64_t nibbles, unsigned lanes) {
    if (nibbles == 0) return 1;
    const uint64_t differences = nibbles ^ Swizzle::identity().nibbles;
    if (differences == 0 || lanes >> (std::countr_zero(differences) / 4) == 0) return lanes;
    unsigned result = 0;
    for (; lanes != 0; lanes >>= 1, nibbles >>= 4) result |= (lanes & 1) << (nibbles & 15);
    return result;
  }

  void propagate_late(Instr& phi) {
    for (late_.push_back(&phi); !late_.empty();) {
      Instr& instr = *late_.back();
      late_.pop_back();
      mark_srcs(instr, live_[instr.index], [&](const Def& src, Lanes lanes) {
        if ((lanes & ~live_[src.index]) == 0) return;
        live_[src.index] |= lanes;
        late_.push_back(const_cast<Def*>(&src));
      });
    }
  }

  void keep(const Instr& instr, Lanes live) {
    if ((lanes_of(instr.shape) & ~live) != 0 && shrinks_)
      has_idle_lanes_ |= is_lanewise(instr) || can_narrow_load(instr, live);
    if (instr.op == Op::deref_var) {
      keep_variable(*instr.as<DerefVar>().variable(), live != kWrittenOnly);
    } else if (instr.op == Op::load_variable_address) {
      keep_variable(*instr.as<LoadVariableAddress>().variable(), true);
    } else if (instr.op == Op::vulkan_resource_index) {
      keep_buffers();
    } else if (has_locals_) {
      note_local_use(instr);
    }
  }

  // Lowered code names a binding instead of the variable that declares it.
  void keep_buffers() {
    if (std::exchange(keeps_buffers_, true)) return;
    for (Variable* variable : optimizer_.shader.variables) {
      if (variable->mode == Mode::ubo || variable->mode == Mode::ssbo) keep_variable(*variable, true);
    }
  }

  void note_local_use(const Instr& instr) {
    const bool reads = instr.op == Op::load_deref || instr.op == Op::copy_deref;
    if (!reads && (instr.op != Op::deref_array || has_constant_path(&instr))) return;
    const Def* deref = reads ? instr.srcs().back() : &instr;
    const Variable* local = deref->mode() == Mode::function_temp ? origin_of(deref).variable : nullptr;
    if (!local) return;
    VariableFacts& facts = optimizer_.facts(*local);
    facts.read |= reads;
    facts.indexed |= !reads;
  }

  void remove(Block& block, Instr& instr) {
    // It may have been what kept a local in memory.
    if (instr.shape.is_pointer() && instr.num_srcs != 0 && !is_step(instr) &&
        (modes_of(instr.mode()) & (kPrivateModes | modes_of(Mode::generic))) != 0)
      optimizer_.triggers |= Trigger::variables;
    block.remove(&instr);
    optimizer_.changed = true;
  }

  void keep_variable(Variable& variable, bool is_observed) {
    optimizer_.used_variables.push_back(&variable);
    optimizer_.facts(variable).observed |= is_observed;
    has_unobserved_ |= !is_observed && (modes_of(variable.mode) & (kPrivateModes | modes_of(Mode::shared))) != 0;
  }

  // The stores to these go in the next round.
  void find_unread(std::span<Variable* const> used) {
    for (const Variable* variable : used) {
      VariableFacts& facts = optimizer_.facts(*variable);
      if (facts.observed || facts.addressed || facts.never_read || !is_ours_alone(*variable)) continue;
      facts.never_read = true;
      optimizer_.triggers |= Trigger::dead_code;
    }
  }

  bool is_ours_alone(const Variable& variable) const {
    if (variable.mode == Mode::function_temp) return true;
    return (variable.mode == Mode::shader_temp || variable.mode == Mode::shared) &&
           optimizer_.shader.functions.size() == 1 && variable.linkage == Linkage::internal &&
           !has(variable.type->flags, TypeFlags::block) && !variable.decorations.get(Field::driver_location);
  }

  Optimizer& optimizer_;
  Function& function_;
  std::span<Lanes> live_;
  Vector<Instr*> late_;
  Overwrites overwrites_;
  bool keeps_buffers_ = false;
  Construct* loop_ = nullptr;  // The outermost one around the walk.
  bool removes_;
  bool shrinks_;
  bool has_locals_;
  bool has_idle_lanes_ = false;
  bool has_unobserved_ = false;
};

}  // namespace

void remove_dead_code(Optimizer& optimizer, Function& function) { BackwardSweep(optimizer, function).run(); }

}  // namespace spinir::nir::opt
