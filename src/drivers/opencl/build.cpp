// Building, compiling and linking. Each is done when its call returns, with or without a callback.

#include <algorithm>

#include "drivers/opencl/entry.h"
#include "drivers/opencl/program.h"

namespace spinir::opencl {
namespace {

using Origin = Program::Origin;
using Notify = void (*)(cl_program, void*);
using Binaries = std::vector<std::shared_ptr<const clc::Binary>>;

/// One call's work on all its devices.
struct Job {
  /// Makes a device's binary. The build has the one that there was before, and takes the messages.
  using Make = std::function<clc::Binary(Device&, const clc::Options&, Build&)>;

  cl_int run_on(Device& device, Build& build, const Make& make) const {
    cl_int code = bad_options;
    try {
      const clc::Options options = clc::Options::parse(build.options, step);
      code = failed;
      const auto binary = std::make_shared<const clc::Binary>(make(device, options, build));
      if (binary->type == clc::BinaryType::executable) build.executable = std::make_shared<Executable>(device, *binary);
      build.binary = binary;
      return CL_SUCCESS;
    } catch (const Error& error) {
      build.log += clc::log_line(error);
      return code;
    } catch (...) {
      return current_error_code();
    }
  }

  cl_int run(Program& program, std::span<Device* const> devices, const char* options, const Make& make) const {
    program.begin_builds(devices);
    cl_int result = CL_SUCCESS;
    for (Device* device : devices) {
      Build build{.options = options ? options : ""};
      if (program.origin == Origin::binary) build.binary = program.build_of(*device).binary;
      const cl_int code = run_on(*device, build, make);
      build.status = code == CL_SUCCESS ? CL_BUILD_SUCCESS : CL_BUILD_ERROR;
      program.set_build(*device, std::move(build));
      if (result == CL_SUCCESS) result = code;
    }
    return result;
  }

  clc::Step step;
  cl_int bad_options;
  cl_int failed;
};

constexpr Job kBuild{clc::Step::build, CL_INVALID_BUILD_OPTIONS, CL_BUILD_PROGRAM_FAILURE};
constexpr Job kCompile{clc::Step::compile, CL_INVALID_COMPILER_OPTIONS, CL_COMPILE_PROGRAM_FAILURE};
constexpr Job kLink{clc::Step::link, CL_INVALID_LINKER_OPTIONS, CL_LINK_PROGRAM_FAILURE};

clc::Binary compile(const Program& program, const Device& device, std::span<const clc::Header> headers,
                    const clc::Options& options, std::string& log) {
  if (program.origin == Origin::il) return clc::compile_il(*program.il, program.spec_values(), options);
  return clc::compile_source(device.language, program.text, headers, options, log);
}

void build_program(Program& program, cl_uint count, const cl_device_id* handles, const char* text, Notify notify,
                   void* user_data) {
  const std::vector<Device*> devices = chosen_devices(count, handles, program.devices);
  check(notify || !user_data);
  check(program.origin != Origin::link, CL_INVALID_OPERATION);
  const cl_int code =
      kBuild.run(program, devices, text, [&](Device& device, const clc::Options& options, Build& build) {
        if (build.binary && build.binary->type == clc::BinaryType::executable) return *build.binary;
        const clc::Binary object = build.binary ? *build.binary : compile(program, device, {}, options, build.log);
        return clc::link(std::array{&object}, options);
      });
  if (notify) notify(program.handle(), user_data);
  check(code == CL_SUCCESS, code);
}

void compile_program(Program& program, cl_uint count, const cl_device_id* handles, const char* text,
                     cl_uint num_headers, const cl_program* sources, const char** names, Notify notify,
                     void* user_data) {
  const std::vector<Device*> devices = chosen_devices(count, handles, program.devices);
  check(notify || !user_data);
  optional_list(num_headers, sources);
  std::vector<clc::Header> headers;
  for (const char* name : optional_list(num_headers, names)) {
    const Program& header = Program::from(sources[headers.size()]);
    check(name != nullptr);
    check(header.origin == Origin::source, CL_INVALID_OPERATION);
    headers.push_back({name, header.text});
  }
  check(program.origin == Origin::source || program.origin == Origin::il, CL_INVALID_OPERATION);
  const cl_int code =
      kCompile.run(program, devices, text, [&](Device& device, const clc::Options& options, Build& build) {
        return compile(program, device, headers, options, build.log);
      });
  if (notify) notify(program.handle(), user_data);
  check(code == CL_SUCCESS, code);
}

/// Either every input has something to link for a device, or none has.
Binaries inputs_for(const Device& device, std::span<const cl_program> handles) {
  Binaries binaries;
  for (cl_program handle : handles) {
    const Program& input = Program::from(handle);
    if (std::ranges::count(input.devices, &device) == 0) continue;
    const Build build = input.build_of(device);
    check(build.status != CL_BUILD_IN_PROGRESS, CL_INVALID_OPERATION);
    if (build.binary && build.binary->type != clc::BinaryType::executable) binaries.push_back(build.binary);
  }
  check(binaries.empty() || binaries.size() == handles.size(), CL_INVALID_OPERATION);
  return binaries;
}

/// After a failure to link there is a program all the same, for its log. `code` then says so.
cl_program link_program(Context& context, cl_uint count, const cl_device_id* handles, const char* text,
                        cl_uint num_inputs, const cl_program* programs, Notify notify, void* user_data, cl_int* code) {
  const std::vector<Device*> devices = chosen_devices(count, handles, context.devices);
  check(notify || !user_data);
  const std::span<const cl_program> list = required_list(num_inputs, programs);
  for (cl_program handle : list) check(Program::from(handle).context.get() == &context, CL_INVALID_PROGRAM);
  std::map<const Device*, Binaries> inputs;
  std::vector<Device*> linked;
  for (Device* device : devices) {
    if (!(inputs[device] = inputs_for(*device, list)).empty()) linked.push_back(device);
  }
  check(!linked.empty(), CL_INVALID_OPERATION);

  Ref<Program> program = Program::create(context, devices, Origin::link);
  const cl_int result = kLink.run(*program, linked, text, [&](Device& device, const clc::Options& options, Build&) {
    std::vector<const clc::Binary*> binaries;
    for (const auto& binary : inputs[&device]) binaries.push_back(binary.get());
    return clc::link(binaries, options);
  });
  check(result == CL_SUCCESS || result == CL_LINK_PROGRAM_FAILURE, result);
  if (code) *code = result;
  cl_program handle = program->retain();
  if (notify) notify(handle, user_data);
  return handle;
}

}  // namespace

void serve_builds(cl_icd_dispatch& table) {
  serve<build_program>(table.clBuildProgram);
  serve<compile_program>(table.clCompileProgram);
  serve<link_program>(table.clLinkProgram);
}

}  // namespace spinir::opencl
