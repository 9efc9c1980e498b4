#include <algorithm>
#include <cstdio>
#include <cstdlib>

#include "pipe/loader.h"
#include "tools/common/files.h"
#include "tools/spinir-run/data.h"
#include "tools/spinir-run/graph.h"
#include "tools/spinir-run/grid.h"
#include "tools/spinir-run/program.h"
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

  pipe::Launch command{.shader = program.is_graph ? nullptr : program.create_shader(*device, passes, arguments.options),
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
    const Program program = load_program(context, arguments, file, bytes);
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
