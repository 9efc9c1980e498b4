#include "glsl.h"

#include <glslang/Include/glslang_c_interface.h>
#include <glslang/Public/resource_limits_c.h>

#include <memory>
#include <stdexcept>

namespace spinir::test {

std::vector<uint32_t> compile_glsl(const std::string& source) {
  [[maybe_unused]] static const int kIsStarted = glslang_initialize_process();
  const std::string text = "#version 460\n#line 1\n" + source;
  const glslang_input_t input{.language = GLSLANG_SOURCE_GLSL,
                              .stage = GLSLANG_STAGE_COMPUTE,
                              .client = GLSLANG_CLIENT_VULKAN,
                              .client_version = GLSLANG_TARGET_VULKAN_1_3,
                              .target_language = GLSLANG_TARGET_SPV,
                              .target_language_version = GLSLANG_TARGET_SPV_1_6,
                              .code = text.c_str(),
                              .default_version = 460,
                              .resource = glslang_default_resource()};
  const std::shared_ptr<glslang_shader_t> shader(glslang_shader_create(&input), glslang_shader_delete);
  if (!glslang_shader_preprocess(shader.get(), &input) || !glslang_shader_parse(shader.get(), &input))
    throw std::runtime_error(glslang_shader_get_info_log(shader.get()));
  const std::shared_ptr<glslang_program_t> program(glslang_program_create(), glslang_program_delete);
  glslang_program_add_shader(program.get(), shader.get());
  if (!glslang_program_link(program.get(), GLSLANG_MSG_SPV_RULES_BIT | GLSLANG_MSG_VULKAN_RULES_BIT))
    throw std::runtime_error(glslang_program_get_info_log(program.get()));
  glslang_program_set_source_file(program.get(), input.stage, "test.comp");
  glslang_spv_options_t options{.generate_debug_info = true, .disable_optimizer = true};
  glslang_program_SPIRV_generate_with_options(program.get(), input.stage, &options);
  const uint32_t* words = glslang_program_SPIRV_get_ptr(program.get());
  return {words, words + glslang_program_SPIRV_get_size(program.get())};
}

}  // namespace spinir::test
