#include "spinir/emit_spirv.h"

#include "api/arguments.h"
#include "api/context.h"
#include "api/memory.h"
#include "api/options.h"
#include "api/recompile.h"
#include "spinir/nir/clone.h"

namespace spinir::api {
namespace {

using backend::spirv::Target;

Target target_argument(const spinir_emit_spirv_options& given, Target target) {
  if (given.version != 0) target.version = given.version;
  target.exhaustive = given.capabilities != nullptr;
  for (const uint32_t capability : array_argument(given.capabilities, given.num_capabilities, "capabilities"))
    target.add_capability(capability);
  for (const char* extension : array_argument(given.extensions, given.num_extensions, "extensions")) {
    require_argument(extension, "the name of an extension is null");
    target.add_extension(extension);
  }
  return target;
}

/// A caller's options, checked and in the back end's terms.
struct EmitOptions : backend::spirv::Options {
  EmitOptions(Context& context, const spinir_emit_spirv_options* given, Target start) : values(context.memory()) {
    const auto known = options_argument(given);
    check_flags(known.flags, SPINIR_EMIT_KEEP_OPEN | SPINIR_EMIT_NO_OPTIMIZE | SPINIR_EMIT_DEBUG_INFO);
    check_flags(known.reserved, 0);
    if (known.entry_point) entry_point = known.entry_point;
    stage = stage_argument(known.stage);
    overrides = values = specialization_argument(known.specializations, known.num_specializations, context.memory());
    keep_open = (known.flags & SPINIR_EMIT_KEEP_OPEN) != 0;
    optimize = (known.flags & SPINIR_EMIT_NO_OPTIMIZE) == 0;
    debug_info = (known.flags & SPINIR_EMIT_DEBUG_INFO) != 0;
    scratch = &context.vtn.scratch;
    target = target_argument(known, std::move(start));
  }

  Vector<nir::SpecValue> values;
};

// The copy takes this context's memory, since other threads may be using the shader's.
std::vector<uint32_t> emit(Context& context, const spinir_shader* shader, const spinir_emit_spirv_options* given) {
  const EmitOptions options(context, given, {});
  nir::ShaderPtr copy = nir::clone(shader_argument(shader), context.memory());
  if (backend::spirv::has_kernels(*copy)) context.libclc.link(*copy);
  return backend::spirv::generate(std::move(copy), options);
}

spinir_blob* blob_of(const Context& context, std::span<const uint32_t> words) {
  return make_blob(context.memory(), words.data(), words.size_bytes());
}

}  // namespace
}  // namespace spinir::api

using namespace spinir::api;

spinir_result spinir_shader_emit_spirv(spinir_context* context, const spinir_shader* shader,
                                       const spinir_emit_spirv_options* options, spinir_blob** words) {
  return guard(context, [&] {
    spinir_blob*& result = output_argument(words);
    result = blob_of(*context, emit(*context, shader, options));
  });
}

spinir_result spinir_shader_can_emit_spirv(spinir_context* context, const spinir_shader* shader,
                                           const spinir_emit_spirv_options* options) {
  return guard(context, [&] { emit(*context, shader, options); });
}

spinir_result spinir_recompile(spinir_context* context, const uint32_t* words, size_t num_words, const char* passes,
                               const spinir_emit_spirv_options* options, spinir_blob** output) {
  return guard(context, [&] {
    spinir_blob*& result = output_argument(output);
    const std::span<const uint32_t> input = array_argument(words, num_words, "words");
    const EmitOptions chosen(*context, options, Target::of_module(input));
    spinir::nir::PassQueue queue = context->make_queue();
    if (passes) queue.add_named(passes);
    result = blob_of(*context, recompile(*context, input, queue, chosen));
  });
}
