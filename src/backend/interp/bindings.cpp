#include "backend/interp/bindings.h"

#include <algorithm>
#include <cstring>
#include <tuple>

#include "spinir/util/error.h"

namespace spinir::interp {

using namespace nir;

namespace {

/// That of OpenCL's widest type.
constexpr uint64_t kArgumentAlignment = 128;

std::pair<uint32_t, uint32_t> slot_of(const Binding* binding) { return {binding->set, binding->binding}; }

/// The object is never writable, which keeps the promise.
std::byte* read_only(std::span<const std::byte> bytes) { return const_cast<std::byte*>(bytes.data()); }

Components unpack(const Type* type, uint32_t number, std::span<const std::byte> bytes) {
  const size_t size = (type->shape.bits + 7) / 8;
  require(bytes.size() == type->size || bytes.size() == size * type->shape.components, "argument ", number, " (", type,
          ") takes ", type->size, " bytes, not ", bytes.size());
  Components value{};
  for (unsigned i = 0; i < type->shape.components; ++i) {
    std::memcpy(&value[i], bytes.data() + i * size, size);
    if (type->shape.bits == 1) value[i] = value[i] != 0 ? 1 : 0;
  }
  return value;
}

bool has_address_argument(const Function& function, const Launch& launch) {
  for (size_t i = 0; i < function.params.size(); ++i) {
    if (function.params[i].type->is(TypeKind::pointer) && !launch.arguments[i].value.empty()) return true;
  }
  return false;
}

}  // namespace

Bindings::Bindings(const Statics& statics, const Code& code, const Launch& launch)
    : objects(statics.objects),
      first_index(statics.shader.num_variables),
      shared_size(code.footprint.shared_size),
      statics_(statics),
      addresses_(statics.addresses) {
  bind_arguments(*code.function, launch);
  objects[kPushConstants].data = read_only(launch.push_constants);
  objects[kPushConstants].size = launch.push_constants.size();
  objects[kPushConstants].address = addresses_.reserve(kPushConstants, launch.push_constants.size());

  std::vector<const Binding*> sorted;
  sorted.reserve(launch.bindings.size());
  for (const Binding& binding : launch.bindings) sorted.push_back(&binding);
  std::ranges::sort(sorted, {}, [](const Binding* binding) { return std::pair(slot_of(binding), binding); });
  for (const Variable* variable : statics.shader.variables) {
    if (!is_resource(*variable)) continue;
    const Decorations& decorations = variable->decorations;
    const std::pair slot(decorations.get(Field::descriptor_set).value_or(0),
                         decorations.get(Field::binding).value_or(0));
    bind_variable(*variable, {std::ranges::lower_bound(sorted, slot, {}, slot_of),
                              std::ranges::upper_bound(sorted, slot, {}, slot_of)});
    fill_tables(*variable);
  }
  if (code.footprint.uses_addresses || has_address_argument(*code.function, launch)) map_addresses(launch);
  for (size_t i = 0; i < arguments.size(); ++i) {
    if (code.function->params[i].type->is(TypeKind::pointer)) arguments[i][0] = from_address(arguments[i][0]);
  }
}

uint32_t Bindings::add(const Object& object) {
  if (objects.size() == kMaxObjects) fail(ErrorCode::limit, "a launch has more than ", kMaxObjects, " buffers");
  if (object.size > kMaxBufferSize) fail(ErrorCode::limit, "a buffer is larger than ", kMaxBufferSize, " bytes");
  objects.push_back(object);
  return objects.size() - 1;
}

void Bindings::bind_arguments(const Function& function, const Launch& launch) {
  const size_t count = function.params.size();
  require(launch.arguments.size() == count, "'", function.name, "' takes ", count, " arguments, not ",
          launch.arguments.size());
  inputs_.resize(count);
  for (uint32_t i = 0; i < count; ++i) {
    std::span<const std::byte> input = launch.arguments[i].value;
    if (input.empty()) input = std::as_bytes(std::span(&inputs_[i], 1));
    const uint32_t object = add({.data = read_only(input),
                                 .size = input.size(),
                                 .mode = Mode::function_temp,
                                 .is_writable = false,
                                 .role = Object::Role::argument,
                                 .number = i,
                                 .name = function.params[i].name});
    objects[object].address = addresses_.reserve(object, input.size());
  }
  for (uint32_t i = 0; i < count; ++i) {
    const Param& param = function.params[i];
    const Resource& resource = launch.arguments[i];
    arguments.push_back(param.type->shape.is_pointer() ? Components{bind_pointer(param, i, resource)}
                                                       : unpack(param.type, i, resource.value));
  }
}

Pointer Bindings::bind_pointer(const Param& param, uint32_t number, const Resource& resource) {
  const Mode mode = param.type->shape.mode();
  if (mode == Mode::function_temp) {
    require(!resource.value.empty(), "argument ", number, " takes a value");
    return pointer_to(statics_.objects.size() + number);
  }
  const uint32_t index = add({.mode = mode == Mode::generic ? Mode::global : mode,
                              .role = Object::Role::argument,
                              .number = number,
                              .name = param.name});
  Object& object = objects[index];
  if (mode == Mode::uniform) {
    const bool is_sampler = param.type->is(TypeKind::sampler);
    require(is_sampler ? resource.sampler.has_value() : resource.image.has_value(), "argument ", number, " takes ",
            is_sampler ? "a sampler" : "an image");
    object.first = descriptors.size();
    object.count = 1;
    object.address = addresses_.reserve(index, 0);
    descriptors.push_back({resource.image ? &*resource.image : nullptr, resource.sampler, index});
  } else if (mode == Mode::shared) {
    require(resource.local_size != 0, "argument ", number, " takes a size of local memory");
    inputs_[number] = align_up(shared_size, kArgumentAlignment);
    placements.push_back({.object = index, .size = resource.local_size, .offset = inputs_[number]});
    shared_size = inputs_[number] + resource.local_size;
    object.size = resource.local_size;
    object.address = addresses_.reserve(index, object.size);
  } else if (resource.memory.data()) {
    object.data = resource.memory.data();
    object.size = resource.memory.size();
    inputs_[number] = object.address = addresses_.expose(index, object.data, object.size);
  } else {
    require(
        resource.value.size() <= sizeof(uint64_t) && resource.local_size == 0 && !resource.image && !resource.sampler,
        "argument ", number, " takes a buffer or an address");
    uint64_t address = 0;
    std::ranges::copy(resource.value, reinterpret_cast<std::byte*>(&address));
    return address;
  }
  return pointer_to(index);
}

void Bindings::bind_buffer(uint32_t index, const Resource& resource) {
  Object& object = objects[index];
  const bool is_inline = !resource.value.empty();
  object.data = is_inline ? read_only(resource.value) : resource.memory.data();
  object.size = std::min<uint64_t>(is_inline ? resource.value.size() : resource.memory.size(), kMaxBufferSize);
  object.address = addresses_.reserve(index, object.size);
  object.is_writable = object.mode == Mode::ssbo && !is_inline;
  object.is_bound = true;
}

void Bindings::bind_variable(const Variable& variable, std::span<const Binding* const> given) {
  const uint32_t index = object_of(variable);
  objects[index].is_bound = false;
  objects[index].address = pointer_to(index);
  if (variable.mode != Mode::uniform && !is_buffer_array(variable.type, variable.mode)) {
    for (const Binding* binding : given) {
      if (binding->element == 0) bind_buffer(index, binding->resource);
    }
    return;
  }

  const std::optional<uint32_t> literal = variable.decorations.get(Field::inline_sampler);
  uint64_t count = literal ? 1 : 0;
  for (const Binding* binding : given) count = std::max(count, binding->element + uint64_t{1});
  if (const uint64_t declared = descriptor_count(variable.type)) count = std::min(count, declared);
  if (descriptors.size() + count > kMaxObjects) fail(ErrorCode::limit, "more than ", kMaxObjects, " descriptors");
  const uint32_t first = objects[index].first = variable.mode == Mode::uniform ? descriptors.size() : objects.size();
  objects[index].count = count;

  if (variable.mode == Mode::uniform) {
    objects[index].address = addresses_.reserve(index, count * sizeof(Pointer));
    descriptors.resize(first + count, {.object = index});
    if (literal) descriptors[first].sampler = Sampler::from_opencl(*literal);
  } else {
    Object element{.mode = variable.mode,
                   .is_bound = false,
                   .role = Object::Role::element,
                   .variable = &variable,
                   .name = variable.name};
    for (; element.number < count; ++element.number) add(element);
  }
  for (const Binding* binding : given) {
    const Resource& resource = binding->resource;
    if (binding->element >= count || literal) continue;
    if (variable.mode != Mode::uniform) {
      bind_buffer(first + binding->element, resource);
      continue;
    }
    Descriptor& descriptor = descriptors[first + binding->element];
    if (resource.image) descriptor.image = &*resource.image;
    if (resource.sampler) descriptor.sampler = resource.sampler;
  }
}

void Bindings::fill_tables(const Variable& variable) {
  const Object& object = objects[object_of(variable)];
  const auto fill = [&](Table table, uint32_t first, uint32_t count) {
    std::vector<uint32_t>& entries = tables_[static_cast<unsigned>(table)];
    const uint64_t at = first_index[variable.index] =
        variable.decorations.get(Field::driver_location).value_or(entries.size());
    if (at + count > kMaxObjects) fail(ErrorCode::limit, "a descriptor's index is past ", kMaxObjects);
    entries.resize(std::max<size_t>(entries.size(), at + count), kNone);
    for (uint32_t i = 0; i < count; ++i) entries[at + i] = first + i;
  };
  if (variable.mode != Mode::uniform) {
    const bool is_array = is_buffer_array(variable.type, variable.mode);
    fill(variable.mode == Mode::ubo ? Table::ubo : Table::ssbo, is_array ? object.first : object_of(variable),
         is_array ? object.count : 1);
  } else if (variable.decorations.get(Field::driver_location)) {
    const TypeKind kind = variable.type->without_arrays()->kind;
    if (kind != TypeKind::sampler) fill(Table::images, object.first, object.count);
    if (kind != TypeKind::image) fill(Table::samplers, object.first, object.count);
  }
}

void Bindings::map_addresses(const Launch& launch) {
  if (statics_.shader.types.pointer_bits == 64 && launch.heap) {
    for (const std::span<std::byte> memory : launch.heap()) {
      add({.data = memory.data(),
           .size = memory.size(),
           .address = reinterpret_cast<uintptr_t>(memory.data()),
           .role = Object::Role::allocation});
    }
  }
  // The sizes of shared and private variables are not in their objects yet.
  const auto size_of = [&](uint32_t index) {
    const Object& object = objects[index];
    return object.size == 0 && object.variable ? object.variable->type->size : object.size;
  };
  std::vector<uint32_t> candidates;
  for (uint32_t i = 0; i < objects.size(); ++i) {
    if (objects[i].address != 0 && object_of(objects[i].address) >= kMaxObjects) candidates.push_back(i);
  }
  std::ranges::sort(candidates, {}, [&](uint32_t i) { return std::tuple(objects[i].address, ~size_of(i), i); });
  for (const uint32_t index : candidates) {
    const uint64_t end = objects[index].address + size_of(index);
    if (by_address_.empty() || end > by_address_.back().end)
      by_address_.push_back({objects[index].address, end, index});
  }
}

Pointer Bindings::from_address(uint64_t address) const {
  const auto after = std::ranges::upper_bound(by_address_, address, {}, &Range::start);
  if (after == by_address_.begin() || address > std::prev(after)->end) return address;
  return pointer_to(std::prev(after)->object) + (address - std::prev(after)->start);
}

}  // namespace spinir::interp
