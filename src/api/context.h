#pragma once

#include <optional>
#include <span>

#include "api/debug.h"
#include "spinir/context.h"
#include "spinir/nir/optimize.h"
#include "spinir/nir/pass_queue.h"
#include "vtn/libclc.h"
#include "vtn/vtn.h"

namespace spinir::api {

/// What the C API adds to vtn: the log, the environment's debugging aids, and errors as values.
class Context {
 public:
  explicit Context(Memory* memory = std::pmr::new_delete_resource(), const spinir_context_options& options = {})
      : vtn(memory),
        libclc(vtn, options.libclc_directory ? options.libclc_directory : ""),
        debug(memory),
        user_(options.user),
        log_(options.log) {}

  Memory* memory() const { return vtn.memory(); }

  /// vtn::translate(), with this context's log and what `debug` asks for.
  nir::ShaderPtr translate(std::span<const uint32_t> words, vtn::Options options, bool may_replace = true);

  /// nir::optimize(), in this context's scratch memory.
  void optimize(nir::Shader& shader, nir::OptimizeOptions options = {});
  /// An empty queue that skips and inspects as `debug` asks. It must not outlive the context.
  nir::PassQueue make_queue() const;

  /// Runs the body of a C function. What it throws becomes the result and the last error.
  template <class Body>
  spinir_result guard(const Body& body) noexcept {
    failure_.reset();
    try {
      body();
      return SPINIR_SUCCESS;
    } catch (...) {
      return record_exception();
    }
  }

  const spinir_message* failure() const { return failure_ ? &*failure_ : nullptr; }

  vtn::Context vtn;
  vtn::Libclc libclc;
  const Debug debug;

 private:
  void log(const spinir_message& message) const;
  spinir_result record_exception() noexcept;

  void* user_;
  decltype(spinir_context_options::log) log_;
  std::optional<Error> error_;  ///< Owns the strings of `failure_`.
  std::optional<spinir_message> failure_;
};

/// The result for the exception that is being handled.
spinir_result current_result() noexcept;

}  // namespace spinir::api

struct spinir_context final : spinir::api::Context {
  using Context::Context;
};

namespace spinir::api {

template <class Body>
spinir_result guard(spinir_context* context, const Body& body) noexcept {
  return context ? context->guard(body) : spinir_result{SPINIR_ERROR_ARGUMENT};
}

}  // namespace spinir::api
