// The walk over one block, which applies what the decorations and the debug information say of each instruction.
#include "mapping/mapping.h"
#include "spirv/source_lines.h"
#include "vtn/body.h"
#include "vtn/declarations.h"
#include "vtn/dispatch.h"

namespace spinir::vtn {
namespace {

using spv::Decoration;

const Type* scalar_part(const Type* type) {
  if (type->is(TypeKind::struct_) && !type->members.empty()) return type->members[0].type;
  return type->is(TypeKind::cooperative_matrix) ? type->element : type;
}

// The float controls are those of the result's size, or else, in a conversion or comparison, of the operands'.
Translator::FloatMode float_mode_of(Translator& t, spv::Instruction op) {
  BaseType base = op.result_type_id() != 0 ? scalar_part(t.type(op.result_type_id()))->base : BaseType::void_;
  if (!is_float(base) && op.opcode() >= spv::Op::ConvertFToU && op.opcode() <= spv::Op::FUnordGreaterThanEqual)
    base = scalar_part(t.value(op.as<spv::FNegate>().operand()).type)->base;
  return t.float_modes[is_float(base) ? bit_size(base) / 32 : 1];
}

void set_fast_math(Translator& t, spv::FPFastMathMode mask) {
  const InstrFlags granted =
      has(mask, spv::FPFastMathMode::Fast) ? nir::kFastMath : mapping::each_bit(mask, mapping::to_instr_flags);
  // Without FloatControls2 the mask cannot speak of contraction, and only adds to what the environment allows.
  if (t.module.declared.contains(spv::Capability::FloatControls2)) t.b.flags &= ~nir::kFastMath;
  t.b.flags |= granted;
  t.explicit_fast_math = true;
}

// Returns those that concern the result instead of the computation.
nir::Decorations prepare(Translator& t, spv::Instruction op) {
  nir::Decorations result;
  bool is_exact = false;
  for (const spv::Annotation& annotation : t.module.annotations(op.result_id())) {
    switch (annotation.kind) {
      case Decoration::NoContraction: is_exact = true; break;
      case Decoration::FPFastMathMode: set_fast_math(t, spv::FPFastMathMode{annotation.value()}); break;
      case Decoration::FPRoundingMode: {
        const auto rounding = mapping::to_rounding(spv::FPRoundingMode{annotation.value()});
        require(rounding.has_value(), "the rounding mode is unknown");
        t.b.rounding = *rounding;
        break;
      }
      case Decoration::SaturatedConversion:
      case Decoration::SaturatedToLargestFloat8NormalConversionEXT: t.saturates = true; break;
      case Decoration::NoSignedWrap:
      case Decoration::NoUnsignedWrap:
        // The promise is about one op, not about those that an extended instruction expands to.
        if (!op.is<spv::ExtInst>())
          t.b.flags |= annotation.kind == Decoration::NoSignedWrap ? InstrFlags::nsw : InstrFlags::nuw;
        break;
      default:
        if (annotation.kind != spv::Annotation::kName) decorate(t, result, annotation);
    }
  }
  if (is_exact) t.b.flags &= ~nir::kFastMath;
  if (has(result.qualifiers, nir::Qualifier::relaxed_precision)) t.b.flags |= InstrFlags::relaxed_precision;
  return result;
}

void decorate_result(Value& value, const nir::Decorations& decorations, uint32_t first_new_index) {
  if (value.type->shape.is_pointer()) value.access |= decorations.access;
  if (is_stored(value.type)) return;
  for (Def* def : value.defs()) {
    if (has(decorations.access, Access::non_uniform)) def->flags |= InstrFlags::non_uniform;
    const bool is_own = def->index >= first_new_index && def->bit_size() == 32;
    if (is_own && has(decorations.qualifiers, nir::Qualifier::relaxed_precision))
      def->flags |= InstrFlags::relaxed_precision;
  }
}

[[gnu::noinline]] void translate_decorated(Translator& t, spv::Instruction op) {
  if (t.has_mixed_float_modes) {
    const Translator::FloatMode mode = float_mode_of(t, op);
    t.b.flags = mode.flags;
    t.b.rounding = mode.rounding;
  }
  const nir::Decorations decorations = prepare(t, op);
  const uint32_t first_new_index = t.b.function().num_instrs;
  dispatch(t, op);
  if (Slot* slot = t.slot(op.result_id()); slot && slot->kind == Slot::result)
    decorate_result(slot->value, decorations, first_new_index);
  t.b.flags = t.float_modes[1].flags;
  t.b.rounding = t.float_modes[1].rounding;
  t.explicit_fast_math = t.saturates = false;
}

[[gnu::noinline]] void set_location(Translator& t, spv::Instruction op, spv::SourceLine& line) {
  follow_lines(t.module, op, line);
  t.b.location = {0, line.line, line.column, t.module.offset_of(op)};
  if (line.file == 0) return;
  const auto [file, is_new] = t.files.emplace(line.file, t.shader.files.size() + 1);
  if (is_new) t.shader.files.push_back(t.shader.arena.copy(t.module.string(line.file)));
  t.b.location.file = file->second;
}

}  // namespace

void translate_block(Translator& t, const Node& node) {
  const spv::Module& module = t.module;
  const bool is_plain = !t.has_mixed_float_modes && !t.options.debug_info;
  spv::SourceLine line;
  t.block = t.entry_block + node.order;
  for (const spv::Instruction op : spv::Instructions{node.label.next(), node.terminator}) {
    t.current = op;
    if (is_plain && !module.is_annotated(op)) [[likely]] {
      dispatch(t, op);
      continue;
    }
    if (t.options.debug_info) set_location(t, op, line);
    t.has_mixed_float_modes || module.is_annotated(op) ? translate_decorated(t, op) : dispatch(t, op);
  }
  t.current = node.terminator;
  if (t.options.debug_info) set_location(t, node.terminator, line);
}

void handle(Translator&, OneOf<spv::Nop, spv::Line, spv::NoLine, spv::SelectionMerge, spv::LoopMerge,
                               spv::LifetimeStart, spv::LifetimeStop>) {}

void handle(Translator& t, spv::Undef op) {
  const Type* type = t.type(op.result_type());
  if (is_stored(type)) return t.define(op.result(), type, t.temporary(type));
  t.define(op.result(), make_leaves(t, type, [&](const Type* leaf) { return t.b.undef(leaf->shape); }));
}

}  // namespace spinir::vtn
