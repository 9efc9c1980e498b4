// Functions of GLSL.std.450, and other instructions that NIR spells out.

#include "backend/spirv/idioms.h"

#include <algorithm>
#include <limits>
#include <numbers>

#include "spinir/nir/evaluate.h"

namespace spinir::backend::spirv {
namespace {

using Glsl = spv::glsl::Op;
using enum spv::Op;

// How many instructions deep upper_bound() looks.
constexpr unsigned kBoundDepth = 3;
// How many instructions deep the largest idiom reaches below its last one.
constexpr unsigned kIdiomDepth = 3;

/// An instruction that is about to be written.
struct Sketch {
  Id arg(unsigned i) const { return operands[i + 1].id(); }
  Id type() const { return operands[0].id(); }
  /// Of an OpExtInst.
  Id argument(unsigned i) const { return arg(i + 2); }
  Id call(Glsl function, Operands arguments) const {
    OperandList all{type()};
    all.add(arguments);
    return e.glsl(function, all, traits);
  }

  Emitter& e;
  Operands operands;
  Trait traits;
};

bool is(Id value, spv::Op op) { return value->is(op) && is_free(value); }
// The only other set whose results are used has no number that is asked for here.
bool is(Id value, Glsl function) { return is(value, ExtInst) && value->operands()[1] == function; }
Id argument(Id call, unsigned i) { return call->arg(i + 2); }

// The bits of a constant whose components are all equal.
std::optional<uint64_t> splat_bits(Id value) {
  if (!value->is(ConstantComposite)) return constant_bits(value);
  const bool is_splat =
      std::ranges::all_of(value->operands(), [&](Operand part) { return part == value->operands()[0]; });
  return is_splat ? constant_bits(value->arg(0)) : std::nullopt;
}

bool equals(Id value, double number) {
  return is_float(value->base) && splat_bits(value) == nir::encode_float(number, bit_size(value->base));
}

// What `product` multiplies by `number`, or null.
Id other_factor(Id product, double number) {
  if (!is(product, FMul) && !is(product, VectorTimesScalar)) return nullptr;
  if (equals(product->arg(1), number)) return product->arg(0);
  return product->is(FMul) && equals(product->arg(0), number) ? product->arg(1) : nullptr;
}

// The vector whose squared length `value` is, or null.
Id squared(Id value) { return is(value, Dot) && value->arg(0) == value->arg(1) ? value->arg(0) : nullptr; }

// The transcendental functions of GLSL have no doubles.
bool is_single_or_half(Id value) { return value->base == BaseType::float32 || value->base == BaseType::float16; }

Id scaled(const Sketch& s) {
  for (const unsigned i : {0U, 1U}) {
    if (is(s.arg(i), Glsl::Log2) && s.arg(i)->type == s.type() && equals(s.arg(1 - i), std::numbers::ln2))
      return s.call(Glsl::Log, {argument(s.arg(i), 0)});
  }
  const bool is_unit = is(s.arg(1), Glsl::InverseSqrt) && squared(argument(s.arg(1), 0)) == s.arg(0);
  return is_unit ? s.call(Glsl::Normalize, {s.arg(0)}) : nullptr;
}

Id root(const Sketch& s) {
  const Id vector = squared(s.argument(0));
  if (!vector) return nullptr;
  return is(vector, FSub) ? s.call(Glsl::Distance, {vector->arg(0), vector->arg(1)}) : s.call(Glsl::Length, {vector});
}

bool is_ordered(Id least, Id most, Glsl clamp) {
  const unsigned bits = bit_size(least->base);
  for (unsigned i = 0; i < least->components; ++i) {
    const auto low = constant_bits(lane_of(least, i).source);
    const auto high = constant_bits(lane_of(most, i).source);
    if (!low || !high) return false;
    const bool in_order = clamp == Glsl::UClamp   ? *low <= *high
                          : clamp == Glsl::SClamp ? nir::sign_extend(*low, bits) <= nir::sign_extend(*high, bits)
                                                  : nir::decode_float(*low, bits) <= nir::decode_float(*high, bits);
    if (!in_order) return false;
  }
  return true;
}

// A clamp is undefined unless its bounds are in order.
Id clamp(const Sketch& s, Glsl max, Glsl function) {
  for (const unsigned i : {0U, 1U}) {
    const Id inner = s.argument(i);
    for (unsigned j = 0; j < 2 && is(inner, max); ++j) {
      if (is_ordered(argument(inner, 1 - j), s.argument(1 - i), function))
        return s.call(function, {argument(inner, j), argument(inner, 1 - j), s.argument(1 - i)});
    }
  }
  return nullptr;
}

Id function(const Sketch& s) {
  switch (static_cast<Glsl>(s.operands[2].literal())) {
    case Glsl::Sqrt: return root(s);
    case Glsl::FMin: return clamp(s, Glsl::FMax, Glsl::FClamp);
    case Glsl::NMin: return clamp(s, Glsl::NMax, Glsl::NClamp);
    case Glsl::SMin: return clamp(s, Glsl::SMax, Glsl::SClamp);
    case Glsl::UMin: return clamp(s, Glsl::UMax, Glsl::UClamp);
    case Glsl::Exp2: {
      const Id power = other_factor(s.argument(0), std::numbers::log2e);
      return power && is_single_or_half(power) ? s.call(Glsl::Exp, {power}) : nullptr;
    }
    default: return nullptr;
  }
}

// The lanes of `value`, moved up by `places` with wrap-around.
std::array<Lane, 3> rotated(Id value, unsigned places) {
  return {lane_of(value, (3 - places) % 3), lane_of(value, (4 - places) % 3), lane_of(value, (5 - places) % 3)};
}

// x.yzx * y.zxy - y.yzx * x.zxy
Id cross(const Sketch& s) {
  const Id left = s.arg(0);
  const Id right = s.arg(1);
  if (left->components != 3 || !is(left, FMul) || !is(right, FMul)) return nullptr;
  for (const unsigned i : {0U, 1U}) {
    const std::array<Lane, 3> x = rotated(left->arg(i), 1);
    const std::array<Lane, 3> y = rotated(left->arg(1 - i), 2);
    for (const unsigned j : {0U, 1U}) {
      if (rotated(right->arg(j), 2) != x || rotated(right->arg(1 - j), 1) != y) continue;
      const auto vector = [&](const std::array<Lane, 3>& lanes) {
        return s.e.gather({{lanes[0], lanes[1], lanes[2]}, 3}, left->base);
      };
      return s.call(Glsl::Cross, {vector(x), vector(y)});
    }
  }
  return nullptr;
}

// incident - 2 * dot(normal, incident) * normal
Id reflect(const Sketch& s) {
  const Id incident = s.arg(0);
  if (!is(s.arg(1), VectorTimesScalar)) return nullptr;
  const Id normal = s.arg(1)->arg(0);
  const Id twice = s.arg(1)->arg(1);
  const Id cosine = is(twice, FAdd) && twice->arg(0) == twice->arg(1) ? twice->arg(0) : other_factor(twice, 2);
  if (!cosine || !is(cosine, Dot)) return nullptr;
  const bool fits =
      std::minmax({cosine->arg(0), cosine->arg(1)}, std::less<>()) == std::minmax({normal, incident}, std::less<>());
  return fits ? s.call(Glsl::Reflect, {incident, normal}) : nullptr;
}

Id difference(const Sketch& s) {
  const Id product = cross(s);
  return product ? product : reflect(s);
}

Id quotient(const Sketch& s) {
  const bool is_tangent =
      is(s.arg(0), Glsl::Sin) && is(s.arg(1), Glsl::Cos) && argument(s.arg(0), 0) == argument(s.arg(1), 0);
  return is_tangent ? s.call(Glsl::Tan, {argument(s.arg(0), 0)}) : nullptr;
}

Id step(const Sketch& s) {
  const Id below = s.arg(0);
  if (is(below, FUnordGreaterThanEqual) && below->arg(0)->type == s.type() && equals(s.arg(1), 1) &&
      equals(s.arg(2), 0))
    return s.call(Glsl::Step, {below->arg(1), below->arg(0)});
  if (!is(below, FOrdLessThan) || below->arg(0)->type != s.type() || !equals(s.arg(1), 0) || !equals(s.arg(2), 1))
    return nullptr;
  return s.call(Glsl::Step, {below->arg(1), below->arg(0)});
}

Id select(const Sketch& s) {
  if (!s.arg(0)->is(LogicalNot)) return step(s);
  return s.e.writer.pure(Select, {s.type(), s.arg(0)->arg(0), s.arg(2), s.arg(1)}, s.traits);
}

Id negation(const Sketch& s) {
  constexpr std::array<std::array<spv::Op, 2>, 7> kOpposites = {{{IEqual, INotEqual},
                                                                 {SLessThan, SGreaterThanEqual},
                                                                 {ULessThan, UGreaterThanEqual},
                                                                 {FOrdEqual, FUnordNotEqual},
                                                                 {FOrdLessThan, FUnordGreaterThanEqual},
                                                                 {FOrdGreaterThanEqual, FUnordLessThan},
                                                                 {LogicalEqual, LogicalNotEqual}}};
  const Id test = s.arg(0);
  for (const auto& [one, other] : kOpposites) {
    if (is(test, one) || is(test, other))
      return s.e.writer.pure(test->is(one) ? other : one, {s.type(), test->arg(0), test->arg(1)});
  }
  return nullptr;
}

// The components of a boolean vector, combined from the left.
Id all_or_any(const Sketch& s, spv::Op combine) {
  const Lane last = lane_of(s.arg(1), 0);
  if (s.type()->components != 1 || last.index == 0 || last.index + 1 != last.source->components) return nullptr;
  Id rest = s.arg(0);
  for (unsigned i = last.index - 1; i > 0; --i, rest = rest->arg(0)) {
    if (!rest->is(combine) || lane_of(rest->arg(1), 0) != Lane{last.source, i}) return nullptr;
  }
  if (lane_of(rest, 0) != Lane{last.source, 0}) return nullptr;
  return s.e.writer.pure(combine == LogicalAnd ? All : Any, {s.type(), last.source});
}

// An idiom must not lower the precision of the arithmetic that it takes in.
bool is_all_relaxed(std::span<const Operand> operands, unsigned depth) {
  return depth == 0 || std::ranges::all_of(operands, [&](Operand operand) {
           const Id value = operand.is_id() ? operand.id() : nullptr;
           if (!value || (!value->is(ExtInst) && (value->op < FNegate || value->op > Dot))) return true;
           return has(value->traits, Trait::relaxed_precision) && is_all_relaxed(value->operands(), depth - 1);
         });
}

uint64_t bound_within(Id value, unsigned depth) {
  const uint64_t any = nir::bit_mask(bit_size(value->base));
  if (const auto bits = splat_bits(value)) return *bits;
  if (depth == 0) return any;
  const auto of = [&](unsigned i) { return bound_within(value->arg(i), depth - 1); };
  switch (value->op) {
    case BitwiseAnd: return std::min(of(0), of(1));
    case UConvert: return std::min(any, of(0));
    case UMod: return splat_bits(value->arg(1)).value_or(0) != 0 ? of(1) - 1 : any;
    case ShiftRightLogical: return of(0) >> splat_bits(value->arg(1)).value_or(0);
    case ShiftLeftLogical: return of(0) <= UINT16_MAX && of(1) < 16 ? std::min(any, of(0) << of(1)) : any;
    case IMul: return of(0) <= UINT16_MAX && of(1) <= UINT16_MAX ? std::min(any, of(0) * of(1)) : any;
    case IAdd: return of(0) <= UINT16_MAX && of(1) <= UINT16_MAX ? std::min(any, of(0) + of(1)) : any;
    case Select: return std::max(of(1), of(2));
    default: return any;
  }
}

}  // namespace

Id find_idiom(Emitter& e, spv::Op op, Operands operands, Trait traits) {
  const bool is_logical = op == LogicalNot || op == LogicalAnd || op == LogicalOr;
  // Vulkan makes no such promise for most functions of GLSL.
  if (!is_logical && e.float_modes.keep_special_values()) return nullptr;
  if (has(traits, Trait::relaxed_precision) && !is_all_relaxed(operands, kIdiomDepth))
    traits &= ~Trait::relaxed_precision;
  const Sketch s{e, operands, traits};
  switch (op) {
    case FAdd: return find_matrix_times_vector(e, s.arg(0), s.arg(1), traits);
    case Dot: return find_vector_times_matrix(e, s.arg(0), s.arg(1), traits);
    case FMul:
    case VectorTimesScalar: return scaled(s);
    case FSub: return difference(s);
    case FDiv: return quotient(s);
    case ExtInst: return function(s);
    case Select: return select(s);
    case LogicalNot: return negation(s);
    case LogicalAnd:
    case LogicalOr: return all_or_any(s, op);
    default: return nullptr;
  }
}

Id tested_for_infinity(Id a, Id b) {
  if (is_constant(a)) std::swap(a, b);
  const bool is_magnitude = a->is(ExtInst) && a->operands()[1] == Glsl::FAbs;
  return is_magnitude && equals(b, std::numeric_limits<double>::infinity()) ? argument(a, 0) : nullptr;
}

uint64_t upper_bound(Id value) { return bound_within(value, kBoundDepth); }

}  // namespace spinir::backend::spirv
