#include "drivers/opencl/compiler/clspv.h"

#include <algorithm>

#include "pipe/clspv/arguments.h"
#include "pipe/clspv/grid_rules.h"
#include "vtn/vtn.h"

namespace spinir::clc {
namespace {

using spv::clspv::Kind;

// As CL/cl.h has them.
constexpr uint32_t kReadWrite = 0x11a2;
constexpr uint32_t kConst = 1;
constexpr uint32_t kRestrict = 2;
constexpr uint32_t kVolatile = 4;

void describe_image(Argument& argument, const spv::clspv::Record& record, const nir::Type* type) {
  const bool is_read =
      record.kind == Kind::argument_sampled_image || record.kind == Kind::argument_uniform_texel_buffer;
  const bool is_both = record.info && record.info->access_qualifier == kReadWrite;
  argument.access = is_read   ? Argument::Access::read_only
                    : is_both ? Argument::Access::read_write
                              : Argument::Access::write_only;
  argument.has_any_shape = type == nullptr;
  if (!type) return;
  argument.dim = type->dim;
  argument.is_arrayed = has(type->flags, nir::TypeFlags::arrayed);
}

Argument describe_argument(const pipe::clspv::Argument& reflected) {
  Argument argument;
  argument.kind = reflected.kind;
  argument.is_unused = reflected.record == nullptr;
  if (!reflected.record) return argument;
  const spv::clspv::Record& record = *reflected.record;
  if (reflected.kind == nir::ArgumentKind::value) {
    argument.size = record.size;
    argument.has_any_shape = true;
  }
  if (reflected.kind == nir::ArgumentKind::image) describe_image(argument, record, reflected.type);
  const spv::clspv::ArgumentInfo info = record.info.value_or(spv::clspv::ArgumentInfo());
  argument.name = info.name;
  argument.type_name = info.type_name.value_or("");
  argument.is_const = (info.type_qualifier.value_or(0) & kConst) != 0;
  argument.is_restrict = (info.type_qualifier.value_or(0) & kRestrict) != 0;
  argument.is_volatile = (info.type_qualifier.value_or(0) & kVolatile) != 0;
  return argument;
}

Kernel describe_kernel(const nir::Shader& shader, const nir::EntryPoint& entry,
                       const spv::clspv::Reflection& reflection) {
  const spv::clspv::Kernel* reflected = reflection.kernel(entry.name);
  require(reflected && entry.stage == nir::Stage::compute, "the module's reflection has no kernel '", entry.name, "'");
  Kernel kernel;
  kernel.name = entry.name;
  kernel.attributes = reflected->attributes;
  for (const pipe::clspv::Argument& argument : pipe::clspv::describe_arguments(shader, entry, *reflected))
    kernel.arguments.push_back(describe_argument(argument));
  kernel.has_argument_info =
      std::ranges::any_of(reflected->records, [](const spv::clspv::Record& record) { return record.info.has_value(); });
  const pipe::clspv::GridRules rules(shader, entry, reflection, *reflected);
  kernel.required_size = rules.required_size;
  kernel.uniform_work_groups = !rules.takes_non_uniform();
  return kernel;
}

}  // namespace

Translation translate_clspv(const spv::Module& module, spv::clspv::Reflection reflection, bool source_lines) {
  vtn::Options options;
  options.extent = module.entry_points.empty() ? vtn::Extent::library : vtn::Extent::all_entry_points;
  options.open_spec_constants = true;
  options.keep_names = true;
  options.debug_info = source_lines;
  vtn::Context context;
  Translation translation{{}, vtn::translate(context, module, options)};
  Description& description = translation.description;
  description.optimize = !Facts(module).no_optimization;
  for (const nir::EntryPoint* entry : translation.shader->entry_points)
    description.kernels.push_back(describe_kernel(*translation.shader, *entry, reflection));
  for (const spv::clspv::Record& record : reflection.records) {
    if (record.kind == Kind::program_scope_variables_storage_buffer ||
        record.kind == Kind::program_scope_variable_pointer_push_constant)
      description.global_variable_size += record.data.size();
  }
  translation.reflection = std::move(reflection);
  return translation;
}

}  // namespace spinir::clc
