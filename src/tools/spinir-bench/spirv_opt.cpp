#include "tools/spinir-bench/spirv_opt.h"

#include <cmath>
#include <cstdio>
#include <map>
#include <spirv-tools/optimizer.hpp>
#include <vector>

#include "spinir/util/error.h"
#include "tools/spinir-bench/handles.h"

namespace spinir::bench {
namespace {

using enum Recompilation::Figure;

/// A driver's thread. Constants stay open, as they do in spirv-opt.
class Ours {
 public:
  explicit Ours(const Job& job) : job_(job) { options_.size = sizeof(options_); }

  /// The size of the output, or 0.
  size_t recompile() {
    spinir_blob* module = nullptr;
    options_.flags = SPINIR_EMIT_KEEP_OPEN;
    spinir_recompile(context_.get(), job_.words.data(), job_.words.size(), nullptr, &options_, &module);
    return words_of(module);
  }

  bool prepare() {
    spinir_translate_options options{};
    options.size = sizeof(options);
    options.extent = SPINIR_EXTENT_ALL_ENTRY_POINTS;
    options.flags = SPINIR_TRANSLATE_OPEN_SPEC_CONSTANTS;
    spinir_shader* shader = nullptr;
    spinir_translate(context_.get(), job_.words.data(), job_.words.size(), &options, &shader);
    shader_.reset(shader);
    return shader && spinir_shader_optimize(context_.get(), shader, nullptr) == SPINIR_SUCCESS;
  }

  /// Every constant takes its default, and the optimiser runs again.
  size_t specialize() {
    spinir_blob* module = nullptr;
    options_.flags = 0;
    spinir_shader_emit_spirv(context_.get(), shader_.get(), &options_, &module);
    return words_of(module);
  }

  const char* error() const { return spinir_context_error(context_.get())->text; }

 private:
  static size_t words_of(spinir_blob* module) {
    const size_t size = module ? module->size / sizeof(uint32_t) : 0;
    spinir_blob_destroy(module);
    return size;
  }

  const Job& job_;
  Handle<spinir_context> context_ = make_context();
  Handle<spinir_shader> shader_;
  spinir_emit_spirv_options options_{};
};

// An optimiser drops its passes as it runs them, so each run needs a new one. The validator is off.
size_t run_spirv_opt(std::span<const uint32_t> words, bool strips) {
  spvtools::Optimizer optimizer(SPV_ENV_UNIVERSAL_1_6);
  optimizer.SetMessageConsumer([](spv_message_level_t, const char*, const spv_position_t&, const char*) {});
  optimizer.RegisterPerformancePasses();
  if (strips) optimizer.RegisterPass(spvtools::CreateStripDebugInfoPass());
  spvtools::OptimizerOptions options;
  options.set_run_validator(false);
  std::vector<uint32_t> output;
  return optimizer.Run(words.data(), words.size(), &output, options) ? output.size() : 0;
}

struct Totals {
  void add(const Recompilation& result) {
    ++modules;
    if (result.status != Status::ok) return;
    ++compared;
    not_larger += result.figures[kOurWords] <= result.figures[kTheirWords] ? 1 : 0;
    for (size_t i = 0; i < sums.size(); ++i) {
      sums[i] += static_cast<double>(result.figures[i]);
      logarithms[i] += std::log(static_cast<double>(result.figures[i]));
    }
  }

  double mean(Recompilation::Figure figure) const { return std::exp(logarithms[figure] / compared); }

  std::string line(const std::string& name) const {
    if (compared == 0) return "";
    std::array<char, 200> text{};
    std::snprintf(text.data(), text.size(), "%-14.14s%8u%9u%9.1f us%9.1f us%8.1fx%9.1f us%11.3f%8.3f%11u\n",
                  name.c_str(), modules, compared, mean(kOurNs) / 1e3, mean(kTheirNs) / 1e3,
                  mean(kTheirNs) / mean(kOurNs), mean(kSpecializeNs) / 1e3, mean(kOurWords) / mean(kTheirWords),
                  sums[kOurWords] / sums[kTheirWords], not_larger);
    return text.data();
  }

  unsigned modules = 0;
  unsigned compared = 0;
  unsigned not_larger = 0;
  std::array<double, Recompilation::kNumFigures> sums{};
  std::array<double, Recompilation::kNumFigures> logarithms{};
};

}  // namespace

Recompilation measure_recompilation(const Job& job) {
  Ours ours(job);
  Recompilation result{.status = Status::rejected};
  result.figures[kOurWords] = ours.recompile();
  if (result.figures[kOurWords] == 0 || !ours.prepare() || ours.specialize() == 0) {
    std::fprintf(stderr, "%s: %s\n", job.label, ours.error());
    return result;
  }
  result.figures[kTheirWords] = run_spirv_opt(job.words, true);
  if (result.figures[kTheirWords] == 0) {
    std::fprintf(stderr, "%s: spirv-opt refuses it\n", job.label);
    return result;
  }
  result.status = Status::ok;
  result.figures[kOurNs] = fastest_ns([&] { ours.recompile(); });
  result.figures[kSpecializeNs] = fastest_ns([&] { ours.specialize(); });
  result.figures[kTheirNs] = fastest_ns([&] { run_spirv_opt(job.words, false); });
  return result;
}

std::string format_recompilations(std::span<const RecompiledFile> files) {
  std::string text = "file\tstatus\trecompile_ns\tspirv_opt_ns\tspecialize_ns\twords\tspirv_opt_words\n";
  for (const auto& [file, result] : files) {
    text += concat(file, "\t", name_of(result.status));
    for (const uint64_t figure : result.figures) text += result.status == Status::ok ? concat("\t", figure) : "\t";
    text += '\n';
  }
  return text;
}

std::string format_spirv_opt_ratios(std::span<const RecompiledFile> files) {
  std::map<std::string, Totals> sets;
  Totals all;
  for (const auto& [file, result] : files) {
    if (const size_t slash = file.find('/', 1); slash != std::string::npos) sets[file.substr(0, slash)].add(result);
    all.add(result);
  }
  std::string text =
      "Geometric means of the times, and our size over spirv-opt's\n"
      "set            modules compared        ours   spirv-opt  speed-up  specialize  size mean  summed not larger\n";
  for (const auto& [name, totals] : sets) text += totals.line(name);
  return text + all.line("all");
}

}  // namespace spinir::bench
