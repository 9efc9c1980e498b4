// Emits the placed graph as NIR's tree of constructs. What remains to be done is kept on a stack, not in recursion.
#include "mapping/mapping.h"
#include "spinir/nir/ssa_builder.h"
#include "vtn/body.h"
#include "vtn/declarations.h"
#include "vtn/dispatch.h"
#include "vtn/phis.h"

namespace spinir::vtn {
namespace {

// Below this many open constructs, an early exit becomes an else arm, which needs no jump.
constexpr size_t kDeepestElseChain = 64;

/// Each step returns the node that is to be emitted at the cursor, or null if the arm has ended.
class Emitter {
 public:
  Emitter(Translator& t, spv::Function function) : t_(t), b_(t.b), function_(function), tasks_(&t.scratch) {}

  bool run(Node* node) {
    for (;;) {
      while (node) node = emit(*node);
      if (tasks_.empty()) break;
      const Task task = tasks_.back();
      tasks_.pop_back();
      node = resume(task);
    }
    if (b_.cursor.block->exit == nir::Exit::open) {
      // Only a demoted invocation gets here.
      const Shape result = b_.function().return_type->shape;
      b_.jump_return(b_.is_reachable() && !result.empty() ? b_.undef(result) : nullptr);
    }
    return has_demoted_;
  }

 private:
  struct Task {
    enum Kind : uint8_t { arm, continue_arm, close };
    Kind kind;
    uint32_t nesting;
    Node* next;
    Node* node;  // The header of a continue arm, or the follower of what is closed.
    Edge* edge;  // The one that an arm takes, or that is taken after closing.
  };

  void defer(Task::Kind kind, Node* node, Edge* edge = nullptr) {
    tasks_.reserve(8);
    tasks_.push_back({kind, nesting_, next_, node, edge});
  }

  Node* resume(const Task& task) {
    next_ = task.next;
    nesting_ = task.nesting;
    if (task.kind == Task::arm) {
      b_.next_arm();
      return follow(*task.edge);
    }
    if (task.kind == Task::continue_arm) {
      b_.next_arm();
      task.node->jump = nir::Exit::open;
      next_ = task.node;
      return arrive(task.node->continue_target);
    }
    const bool is_loop = b_.cursor.block->parent->is(nir::ConstructKind::loop);
    b_.pop();
    if (is_loop && !task.node && b_.is_reachable()) leave_loop();
    return task.edge ? follow(*task.edge) : arrive(task.node);
  }

  Node* arrive(Node* follower) {
    if (!follower) return nullptr;
    follower->jump = nir::Exit::open;
    t_.current = follower->label;
    require(b_.is_reachable(), "this merge block or continue target is reached from outside its construct");
    return follower;
  }

  Node* follow(const Edge& edge) {
    Node& to = *edge.to;
    if (edge.original != &to) t_.ssa->write(selector_slot(), *b_.cursor.block, b_.imm32(edge.original->number));
    if (&to == next_) return nullptr;
    if (to.jump == nir::Exit::break_) {
      b_.jump_break(to.construct);
    } else if (to.jump == nir::Exit::continue_) {
      b_.jump_continue(to.construct);
    } else {
      t_.current = edge.from->terminator;
      require(!to.is_follower && !to.is_emitted, "the branch to %", to.label ? to.label.result_id() : 0,
              " breaks the rules of structured control flow");
      return &to;
    }
    return nullptr;
  }

  uint32_t selector_slot() {
    if (!selector_slot_) selector_slot_ = t_.ssa->add_slots(1);
    return *selector_slot_;
  }

  // Has `follower`, if there is one, emitted in the merge of a construct that was just pushed.
  void open(nir::Construct* construct, Node* follower) {
    defer(Task::close, follower);
    if (!follower) return;
    follower->jump = nir::Exit::break_;
    follower->construct = construct;
    next_ = follower;
  }

  // Opens a scope for each follower but the first, and returns that one.
  Node* open_scopes(Node* followers) {
    for (; followers && followers->next_follower; followers = followers->next_follower)
      open(b_.push_scope(), followers);
    return followers;
  }

  void nest() {
    if (++nesting_ > kMaxNesting) refuse_nesting();
  }

  Node* emit(Node& node) {
    node.is_emitted = true;
    if (node.is_header) open_loop(node);
    if (!node.label) return emit_switch(node, t_.ssa->read(selector_slot(), *b_.cursor.block, 32));
    translate_block(t_, node);
    if (node.edges.empty()) {
      emit_exit(node.terminator);
      return nullptr;
    }
    write_phi_sources(t_, node);
    const spv::Instruction op = t_.current = node.terminator;
    Def* operand = nullptr;
    if (op.is<spv::Switch>()) operand = t_.int_scalar(op.as<spv::Switch>().selector());
    if (op.is<spv::BranchConditional>()) operand = t_.condition(op.as<spv::BranchConditional>().condition());
    if (node.edges.size() > 1) return op.is<spv::Switch>() ? emit_switch(node, operand) : emit_if(node, operand);

    if (Node* follower = open_scopes(node.branch_followers)) {
      open(b_.push_scope(), follower);
      nest();
    }
    return follow(node.edges[0]);
  }

  void open_loop(Node& header) {
    Node* follower = open_scopes(header.loop_followers);
    nir::Construct* loop = b_.push_loop();
    open(loop, follower);
    nest();
    defer(Task::continue_arm, &header);
    next_ = header.continue_target ? header.continue_target : &header;
    next_->jump = nir::Exit::continue_;
    next_->construct = loop;
    if (header.merge && header.merge.is<spv::LoopMerge>()) read_loop_control(header.merge.as<spv::LoopMerge>(), *loop);
  }

  void read_loop_control(spv::LoopMerge op, nir::Construct& loop) {
    t_.current = op;
    spv::Operands operands = op.loop_control();
    loop.control = mapping::each_bit<nir::Control>(operands.next<spv::LoopControl>(), mapping::to_control);
    const size_t count =
        std::popcount(static_cast<uint32_t>(loop.control) / static_cast<uint32_t>(nir::Control::dependency_length));
    require(operands.rest().size() >= count, "a loop control lacks its value");
    loop.control_values = t_.shader.arena.copy(operands.rest().first(count));
  }

  // Call it when the construct has been pushed inside the scopes of the later followers.
  Node* emit_arms(Node& node, nir::Construct* construct, Node* follower) {
    open(construct, follower);
    if (node.merge && node.merge.is<spv::SelectionMerge>()) {
      construct->control = mapping::each_bit<nir::Control>(node.merge.as<spv::SelectionMerge>().selection_control(),
                                                           mapping::to_control);
      if (follower) nest();
    }
    for (size_t arm = node.edges.size() - 1; arm > 0; --arm) defer(Task::arm, nullptr, &node.edges[arm]);
    return follow(node.edges[0]);
  }

  Node* emit_switch(Node& node, Def* selector) {
    Node* follower = open_scopes(node.branch_followers);
    return emit_arms(node, b_.push_switch(selector, node.cases, node.edges.size()), follower);
  }

  // Whether an edge only jumps, or leads to a block that leaves the function.
  bool is_early_exit(const Edge& edge) const {
    const Node& to = *edge.to;
    if (&to == next_) return to.jump != nir::Exit::open && tasks_.size() > kDeepestElseChain;
    return to.jump != nir::Exit::open || (to.edges.empty() && !to.is_follower);
  }

  Node* emit_if(Node& node, Def* condition) {
    // Without a merge, what follows an early exit need not be nested in an arm.
    for (unsigned arm = 0; arm < 2 && !node.branch_followers; ++arm) {
      if (!is_early_exit(node.edges[arm])) continue;
      b_.push_if(condition);
      defer(Task::close, nullptr, &node.edges[1 - arm]);
      if (arm == 1) b_.next_arm();
      next_ = nullptr;
      return follow(node.edges[arm]);
    }
    Node* follower = open_scopes(node.branch_followers);
    return emit_arms(node, b_.push_if(condition), follower);
  }

  void emit_exit(spv::Instruction op) {
    if (op.is<spv::Return>() || op.is<spv::ReturnValue>()) return emit_return(t_, function_, op);
    if (op.is<spv::Kill>() || op.is<spv::TerminateInvocation>()) {
      require(t_.has_stage(nir::Stage::fragment) || t_.options.extent == Extent::library,
              "only a fragment shader can discard");
      const bool is_discard = op.is<spv::Kill>() || t_.options.lower_terminate_to_discard;
      if (is_discard && t_.has_workaround(Workaround::discard_is_demote)) return emit_demote();
      b_.terminate();
    } else if (!op.is<spv::Unreachable>()) {
      dispatch(t_, op);
    }
    b_.jump_unreachable();
  }

  // The helper runs on with whatever follows the block's construct.
  void emit_demote() {
    b_.demote();
    has_demoted_ = true;
    leave_loop();
  }

  // The discard may have been the loop's only way out.
  void leave_loop() {
    if (nir::Construct* loop = b_.cursor.block->loop()) b_.jump_break(loop);
  }

  Translator& t_;
  nir::Builder& b_;
  spv::Function function_;
  Vector<Task> tasks_;
  Node* next_ = nullptr;  // Where falling off the current arm leads.
  uint32_t nesting_ = 0;
  std::optional<uint32_t> selector_slot_;
  bool has_demoted_ = false;
};

}  // namespace

bool emit_control_flow(Translator& t, spv::Function op, const Cfg& cfg) { return Emitter(t, op).run(cfg.nodes[0]); }

}  // namespace spinir::vtn
