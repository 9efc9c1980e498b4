#include <algorithm>

#include "vtn/declarations.h"

namespace spinir::vtn {
namespace {

using nir::Builtin;
using nir::Field;

bool takes_location(Mode mode) {
  return mode == Mode::shader_in || mode == Mode::shader_out || mode == Mode::uniform || mode == Mode::tile_image ||
         (mode >= Mode::ray_payload && mode <= Mode::callable_data_in);
}

// Translators have declared a kernel's built-ins as Input, UniformConstant and CrossWorkgroup.
Mode builtin_mode(const Translator& t, Builtin builtin, Mode declared) {
  if (builtin == Builtin::view_index && t.options.view_index_is_input) return declared;
  const bool is_input = declared == Mode::shader_in || declared == Mode::constant || declared == Mode::global ||
                        declared == Mode::uniform;
  return is_system_value(builtin) && is_input ? Mode::system : declared;
}

// glslang puts Patch on the members of an arrayed block.
bool has_patch_member(const Type* type) {
  return std::ranges::any_of(type->without_arrays()->members, [](const nir::Member& member) {
    return has(member.decorations->qualifiers, nir::Qualifier::patch);
  });
}

void check_buffer(Translator& t, const nir::Variable& variable) {
  const Type* inner = variable.type->without_arrays();
  if (!inner->is(TypeKind::struct_) || has(inner->flags, nir::TypeFlags::block)) return;
  t.warn("a storage buffer's struct is not decorated Block");
}

const Constant* initializer_of(Translator& t, const nir::Variable& variable, Id id) {
  const Constant* value = t.constant(id);
  t.require_same_type(value->type, variable.type);
  const bool drops_zeros = variable.mode == Mode::shared && t.has_workaround(Workaround::blank_workgroup_initializer);
  if (t.declared(id).content <= (drops_zeros ? Slot::undefined_or_zero : Slot::all_undefined)) return nullptr;

  const Mode mode = variable.mode;
  if (mode == Mode::ssbo) {
    t.warn("a storage buffer's initializer is ignored, since it holds what the application binds");
    return nullptr;
  }
  const bool is_gl_uniform = mode == Mode::uniform && t.shader.environment == nir::Environment::opengl;
  require(mode == Mode::function_temp || mode == Mode::shader_temp || mode == Mode::shader_out ||
              mode == Mode::shared || mode == Mode::global || mode == Mode::constant || is_gl_uniform,
          "a variable in ", mode, " cannot have an initializer");
  return value;
}

}  // namespace

VariableOperands::VariableOperands(Translator& t, spv::Instruction op)
    : id(op.result_id()), pointer(t.type(op.result_type_id())), pointee(pointer->element) {
  require(pointer->is(TypeKind::pointer) && (pointee != nullptr) == op.is<spv::Variable>(),
          "the result type cannot be ", pointer);
  const auto storage_class = op.as<spv::Variable>().storage_class();
  require(storage_class == t.module.definition(op.result_type_id()).as<spv::TypePointer>().storage_class(),
          "the storage class is not that of the result type");
  require(storage_class != spv::StorageClass::Generic && storage_class != spv::StorageClass::PhysicalStorageBuffer &&
              storage_class != spv::StorageClass::Image,
          "a variable cannot be in ", storage_class);
  if (pointee) {
    initializer = op.as<spv::Variable>().initializer();
  } else {
    const auto untyped = op.as<spv::UntypedVariableKHR>();
    initializer = untyped.initializer();
    pointee = untyped.data_type() != 0 ? type_in_mode(t, t.type(untyped.data_type()), pointer->mode)
                                       : t.types.array(nir::scalar_type(BaseType::uint8), {});
  }
  const bool is_private = pointer->mode == Mode::function_temp || pointer->mode == Mode::shader_temp;
  require(!is_private || !is_unsized(pointee), "a variable in ", storage_class, " must have a size");
}

nir::Variable* make_variable(Translator& t, const VariableOperands& operands) {
  require(!operands.pointee->is(TypeKind::void_), "a variable cannot be void");
  const Mode mode = operands.pointer->mode;
  nir::Linkage linkage{};
  const std::string_view name =
      mode == Mode::function_temp ? t.module.name(operands.id) : read_linkage(t, operands.id, linkage);
  nir::Variable* variable = mode == Mode::function_temp ? t.b.function().add_local(operands.pointee, name)
                                                        : t.shader.add_variable(mode, operands.pointee, name);
  nir::Decorations& decorations = variable->decorations;
  for (const spv::Annotation& annotation : t.module.annotations(operands.id)) {
    if (annotation.kind != spv::Annotation::kName) decorate(t, decorations, annotation);
  }

  if (decorations.builtin == Builtin::none) {
    variable->linkage = linkage;
  } else {
    variable->mode = builtin_mode(t, decorations.builtin, mode);
  }
  if (decorations.get(Field::location) && !takes_location(mode)) {
    t.warn("Location on a variable in ", mode, " is ignored");
    decorations.set(Field::location, std::nullopt);
  }
  if ((mode == Mode::shader_in || mode == Mode::shader_out) && has_patch_member(variable->type))
    decorations.qualifiers |= nir::Qualifier::patch;
  if (mode == Mode::ssbo) check_buffer(t, *variable);
  if (operands.initializer != 0) {
    require(variable->linkage != nir::Linkage::import_, "an imported variable cannot have an initializer");
    variable->initializer = initializer_of(t, *variable, operands.initializer);
  }
  return variable;
}

nir::Variable* make_inline_sampler(Translator& t, spv::ConstantSampler op) {
  const Type* type = t.type(op.result_type());
  const auto addressing = static_cast<uint32_t>(op.sampler_addressing_mode());
  const auto filter = static_cast<uint32_t>(op.sampler_filter_mode());
  require(type->is(TypeKind::sampler), "the result type must be a sampler");
  require(addressing <= 4 && op.param() <= 1 && filter <= 1, "an operand is out of range");
  nir::Variable* variable = t.shader.add_variable(Mode::uniform, type, t.module.name(op.result()));
  // CLK_NORMALIZED_COORDS_TRUE is 1, the CLK_ADDRESS values count in twos, and CLK_FILTER_NEAREST is 0x10.
  variable->decorations.set(Field::inline_sampler, op.param() | addressing << 1 | 0x10U << filter);
  return variable;
}

}  // namespace spinir::vtn
