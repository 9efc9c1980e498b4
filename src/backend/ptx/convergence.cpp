#include "backend/ptx/convergence.h"

#include "spinir/nir/divergence.h"
#include "spinir/nir/shader.h"

namespace spinir::backend::ptx {

using namespace nir;

namespace {

/// In program order, so each after those around it.
template <class Visit>
void for_each_construct(const Function& function, const Visit& visit) {
  for (const Block& block : function.blocks()) {
    if (block.exit == Exit::enter) visit(*block.target, block.target->merge->index);
  }
}

}  // namespace

Convergence::Convergence(Function& function, Arena& scratch) {
  const Divergence divergence(function, scratch);
  nests_ = scratch.array<Nest>(function.num_blocks);
  tops_ = scratch.array<uint32_t>(function.num_blocks);
  is_apart_ = scratch.array<bool>(function.num_blocks);
  for_each_construct(function, [&](const Construct& construct, uint32_t at) {
    tops_[at] = at;
    nests_[at].outermost = &construct;
  });

  const bool is_entry = &function == function.shader.entry_point().function;
  for (const Block& block : function.blocks()) {
    if (block.exit == Exit::break_ || block.exit == Exit::continue_) tie(block, block.target);
    if (block.exit == Exit::return_ && block.parent && !is_entry) tie(block, nullptr);
  }
  for_each_construct(function, [&](const Construct& construct, uint32_t at) {
    tops_[at] = top_of(at);
    nests_[tops_[at]].splits |= divergence.is_divergent(construct);
  });
  for_each_construct(function, [&](const Construct& construct, uint32_t at) {
    const Construct* parent = construct.parent();
    is_apart_[at] = nest_of(construct).splits || (parent && is_apart_[parent->merge->index]);
  });
  for (const Block& block : function.blocks()) {
    if (block.exit != Exit::return_ || !block.parent) continue;
    nests_[tops_[block.parent->merge->index]].returns = true;
    loses_threads_ |= is_apart_[block.parent->merge->index];
  }
}

uint32_t Convergence::top_of(uint32_t merge) {
  while (tops_[merge] != merge) merge = tops_[merge] = tops_[tops_[merge]];
  return merge;
}

// A null target is the function.
void Convergence::tie(const Block& jump, const Construct* target) {
  for (uint32_t at = top_of(jump.parent->merge->index); !target || at < target->merge->index; at = top_of(at)) {
    const Construct* parent = nests_[at].outermost->parent();
    if (!parent) return;
    tops_[at] = parent->merge->index;
  }
}

}  // namespace spinir::backend::ptx
