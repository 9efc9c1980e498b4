#include "nir/opt/alias.h"
#include "nir/opt/passes.h"

namespace spinir::nir::opt {
namespace {

/// Follows values back from the stores to invariant outputs. It does not track memory or control dependence: once
/// either is involved, every write or every branch counts.
class Protector {
 public:
  Protector(Optimizer& optimizer, Function& function)
      : optimizer_(optimizer),
        function_(function),
        reached_(optimizer.fresh_scratch().array<bool>(function.num_instrs)),
        pending_(&optimizer.scratch) {}

  void run() {
    if (optimizer_.shader.functions.size() > 1) {
      reach_writes();
    } else {
      reach_effects([](const Instr& instr) {
        if (instr.num_srcs == 0 || instr.src(0)->shape != Shape::pointer(Mode::shader_out)) return false;
        const Variable* output = origin_of(instr.src(0)).variable;
        return !output || is_invariant_output(*output);
      });
    }
    while (!pending_.empty()) {
      Instr& instr = *pending_.back();
      pending_.pop_back();
      protect(instr);
    }
  }

 private:
  void protect(Instr& instr) {
    optimizer_.changed |= has(instr.flags, kFastMath);
    instr.flags &= ~kFastMath;
    for (Def* src : instr.srcs()) reach(*resolve(src));
    if (instr.op == Op::phi) reach_branches();
    const bool reads = instr.op == Op::load_deref || instr.op == Op::copy_deref;
    if (reads ? (modes_of(instr.srcs().back()->mode()) & (kConstantModes | modes_of(Mode::system))) == 0
              : instr.kind() == OpKind::intrinsic && !instr.shape.empty() && !instr.is(OpProperty::can_reorder))
      reach_writes();
  }

  void reach(Instr& instr) {
    if (!std::exchange(reached_[instr.index], true)) pending_.push_back(&instr);
  }

  template <class Predicate>
  void reach_effects(Predicate matters) {
    for (Block& block : function_.blocks()) {
      for (Instr& instr : block.instrs()) {
        resolve_srcs(instr);
        if (instr.is(OpProperty::can_eliminate) || !matters(instr)) continue;
        reach(instr);
        if (block.prev) reach_branches();
      }
    }
  }

  void reach_writes() {
    if (std::exchange(has_writes_, true)) return;
    reach_effects([](const Instr&) { return true; });
    reach_branches();
  }

  void reach_branches() {
    if (std::exchange(has_branches_, true)) return;
    for (const Block& block : function_.blocks()) {
      if (block.operand) reach(*resolve(block.operand));
    }
  }

  Optimizer& optimizer_;
  Function& function_;
  std::span<bool> reached_;
  Vector<Instr*> pending_;
  bool has_writes_ = false;
  bool has_branches_ = false;
};

}  // namespace

void protect_invariant_outputs(Optimizer& optimizer, Function& function) { Protector(optimizer, function).run(); }

}  // namespace spinir::nir::opt
