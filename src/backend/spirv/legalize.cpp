// Restates in plainer NIR what Vulkan has no instruction for.

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include "backend/integer_ops.h"
#include "backend/spirv/driver_faults.h"
#include "backend/spirv/emitter.h"
#include "nir/builder/formula.h"
#include "spinir/nir/lower_control_flow.h"
#include "spinir/nir/lower_memory.h"
#include "spinir/nir/rewrite.h"

namespace spinir::backend::spirv {
namespace {

using namespace nir::formula;  // NOLINT(google-build-using-namespace)
using nir::Builder;

constexpr Alu kBelow{Op::ult};
constexpr Alu kBitCount{Op::bit_count};
constexpr Alu kFindLsb{Op::find_lsb};
constexpr Alu kFindMsb{Op::ufind_msb};
constexpr Alu kReverse{Op::bitfield_reverse};

Var operand(Builder& b, const Instr& alu, unsigned i) { return {b, nir::AluSrc::of(alu, i)}; }

// Vulkan has the remaining bit ops for 32 bits only.
Var expand_bits(Op op, const Var& value) {
  const unsigned bits = value.bits();
  const Var x = op == Op::ifind_msb ? Var(value ^ ishr(value, bits - 1)) : value;
  const Var low = x.converted(Op::u2u, 32);
  if (bits < 32) {
    if (op == Op::bitfield_reverse) return Var(ushr(kReverse(low), 32 - bits)).converted(Op::u2u, bits);
    return Alu{op == Op::ifind_msb ? Op::ufind_msb : op}(low);
  }
  const Var high = Var(ushr(x, 32)).converted(Op::u2u, 32);
  if (op == Op::bit_count) return iadd(kBitCount(low), kBitCount(high));
  // Setting a bit of -1 leaves it as it is.
  if (op == Op::find_lsb) return umin(kFindLsb(low), kFindLsb(high) | 32);
  if (op != Op::bitfield_reverse) return imax(kFindMsb(low), kFindMsb(high) | 32);
  const Var new_high = Var(kReverse(low)).converted(Op::u2u, 64);
  const Var new_low = Var(kReverse(high)).converted(Op::u2u, 64);
  return ishl(new_high, 32) | new_low;
}

Var expand_bit_field(Builder& b, const Instr& alu) {
  const Var x = operand(b, alu, 0);
  const Var offset = operand(b, alu, alu.num_srcs - 2);
  const Var count = operand(b, alu, alu.num_srcs - 1);
  const Var spare = isub(x.bits(), count);
  if (alu.op != Op::bitfield_insert) {
    const Alu down{alu.op == Op::ibitfield_extract ? Op::ishr : Op::ushr};
    return bcsel(ieq(count, 0), 0, down(ishl(x, isub(spare, offset)), spare));
  }
  const Var field = operand(b, alu, 1);
  const Var ones(b, b.imm(x.bits(), UINT64_MAX));
  const Var mask = ishl(ushr(ones, spare), offset);
  return bcsel(ieq(count, 0), x, (x & ~mask) | (ishl(field, offset) & mask));
}

// SPIR-V has one offset and one count for all components.
bool is_plain_bit_field(const Instr& alu) {
  const auto is_repeated = [&](unsigned i) {
    const Def* source = alu.src(i);
    const nir::Swizzle swizzle = alu.swizzle(i);
    for (unsigned at = 1; at < alu.num_components(); ++at) {
      const bool is_equal = source->op == Op::load_const && source->value(swizzle[at]) == source->value(swizzle[0]);
      if (swizzle[at] != swizzle[0] && !is_equal) return false;
    }
    return true;
  };
  return alu.bit_size() == 32 && is_repeated(alu.num_srcs - 2) && is_repeated(alu.num_srcs - 1);
}

Var classify(Op op, const Var& x) {
  const uint64_t least_normal = uint64_t{1} << (x.bits() == 16 ? 10 : x.bits() == 32 ? 23 : 52);
  const uint64_t infinity = sign_bit(x) - least_normal;
  const Var magnitude = x & (sign_bit(x) - 1);
  if (op == Op::fisfinite) return kBelow(magnitude, infinity);
  return kBelow(isub(magnitude, least_normal), infinity - least_normal);
}

Var convert_with_saturation(Builder& b, const Instr& alu) {
  b.flags = InstrFlags::none;
  const Var x = widened(operand(b, alu, 0));
  const bool with_sign = alu.op == Op::f2i;
  const uint64_t most = nir::bit_mask(alu.bit_size() - (with_sign ? 1 : 0));
  const double limit = std::ldexp(1.0, std::popcount(most));
  const Var converted = Var(fmax(x, with_sign ? -limit : 0.0)).converted(alu.op, alu.bit_size());
  return bcsel(x != x, 0, bcsel(x >= limit, most, converted));
}

std::optional<Var> expand(Builder& b, const Instr& alu) {
  switch (alu.op) {
    case Op::fisfinite:
    case Op::fisnormal: return classify(alu.op, operand(b, alu, 0));
    case Op::f2i:
    case Op::f2u:
      return has(alu.flags, InstrFlags::saturate) ? std::optional(convert_with_saturation(b, alu)) : std::nullopt;
    case Op::bit_count:
    case Op::bitfield_reverse:
    case Op::find_lsb:
    case Op::ufind_msb:
    case Op::ifind_msb:
      return alu.src(0)->bit_size() != 32 ? std::optional(expand_bits(alu.op, operand(b, alu, 0))) : std::nullopt;
    case Op::ibitfield_extract:
    case Op::ubitfield_extract:
    case Op::bitfield_insert: return is_plain_bit_field(alu) ? std::nullopt : std::optional(expand_bit_field(b, alu));
    default:
      return alu.num_srcs == 2 && alu.op > Op::umod
                 ? expand_sum_or_rotation(alu.op, operand(b, alu, 0), operand(b, alu, 1))
                 : std::nullopt;
  }
}

// Rounds in the wide type, to a value that the narrow one holds exactly.
Var narrow_with_rounding(Builder& b, const Instr& alu) {
  constexpr std::array kRounders = {Op::fround_even, Op::fround_even, Op::ftrunc, Op::fceil, Op::ffloor};
  b.flags = InstrFlags::none;
  b.rounding = nir::Rounding::none;
  const bool is_half = alu.bit_size() == 16;
  const double most = is_half ? 65504.0 : std::numeric_limits<float>::max();
  const Var x = operand(b, alu, 0);
  const Var exponent = isub(imax(frexp_exp(x), is_half ? -13 : -125), is_half ? 11 : 24);
  Var rounded = ldexp(Alu{kRounders[static_cast<unsigned>(alu.rounding)]}(ldexp(x, ineg(exponent))), exponent);
  if (alu.rounding == nir::Rounding::rtz || alu.rounding == nir::Rounding::rd) rounded = fmin(rounded, most);
  if (alu.rounding == nir::Rounding::rtz || alu.rounding == nir::Rounding::ru) rounded = fmax(rounded, -most);
  const Var is_finite = classify(Op::fisfinite, x);
  return Var(bcsel(is_finite, rounded, x)).converted(Op::f2f, alu.bit_size());
}

bool is_rounded_store(const Instr& instr) {
  const auto* store = instr.try_as<nir::StoreDeref>();
  if (!store || store->write_mask() != nir::bit_mask(store->value()->num_components())) return false;
  const Mode mode = store->deref()->mode();
  return store->deref()->type()->base == BaseType::float16 &&
         (mode == Mode::ssbo || mode == Mode::global || mode == Mode::shader_out);
}

// Vulkan allows FPRoundingMode only on halves that do nothing but go to a buffer or an output.
void lower_rounding(nir::Function& function, const FloatModes& modes) {
  Vector<bool> is_computed_with(function.num_instrs, function.shader.memory());
  for (const nir::Block& block : function.blocks()) {
    for (const Instr& instr : block.instrs()) {
      if (is_rounded_store(instr)) continue;
      for (const Def* source : instr.srcs()) is_computed_with[source->index] = true;
    }
    if (block.operand) is_computed_with[block.operand->index] = true;
  }
  nir::rewrite(function, [&](Builder& b, Instr& instr) -> Def* {
    const bool is_lowered = instr.op == Op::f2f && is_computed_with[instr.index] && !modes.has_default_rounding(instr);
    return is_lowered ? narrow_with_rounding(b, instr).def() : nullptr;
  });
}

// An argument cannot point into a local, so the callee gets a copy of that part.
Def* pass_whole_variables(Builder& b, nir::Call& call) {
  const nir::Cursor before = b.cursor;
  Def* changed = nullptr;
  for (unsigned i = 0; i < call.num_srcs; ++i) {
    Def* part = call.src(i);
    if (part->shape != nir::Shape::pointer(Mode::function_temp) ||
        (part->op != Op::deref_array && part->op != Op::deref_struct))
      continue;
    Def* whole = call.srcs()[i] = b.deref_var(b.function().add_local(part->type()));
    b.copy_deref(whole, part);
    b.cursor.before = call.next;
    if (!has(call.callee()->params[i].decorations.qualifiers, nir::Qualifier::by_value)) b.copy_deref(part, whole);
    b.cursor = before;
    changed = &call;
  }
  return changed;
}

// The memory whose types differ in SPIR-V from those of locals.
constexpr nir::Modes kDecoratedModes = {Mode::ubo,           Mode::ssbo,        Mode::push_const, Mode::global,
                                        Mode::shared,        Mode::system,      Mode::shader_in,  Mode::shader_out,
                                        Mode::shader_record, Mode::node_payload};

// OpCopyLogical came with SPIR-V 1.4, and aggregates of narrow scalars can only be loaded where those are arithmetic.
bool needs_splitting(const nir::CopyDeref& copy, const Target& target) {
  const auto is_decorated = [](const Def* side) {
    const bool is_plain = side->mode() == Mode::shared && !side->type()->has_layout;
    return kDecoratedModes.contains(side->mode()) && !is_plain;
  };
  const auto lists = [&](Capability capability) { return target.lists_capability(static_cast<uint32_t>(capability)); };
  const bool has_narrow_storage =
      lists(Capability::StorageBuffer16BitAccess) || lists(Capability::StorageBuffer8BitAccess);
  return (target.version < spirv_version(4) || has_narrow_storage) &&
         (is_decorated(copy.dest()) || is_decorated(copy.source()));
}

}  // namespace

void legalize(nir::Shader& shader, const Target& target) {
  bool splits_copies = false;
  bool has_rounding = false;
  bool has_boolean_phis = false;
  nir::rewrite(shader, [&](Builder& b, Instr& instr) -> Def* {
    has_boolean_phis |= instr.op == Op::phi && instr.shape.bits == 1;
    has_rounding |= instr.op == Op::f2f && instr.rounding != nir::Rounding::none;
    if (auto* call = instr.try_as<nir::Call>()) return pass_whole_variables(b, *call);
    if (const auto* copy = instr.try_as<nir::CopyDeref>()) splits_copies |= needs_splitting(*copy, target);
    const std::optional<Var> expanded = instr.kind() == nir::OpKind::alu ? expand(b, instr) : std::nullopt;
    return expanded ? expanded->def() : nullptr;
  });
  const FloatModes modes(shader);
  for (nir::Function* function : shader.functions) {
    if (has_rounding) lower_rounding(*function, modes);
    if (has_boolean_phis) avoid_driver_faults(*function);
  }
  if (splits_copies) nir::lower_var_copies(shader, kDecoratedModes);
  nir::lower_control_flow(shader, nir::ControlFlowOptions::spirv());
}

}  // namespace spinir::backend::spirv
