#include "nir/wrap/buffers.h"

#include "spinir/util/error.h"

namespace spinir::nir::wrap {
namespace {

constexpr unsigned kMaxStoredComponents = 4;

bool is_packed(const Type& type) { return has(type.flags, TypeFlags::packed); }

}  // namespace

bool Storage::is_stored_alike(const Type& type) {
  return type.base != BaseType::bool_ && type.shape.components <= kMaxStoredComponents && !is_packed(type);
}

const Type* Storage::convert(const Type* type) {
  TypeTable& types = shader_.types;
  if (type->is_scalar_or_vector()) {
    const BaseType base = type->base == BaseType::bool_ ? BaseType::uint8 : type->base;
    if (type->shape.components <= kMaxStoredComponents) return vector_type(base, type->shape.components);
    return types.array(scalar_type(base), type->length, {type->step()});
  }
  if (type->is(TypeKind::array) && !type->length.open)
    return types.array(map(type->element), type->length, {type->step()});
  if (!type->is(TypeKind::struct_)) fail(ErrorCode::unsupported, "the type ", type, " cannot be kept in a buffer");
  Type sketch = *type;
  const std::span<Member> members = scratch_.copy(type->members);
  for (Member& member : members) member.type = map(member.type);
  sketch.members = members;
  sketch.flags = TypeFlags::explicit_layout;
  return types.intern(sketch);
}

Element Storage::element(std::string_view name, const Type* type) {
  if (type->size == 0 || TypeSearch(scratch_, is_packed)(type))
    fail(ErrorCode::unsupported, "the type ", type, " is packed or empty, and cannot be an element of a buffer");
  return {std::string(name), map(type), static_cast<uint32_t>(align_up(type->size, type->align))};
}

const Type* block_type(Shader& shader, std::string_view name, std::span<const Member> members) {
  return shader.types.intern({.kind = TypeKind::struct_,
                              .flags = TypeFlags::block | TypeFlags::explicit_layout,
                              .members = members,
                              .name = name});
}

Variable* add_buffer(Shader& shader, const Type* block, uint32_t set, uint32_t binding, Access access) {
  Variable* buffer = shader.add_variable(Mode::ssbo, block, block->name);
  buffer->decorations.set(Field::descriptor_set, set);
  buffer->decorations.set(Field::binding, binding);
  buffer->decorations.access = access;
  return buffer;
}

Variable* add_array_buffer(Shader& shader, const Element& element, uint32_t set, uint32_t binding, Access access) {
  const Member elements{.type = shader.types.array(element.type, {}, {element.stride}), .name = "elements"};
  return add_buffer(shader, block_type(shader, element.name, {&elements, 1}), set, binding, access);
}

Def* element_at(Builder& b, Variable* array_buffer, Def* index) {
  return b.deref_array(b.deref_struct(b.deref_var(array_buffer), 0), index);
}

Def* load_stored(Builder& b, Def* deref, const Type* leaf) {
  Def* value = nullptr;
  if (deref->type()->is_leaf()) {
    value = b.load(deref);
  } else {
    std::array<AluSrc, kMaxComponents> components;
    for (unsigned i = 0; i < leaf->shape.components; ++i) components[i] = b.load(b.deref_child(deref, i));
    value = b.vec(std::span(components).first(leaf->shape.components));
  }
  return leaf->base == BaseType::bool_ ? b.ine(value, b.imm(value->bit_size(), 0)) : value;
}

void store_stored(Builder& b, Def* deref, Def* value) {
  if (value->bit_size() == 1) value = b.b2i(value, 8);
  if (deref->type()->is_leaf()) {
    b.store(deref, value);
    return;
  }
  for (unsigned i = 0; i < value->num_components(); ++i) {
    Def* component = b.channel(value, i);
    b.store(b.deref_child(deref, i), component);
  }
}

void copy_stored(Builder& b, Def* dest, Def* source) {
  const bool is_load = source->mode() == Mode::ssbo;
  const Type* type = (is_load ? dest : source)->type();
  if (type->is_leaf() && is_load) {
    b.store(dest, load_stored(b, source, type));
  } else if (type->is_leaf()) {
    store_stored(b, dest, b.load(source));
  } else if (type->is(TypeKind::array)) {
    b.for_range(b.imm32(type->length.value), [&](Def* i) {
      Def* part = b.deref_array(dest, i);
      copy_stored(b, part, b.deref_array(source, i));
    });
  } else {
    for (uint32_t i = 0; i < type->num_children(); ++i) {
      Def* part = b.deref_child(dest, i);
      copy_stored(b, part, b.deref_child(source, i));
    }
  }
}

Def* linear_index(Builder& b, Def* position, Def* size) {
  Def* row = b.iadd({position, 1}, b.imul({size, 1}, {position, 2}));
  return b.iadd({position, 0}, b.imul({size, 0}, row));
}

}  // namespace spinir::nir::wrap
