#pragma once

#include <cstddef>
#include <span>

#include "spinir/nir/shader.h"
#include "spinir/shader.h"
#include "spinir/util/error.h"

// Checks on what a C caller passes.
namespace spinir::api {

/// An error with a result that only the C API has.
struct ApiError : Error {
  ApiError(spinir_result api_result, std::string cause)
      : Error(ErrorCode::invalid, std::move(cause)), result(api_result) {}

  spinir_result result;
};

template <class... Parts>
void require_argument(bool rule, const Parts&... parts) {
  if (!rule) [[unlikely]]
    throw ApiError(SPINIR_ERROR_ARGUMENT, concat(parts...));
}

template <class T>
std::span<const T> array_argument(const T* data, size_t count, const char* name) {
  require_argument(data || count == 0, name, " is null");
  return {data, count};
}

/// The place for a function's result, set to null.
template <class T>
T*& output_argument(T** output) {
  require_argument(output, "the pointer for the result is null");
  return *output = nullptr;
}

void copy_options(void* known, size_t known_size, const void* given);

/// An option struct as this version knows it. An older caller's is extended with zeros, and a newer caller's must have
/// only zeros past the end.
template <class Options>
Options options_argument(const Options* given) {
  Options known{};
  if (given) copy_options(&known, sizeof(known), given);
  return known;
}

inline void check_flags(uint32_t flags, uint32_t known) {
  if ((flags & ~known) != 0) fail(ErrorCode::unsupported, "the options set a flag that this version of spinir lacks");
}

/// An enum that the C API numbers as `Enum` does.
template <class Enum>
Enum enum_argument(uint32_t value, Enum last, const char* name) {
  require_argument(value <= static_cast<uint32_t>(last), "the ", name, " is not one that this API defines");
  return static_cast<Enum>(value);
}

inline const nir::Shader& shader_argument(const spinir_shader* shader) {
  require_argument(shader, "the shader is null");
  return *reinterpret_cast<const nir::Shader*>(shader);
}
inline nir::Shader& shader_argument(spinir_shader* shader) {
  return const_cast<nir::Shader&>(shader_argument(static_cast<const spinir_shader*>(shader)));
}

inline spinir_shader* hand_over(nir::ShaderPtr shader) { return reinterpret_cast<spinir_shader*>(shader.release()); }

}  // namespace spinir::api
