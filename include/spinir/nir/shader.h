#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string_view>

#include "spinir/nir/function.h"
#include "spinir/util/arena.h"

namespace spinir::nir {

struct ModeSetting {
  ExecutionMode mode{};
  std::array<const Constant*, 3> operands{};  ///< Null past the mode's own count.
};

struct EntryPoint {
  explicit EntryPoint(Arena& arena) : modes(&arena), interface(&arena) {}

  /// The first setting of a mode, or null. The float controls have one setting for each bit size.
  const ModeSetting* find(ExecutionMode mode) const;
  /// Empty if the launch chooses it. Open constants give their defaults.
  std::optional<std::array<uint32_t, 3>> workgroup_size() const;

  std::string_view name;
  Stage stage{};
  Function* function = nullptr;  ///< A kernel's parameters are its arguments. Other stages have none.
  Vector<ModeSetting> modes;
  /// The globals that it declares, used or not. Declaring one can matter: SampleId switches on sample shading.
  Vector<Variable*> interface;
};

class Shader;

struct ShaderDeleter {
  void operator()(Shader* shader) const;
};
using ShaderPtr = std::unique_ptr<Shader, ShaderDeleter>;

/// A whole program: types, globals, functions and entry points. A library has no entry point.
/// It owns all that it refers to and shares nothing, so different threads may work on different shaders.
class Shader {
 public:
  /// `memory` must outlive the shader.
  static ShaderPtr create(Memory* memory = std::pmr::new_delete_resource(), size_t expected_bytes = 4096);

  /// For the scratch memory of passes.
  Memory* memory() const { return arena.upstream(); }
  /// The only entry point. Throws if there are none or several.
  EntryPoint& entry_point() const;

  Variable* add_variable(Mode mode, const Type* type, std::string_view name = {});
  /// A variable in no list.
  Variable* create_variable(Mode mode, const Type* type, std::string_view name = {});
  /// A function without a body. The parameters are copied, but not their names.
  Function* add_function(std::string_view name, std::span<const Param> params = {}, const Type* returns = void_type());
  EntryPoint* add_entry_point(std::string_view name, Stage stage, Function* function);
  /// A copy of `sketch`, its element list and its text.
  const Constant* add_constant(const Constant& sketch);
  const Constant* scalar_constant(BaseType base, uint64_t bits);

  /// Removes the globals for which `is_doomed` holds, from the interfaces too.
  template <class Predicate>
  bool remove_variables(Predicate is_doomed) {
    for (EntryPoint* entry : entry_points) std::erase_if(entry->interface, is_doomed);
    return std::erase_if(variables, is_doomed) != 0;
  }

  Arena arena;
  TypeTable types{arena};
  Environment environment{};
  bool vulkan_memory_model = false;
  Vector<Variable*> variables{&arena};
  Vector<Function*> functions{&arena};
  Vector<EntryPoint*> entry_points{&arena};
  /// Every open constant, each after its operands.
  Vector<Constant*> open_constants{&arena};
  Vector<std::string_view> files{&arena};
  uint32_t num_variables = 0;
  uint32_t num_functions = 0;

 private:
  Shader(Memory* memory, size_t expected_bytes) : arena(memory, expected_bytes) {}
};

}  // namespace spinir::nir
