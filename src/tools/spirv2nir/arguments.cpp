#include "tools/spirv2nir/arguments.h"

#include <algorithm>
#include <filesystem>

#include "spinir/nir/pass_queue.h"
#include "spinir/util/error.h"
#include "tools/common/command_line.h"
#include "tools/common/files.h"

namespace spinir::spirv2nir {
namespace {

constexpr const char* kExamples = R"(Examples:
  spirv2nir shader.spv
  spirv2nir --stage fs --entry main --spec 0=16 shader.spvasm -o shader.nir
  spirv2nir --optimize --passes 'lower_control_flow(returns),convert_from_ssa' --time-passes shader.spv
  spirv2nir --optimize --emit spirv shader.spv -o optimized.spv
  spirv2nir --emit ptx --target sm_90 kernel.spv -o kernel.ptx
  spirv2nir --wrap sepia,invert --emit spirv filters.spv -o kernels.spv
  spirv2nir --strip-non-semantic clspv.spv -o stripped.spv
  spirv2nir --optimize --emit spirv shaders/ -o optimized/
  spirv2nir --info shader.spv)";

void add_input_options(CLI::App& app, Arguments& arguments) {
  app.add_option("FILE", arguments.inputs,
                 "A SPIR-V binary, SPIR-V assembly or NIR text, or a directory of them; - is standard input")
      ->required();
  app.add_option("-j,--jobs", arguments.jobs, "Work on this many files at once, instead of one for each processor")
      ->option_text("COUNT")
      ->check(CLI::Range(1, 1024));
  app.add_option("-s,--stage", arguments.stage,
                 "The entry point's stage: vs tcs tes gs fs cs cl task mesh rgen rint rahit rchit rmiss rcall")
      ->option_text("STAGE");
  app.add_option("-e,--entry", arguments.entry, "The entry point's name")->option_text("NAME");
  app.add_flag("-g,--opengl", arguments.opengl, "Follow OpenGL's rules instead of Vulkan's");
  app.add_flag("--library", arguments.library, "Translate every entry point and every export");
  app.add_option("--spec", arguments.spec, "Set a specialisation constant, by its id or its name")
      ->option_text("ID=VALUE")
      ->allow_extra_args(false);
  app.add_flag("--open-spec", arguments.open_spec, "Leave the other specialisation constants open");
  app.add_option("--node", arguments.nodes.names, "In a work graph, the name of an entry point's node")
      ->option_text("ENTRY=NAME")
      ->allow_extra_args(false);
  app.add_option("--node-index", arguments.nodes.indices, "In a work graph, the index of an entry point's node")
      ->option_text("ENTRY=INDEX")
      ->allow_extra_args(false);
  app.add_flag("--debug-info", arguments.debug_info, "Keep the source line and word offset of each instruction");
}

[[noreturn]] void list_passes() {
  std::string text;
  for (const nir::NamedPass& pass : nir::named_passes())
    text += concat(pass.name, pass.keys.empty() ? "" : concat("(", pass.keys, ")"), "\n    ", pass.doc, "\n");
  tools::write_file("-", text);
  throw CLI::Success();
}

void add_pass_options(CLI::App& app, Arguments& arguments) {
  app.add_option("--wrap", arguments.wrap,
                 "First make a compute shader entry_NAME of each of these functions of a library")
      ->option_text("NAME[:xyz],...");
  app.add_flag("--optimize", arguments.optimize, "Link OpenCL's built-in functions, and run the optimiser");
  app.add_option("--passes", arguments.passes, "Then run these passes: a,b(key=value other)")->option_text("LIST");
  app.add_flag("--print-passes", arguments.print_passes, "Print the shader to standard error after each pass");
  app.add_flag("--time-passes", arguments.time_passes, "Print the time of each pass to standard error");
  app.add_flag_callback("--list-passes", list_passes, "List the passes with their options, and exit")
      ->trigger_on_parse();
}

/// An option that takes one of `names`, and hands on its place among them.
CLI::Option* add_choice(CLI::App& app, const char* option, const std::vector<std::string>& names,
                        const std::function<void(unsigned)>& choose, const char* help) {
  const auto callback = [=](const std::string& name) { choose(std::ranges::find(names, name) - names.begin()); };
  return app.add_option_function<std::string>(option, callback, help)->check(CLI::IsMember(names));
}

void add_output_options(CLI::App& app, Arguments& arguments) {
  app.add_option("-o,--output", arguments.output,
                 "Write to a file instead of standard output; for many inputs, into a directory")
      ->option_text("PATH");
  const auto choose_kind = [&](unsigned index) { arguments.kind = static_cast<Output>(index); };
  const auto choose_target = [&](unsigned minor) { arguments.vulkan_minor = minor; };
  auto* emit = add_choice(app, "--emit", {"nir", "dot", "spirv", "ptx"}, choose_kind,
                          "Write nir (the default), dot, spirv or ptx");
  emit->option_text("FORMAT");
  add_choice(app, "--target-env", {"vulkan1.0", "vulkan1.1", "vulkan1.2", "vulkan1.3", "vulkan1.4"}, choose_target,
             "Emit SPIR-V for vulkan1.0 to vulkan1.4, instead of in the input's version")
      ->option_text("ENV")
      ->needs(emit);
  app.add_option("--target", arguments.gpu, "Emit PTX for this GPU: sm_75 (the default) or later")
      ->option_text("GPU")
      ->needs(emit);
  auto* reflect =
      app.add_flag_callback(
             "--reflect", [&] { arguments.kind = Output::reflection; }, "Describe the entry point's interface in JSON")
          ->excludes(emit);
  auto* info =
      app.add_flag_callback(
             "--info", [&] { arguments.kind = Output::info; }, "Describe the module in JSON, without translating it")
          ->excludes(emit, reflect);
  app.add_flag_callback(
         "--strip-non-semantic", [&] { arguments.kind = Output::stripped; },
         "Write the module without its non-semantic instructions, without translating it")
      ->excludes(emit, reflect, info, app.get_option("--optimize"), app.get_option("--passes"),
                 app.get_option("--wrap"));
}

}  // namespace

Arguments parse_arguments(int argc, char** argv) {
  Arguments arguments;
  CLI::App app("Translates SPIR-V to NIR.", "spirv2nir");
  add_input_options(app, arguments);
  add_pass_options(app, arguments);
  add_output_options(app, arguments);
  app.footer(kExamples);
  app.get_formatter()->enable_footer_formatting(false);
  tools::parse_command_line(app, argc, argv);
  require(!arguments.gpu || arguments.kind == Output::ptx, "--target needs --emit ptx");
  std::error_code ignored;
  arguments.is_batch = arguments.inputs.size() > 1 || std::filesystem::is_directory(arguments.inputs[0], ignored);
  return arguments;
}

}  // namespace spinir::spirv2nir
