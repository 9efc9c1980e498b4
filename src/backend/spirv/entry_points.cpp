// The frame of a module: entry points with their interfaces and modes, and the memory model.

#include <algorithm>

#include "backend/spirv/emitter.h"
#include "mapping/mapping.h"

namespace spinir::backend::spirv {
namespace {

using nir::Builtin;
using nir::EntryPoint;
using nir::ExecutionMode;
using nir::Stage;

bool is_input_or_output(Mode mode) {
  return mode == Mode::shader_in || mode == Mode::shader_out || mode == Mode::system;
}

// The neighbouring stages, or the fixed functions, see these whether or not the shader uses them.
bool is_always_declared(const nir::Variable& variable) {
  // One block in shared memory may be what zeroes the others.
  if (variable.mode == Mode::shared) return variable.initializer && has(variable.type->flags, nir::TypeFlags::block);
  if (variable.mode == Mode::system) return switches_on_sample_shading(variable);
  return variable.mode == Mode::shader_in || variable.mode == Mode::shader_out || variable.mode == Mode::node_payload;
}

bool belongs_to_nv_mesh(const nir::Variable* variable) {
  const Builtin builtin = variable->decorations.builtin;
  return (builtin >= Builtin::task_count && builtin <= Builtin::primitive_indices) ||
         has(variable->decorations.qualifiers, nir::Qualifier::per_task);
}

spv::ExecutionModel model_of(const EntryPoint& entry, const Features& features) {
  const bool is_mesh = entry.stage == Stage::task || entry.stage == Stage::mesh;
  const bool only_nv = features.is_listed(Capability::MeshShadingNV) && !features.is_listed(Capability::MeshShadingEXT);
  if (is_mesh && (only_nv || std::ranges::any_of(entry.interface, belongs_to_nv_mesh)))
    return entry.stage == Stage::task ? spv::ExecutionModel::TaskNV : spv::ExecutionModel::MeshNV;
  return *mapping::to_spirv_execution_model(entry.stage);
}

bool takes_ids(ExecutionMode mode) {
  return (mode >= ExecutionMode::is_api_entry && mode <= ExecutionMode::max_num_workgroups) ||
         mode == ExecutionMode::shares_input_with;
}

bool is_open(const nir::ModeSetting& setting) {
  return std::ranges::any_of(setting.operands, [](const Constant* operand) { return operand && operand->is_open(); });
}

bool uses_stream(const nir::Variable* variable) {
  const auto is_other = [](const nir::Decorations& decorations) {
    return decorations.get(nir::Field::stream).value_or(0) != 0;
  };
  return is_other(variable->decorations) ||
         std::ranges::any_of(variable->type->members,
                             [&](const nir::Member& member) { return is_other(*member.decorations); });
}

}  // namespace

Emitter::Emitter(nir::Shader& source, const Options& settings, Dialect tried, Arena& scratch)
    : shader(source),
      options(settings),
      arena(scratch),
      dialect(tried),
      needed(tried),
      writer(scratch),
      features(settings.target, scratch),
      types(source, writer, features, tried, settings.debug_info, scratch),
      path_(&scratch),
      chain_(&scratch),
      static_uses_(&scratch),
      variables_(source.num_variables, &scratch),
      functions_(&scratch),
      pending_functions_(&scratch),
      files_(scratch.array<Id>(source.files.size())) {
  types.addresses = this;
  functions_.reserve(source.num_functions);
  for (uint32_t i = 0; i < source.num_functions; ++i) functions_.emplace_back(scratch);
  path_.reserve(8);
  chain_.reserve(12);
}

void Emitter::require_stage(const EntryPoint& entry) {
  if (entry.name.find('\0') != entry.name.npos) refuse("the name of an entry point cannot hold a NUL");
  stages_ |= 1U << static_cast<unsigned>(entry.stage);
  features.use(model_of(entry, features));
  if (entry.stage == Stage::geometry) uses_streams |= std::ranges::any_of(entry.interface, uses_stream);
}

Id Emitter::common_workgroup_size() {
  Id common = nullptr;
  for (const EntryPoint* entry : shader.entry_points) {
    const nir::ModeSetting* setting = entry->find(ExecutionMode::local_size);
    if (!setting) continue;
    OperandList operands{types.vector_type(BaseType::uint32, 3)};
    for (const Constant* side : setting->operands)
      operands.add(types.constant(*side, types.vector_type(BaseType::uint32)));
    const Id size = types.composite(operands);
    if (common && common != size) return nullptr;
    common = size;
  }
  return common;
}

Id Emitter::workgroup_size() {
  if (!workgroup_size_) workgroup_size_ = common_workgroup_size();
  return *workgroup_size_;
}

// Vulkan, "Sample Shading": a static use counts even where nothing depends on it.
void Emitter::add_static_uses(const EntryPoint& entry) {
  if (entry.stage != Stage::fragment) return;
  for (const nir::Variable* input : entry.interface) {
    if (!switches_on_sample_shading(*input) || has(input->decorations.qualifiers, nir::Qualifier::only_declared))
      continue;
    const Id id = variable(*input);
    static_uses_.push_back(writer.read(spv::Op::Load, {pointee_of(id), id}));
  }
}

void Emitter::keep_interfaces() {
  writer.mark();
  for (const Id load : static_uses_) {
    if (!load->arg(0)->live || shader.entry_points.size() > 1) writer.keep(load);
  }
  for (const EntryPoint* entry : shader.entry_points) {
    for (const nir::Variable* declared : entry->interface) {
      if (is_always_declared(*declared)) writer.keep(variable(*declared));
    }
  }
  writer.mark();
}

// Before SPIR-V 1.4, an interface has only the inputs and outputs.
void Emitter::append_interface(const EntryPoint& entry, Vector<Operand>& operands) {
  const auto add = [&](const nir::Variable* global) {
    VariableState& state = variables_[global->index];
    if (!state.id->live || !(features.has_version(4) || is_input_or_output(global->mode))) return;
    if (std::exchange(state.noted_for, &entry) != &entry) operands.emplace_back(state.id);
  };
  for (const nir::Variable* declared : entry.interface) {
    if (is_always_declared(*declared)) add(declared);
  }
  Vector<const nir::Function*> reached({entry.function}, &arena);
  while (!reached.empty()) {
    FunctionState& state = functions_[reached.back()->index];
    reached.pop_back();
    if (std::exchange(state.noted_for, &entry) == &entry) continue;
    std::ranges::for_each(state.globals, add);
    reached.insert(reached.end(), state.callees.begin(), state.callees.end());
  }
}

void Emitter::emit_entry_point(const EntryPoint& entry) {
  Vector<Operand> operands(&arena);
  operands.reserve(entry.interface.size() + 8);
  operands.assign({model_of(entry, features), functions_[entry.function->index].id});
  Writer::append_text(operands, entry.name);
  append_interface(entry, operands);
  writer.modes.append(writer.keep(writer.create(spv::Op::EntryPoint, Operands(operands))));
}

// LocalSizeId needs the feature maintenance4. The built-in does not, but it holds for the whole module.
void Emitter::emit_mode(const EntryPoint& entry, const nir::ModeSetting& setting, Section& section) {
  spv::ExecutionMode mode = *mapping::to_spirv_execution_mode(setting.mode);
  bool has_ids = takes_ids(setting.mode);
  if (setting.mode == ExecutionMode::local_size && is_open(setting)) {
    const Id size = workgroup_size();
    if (size && !size->notes)
      types.decorate(writer.keep(size), spv::Decoration::BuiltIn, {spv::BuiltIn::WorkgroupSize});
    has_ids = !size;
    if (has_ids) mode = spv::ExecutionMode::LocalSizeId;
  }
  OperandList operands{functions_[entry.function->index].id, features.use(mode)};
  for (const Constant* operand : setting.operands) {
    if (operand) operands.add(has_ids ? Operand(types.constant(*operand)) : Operand(operand->value));
  }
  section.append(writer.keep(writer.create(has_ids ? spv::Op::ExecutionModeId : spv::Op::ExecutionMode, operands)));
}

void Emitter::emit_memory_model() {
  const bool has_addresses = features.is_declared(Capability::PhysicalStorageBufferAddresses);
  writer.modes.append(writer.keep(
      writer.create(spv::Op::MemoryModel,
                    {has_addresses ? spv::AddressingModel::PhysicalStorageBuffer64 : spv::AddressingModel::Logical,
                     shader.vulkan_memory_model ? spv::MemoryModel::Vulkan : spv::MemoryModel::GLSL450})));
}

std::vector<uint32_t> Emitter::run() {
  features.require(Capability::Shader, "a shader");
  if (shader.vulkan_memory_model) features.require(Capability::VulkanMemoryModel, "the Vulkan memory model");
  for (const EntryPoint* entry : shader.entry_points) require_stage(*entry);
  for (const EntryPoint* entry : shader.entry_points) {
    for (const nir::Variable* declared : entry->interface) {
      if (is_always_declared(*declared)) variable(*declared);
    }
    function_id(*entry->function);
    functions_[entry->function->index].entry_points.push_back(entry);
  }
  for (size_t i = 0; i < pending_functions_.size(); ++i) emit_function(*pending_functions_[i]);
  if (needed != dialect) return {};

  Section settings;
  for (const EntryPoint* entry : shader.entry_points) {
    // Modes belong to a function, which entry points may share.
    if (std::exchange(functions_[entry->function->index].has_modes, true)) continue;
    for (const nir::ModeSetting& setting : entry->modes) {
      // Vulkan sets the size of subgroups through the pipeline.
      if (setting.mode != ExecutionMode::subgroup_size) emit_mode(*entry, setting, settings);
    }
  }
  keep_interfaces();
  emit_memory_model();
  for (const EntryPoint* entry : shader.entry_points) emit_entry_point(*entry);
  writer.modes.last->next = settings.first;
  features.require_for_code(writer);
  features.write(writer);
  return writer.finish(options.target.version, options.target.generator);
}

}  // namespace spinir::backend::spirv
