#include <algorithm>

#include "nir/lower/jump_plan.h"
#include "nir/lower/switch_tests.h"
#include "nir/repair_ssa.h"
#include "spinir/nir/ssa_builder.h"

namespace spinir::nir {
namespace {

/// Moves the instructions of the old blocks into a new body. Phis travel through slots, so that an edge may take any
/// way to its destination.
class Rebuilder {
 public:
  Rebuilder(Function& function, bool keep_switches)
      : function_(function),
        keep_switches_(keep_switches),
        scratch_(function.shader.memory()),
        plan_(function, keep_switches, scratch_),
        ssa_(function, scratch_),
        first_slots_(scratch_.array<uint32_t>(function.num_blocks)),
        rebuilt_(scratch_.array<Construct*>(function.num_blocks)),
        b_(function) {}

  void run() {
    escaped_ = ssa_.add_slots(1);
    escape_dest_ = ssa_.add_slots(1);
    for (Block& block : function_.blocks()) {
      first_slots_[block.index] = ssa_.add_slots(0);
      for (Instr* phi = block.first; phi && phi->op == Op::phi; phi = phi->next) ssa_.add_slots(1);
    }
    tasks_.push_back({.step = Step::block, .block = function_.first_block});
    b_.cursor = Cursor::end_of(*function_.add_block(nullptr, nullptr, 0));
    while (!tasks_.empty()) {
      const Task task = tasks_.back();
      tasks_.pop_back();
      perform(task);
    }
    if (b_.cursor.block->exit == Exit::open) b_.jump_unreachable();

    if (!ssa_.finish()) function_.resolve_aliases();
    for (Def* phi : non_uniform_phis_) {
      if (resolve(phi)->op == Op::phi) resolve(phi)->flags |= InstrFlags::non_uniform;
    }
    if (plan_.has_escapes()) repair_ssa_within_turns(function_);
    remove_unused_constants();
    function_.renumber_blocks();
  }

 private:
  enum class Step : uint8_t { block, next_arm, pop, switch_arms, close, escapes };

  struct Task {
    Step step;
    Block* block = nullptr;
    Construct* construct = nullptr;
    const SwitchTests* tests = nullptr;
    uint32_t first = 0;  // Of the arms of a switch.
    uint32_t end = 0;
    const JumpPlan::Escape* escape = nullptr;
    uint32_t reach = 0;
  };

  /// An open construct that takes breaks.
  struct Breakable {
    Construct* rebuilt;
    uint32_t reach = kNowhere;  // The index of the head of the outermost construct that an escape from here leaves.
  };
  static constexpr uint32_t kNowhere = UINT32_MAX;

  void perform(const Task& task) {
    switch (task.step) {
      case Step::block: return move_block(*task.block);
      case Step::next_arm: return b_.next_arm();
      case Step::pop: return b_.pop();
      case Step::switch_arms: return emit_switch_arms(task);
      case Step::close: return close(*task.construct);
      case Step::escapes: return emit_escapes(task);
    }
  }

  /// The tasks run in the order given, ahead of those that wait already.
  void schedule(std::initializer_list<Task> tasks) {
    tasks_.insert(tasks_.end(), std::rbegin(tasks), std::rend(tasks));
  }

  Block& here() const { return *b_.cursor.block; }

  Def* constant(Shape shape, uint64_t bits) const {
    return Builder(function_, {function_.first_block, function_.first_block->first}).imm(shape, bits);
  }
  Def* boolean(bool value) { return booleans_[value] ? booleans_[value] : booleans_[value] = constant(1, value); }

  // Those that were written to slots which nothing read.
  void remove_unused_constants() {
    const std::span<bool> used = scratch_.array<bool>(function_.num_instrs);
    for (const Block& block : function_.blocks()) {
      if (block.operand) used[block.operand->index] = true;
      for (const Instr& instr : block.instrs()) {
        for (const Def* src : instr.srcs()) used[src->index] = true;
      }
    }
    for (Instr& instr : function_.first_block->instrs()) {
      const bool is_constant = instr.op == Op::load_const || instr.op == Op::undefined;
      if (is_constant && !used[instr.index]) function_.first_block->remove(&instr);
    }
  }

  void move_block(Block& old) {
    if (!old.is_reachable()) return;
    uint32_t slot = first_slots_[old.index];
    for (Instr& instr : old.instrs()) {
      if (instr.op != Op::phi) {
        here().insert(&instr);
        continue;
      }
      if (has(instr.flags, InstrFlags::non_uniform)) non_uniform_phis_.push_back(&instr);
      const bool starts_arm = old.num_preds == 1 && old.preds()[0]->exit == Exit::enter;
      instr.alias(starts_arm ? instr.src(0) : ssa_.read(slot++, here(), instr.shape));
    }
    if (old.is_loop_header()) forget_phis(*old.parent->arms[1]);

    if (old.exit == Exit::return_) return b_.jump_return(old.operand);
    if (old.exit == Exit::unreachable) return b_.jump_unreachable();
    const JumpPlan::Edge& edge = plan_.edge(old);
    slot = first_slots_[edge.route.dest->index];
    for (Def* value : edge.values) ssa_.write(slot++, here(), value);
    if (old.exit == Exit::enter) return open(*old.target);
    if (!edge.via) return take(edge.route);
    ssa_.write(escape_dest_, here(), constant(32, edge.route.dest->index));
    escape(edge.via->head->index);
  }

  // Keeps the values of an earlier turn of a loop from being carried along the paths that do not set them.
  void forget_phis(const Block& dest) {
    if (!plan_.is_escaped_to(dest)) return;
    uint32_t slot = first_slots_[dest.index];
    for (const Instr* phi = dest.first; phi && phi->op == Op::phi; phi = phi->next)
      ssa_.write(slot++, here(), function_.add_undef(phi->shape));
  }

  void take(const JumpPlan::Route& route) {
    Block& dest = *route.dest;
    const Construct* left = construct_before(dest);
    if (!left) {
      if (!route.falls) b_.jump_continue(rebuilt_[dest.parent->merge->index]);
    } else if (Construct* breakable = rebuilt_[dest.index]) {
      if (plan_.has_escapes()) ssa_.write(escaped_, here(), boolean(false));
      if (!route.falls || left->is(ConstructKind::loop)) b_.jump_break(breakable);
    } else if (plan_.region(*left).sunk) {
      schedule({{.step = Step::block, .block = &dest}});
    }
  }

  void escape(uint32_t reach) {
    Breakable& innermost = breakables_.back();
    innermost.reach = std::min(innermost.reach, reach);
    ssa_.write(escaped_, here(), boolean(true));
    b_.jump_break(innermost.rebuilt);
  }

  void open(Construct& old) {
    forget_phis(*old.merge);
    schedule({{.step = Step::close, .construct = &old}});
    const bool is_wrapped = plan_.region(old).wrapped;
    const bool is_native = takes_breaks(old, keep_switches_);
    if (plan_.region(old).escapes) ssa_.write(escape_dest_, here(), function_.add_undef(32));
    // A switch lets the jumps of the loop around it through.
    if (is_wrapped) add_breakable(old, keep_switches_ ? b_.push_switch(constant(32, 0), {}, 1) : b_.push_loop());

    if (old.is(ConstructKind::scope)) return schedule({{.step = Step::block, .block = old.arms[0]}});
    if (old.is(ConstructKind::switch_) && !is_native) {
      const auto* tests = scratch_.make<SwitchTests>(b_, old, scratch_);
      const uint32_t count = old.arms.size();
      return schedule({{.step = Step::switch_arms, .construct = &old, .tests = tests, .end = count}});
    }
    Construct* rebuilt = push_like(old);
    rebuilt->control = old.control;
    rebuilt->control_values = old.control_values;
    if (is_native) {
      add_breakable(old, rebuilt);
    } else {
      schedule({{Step::pop}});
    }
    for (size_t arm = old.arms.size(); arm-- > 1;) schedule({{Step::next_arm}, {Step::block, old.arms[arm]}});
    schedule({{Step::block, old.arms[0]}});
  }

  Construct* push_like(const Construct& old) {
    if (old.is(ConstructKind::loop)) return b_.push_loop();
    if (old.is(ConstructKind::if_)) return b_.push_if(old.head->operand);
    return b_.push_switch(old.head->operand, old.cases, old.arms.size());
  }

  void add_breakable(const Construct& old, Construct* rebuilt) {
    rebuilt_[old.merge->index] = rebuilt;
    breakables_.push_back({rebuilt});
  }

  void emit_switch_arms(const Task& task) {
    if (task.end - task.first == 1) return move_block(*task.construct->arms[task.first]);
    Task low = task;
    Task high = task;
    low.end = high.first = task.tests->split(task.first, task.end);
    b_.push_if(task.tests->is_below(b_, low.end))->control = task.construct->control;
    schedule({low, {Step::next_arm}, high, {Step::pop}});
  }

  void close(Construct& old) {
    const JumpPlan::Region& region = plan_.region(old);
    const Task merge{Step::block, old.merge};
    Construct* breakable = rebuilt_[old.merge->index];
    if (!breakable) {
      if (region.merge_follows()) schedule({merge});
      return;
    }
    if (region.wrapped && breakable->is(ConstructKind::loop) && here().exit == Exit::open) b_.jump_break(breakable);
    b_.pop();
    const uint32_t reach = breakables_.back().reach;
    breakables_.pop_back();

    const Task escapes{
        .step = Step::escapes, .escape = region.escapes, .reach = reach < old.head->index ? reach : kNowhere};
    if (reach == kNowhere) {
      if (region.entered) schedule({merge});
    } else if (!region.entered) {
      schedule({escapes});
    } else {
      b_.push_if(ssa_.read(escaped_, here(), 1));
      if (region.sunk) return schedule({escapes, {Step::next_arm}, merge, {Step::pop}});
      schedule({escapes, {Step::pop}, merge});
    }
  }

  // Picks among the routes that start after a construct. What is left over goes farther out.
  void emit_escapes(const Task& task) {
    if (!task.escape) return escape(task.reach);
    const JumpPlan::Route& route = task.escape->route;
    if (task.escape->next || task.reach != kNowhere) {
      Def* dest = ssa_.read(escape_dest_, here(), 32);
      b_.push_if(b_.ieq(dest, b_.imm32(route.dest->index)));
      Task rest = task;
      rest.escape = task.escape->next;
      schedule({{Step::next_arm}, rest, {Step::pop}});
    }
    take(route);
  }

  Function& function_;
  bool keep_switches_;
  Arena scratch_;
  JumpPlan plan_;
  SsaBuilder ssa_;
  std::span<uint32_t> first_slots_;  // By old block.
  std::span<Construct*> rebuilt_;    // The new construct that takes breaks to an old merge.
  Builder b_;
  Vector<Task> tasks_{&scratch_};
  Vector<Breakable> breakables_{&scratch_};
  Vector<Def*> non_uniform_phis_{&scratch_};
  std::array<Def*, 2> booleans_{};
  uint32_t escaped_ = 0;      // The slot that says whether the latest break was an escape.
  uint32_t escape_dest_ = 0;  // The slot for the index of its destination.
};

}  // namespace

void rebuild_control_flow(Function& function, bool keep_switches) { Rebuilder(function, keep_switches).run(); }

}  // namespace spinir::nir
