#include "tools/spinir-bench/strip.h"

#include <cmath>
#include <cstdio>
#include <spirv-tools/optimizer.hpp>
#include <vector>

#include "spinir/util/error.h"
#include "tools/spinir-bench/handles.h"

namespace spinir::bench {
namespace {

// An optimiser drops its passes as it runs them, so each run registers the pass again. The validator is off.
bool run_spirv_opt(spvtools::Optimizer& optimizer, std::span<const uint32_t> words) {
  optimizer.RegisterPass(spvtools::CreateStripNonSemanticInfoPass());
  spvtools::OptimizerOptions options;
  options.set_run_validator(false);
  std::vector<uint32_t> output;
  return optimizer.Run(words.data(), words.size(), &output, options);
}

bool run_ours(spinir_context* context, std::span<const uint32_t> words) {
  spinir_blob* output = nullptr;
  const spinir_result result = spinir_module_strip_non_semantic(context, words.data(), words.size(), &output);
  spinir_blob_destroy(output);
  return result == SPINIR_SUCCESS;
}

}  // namespace

Stripping measure_stripping(const Job& job) {
  const Handle<spinir_context> context = make_context();
  spvtools::Optimizer optimizer(SPV_ENV_UNIVERSAL_1_6);
  optimizer.SetMessageConsumer([](spv_message_level_t, const char*, const spv_position_t&, const char*) {});
  if (!run_ours(context.get(), job.words) || !run_spirv_opt(optimizer, job.words)) {
    std::fprintf(stderr, "%s: spinir or spirv-opt refuses it\n", job.label);
    return {Status::rejected};
  }
  return {Status::ok, fastest_ns([&] { run_ours(context.get(), job.words); }),
          fastest_ns([&] { run_spirv_opt(optimizer, job.words); })};
}

std::string format_strippings(std::span<const StrippedFile> files) {
  std::string text = "file\tstatus\tstrip_ns\tspirv_opt_ns\n";
  for (const auto& [file, result] : files) {
    const std::string times = result.status == Status::ok ? concat(result.our_ns, "\t", result.their_ns) : "\t";
    text += concat(file, "\t", name_of(result.status), "\t", times, "\n");
  }
  return text;
}

std::string format_stripping_ratios(std::span<const StrippedFile> files) {
  unsigned compared = 0;
  double ours = 0;
  double theirs = 0;
  double lowest = INFINITY;
  for (const auto& [file, result] : files) {
    if (result.status != Status::ok) continue;
    ++compared;
    ours += std::log(result.our_ns);
    theirs += std::log(result.their_ns);
    lowest = std::min(lowest, static_cast<double>(result.their_ns) / static_cast<double>(result.our_ns));
  }
  if (compared == 0) return "No module was compared\n";
  std::array<char, 200> text{};
  std::snprintf(text.data(), text.size(),
                "%u of %zu modules, geometric means: ours %.2f us, spirv-opt %.1f us, %.1fx; the lowest is %.1fx\n",
                compared, files.size(), std::exp(ours / compared) / 1e3, std::exp(theirs / compared) / 1e3,
                std::exp((theirs - ours) / compared), lowest);
  return text.data();
}

}  // namespace spinir::bench
