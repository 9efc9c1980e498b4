#include "tools/spirv2nir/arguments.h"

#include "tools/common/command_line.h"

namespace spinir::spirv2nir {
namespace {

constexpr const char* kExamples = R"(Examples:
  spirv2nir shader.spv
  spirv2nir --stage fs --entry main --spec 0=16 shader.spvasm -o shader.nir
  spirv2nir --info shader.spv)";

void add_input_options(CLI::App& app, Arguments& arguments) {
  app.add_option("FILE", arguments.input, "A SPIR-V binary, SPIR-V assembly or NIR text; - is standard input")
      ->required();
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
  app.add_flag("--debug-info", arguments.debug_info, "Keep the source line and word offset of each instruction");
}

void add_output_options(CLI::App& app, Arguments& arguments) {
  app.add_option("-o,--output", arguments.output, "Write to a file instead of standard output")->option_text("FILE");
  app.add_flag("--info", arguments.info, "Describe the module in JSON, without translating it");
}

}  // namespace

Arguments parse_arguments(int argc, char** argv) {
  Arguments arguments;
  CLI::App app("Translates SPIR-V to NIR.", "spirv2nir");
  add_input_options(app, arguments);
  add_output_options(app, arguments);
  app.footer(kExamples);
  app.get_formatter()->enable_footer_formatting(false);
  tools::parse_command_line(app, argc, argv);
  return arguments;
}

}  // namespace spinir::spirv2nir
