#include "pipe/clspv/arguments.h"

#include <algorithm>

#include "spirv/clspv_table.h"

namespace spinir::pipe::clspv {
namespace {

using nir::ArgumentKind;
using spv::clspv::Kind;
using spv::clspv::Record;

constexpr uint32_t kConstantAddress = 0x119d;  // CL_KERNEL_ARG_ADDRESS_CONSTANT

ArgumentKind kind_of(const Record& record) {
  switch (record.kind) {
    case Kind::argument_storage_buffer:
    case Kind::argument_pointer_push_constant:
    case Kind::argument_pointer_uniform:
      return record.info && record.info->address_qualifier == kConstantAddress ? ArgumentKind::constant
                                                                               : ArgumentKind::global;
    case Kind::argument_uniform: return ArgumentKind::constant;
    case Kind::argument_pod_storage_buffer:
    case Kind::argument_pod_uniform:
    case Kind::argument_pod_push_constant: return ArgumentKind::value;
    case Kind::argument_sampler: return ArgumentKind::sampler;
    case Kind::argument_workgroup: return ArgumentKind::local;
    default: return ArgumentKind::image;
  }
}

/// The innermost member that is exactly the record's bytes.
const nir::Type* member_for(const nir::Type* type, const Record& record) {
  const nir::Type* found = nullptr;
  for (uint32_t offset = record.offset; type->is(nir::TypeKind::struct_);) {
    const auto holder = std::ranges::find_if(type->members, [&](const nir::Member& member) {
      return member.offset.value <= offset && offset - member.offset.value < member.type->size;
    });
    if (holder == type->members.end()) break;
    offset -= holder->offset.value;
    type = holder->type;
    if (offset == 0 && (type->size == record.size || 3 * type->size == 4 * record.size)) found = type;
  }
  return found;
}

/// The type of the variable that the record speaks of.
const nir::Type* declared_type(const nir::Reflection& used, const Record& record) {
  if (record.kind == Kind::argument_workgroup) {
    for (const nir::Variable* variable : used.shader->variables) {
      const nir::Constant* length = variable->type->length.open;
      if (length && length->kind == nir::ConstantKind::spec && length->spec_id == record.spec_id) return variable->type;
    }
    return nullptr;
  }
  if (!layout_of(record.kind).has(&Record::binding))
    return used.push_constants.empty() ? nullptr : used.push_constants[0].variable->type;
  const auto found = std::ranges::find_if(used.resources, [&](const nir::Reflection::Resource& resource) {
    const nir::Decorations& decorations = resource.variable->decorations;
    return decorations.get(nir::Field::descriptor_set) == record.set &&
           decorations.get(nir::Field::binding) == record.binding;
  });
  return found != used.resources.end() ? found->type : nullptr;
}

const nir::Type* type_of(const nir::Reflection& used, const Record& record, ArgumentKind kind) {
  const nir::Type* type = declared_type(used, record);
  if (!type) return nullptr;
  if (kind == ArgumentKind::value) return member_for(type, record);
  if (kind == ArgumentKind::image) return type->is(nir::TypeKind::image) ? type : nullptr;
  if (record.kind == Kind::argument_pointer_push_constant || record.kind == Kind::argument_pointer_uniform)
    return nullptr;
  return type->members.size() == 1 ? type->members[0].type : type;
}

}  // namespace

std::vector<Argument> describe_arguments(const nir::Shader& shader, const nir::EntryPoint& entry,
                                         const spv::clspv::Kernel& kernel) {
  const nir::Reflection used = nir::reflect(shader, entry);
  std::vector<Argument> arguments(kernel.num_arguments);
  for (const Record& record : kernel.records) {
    if (is_argument(record.kind))
      arguments.at(record.ordinal) = {kind_of(record), &record, type_of(used, record, kind_of(record))};
  }
  return arguments;
}

}  // namespace spinir::pipe::clspv
