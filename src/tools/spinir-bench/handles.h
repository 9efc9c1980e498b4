#pragma once

#include <memory>

#include "spinir/spinir.h"

// Owners of the C API's objects.
namespace spinir::bench {

struct Destroy {
  void operator()(spinir_context* context) const { spinir_context_destroy(context); }
  void operator()(spinir_shader* shader) const { spinir_shader_destroy(shader); }
  void operator()(spinir_blob* blob) const { spinir_blob_destroy(blob); }
};

template <class T>
using Handle = std::unique_ptr<T, Destroy>;

inline Handle<spinir_context> make_context() {
  spinir_context* context = nullptr;
  if (spinir_context_create(nullptr, &context) != SPINIR_SUCCESS) throw std::bad_alloc();
  return Handle<spinir_context>(context);
}

}  // namespace spinir::bench
