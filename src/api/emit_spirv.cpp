#include "spinir/emit_spirv.h"

#include "api/arguments.h"
#include "api/context.h"
#include "api/memory.h"
#include "api/options.h"
#include "backend/spirv/spirv.h"

namespace spinir::api {
namespace {

backend::spirv::Target target_argument(const spinir_emit_spirv_options& given) {
  backend::spirv::Target target;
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

std::vector<uint32_t> emit(const spinir_shader* shader, const spinir_emit_spirv_options* given, Memory* memory) {
  const auto known = options_argument(given);
  check_flags(known.flags, SPINIR_EMIT_KEEP_OPEN | SPINIR_EMIT_NO_OPTIMIZE | SPINIR_EMIT_DEBUG_INFO);
  check_flags(known.reserved, 0);
  const auto values = specialization_argument(known.specializations, known.num_specializations, memory);
  backend::spirv::Options options;
  if (known.entry_point) options.entry_point = known.entry_point;
  options.stage = stage_argument(known.stage);
  options.overrides = values;
  options.keep_open = (known.flags & SPINIR_EMIT_KEEP_OPEN) != 0;
  options.optimize = (known.flags & SPINIR_EMIT_NO_OPTIMIZE) == 0;
  options.debug_info = (known.flags & SPINIR_EMIT_DEBUG_INFO) != 0;
  options.target = target_argument(known);
  return backend::spirv::generate(shader_argument(shader), options);
}

}  // namespace
}  // namespace spinir::api

using namespace spinir::api;

spinir_result spinir_shader_emit_spirv(spinir_context* context, const spinir_shader* shader,
                                       const spinir_emit_spirv_options* options, spinir_blob** words) {
  return guard(context, [&] {
    spinir_blob*& result = output_argument(words);
    const std::vector<uint32_t> module = emit(shader, options, context->memory());
    result = make_blob(context->memory(), module.data(), module.size() * sizeof(uint32_t));
  });
}

spinir_result spinir_shader_can_emit_spirv(spinir_context* context, const spinir_shader* shader,
                                           const spinir_emit_spirv_options* options) {
  return guard(context, [&] { emit(shader, options, context->memory()); });
}
