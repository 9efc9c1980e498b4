#pragma once

#include <tuple>
#include <type_traits>

#include "drivers/opencl/object.h"

/// Turns plain functions, which throw, into the entry points of the dispatch table. Their parameters are those of the
/// C function in order, but for these:
///
///   Object&                 takes a handle, which is checked
///   const Query&, Sync&     take the three parameters that end a query or an enqueue
///   errcode_ret             may be left out. A function that has one returns the result, or a Ref to it
namespace spinir::opencl {

/// The code for the exception that is being handled.
cl_int current_error_code() noexcept;

namespace detail {

template <class Parameter, size_t Index, class Arguments>
decltype(auto) convert(const Arguments& arguments) {
  using Plain = std::remove_cvref_t<Parameter>;
  if constexpr (!std::is_reference_v<Parameter>)
    return std::get<Index>(arguments);
  else if constexpr (requires { Plain::from(std::get<Index>(arguments)); })
    return Plain::from(std::get<Index>(arguments));
  else
    return Plain{std::get<Index>(arguments), std::get<Index + 1>(arguments), std::get<Index + 2>(arguments)};
}

/// The arguments of a constructor in braces are evaluated in order, so the first bad handle decides the error.
template <auto Function, class Result, class... Parameters>
struct Call {
  explicit Call(Result& result, Parameters... values) {
    if constexpr (std::is_void_v<decltype(Function(values...))>)
      Function(values...);
    else if constexpr (requires { Function(values...)->retain(); })
      result = Function(values...)->retain();
    else
      result = Function(values...);
  }
};

template <auto Function, class Result, class Returned, class... Parameters, class Arguments>
cl_int attempt(Returned (* /*function*/)(Parameters...), const Arguments& arguments, Result& result) noexcept {
  try {
    [&]<size_t... Index>(std::index_sequence<Index...>) {
      Call<Function, Result, Parameters...>{result, convert<Parameters, Index>(arguments)...};
    }(std::index_sequence_for<Parameters...>());
    return CL_SUCCESS;
  } catch (...) {
    return current_error_code();
  }
}

template <class... Arguments>
void set_errcode(const std::tuple<Arguments...>& arguments, cl_int code) {
  const auto last = std::get<sizeof...(Arguments) - 1>(arguments);
  if constexpr (std::is_same_v<decltype(last), cl_int* const>) {
    if (last) *last = code;
  }
}

template <auto Function, class Result, class... Arguments>
Result enter(Arguments... values) noexcept {
  const std::tuple<Arguments...> arguments(values...);
  std::conditional_t<std::is_void_v<Result>, cl_int, Result> result{};
  set_errcode(arguments, CL_SUCCESS);
  const cl_int code = attempt<Function>(Function, arguments, result);
  if (code != CL_SUCCESS) set_errcode(arguments, code);
  if constexpr (std::is_same_v<Result, cl_int>) return code;
  if constexpr (std::is_pointer_v<Result>) return result;
}

}  // namespace detail

template <auto Function, class Result, class... Arguments>
void serve(Result (*&slot)(Arguments...)) {
  slot = detail::enter<Function, Result, Arguments...>;
}

/// clRetain... and clRelease... of most types.
template <class Self>
void retain(Self& object) {
  object.retain();
}

template <class Self>
void release(Self& object) {
  object.release();
}

/// For the calls of a feature that no device has. The first argument is checked all the same.
template <class Self, cl_int Code = CL_INVALID_OPERATION>
void decline(Self& /*object*/) {
  refuse(Code);
}

// Each file that serves a family of calls fills its part of the table.
void serve_platform(cl_icd_dispatch& table);
void serve_contexts(cl_icd_dispatch& table);
void serve_queues(cl_icd_dispatch& table);
void serve_events(cl_icd_dispatch& table);
void serve_buffers(cl_icd_dispatch& table);
void serve_images(cl_icd_dispatch& table);
void serve_samplers(cl_icd_dispatch& table);
void serve_buffer_commands(cl_icd_dispatch& table);
void serve_image_commands(cl_icd_dispatch& table);
void serve_mapping(cl_icd_dispatch& table);
void serve_svm(cl_icd_dispatch& table);
void serve_programs(cl_icd_dispatch& table);
void serve_builds(cl_icd_dispatch& table);
void serve_kernels(cl_icd_dispatch& table);
void serve_kernel_queries(cl_icd_dispatch& table);
void serve_launches(cl_icd_dispatch& table);

/// Of an extension, and so in no table.
clGetKernelSuggestedLocalWorkSizeKHR_fn suggested_local_size_entry();

}  // namespace spinir::opencl
