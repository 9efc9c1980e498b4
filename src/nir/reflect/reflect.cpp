#include "spinir/nir/reflect.h"

#include <algorithm>
#include <tuple>

#include "nir/analysis/reach.h"
#include "nir/reflect/declared_sizes.h"

namespace spinir::nir {
namespace {

ResourceKind image_kind(const Type& image, bool has_sampler) {
  const bool is_storage = has(image.flags, TypeFlags::storage);
  if (image.dim == Dim::subpass) return ResourceKind::input_attachment;
  if (image.dim == Dim::buffer)
    return is_storage ? ResourceKind::storage_texel_buffer : ResourceKind::uniform_texel_buffer;
  if (has_sampler) return ResourceKind::combined_image_sampler;
  return is_storage ? ResourceKind::storage_image : ResourceKind::sampled_image;
}

std::optional<ResourceKind> resource_kind(const Variable& variable) {
  const Builtin builtin = variable.decorations.builtin;
  if (builtin == Builtin::sampler_heap || builtin == Builtin::resource_heap) return ResourceKind::descriptor_heap;
  switch (variable.mode) {
    case Mode::ubo: return ResourceKind::uniform_buffer;
    case Mode::ssbo: return ResourceKind::storage_buffer;
    case Mode::shader_record: return ResourceKind::shader_record;
    case Mode::atomic_counter: return ResourceKind::atomic_counter;
    case Mode::uniform: break;
    default: return std::nullopt;
  }
  // A sampler that the module itself defines needs nothing bound.
  if (variable.decorations.get(Field::inline_sampler)) return std::nullopt;
  const Type& type = *variable.type->without_arrays();
  switch (type.kind) {
    case TypeKind::image: return image_kind(type, false);
    case TypeKind::sampled_image: return image_kind(*type.element, true);
    case TypeKind::sampler: return ResourceKind::sampler;
    case TypeKind::acceleration_structure: return ResourceKind::acceleration_structure;
    default: return ResourceKind::uniform;
  }
}

Reflection::Resource describe_resource(Reflection::Global global, ResourceKind kind) {
  const Type* type = global.variable->type;
  uint64_t count = 1;
  if (kind < ResourceKind::descriptor_heap) {
    for (; type->is(TypeKind::array); type = type->element) count *= type->length.value;
  }
  return {global, kind, type, count};
}

ArgumentKind argument_kind(const Type& type) {
  if (type.is(TypeKind::image)) return ArgumentKind::image;
  if (type.is(TypeKind::sampler)) return ArgumentKind::sampler;
  if (!type.is(TypeKind::pointer)) return type.is_handle() ? ArgumentKind::opaque : ArgumentKind::value;
  if (type.mode == Mode::shared) return ArgumentKind::local;
  if (type.mode == Mode::constant) return ArgumentKind::constant;
  return type.mode == Mode::global || type.mode == Mode::generic ? ArgumentKind::global : ArgumentKind::opaque;
}

Reflection::Argument describe_argument(const Param& param) {
  if (has(param.decorations.qualifiers, Qualifier::by_value) && param.type->element)
    return {&param, ArgumentKind::value, param.type->element};
  return {&param, argument_kind(*param.type), param.type};
}

// What lacks a field comes last. The index only decides between variables that nothing else tells apart.
template <class Item>
void sort_by_fields(Vector<Item>& items, Field major, Field minor) {
  std::ranges::sort(items, {}, [&](const Item& item) {
    const Variable& variable = *item.variable;
    const Decorations& decorations = variable.decorations;
    return std::tuple(decorations.get(major).value_or(UINT32_MAX), decorations.get(minor).value_or(0),
                      decorations.builtin, variable.name, variable.index);
  });
}

void add_variable(Reflection& reflection, Reflection::Global global) {
  const Mode mode = global.variable->mode;
  if (const auto kind = resource_kind(*global.variable)) {
    reflection.resources.push_back(describe_resource(global, *kind));
  } else if (mode == Mode::shader_in || mode == Mode::system) {
    reflection.inputs.push_back(global);
  } else if (mode == Mode::shader_out) {
    reflection.outputs.push_back(global);
  } else if (mode == Mode::push_const) {
    reflection.push_constants.push_back(global);
  }
}

}  // namespace

std::string_view name_of(ResourceKind kind) {
  constexpr std::array kNames = {"sampler",
                                 "combined_image_sampler",
                                 "sampled_image",
                                 "storage_image",
                                 "uniform_texel_buffer",
                                 "storage_texel_buffer",
                                 "uniform_buffer",
                                 "storage_buffer",
                                 "input_attachment",
                                 "acceleration_structure",
                                 "descriptor_heap",
                                 "shader_record",
                                 "atomic_counter",
                                 "uniform"};
  return kNames[static_cast<size_t>(kind)];
}

std::string_view name_of(ArgumentKind kind) {
  constexpr std::array kNames = {"value", "global", "constant", "local", "image", "sampler", "opaque"};
  return kNames[static_cast<size_t>(kind)];
}

Reflection reflect(const Shader& shader, const EntryPoint& entry) {
  Memory* memory = shader.memory();
  Arena scratch(memory);
  const Reach reach(shader, entry, scratch);
  Reflection reflection{&shader,
                        &entry,
                        entry.workgroup_size(),
                        Vector<Reflection::Resource>(memory),
                        Vector<Reflection::Global>(memory),
                        Vector<Reflection::Global>(memory),
                        Vector<Reflection::Global>(memory),
                        Vector<const Constant*>(memory),
                        Vector<Reflection::Argument>(memory)};
  DeclaredSizes sizes(shader, scratch);
  for (const Variable* variable : shader.variables) {
    if (!reach.has(variable)) continue;
    const Type* block = variable->type->without_arrays();
    const uint32_t block_size = has(block->flags, TypeFlags::explicit_layout) ? sizes.of(block) : 0;
    add_variable(reflection, {variable, reach.uses(variable), block_size});
  }
  sort_by_fields(reflection.resources, Field::descriptor_set, Field::binding);
  sort_by_fields(reflection.inputs, Field::location, Field::component);
  sort_by_fields(reflection.outputs, Field::location, Field::component);

  for (const Constant* constant : shader.open_constants) {
    if (constant->kind == ConstantKind::spec && reach.has(constant)) reflection.spec_constants.push_back(constant);
  }
  std::ranges::sort(reflection.spec_constants, {},
                    [](const Constant* spec) { return std::tie(spec->spec_id, spec->text, spec->value); });
  for (const Param& param : entry.function->params) reflection.arguments.push_back(describe_argument(param));
  return reflection;
}

}  // namespace spinir::nir
