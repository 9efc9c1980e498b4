#include "backend/spirv/kernels/partition.h"

#include <algorithm>
#include <numeric>

#include "nir/lower/derefs.h"

namespace spinir::backend::spirv::kernels {

using namespace nir;

namespace {

bool is_covered(const Def* def) { return def->shape.is_pointer() && Partition::covers(def->mode()); }

bool passes_pointers_on(const Instr& instr) {
  return instr.is_deref() || instr.kind() == OpKind::alu || instr.op == Op::phi || instr.op == Op::ptr_equal ||
         instr.op == Op::ptr_diff || instr.op == Op::null_ptr || instr.op == Op::undefined;
}

}  // namespace

bool Partition::covers(Mode mode) {
  return mode == Mode::shared || mode == Mode::function_temp || mode == Mode::shader_temp || mode == Mode::generic;
}

Partition::Partition(const Function& kernel, Arena& scratch)
    : first_variable_(kFirstArgument + kernel.params.size()),
      first_def_(first_variable_ + kernel.shader.num_variables),
      parents_(scratch.array<uint32_t>(first_def_ + kernel.num_instrs)),
      numbers_(scratch.array<uint32_t>(parents_.size())) {
  std::iota(parents_.begin(), parents_.end(), 0);
  for_each_instr(kernel.shader, [&](const Instr& instr) { visit(instr); });
}

void Partition::visit(const Instr& instr) {
  const uint32_t self = first_def_ + instr.index;
  if (const auto* root = instr.try_as<DerefVar>()) return join(self, first_variable_ + root->variable()->index);
  if (const auto* load = instr.try_as<LoadParam>()) return join(self, kFirstArgument + load->param_idx());
  const bool passes = passes_pointers_on(instr);
  if (!passes && is_covered(&instr)) join(self, kEscaped);
  // The first source of an access or of a test only says where.
  const size_t first = passes || instr.op == Op::ptr_to_int || instr.num_srcs == 0 ? 0 : 1;
  for (const Def* src : instr.srcs().subspan(first)) {
    if (is_covered(src)) join(first_def_ + src->index, passes ? self : kEscaped);
  }
}

uint32_t Partition::root(uint32_t node) {
  for (; parents_[node] != node; node = parents_[node]) parents_[node] = parents_[parents_[node]];
  return node;
}

// The lower root stays, so that kEscaped is always one.
void Partition::join(uint32_t a, uint32_t b) {
  const auto [low, high] = std::minmax({root(a), root(b)});
  parents_[high] = low;
}

uint32_t Partition::number(uint32_t node) {
  node = root(node);
  if (node != kEscaped && numbers_[node] == 0) numbers_[node] = count_++;
  return numbers_[node];
}

}  // namespace spinir::backend::spirv::kernels
