#include <algorithm>
#include <bit>

#include "nir/validate/rules.h"

namespace spinir::nir {
namespace {

void check_cases(const Construct& construct, Shape selector, Arena& scratch) {
  const std::span<SwitchCase> cases = scratch.copy(construct.cases);
  std::ranges::sort(cases, {}, &SwitchCase::value);
  require(std::ranges::adjacent_find(cases, {}, &SwitchCase::value) == cases.end(), "two cases have the same value");
  for (const SwitchCase& item : cases) {
    require(item.arm < construct.arms.size(), "case ", item.value, " leads to no arm");
    require(item.value <= bit_mask(selector.bits), "case ", item.value, " does not fit the selector");
  }
}

// Walks the block list once, keeping track of where the tree says that each block must stand.
class ControlFlowCheck {
 public:
  ControlFlowCheck(const Function& function, Arena& scratch, const void*& suspect)
      : function_(function), scratch_(scratch), suspect_(suspect), states_(scratch.array<State>(function.num_blocks)) {}

  void run() {
    const Block* previous = nullptr;
    for (const Block& block : function_.blocks()) {
      suspect_ = &block;
      require(block.index < states_.size() && !states_[block.index].block, "a block's index is taken or too large");
      require(block.prev == previous, "the list of blocks is broken");
      states_[block.index].block = previous = &block;
    }
    require(function_.last_block == previous, "the list of blocks ends elsewhere than at last_block");

    for (const Block& block : function_.blocks()) {
      suspect_ = &block;
      check_place(block);
      check_exit(block);
    }
    require(!previous->parent && previous->exit != Exit::enter, "the function ends inside a construct");
    for (const Block& block : function_.blocks()) {
      suspect_ = &block;
      require(block.num_preds == states_[block.index].num_edges, "a block lists predecessors that do not lead to it");
    }
  }

 private:
  static constexpr uint32_t kOutside = UINT32_MAX;

  struct State {
    const Block* block = nullptr;
    uint32_t num_edges = 0;
    uint32_t current_arm = kOutside;  // Of the construct that the block enters.
  };

  bool is_listed(const Block* block) const {
    return block && block->index < states_.size() && states_[block->index].block == block;
  }

  uint32_t current_arm(const Construct* construct) const {
    const bool is_known = construct && is_listed(construct->head) && construct->head->target == construct;
    return is_known ? states_[construct->head->index].current_arm : kOutside;
  }

  void check_place(const Block& block) {
    const Block* previous = block.prev;
    if (!previous) return require(!block.parent && block.arm == 0, "the first block must be at the top level");
    const bool enters = previous->exit == Exit::enter;
    const Construct* construct = enters ? previous->target : previous->parent;
    require(construct != nullptr, "a block follows the end of the function");
    const uint32_t arm = enters ? 0 : previous->arm + 1;
    const Block& head = *construct->head;
    if (arm < construct->arms.size()) {
      require(construct->arms[arm] == &block && block.parent == construct && block.arm == arm,
              "a block is not the start of the next arm");
      states_[head.index].current_arm = arm;
    } else {
      require(construct->merge == &block && block.parent == head.parent && block.arm == head.arm,
              "the block after a construct is not its merge");
      states_[head.index].current_arm = kOutside;
    }
  }

  void check_exit(const Block& block) {
    check_enum(block.exit, "exit");
    require(block.exit != Exit::open, "a block has no exit");
    require(block.is_reachable() || (!block.first && block.exit == Exit::unreachable),
            "a block that nothing leads to must be empty and exit `unreachable`");
    if (block.exit == Exit::enter) return check_construct(block);
    if (block.exit == Exit::return_) {
      const Shape shape = block.operand ? block.operand->shape : Shape{};
      return require(shape == function_.return_type->shape, "a return does not match the function's result, ",
                     function_.return_type);
    }
    require(!block.operand, "an exit by `", block.exit, "` has no operand");
    if (block.exit == Exit::fall) require(block.parent != nullptr, "a function must end in return or unreachable");
    if (block.exit == Exit::break_) require(current_arm(block.target) != kOutside, "a break must be inside its target");
    if (block.exit == Exit::continue_) {
      require(current_arm(block.target) == 0 && block.target->is(ConstructKind::loop),
              "a continue must be inside the body of its loop");
    }
    if (const Block* successor = block.successor()) add_edge(block, *successor, block.slot);
  }

  void check_construct(const Block& head) {
    require(head.target && head.target->head == &head, "a block enters a construct whose head is another");
    const Construct& construct = *head.target;
    check_enum(construct.kind, "kind of construct");
    const bool is_loop = construct.is(ConstructKind::loop);
    const size_t arms = construct.arms.size();
    const bool is_switch = construct.is(ConstructKind::switch_);
    require(is_switch ? arms != 0 : arms == (construct.is(ConstructKind::scope) ? 1 : 2), "a construct of kind ",
            construct.kind, " cannot have ", arms, " arms");
    require(is_listed(construct.merge) && std::ranges::all_of(construct.arms, [&](Block* b) { return is_listed(b); }),
            "a construct has a block that is not in the function");
    require(construct.loop == (is_loop ? &construct : head.loop()), "a construct names the wrong innermost loop");
    check_flags(construct.control, "control");
    const size_t valued = std::popcount(static_cast<unsigned>(construct.control & kValuedControls));
    require(construct.control_values.size() == valued, "a construct's hints do not match their values");
    check_selector(construct, head.operand ? head.operand->shape : Shape{});

    require(!is_loop || head.slot == 0, "a loop's entry must be its header's first predecessor");
    for (const Block* arm : construct.arms.first(is_loop ? 1 : arms)) add_edge(head, *arm, 0);
  }

  void check_selector(const Construct& construct, Shape shape) {
    if (construct.is(ConstructKind::switch_)) {
      require(shape.components == 1 && !shape.is_pointer(), "a switch needs a scalar selector");
      return check_cases(construct, shape, scratch_);
    }
    require(construct.cases.empty(), "only a switch has cases");
    if (construct.is(ConstructKind::if_)) return require(shape == Shape(1), "an if needs one boolean as its condition");
    require(!construct.head->operand, "a loop or scope has no operand");
  }

  void add_edge(const Block& from, const Block& to, uint32_t slot) {
    require(slot < to.num_preds && to.preds()[slot] == &from, "a block is not at its slot among the predecessors");
    ++states_[to.index].num_edges;
  }

  const Function& function_;
  Arena& scratch_;
  const void*& suspect_;
  std::span<State> states_;
};

}  // namespace

void check_control_flow(const Function& function, Arena& scratch, const void*& suspect) {
  ControlFlowCheck(function, scratch, suspect).run();
}

}  // namespace spinir::nir
