#include "spinir/translate.h"

#include "api/arguments.h"
#include "api/context.h"
#include "api/options.h"

using namespace spinir;
using namespace spinir::api;

spinir_result spinir_translate(spinir_context* context, const uint32_t* words, size_t num_words,
                               const spinir_translate_options* options, spinir_shader** shader) {
  return guard(context, [&] {
    spinir_shader*& result = output_argument(shader);
    const TranslateOptions checked(options, context->memory());
    result =
        hand_over(context->translate(array_argument(words, num_words, "words"), checked.get(), checked.may_replace()));
  });
}

bool spinir_capability_is_supported(uint32_t capability) {
  return vtn::is_supported(static_cast<spv::Capability>(capability));
}

const char* spinir_capability_name(uint32_t capability) {
  return name_of(static_cast<spv::Capability>(capability)).data();
}
