#include "tools/spirv2nir/job.h"

#include <cstdio>

#include "api/context.h"
#include "backend/ptx/ptx.h"
#include "backend/spirv/spirv.h"
#include "nir/graph/print.h"
#include "spinir/nir/dot.h"
#include "spinir/nir/specialize.h"
#include "spinir/nir/text.h"
#include "spinir/nir/validate.h"
#include "spirv/clspv.h"
#include "spirv/splice.h"
#include "spirv/strip.h"
#include "tools/common/entry_points.h"
#include "tools/common/files.h"
#include "tools/common/module_file.h"
#include "tools/common/stage.h"
#include "tools/common/values.h"
#include "tools/spirv2nir/info.h"

namespace spinir::spirv2nir {
namespace {

vtn::Options translation_options(const Arguments& arguments) {
  vtn::Options options;
  if (arguments.opengl) options.environment = nir::Environment::opengl;
  if (arguments.kind == Output::spirv || (arguments.is_batch && arguments.kind == Output::nir))
    options.extent = vtn::Extent::all_entry_points;
  if (arguments.library || arguments.wrap) options.extent = vtn::Extent::library;
  if (arguments.stage) options.stage = tools::parse_stage(*arguments.stage);
  if (!arguments.wrap) options.entry_point = arguments.entry;
  options.open_spec_constants =
      arguments.open_spec || arguments.kind == Output::spirv || arguments.kind == Output::reflection;
  options.keep_names = true;
  options.debug_info = arguments.debug_info;
  return options;
}

std::string bytes_of(std::span<const uint32_t> words) {
  return {reinterpret_cast<const char*>(words.data()), words.size_bytes()};
}

/// Takes one file at a time from its bytes to the output.
class Worker {
 public:
  explicit Worker(const Arguments& arguments)
      : arguments_(arguments),
        options_(translation_options(arguments)),
        context_(std::pmr::new_delete_resource(), tools::logging_to(file_)) {}

  std::optional<std::string> run(const std::string& path, std::string_view bytes) {
    file_ = {path};
    arena_.reset();
    const nir::PassQueue passes = make_queue();
    try {
      if (arguments_.kind == Output::info) return describe_module(index(bytes), options_);
      if (arguments_.kind == Output::stripped) return bytes_of(spv::strip_non_semantic(decode(bytes)));
      nir::ShaderPtr shader = tools::is_nir_text(bytes) ? parse(bytes) : translate(bytes);
      if (arguments_.optimize || arguments_.kind == Output::ptx || arguments_.kind == Output::spirv || wrapping_)
        context_.libclc.link(*shader);
      passes.run(*shader);
      return emit(std::move(shader));
    } catch (const Error& error) {
      std::fputs(file_.describe(error).c_str(), stderr);
      return std::nullopt;
    }
  }

 private:
  nir::PassQueue make_queue() {
    nir::PassQueue queue = context_.make_queue();
    if (arguments_.wrap) {
      nir::wrap::add_passes(queue, wrapping_.emplace(*arguments_.wrap));
      if (arguments_.entry)
        queue.add("prune",
                  [&](nir::Shader& shader) { return prune(shader, find_entry_point(shader, arguments_.entry)); });
    }
    if (arguments_.optimize) queue.add_named("optimize");
    queue.add_named(arguments_.passes);
    queue.validates = true;
    queue.prints = arguments_.print_passes;
    queue.times = arguments_.time_passes;
    queue.log = [](std::string_view lines) { std::fwrite(lines.data(), 1, lines.size(), stderr); };
    return queue;
  }

  std::span<const uint32_t> decode(std::string_view bytes) {
    require(!tools::is_nir_text(bytes), "--info and --strip-non-semantic take SPIR-V, and this is NIR");
    file_.decode(bytes);
    return file_.words;
  }

  spv::Module index(std::string_view bytes) {
    arena_.set_limit(vtn::memory_limit(decode(bytes).size()));
    return {file_.words, arena_, true};
  }

  nir::ShaderPtr parse(std::string_view text) const {
    nir::ShaderPtr shader = nir::parse(text);
    const std::vector<nir::SpecValue> values = tools::parse_specialization(arguments_.spec, *shader);
    if (options_.entry_point || options_.stage)
      nir::prune(*shader, find_entry_point(*shader, options_.entry_point, options_.stage));
    if (!values.empty()) nir::specialize(*shader, {.values = values});
    return shader;
  }

  nir::ShaderPtr translate(std::string_view bytes) {
    const spv::Module module = index(bytes);
    vtn::Options options = options_;
    if (can_show_graph() && tools::declares_nodes(module)) options.extent = vtn::Extent::all_entry_points;
    tools::check_entry_point_choice(module, options);
    const std::vector<nir::SpecValue> values = tools::parse_specialization(arguments_.spec, module);
    options.specialization = values;
    const spv::CapabilitySet capabilities = backend::spirv::Target::of_module(module).for_translation();
    if (arguments_.kind == Output::spirv) options.capabilities = &capabilities;
    nir::ShaderPtr shader = context_.translate(file_.words, options);
    nir::validate(*shader);
    return shader;
  }

  bool can_show_graph() const {
    return !options_.entry_point && (arguments_.kind == Output::dot || arguments_.kind == Output::reflection);
  }

  std::string emit(nir::ShaderPtr shader) const {
    // The reflection of a single entry point has its node too.
    const bool is_single = arguments_.kind == Output::reflection && shader->entry_points.size() == 1 &&
                           arguments_.nodes.names.empty() && arguments_.nodes.indices.empty();
    if (can_show_graph() && !is_single && nir::graph::has_nodes(*shader)) return emit_graph(*shader);
    switch (arguments_.kind) {
      case Output::dot: return nir::print_dot(*shader);
      case Output::spirv: return emit_spirv(std::move(shader));
      case Output::ptx: return emit_ptx(*shader);
      case Output::reflection:
        return describe_entry_point(*shader, find_entry_point(*shader, options_.entry_point, options_.stage),
                                    file_.words, wrapping_ ? &*wrapping_ : nullptr);
      default: return nir::print(*shader);
    }
  }

  /// A part of a graph is worth showing too, so a broken rule is only a warning.
  std::string emit_graph(const nir::Shader& shader) const {
    const nir::graph::Graph graph = tools::make_graph(shader, arguments_.nodes);
    try {
      graph.check();
    } catch (const Error& error) {
      std::fputs(file_.describe(error, "warning").c_str(), stderr);
    }
    return arguments_.kind == Output::dot ? print_dot(graph) : to_json(graph);
  }

  std::string emit_spirv(nir::ShaderPtr shader) const {
    using backend::spirv::Target;
    backend::spirv::Options options;
    options.keep_open = true;
    options.optimize = false;
    options.debug_info = arguments_.debug_info;
    if (wrapping_) {
      options.target = Target::vulkan(1);
    } else if (!file_.words.empty()) {
      options.target = Target::of_module(file_.words);
    }
    if (arguments_.vulkan_minor) options.target.version = Target::vulkan(*arguments_.vulkan_minor).version;
    std::vector<uint32_t> words = backend::spirv::generate(std::move(shader), options);
    if (wrapping_) {
      spv::add_strings(words, to_strings(*wrapping_));
    } else if (!file_.words.empty()) {
      spv::clspv::carry_reflection(file_.words, words);
    }
    return bytes_of(words);
  }

  std::string emit_ptx(const nir::Shader& shader) const {
    backend::ptx::Options options;
    if (arguments_.gpu) options.sm = backend::ptx::parse_target(*arguments_.gpu);
    return backend::ptx::generate(shader, options).text;
  }

  const Arguments& arguments_;
  vtn::Options options_;
  tools::ModuleFile file_{};
  api::Context context_;
  std::optional<nir::wrap::Context> wrapping_;
  Arena arena_{std::pmr::new_delete_resource()};
};

}  // namespace

Job make_job(const Arguments& arguments) {
  return [worker = std::make_shared<Worker>(arguments)](const std::string& path) {
    return worker->run(path, tools::read_file(path));
  };
}

}  // namespace spinir::spirv2nir
