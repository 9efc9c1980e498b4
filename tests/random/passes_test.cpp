// No pass may change what a program computes.
#include <gtest/gtest.h>

#include <algorithm>
#include <map>

#include "random/interpret.h"
#include "random/rng.h"
#include "random/seeds.h"
#include "spinir/nir/clone.h"
#include "spinir/nir/pass_queue.h"

namespace spinir::test::random {
namespace {

struct Row {
  std::string pass;
  std::vector<std::string> options = {""};  ///< Each use draws one.
  std::string preparation = "";             ///< Passes without which it has nothing to do.
};

const std::vector<std::string> kOptimizerOptions = {"",
                                                    "",
                                                    "inline_all",
                                                    "unroll=8",
                                                    "inline_all unroll=4",
                                                    "inline_budget=0",
                                                    "without=inline_calls",
                                                    "without=variables",
                                                    "without=select unroll=8"};

/// These can run in any order.
const std::vector<Row> kFree = {
    {"optimize", kOptimizerOptions},
    {"opt_inline_calls"},
    {"opt_variables"},
    {"opt_fold"},
    {"opt_algebraic"},
    {"opt_number_values"},
    {"opt_forward"},
    {"opt_control_flow"},
    {"opt_select"},
    {"opt_hoist"},
    {"opt_dead_stores"},
    {"opt_dead_code"},
    {"opt_shrink_vectors"},
    {"opt_dead_variables"},
    {"prune"},
    {"lower_control_flow",
     {"", "switches=false", "returns", "continue_arms", "returns continue_arms", "switches=false returns"}},
    {"lower_variable_initializers"},
    {"lower_var_copies"},
    {"lower_system_values", {"", "global_invocation_id local_invocation_index"}},
    {"lower_alu_to_scalar"},
    {"lower_phis_to_scalar"},
    {"lower_bit_size", {"", "float16", "int16=false"}},
    {"lower_int64"},
};

/// These run in this order, if at all.
const std::vector<Row> kOrdered = {
    {"remap_bindings", {"moves=0:0:1:5|0:1:1:4|0:5:1:0"}},
    {"lower_vars_to_explicit_types", {"", "", "rule=std140", "rule=scalar"}},
    {"assign_variable_offsets"},
    {"lower_explicit_io",
     {"", "", "buffers=64bit_global", "buffers=2x32bit_global", "buffers=64bit_global_32bit_offset",
      "buffers=64bit_bounded_global", "buffers=32bit_index_offset_pack64", "buffers=vec2_index_32bit_offset",
      "modes=ubo|ssbo|push_const",
      "formats=shared:32bit_offset_as_64bit|function_temp:32bit_offset_as_64bit|shader_temp:32bit_offset_as_64bit"}},
    {"lower_descriptors", {""}, "lower_explicit_io"},
    {"lower_robust_access", {""}, "lower_explicit_io"},
    {"vectorize_load_store",
     {"", "natural_alignment=false", "max_bytes=64 max_components=16", "robust_buffers"},
     "optimize,lower_explicit_io,optimize"},
    {"convert_from_ssa"},
};

/// The passes that have no row, and why.
const std::map<std::string_view, std::string_view> kExcused = {
    {"validate", "it follows every pass"},
    {"specialize", "try_specialization() runs it"},
    {"lower_io", "compute stages have no inputs or outputs"},
    {"lower_mediump", "it may change results"},
    {"lower_tex", "the programs use no images"},
    {"lower_subgroups", "the programs must not depend on how a device forms subgroups"},
};

/// Tries the passes on one program.
class Trial {
 public:
  Trial(uint64_t seed, std::map<std::string, uint64_t>& changes)
      : program_(generate(flavour_of(seed), seed)),
        expected_(reference_results(program_)),
        original_(translate(program_)),
        rng_(seed),
        changes_(changes) {}

  void try_each_alone() {
    for (const std::vector<Row>* rows : {&kFree, &kOrdered}) {
      for (const Row& row : *rows) {
        if (!shader_ || !history_.empty()) restart();
        if (!row.preparation.empty()) apply(row.preparation);
        apply(row);
      }
    }
  }

  void try_any_order() {
    restart();
    for (int i = 0; i < 5; ++i) apply(rng_.pick(kFree));
  }

  // As a back end would.
  void try_lowering() {
    restart();
    apply(kFree.front());
    for (const Row& row : kOrdered) {
      if (rng_.one_in(2)) apply(rng_.one_in(3) ? kFree.front() : rng_.pick(kFree));
      if (row.pass == "lower_explicit_io" || rng_.one_in(2)) apply(row);
    }
  }

  void try_specialization() {
    std::string values;
    for (const auto& [id, bits] : program_.spec_values)
      values += concat(values.empty() ? " values=" : "|", id, ":", bits);
    shader_ = translate(program_, {.open_spec_constants = true});
    history_ = "(with open constants) ";
    apply(concat(rng_.pick({"", "optimize,", "optimize(unroll=8),"}), "specialize(close_rest", values, ")"));
  }

  void try_without_merges() {
    if (program_.flavour == Flavour::kernel) return;
    expect_results(program_, expected_, "with force_unstructured",
                   [&] { return interpret(program_, *translate(program_, {.force_unstructured = true})); });
  }

 private:
  void restart() {
    shader_ = nir::clone(*original_);
    history_.clear();
  }

  void apply(const Row& row) {
    // A kernel computes addresses by OpenCL's layout.
    const bool is_fixed = program_.flavour == Flavour::kernel && row.pass == "lower_vars_to_explicit_types";
    const std::string options = is_fixed ? "" : rng_.pick(row.options);
    changes_[row.pass] += apply(options.empty() ? row.pass : concat(row.pass, "(", options, ")"));
  }

  bool apply(const std::string& specs) {
    nir::PassQueue queue;
    queue.validates = true;
    queue.add_named(specs);
    bool changed = false;
    expect_results(program_, expected_, concat("--passes '", history_, specs, "'"), [&] {
      changed = queue.run(*shader_);
      return changed ? interpret(program_, *shader_) : expected_;
    });
    if (changed) history_ += specs + ",";
    return changed;
  }

  const Program program_;
  const Results expected_;
  const nir::ShaderPtr original_;
  Rng rng_;
  std::map<std::string, uint64_t>& changes_;
  nir::ShaderPtr shader_;
  std::string history_;  ///< The passes that have changed `shader_`.
};

TEST(Passes, KeepTheResults) {
  std::map<std::string, uint64_t> changes;
  const uint64_t tried = for_each_seed(300, [&](uint64_t seed) {
    Trial trial(seed, changes);
    trial.try_each_alone();
    trial.try_any_order();
    trial.try_lowering();
    trial.try_specialization();
    trial.try_without_merges();
  });
  if (tried < 200) return;
  for (const auto& [pass, count] : changes) EXPECT_GT(count, 0) << "no program gives " << pass << " anything to do";
}

TEST(Passes, AreAllCoveredOrExcused) {
  for (const nir::NamedPass& pass : nir::named_passes()) {
    const size_t rows =
        std::ranges::count(kFree, pass.name, &Row::pass) + std::ranges::count(kOrdered, pass.name, &Row::pass);
    EXPECT_EQ(rows + kExcused.count(pass.name), 1) << pass.name << " needs a row or an excuse in " << __FILE__;
  }
}

}  // namespace
}  // namespace spinir::test::random
