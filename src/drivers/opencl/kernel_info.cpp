#include <algorithm>

#include "drivers/opencl/entry.h"
#include "drivers/opencl/kernel.h"

namespace spinir::opencl {
namespace {

using nir::ArgumentKind;
using Sizes = std::array<size_t, 3>;

void get_kernel_info(Kernel& kernel, cl_kernel_info name, const Query& query) {
  const bool has_source =
      kernel.program->origin != Program::Origin::il && kernel.program->origin != Program::Origin::binary;
  query.answer(name, {{CL_KERNEL_FUNCTION_NAME, kernel.description.name},
                      {CL_KERNEL_NUM_ARGS, static_cast<cl_uint>(kernel.description.arguments.size())},
                      {CL_KERNEL_REFERENCE_COUNT, kernel.references()},
                      {CL_KERNEL_CONTEXT, kernel.program->context.handle()},
                      {CL_KERNEL_PROGRAM, kernel.program.handle()},
                      {CL_KERNEL_ATTRIBUTES, has_source ? kernel.description.attributes : ""}});
}

cl_kernel_arg_address_qualifier address_space_of(ArgumentKind kind) {
  switch (kind) {
    case ArgumentKind::global:
    case ArgumentKind::image: return CL_KERNEL_ARG_ADDRESS_GLOBAL;
    case ArgumentKind::constant: return CL_KERNEL_ARG_ADDRESS_CONSTANT;
    case ArgumentKind::local: return CL_KERNEL_ARG_ADDRESS_LOCAL;
    default: return CL_KERNEL_ARG_ADDRESS_PRIVATE;
  }
}

void get_argument_info(Kernel& kernel, cl_uint index, cl_kernel_arg_info name, const Query& query) {
  constexpr std::array<cl_kernel_arg_access_qualifier, 4> kAccess = {
      CL_KERNEL_ARG_ACCESS_NONE, CL_KERNEL_ARG_ACCESS_READ_ONLY, CL_KERNEL_ARG_ACCESS_WRITE_ONLY,
      CL_KERNEL_ARG_ACCESS_READ_WRITE};
  check(index < kernel.description.arguments.size(), CL_INVALID_ARG_INDEX);
  check(kernel.description.has_argument_info && !kernel.description.arguments[index].is_unused,
        CL_KERNEL_ARG_INFO_NOT_AVAILABLE);
  const clc::Argument& argument = kernel.description.arguments[index];
  const cl_kernel_arg_type_qualifier qualifiers = (argument.is_const ? CL_KERNEL_ARG_TYPE_CONST : 0) |
                                                  (argument.is_restrict ? CL_KERNEL_ARG_TYPE_RESTRICT : 0) |
                                                  (argument.is_volatile ? CL_KERNEL_ARG_TYPE_VOLATILE : 0);
  query.answer(name, {{CL_KERNEL_ARG_ADDRESS_QUALIFIER, address_space_of(argument.kind)},
                      {CL_KERNEL_ARG_ACCESS_QUALIFIER, kAccess[static_cast<size_t>(argument.access)]},
                      {CL_KERNEL_ARG_TYPE_NAME, argument.type_name},
                      {CL_KERNEL_ARG_TYPE_QUALIFIER, qualifiers},
                      {CL_KERNEL_ARG_NAME, argument.name}});
}

/// Null stands for the only device.
const Device& device_of(const Kernel& kernel, cl_device_id handle) {
  if (handle) return Device::from(handle);
  check(kernel.instances.size() == 1, CL_INVALID_DEVICE);
  return *kernel.instances.begin()->first;
}

void get_work_group_info(Kernel& kernel, cl_device_id handle, cl_kernel_work_group_info name, const Query& query) {
  const Device& device = device_of(kernel, handle);
  const pipe::Shader::EntryInfo info = kernel.entry_info(device);
  const std::optional<Extent> required = kernel.on(device, CL_INVALID_DEVICE).description().required_size;
  const auto [width, height, depth] = required.value_or(Extent{});
  const size_t most = std::min<size_t>(info.max_invocations, required ? volume(*required) : SIZE_MAX);
  query.answer(name, {{CL_KERNEL_WORK_GROUP_SIZE, most},
                      {CL_KERNEL_COMPILE_WORK_GROUP_SIZE, Sizes{width, height, depth}},
                      {CL_KERNEL_LOCAL_MEM_SIZE, info.shared_size + kernel.local_size()},
                      {CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE, size_t{info.subgroup_size}},
                      {CL_KERNEL_PRIVATE_MEM_SIZE, info.private_size}});
}

/// The input of a query, which is one to `most` sizes.
std::span<const size_t> sizes_in(const void* input, size_t size, size_t most) {
  check(input && size != 0 && size % sizeof(size_t) == 0 && size <= most * sizeof(size_t));
  return {static_cast<const size_t*>(input), size / sizeof(size_t)};
}

/// All zeros if no work-group has so many subgroups.
Sizes size_for_subgroups(size_t count, const pipe::Shader::EntryInfo& info, const clc::Kernel& kernel) {
  if (count == 0 || count > info.max_invocations / info.subgroup_size) return {};
  if (!kernel.required_size) return {count * info.subgroup_size, 1, 1};
  const auto [width, height, depth] = *kernel.required_size;
  return (volume(*kernel.required_size) - 1) / info.subgroup_size + 1 == count ? Sizes{width, height, depth} : Sizes{};
}

void get_subgroup_info(Kernel& kernel, cl_device_id handle, cl_kernel_sub_group_info name, size_t input_size,
                       const void* input, const Query& query) {
  const Device& device = device_of(kernel, handle);
  const clc::Kernel& description = kernel.on(device, CL_INVALID_DEVICE).description();
  check(device.has_feature("__opencl_c_subgroups"), CL_INVALID_OPERATION);
  const pipe::Shader::EntryInfo info = kernel.entry_info(device);
  const size_t width = info.subgroup_size;
  if (name == CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT) {
    const Sizes sizes = size_for_subgroups(sizes_in(input, input_size, 1)[0], info, description);
    const size_t dimensions = query.value ? std::clamp<size_t>(query.size / sizeof(size_t), 1, 3) : 3;
    return query.answer({name, std::as_bytes(std::span(sizes).first(dimensions))});
  }
  size_t items = 1;
  if (name == CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE || name == CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE) {
    for (const size_t size : sizes_in(input, input_size, 3)) items *= size;
  }
  query.answer(name, {{CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE, width},
                      {CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE, (items + width - 1) / width},
                      {CL_KERNEL_MAX_NUM_SUB_GROUPS, (info.max_invocations + width - 1) / width},
                      {CL_KERNEL_COMPILE_NUM_SUB_GROUPS, size_t{description.required_subgroups}}});
}

}  // namespace

void serve_kernel_queries(cl_icd_dispatch& table) {
  serve<get_kernel_info>(table.clGetKernelInfo);
  serve<get_argument_info>(table.clGetKernelArgInfo);
  serve<get_work_group_info>(table.clGetKernelWorkGroupInfo);
  serve<get_subgroup_info>(table.clGetKernelSubGroupInfo);
  serve<get_subgroup_info>(table.clGetKernelSubGroupInfoKHR);
}

}  // namespace spinir::opencl
