#include <algorithm>

#include "mapping/mapping.h"
#include "vtn/declarations.h"

namespace spinir::vtn {
namespace {

using nir::ExecutionMode;

constexpr std::array<unsigned, 3> kFloatSizes = {16, 32, 64};

struct Selected {
  const spv::EntryPointInfo* info;
  nir::EntryPoint* entry;
  std::array<std::optional<InstrFlags>, 3> fast_math_defaults;
  bool has_float_controls;
};

[[noreturn]] void refuse_selection(const Translator& t, size_t count) {
  constexpr size_t kMostListed = 20;
  if (t.module.entry_points.empty()) fail(ErrorCode::not_found, "the module has no entry points");
  std::string message = count == 0 ? "no entry point matches" : "several entry points match";
  message += "; the module has";
  for (const auto& info : std::span(t.module.entry_points).first(std::min(kMostListed, t.module.entry_points.size())))
    message += concat(message.ends_with(')') ? ", '" : " '", info.name, "' (", info.model, ")");
  fail(ErrorCode::not_found, message, t.module.entry_points.size() > kMostListed ? " and more" : "");
}

nir::EntryPoint* add_entry_point(Translator& t, const spv::EntryPointInfo& info) {
  t.current = info.instruction;
  const auto stage = mapping::to_stage(info.model);
  if (!stage) unsupported("the execution model ", static_cast<uint32_t>(info.model));
  require((stage == nir::Stage::kernel) == t.is_kernel(), "the execution model ", info.model,
          " does not fit the memory model");
  nir::Function* function = add_function(t, info.function);
  require(function->linkage != nir::Linkage::import_, "an entry point cannot be imported");
  require(function->return_type->is(TypeKind::void_) && (t.is_kernel() || function->params.empty()),
          "an entry point cannot return a value, and only a kernel can have parameters");
  nir::EntryPoint* entry = t.shader.add_entry_point(info.name, *stage, function);
  if (function->name.empty()) function->name = entry->name;
  t.stages |= 1U << static_cast<unsigned>(*stage);
  return entry;
}

unsigned num_operands(ExecutionMode mode) {
  using enum ExecutionMode;
  switch (mode) {
    case local_size:
    case local_size_hint:
    case static_num_workgroups:
    case max_num_workgroups: return 3;
    case shares_input_with: return 2;
    case invocations:
    case output_vertices:
    case output_primitives:
    case vec_type_hint:
    case subgroup_size:
    case subgroups_per_workgroup:
    case is_api_entry:
    case max_node_recursion:
    case shader_index: return 1;
    default: return mode >= denorm_preserve && mode <= rounding_mode_rtz ? 1 : 0;
  }
}

const Constant* id_operand(Translator& t, ExecutionMode mode, unsigned position, Id id) {
  if (mode == ExecutionMode::is_api_entry) {
    t.require_same_type(t.constant(id)->type, nir::scalar_type(BaseType::bool_));
  } else if (mode == ExecutionMode::shares_input_with && position == 0) {
    require(t.constant(id)->type->is(TypeKind::void_), "a node's name must be a string constant");
  } else {
    constant_number(t, id);
  }
  return t.constant(id);
}

void read_fast_math_default(Translator& t, Selected& selected, spv::Operands operands) {
  selected.has_float_controls = true;
  const Type* type = t.type(operands.next());
  const auto mask = static_cast<spv::FPFastMathMode>(t.literal(operands.next()));
  require(type->is(TypeKind::scalar) && (is_float(type->base) || is_encoded_float(type->base)),
          "the type must be a float");
  if (is_float(type->base))
    selected.fast_math_defaults[type->shape.bits / 32] = mapping::each_bit(mask, mapping::to_instr_flags);
}

[[gnu::noinline]] void read_mode(Translator& t, Selected& selected, spv::OpExecutionMode op) {
  t.current = op;
  spv::Operands operands = op.mode();
  const auto declared = operands.next<spv::ExecutionMode>();
  if (declared == spv::ExecutionMode::FPFastMathDefault) return read_fast_math_default(t, selected, operands);
  const auto mode = mapping::to_execution_mode(declared);
  if (!mode) unsupported("the execution mode ", static_cast<uint32_t>(declared), " (", declared, ")");
  const bool has_ids = op.is<spv::ExecutionModeId>();
  require(has_ids || (mode != ExecutionMode::is_api_entry && mode != ExecutionMode::shares_input_with), declared,
          " needs OpExecutionModeId");
  nir::ModeSetting setting{*mode};
  for (unsigned i = 0; i < num_operands(*mode); ++i) {
    const uint32_t word = operands.next();
    setting.operands[i] = has_ids ? id_operand(t, *mode, i, word) : t.shader.scalar_constant(BaseType::uint32, word);
  }
  selected.has_float_controls |= mode == ExecutionMode::contraction_off ||
                                 (mode >= ExecutionMode::denorm_preserve && mode <= ExecutionMode::rounding_mode_rtz);
  if (selected.entry->modes.size() == kMaxExecutionModes)
    fail(ErrorCode::limit, "an entry point has more than the limit of ", kMaxExecutionModes, " execution modes");
  selected.entry->modes.push_back(setting);
}

void replace_mode(nir::EntryPoint& entry, const nir::ModeSetting& setting) {
  std::erase_if(entry.modes, [&](const nir::ModeSetting& other) { return other.mode == setting.mode; });
  entry.modes.push_back(setting);
}

// A constant with the WorkgroupSize built-in wins over the execution modes.
const Constant* workgroup_size_constant(Translator& t) {
  for (const Id id : t.module.workgroup_sizes) {
    t.current = t.module.definition(id);
    if (is_variable(t.current) || t.current.result_type_id() == 0) continue;
    const Constant* size = t.constant(id);
    require(size->type->shape.components == 3 && is_integer(size->type->base), "WorkgroupSize must be three integers");
    return size;
  }
  return nullptr;
}

void override_modes(Translator& t, nir::EntryPoint& entry, const Constant* size) {
  using enum nir::Stage;
  const auto number = [&](uint32_t value) { return t.shader.scalar_constant(BaseType::uint32, value); };
  if (size && (entry.stage == compute || entry.stage == task || entry.stage == mesh || entry.stage == kernel))
    replace_mode(entry, {ExecutionMode::local_size,
                         {constant_element(t, size, 0), constant_element(t, size, 1), constant_element(t, size, 2)}});
  if (const nir::ModeSetting* local_size = entry.find(ExecutionMode::local_size)) {
    for (const Constant* operand : local_size->operands) {
      require(operand->kind != nir::ConstantKind::address, "a workgroup's size cannot be an address");
      require(operand->is_open() || operand->value != 0, "a workgroup's size cannot be 0");
    }
  }
  if (t.options.shader_index && t.module.declared.contains(spv::Capability::ShaderEnqueueAMDX))
    replace_mode(entry, {ExecutionMode::shader_index, {number(*t.options.shader_index)}});
  if (t.options.subgroup_size != 0 && t.module.declared.contains(spv::Capability::GroupNonUniform))
    replace_mode(entry, {ExecutionMode::subgroup_size, {number(t.options.subgroup_size)}});
}

// Applications declare these without using them, in stages that cannot have them or beyond what the device has.
bool is_kept_only_if_used(Translator& t, spv::Instruction op) {
  using enum spv::StorageClass;
  const spv::StorageClass storage_class = op.as<spv::Variable>().storage_class();
  if (storage_class != Output)
    return storage_class == IncomingRayPayloadKHR || storage_class == IncomingCallableDataKHR ||
           storage_class == HitAttributeKHR;
  const spv::Annotation* builtin = t.module.find(op.result_id(), spv::Decoration::BuiltIn);
  return builtin && (spv::BuiltIn{builtin->value()} == spv::BuiltIn::ClipDistance ||
                     spv::BuiltIn{builtin->value()} == spv::BuiltIn::CullDistance);
}

void add_interface(Translator& t, const Selected& selected) {
  t.current = selected.info->instruction;
  selected.entry->interface.reserve(selected.info->interface.size());
  for (const Id id : selected.info->interface) {
    const spv::Instruction op = t.module.definition(id);
    require(is_variable(op), "%", id, " in the interface is not a variable");
    if (!is_kept_only_if_used(t, op)) t.variable(id);
  }
}

Translator::FloatMode float_mode(const Translator& t, const Selected* selected, unsigned bits) {
  const FloatControls& driver = t.options.float_controls;
  const auto declares = [&](ExecutionMode mode) {
    return selected && selected->has_float_controls &&
           std::ranges::any_of(selected->entry->modes, [&](const nir::ModeSetting& setting) {
             return setting.mode == mode && (!setting.operands[0] || setting.operands[0]->value == bits);
           });
  };
  Translator::FloatMode mode{t.is_kernel() ? InstrFlags::contract : nir::kFastMath};
  if (declares(ExecutionMode::contraction_off) || (driver.contraction_off & bits) != 0)
    mode.flags &= ~InstrFlags::contract;
  if (declares(ExecutionMode::signed_zero_inf_nan_preserve) || (driver.signed_zero_inf_nan_preserve & bits) != 0)
    mode.flags &= ~(InstrFlags::nnan | InstrFlags::ninf | InstrFlags::nsz);
  // One FPFastMathDefault takes every freedom from the types that have none.
  if (selected && selected->fast_math_defaults != decltype(selected->fast_math_defaults){})
    mode.flags = selected->fast_math_defaults[bits / 32].value_or(InstrFlags::none);
  if (declares(ExecutionMode::denorm_flush_to_zero) ||
      ((driver.denorm_flush_to_zero & bits) != 0 && !declares(ExecutionMode::denorm_preserve)))
    mode.flags |= InstrFlags::flush_denorms;
  if (declares(ExecutionMode::rounding_mode_rtz) ||
      ((driver.rounding_mode_rtz & bits) != 0 && !declares(ExecutionMode::rounding_mode_rte)))
    mode.rounding = nir::Rounding::rtz;
  return mode;
}

// Entry points share functions, so they get the freedoms that all of them grant.
void set_float_modes(Translator& t, std::span<const Selected> entries) {
  const auto is_plain = [](const Selected& selected) { return !selected.has_float_controls; };
  if (t.options.float_controls == FloatControls{} && std::ranges::all_of(entries, is_plain))
    return t.float_modes.fill(float_mode(t, nullptr, 32));
  for (size_t i = 0; i < kFloatSizes.size(); ++i) {
    Translator::FloatMode& shared = t.float_modes[i] =
        float_mode(t, entries.empty() ? nullptr : entries.data(), kFloatSizes[i]);
    for (const Selected& selected : entries.subspan(entries.empty() ? 0 : 1)) {
      const Translator::FloatMode own = float_mode(t, &selected, kFloatSizes[i]);
      if (own.rounding != shared.rounding || (own.flags & ~nir::kFastMath) != (shared.flags & ~nir::kFastMath))
        unsupported("translating entry points with different rounding or denormal modes together");
      shared.flags &= own.flags;
    }
  }
  t.has_mixed_float_modes = t.float_modes[0] != t.float_modes[1] || t.float_modes[2] != t.float_modes[1];
}

}  // namespace

bool is_selected(const Options& options, const spv::EntryPointInfo& info) {
  return (!options.entry_point || options.entry_point == info.name) &&
         (!options.stage || options.stage == mapping::to_stage(info.model));
}

void add_entry_points(Translator& t) {
  for (const spv::EntryPointInfo& info : t.module.entry_points) {
    if (is_selected(t.options, info)) t.chosen_entry_points.push_back(&info);
  }
  const size_t count = t.chosen_entry_points.size();
  if (t.options.extent == Extent::entry_point ? count != 1 : count == 0 && t.options.extent != Extent::library)
    refuse_selection(t, count);

  const std::span<Selected> entries = t.scratch.array<Selected>(count);
  auto next = entries.begin();
  for (const spv::EntryPointInfo* info : t.chosen_entry_points) {
    next->info = info;
    next++->entry = add_entry_point(t, *info);
  }
  const auto function_of = [](const Selected& selected) { return selected.info->function; };
  if (count > 1)
    std::ranges::sort(entries, {},
                      [&](const Selected& selected) { return std::pair(function_of(selected), selected.info); });
  for (const spv::OpExecutionMode op : t.module.execution_modes) {
    auto selected = std::ranges::lower_bound(entries, op.entry_point(), {}, function_of);
    for (; selected != entries.end() && function_of(*selected) == op.entry_point(); ++selected)
      read_mode(t, *selected, op);
  }
  const Constant* size = workgroup_size_constant(t);
  for (const Selected& selected : entries) {
    add_interface(t, selected);
    override_modes(t, *selected.entry, size);
  }
  set_float_modes(t, entries);
}

void list_interfaces(Translator& t) {
  // A module before SPIR-V 1.4 may list a variable twice.
  const auto listed_by = t.scratch.array<const nir::EntryPoint*>(t.shader.num_variables);
  auto next = t.shader.entry_points.begin();
  for (const spv::EntryPointInfo* info : t.chosen_entry_points) {
    nir::EntryPoint* entry = *next++;
    for (const Id id : info->interface) {
      const Slot* slot = t.slot(id);
      if (!slot || slot->kind != Slot::variable) continue;
      auto* variable = static_cast<nir::Variable*>(slot->object);
      if (std::exchange(listed_by[variable->index], entry) != entry) entry->interface.push_back(variable);
      if (slot->block == Slot::kNowhere && entry->stage == nir::Stage::fragment &&
          switches_on_sample_shading(*variable))
        variable->decorations.qualifiers |= nir::Qualifier::only_declared;
    }
  }
}

}  // namespace spinir::vtn
