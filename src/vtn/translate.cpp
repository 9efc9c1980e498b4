#include <algorithm>

#include "spirv/source_lines.h"
#include "vtn/body.h"
#include "vtn/declarations.h"
#include "vtn/work_graph_rules.h"

namespace spinir::vtn {
namespace {

void read_memory_model(Translator& t) {
  const spv::OpMemoryModel op = t.module.memory_model;
  t.current = op;
  const spv::AddressingModel addressing = op.addressing_model();
  if (addressing > spv::AddressingModel::Physical64 && addressing != spv::AddressingModel::PhysicalStorageBuffer64)
    unsupported("the addressing model ", static_cast<uint32_t>(addressing));
  if (op.memory_model() > spv::MemoryModel::Vulkan)
    unsupported("the memory model ", static_cast<uint32_t>(op.memory_model()));
  t.shader.environment = environment_of(t.module, t.options);
  t.shader.vulkan_memory_model = op.memory_model() == spv::MemoryModel::Vulkan;
  t.types.pointer_bits = addressing == spv::AddressingModel::Physical32 ? 32 : 64;
}

bool is_wanted_export(Translator& t, spv::Instruction op) {
  t.current = op;
  nir::Linkage linkage{};
  const std::string_view name = read_linkage(t, op.result_id(), linkage);
  if (linkage == nir::Linkage::internal || linkage == nir::Linkage::import_) return false;
  return t.options.exports.empty() || std::ranges::find(t.options.exports, name) != t.options.exports.end();
}

void add_exports(Translator& t) {
  for (const spv::Instruction op : t.module.declarations()) {
    if (is_variable(op) && is_wanted_export(t, op)) t.variable(op.result_id());
  }
  for (const spv::Function op : t.module.functions) {
    if (is_wanted_export(t, op)) add_function(t, op.result());
  }
}

void log_values(Translator& t) {
  for (Id id = 1; id < t.module.bound(); ++id) {
    const Slot* slot = t.slot(id);
    if (!slot) continue;
    const spv::Instruction op = t.current = t.module.definition(id);
    t.log(LogLevel::info, slot->value.type ? concat("%", id, " = ", op.opcode(), ": ", slot->value.type)
                                           : concat("%", id, " = ", op.opcode()));
  }
}

void translate_module(Translator& t) {
  check_capabilities(t);
  read_memory_model(t);
  t.workarounds = active_workarounds(t.module, t.options);
  t.current = {};
  const bool has_nodes = t.module.declared.contains(spv::Capability::ShaderEnqueueAMDX);
  if (has_nodes) check_graph_declarations(t);
  add_entry_points(t);
  if (t.options.extent == Extent::library) add_exports(t);
  // NOLINTNEXTLINE(modernize-loop-convert): each body may queue more.
  for (size_t i = 0; i < t.pending_functions.size(); ++i) {
    const auto [op, function] = t.pending_functions[i];
    translate_body(t, op, *function);
  }
  refuse_recursion(t);
  list_interfaces(t);
  if (has_nodes) check_graph_nodes(t);
}

nir::ShaderPtr translate_in(Arena& scratch, const spv::Module& module, const Options& options) {
  // A typical shader then takes one allocation. A module of many entry points must not make each pay for all.
  const size_t expected_bytes = std::clamp<size_t>(module.words().size() * 16, 3072, 16384);
  nir::ShaderPtr shader = nir::Shader::create(scratch.upstream(), expected_bytes & ~size_t{7});
  shader->arena.set_limit(memory_limit(module.words().size()));
  Translator& t = *scratch.make<Translator>(module, options, scratch, *shader);
  try {
    translate_module(t);
  } catch (Error& error) {
    locate(error, module, t.current);
    if (options.log_values) log_values(t);
    throw;
  }
  if (options.log_values) log_values(t);
  shader->arena.set_limit(SIZE_MAX);
  return shader;
}

/// Has the context's scratch memory, empty and limited, for as long as it lives.
class ScratchUse {
 public:
  ScratchUse(Arena& scratch, size_t module_words) : scratch_(scratch) {
    scratch.reset();
    scratch.set_limit(memory_limit(module_words));
  }
  ScratchUse(const ScratchUse&) = delete;
  ScratchUse& operator=(const ScratchUse&) = delete;
  ~ScratchUse() { scratch_.set_limit(SIZE_MAX); }

 private:
  Arena& scratch_;
};

}  // namespace

nir::Environment environment_of(const spv::Module& module, const Options& options) {
  if (module.memory_model.memory_model() == spv::MemoryModel::OpenCL) return nir::Environment::opencl;
  return options.environment == nir::Environment::opengl ? nir::Environment::opengl : nir::Environment::vulkan;
}

nir::ShaderPtr translate(Context& context, std::span<const uint32_t> words, const Options& options) {
  const ScratchUse use(context.scratch, words.size());
  const spv::Module& module = *context.scratch.make<spv::Module>(words, context.scratch, options.keep_names);
  return translate_in(context.scratch, module, options);
}

nir::ShaderPtr translate(Context& context, const spv::Module& module, const Options& options) {
  const ScratchUse use(context.scratch, module.words().size());
  return translate_in(context.scratch, module, options);
}

}  // namespace spinir::vtn
