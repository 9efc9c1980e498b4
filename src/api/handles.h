#pragma once

#include <algorithm>
#include <cstring>

#include "spinir/nir/shader.h"
#include "spinir/walk.h"

// The handles of spinir/walk.h are the addresses of the IR's own objects.
namespace spinir::api {

template <class Handle, class Object>
struct Pairing {
  static const Object& object(const Handle* handle) { return *reinterpret_cast<const Object*>(handle); }
  static const Handle* handle(const Object* object) { return reinterpret_cast<const Handle*>(object); }
  static const Handle* const* list(const Object* const* first) { return reinterpret_cast<const Handle* const*>(first); }
};

template <class... Pairings>
struct Overloads : Pairings... {
  using Pairings::handle...;
  using Pairings::list...;
  using Pairings::object...;
};

using Ir = Overloads<Pairing<spinir_shader, nir::Shader>, Pairing<spinir_function, nir::Function>,
                     Pairing<spinir_block, nir::Block>, Pairing<spinir_instr, nir::Instr>,
                     Pairing<spinir_variable, nir::Variable>, Pairing<spinir_type, nir::Type>,
                     Pairing<spinir_constant, nir::Constant>>;

/// The IR's text ends in a NUL.
inline const char* c_text(std::string_view text) { return text.empty() ? "" : text.data(); }

/// Writes as much of `whole` as the caller has room for.
template <class Info>
bool give(Info* to, Info whole) {
  whole.size = to->size;
  std::memcpy(to, &whole, std::min(to->size, sizeof(whole)));
  return true;
}

}  // namespace spinir::api
