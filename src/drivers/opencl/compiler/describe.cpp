#include "drivers/opencl/compiler/describe.h"

#include <map>

namespace spinir::clc {
namespace {

using nir::ExecutionMode;

/// The lists that the LLVM-SPIRV translator writes as "kernel_arg_type.KERNEL.int,float*,", by all before the list.
using Lists = std::map<std::string_view, std::string_view>;

Lists argument_lists(const spv::Module& module) {
  Lists lists;
  for (const spv::Instruction op : module.declarations()) {
    const std::string_view text = op.is<spv::String>() ? module.string(op.result_id()) : "";
    const size_t dot = text.find('.', text.find('.') + 1);
    if (text.starts_with("kernel_arg_type") && dot != std::string_view::npos)
      lists.emplace(text.substr(0, dot), text.substr(dot + 1));
  }
  return lists;
}

std::string_view take_item(std::string_view& list) {
  const std::string_view item = list.substr(0, list.find(','));
  list.remove_prefix(std::min(list.size(), item.size() + 1));
  return item;
}

void add_argument_info(Kernel& kernel, const Lists& lists) {
  const auto types = lists.find(concat("kernel_arg_type.", kernel.name));
  if (types == lists.end()) return;
  const auto qualifiers = lists.find(concat("kernel_arg_type_qual.", kernel.name));
  std::string_view type_list = types->second;
  std::string_view qualifier_list = qualifiers != lists.end() ? qualifiers->second : "";
  kernel.has_argument_info = true;
  for (Argument& argument : kernel.arguments) {
    argument.type_name = take_item(type_list);
    const std::string_view words = take_item(qualifier_list);
    argument.is_const = words.find("const") != std::string_view::npos;
    argument.is_restrict = words.find("restrict") != std::string_view::npos;
    argument.is_volatile = words.find("volatile") != std::string_view::npos;
  }
}

Argument describe_argument(const nir::Reflection::Argument& reflected) {
  const nir::Type& type = *reflected.type;
  Argument argument;
  argument.kind = reflected.kind;
  argument.name = reflected.param->name;
  if (reflected.kind == nir::ArgumentKind::value) argument.size = type.size;
  if (reflected.kind == nir::ArgumentKind::image) {
    argument.dim = type.dim;
    argument.is_arrayed = has(type.flags, nir::TypeFlags::arrayed);
    argument.access = has(type.access, nir::Access::readonly)    ? Argument::Access::read_only
                      : has(type.access, nir::Access::writeonly) ? Argument::Access::write_only
                                                                 : Argument::Access::read_write;
  }
  return argument;
}

// The translator makes each kernel an ordinary function, which has the annotations, and an entry point that calls it.
std::string_view type_hint(const spv::Module& module, spv::Id entry) {
  spv::Instruction op = module.definition(entry);
  while (!op.is<spv::FunctionCall>() && !op.is<spv::FunctionEnd>()) op = op.next();
  if (!op.is<spv::FunctionCall>()) return {};
  for (const spv::Annotation& annotation : module.annotations(op.as<spv::FunctionCall>().function())) {
    const std::string_view text =
        annotation.kind == spv::Decoration::UserSemantic ? annotation.operands().string() : "";
    if (text.starts_with("vec_type_hint(")) return text;
  }
  return {};
}

std::string attributes(const nir::EntryPoint& entry, std::string_view hint) {
  std::string text(hint);
  for (const auto& [mode, name] : {std::pair(ExecutionMode::local_size, "reqd_work_group_size"),
                                   std::pair(ExecutionMode::local_size_hint, "work_group_size_hint"),
                                   std::pair(ExecutionMode::subgroup_size, "intel_reqd_sub_group_size")}) {
    const nir::ModeSetting* setting = entry.find(mode);
    if (!setting) continue;
    text += concat(text.empty() ? "" : " ", name);
    for (size_t i = 0; i < setting->operands.size() && setting->operands[i]; ++i)
      text += concat(i == 0 ? "(" : ",", setting->operands[i]->value);
    text += ")";
  }
  return text;
}

}  // namespace

Description describe(const spv::Module& module, const Facts& facts, const nir::Shader& shader) {
  Description description;
  description.optimize = !facts.no_optimization;
  if (facts.unsafe_math) description.precision = Precision::relaxed;
  if (facts.correctly_rounded) description.precision = Precision::strict;
  const Lists lists = argument_lists(module);
  for (size_t i = 0; i < shader.entry_points.size(); ++i) {
    const nir::EntryPoint& entry = *shader.entry_points[i];
    Kernel& kernel = description.kernels.emplace_back();
    kernel.name = entry.name;
    const nir::Reflection reflection = nir::reflect(shader, entry);
    for (const auto& argument : reflection.arguments) kernel.arguments.push_back(describe_argument(argument));
    add_argument_info(kernel, lists);
    if (facts.from_source.contains(entry.name))
      kernel.attributes = attributes(entry, type_hint(module, module.entry_points[i].function));
    kernel.uniform_work_groups = facts.uniform.contains(entry.name);
    kernel.required_size = entry.workgroup_size();
    if (const nir::ModeSetting* subgroups = entry.find(ExecutionMode::subgroups_per_workgroup))
      kernel.required_subgroups = subgroups->operands[0]->value;
  }
  for (const nir::Variable* variable : shader.variables) {
    if (variable->mode == nir::Mode::global) description.global_variable_size += variable->type->size;
  }
  return description;
}

}  // namespace spinir::clc
