#include <bit>

#include "vtn/operands.h"

namespace spinir::vtn {
namespace {

using nir::Scope;

Scope group_scope(Translator& t, Id id) {
  const Scope scope = t.scope(id);
  require(scope == Scope::subgroup || scope == Scope::workgroup, "the scope must be subgroup or workgroup, not ",
          scope);
  return scope;
}

void require_subgroup(Translator& t, Id scope) {
  if (group_scope(t, scope) != Scope::subgroup) unsupported("this instruction at workgroup scope");
}

Def* ballot(Translator& t, Id id) {
  const Value& value = t.integer(id);
  require(value.def->shape == Shape(32, 4), "a ballot must be four 32-bit integers, not ", value.type);
  return value.def;
}

uint32_t cluster_size(Translator& t, Id id) {
  require(id != 0, "the cluster size is missing");
  const uint32_t size = t.literal(id);
  require(std::has_single_bit(size), "the cluster size must be a power of two, not ", size);
  return size;
}

Def* all_equal(Translator& t, Id id) {
  const Value& value = t.scalar_or_vector(id);
  require(!is_encoded_float(value.type->base), "values of type ", value.type, " cannot be compared");
  return is_float(value.type->base) ? t.b.vote_feq(value.def) : t.b.vote_ieq(value.def);
}

/// x + width * (y + height * z), for as many components as there are.
Def* linear_index(Translator& t, Def* id) {
  require(id->num_components() <= 3, "a local id has three components at most");
  if (id->num_components() == 1) return id;
  Def* size = t.b.load_workgroup_size();
  Def* index = t.b.channel(id, id->num_components() - 1);
  for (unsigned i = id->num_components() - 1; i-- > 0;) index = t.b.iadd(t.b.imul(index, {size, i}), {id, i});
  return index;
}

struct Reduction {
  enum Kind : uint8_t { integer, floating, boolean };

  Op op;
  Kind kind;
  std::array<spv::Op, 3> opcodes;  ///< OpNop where a family has no such instruction.
};

const Reduction& reduction_of(spv::Op opcode) {
  using enum spv::Op;
  using enum Reduction::Kind;
  using nir::Op;
  static constexpr Reduction kReductions[] = {
      {Op::iadd, integer, {GroupNonUniformIAdd, GroupIAdd, GroupIAddNonUniformAMD}},
      {Op::fadd, floating, {GroupNonUniformFAdd, GroupFAdd, GroupFAddNonUniformAMD}},
      {Op::imul, integer, {GroupNonUniformIMul, GroupIMulKHR}},
      {Op::fmul, floating, {GroupNonUniformFMul, GroupFMulKHR}},
      {Op::imin, integer, {GroupNonUniformSMin, GroupSMin, GroupSMinNonUniformAMD}},
      {Op::umin, integer, {GroupNonUniformUMin, GroupUMin, GroupUMinNonUniformAMD}},
      {Op::fmin, floating, {GroupNonUniformFMin, GroupFMin, GroupFMinNonUniformAMD}},
      {Op::imax, integer, {GroupNonUniformSMax, GroupSMax, GroupSMaxNonUniformAMD}},
      {Op::umax, integer, {GroupNonUniformUMax, GroupUMax, GroupUMaxNonUniformAMD}},
      {Op::fmax, floating, {GroupNonUniformFMax, GroupFMax, GroupFMaxNonUniformAMD}},
      {Op::iand, integer, {GroupNonUniformBitwiseAnd, GroupBitwiseAndKHR}},
      {Op::ior, integer, {GroupNonUniformBitwiseOr, GroupBitwiseOrKHR}},
      {Op::ixor, integer, {GroupNonUniformBitwiseXor, GroupBitwiseXorKHR}},
      {Op::iand, boolean, {GroupNonUniformLogicalAnd, GroupLogicalAndKHR}},
      {Op::ior, boolean, {GroupNonUniformLogicalOr, GroupLogicalOrKHR}},
      {Op::ixor, boolean, {GroupNonUniformLogicalXor, GroupLogicalXorKHR}},
  };
  return *std::ranges::find_if(kReductions, [&](auto& row) { return std::ranges::count(row.opcodes, opcode) != 0; });
}

bool applies(Reduction::Kind kind, BaseType base) {
  if (kind == Reduction::boolean) return base == BaseType::bool_;
  return kind == Reduction::integer ? is_integer(base) : is_float(base);
}

}  // namespace

// Votes.

void handle(Translator& t, spv::GroupNonUniformElect op) {
  require_subgroup(t, op.execution());
  t.define(op, t.b.elect());
}

void handle(Translator& t, OneOf<spv::GroupNonUniformAll, spv::GroupAll> op) {
  t.define(op, t.b.vote_all(t.condition(op.predicate()), {group_scope(t, op.execution())}));
}

void handle(Translator& t, OneOf<spv::GroupNonUniformAny, spv::GroupAny> op) {
  t.define(op, t.b.vote_any(t.condition(op.predicate()), {group_scope(t, op.execution())}));
}

void handle(Translator& t, spv::GroupNonUniformAllEqual op) {
  require_subgroup(t, op.execution());
  t.define(op, all_equal(t, op.value()));
}

void handle(Translator& t, spv::SubgroupAllKHR op) {
  t.define(op, t.b.vote_all(t.condition(op.predicate()), {Scope::subgroup}));
}

void handle(Translator& t, spv::SubgroupAnyKHR op) {
  t.define(op, t.b.vote_any(t.condition(op.predicate()), {Scope::subgroup}));
}

void handle(Translator& t, spv::SubgroupAllEqualKHR op) { t.define(op, all_equal(t, op.predicate())); }

void handle(Translator& t, spv::GroupNonUniformQuadAllKHR op) {
  t.define(op, t.b.quad_vote_all(t.condition(op.predicate())));
}

void handle(Translator& t, spv::GroupNonUniformQuadAnyKHR op) {
  t.define(op, t.b.quad_vote_any(t.condition(op.predicate())));
}

// Ballots.

void handle(Translator& t, spv::GroupNonUniformBallot op) {
  require_subgroup(t, op.execution());
  t.define(op, t.b.ballot(t.condition(op.predicate())));
}

void handle(Translator& t, spv::SubgroupBallotKHR op) { t.define(op, t.b.ballot(t.condition(op.predicate()))); }

void handle(Translator& t, spv::GroupNonUniformInverseBallot op) {
  require_subgroup(t, op.execution());
  t.define(op, t.b.inverse_ballot(ballot(t, op.value())));
}

void handle(Translator& t, spv::GroupNonUniformBallotBitExtract op) {
  require_subgroup(t, op.execution());
  Def* bits = ballot(t, op.value());
  t.define(op, t.b.ballot_bitfield_extract(bits, t.uint32(op.index())));
}

void handle(Translator& t, spv::GroupNonUniformBallotBitCount op) {
  require_subgroup(t, op.execution());
  Def* bits = ballot(t, op.value());
  switch (op.operation()) {
    case spv::GroupOperation::Reduce: return define_integer(t, op, t.b.ballot_bit_count_reduce(bits));
    case spv::GroupOperation::InclusiveScan: return define_integer(t, op, t.b.ballot_bit_count_inclusive(bits));
    case spv::GroupOperation::ExclusiveScan: return define_integer(t, op, t.b.ballot_bit_count_exclusive(bits));
    default: fail(ErrorCode::invalid, "group operation ", op.operation(), " does not apply to a ballot");
  }
}

void handle(Translator& t, OneOf<spv::GroupNonUniformBallotFindLSB, spv::GroupNonUniformBallotFindMSB> op) {
  require_subgroup(t, op.execution());
  Def* bits = ballot(t, op.value());
  const bool is_lowest = op.is<spv::GroupNonUniformBallotFindLSB>();
  define_integer(t, op, is_lowest ? t.b.ballot_find_lsb(bits) : t.b.ballot_find_msb(bits));
}

// Values from other invocations.

void handle(Translator& t, OneOf<spv::GroupBroadcast, spv::GroupNonUniformBroadcast> op) {
  const Scope scope = group_scope(t, op.execution());
  Def* value = carried(t, op, op.value());
  Def* id = scope == Scope::workgroup ? t.b.u2u(t.integer(op.local_id()).def, 32) : t.uint32(op.local_id());
  t.define(op, t.b.read_invocation(value, linear_index(t, id), {scope}));
}

void handle(Translator& t, spv::GroupNonUniformBroadcastFirst op) {
  require_subgroup(t, op.execution());
  t.define(op, t.b.read_first_invocation(carried(t, op, op.value())));
}

void handle(Translator& t, spv::SubgroupFirstInvocationKHR op) {
  t.define(op, t.b.read_first_invocation(carried(t, op, op.value())));
}

void handle(Translator& t, spv::SubgroupReadInvocationKHR op) {
  Def* value = carried(t, op, op.value());
  t.define(op, t.b.read_invocation(value, t.uint32(op.index()), {Scope::subgroup}));
}

void handle(Translator& t,
            OneOf<spv::GroupNonUniformShuffle, spv::GroupNonUniformShuffleXor, spv::GroupNonUniformShuffleUp,
                  spv::GroupNonUniformShuffleDown, spv::GroupNonUniformQuadBroadcast>
                op) {
  require_subgroup(t, op.execution());
  Def* value = carried(t, op, op.value());
  Def* which = t.uint32(op.invocation_id());
  switch (op.opcode()) {
    case spv::Op::GroupNonUniformShuffle: return t.define(op, t.b.shuffle(value, which));
    case spv::Op::GroupNonUniformShuffleXor: return t.define(op, t.b.shuffle_xor(value, which));
    case spv::Op::GroupNonUniformShuffleUp: return t.define(op, t.b.shuffle_up(value, which));
    case spv::Op::GroupNonUniformShuffleDown: return t.define(op, t.b.shuffle_down(value, which));
    default: return t.define(op, t.b.quad_broadcast(value, which));
  }
}

void handle(Translator& t, spv::GroupNonUniformRotateKHR op) {
  require_subgroup(t, op.execution());
  Def* value = carried(t, op, op.value());
  const uint32_t cluster = op.cluster_size() != 0 ? cluster_size(t, op.cluster_size()) : 0;
  t.define(op, t.b.rotate(value, t.uint32(op.delta()), {cluster}));
}

void handle(Translator& t, spv::GroupNonUniformQuadSwap op) {
  constexpr std::array kSwaps = {Op::quad_swap_horizontal, Op::quad_swap_vertical, Op::quad_swap_diagonal};
  require_subgroup(t, op.execution());
  Def* value = carried(t, op, op.value());
  const uint32_t direction = t.literal(op.direction());
  require(direction < kSwaps.size(), "a quad has no direction ", direction);
  t.define(op, t.b.emit(kSwaps[direction], value->shape, {value}));
}

// Reductions and scans.

void handle(
    Translator& t,
    OneOf<spv::GroupNonUniformIAdd, spv::GroupNonUniformFAdd, spv::GroupNonUniformIMul, spv::GroupNonUniformFMul,
          spv::GroupNonUniformSMin, spv::GroupNonUniformUMin, spv::GroupNonUniformFMin, spv::GroupNonUniformSMax,
          spv::GroupNonUniformUMax, spv::GroupNonUniformFMax, spv::GroupNonUniformBitwiseAnd,
          spv::GroupNonUniformBitwiseOr, spv::GroupNonUniformBitwiseXor, spv::GroupNonUniformLogicalAnd,
          spv::GroupNonUniformLogicalOr, spv::GroupNonUniformLogicalXor, spv::GroupIAdd, spv::GroupFAdd,
          spv::GroupIMulKHR, spv::GroupFMulKHR, spv::GroupSMin, spv::GroupUMin, spv::GroupFMin, spv::GroupSMax,
          spv::GroupUMax, spv::GroupFMax, spv::GroupBitwiseAndKHR, spv::GroupBitwiseOrKHR, spv::GroupBitwiseXorKHR,
          spv::GroupLogicalAndKHR, spv::GroupLogicalOrKHR, spv::GroupLogicalXorKHR, spv::GroupIAddNonUniformAMD,
          spv::GroupFAddNonUniformAMD, spv::GroupSMinNonUniformAMD, spv::GroupUMinNonUniformAMD,
          spv::GroupFMinNonUniformAMD, spv::GroupSMaxNonUniformAMD, spv::GroupUMaxNonUniformAMD,
          spv::GroupFMaxNonUniformAMD>
        op) {
  const Reduction& reduction = reduction_of(op.opcode());
  const Scope scope = group_scope(t, op.execution());
  const Type* type = t.type(op.result_type());
  Def* value = carried(t, op, op.value());
  require(applies(reduction.kind, type->base), reduction.op, " does not apply to ", type);
  switch (op.operation()) {
    case spv::GroupOperation::Reduce: return t.define(op, t.b.reduce(value, {reduction.op, scope}));
    case spv::GroupOperation::InclusiveScan: return t.define(op, t.b.inclusive_scan(value, {reduction.op, scope}));
    case spv::GroupOperation::ExclusiveScan: return t.define(op, t.b.exclusive_scan(value, {reduction.op, scope}));
    case spv::GroupOperation::ClusteredReduce:
      return t.define(op, t.b.reduce(value, {reduction.op, scope, cluster_size(t, op.cluster_size())}));
    default: unsupported("group operation ", op.operation());
  }
}

}  // namespace spinir::vtn
