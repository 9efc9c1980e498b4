#pragma once

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <dlfcn.h>

#include <array>
#include <memory>

#include "spinir/util/error.h"

/// A function of the OpenCL loader, which is opened at run time.
#define CL(name) reinterpret_cast<decltype(&cl##name)>(dlsym(spinir::test::opencl::loader(), "cl" #name))

namespace spinir::test::opencl {

/// Null if there is none.
inline void* loader() {
  static void* const kLoader = dlopen("libOpenCL.so.1", RTLD_NOW);
  return kLoader;
}

inline void check(cl_int status) { require(status == CL_SUCCESS, "OpenCL fails with ", status); }

template <class Handle>
using Owned = std::shared_ptr<std::remove_pointer_t<Handle>>;

/// Calls a function whose last parameter receives the status.
template <class Handle, class Create, class... Arguments>
Owned<Handle> make(Create create, cl_int (*release)(Handle), Arguments... arguments) {
  cl_int status = CL_SUCCESS;
  const Handle handle = create(arguments..., &status);
  check(status);
  return {handle, release};
}

template <class Query, class... Arguments>
std::string text_of(Query query, Arguments... arguments) {
  std::array<char, 1 << 14> text{};
  query(arguments..., text.size() - 1, text.data(), nullptr);
  return text.data();
}

}  // namespace spinir::test::opencl
