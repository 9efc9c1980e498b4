#include "backend/ptx/parameters.h"

#include <algorithm>

#include "nir/builder/formula.h"
#include "nir/lower/derefs.h"

namespace spinir::backend::ptx {

using namespace nir;

namespace {

using namespace formula;  // NOLINT(google-build-using-namespace)

constexpr uint32_t kLargestParameter = 32764;
/// Past this many bytes, the descriptors go into a table.
constexpr uint32_t kMostDescriptorBytes = 8192;
constexpr size_t kLongestName = 200;

// The prefix keeps a name apart from PTX's words and from our own symbols.
std::string symbol_for(std::string_view name) {
  std::string symbol = "k_";
  for (const char c : name.substr(0, kLongestName)) {
    const bool is_plain = (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9');
    symbol += is_plain ? c : '_';
  }
  return symbol;
}

/// UINT32_MAX for an array without a length.
uint32_t count_elements(const Type* type) {
  uint64_t count = 1;
  for (; type->is(TypeKind::array); type = type->element)
    count = std::min<uint64_t>(count * type->length.value, UINT32_MAX);
  return count != 0 ? count : UINT32_MAX;
}

}  // namespace

std::optional<DescriptorKind> kind_of_handle(const Type& type) {
  switch (type.kind) {
    case TypeKind::image: return DescriptorKind::image;
    case TypeKind::sampler: return DescriptorKind::sampler;
    case TypeKind::sampled_image: return DescriptorKind::sampled_image;
    default: return std::nullopt;
  }
}

Parameters::Parameters(const Shader& shader) : bindings_(shader.memory()) {
  const EntryPoint& entry = shader.entry_point();
  launch.symbol = symbol_for(entry.name);
  launch.workgroup_size = entry.workgroup_size();
  const bool needs_table = survey_variables(shader);
  for (const Param& param : entry.function->params) add_argument(param);
  if (!needs_table) return;
  // A handle does not say whether its descriptor is in the parameter or in the table.
  if (std::ranges::any_of(entry.function->params, [](const Param& param) { return param.type->is_handle(); }))
    refuse("long arrays of descriptors beside images or samplers as arguments");
  launch.table = allocate(sizeof(uint64_t), sizeof(uint64_t));
}

std::optional<Parameters::Key> Parameters::key_of(const Variable& variable) {
  const Decorations& decorations = variable.decorations;
  const BindingPoint point{decorations.get(Field::descriptor_set).value_or(0),
                           decorations.get(Field::binding).value_or(0)};
  if (variable.mode == Mode::ubo || variable.mode == Mode::ssbo) return Key{point, DescriptorKind::buffer};
  const auto kind = kind_of_handle(*variable.type->without_arrays());
  if (variable.mode != Mode::uniform || !kind) return std::nullopt;
  return Key{point, *kind, decorations.get(Field::inline_sampler)};
}

Slot Parameters::allocate(uint64_t size, uint32_t alignment) {
  const uint64_t offset = align_up(launch.parameter_size, std::min(alignment, kWidestAccess));
  if (offset + size > kLargestParameter)
    fail(ErrorCode::limit, "the arguments and descriptors take more bytes than the limit of ", kLargestParameter);
  launch.parameter_size = offset + size;
  return {static_cast<uint32_t>(offset), static_cast<uint32_t>(size)};
}

// The push constants come first, so their loads need no change. Says whether the descriptors need a table.
bool Parameters::survey_variables(const Shader& shader) {
  uint32_t push_size = 0;
  for (const Variable* variable : shader.variables) {
    if (variable->mode == Mode::push_const) push_size = std::max(push_size, variable->type->size);
    if (const std::optional<Key> key = key_of(*variable))
      bindings_[*key].count = std::max(bindings_[*key].count, count_elements(variable->type));
  }
  launch.push_constants = allocate(push_size, kWidestAccess);
  uint64_t bytes = 0;
  for (const auto& [key, binding] : bindings_) bytes += uint64_t{binding.count} * descriptor_size(key.kind);
  return bytes > kMostDescriptorBytes;
}

void Parameters::add_argument(const Param& param) {
  const Type* type = param.type;
  const auto add = [&](ArgumentKind kind, uint32_t size, uint32_t alignment) {
    launch.arguments.push_back({kind, allocate(size, alignment)});
  };
  if (type->is_scalar_or_vector()) return add(ArgumentKind::value, type->size, type->align);
  if (type->is(TypeKind::image)) return add(ArgumentKind::image, sizeof(ImageDescriptor), kWidestAccess);
  if (type->is(TypeKind::sampler)) return add(ArgumentKind::sampler, sizeof(SamplerDescriptor), kWidestAccess);
  if (!type->is(TypeKind::pointer) || type->mode == Mode::uniform) refuse("an argument of type ", type);
  if (type->mode == Mode::shared) return add(ArgumentKind::local, sizeof(uint32_t), sizeof(uint32_t));
  if (type->mode != Mode::function_temp) return add(ArgumentKind::buffer, sizeof(uint64_t), sizeof(uint64_t));
  if (!type->element) refuse("an argument that is passed by value and has no type");
  add(ArgumentKind::value, type->element->size, kWidestAccess);
}

Def* Parameters::read(Builder& b, Shape shape, Def* offset, uint32_t align) {
  return b.load_push_constant(shape, offset, {.access = Access::can_reorder, .align = align});
}

Def* Parameters::read(Builder& b, Slot& slot, Shape shape) {
  const uint32_t step = shape.bits / 8;
  if (slot.size == 0) slot = allocate(uint64_t{step} * shape.components, step);
  return read(b, shape, b.imm32(slot.offset), step);
}

Def* Parameters::find(Builder& b, const Key& key, Def* element) {
  Binding& binding = bindings_[key];
  const uint32_t size = descriptor_size(key.kind);
  const bool has_table = launch.table.size != 0;
  if (!binding.slot) {
    binding.count = std::max(binding.count, 1U);
    binding.slot = allocate(has_table ? sizeof(TableRange) : uint64_t{binding.count} * size, kWidestAccess);
    const auto literal = key.literal ? std::optional(Sampler::from_opencl(*key.literal)) : std::nullopt;
    launch.descriptors.push_back({key.point.set, key.point.binding, key.kind, binding.count, *binding.slot, literal});
  }
  const Var index(b, element);
  if (!has_table) return Var(iadd(imul(umin(index, binding.count - 1), size), binding.slot->offset)).def();
  const Var range(b, read(b, {32, 2}, b.imm32(binding.slot->offset), sizeof(TableRange)));
  return Var(iadd(imul(umin(index, range[1]), size), range[0])).def();
}

Def* Parameters::find(Builder& b, BindingPoint point, DescriptorKind kind, Def* element) {
  return find(b, Key{point, kind}, element);
}

Def* Parameters::find(Builder& b, const Variable& variable, Def* element) {
  const std::optional<Key> key = key_of(variable);
  if (!key || variable.decorations.builtin != Builtin::none) refuse("descriptor heaps");
  return find(b, *key, element);
}

Def* Parameters::read_descriptor(Builder& b, Shape shape, Def* offset, uint32_t field) {
  const uint32_t align = align_after(kWidestAccess, field);
  if (field != 0) offset = b.iadd(offset, b.imm32(field));
  if (launch.table.size == 0) return read(b, shape, offset, align);
  Def* table = read(b, launch.table, 64);
  return b.load_global_constant(shape, b.iadd(table, b.u2u(offset, 64)), {Access::can_reorder, align});
}

}  // namespace spinir::backend::ptx
