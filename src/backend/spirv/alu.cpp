#include <algorithm>

#include "backend/spirv/alu_rules.h"
#include "backend/spirv/emitter.h"
#include "backend/spirv/idioms.h"
#include "mapping/mapping.h"
#include "spinir/nir/evaluate.h"

namespace spinir::backend::spirv {
namespace {

using Glsl = spv::glsl::Op;
using nir::OperandKind;

bool is_conversion(spv::Op op) { return op == spv::Op::FConvert || op == spv::Op::SConvert || op == spv::Op::UConvert; }

/// Writes one ALU instruction.
class Alu {
 public:
  Alu(Emitter& e, const Instr& alu) : e_(e), alu_(alu), rule_(alu_rule(alu.op)), traits_(traits_of(alu)) {}

  Id emit() {
    switch (alu_.op) {
      case Op::mov:
      case Op::vec: return move();
      case Op::bcsel: return select();
      case Op::b2i: return choose(integer_result(), 1);
      case Op::b2f: return choose(float_result(), nir::encode_float(1.0, alu_.bit_size()));
      case Op::frcp: return finish(spv::Op::FDiv, {result_type(float_result()), number(1.0), float_source(0)});
      case Op::fsat: return saturate();
      case Op::fmin:
      case Op::fmax: return min_or_max();
      case Op::feq:
      case Op::fneu: return compare();
      case Op::fmul: return multiply();
      case Op::ffma: return fused();
      case Op::frexp_sig:
      case Op::frexp_exp: return frexp();
      case Op::imul_high: return second_of_pair(spv::Op::SMulExtended, integer_result());
      case Op::umul_high: return second_of_pair(spv::Op::UMulExtended, unsigned_result());
      case Op::uadd_carry: return second_of_pair(spv::Op::IAddCarry, unsigned_result());
      case Op::usub_borrow: return second_of_pair(spv::Op::ISubBorrow, unsigned_result());
      case Op::ishl:
      case Op::ishr:
      case Op::ushr: return shift();
      default: break;
    }
    if (alu_.op >= Op::bf2f && alu_.op <= Op::f2e5m2) return convert_encoded();
    if (alu_.op >= Op::pack_64_2x32 && alu_.op <= Op::unpack_16_2x8) return repack();
    if (rule_.op == spv::Op::Nop) refuse("the SPIR-V back end has no instruction for ", alu_.op);
    return is_conversion(rule_.op) ? convert() : by_rule();
  }

 private:
  Id source(unsigned i, BaseType base) {
    return e_.swizzled(alu_.src(i), alu_.swizzle(i), alu_.components_read(i), base);
  }
  Id first_component(unsigned i, BaseType base) { return e_.swizzled(alu_.src(i), alu_.swizzle(i), 1, base); }
  Id float_source(unsigned i) { return source(i, nir::float_type(alu_.src(i)->bit_size())); }
  Id result_type(BaseType base) { return e_.types.vector_type(base, alu_.num_components()); }
  BaseType float_result() const { return nir::float_type(alu_.bit_size()); }
  BaseType unsigned_result() const { return nir::integer_type(alu_.bit_size()); }
  Id number(double value) {
    return e_.types.splat(e_.types.scalar(float_result(), nir::encode_float(value, alu_.bit_size())),
                          alu_.num_components());
  }
  bool is_splat(unsigned i) const {
    return alu_.swizzle(i) == nir::Swizzle::splat(alu_.swizzle(i)[0]).first(alu_.num_components());
  }

  // The type of the first source from `first` on that has one, and of that size. Otherwise void.
  BaseType leading_base(unsigned first, unsigned bits) {
    for (unsigned i = first; i < alu_.num_srcs; ++i) {
      const Id known = e_.slot(alu_.src(i)).value;
      if (known && !is_constant(known) && alu_.src(i)->bit_size() == bits) return known->base;
    }
    return BaseType::void_;
  }

  BaseType integer_result() {
    if (alu_.bit_size() == 1) return BaseType::bool_;
    const Slot& slot = e_.slot(&alu_);
    const BaseType wish = bit_size(slot.wish) == alu_.bit_size() && is_integer(slot.wish) ? slot.wish : BaseType::void_;
    const BaseType leading = leading_base(0, alu_.bit_size());
    if (wish != BaseType::void_ && slot.wish_is_firm) return wish;
    if (is_integer(leading)) return leading;
    const bool with_sign = is_signed(wish) || alu_.info().dest.kind == OperandKind::int_;
    return with_sign ? nir::integer_type(alu_.bit_size(), true) : e_.types.any_integer(alu_.bit_size());
  }

  // For an op that takes any type. Keeping that of the sources leaves one cast at most, of the result.
  BaseType carried_base(unsigned first) {
    const BaseType leading = leading_base(first, alu_.bit_size());
    return leading != BaseType::void_ ? leading : e_.wished_base(&alu_);
  }

  Id integer_source(unsigned i) {
    const Def* def = alu_.src(i);
    const BaseType leading = leading_base(0, def->bit_size());
    return source(i, e_.integer_base(def, is_integer(leading) ? leading : e_.types.any_integer(def->bit_size())));
  }

  // Says which freedoms the instruction lacks, in the best way that the target has.
  Id finish(spv::Op op, Operands operands) {
    const bool is_float = has(alu_.info().flags, InstrFlags::contract);
    if (!is_float || has_all(alu_.flags, nir::kFastMath)) return finish_free(op, operands);
    if (e_.features.is_listed(Capability::FloatControls2)) {
      const Id result = e_.writer.read(op, operands, traits_);
      e_.features.require(Capability::FloatControls2, "FPFastMathMode");
      e_.writer.annotate(spv::Op::Decorate, {result, spv::Decoration::FPFastMathMode,
                                             mapping::each_bit(alu_.flags, mapping::to_spirv_fp_fast_math_mode)});
      return result;
    }
    if (has_all(alu_.flags, InstrFlags::contract | InstrFlags::reassoc)) return finish_free(op, operands);
    // Also on what nothing can fuse: drivers take it to mean that the op must heed NaN and infinity.
    return e_.writer.pure(op, operands, traits_ | Trait::no_contraction);
  }

  Id finish_free(spv::Op op, Operands operands) {
    const Id idiom = find_idiom(e_, op, operands, traits_);
    return idiom ? idiom : e_.writer.pure(op, operands, traits_);
  }

  Id call(Glsl function, Operands type_and_arguments) {
    OperandList operands{type_and_arguments[0], e_.writer.import(spv::ExtendedSet::glsl), function};
    operands.add(type_and_arguments.subspan(1));
    return finish(spv::Op::ExtInst, operands);
  }

  BaseType result_base() {
    const OperandKind kind = alu_.info().dest.kind;
    if (kind == OperandKind::float_) return float_result();
    if (has(rule_.demands, Demand::unsigned_result)) return unsigned_result();
    const BaseType leading = leading_base(0, alu_.bit_size());
    return has(rule_.demands, Demand::same_types) && is_integer(leading) ? leading : integer_result();
  }

  Id by_rule() {
    const BaseType base = result_base();
    OperandList operands{result_type(base)};
    for (unsigned i = 0; i < alu_.num_srcs; ++i) {
      const nir::OperandRule& operand = alu_.info().srcs[i];
      if (operand.kind == OperandKind::float_) {
        operands.add(float_source(i));
      } else if (!has(rule_.demands, Demand::same_types)) {
        operands.add(integer_source(i));
      } else if (operand.bits == 0) {
        operands.add(source(i, base));
      } else {
        // The place of a bit field is one scalar.
        operands.add(first_component(i, e_.integer_base(alu_.src(i), e_.types.any_integer(32))));
      }
    }
    if (rule_.op == spv::Op::ExtInst) return call(rule_.function, operands);
    if (alu_.src(0)->bit_size() != 1) return finish(rule_.op, operands);
    if (rule_.on_booleans == spv::Op::Nop)
      refuse("the SPIR-V back end has no instruction for ", alu_.op, " of booleans");
    return finish(rule_.on_booleans, operands);
  }

  Id move() {
    if (alu_.shape.is_pointer()) return alu_.mode() == Mode::uniform ? e_.handle(alu_.src(0)) : e_.pointer(alu_.src(0));
    const BaseType base = carried_base(0);
    if (alu_.op == Op::mov) return source(0, base);
    Lanes lanes;
    for (unsigned i = 0; i < alu_.num_srcs; ++i) lanes.add(e_.lane(alu_.src(i), alu_.swizzle(i)[0], base));
    const Id idiom = find_vector_idiom(e_, lanes);
    return idiom ? idiom : e_.gather(lanes, base);
  }

  Id select() {
    const bool is_scalar = is_splat(0) && e_.features.has_version(4);
    const Id condition = is_scalar ? first_component(0, BaseType::bool_) : source(0, BaseType::bool_);
    if (alu_.shape.is_pointer()) {
      const Id type = e_.joined_pointer_type(alu_, alu_.srcs().subspan(1));
      return e_.writer.pure(spv::Op::Select,
                            {type, condition, e_.value_of_type(alu_.src(1), type), e_.value_of_type(alu_.src(2), type)},
                            traits_);
    }
    const BaseType base = carried_base(1);
    return finish(spv::Op::Select, {result_type(base), condition, source(1, base), source(2, base)});
  }

  Id choose(BaseType base, uint64_t one) {
    const unsigned count = alu_.num_components();
    return finish(spv::Op::Select,
                  {result_type(base), source(0, BaseType::bool_), e_.types.splat(e_.types.scalar(base, one), count),
                   e_.types.splat(e_.types.scalar(base, 0), count)});
  }

  Id saturate() {
    return call(has(alu_.flags, InstrFlags::nnan) ? Glsl::FClamp : Glsl::NClamp,
                {result_type(float_result()), float_source(0), number(0.0), number(1.0)});
  }

  Id min_or_max() {
    const Glsl minding_nan = alu_.op == Op::fmin ? Glsl::NMin : Glsl::NMax;
    return call(has(alu_.flags, InstrFlags::nnan) ? rule_.function : minding_nan,
                {result_type(float_result()), float_source(0), float_source(1)});
  }

  // A driver may assume that a number equals itself and is finite, but not where it is asked outright.
  Id compare() {
    const Id type = result_type(BaseType::bool_);
    const Id a = float_source(0);
    const Id b = float_source(1);
    if (a == b) {
      const Id is_nan = finish(spv::Op::IsNan, {type, a});
      return alu_.op == Op::fneu ? is_nan : e_.writer.pure(spv::Op::LogicalNot, {type, is_nan});
    }
    const Id tested = alu_.op == Op::feq ? tested_for_infinity(a, b) : nullptr;
    return tested ? finish(spv::Op::IsInf, {type, tested}) : finish(rule_.op, {type, a, b});
  }

  // The one value of all the components of a source, or null.
  Id repeated_scalar(unsigned i) {
    const BaseType base = float_result();
    const Lane first = e_.lane(alu_.src(i), alu_.swizzle(i)[0], base);
    for (unsigned at = 1; at < alu_.num_components() && !is_splat(i); ++at) {
      if (e_.lane(alu_.src(i), alu_.swizzle(i)[at], base) != first) return nullptr;
    }
    return first_component(i, base);
  }

  // The product of the first two sources, if one of them is a repeated scalar.
  Id scale() {
    for (const unsigned i : {1U, 0U}) {
      if (const Id factor = alu_.num_components() > 1 ? repeated_scalar(i) : nullptr)
        return finish(spv::Op::VectorTimesScalar, {result_type(float_result()), float_source(1 - i), factor});
    }
    return nullptr;
  }

  Id multiply() {
    const Id scaled = scale();
    return scaled ? scaled : by_rule();
  }

  // GLSL's Fma promises no more than a product and a sum, and those need no vector of a repeated factor.
  Id fused() {
    const Id type = result_type(float_result());
    if (e_.features.is_listed(Capability::FMAKHR))
      return finish(spv::Op::FmaKHR, {type, float_source(0), float_source(1), float_source(2)});
    const Id product = has(alu_.flags, InstrFlags::contract) ? scale() : nullptr;
    return product ? finish(spv::Op::FAdd, {type, float_source(2), product}) : by_rule();
  }

  Id frexp() {
    const Id x = float_source(0);
    const Id exponent_type = result_type(BaseType::int32);
    const Id pair = e_.glsl(Glsl::FrexpStruct, {e_.types.struct_type({x->type, exponent_type}), x});
    const bool is_exponent = alu_.op == Op::frexp_exp;
    return e_.writer.pure(spv::Op::CompositeExtract, {is_exponent ? exponent_type : x->type, pair, is_exponent});
  }

  Id second_of_pair(spv::Op op, BaseType base) {
    const Id type = result_type(base);
    const Id pair = e_.writer.pure(op, {e_.types.struct_type({type, type}), source(0, base), source(1, base)});
    return e_.writer.pure(spv::Op::CompositeExtract, {type, pair, 1});
  }

  // NIR takes the count modulo the bit size, where SPIR-V leaves a large one undefined.
  Id shift() {
    const uint64_t mask = alu_.bit_size() - 1;
    const OperandList start{result_type(integer_result()), integer_source(0)};
    Id count = integer_source(1);
    if (alu_.src(1)->op == Op::load_const) {
      Lanes lanes;
      for (unsigned i = 0; i < alu_.num_components(); ++i)
        lanes.add({e_.types.scalar(count->base, alu_.src(1)->value(alu_.swizzle(1)[i]) & mask), 0});
      count = e_.gather(lanes, count->base);
    } else if (upper_bound(count) > mask) {
      count =
          e_.writer.pure(spv::Op::BitwiseAnd,
                         {count->type, count, e_.types.splat(e_.types.scalar(count->base, mask), count->components)});
    }
    OperandList operands = start;
    operands.add(count);
    return finish(rule_.op, operands);
  }

  Id repack() {
    const Def* from = alu_.src(0);
    const BaseType base =
        e_.base_of(from) != BaseType::void_ ? e_.base_of(from) : e_.types.any_integer(from->bit_size());
    const Id bits = source(0, base);
    return e_.bitcast(bits, result_type(e_.wished_base(&alu_)));
  }

  Id convert_float(Id type, Id from) {
    const bool saturates = has(alu_.flags, InstrFlags::saturate);
    if (!saturates && e_.float_modes.has_default_rounding(alu_)) return finish(spv::Op::FConvert, {type, from});
    const Id result = e_.writer.read(spv::Op::FConvert, {type, from}, traits_);
    if (saturates) e_.types.decorate(result, spv::Decoration::SaturatedToLargestFloat8NormalConversionEXT);
    if (!e_.float_modes.has_default_rounding(alu_))
      e_.types.decorate(result, spv::Decoration::FPRoundingMode, {*mapping::to_spirv_fp_rounding_mode(alu_.rounding)});
    return result;
  }

  // The table lists each widening before its narrowing, in the order of the base types.
  Id convert_encoded() {
    const unsigned place = static_cast<unsigned>(alu_.op) - static_cast<unsigned>(Op::bf2f);
    const auto encoded = static_cast<BaseType>(static_cast<unsigned>(BaseType::bfloat16) + place / 2);
    const bool widens = place % 2 == 0;
    const Id from = widens ? source(0, encoded) : float_source(0);
    return convert_float(result_type(widens ? float_result() : encoded), from);
  }

  Id convert() {
    const Def* def = alu_.src(0);
    const bool is_float = alu_.op == Op::f2f;
    const BaseType from =
        is_float ? nir::float_type(def->bit_size()) : e_.integer_base(def, e_.types.any_integer(def->bit_size()));
    if (def->bit_size() == alu_.bit_size()) return source(0, from);
    const bool widens = def->bit_size() < alu_.bit_size();
    const spv::Op op = is_float || widens ? rule_.op : spv::Op::SConvert;
    const BaseType base = is_float ? float_result() : op == spv::Op::UConvert ? unsigned_result() : integer_result();
    if (widens && e_.only_stores(from)) {
      Lanes lanes;
      for (unsigned i = 0; i < alu_.num_components(); ++i) lanes.add(e_.lane(def, alu_.swizzle(0)[i], from));
      return e_.gather_widened(lanes, op, base);
    }
    const Id operand = source(0, from);
    return is_float ? convert_float(result_type(base), operand) : finish(op, {result_type(base), operand});
  }

  Emitter& e_;
  const Instr& alu_;
  const AluRule& rule_;
  Trait traits_;
};

}  // namespace

Id emit_alu(Emitter& e, const Instr& alu) { return Alu(e, alu).emit(); }

}  // namespace spinir::backend::spirv
