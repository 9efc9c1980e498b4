#include "tools/spinir-run/arguments.h"

#include "backend/interp/interp.h"
#include "tools/common/command_line.h"

namespace spinir::run {
namespace {

constexpr const char* kFooter =
    R"(A SLOT is SET.BINDING or SET.BINDING.ELEMENT in a shader, an argument's index in a kernel, `push`, or a name.
A work graph's first node takes the slot `payloads`.
A TYPE is i8 to i64, u8 to u64, f16 to f64, or x8 to x64 for hexadecimal. Without one, the slot's own type counts.

Examples:
  spinir-run square.spv --values 0.0=1..8 --groups 2
  spinir-run saxpy.spv -e saxpy --arg 0=2.5 --buffer 1=x.npy --buffer 2=y.npy --global 1000 --save 2=out.npy
  spinir-run blur.spv --image 0.0=in.png --blank 0.1=640x480 --groups 40,30 --save 0.1=out.png
  spinir-run filters.spv --wrap sepia --buffer 0=in.png --arg amount=0.8 --save out=out.png)";

void add_list(CLI::App& app, const char* group, const char* name, std::vector<std::string>& list, const char* form,
              const char* help) {
  app.add_option(name, list, help)->option_text(form)->allow_extra_args(false)->group(group);
}

void add_program_options(CLI::App& app, Arguments& arguments) {
  app.add_option("FILE", arguments.input, "A SPIR-V binary, SPIR-V assembly or NIR text; - is standard input");
  app.add_option("-e,--entry", arguments.entry, "The entry point's name")->option_text("NAME");
  app.add_option("--wrap", arguments.wrap, "Run a function of a library on each element of its inputs")
      ->option_text("NAME[:xyz]")
      ->excludes("--entry");
  add_list(app, "OPTIONS", "--spec", arguments.spec, "ID=VALUE",
           "Set a specialisation constant, by its id or its name");
  app.add_option("--device", arguments.device, "Where to run; the default is interp")->option_text("DEVICE");
  app.add_flag("--optimize,!--no-optimize", arguments.options.optimize, "By default, only GPUs get optimised code");
  app.add_option("--passes", arguments.passes, "Run named passes first")->option_text("A,B,...");
  app.add_flag("--list-devices", arguments.list_devices, "List the devices and exit");
  app.add_flag("--list-slots", arguments.list_slots, "List what the entry point takes and exit");
}

void add_launch_options(CLI::App& app, Arguments& arguments) {
  const auto add = [&](const char* name, std::string& size, const char* help) {
    return app.add_option(name, size, help)->option_text("X,Y,Z")->group("LAUNCH");
  };
  CLI::Option* groups = add("--groups", arguments.groups, "How many workgroups; the default is one");
  add("--global", arguments.global, "How many invocations, instead")->excludes(groups);
  add("--local", arguments.local, "The size of a workgroup, unless the entry point fixes it");
  add("--offset", arguments.offset, "A kernel's global offset");
  app.add_option("--subgroup-size", arguments.options.subgroup_size, "A power of two")
      ->option_text("N")
      ->group("LAUNCH");
}

void add_data_options(CLI::App& app, Arguments& arguments) {
  add_list(app, "INPUT", "--buffer", arguments.buffers, "SLOT=FILE", "Raw bytes, or the data of a .npy or .png file");
  add_list(app, "INPUT", "--values,--arg", arguments.values, "SLOT=[TYPE:]LIST", "Values such as 1.5,-2,0*8,1..4");
  app.add_option_function<std::string>(
         "--push", [&](const std::string& list) { arguments.values.push_back("push=" + list); }, "The push constants")
      ->option_text("[TYPE:]LIST")
      ->group("INPUT");
  add_list(app, "INPUT", "--zeros", arguments.zeros, "SLOT=[TYPE:]COUNT", "A buffer of so many zeroed elements");
  add_list(app, "INPUT", "--local-memory", arguments.local_memory, "SLOT=[TYPE:]COUNT", "A kernel's local argument");
  add_list(app, "INPUT", "--image", arguments.images, "SLOT=FILE", "An image from a .png or .npy file");
  add_list(app, "INPUT", "--blank", arguments.blanks, "SLOT=WxH[xD]", "A zeroed image");
  add_list(app, "INPUT", "--format", arguments.formats, "SLOT=FORMAT", "An image's format, such as rgba8 or r32ui");
  add_list(app, "INPUT", "--sampler", arguments.samplers, "SLOT=WORDS",
           "Of nearest, linear, clamp, border, repeat, mirror, unnormalized");
  add_list(app, "OUTPUT", "--save", arguments.saves, "SLOT=FILE", "Raw bytes, or a .npy or .png file");
  add_list(app, "OUTPUT", "--print", arguments.prints, "SLOT[=TYPE]",
           "Without --print or --save, writable buffers are printed");
  app.add_flag("--time", arguments.time, "Report how long the launch took, on standard error")->group("OUTPUT");
}

void add_graph_options(CLI::App& app, Arguments& arguments) {
  const char* group = "WORK GRAPHS";
  add_list(app, group, "--node", arguments.nodes.names, "ENTRY=NAME", "The name of an entry point's node");
  add_list(app, group, "--node-index", arguments.nodes.indices, "ENTRY=INDEX", "The index of an entry point's node");
  app.add_option("--scratch", arguments.scratch, "The memory for queues")->option_text("BYTES")->group(group);
  app.add_flag("--trace", arguments.trace, "List each launch of a node on standard error")->group(group);
}

void add_check_options(CLI::App& app, pipe::ShaderOptions& options) {
  const auto enable = [&](const std::vector<std::string>& checks) {
    for (const std::string& check : checks) (check == "races" ? options.check_races : options.check_uninit) = true;
  };
  app.add_option_function<std::vector<std::string>>("--check", enable,
                                                    "Also find data races, or uses of undefined values")
      ->check(CLI::IsMember({"races", "uninit"}))
      ->option_text("races|uninit")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->group("CHECKS");
  options.step_limit = interp::kDefaultStepLimit;
  app.add_option("--step-limit", options.step_limit,
                 concat("Instructions for each workgroup; the default is ", options.step_limit, ", and 0 is no limit"))
      ->option_text("N")
      ->group("CHECKS");
  app.add_flag_callback(
         "--robust", [&] { options.robust_buffers = options.robust_images = true; },
         "Accesses outside a bound buffer or image read zero and write nothing")
      ->group("CHECKS");
}

}  // namespace

Arguments parse_arguments(int argc, char** argv) {
  Arguments arguments;
  CLI::App app("Runs a compute shader, a kernel or a work graph.", "spinir-run");
  add_program_options(app, arguments);
  add_launch_options(app, arguments);
  add_data_options(app, arguments);
  add_graph_options(app, arguments);
  add_check_options(app, arguments.options);
  app.callback([&] {
    if (arguments.input.empty() && !arguments.list_devices) throw CLI::RequiredError("FILE");
  });
  app.footer(kFooter);
  app.get_formatter()->enable_footer_formatting(false);
  app.get_formatter()->column_width(38);
  tools::parse_command_line(app, argc, argv);
  return arguments;
}

}  // namespace spinir::run
