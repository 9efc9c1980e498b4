#include "drivers/opencl/program.h"

#include <algorithm>
#include <cstring>

#include "drivers/opencl/entry.h"

namespace spinir::opencl {
namespace {

using Origin = Program::Origin;

Ref<Program> create_with_source(Context& context, cl_uint count, const char** strings, const size_t* lengths) {
  std::string source;
  for (size_t i = 0; const char* string : required_list(count, strings)) {
    check(string != nullptr);
    source.append(string, lengths && lengths[i] != 0 ? lengths[i] : std::strlen(string));
    ++i;
  }
  // Applications often count the closing zero.
  std::erase(source, '\0');
  return Program::create(context, context.devices, Origin::source, std::move(source));
}

std::shared_ptr<const clc::Binary> read_binary(const Context& context, const void* data, size_t size, cl_int code) {
  check(data && size != 0);
  return context.reporting(code, [&] {
    return std::make_shared<clc::Binary>(clc::Binary::read({static_cast<const std::byte*>(data), size}));
  });
}

Ref<Program> create_with_il(Context& context, const void* data, size_t size) {
  std::shared_ptr<const clc::Binary> il = read_binary(context, data, size, CL_INVALID_VALUE);
  Ref<Program> program =
      Program::create(context, context.devices, Origin::il, std::string(static_cast<const char*>(data), size));
  program->il = std::move(il);
  return program;
}

Ref<Program> create_with_binary(Context& context, cl_uint count, const cl_device_id* handles, const size_t* lengths,
                                const unsigned char** binaries, cl_int* statuses) {
  check(count != 0 && lengths && binaries);
  Ref<Program> program = Program::create(context, chosen_devices(count, handles, context.devices), Origin::binary);
  cl_int result = CL_SUCCESS;
  for (cl_uint i = 0; i < count; ++i) {
    cl_int status = CL_SUCCESS;
    try {
      program->set_build(Device::from(handles[i]),
                         {.binary = read_binary(context, binaries[i], lengths[i], CL_INVALID_BINARY)});
    } catch (const Failure& failure) {
      status = failure.code;
    }
    if (statuses) statuses[i] = status;
    if (status != CL_SUCCESS && result != CL_INVALID_VALUE) result = status;
  }
  check(result == CL_SUCCESS, result);
  return program;
}

void set_specialization_constant(Program& program, cl_uint id, size_t size, const void* value) {
  check(program.origin == Origin::il, CL_INVALID_PROGRAM);
  const std::map<uint32_t, size_t> sizes = clc::spec_constant_sizes(*program.il);
  check(sizes.contains(id), CL_INVALID_SPEC_ID);
  uint64_t bits = 0;
  check(value && size == sizes.at(id) && size <= sizeof bits);
  std::memcpy(&bits, value, size);
  program.set_spec_value(id, bits);
}

void get_binaries(const Program& program, cl_program_info name, const Query& query) {
  std::vector<std::shared_ptr<const clc::Binary>> binaries;
  std::vector<size_t> sizes;
  for (const Device* device : program.devices) {
    const auto& binary = binaries.emplace_back(program.build_of(*device).binary);
    sizes.push_back(binary ? binary->bytes().size() : 0);
  }
  if (name == CL_PROGRAM_BINARY_SIZES) return query.answer({name, sizes});
  query.reserve(binaries.size() * sizeof(std::byte*));
  for (size_t i = 0; query.value && i < binaries.size(); ++i) {
    std::byte* dest = static_cast<std::byte**>(query.value)[i];
    if (dest && binaries[i]) std::ranges::copy(binaries[i]->bytes(), dest);
  }
}

void get_kernel_names(const Program& program, cl_program_info name, const Query& query) {
  const Program::Executables executables = program.executables();
  std::vector<std::string_view> names;
  for (const clc::Kernel& kernel : executables.begin()->second->description.kernels) names.push_back(kernel.name);
  query.answer(name, {{CL_PROGRAM_NUM_KERNELS, names.size()}, {CL_PROGRAM_KERNEL_NAMES, joined(names, ";")}});
}

void get_program_info(Program& program, cl_program_info name, const Query& query) {
  const auto text_of = [&](Origin origin) { return program.origin == origin ? program.text : std::string_view(); };
  if (name == CL_PROGRAM_SOURCE) return query.answer({name, text_of(Origin::source)});
  if (name == CL_PROGRAM_IL) return query.answer({name, std::as_bytes(std::span<const char>(text_of(Origin::il)))});
  if (name == CL_PROGRAM_BINARY_SIZES || name == CL_PROGRAM_BINARIES) return get_binaries(program, name, query);
  if (name == CL_PROGRAM_NUM_KERNELS || name == CL_PROGRAM_KERNEL_NAMES) return get_kernel_names(program, name, query);
  query.answer(name, {{CL_PROGRAM_REFERENCE_COUNT, program.references()},
                      {CL_PROGRAM_CONTEXT, program.context.handle()},
                      {CL_PROGRAM_NUM_DEVICES, static_cast<cl_uint>(program.devices.size())},
                      {CL_PROGRAM_DEVICES, handles_of(program.devices)},
                      {CL_PROGRAM_SCOPE_GLOBAL_CTORS_PRESENT, false},
                      {CL_PROGRAM_SCOPE_GLOBAL_DTORS_PRESENT, false}});
}

cl_program_binary_type type_of(const clc::Binary* binary) {
  constexpr std::array<cl_program_binary_type, 3> kTypes = {
      CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT, CL_PROGRAM_BINARY_TYPE_LIBRARY, CL_PROGRAM_BINARY_TYPE_EXECUTABLE};
  return binary ? kTypes[static_cast<size_t>(binary->type)] : CL_PROGRAM_BINARY_TYPE_NONE;
}

void get_build_info(Program& program, Device& device, cl_program_build_info name, const Query& query) {
  const Build build = program.build_of(device);
  const size_t variables = build.executable ? build.executable->description.global_variable_size : 0;
  query.answer(name, {{CL_PROGRAM_BUILD_STATUS, build.status},
                      {CL_PROGRAM_BUILD_OPTIONS, build.options},
                      {CL_PROGRAM_BUILD_LOG, build.log},
                      {CL_PROGRAM_BINARY_TYPE, type_of(build.binary.get())},
                      {CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE, variables}});
}

}  // namespace

size_t Program::index_of(const Device& device) const {
  const auto found = std::ranges::find(devices, &device);
  check(found != devices.end(), CL_INVALID_DEVICE);
  return found - devices.begin();
}

Build Program::build_of(const Device& device) const {
  const std::lock_guard lock(mutex_);
  return builds_[index_of(device)];
}

void Program::set_build(const Device& device, Build build) {
  const std::lock_guard lock(mutex_);
  std::swap(builds_[index_of(device)], build);
}

void Program::begin_builds(std::span<Device* const> targets) {
  const std::lock_guard lock(mutex_);
  check(num_kernels == 0, CL_INVALID_OPERATION);
  for (const Device* device : targets)
    check(builds_[index_of(*device)].status != CL_BUILD_IN_PROGRESS, CL_INVALID_OPERATION);
  for (const Device* device : targets) builds_[index_of(*device)].status = CL_BUILD_IN_PROGRESS;
}

Program::Executables Program::executables() const {
  const std::lock_guard lock(mutex_);
  Executables found;
  for (size_t i = 0; i < devices.size(); ++i) {
    if (builds_[i].status == CL_BUILD_SUCCESS && builds_[i].executable) found[devices[i]] = builds_[i].executable;
  }
  check(!found.empty(), CL_INVALID_PROGRAM_EXECUTABLE);
  return found;
}

clc::SpecValues Program::spec_values() const {
  const std::lock_guard lock(mutex_);
  return spec_values_;
}

void Program::set_spec_value(uint32_t id, uint64_t bits) {
  const std::lock_guard lock(mutex_);
  spec_values_[id] = bits;
}

std::vector<Device*> chosen_devices(cl_uint count, const cl_device_id* handles, std::span<Device* const> allowed) {
  std::vector<Device*> devices;
  for (cl_device_id handle : optional_list(count, handles)) {
    Device* device = &Device::from(handle);
    check(std::ranges::count(allowed, device) != 0, CL_INVALID_DEVICE);
    if (std::ranges::count(devices, device) == 0) devices.push_back(device);
  }
  if (devices.empty()) devices.assign(allowed.begin(), allowed.end());
  return devices;
}

void serve_programs(cl_icd_dispatch& table) {
  serve<create_with_source>(table.clCreateProgramWithSource);
  serve<create_with_il>(table.clCreateProgramWithIL);
  serve<create_with_binary>(table.clCreateProgramWithBinary);
  serve<retain<Program>>(table.clRetainProgram);
  serve<release<Program>>(table.clReleaseProgram);
  serve<set_specialization_constant>(table.clSetProgramSpecializationConstant);
  serve<get_program_info>(table.clGetProgramInfo);
  serve<get_build_info>(table.clGetProgramBuildInfo);
}

}  // namespace spinir::opencl
