#include "nir/lower/workgroup_ops.h"

#include <algorithm>
#include <bit>

#include "nir/builder/formula.h"
#include "nir/lower/scalarize.h"
#include "nir/op_ranges.h"
#include "spinir/nir/rewrite.h"
#include "spinir/util/error.h"

namespace spinir::nir {
namespace {

using namespace formula;  // NOLINT(google-build-using-namespace)

/// One op on one component.
class Exchange {
 public:
  Exchange(Builder& b, Variable* slots) : b_(b), slots_(slots) {}

  Def* broadcast(Def* value, Def* source) {
    publish(b_.ieq(b_.load_local_invocation_index(), source), b_.imm32(0), value);
    Def* result = b_.load(slot(b_.imm32(0)));
    synchronize();
    return result;
  }

  /// `kind` is reduce or one of the scans.
  Def* combine(Op kind, Op op, Def* value) {
    Def* total = b_.reduce(value, {op, Scope::subgroup});
    Def* own = b_.load_subgroup_id();
    publish(b_.elect(), own, total);
    Def* others = fold(op, value->bit_size(), kind == Op::reduce ? b_.load_num_subgroups() : own);
    synchronize();
    if (kind == Op::reduce) return others;
    Def* within = kind == Op::inclusive_scan ? b_.inclusive_scan(value, {op, Scope::subgroup})
                                             : b_.exclusive_scan(value, {op, Scope::subgroup});
    return b_.alu(op, {others, within});
  }

 private:
  Def* slot(Def* index) { return b_.deref_array(b_.deref_var(slots_), index); }

  void synchronize() {
    b_.barrier({Scope::workgroup, Scope::workgroup, Semantics::acquire | Semantics::release | Semantics::shared});
  }

  void publish(Def* condition, Def* index, Def* value) {
    b_.push_if(condition);
    b_.store(slot(index), value);
    b_.pop();
    synchronize();
  }

  Def* fold(Op op, unsigned bits, Def* count) {
    Def* identity = b_.imm(bits, identity_of(op, bits));
    Def* result = nullptr;
    b_.for_range(count, [&](Def* i) {
      result = b_.function().add_phi(*b_.cursor.block->loop()->arms[0], bits, 2);
      result->srcs()[0] = identity;
      result->srcs()[1] = b_.alu(op, {result, b_.load(slot(i))});
    });
    return result;
  }

  Builder& b_;
  Variable* slots_;
};

Def* lower_component(Exchange exchange, const Instr& instr, Def* value) {
  if (instr.op == Op::read_invocation) return exchange.broadcast(value, instr.src(1));
  if (instr.op == Op::vote_any || instr.op == Op::vote_all)
    return exchange.combine(Op::reduce, instr.op == Op::vote_any ? Op::ior : Op::iand, value);
  return exchange.combine(instr.op, static_cast<Op>(*instr.find(Index::reduction_op)), value);
}

}  // namespace

bool lower_workgroup_ops(Shader& shader, uint32_t max_subgroups) {
  std::array<Variable*, 4> slots_by_size{};
  return rewrite(shader, [&](Builder& b, Instr& instr) -> Def* {
    const uint32_t* scope =
        is_between(instr.op, Op::elect, Op::exclusive_scan) ? instr.find(Index::execution_scope) : nullptr;
    if (!scope || static_cast<Scope>(*scope) != Scope::workgroup) return nullptr;
    if (instr.op == Op::reduce && instr.as<Reduce>().cluster_size() != 0)
      fail(ErrorCode::unsupported, "a clustered reduction cannot have the scope of a workgroup");
    const bool is_boolean = instr.bit_size() == 1;
    const unsigned bits = is_boolean ? 32 : instr.bit_size();
    Variable*& slots = slots_by_size[std::countr_zero(bits / 8)];
    if (!slots) {
      const Type* type = shader.types.array(scalar_type(integer_type(bits)), {max_subgroups});
      slots = shader.add_variable(Mode::shared, type, "partial_results");
    }
    return make_vector(b, instr.num_components(), [&](unsigned i) {
      Def* value = b.channel(instr.src(0), i);
      Def* result = lower_component({b, slots}, instr, is_boolean ? b.b2i(value, bits) : value);
      return is_boolean ? Var(ine(Var(b, result), 0)).def() : result;
    });
  });
}

}  // namespace spinir::nir
