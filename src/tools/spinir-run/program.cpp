#include "tools/spinir-run/program.h"

#include "pipe/clspv/shader.h"
#include "spinir/nir/clone.h"
#include "spinir/nir/specialize.h"
#include "spinir/nir/text.h"
#include "tools/common/entry_points.h"
#include "tools/common/values.h"
#include "tools/spinir-run/graph.h"
#include "tools/spinir-run/wrapped.h"

namespace spinir::run {
namespace {

Program parse_nir(const Arguments& arguments, std::string_view text) {
  nir::ShaderPtr shader = nir::parse(text);
  const bool is_graph = !arguments.wrap && nir::graph::has_nodes(*shader);
  if (!arguments.wrap && !is_graph) nir::prune(*shader, nir::find_entry_point(*shader, arguments.entry));
  const std::vector<nir::SpecValue> values = tools::parse_specialization(arguments.spec, *shader);
  nir::specialize(*shader, {.values = values});
  return {.shader = std::move(shader), .is_graph = is_graph};
}

Program translate(api::Context& context, const Arguments& arguments, const tools::ModuleFile& file) {
  Arena arena(std::pmr::new_delete_resource());
  arena.set_limit(vtn::memory_limit(file.words.size()));
  const spv::Module module(file.words, arena, true);
  vtn::Options options;
  const bool is_graph = !arguments.wrap && tools::declares_nodes(module);
  if (!is_graph) options.entry_point = arguments.entry;
  if (is_graph) options.extent = vtn::Extent::all_entry_points;
  if (arguments.wrap) options.extent = vtn::Extent::library;
  options.keep_names = true;
  options.debug_info = true;
  tools::check_entry_point_choice(module, options);
  const std::vector<nir::SpecValue> values = tools::parse_specialization(arguments.spec, module);
  options.specialization = values;
  std::optional<spv::clspv::Reflection> reflection = spv::clspv::read_reflection(file.words);
  options.open_spec_constants = reflection.has_value();
  return {context.translate(file.words, options), std::move(reflection), is_graph};
}

}  // namespace

const spv::clspv::Kernel* Program::kernel() const {
  return reflection ? reflection->kernel(shader->entry_point().name) : nullptr;
}

std::optional<pipe::clspv::GridRules> Program::grid_rules() const {
  if (!reflection || !kernel()) return std::nullopt;
  return pipe::clspv::GridRules(*shader, shader->entry_point(), *reflection, *kernel());
}

std::vector<Slot> Program::slots(const Arguments& arguments) const {
  if (is_graph) return list_graph_slots(*shader, arguments);
  if (wrapping) return Wrapped(*wrapping, *shader).slots();
  const spv::clspv::Kernel* reflected = kernel();
  return reflected ? list_slots(*shader, *reflected) : list_slots(*shader);
}

std::shared_ptr<pipe::Shader> Program::create_shader(pipe::Device& device, const nir::PassQueue& passes,
                                                     const pipe::ShaderOptions& options) const {
  // The slots keep pointing at the types of a shader that the device cannot change.
  nir::ShaderPtr copy = nir::clone(*shader);
  passes.run(*copy);
  if (reflection && kernel()) return pipe::clspv::create_shader(device, std::move(copy), *reflection, options);
  return device.create_shader(std::move(copy), options);
}

Program load_program(api::Context& context, const Arguments& arguments, tools::ModuleFile& file,
                     std::string_view bytes) {
  const bool is_nir = tools::is_nir_text(bytes);
  if (!is_nir) file.decode(bytes);
  Program program = is_nir ? parse_nir(arguments, bytes) : translate(context, arguments, file);
  if (program.is_graph) return program;
  require(arguments.nodes.names.empty() && arguments.nodes.indices.empty() && !arguments.scratch && !arguments.trace,
          "--node, --node-index, --scratch and --trace need a work graph");
  context.libclc.link(*program.shader);
  if (arguments.wrap) {
    nir::wrap::Context& wrapping = program.wrapping.emplace(*arguments.wrap);
    require(wrapping.kernels.size() == 1, "spinir-run wraps one function");
    nir::PassQueue passes = context.make_queue();
    nir::wrap::add_passes(passes, wrapping);
    passes.run(*program.shader);
  }
  const nir::Stage stage = program.shader->entry_point().stage;
  if (stage != nir::Stage::compute && stage != nir::Stage::kernel)
    fail(ErrorCode::unsupported, "spinir-run runs compute shaders and kernels, not the ", stage, " stage");
  return program;
}

}  // namespace spinir::run
