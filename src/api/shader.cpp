#include "spinir/shader.h"

#include "api/arguments.h"
#include "api/context.h"
#include "api/memory.h"
#include "api/options.h"
#include "spinir/nir/binary.h"
#include "spinir/nir/clone.h"
#include "spinir/nir/dot.h"
#include "spinir/nir/reflect.h"
#include "spinir/nir/text.h"
#include "spinir/nir/validate.h"

using namespace spinir;
using namespace spinir::api;

namespace {

template <class Write>
spinir_result give_text(spinir_context* context, spinir_blob** blob, const Write& write) {
  return guard(context, [&] {
    spinir_blob*& result = output_argument(blob);
    const std::string text = write();
    result = make_blob(context->memory(), text.data(), text.size());
  });
}

}  // namespace

void spinir_shader_destroy(spinir_shader* shader) {
  const nir::ShaderPtr owned(reinterpret_cast<nir::Shader*>(shader));
}

spinir_result spinir_shader_clone(spinir_context* context, const spinir_shader* shader, spinir_shader** copy) {
  return guard(context, [&] {
    spinir_shader*& result = output_argument(copy);
    result = hand_over(nir::clone(shader_argument(shader), context->memory()));
  });
}

spinir_result spinir_shader_validate(spinir_context* context, spinir_shader* shader) {
  return guard(context, [&] { nir::validate(shader_argument(shader)); });
}

spinir_result spinir_shader_print(spinir_context* context, const spinir_shader* shader, spinir_blob** text) {
  return give_text(context, text, [&] { return nir::print(shader_argument(shader)); });
}

spinir_result spinir_shader_print_dot(spinir_context* context, const spinir_shader* shader, spinir_blob** text) {
  return give_text(context, text, [&] { return nir::print_dot(shader_argument(shader)); });
}

spinir_result spinir_shader_reflect(spinir_context* context, const spinir_shader* shader, const char* entry_point,
                                    spinir_stage stage, spinir_blob** json) {
  return give_text(context, json, [&] {
    const nir::Shader& source = shader_argument(shader);
    return to_json(nir::reflect(source, entry_point_argument(source, entry_point, stage)));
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
