#include <algorithm>

#include "backend/spirv/emitter.h"
#include "nir/op_ranges.h"

namespace spinir::backend::spirv {
namespace {

using nir::Builtin;
using nir::Qualifier;
using nir::Stage;

bool is_private(Mode mode) {
  return mode == Mode::function_temp || mode == Mode::shader_temp || mode == Mode::constant;
}

bool is_buffer(Mode mode) {
  return mode == Mode::ubo || mode == Mode::ssbo || mode == Mode::push_const || mode == Mode::shader_record;
}

// NIR takes a variable without a data type, such as a descriptor heap, for bytes.
bool is_untyped(const nir::Variable& variable) {
  const Type* type = variable.type;
  return type->is(TypeKind::array) && type->length.value == 0 && type->element == nir::scalar_type(BaseType::uint8);
}

nir::Decorations decorations_of(const nir::Variable& variable) {
  nir::Decorations decorations;
  if (is_private(variable.mode)) {
    decorations.qualifiers =
        variable.decorations.qualifiers & (Qualifier::relaxed_precision | Qualifier::restrict_pointer);
  } else {
    decorations = variable.decorations;
  }
  const Type* inner = variable.type->without_arrays();
  if (inner->is(TypeKind::pointer) && inner->mode == Mode::global &&
      !has(decorations.qualifiers, Qualifier::restrict_pointer))
    decorations.qualifiers |= Qualifier::aliased_pointer;
  // Blocks in shared memory overlap.
  if (variable.mode == Mode::shared && has(variable.type->flags, nir::TypeFlags::block))
    decorations.qualifiers |= Qualifier::aliased;
  return decorations;
}

bool holds_floats(Builtin builtin) {
  using enum Builtin;
  return (builtin >= point_coord && builtin <= tess_coord && builtin != frag_size) ||
         (builtin >= world_ray_origin && builtin <= frag_coord) || (builtin >= ray_tmin && builtin <= hit_t);
}

// The type that Vulkan gives a system value, whose columns or elements have this shape.
const Type* system_type(nir::Shader& shader, Builtin builtin, nir::Shape shape) {
  const BaseType base = shape.bits == 1         ? BaseType::bool_
                        : holds_floats(builtin) ? BaseType::float32
                                                : BaseType::uint32;
  const Type* column = nir::vector_type(base, shape.components);
  switch (builtin) {
    case Builtin::object_to_world:
    case Builtin::world_to_object: return shader.types.matrix(base, 4, 3);
    case Builtin::hit_triangle_vertex_positions: return shader.types.array(column, {3});
    case Builtin::mesh_view_indices: return shader.types.array(column, {4});
    case Builtin::sample_mask: return shader.types.array(column, {1});
    default: return column;
  }
}

}  // namespace

Id Emitter::declare_variable(const nir::Variable& variable) {
  const Mode mode = variable.mode;
  const StorageClass storage = types.storage_class(mode);
  if (variable.linkage == nir::Linkage::import_)
    refuse("the variable '", variable.name, "' is imported; link the shader first");
  if (mode == Mode::global) refuse("Vulkan has no variables in global memory");
  if (is_untyped(variable))
    return writer.declare_unique(spv::Op::UntypedVariableKHR, {types.pointer_type(storage, nullptr), storage});

  const Form form = mode == Mode::ssbo && !dialect.storage_buffer_class ? Form::buffer_block
                    : is_buffer(mode)                                   ? Form::block
                    : mode == Mode::uniform                             ? Form::plain
                                                                        : types.form_of(variable.type, mode);
  const Id pointee = types.type(variable.type, form);
  if (pointee->is(spv::Op::TypeRuntimeArray)) features.suggest(Capability::RuntimeDescriptorArray);
  if (is_pointer_type(pointee)) allow_variable_pointer(pointee);
  if (mode == Mode::shared && form == Form::laid_out)
    features.require(Capability::WorkgroupMemoryExplicitLayoutKHR, "a block in shared memory");
  OperandList operands{types.pointer_type(storage, pointee), storage};
  if (variable.initializer) {
    operands.add(mode == Mode::shared ? types.null(pointee) : types.constant(*variable.initializer, pointee));
  }
  return mode == Mode::function_temp ? writer.read(spv::Op::Variable, operands)
                                     : writer.declare_unique(spv::Op::Variable, operands);
}

Id Emitter::variable(const nir::Variable& variable) {
  if (!variables_[variable.index].id) {
    const Id id = variables_[variable.index].id = declare_variable(variable);
    if (variable.decorations != nir::kNoDecorations || !variable.type->is_scalar_or_vector())
      types.decorate(id, std::nullopt, decorations_of(variable));
    types.name(id, variable.name);
  }
  VariableState& state = variables_[variable.index];
  if (function && variable.mode != Mode::function_temp && std::exchange(state.noted_for, function) != function) {
    functions_[function->index].globals.push_back(&variable);
    access_builtin(variable.decorations.builtin);
    if (variable.initializer && variable.initializer->variable) address_of(*variable.initializer->variable);
  }
  return state.id;
}

// The memory that a variable pointer may point into starts as zeros at most. So no chain of initializers is followed.
Id Emitter::address_of(const nir::Variable& addressed) {
  if (addressed.initializer && addressed.initializer->kind != nir::ConstantKind::zero)
    refuse("Vulkan has no constant pointer to a variable with an initializer");
  return variable(addressed);
}

void Emitter::access_builtin(Builtin builtin) {
  if (builtin == Builtin::clip_distance) features.suggest(Capability::ClipDistance);
  if (builtin == Builtin::cull_distance) features.suggest(Capability::CullDistance);
  if (builtin != Builtin::point_size) return;
  if (has_stage(Stage::geometry)) features.suggest(Capability::GeometryPointSize);
  if (has_stage(Stage::tess_ctrl) || has_stage(Stage::tess_eval)) features.suggest(Capability::TessellationPointSize);
}

const nir::Variable& Emitter::system_variable(Builtin builtin, nir::Shape shape) {
  const nir::Variable*& known = system_variables_[static_cast<unsigned>(builtin)];
  if (known) return *known;
  const auto declared = std::ranges::find_if(shader.variables, [&](const nir::Variable* variable) {
    return variable->mode == Mode::system && variable->decorations.builtin == builtin;
  });
  if (declared != shader.variables.end()) return *(known = *declared);
  nir::Variable* added = shader.add_variable(Mode::system, system_type(shader, builtin, shape));
  added->decorations.builtin = builtin;
  if (has_stage(Stage::fragment) && is_integer(added->type->without_arrays()->base))
    added->decorations.qualifiers = Qualifier::flat;
  variables_.resize(shader.num_variables);
  return *(known = added);
}

Id emit_system_value(Emitter& e, const Instr& instr) {
  const Builtin builtin = nir::system_value_of(instr.op);
  Id value = nullptr;
  if (builtin == Builtin::workgroup_size) {
    value = e.workgroup_size();
    if (!value) refuse("load_workgroup_size needs one size for all entry points");
  } else {
    const Id input = e.variable(e.system_variable(builtin, instr.shape));
    value = e.writer.read(spv::Op::Load, {pointee_of(input), input});
  }
  if (const uint32_t* column = instr.find(nir::Index::column))
    value = e.writer.pure(spv::Op::CompositeExtract, {value->type->arg(0), value, *column});
  if (bit_size(value->base) == instr.bit_size()) return value;
  const BaseType base = is_float(value->base) ? nir::float_type(instr.bit_size()) : nir::integer_type(instr.bit_size());
  return e.writer.pure(is_float(base) ? spv::Op::FConvert : spv::Op::UConvert,
                       {e.types.vector_type(base, value->components), value});
}

}  // namespace spinir::backend::spirv
