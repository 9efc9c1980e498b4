#include <algorithm>

#include "nir/builder/formula.h"
#include "nir/lower/derefs.h"
#include "nir/lower/scalarize.h"
#include "nir/op_ranges.h"
#include "spinir/nir/lower_interface.h"
#include "spinir/nir/rewrite.h"
#include "spinir/util/error.h"

namespace spinir::nir {
namespace {

using namespace formula;  // NOLINT(google-build-using-namespace)

/// Emits system values, in terms of those that the target has.
class Values {
 public:
  Values(Builder& b, const SystemValueOptions& options) : b_(b), options_(options) {}

  Var get(Op op, unsigned bits, uint32_t column = 0) {
    Def* value = compute(op, bits);
    return {b_, value ? value : b_.emit(op, {bits, op_info(op).dest.components}, {}, {}, {column})};
  }

  /// Null for a value that is loaded as it is.
  Def* compute(Op op, unsigned bits) {
    switch (op) {
      case Op::load_workgroup_size: return is_kernel() ? nullptr : fixed_size(bits);
      case Op::load_enqueued_workgroup_size: return fixed_size(bits);
      case Op::load_global_invocation_id: return options_.global_invocation_id ? global_id(bits).def() : nullptr;
      case Op::load_local_invocation_index: return options_.local_invocation_index ? local_index(bits).def() : nullptr;
      case Op::load_global_linear_id: return options_.global_linear_id ? global_linear_id(bits).def() : nullptr;
      case Op::load_global_size: return options_.global_size ? global_size(bits).def() : nullptr;
      case Op::load_subgroup_id: return options_.subgroup_ids ? subgroup_id(bits).def() : nullptr;
      case Op::load_num_subgroups: return options_.subgroup_ids ? num_subgroups(bits).def() : nullptr;
      default: return nullptr;
    }
  }

 private:
  // The last workgroup of a kernel may be smaller than the others, and so may the last subgroup of a workgroup.
  bool is_kernel() const { return b_.shader().environment == Environment::opencl; }
  Var full_size(unsigned bits) {
    return get(is_kernel() ? Op::load_enqueued_workgroup_size : Op::load_workgroup_size, bits);
  }
  Var full_subgroup(unsigned bits) {
    return get(is_kernel() ? Op::load_subgroup_max_size : Op::load_subgroup_size, bits);
  }

  Def* fixed_size(unsigned bits) {
    const auto& entries = b_.shader().entry_points;
    const ModeSetting* size = entries.size() == 1 ? entries[0]->find(ExecutionMode::local_size) : nullptr;
    if (!size) return nullptr;
    const auto& [x, y, z] = size->operands;
    if (std::ranges::none_of(size->operands, &Constant::is_open))
      return b_.load_const({bits, 3}, std::array{x->value, y->value, z->value});
    return make_vector(b_, 3, [&](unsigned i) { return b_.u2u(b_.constant(*size->operands[i]), bits); });
  }

  static Var linear(const Var& id, const Var& size) {
    return iadd(imul(iadd(imul(id[2], size[1]), id[1]), size[0]), id[0]);
  }

  Var global_id(unsigned bits) {
    const Var group = get(Op::load_workgroup_id, bits);
    const Var size = full_size(bits);
    const Var local = get(Op::load_local_invocation_id, bits);
    const Var id = iadd(imul(group, size), local);
    return is_kernel() ? Var(iadd(id, get(Op::load_global_offset, bits))) : id;
  }

  Var local_index(unsigned bits) {
    const Var id = get(Op::load_local_invocation_id, bits);
    return linear(id, get(Op::load_workgroup_size, bits));
  }

  Var global_linear_id(unsigned bits) {
    const Var id = get(Op::load_global_invocation_id, bits);
    const Var from_zero = isub(id, get(Op::load_global_offset, bits));
    return linear(from_zero, get(Op::load_global_size, bits));
  }

  Var global_size(unsigned bits) {
    const Var count = get(Op::load_num_workgroups, bits);
    return imul(count, full_size(bits));
  }

  Var subgroup_id(unsigned bits) {
    const Var index = get(Op::load_local_invocation_index, bits);
    return udiv(index, full_subgroup(bits));
  }

  Var num_subgroups(unsigned bits) {
    const Var size = get(Op::load_workgroup_size, bits);
    const Var width = full_subgroup(bits);
    return udiv(iadd(imul(imul(size[0], size[1]), size[2]), isub(width, 1)), width);
  }

  Builder& b_;
  const SystemValueOptions& options_;
};

/// Turns a load through a deref into a part of a system value.
class VariableLoad {
 public:
  VariableLoad(Builder& b, Values& values) : b_(b), values_(values) {}

  Def* lower(const LoadDeref& load) {
    if (load.deref()->mode() != Mode::system) return nullptr;
    const Variable* variable = find_variable(load.deref());
    if (!variable || !is_system_value(variable->decorations.builtin) || load.shape.is_pointer()) return nullptr;
    op_ = system_value_op(variable->decorations.builtin);
    if (has(load.access() | variable->decorations.access, Access::volatile_)) {
      if (op_ == Op::load_helper_invocation && load.shape == Shape(1)) return b_.is_helper_invocation();
      if (can_change()) return nullptr;
    }
    const bool has_columns = op_info(op_).num_indices != 0;
    const Type* column = has_columns && !variable->type->is_leaf() ? variable->type->element : variable->type;
    if (!column || !column->is_scalar_or_vector() || column->shape.bits != load.bit_size()) return nullptr;
    if ((op_info(op_).dest.bits == 1) != (load.bit_size() == 1)) return nullptr;

    find_indices(load.deref(), column == variable->type ? nullptr : variable->type);
    Def* value = select_column(load.bit_size(), variable->type->num_children());
    if (!component_ && value->shape == load.shape) return value;
    return make_vector(b_, load.num_components(), [&](unsigned i) {
      Def* index = component_ && i == 0 ? component_ : b_.imm32(i);
      return b_.vector_extract(value, component_ && i != 0 ? b_.iadd(component_, index) : index);
    });
  }

 private:
  static constexpr unsigned kLongestChain = 16;
  static constexpr uint32_t kMostColumns = 32;

  // A ray shader may resume elsewhere after a call, and an intersection shader shortens its ray.
  bool can_change() const {
    const auto traces = [](const EntryPoint* entry) {
      return entry->stage >= Stage::raygen && entry->stage <= Stage::callable;
    };
    return std::ranges::any_of(b_.shader().entry_points, traces);
  }

  // Kernels reach a component by a cast to its type, and a step.
  static const Variable* find_variable(const Def* deref) {
    for (unsigned i = 0; i < kLongestChain && deref->is_deref(); ++i, deref = deref->src(0)) {
      if (const auto* root = deref->try_as<DerefVar>()) return root->variable();
      if (deref->op == Op::deref_array) continue;
      const Type* parent = deref->src(0)->is_deref() ? deref->src(0)->type() : void_type();
      const bool is_numeric = deref->type()->is_scalar_or_vector() && parent->is_scalar_or_vector();
      if (!is_numeric || deref->type()->shape.bits != parent->shape.bits) break;
      if (const auto* step = deref->try_as<DerefPtrAsArray>()) {
        if (!parent->is(TypeKind::scalar) || (step->stride() != 0 && step->stride() != parent->size)) break;
      }
    }
    return nullptr;
  }

  void find_indices(const Def* deref, const Type* columns) {
    for (; deref->op != Op::deref_var; deref = deref->src(0)) {
      if (deref->op == Op::deref_cast) continue;
      Def* index = b_.i2i(deref->src(1), 32);
      Def*& sum = deref->src(0)->type() == columns ? column_ : component_;
      sum = sum ? b_.iadd(sum, index) : index;
    }
  }

  Def* select_column(unsigned bits, uint32_t count) {
    const std::optional<uint64_t> known = column_ ? column_->as_constant() : 0;
    Def* value = values_.get(op_, bits, known && *known < count ? *known : 0).def();
    for (uint32_t i = 1; !known && i < std::min(count, kMostColumns); ++i) {
      Def* is_chosen = b_.ieq(column_, b_.imm32(i));
      value = b_.bcsel(is_chosen, values_.get(op_, bits, i).src(), value);
    }
    return value;
  }

  Builder& b_;
  Values& values_;
  Op op_{};
  Def* column_ = nullptr;
  Def* component_ = nullptr;
};

}  // namespace

bool lower_system_values(Shader& shader, const SystemValueOptions& options) {
  const bool copied = lower_var_copies(shader, {Mode::system});
  const bool progress = rewrite(shader, [&](Builder& b, Instr& instr) -> Def* {
    Values values(b, options);
    if (const auto* load = instr.try_as<LoadDeref>()) return VariableLoad(b, values).lower(*load);
    return instr.is(OpProperty::system_value) ? values.compute(instr.op, instr.bit_size()) : nullptr;
  });
  if (progress) remove_dead_derefs(shader);
  return progress || copied;
}

}  // namespace spinir::nir
