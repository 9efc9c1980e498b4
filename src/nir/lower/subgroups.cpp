#include <bit>

#include "nir/builder/formula.h"
#include "nir/lower/scalarize.h"
#include "nir/lower/workgroup_ops.h"
#include "nir/op_ranges.h"
#include "spinir/nir/evaluate.h"
#include "spinir/nir/lower_ops.h"
#include "spinir/nir/rewrite.h"
#include "spinir/util/error.h"

namespace spinir::nir {
namespace {

using namespace formula;  // NOLINT(google-build-using-namespace)

constexpr uint32_t kLargestSubgroup = 128;

bool moves_values(Op op) { return is_between(op, Op::read_first_invocation, Op::quad_swap_diagonal); }
bool combines_values(Op op) { return is_between(op, Op::reduce, Op::exclusive_scan); }

/// What a lowering emits goes through finish(), so that it is lowered in turn. No op leads back to itself.
class SubgroupLowering {
 public:
  SubgroupLowering(Builder& b, const SubgroupOptions& options) : b_(b), options_(options) {}

  Def* lower(const Instr& instr) {
    const Op op = instr.op;
    if (op == Op::load_subgroup_size && options_.subgroup_size != 0) return b_.imm(instr.shape, options_.subgroup_size);
    if (is_between(op, Op::load_subgroup_eq_mask, Op::load_subgroup_lt_mask))
      return options_.masks && instr.bit_size() == 32 ? mask(op).def() : nullptr;
    if (!is_between(op, Op::elect, Op::exclusive_scan)) return nullptr;
    const uint32_t* scope = instr.find(Index::execution_scope);
    if (scope && static_cast<Scope>(*scope) == Scope::workgroup) return nullptr;

    if (options_.elect && op == Op::elect) return Var(ieq(first_lane(), lane())).def();
    if (options_.elect && op == Op::read_first_invocation) return shuffle(var(instr.src(0)), first_lane()).def();
    if (options_.vote && is_between(op, Op::vote_any, Op::vote_feq)) return vote(instr).def();
    if (options_.quad && (op == Op::quad_vote_any || op == Op::quad_vote_all)) return quad_vote(instr).def();
    if (options_.ballot_ops && is_between(op, Op::inverse_ballot, Op::ballot_find_msb)) return ballot_op(instr).def();
    if ((options_.relative_shuffle && is_between(op, Op::shuffle_xor, Op::rotate)) ||
        (options_.quad && is_between(op, Op::quad_broadcast, Op::quad_swap_diagonal)))
      return shuffle(var(instr.src(0)), source_lane(instr)).def();
    if (options_.reductions && combines_values(op)) return combine(instr).def();
    return split(instr);
  }

 private:
  Var var(Def* def) { return {b_, def}; }

  Var finish(Instr* instr) {
    // A lowering goes ahead of what it replaces, and that is the last thing emitted.
    b_.cursor.block->remove(instr);
    Def* lowered = lower(*instr);
    return var(lowered ? lowered : b_.insert(instr));
  }

  Var lane() { return var(b_.load_subgroup_local_invocation_id()); }
  Var size() { return finish(b_.load_subgroup_size()); }
  Var ballot(const Var& condition) { return var(b_.ballot(condition.def())); }
  Var active() { return ballot(var(b_.imm_bool(true))); }
  Var first_lane() { return finish(b_.ballot_find_lsb(active().def())); }
  Var shuffle(const Var& value, const Var& from) {
    Def* index = from.def();
    return finish(b_.shuffle(value.def(), index));
  }
  Var fold(Op op, const Var& vector) { return var(b_.fold_components(op, vector.def())); }
  Var word_starts() { return var(b_.load_const({32, 4}, std::array<uint64_t, 4>{0, 32, 64, 96})); }

  // A ballot with the bits below `end` set.
  Var below(const Var& end) {
    const Var count = imax(isub(end, word_starts()), 0);
    const Var ones = var(b_.imm32(UINT32_MAX));
    return bcsel(ilt(count, 32), ~ishl(ones, count), ones);
  }

  Var bit_at(const Var& bits, const Var& index) {
    Def* which = Var(ushr(index, 5)).def();
    const Var word = var(b_.vector_extract(bits.def(), which));
    return ine(ushr(word, index) & 1, 0);
  }

  Var mask(Op op) {
    const Var id = lane();
    const bool includes_own = op == Op::load_subgroup_le_mask || op == Op::load_subgroup_gt_mask;
    Var lower = below(includes_own ? Var(iadd(id, 1)) : id);
    if (op == Op::load_subgroup_lt_mask || op == Op::load_subgroup_le_mask) return lower;
    const Var upper = below(op == Op::load_subgroup_eq_mask ? Var(iadd(id, 1)) : size());
    return upper & ~lower;
  }

  Var ballot_op(const Instr& instr) {
    const Var bits = var(instr.src(0));
    if (instr.op == Op::inverse_ballot) return bit_at(bits, lane());
    if (instr.op == Op::ballot_bitfield_extract) return bit_at(bits, var(instr.src(1)));
    const Var in_range = instr.op == Op::ballot_bit_count_inclusive   ? mask(Op::load_subgroup_le_mask)
                         : instr.op == Op::ballot_bit_count_exclusive ? mask(Op::load_subgroup_lt_mask)
                                                                      : below(size());
    const Var kept = bits & in_range;
    if (instr.op < Op::ballot_find_lsb) return fold(Op::iadd, Alu{Op::bit_count}(kept));
    // A word without bits gives -1, which stays so and loses against any index.
    const bool is_lowest = instr.op == Op::ballot_find_lsb;
    const Var starts = word_starts();
    return fold(is_lowest ? Op::umin : Op::imax, Alu{is_lowest ? Op::find_lsb : Op::ufind_msb}(kept) | starts);
  }

  Var vote(const Instr& instr) {
    Var condition = var(instr.src(0));
    if (instr.op == Op::vote_ieq || instr.op == Op::vote_feq) {
      const Var first = finish(b_.read_first_invocation(instr.src(0)));
      condition = fold(Op::iand, Alu{instr.op == Op::vote_ieq ? Op::ieq : Op::feq}(condition, first));
    }
    if (instr.op == Op::vote_any) return ine(fold(Op::ior, ballot(condition)), 0);
    return ieq(fold(Op::ior, ballot(~condition)), 0);
  }

  Var quad_vote(const Instr& instr) {
    const bool is_any = instr.op == Op::quad_vote_any;
    const Var condition = var(instr.src(0));
    Def* bits = ballot(is_any ? condition : Var(~condition)).def();
    const Var id = lane();
    const Var word = var(b_.vector_extract(bits, Var(ushr(id, 5)).def()));
    return (is_any ? ine : ieq)(ushr(word, id & ~3) & 15, 0);
  }

  Var source_lane(const Instr& instr) {
    const Var id = lane();
    if (instr.op > Op::quad_broadcast) return id ^ (static_cast<int>(instr.op) - static_cast<int>(Op::quad_broadcast));
    const Var operand = var(instr.src(1));
    if (instr.op == Op::shuffle_xor) return id ^ operand;
    if (instr.op == Op::shuffle_up) return isub(id, operand);
    if (instr.op == Op::shuffle_down) return iadd(id, operand);
    if (instr.op == Op::quad_broadcast) return (id & ~3) | (operand & 3);
    const uint32_t cluster = instr.as<Rotate>().cluster_size();
    const Var width = cluster != 0 ? var(b_.imm32(cluster)) : full_size();
    const Var within = isub(width, 1);
    return (id & ~within) | (iadd(id, operand) & within);
  }

  Var full_size() { return b_.shader().environment == Environment::opencl ? var(b_.load_subgroup_max_size()) : size(); }

  // Every invocation visits all the active ones in order, so it is right under divergence, and for floats too.
  Var combine(const Instr& instr) {
    const auto op = static_cast<Op>(*instr.find(Index::reduction_op));
    const Var value = var(instr.src(0));
    const Var id = lane();
    Def* identity = b_.imm(instr.shape, identity_of(op, instr.bit_size()));
    Def* all = active().def();

    Construct* loop = b_.push_loop();
    const Var waiting = var(b_.function().add_phi(*b_.cursor.block, {32, 4}, 2));
    const Var before = var(b_.function().add_phi(*b_.cursor.block, instr.shape, 2));
    b_.push_if(Var(ieq(fold(Op::ior, waiting), 0)).def());
    b_.jump_break(loop);
    b_.pop();
    const Var from = finish(b_.ballot_find_lsb(waiting.def()));
    const Var other = shuffle(value, from);
    Var after = Alu{op}(before, other);
    if (Def* counts = takes_part(instr, from, id)) after = bcsel(var(counts), after, before);
    const Var done = below(iadd(from, 1));
    std::ranges::copy(std::array{all, Var(waiting & ~done).def()}, waiting.def()->srcs().begin());
    std::ranges::copy(std::array{identity, after.def()}, before.def()->srcs().begin());
    b_.pop();
    return before;
  }

  // Whether the invocation `from` adds to the result of `id`. Null if all do.
  static Def* takes_part(const Instr& instr, const Var& from, const Var& id) {
    if (instr.op == Op::exclusive_scan) return Var(ilt(from, id)).def();
    if (instr.op == Op::inclusive_scan) return Var(~ilt(id, from)).def();
    const uint32_t cluster = instr.as<Reduce>().cluster_size();
    return cluster == 0 ? nullptr : Var(Alu{Op::ult}(from ^ id, cluster)).def();
  }

  // The same op on another value.
  Def* again(const Instr& instr, Def* value) {
    Instr* copy = b_.function().copy_instr(instr);
    if (copy->info().srcs[0].kind == OperandKind::same) copy->shape = value->shape;
    copy->srcs()[0] = value;
    return finish(b_.insert(copy)).def();
  }

  Def* split(const Instr& instr) {
    const bool is_vote = instr.op == Op::vote_ieq || instr.op == Op::vote_feq;
    if (!is_vote && !moves_values(instr.op) && !combines_values(instr.op)) return nullptr;
    Def* value = instr.src(0);
    const unsigned bits = value->bit_size();
    const bool resizes = options_.to_32bit && moves_values(instr.op) && bits != 32;
    if (value->num_components() > 1 && (options_.to_scalar || (resizes && bits == 64))) {
      Def* parts =
          make_vector(b_, value->num_components(), [&](unsigned i) { return again(instr, b_.channel(value, i)); });
      return is_vote ? b_.fold_components(Op::iand, parts) : parts;
    }
    if (!resizes) return nullptr;
    if (bits == 64) return b_.pack_64_2x32(again(instr, b_.unpack_64_2x32(value)));
    if (bits != 1) return b_.u2u(again(instr, b_.u2u(value, 32)), bits);
    return Var(ine(var(again(instr, b_.b2i(value, 32))), 0)).def();
  }

  Builder& b_;
  const SubgroupOptions& options_;
};

}  // namespace

uint64_t identity_of(Op reduction, unsigned bits) {
  switch (reduction) {
    case Op::imul: return 1;
    case Op::iand:
    case Op::umin: return UINT64_MAX;
    case Op::imin: return bit_mask(bits - 1);
    case Op::imax: return ~bit_mask(bits - 1);
    case Op::fmul: return encode_float(1, bits);
    case Op::fmin: return encode_float(__builtin_inf(), bits);
    case Op::fmax: return encode_float(-__builtin_inf(), bits);
    default: return 0;
  }
}

bool lower_subgroups(Shader& shader, const SubgroupOptions& options) {
  const uint32_t size = options.subgroup_size;
  require(size == 0 || (std::has_single_bit(size) && size <= kLargestSubgroup), "a subgroup cannot have a size of ",
          size);
  return rewrite(shader, [&](Builder& b, Instr& instr) -> Def* { return SubgroupLowering(b, options).lower(instr); });
}

}  // namespace spinir::nir
