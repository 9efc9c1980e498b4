#include "nir/opt/inline_plan.h"

#include <algorithm>

#include "nir/opt/alias.h"
#include "spinir/util/error.h"

namespace spinir::nir::opt {
namespace {

// A block takes about as much memory as two instructions.
constexpr uint64_t kBlockSize = 2;

// Back ends can hardly pass a handle, or a pointer that has no address.
bool is_urgent(const Function& function) {
  constexpr Modes kPassable = modes_of(Mode::function_temp, Mode::global, Mode::generic, Mode::constant);
  const Modes passable = kPassable | (function.shader.environment == Environment::opencl ? modes_of(Mode::shared) : 0);
  const auto is_logical = [&](const Type* type) {
    return type->shape.is_pointer() && (modes_of(type->shape.mode()) & passable) == 0;
  };
  return is_logical(function.return_type) || std::ranges::any_of(function.params, is_logical, &Param::type);
}

}  // namespace

InlinePlan::InlinePlan(const Shader& shader, const OptimizeOptions& options, Arena& scratch)
    : nodes_(scratch.array<Node>(shader.num_functions)), callees_(&scratch), order_(&scratch) {
  order_.reserve(shader.functions.size());
  for (const EntryPoint* entry : shader.entry_points) nodes_[entry->function->index].is_root = true;
  for (Function* function : shader.functions) {
    Node& node = nodes_[function->index];
    node.is_root |= function->linkage == Linkage::export_ || function->linkage == Linkage::link_once;
    if (node.is_root || shader.entry_points.empty()) reach(*function);
  }
  // NOLINTNEXTLINE(modernize-loop-convert): scanning reaches more functions.
  for (size_t i = 0; i < order_.size(); ++i) scan(*order_[i]);
  sort();

  if (options.inline_all) {
    if (!choose(kMaxInlineGrowth, kMaxInlineGrowth, true))
      fail(ErrorCode::limit, "inlining every call would add more than the limit of ", kMaxInlineGrowth,
           " instructions");
    return;
  }
  // The other functions get less of the budget, until the urgent ones fit.
  uint64_t optional = options.inline_budget;
  while (!choose(options.inline_budget, optional, false) && optional != 0) optional /= 4;
}

void InlinePlan::reach(Function& function) {
  if (!std::exchange(nodes_[function.index].is_reached, true)) order_.push_back(&function);
}

void InlinePlan::scan(const Function& function) {
  Node& node = nodes_[function.index];
  node.first_callee = callees_.size();
  node.own_size = function.locals.size();
  for (const Block& block : function.blocks()) {
    node.own_size += kBlockSize;
    for (const Instr& instr : block.instrs()) {
      node.own_size += 1 + instr.num_srcs / 4;
      Function* callee = callee_of(instr);
      if (!callee) continue;
      reach(*callee);
      Node& called = nodes_[callee->index];
      if (instr.op != Op::call) {
        called.is_root = true;
        continue;
      }
      called.unordered_calls = ++called.num_calls;
      callees_.push_back(callee);
    }
  }
  node.num_callees = callees_.size() - node.first_callee;
}

void InlinePlan::sort() {
  std::erase_if(order_, [&](const Function* function) { return nodes_[function->index].num_calls != 0; });
  // In a library, what nothing calls is there for its users.
  for (const Function* function : order_) nodes_[function->index].is_root = true;
  // NOLINTNEXTLINE(modernize-loop-convert): the list grows.
  for (size_t i = 0; i < order_.size(); ++i) {
    for (Function* callee : callees(nodes_[order_[i]->index])) {
      if (--nodes_[callee->index].unordered_calls == 0) order_.push_back(callee);
    }
  }
}

// Goes from the leaves up. Says whether every function that must be inlined is.
bool InlinePlan::choose(uint64_t budget, uint64_t optional_budget, bool ignores_hints) {
  bool is_complete = true;
  for (auto it = order_.rbegin(); it != order_.rend(); ++it) {
    const Function& function = **it;
    Node& node = nodes_[function.index];
    node.size = node.own_size;
    for (const Function* callee : callees(node)) node.size += inlines(*callee) ? nodes_[callee->index].size : 0;
    node.is_inlined = false;
    if (node.num_calls == 0 || !function.has_body()) continue;

    const bool must = ignores_hints || is_urgent(function);
    if (!must && has(function.control, Control::dont_inline | Control::opt_none)) continue;
    const uint64_t growth = node.size * (node.num_calls - (node.is_root ? 0 : 1));
    node.is_inlined = growth <= (must ? budget : std::min(budget, optional_budget));
    is_complete &= node.is_inlined || !must;
    if (!node.is_inlined) continue;
    budget -= growth;
    if (!must) optional_budget -= growth;
  }
  return is_complete;
}

}  // namespace spinir::nir::opt
