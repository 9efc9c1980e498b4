#include "spinir/shader.h"

#include "api/arguments.h"
#include "api/context.h"
#include "api/memory.h"
#include "spinir/nir/binary.h"
#include "spinir/nir/text.h"
#include "spinir/nir/validate.h"

using namespace spinir;
using namespace spinir::api;

void spinir_shader_destroy(spinir_shader* shader) {
  const nir::ShaderPtr owned(reinterpret_cast<nir::Shader*>(shader));
}

spinir_result spinir_shader_validate(spinir_context* context, spinir_shader* shader) {
  return guard(context, [&] { nir::validate(shader_argument(shader)); });
}

spinir_result spinir_shader_print(spinir_context* context, const spinir_shader* shader, spinir_blob** text) {
  return guard(context, [&] {
    spinir_blob*& result = output_argument(text);
    const std::string printed = nir::print(shader_argument(shader));
    result = make_blob(context->memory(), printed.data(), printed.size());
  });
}

spinir_result spinir_shader_parse(spinir_context* context, const char* text, size_t size, spinir_shader** shader) {
  return guard(context, [&] {
    spinir_shader*& result = output_argument(shader);
    const std::span<const char> given = array_argument(text, size, "the text");
    result = hand_over(nir::parse({given.data(), given.size()}, context->memory()));
  });
}

spinir_result spinir_shader_serialize(spinir_context* context, const spinir_shader* shader, spinir_blob** bytes) {
  return guard(context, [&] {
    spinir_blob*& result = output_argument(bytes);
    const Vector<std::byte> serialized = nir::serialize(shader_argument(shader));
    result = make_blob(context->memory(), serialized.data(), serialized.size());
  });
}

spinir_result spinir_shader_deserialize(spinir_context* context, const void* bytes, size_t size,
                                        spinir_shader** shader) {
  return guard(context, [&] {
    spinir_shader*& result = output_argument(shader);
    const auto given = array_argument(static_cast<const std::byte*>(bytes), size, "bytes");
    result = hand_over(nir::deserialize(given, context->memory()));
    if (!result) throw ApiError(SPINIR_ERROR_CACHE_MISS, "the bytes are damaged or come from another build");
  });
}
