#include <algorithm>
#include <cstdio>
#include <cstdlib>

#include "api/context.h"
#include "pipe/clspv/shader.h"
#include "pipe/loader.h"
#include "spinir/nir/clone.h"
#include "spinir/nir/pass_queue.h"
#include "spinir/nir/specialize.h"
#include "spinir/nir/text.h"
#include "tools/common/entry_points.h"
#include "tools/common/files.h"
#include "tools/common/module_file.h"
#include "tools/common/values.h"
#include "tools/spinir-run/data.h"
#include "tools/spinir-run/graph.h"
#include "tools/spinir-run/grid.h"
#include "tools/spinir-run/wrapped.h"

namespace spinir::run {
namespace {

std::string describe_devices() {
  std::string text;
  std::map<std::string, unsigned> counts;
  for (const pipe::DeviceEntry& device : pipe::list_devices()) {
    const pipe::DeviceInfo& info = device.info;
    text += concat(info.driver, ":", counts[info.driver]++, "  ", info.name);
    for (const std::string& detail : {info.pci_address, info.render_node, info.kernel_driver})
      text += detail.empty() ? "" : "  " + detail;
    text += '\n';
  }
  return text;
}

/// The entry point to run, or all those of a work graph.
struct Program {
  /// Null unless it is a kernel from clspv.
  const spv::clspv::Kernel* kernel() const {
    return reflection ? reflection->kernel(shader->entry_point().name) : nullptr;
  }
  std::optional<pipe::clspv::GridRules> grid_rules() const {
    if (!reflection || !kernel()) return std::nullopt;
    return pipe::clspv::GridRules(*shader, shader->entry_point(), *reflection, *kernel());
  }
  std::vector<Slot> slots(const Arguments& arguments) const {
    if (is_graph) return list_graph_slots(*shader, arguments);
    if (wrapping) return Wrapped(*wrapping, *shader).slots();
    const spv::clspv::Kernel* reflected = kernel();
    return reflected ? list_slots(*shader, *reflected) : list_slots(*shader);
  }

  nir::ShaderPtr shader;
  std::optional<spv::clspv::Reflection> reflection{};
  bool is_graph = false;
  std::optional<nir::wrap::Context> wrapping{};
};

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

Program load(api::Context& context, const Arguments& arguments, tools::ModuleFile& file, std::string_view bytes) {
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

/// Runs a launch between its uploads and its downloads.
void execute(const Arguments& arguments, pipe::Device& device, std::vector<pipe::Command> uploads, pipe::Launch launch,
             std::vector<pipe::Command> downloads) {
  launch.print = [](std::string_view text) { std::fwrite(text.data(), 1, text.size(), stdout); };
  const auto start = std::make_shared<uint64_t>();
  const auto end = std::make_shared<uint64_t>();
  pipe::Batch batch{.commands = std::move(uploads)};
  batch.commands.insert(batch.commands.end(), {pipe::Timestamp{start}, std::move(launch), pipe::Timestamp{end}});
  std::ranges::move(downloads, std::back_inserter(batch.commands));
  const std::unique_ptr<pipe::Queue> queue = device.create_queue();
  queue->submit(std::move(batch));
  queue->finish();
  if (arguments.time) std::fprintf(stderr, "launch: %.3f ms\n", static_cast<double>(*end - *start) / 1e6);
}

std::shared_ptr<pipe::Shader> create_shader(const Arguments& arguments, pipe::Device& device,
                                            const nir::PassQueue& passes, const Program& program) {
  // The slots keep pointing at the types of a shader that the device cannot change.
  nir::ShaderPtr shader = nir::clone(*program.shader);
  passes.run(*shader);
  if (program.reflection && program.kernel())
    return pipe::clspv::create_shader(device, std::move(shader), *program.reflection, arguments.options);
  return device.create_shader(std::move(shader), arguments.options);
}

void launch(const Arguments& arguments, const nir::PassQueue& passes, const Program& program,
            const tools::ModuleFile& file) {
  const std::unique_ptr<pipe::Device> device = pipe::open_device(arguments.device);
  require(device->info().checks || !(arguments.options.check_races || arguments.options.check_uninit), "the device ",
          arguments.device, " cannot --check");
  std::optional<Wrapped> wrapped;
  if (program.wrapping) wrapped.emplace(*program.wrapping, *program.shader);
  Data data(arguments, program.slots(arguments), [&](Data& given) {
    if (wrapped) wrapped->complete(arguments, given);
  });
  for (const Slot& slot : data.unused())
    std::fputs(
        file.describe(Error(ErrorCode::invalid, concat("the entry point does not use ", slot)), "warning").c_str(),
        stderr);
  const Grid grid = wrapped || program.is_graph
                        ? Grid()
                        : choose_grid(arguments, program.shader->entry_point(), program.grid_rules());

  pipe::Launch command{.shader = program.is_graph ? nullptr : create_shader(arguments, *device, passes, program),
                       .grid = grid};
  std::vector<pipe::Command> uploads = wrapped ? wrapped->upload(*device, command) : data.upload(*device, command);
  if (program.is_graph) bind_graph(command, *device, *program.shader, passes, arguments);
  execute(arguments, *device, std::move(uploads), std::move(command), wrapped ? wrapped->download() : data.download());
  if (wrapped) wrapped->give_back(data);
  tools::write_file("-", data.report());
}

/// Explains a failure on standard error.
bool run(const Arguments& arguments, std::string_view bytes) {
  tools::ModuleFile file{arguments.input};
  api::Context context(std::pmr::new_delete_resource(), tools::logging_to(file));
  nir::PassQueue passes = context.make_queue();
  passes.add_named(arguments.passes);
  passes.validates = true;
  try {
    const Program program = load(context, arguments, file, bytes);
    if (!arguments.list_slots) {
      launch(arguments, passes, program, file);
      return true;
    }
    for (const Slot& slot : program.slots(arguments)) tools::write_file("-", describe(slot) + "\n");
    return true;
  } catch (const Error& error) {
    std::fflush(stdout);
    std::fputs(file.describe(error).c_str(), stderr);
    return false;
  }
}

}  // namespace
}  // namespace spinir::run

int main(int argc, char** argv) {
  using namespace spinir;
  try {
    const run::Arguments arguments = run::parse_arguments(argc, argv);
    if (!arguments.list_devices)
      return run::run(arguments, tools::read_file(arguments.input)) ? EXIT_SUCCESS : EXIT_FAILURE;
    tools::write_file("-", run::describe_devices());
    return EXIT_SUCCESS;
  } catch (const std::bad_alloc&) {
    std::fputs("spinir-run: error: out of memory\n", stderr);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "spinir-run: error: %s\n", error.what());
  }
  return EXIT_FAILURE;
}
