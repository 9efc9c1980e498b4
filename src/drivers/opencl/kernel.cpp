// Making kernels and setting their arguments.

#include "drivers/opencl/kernel.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "drivers/opencl/entry.h"
#include "drivers/opencl/sampler.h"

namespace spinir::opencl {
namespace {

using nir::ArgumentKind;

bool take_same(const clc::Argument& a, const clc::Argument& b) { return a.kind == b.kind && a.size == b.size; }

std::map<const Device*, Kernel::Instance> find_instances(const Program::Executables& executables,
                                                         std::string_view name) {
  std::map<const Device*, Kernel::Instance> instances;
  for (const auto& [device, executable] : executables) {
    if (const std::optional<uint32_t> index = executable->find(name)) instances[device] = {executable, *index};
  }
  check(!instances.empty(), CL_INVALID_KERNEL_NAME);
  check(instances.size() == executables.size(), CL_INVALID_KERNEL_DEFINITION);
  for (const auto& [device, instance] : instances) {
    check(std::ranges::equal(instance.description().arguments, instances.begin()->second.description().arguments,
                             take_same),
          CL_INVALID_KERNEL_DEFINITION);
  }
  return instances;
}

Ref<Kernel> create_kernel(Program& program, const char* name) {
  const Program::Executables executables = program.executables();
  check(name != nullptr);
  return Kernel::create(program, executables, name);
}

void create_kernels(Program& program, cl_uint room, cl_kernel* handles, cl_uint* count) {
  const Program::Executables executables = program.executables();
  std::vector<Ref<Kernel>> kernels;
  for (const clc::Kernel& kernel : executables.begin()->second->description.kernels) {
    try {
      kernels.push_back(Kernel::create(program, executables, kernel.name));
    } catch (const Failure&) {
      continue;  // The specification passes over a kernel that differs between the devices.
    }
  }
  check(!handles || room >= kernels.size());
  for (size_t i = 0; handles && i < kernels.size(); ++i) handles[i] = kernels[i]->retain();
  if (count) *count = kernels.size();
}

Ref<Kernel> clone_kernel(Kernel& source) {
  Ref<Kernel> clone = Kernel::create(*source.program, source.program->executables(), source.description.name);
  source.for_each_argument([&](size_t index, const Kernel::Argument& argument) { clone->set(index, argument); });
  return clone;
}

Kernel::Value bytes_of(const void* value, size_t size) { return {static_cast<const char*>(value), size}; }

template <class Handle>
Handle handle_in(const void* value, size_t size) {
  check(size == sizeof(Handle), CL_INVALID_ARG_SIZE);  // NOLINT(bugprone-sizeof-expression)
  Handle handle = nullptr;
  if (value) std::memcpy(static_cast<void*>(&handle), value, size);
  return handle;
}

Kernel::Argument buffer_argument(const Kernel& kernel, cl_mem handle) {
  if (!handle) return pipe::BufferRange();
  MemoryObject& buffer = MemoryObject::from(handle);
  check(!buffer.image && buffer.context == kernel.program->context, CL_INVALID_MEM_OBJECT);
  return buffer.link;
}

Kernel::Argument image_argument(const Kernel& kernel, const clc::Argument& wanted, cl_mem handle) {
  using enum clc::Argument::Access;
  MemoryObject& memory = MemoryObject::from(handle);
  const ImageLayout& image = memory.checked_image();
  check(memory.context == kernel.program->context, CL_INVALID_MEM_OBJECT);
  check(wanted.has_any_shape || (image.info.dim == wanted.dim && image.is_array() == wanted.is_arrayed),
        CL_INVALID_ARG_VALUE);
  check(wanted.access != read_only || !memory.has(CL_MEM_WRITE_ONLY), CL_INVALID_ARG_VALUE);
  check(wanted.access != write_only || !memory.has(CL_MEM_READ_ONLY), CL_INVALID_ARG_VALUE);
  return memory.link;
}

Kernel::Argument make_argument(const Kernel& kernel, const clc::Argument& wanted, size_t size, const void* value) {
  if (wanted.is_unused) return pipe::Bytes();
  if (wanted.kind == ArgumentKind::global || wanted.kind == ArgumentKind::constant)
    return buffer_argument(kernel, handle_in<cl_mem>(value, size));
  if (wanted.kind == ArgumentKind::sampler)
    return SamplerObject::from(handle_in<cl_sampler>(value, size)).state.value();
  check((wanted.kind == ArgumentKind::local) == (value == nullptr), CL_INVALID_ARG_VALUE);
  switch (wanted.kind) {
    case ArgumentKind::value:
      check(size == wanted.size ||
                (wanted.has_any_shape && std::has_single_bit(size) && 3 * size == 4 * size_t{wanted.size}),
            CL_INVALID_ARG_SIZE);
      return bytes_of(value, size);
    case ArgumentKind::local:
      check(size != 0, CL_INVALID_ARG_SIZE);
      // A size past every device's limit stays so, and fails the launch.
      return pipe::LocalMemory{static_cast<uint32_t>(std::min<size_t>(size, UINT32_MAX))};
    case ArgumentKind::image: return image_argument(kernel, wanted, handle_in<cl_mem>(value, size));
    default: refuse(CL_INVALID_ARG_VALUE);
  }
}

const clc::Argument& argument_at(const Kernel& kernel, cl_uint index) {
  check(index < kernel.description.arguments.size(), CL_INVALID_ARG_INDEX);
  return kernel.description.arguments[index];
}

void set_argument(Kernel& kernel, cl_uint index, size_t size, const void* value) {
  kernel.set(index, make_argument(kernel, argument_at(kernel, index), size, value));
}

void check_shared_memory(const Kernel& kernel) {
  check(kernel.program->context->most(&pipe::DeviceInfo::shared_virtual_memory), CL_INVALID_OPERATION);
}

void set_pointer_argument(Kernel& kernel, cl_uint index, const void* pointer) {
  check_shared_memory(kernel);
  const ArgumentKind kind = argument_at(kernel, index).kind;
  check(kind == ArgumentKind::global || kind == ArgumentKind::constant || argument_at(kernel, index).is_unused,
        CL_INVALID_ARG_VALUE);
  kernel.set(index, bytes_of(static_cast<const void*>(&pointer), sizeof pointer));
}

/// A launch reaches every allocation anyway.
void set_exec_info(Kernel& kernel, cl_kernel_exec_info name, size_t size, const void* value) {
  check_shared_memory(kernel);
  if (name == CL_KERNEL_EXEC_INFO_SVM_PTRS) return check((value || size == 0) && size % sizeof(void*) == 0);
  check(name == CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM && value && size == sizeof(cl_bool));
  check(*static_cast<const cl_bool*>(value) == CL_FALSE, CL_INVALID_OPERATION);
}

}  // namespace

Kernel::Kernel(Program& owner, const Program::Executables& executables, std::string_view name)
    : program(&owner),
      instances(find_instances(executables, name)),
      description(instances.begin()->second.description()),
      arguments_(description.arguments.size()) {
  ++program->num_kernels;
}

const Kernel::Instance& Kernel::on(const Device& device, cl_int code) const {
  const auto found = instances.find(&device);
  check(found != instances.end(), code);
  return found->second;
}

pipe::Shader::EntryInfo Kernel::entry_info(const Device& device) const {
  const Instance& instance = on(device, CL_INVALID_DEVICE);
  return program->context->reporting(CL_OUT_OF_RESOURCES,
                                     [&] { return instance.executable->entry_info(instance.index); });
}

uint64_t Kernel::local_size() const {
  uint64_t total = 0;
  for_each_argument([&](size_t /*index*/, const Argument& argument) {
    total += local_size_of(std::get_if<pipe::Resource>(&argument));
  });
  return total;
}

void Kernel::set(size_t index, Argument argument) {
  const std::lock_guard lock(mutex_);
  arguments_[index] = std::move(argument);
}

void serve_kernels(cl_icd_dispatch& table) {
  serve<create_kernel>(table.clCreateKernel);
  serve<create_kernels>(table.clCreateKernelsInProgram);
  serve<clone_kernel>(table.clCloneKernel);
  serve<retain<Kernel>>(table.clRetainKernel);
  serve<release<Kernel>>(table.clReleaseKernel);
  serve<set_argument>(table.clSetKernelArg);
  serve<set_pointer_argument>(table.clSetKernelArgSVMPointer);
  serve<set_exec_info>(table.clSetKernelExecInfo);
}

}  // namespace spinir::opencl
