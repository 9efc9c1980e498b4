#include <algorithm>

#include "nir/wrap/buffers.h"
#include "nir/wrap/passes.h"
#include "spinir/util/error.h"

namespace spinir::nir::wrap {
namespace {

bool is_temporary(const Type* type) {
  return type->is(TypeKind::pointer) && type->mode == Mode::function_temp && type->element;
}
bool is_by_value(const Param& param) {
  return has(param.decorations.qualifiers, Qualifier::by_value) && is_temporary(param.type);
}
bool is_pointer(const Param& param) { return param.type->is(TypeKind::pointer) && !is_by_value(param); }
bool is_coordinate(const Param& param) {
  return value_type(param)->is(TypeKind::scalar) && is_integer(value_type(param)->base);
}

bool points_to_temporary(const Param& param) { return is_pointer(param) && is_temporary(param.type); }

void check_style(const Function& function, std::span<const Param> params) {
  // GLSL passes every argument through a temporary.
  const bool takes_temporaries =
      function.shader.environment != Environment::opencl && !function.return_type->is(TypeKind::void_);
  for (const Param& param : params) {
    if (!is_pointer(param) || (takes_temporaries && points_to_temporary(param))) continue;
    fail(ErrorCode::unsupported, "'", function.name, "' is an old pointer-style kernel: its parameter ",
         param.name.empty() ? concat(&param - params.data()) : concat("'", param.name, "'"),
         " is a pointer. Take the inputs by value and return the output");
  }
}

/// The last parameters, as far as they are integers called x, y and z in this order.
std::string named_coordinates(std::span<const Param> params) {
  std::string letters;
  for (const char letter : {'z', 'y', 'x'}) {
    if (params.empty() || params.back().name != std::string_view(&letter, 1)) continue;
    if (!is_coordinate(params.back())) break;
    letters.insert(letters.begin(), letter);
    params = params.first(params.size() - 1);
  }
  return letters;
}

void read_signature(const Function& function, Kernel& kernel, Storage& storage) {
  std::span<const Param> params = function.params;
  if (returns_by_pointer(function)) {
    kernel.output = storage.element("out", value_type(params[0]));
    params = params.subspan(1);
  } else if (!function.return_type->is(TypeKind::void_)) {
    kernel.output = storage.element("out", function.return_type);
  }
  check_style(function, params);

  const std::string letters = kernel.coordinates.value_or(named_coordinates(params));
  require(letters.size() <= params.size(), "'", kernel.name, "' has too few parameters for the coordinates ", letters);
  for (const Param& param : params.last(letters.size()))
    require(is_coordinate(param), "a coordinate of '", kernel.name, "' is a ", param.type, ", not an integer");
  for (const Param& param : params.first(params.size() - letters.size())) {
    require_expandable(value_type(param));
    kernel.inputs.push_back(storage.element(param.name, value_type(param)));
  }
  if (returns_by_pointer(function)) require_expandable(value_type(function.params[0]));
  kernel.coordinates = letters;
  // Every Vulkan device has workgroups of 128. Neighbours in y tend to read the same memory.
  kernel.workgroup_size = letters.find('y') != std::string::npos ? std::array{32U, 4U, 1U} : std::array{128U, 1U, 1U};
}

}  // namespace

Function& function_of(const Shader& shader, const Kernel& kernel) {
  std::string known;
  for (Function* function : shader.functions) {
    if (!function->has_body() || function->linkage == Linkage::internal) continue;
    if (function->name == kernel.name) return *function;
    known += concat(known.empty() ? "; it has " : ", ", function->name);
  }
  fail(ErrorCode::not_found, "the library exports no function '", kernel.name, "'", known);
}

bool returns_by_pointer(const Function& function) {
  const std::span<const Param> params = function.params;
  return function.return_type->is(TypeKind::void_) && !params.empty() && points_to_temporary(params[0]) &&
         !params[0].type->element->is_leaf() && !has(params[0].decorations.access, Access::readonly);
}

const Type* value_type(const Param& param) {
  return param.type->is(TypeKind::pointer) ? param.type->element : param.type;
}

bool read_signatures(Shader& shader, Context& context) {
  Arena scratch(shader.memory());
  Storage storage(shader, scratch);
  for (Kernel& kernel : context.kernels) read_signature(function_of(shader, kernel), kernel, storage);
  return false;
}

}  // namespace spinir::nir::wrap
