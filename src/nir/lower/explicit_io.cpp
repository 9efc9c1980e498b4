#include <algorithm>
#include <bit>

#include "nir/lower/address.h"
#include "nir/lower/kernel_arguments.h"
#include "nir/lower/pointers.h"
#include "spinir/util/error.h"

namespace spinir::nir {
namespace {

const Type* packed_type(AddressFormat format) {
  const Shape shape = shape_of(format);
  return vector_type(integer_type(shape.bits), shape.components);
}

/// Turns the pointers that memory holds into integers of their size, or vectors if their format needs more.
class StoredPointers final : public Retyper {
 public:
  StoredPointers(Shader& shader, Arena& scratch, const AddressFormats& formats)
      : Retyper(shader, scratch), formats_(formats) {}

 private:
  const Type* convert(const Type* type) override {
    if (!type->is(TypeKind::pointer)) return with_mapped_children(type);
    const AddressFormat format = formats_[type->mode];
    if (format == AddressFormat::logical) return type;
    return shape_of(format).components > 2 ? packed_type(format) : scalar_type(integer_type(type->size * 8));
  }

  const Constant* convert(const Constant& value, const Type* type) override {
    if (value.kind != ConstantKind::address || !is_offset_format(formats_[value.variable->mode]))
      return Retyper::convert(value, type);
    const auto offset = value.variable->decorations.get(Field::driver_location);
    if (!offset || value.type->shape != Shape::pointer(value.variable->mode))
      fail(ErrorCode::unsupported, "an initializer holds an address in ", value.variable->mode,
           ", which has no number");
    return shader_.scalar_constant(type->base, kOffsetBias + *offset + value.value);
  }

  const AddressFormats& formats_;
};

Modes modes_with_formats(const AddressFormats& formats) {
  require(std::has_single_bit(formats.buffer_alignment), "the alignment of buffers must be a power of two");
  Modes modes;
  for (unsigned i = 0; i < kNumModes; ++i) {
    const auto mode = static_cast<Mode>(i);
    require(is_valid_format(mode, formats[mode]), "pointers into ", mode, " cannot have the format ", formats[mode]);
    if (formats[mode] != AddressFormat::logical) modes.add(mode);
  }
  return modes;
}

Modes find_generic_targets(const Shader& shader) {
  const auto is_linked = [](const Function* function) { return !function->has_body(); };
  if (shader.entry_points.empty() || std::ranges::any_of(shader.functions, is_linked)) return Modes::all();
  Modes targets;
  for_each_instr(shader, [&](const Instr& instr) {
    if (instr.op == Op::deref_cast && instr.mode() == Mode::generic) targets.add(instr.src(0)->mode());
  });
  return targets;
}

// Zero need not be null in a vector, so the temporaries that hold pointers lose their initializers too.
Modes modes_to_initialize(const Shader& shader, Modes modes, Arena& scratch) {
  TypeSearch holds_pointer(scratch, [](const Type& type) { return type.is(TypeKind::pointer); });
  const auto check = [&](const Variable* variable) {
    if (variable->initializer && holds_pointer(variable->type)) modes.add(variable->mode);
  };
  std::ranges::for_each(shader.variables, check);
  for (const Function* function : shader.functions) std::ranges::for_each(function->locals, check);
  return modes;
}

bool lower_signature(Function& function, const PointerLowering& lowering) {
  const auto lower = [&](const Type*& type) {
    if (!lowering.lowers(type)) return false;
    type = packed_type(lowering.formats[type->mode]);
    return true;
  };
  bool progress = lower(function.return_type);
  for (Param& param : function.params) {
    if (!lower(param.type)) continue;
    param.decorations = {};
    progress = true;
  }
  return progress;
}

}  // namespace

bool lower_explicit_io(Shader& shader, const AddressFormats& formats) {
  Arena scratch(shader.memory());
  const Modes modes = modes_with_formats(formats);
  require_settled_layouts(shader, modes);
  bool progress = prepare_kernel_arguments(shader, modes);
  progress |= lower_variable_initializers(shader, modes_to_initialize(shader, modes, scratch));
  progress |= lower_var_copies(shader, modes);
  progress |= lower_memcpy(shader, modes);

  // Initializers may hold offsets into the constant data, whose layout no format changes.
  if (is_offset_format(formats[Mode::constant])) progress |= assign_variable_offsets(shader, {Mode::constant});
  progress |= StoredPointers(shader, scratch, formats).retype(Modes::all());
  for (const Mode mode : {Mode::shared, Mode::task_payload, Mode::shader_temp})
    progress |= modes.contains(mode) && assign_variable_offsets(shader, {mode});
  if (modes.contains(Mode::function_temp)) progress |= place_locals(shader);

  TypeSearch holds_opaque(scratch, is_opaque);
  const PointerLowering lowering{formats, modes, find_generic_targets(shader), holds_opaque};
  const std::span<bool> is_entry = scratch.array<bool>(shader.num_functions);
  for (const EntryPoint* entry : shader.entry_points) is_entry[entry->function->index] = true;
  for (Function* function : shader.functions)
    progress |= lower_pointers(*function, lowering, is_entry[function->index]);
  for (Function* function : shader.functions)
    progress |= !is_entry[function->index] && lower_signature(*function, lowering);
  return progress;
}

}  // namespace spinir::nir
