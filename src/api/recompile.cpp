#include "api/recompile.h"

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
  passes.run(*shader);
  return backend::spirv::generate(std::move(shader), options);
}

}  // namespace spinir::api
