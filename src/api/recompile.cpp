#include "api/recompile.h"

#include "spirv/clspv.h"

namespace spinir::api {

std::vector<uint32_t> recompile(Context& context, std::span<const uint32_t> words, const nir::PassQueue& passes,
                                const backend::spirv::Options& options) {
  const spv::CapabilitySet capabilities = options.target.for_translation();
  nir::ShaderPtr shader = context.translate(
      words, {.capabilities = &capabilities,
              .extent = options.entry_point.empty() && !options.stage ? vtn::Extent::all_entry_points
                                                                      : vtn::Extent::entry_point,
              .entry_point = options.entry_point.empty() ? std::nullopt : std::optional(options.entry_point),
              .stage = options.stage,
              .specialization = options.overrides,
              .open_spec_constants = options.keep_open,
              .keep_names = options.debug_info,
              .debug_info = options.debug_info,
              .debug_break = true});
  if (backend::spirv::has_kernels(*shader)) context.libclc.link(*shader);
  passes.run(*shader);
  std::vector<uint32_t> output = backend::spirv::generate(std::move(shader), options);
  const backend::spirv::Target& target = options.target;
  const bool is_taken = !target.exhaustive || target.version >= backend::spirv::spirv_version(6) ||
                        target.lists_extension("SPV_KHR_non_semantic_info");
  // Reflection speaks of specialisation constants, so it is true only while they are open.
  if (options.keep_open && is_taken) spv::clspv::carry_reflection(words, output);
  return output;
}

}  // namespace spinir::api
