#include "api/context.h"

#include <array>
#include <new>

#include "api/arguments.h"
#include "api/config.h"
#include "api/memory.h"

namespace spinir::api {
namespace {

spinir_result result_of(ErrorCode code) {
  switch (code) {
    case ErrorCode::invalid: return SPINIR_ERROR_INVALID;
    case ErrorCode::unsupported: return SPINIR_ERROR_UNSUPPORTED;
    case ErrorCode::limit: return SPINIR_ERROR_LIMIT;
    case ErrorCode::not_found: return SPINIR_ERROR_NOT_FOUND;
    default: return SPINIR_ERROR_INTERNAL;
  }
}

}  // namespace

spinir_result current_result() noexcept {
  try {
    throw;
  } catch (const ApiError& error) {
    return error.result;
  } catch (const Error& error) {
    return result_of(error.code);
  } catch (const std::bad_alloc&) {
    return SPINIR_ERROR_OUT_OF_MEMORY;
  } catch (...) {
    return SPINIR_ERROR_INTERNAL;
  }
}

// Nothing here allocates, since memory may be what ran out.
spinir_result Context::record_exception() noexcept {
  const spinir_result result = current_result();
  try {
    throw;
  } catch (Error& thrown) {
    const Error& error = error_.emplace(std::move(thrown));
    const uint32_t offset = error.word_offset.value_or(SPINIR_NO_OFFSET);
    failure_ = {SPINIR_LOG_ERROR, offset, error.what(), error.file.c_str(), error.line, error.column};
  } catch (...) {
    failure_ = {SPINIR_LOG_ERROR, SPINIR_NO_OFFSET, spinir_result_name(result), "", 0, 0};
  }
  // A cache miss is an answer, and no fault.
  if (result != SPINIR_ERROR_CACHE_MISS) log(*failure_);
  return result;
}

void Context::log(const spinir_message& message) const {
  debug.log(message);
  if (log_) log_(user_, &message);
}

nir::ShaderPtr Context::translate(std::span<const uint32_t> words, vtn::Options options, bool may_replace) {
  const auto write = [](void* self, vtn::LogLevel level, uint32_t word_offset, std::string_view text) {
    const std::string terminated(text);
    const spinir_log_level api_level = level == vtn::LogLevel::info ? SPINIR_LOG_INFO : SPINIR_LOG_WARNING;
    static_cast<Context*>(self)->log({api_level, word_offset, terminated.c_str(), "", 0, 0});
  };
  if (log_ || debug.logs()) options.log = {write, this};
  return debug.translate(vtn, words, options, may_replace);
}

void Context::optimize(nir::Shader& shader, nir::OptimizeOptions options) {
  if (debug.skips("optimize")) return;
  options.scratch = &vtn.scratch;
  nir::optimize(shader, options);
  debug.inspect(shader, "optimize");
}

nir::PassQueue Context::make_queue() const {
  nir::PassQueue queue;
  queue.skips = [this](std::string_view pass) { return debug.skips(pass); };
  queue.inspect = [this](nir::Shader& shader, std::string_view pass) { debug.inspect(shader, pass); };
  return queue;
}

}  // namespace spinir::api

using namespace spinir::api;

const char* spinir_version() { return SPINIR_VERSION; }

const char* spinir_result_name(spinir_result result) {
  static constexpr std::array kNames = {
      "success",        "invalid input", "unsupported",  "past a limit", "not found",
      "internal error", "out of memory", "bad argument", "cache miss",   "unknown specialisation id"};
  return result < kNames.size() ? kNames[result] : "unknown result";
}

spinir_result spinir_context_create(const spinir_context_options* options, spinir_context** context) {
  try {
    spinir_context*& result = output_argument(context);
    const auto known = options_argument(options);
    require_argument(!known.allocate == !known.deallocate, "allocate and deallocate go together");
    const MemoryHolder memory(known);
    result = make_owned<spinir_context>(memory.get(), known).release();
    return SPINIR_SUCCESS;
  } catch (...) {
    return current_result();
  }
}

void spinir_context_destroy(spinir_context* context) { const Owned<spinir_context> owned(context); }

const spinir_message* spinir_context_error(const spinir_context* context) {
  return context ? context->failure() : nullptr;
}
