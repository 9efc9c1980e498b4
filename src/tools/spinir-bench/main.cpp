#include <cstdio>
#include <filesystem>
#include <map>
#include <set>
#include <string>

#include "tools/common/command_line.h"
#include "tools/common/files.h"
#include "tools/common/module_file.h"
#include "tools/common/stage.h"
#include "tools/spinir-bench/mesa.h"
#include "tools/spinir-bench/ours.h"
#include "tools/spinir-bench/spirv_opt.h"
#include "tools/spinir-bench/strip.h"
#include "tools/spinir-bench/table.h"

namespace spinir::bench {
namespace {

struct Arguments {
  std::string manifest;
  std::string tsv;
  std::string mesa;
  std::string mesa_tsv;
  std::string filter;
  bool check = false;
  bool spirv_opt = false;
  bool strip = false;
};

Arguments parse_arguments(int argc, char** argv) {
  Arguments arguments;
  CLI::App app("Times spinir, and Mesa beside it, on the entry points of a manifest.", "spinir-bench");
  app.add_option("MANIFEST", arguments.manifest, "A table with the columns file, stage and entry")->required();
  app.add_option("--tsv", arguments.tsv, "Write our figures for each entry point")->option_text("FILE");
  auto* mesa =
      app.add_option("--mesa", arguments.mesa, "Also time this libvulkan_lvp.so of Mesa 26.2.3, and print ratios")
          ->option_text("LIBRARY");
  app.add_option("--mesa-tsv", arguments.mesa_tsv, "Write Mesa's figures")->option_text("FILE")->needs(mesa);
  app.add_option("--filter", arguments.filter, "Take only the files whose name contains this")->option_text("TEXT");
  auto* spirv_opt = app.add_flag("--spirv-opt", arguments.spirv_opt,
                                 "Instead, time Vulkan modules from words to optimised words, beside spirv-opt -O")
                        ->excludes(mesa);
  auto* strip =
      app.add_flag("--strip", arguments.strip, "Instead, time stripping, beside spirv-opt --strip-nonsemantic")
          ->excludes(mesa, spirv_opt);
  app.add_flag("--check", arguments.check, "Take no figures, and exit with 1 if a row crashes")
      ->excludes(mesa, spirv_opt, strip);
  app.footer("Example: spinir-bench corpus/manifest.tsv --tsv ours.tsv --mesa mesa/lib/libvulkan_lvp.so");
  tools::parse_command_line(app, argc, argv);
  return arguments;
}

/// Explains why a file holds no module.
std::optional<tools::ModuleFile> read_module(const Arguments& arguments, const std::string& name) {
  tools::ModuleFile file{std::filesystem::path(arguments.manifest).parent_path() / name};
  const std::string bytes = tools::read_file(file.path);
  try {
    file.decode(bytes);
  } catch (const Error& error) {
    std::fputs(file.describe(error).c_str(), stderr);
    return std::nullopt;
  }
  return file;
}

/// The two compilers take turns row by row, so that a busy machine slows both.
void run_row(const Arguments& arguments, Row& row) {
  const std::string label = concat(row.file, " ", row.stage, " ", row.entry);
  Job job{.stage = tools::parse_stage(row.stage), .entry = row.entry.c_str(), .label = label.c_str()};
  const std::optional<tools::ModuleFile> file = read_module(arguments, row.file);
  if (!file) {
    row.ours.status = row.mesa.status = Status::rejected;
    return;
  }
  job.words = file->words;
  row.ours = isolated([&] { return arguments.check ? check_ours(job) : measure_ours(job); });
  if (row.ours.status == Status::crashed) std::fprintf(stderr, "%s: crashed\n", job.label);
  if (!arguments.mesa.empty()) row.mesa = isolated([&] { return measure_mesa(job); });
}

/// spirv-opt takes whole modules, so this goes by files instead of rows.
void compare_with_spirv_opt(const Arguments& arguments, std::span<const Row> rows) {
  std::map<std::string, bool> is_for_vulkan;
  for (const Row& row : rows) is_for_vulkan[row.file] = row.environment.empty() || row.environment == "vulkan";
  std::vector<RecompiledFile> files;
  for (const auto& [name, is_wanted] : is_for_vulkan) {
    const std::optional<tools::ModuleFile> file = is_wanted ? read_module(arguments, name) : std::nullopt;
    if (!file) continue;
    const Job job{.words = file->words, .label = name.c_str()};
    files.push_back({name, isolated([&] { return measure_recompilation(job); })});
    if (files.back().result.status == Status::crashed)
      std::fprintf(stderr, "%s: crashed, in spinir or spirv-opt\n", job.label);
  }
  if (!arguments.tsv.empty()) tools::write_file(arguments.tsv, format_recompilations(files));
  std::fputs(format_spirv_opt_ratios(files).c_str(), arguments.tsv == "-" ? stderr : stdout);
}

void compare_stripping(const Arguments& arguments, std::span<const Row> rows) {
  std::set<std::string> names;
  for (const Row& row : rows) names.insert(row.file);
  std::vector<StrippedFile> files;
  for (const std::string& name : names) {
    const std::optional<tools::ModuleFile> file = read_module(arguments, name);
    if (file)
      files.push_back(
          {name, isolated([&] { return measure_stripping({.words = file->words, .label = name.c_str()}); })});
  }
  if (!arguments.tsv.empty()) tools::write_file(arguments.tsv, format_strippings(files));
  std::fputs(format_stripping_ratios(files).c_str(), arguments.tsv == "-" ? stderr : stdout);
}

bool run(const Arguments& arguments) {
  std::vector<Row> rows = read_manifest(arguments.manifest);
  std::erase_if(rows, [&](const Row& row) { return row.file.find(arguments.filter) == std::string::npos; });
  if (!arguments.check) keep_to_one_processor();
  if (arguments.spirv_opt || arguments.strip) {
    (arguments.strip ? compare_stripping : compare_with_spirv_opt)(arguments, rows);
    return true;
  }
  if (!arguments.mesa.empty()) load_mesa(arguments.mesa);
  for (Row& row : rows) run_row(arguments, row);

  if (!arguments.tsv.empty()) tools::write_file(arguments.tsv, format_results(rows, &Row::ours));
  if (!arguments.mesa_tsv.empty()) tools::write_file(arguments.mesa_tsv, format_results(rows, &Row::mesa));
  const std::string summary = format_totals(rows) + (arguments.mesa.empty() ? "" : concat("\n", format_ratios(rows)));
  std::fputs(summary.c_str(), arguments.tsv == "-" || arguments.mesa_tsv == "-" ? stderr : stdout);
  return !arguments.check ||
         std::ranges::none_of(rows, [](const Row& row) { return row.ours.status == Status::crashed; });
}

}  // namespace
}  // namespace spinir::bench

int main(int argc, char** argv) {
  try {
    return spinir::bench::run(spinir::bench::parse_arguments(argc, argv)) ? EXIT_SUCCESS : EXIT_FAILURE;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "spinir-bench: error: %s\n", error.what());
    return EXIT_FAILURE;
  }
}
