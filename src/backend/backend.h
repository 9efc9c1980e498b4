#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "spinir/nir/shader.h"
#include "spinir/util/error.h"

/// What all back ends share. Each derives its options from Options and offers, in its own namespace:
///
///   Refusal can_generate(const nir::Shader&, const Options&);
///   Output generate(const nir::Shader&, const Options&);
///
/// Neither changes the shader, so a driver translates a module once and specialises it many times, on any thread.
namespace spinir::backend {

struct Options {
  /// The name and the stage choose one entry point. Either may be left out while the choice stays plain.
  std::string_view entry_point{};
  std::optional<nir::Stage> stage{};
  /// Values for specialisation constants. An id that the shader lacks is ignored.
  std::span<const nir::SpecValue> overrides{};
  /// Whether constants without an override stay open, rather than take their defaults.
  bool keep_open = false;
  /// Whether the optimiser runs after substitution.
  bool optimize = true;
  /// Memory to work in, which saves allocations when many shaders are compiled. It is reset.
  Arena* scratch = nullptr;
};

/// Why a target cannot take an entry point, or nothing if it can.
using Refusal = std::optional<Error>;

/// For a shader that nothing will link to. An exported function would stay after all its calls are inlined.
void drop_exports(nir::Shader& shader);

/// The first steps of every back end, in this order: prunes to the entry point, substitutes the overrides, and folds
/// what depends on them, array lengths and the workgroup size too. If the options name no entry point, all stay.
void prepare(nir::Shader& shader, const Options& options);

/// The same, on a copy.
nir::ShaderPtr prepared_copy(const nir::Shader& shader, const Options& options, Memory* memory);

/// The Error that `attempt` throws. A back end that answers can_generate() by running its own checks cannot disagree
/// with itself.
template <class Attempt>
Refusal refusal_of(const Attempt& attempt) {
  try {
    attempt();
  } catch (Error& error) {
    return std::move(error);
  }
  return std::nullopt;
}

}  // namespace spinir::backend
