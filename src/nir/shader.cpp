#include "spinir/nir/shader.h"

#include <algorithm>

#include "spinir/util/error.h"

namespace spinir::nir {

bool switches_on_sample_shading(const Variable& variable) {
  if (variable.mode != Mode::shader_in && variable.mode != Mode::system) return false;
  const Builtin builtin = variable.decorations.builtin;
  const auto is_per_sample = [](const Decorations* of) { return has(of->qualifiers, Qualifier::sample); };
  return builtin == Builtin::sample_id || builtin == Builtin::sample_position ||
         builtin == Builtin::bary_coord_smooth_sample || builtin == Builtin::bary_coord_no_persp_sample ||
         is_per_sample(&variable.decorations) ||
         std::ranges::any_of(variable.type->without_arrays()->members, is_per_sample, &Member::decorations);
}

const ModeSetting* EntryPoint::find(ExecutionMode mode) const {
  const auto found = std::ranges::find(modes, mode, &ModeSetting::mode);
  return found == modes.end() ? nullptr : &*found;
}

std::optional<std::array<uint32_t, 3>> EntryPoint::workgroup_size() const {
  const ModeSetting* setting = find(ExecutionMode::local_size);
  if (!setting) return std::nullopt;
  std::array<uint32_t, 3> size{};
  std::ranges::transform(setting->operands, size.begin(), &Constant::value);
  return size;
}

ShaderPtr Shader::create(Memory* memory, size_t expected_bytes) {
  return ShaderPtr(new (memory->allocate(sizeof(Shader), alignof(Shader))) Shader(memory, expected_bytes));
}

void ShaderDeleter::operator()(Shader* shader) const {
  Memory* memory = shader->memory();
  shader->~Shader();
  memory->deallocate(shader, sizeof(Shader), alignof(Shader));
}

EntryPoint& Shader::entry_point() const {
  if (entry_points.size() != 1)
    fail(ErrorCode::not_found, "one entry point is needed, but the shader has ", entry_points.size());
  return *entry_points[0];
}

Variable* Shader::create_variable(Mode mode, const Type* type, std::string_view name) {
  auto* variable = arena.make<Variable>();
  variable->type = type;
  variable->mode = mode;
  variable->index = num_variables++;
  variable->name = arena.copy(name);
  return variable;
}

Variable* Shader::add_variable(Mode mode, const Type* type, std::string_view name) {
  return variables.emplace_back(create_variable(mode, type, name));
}

Function* Shader::add_function(std::string_view name, std::span<const Param> params, const Type* returns) {
  auto* function = arena.make<Function>(*this, arena);
  function->name = arena.copy(name);
  function->params = arena.copy(params);
  function->return_type = returns;
  function->index = num_functions++;
  return functions.emplace_back(function);
}

EntryPoint* Shader::add_entry_point(std::string_view name, Stage stage, Function* function) {
  auto* entry = arena.make<EntryPoint>(arena);
  entry->name = arena.copy(name);
  entry->stage = stage;
  entry->function = function;
  return entry_points.emplace_back(entry);
}

const Constant* Shader::add_constant(const Constant& sketch) {
  auto* constant = arena.make<Constant>(sketch);
  constant->elements = arena.copy(sketch.elements);
  constant->text = arena.copy(sketch.text);
  if (constant->is_open()) open_constants.push_back(constant);
  return constant;
}

const Constant* Shader::scalar_constant(BaseType base, uint64_t bits) {
  return arena.make<Constant>(
      Constant{.type = scalar_type(base), .value = bits & bit_mask(bit_size(base)), .text = ""});
}

}  // namespace spinir::nir
