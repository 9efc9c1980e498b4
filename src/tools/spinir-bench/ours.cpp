#include "tools/spinir-bench/ours.h"

#include <cstdio>
#include <memory>

#include "api/options.h"
#include "spinir/spinir.h"

namespace spinir::bench {
namespace {

template <class T, void (*kDestroy)(T*)>
using Handle = std::unique_ptr<T, decltype([](T* object) { kDestroy(object); })>;
using Shader = Handle<spinir_shader, spinir_shader_destroy>;

/// A driver's thread: one context, and the options of one job.
class Compiler {
 public:
  explicit Compiler(const Job& job) : job_(job) {
    options_.size = sizeof(options_);
    options_.entry_point = job.entry;
    options_.stage = api::api_stage(job.stage);
    spinir_context* context = nullptr;
    if (spinir_context_create(nullptr, &context) != SPINIR_SUCCESS) throw std::bad_alloc();
    context_.reset(context);
  }

  Shader translate() {
    spinir_shader* shader = nullptr;
    result_ = spinir_translate(context_.get(), job_.words.data(), job_.words.size(), &options_, &shader);
    return Shader(shader);
  }

  /// Null if the shader is not valid.
  Shader validate(Shader shader) {
    if (!shader || spinir_shader_validate(context_.get(), shader.get()) == SPINIR_SUCCESS) return shader;
    result_ = SPINIR_ERROR_INTERNAL;
    return nullptr;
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
  Handle<spinir_context, spinir_context_destroy> context_;
  spinir_result result_ = SPINIR_SUCCESS;
};

}  // namespace

Result check_ours(const Job& job) {
  Compiler compiler(job);
  return compiler.validate(compiler.translate()) ? Result{.status = Status::ok} : compiler.failure();
}

Result measure_ours(const Job& job) {
  Result result = check_ours(job);
  if (result.status != Status::ok) return result;
  Compiler compiler(job);
  result.figures[kTranslateNs] = fastest_ns([&] { compiler.translate(); });
  return result;
}

}  // namespace spinir::bench
