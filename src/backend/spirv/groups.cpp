#include "backend/spirv/emitter.h"

namespace spinir::backend::spirv {
namespace {

using spv::GroupOperation;

// Before SPIR-V 1.3, two extensions have the votes and the ballots.
bool uses_extension(const Emitter& e, Capability old, Capability core) {
  return !e.features.has_version(3) || (e.features.is_listed(old) && !e.features.is_listed(core));
}

Id subgroup(Emitter& e) { return e.scope(nir::Scope::subgroup); }

Id emit_vote(Emitter& e, const Instr& vote, const Rule& rule) {
  const Id value = vote.op == Op::vote_feq ? e.floating(vote.src(0)) : e.integer(vote.src(0));
  const Id boolean = e.types.vector_type(BaseType::bool_);
  if (value->type != boolean || !uses_extension(e, Capability::SubgroupVoteKHR, Capability::GroupNonUniformVote))
    return e.writer.read(rule.opcode, {boolean, subgroup(e), value});
  const spv::Op op = vote.op == Op::vote_any   ? spv::Op::SubgroupAnyKHR
                     : vote.op == Op::vote_all ? spv::Op::SubgroupAllKHR
                                               : spv::Op::SubgroupAllEqualKHR;
  return e.writer.read(op, {boolean, value});
}

bool uses_ballot_extension(const Emitter& e) {
  return uses_extension(e, Capability::SubgroupBallotKHR, Capability::GroupNonUniformBallot);
}

Id emit_ballot(Emitter& e, const Instr& instr, const Rule& rule) {
  if (!uses_ballot_extension(e)) return emit_plain(e, instr, rule);
  const bool is_ballot = instr.op == Op::ballot;
  return emit_plain(e, instr,
                    {instr.op, nullptr, is_ballot ? spv::Op::SubgroupBallotKHR : spv::Op::SubgroupFirstInvocationKHR,
                     is_ballot ? "u:b" : "=:="});
}

// Before SPIR-V 1.5, the lane of a broadcast must be a constant.
Id emit_read_invocation(Emitter& e, const Instr& instr, const Rule& rule) {
  if (uses_ballot_extension(e))
    return emit_plain(e, instr, {instr.op, nullptr, spv::Op::SubgroupReadInvocationKHR, "=:=u"});
  if (e.features.has_version(5) || is_constant(e.unsigned_integer(instr.src(1)))) return emit_plain(e, instr, rule);
  if (e.features.is_listed(Capability::SubgroupBallotKHR))
    return emit_plain(e, instr, {instr.op, nullptr, spv::Op::SubgroupReadInvocationKHR, "=:=u"});
  return emit_plain(e, instr, {instr.op, nullptr, spv::Op::GroupNonUniformShuffle, rule.signature});
}

Id emit_bit_count(Emitter& e, const Instr& instr, const Rule& rule) {
  const auto operation =
      static_cast<GroupOperation>(static_cast<unsigned>(instr.op) - static_cast<unsigned>(Op::ballot_bit_count_reduce));
  return e.writer.read(
      rule.opcode, {e.types.vector_type(BaseType::uint32), subgroup(e), operation, e.unsigned_integer(instr.src(0))});
}

Id emit_quad_swap(Emitter& e, const Instr& instr, const Rule& rule) {
  const Id value = e.value(instr.src(0));
  const unsigned direction = static_cast<unsigned>(instr.op) - static_cast<unsigned>(Op::quad_swap_horizontal);
  return e.writer.read(rule.opcode, {value->type, subgroup(e), value, e.types.uint32(direction)}, traits_of(instr));
}

Id emit_rotate(Emitter& e, const Instr& instr, const Rule& rule) {
  const auto& rotate = instr.as<nir::Rotate>();
  const Id value = e.value(rotate.value());
  OperandList operands{value->type, subgroup(e), value, e.unsigned_integer(rotate.delta())};
  if (rotate.cluster_size() != 0) operands.add(e.types.uint32(rotate.cluster_size()));
  return e.writer.read(rule.opcode, operands, traits_of(instr));
}

spv::Op reduction_opcode(Op op, bool on_booleans) {
  using enum spv::Op;
  switch (op) {
    case Op::iadd: return GroupNonUniformIAdd;
    case Op::fadd: return GroupNonUniformFAdd;
    case Op::imul: return GroupNonUniformIMul;
    case Op::fmul: return GroupNonUniformFMul;
    case Op::imin: return GroupNonUniformSMin;
    case Op::umin: return GroupNonUniformUMin;
    case Op::fmin: return GroupNonUniformFMin;
    case Op::imax: return GroupNonUniformSMax;
    case Op::umax: return GroupNonUniformUMax;
    case Op::fmax: return GroupNonUniformFMax;
    case Op::iand: return on_booleans ? GroupNonUniformLogicalAnd : GroupNonUniformBitwiseAnd;
    case Op::ior: return on_booleans ? GroupNonUniformLogicalOr : GroupNonUniformBitwiseOr;
    case Op::ixor: return on_booleans ? GroupNonUniformLogicalXor : GroupNonUniformBitwiseXor;
    default: refuse("Vulkan has no reduction with ", op);
  }
}

Id emit_reduction(Emitter& e, const Instr& instr, const Rule&) {
  const auto op = static_cast<Op>(*instr.find(nir::Index::reduction_op));
  const uint32_t cluster = instr.op == Op::reduce ? instr.as<nir::Reduce>().cluster_size() : 0;
  const GroupOperation operation = instr.op == Op::inclusive_scan   ? GroupOperation::InclusiveScan
                                   : instr.op == Op::exclusive_scan ? GroupOperation::ExclusiveScan
                                   : cluster != 0                   ? GroupOperation::ClusteredReduce
                                                                    : GroupOperation::Reduce;
  e.features.require(cluster != 0 ? Capability::GroupNonUniformClustered : Capability::GroupNonUniformArithmetic,
                     name_of(instr.op));
  const Def* source = instr.src(0);
  const Id value = nir::op_info(op).dest.kind == nir::OperandKind::float_ ? e.floating(source)
                   : op == Op::umin || op == Op::umax                     ? e.unsigned_integer(source)
                                                                          : e.integer(source);
  OperandList operands{value->type, subgroup(e), operation, value};
  if (cluster != 0) operands.add(e.types.uint32(cluster));
  return e.writer.read(reduction_opcode(op, instr.bit_size() == 1), operands, traits_of(instr));
}

using enum spv::Op;

constexpr Rule kRules[] = {
    {Op::elect, emit_plain, GroupNonUniformElect, "b:S"},
    {Op::vote_any, emit_vote, GroupNonUniformAny},
    {Op::vote_all, emit_vote, GroupNonUniformAll},
    {Op::vote_ieq, emit_vote, GroupNonUniformAllEqual},
    {Op::vote_feq, emit_vote, GroupNonUniformAllEqual},
    {Op::quad_vote_any, emit_plain, GroupNonUniformQuadAnyKHR, "b:b"},
    {Op::quad_vote_all, emit_plain, GroupNonUniformQuadAllKHR, "b:b"},
    {Op::ballot, emit_ballot, GroupNonUniformBallot, "u:Sb"},
    {Op::inverse_ballot, emit_plain, GroupNonUniformInverseBallot, "b:Su"},
    {Op::ballot_bitfield_extract, emit_plain, GroupNonUniformBallotBitExtract, "b:Suu"},
    {Op::ballot_bit_count_reduce, emit_bit_count, GroupNonUniformBallotBitCount},
    {Op::ballot_bit_count_inclusive, emit_bit_count, GroupNonUniformBallotBitCount},
    {Op::ballot_bit_count_exclusive, emit_bit_count, GroupNonUniformBallotBitCount},
    {Op::ballot_find_lsb, emit_plain, GroupNonUniformBallotFindLSB, "u:Su"},
    {Op::ballot_find_msb, emit_plain, GroupNonUniformBallotFindMSB, "u:Su"},
    {Op::read_first_invocation, emit_ballot, GroupNonUniformBroadcastFirst, "=:S="},
    {Op::read_invocation, emit_read_invocation, GroupNonUniformBroadcast, "=:S=u"},
    {Op::shuffle, emit_plain, GroupNonUniformShuffle, "=:S=u"},
    {Op::shuffle_xor, emit_plain, GroupNonUniformShuffleXor, "=:S=u"},
    {Op::shuffle_up, emit_plain, GroupNonUniformShuffleUp, "=:S=u"},
    {Op::shuffle_down, emit_plain, GroupNonUniformShuffleDown, "=:S=u"},
    {Op::rotate, emit_rotate, GroupNonUniformRotateKHR},
    {Op::quad_broadcast, emit_plain, GroupNonUniformQuadBroadcast, "=:S=u"},
    {Op::quad_swap_horizontal, emit_quad_swap, GroupNonUniformQuadSwap},
    {Op::quad_swap_vertical, emit_quad_swap, GroupNonUniformQuadSwap},
    {Op::quad_swap_diagonal, emit_quad_swap, GroupNonUniformQuadSwap},
    {Op::reduce, emit_reduction},
    {Op::inclusive_scan, emit_reduction},
    {Op::exclusive_scan, emit_reduction},
};

}  // namespace

std::span<const Rule> group_rules() { return kRules; }

}  // namespace spinir::backend::spirv
