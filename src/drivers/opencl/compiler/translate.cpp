#include <mutex>

#include "drivers/opencl/compiler/clspv.h"
#include "drivers/opencl/compiler/describe.h"
#include "vtn/libclc.h"

namespace spinir::clc {
namespace {

// One copy serves every thread, since reading it costs more than most programs do.
void link_libclc(nir::Shader& shader) {
  struct Shared {
    std::mutex mutex;
    vtn::Context context;
    vtn::Libclc libclc{context};
  };
  // Never destroyed, as an application's thread may still be building at exit.
  static Shared& shared = *new Shared;
  const std::lock_guard lock(shared.mutex);
  shared.libclc.link(shader);
}

void refuse_imports(const nir::Shader& shader) {
  for (const nir::Function* function : shader.functions) {
    if (!function->has_body()) fail(ErrorCode::not_found, "nothing defines the function ", function->name);
  }
  for (const nir::Variable* variable : shader.variables) {
    if (variable->linkage == nir::Linkage::import_ && variable->mode != nir::Mode::system)
      fail(ErrorCode::not_found, "nothing defines the variable ", variable->name);
  }
}

}  // namespace

Translation translate(const Language& language, const Binary& executable) {
  const Index index(executable.words);
  if (auto reflection = spv::clspv::read_reflection(executable.words))
    return translate_clspv(index.module, std::move(*reflection), language.source_lines);
  const Facts facts(index.module);
  spv::CapabilitySet capabilities;
  for (const spv::Capability capability : language.spirv_capabilities) capabilities.insert_with_implied(capability);

  vtn::Options options;
  options.capabilities = &capabilities;
  options.extent = index.module.entry_points.empty() ? vtn::Extent::library : vtn::Extent::all_entry_points;
  options.keep_names = true;
  options.debug_info = language.source_lines;
  options.float_controls.denorm_flush_to_zero = facts.flush_denormals ? 32 : 0;
  vtn::Context context;
  nir::ShaderPtr shader = vtn::translate(context, index.module, options);
  link_libclc(*shader);
  refuse_imports(*shader);
  Description description = describe(index.module, facts, *shader);
  return {std::move(description), std::move(shader)};
}

std::string log_line(const Error& error) {
  const std::string place = error.line != 0     ? concat(error.file, ":", error.line, ":", error.column, ": ")
                            : error.word_offset ? concat("SPIR-V word ", *error.word_offset, ": ")
                                                : "";
  return concat(place, "error: ", error.message, error.message.ends_with('\n') ? "" : "\n");
}

}  // namespace spinir::clc
