#include "tools/spinir-bench/ours.h"

#include <cstdio>

#include "api/options.h"
#include "tools/spinir-bench/handles.h"

namespace spinir::bench {
namespace {

using Shader = Handle<spinir_shader>;

/// A driver's thread: one context, and the options of one job.
class Compiler {
 public:
  explicit Compiler(const Job& job) : job_(job) {
    options_.size = sizeof(options_);
    options_.entry_point = job.entry;
    options_.stage = api::api_stage(job.stage);
  }

  Shader translate() {
    spinir_shader* shader = nullptr;
    result_ = spinir_translate(context_.get(), job_.words.data(), job_.words.size(), &options_, &shader);
    return Shader(shader);
  }

  // These pass a shader on, or null once a step has failed.

  Shader optimize(Shader shader) {
    spinir_optimize_options options{};
    options.size = sizeof(options);
    options.flags = SPINIR_OPTIMIZE_INLINE_ALL;
    if (shader) result_ = spinir_shader_optimize(context_.get(), shader.get(), &options);
    return result_ == SPINIR_SUCCESS ? std::move(shader) : nullptr;
  }

  /// Spells out what Mesa has no single operation for. Nothing is optimised afterwards, since that would not be timed.
  Shader lower(Shader shader) {
    const char* passes = "lower_variable_initializers,lower_control_flow";
    if (shader) result_ = spinir_shader_run_passes(context_.get(), shader.get(), passes);
    return result_ == SPINIR_SUCCESS ? std::move(shader) : nullptr;
  }

  Shader validate(Shader shader) {
    if (shader && spinir_shader_validate(context_.get(), shader.get()) != SPINIR_SUCCESS)
      result_ = SPINIR_ERROR_INTERNAL;
    return result_ == SPINIR_SUCCESS ? std::move(shader) : nullptr;
  }

  /// Every step, each followed by the validator.
  Shader check() { return validate(lower(validate(optimize(validate(translate()))))); }

  /// Has a back end write the shader, optimised and not. Says whether it did so or refused, without blaming itself.
  template <class Options>
  bool tries(spinir_result (*can_emit)(spinir_context*, const spinir_shader*, const Options*), const Shader& shader,
             uint32_t no_optimize) {
    Options options{};
    options.size = sizeof(options);
    return std::ranges::all_of(std::array{0U, no_optimize}, [&](uint32_t flags) {
      options.flags = flags;
      result_ = can_emit(context_.get(), shader.get(), &options);
      return result_ != SPINIR_ERROR_INTERNAL;
    });
  }

  std::string print(const Shader& shader) {
    spinir_blob* text = nullptr;
    if (spinir_shader_print(context_.get(), shader.get(), &text) != SPINIR_SUCCESS) throw std::bad_alloc();
    return Handle<spinir_blob>(text)->data;
  }

  /// Explains the last failure.
  Result failure() const {
    const spinir_message& error = *spinir_context_error(context_.get());
    const std::string place = error.word_offset != SPINIR_NO_OFFSET ? concat("word ", error.word_offset, ": ") : "";
    std::fprintf(stderr, "%s: %s%s\n", job_.label, place.c_str(), error.text);
    return {.status = result_ == SPINIR_ERROR_INTERNAL ? Status::crashed : Status::rejected};
  }

 private:
  const Job& job_;
  spinir_translate_options options_{};
  Handle<spinir_context> context_ = make_context();
  spinir_result result_ = SPINIR_SUCCESS;
};

}  // namespace

Result check_ours(const Job& job) {
  Compiler compiler(job);
  if (!compiler.check()) return compiler.failure();
  const Shader shader = compiler.translate();
  const bool is_sound = compiler.tries(spinir_shader_can_emit_spirv, shader, SPINIR_EMIT_NO_OPTIMIZE) &&
                        compiler.tries(spinir_shader_can_emit_ptx, shader, SPINIR_PTX_NO_OPTIMIZE);
  return is_sound ? Result{.status = Status::ok} : compiler.failure();
}

Result measure_ours(const Job& job) {
  Compiler compiler(job);
  const Shader lowered = compiler.check();
  if (!lowered) return compiler.failure();

  Result result{.status = Status::ok};
  result.figures[kTranslateNs] = fastest_ns([&] { compiler.translate(); });
  result.figures[kOptimizeNs] = fastest_ns([&] { compiler.optimize(compiler.translate()); });
  result.figures[kPeakBytes] = peak_bytes([&] {
    Compiler fresh(job);
    fresh.optimize(fresh.translate());
  });
  result.figures[kOperations] = count_operations(compiler.print(lowered));
  return result;
}

}  // namespace spinir::bench
