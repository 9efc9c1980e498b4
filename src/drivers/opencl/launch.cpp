#include <algorithm>
#include <cstdio>

#include "drivers/opencl/entry.h"
#include "drivers/opencl/kernel.h"
#include "drivers/opencl/request.h"

namespace spinir::opencl {
namespace {

/// The size of the work-groups that the driver chooses: enough to hide latency, and few enough to share a processor.
constexpr uint32_t kUsualInvocations = 256;

void print(std::string_view text) {
  std::fwrite(text.data(), 1, text.size(), stdout);
  std::fflush(stdout);
}

/// A divisor of `size` up to `most`: the greatest that is a multiple of `unit`, or else the greatest.
uint32_t best_divisor(uint64_t size, uint32_t most, uint32_t unit) {
  if (size <= most) return std::max<uint64_t>(size, 1);
  const uint32_t step = size % unit == 0 && unit <= most ? unit : 1;
  uint32_t divisor = most - most % step;
  while (size % divisor != 0) divisor -= step;
  return divisor;
}

Extent checked_local_size(std::span<const size_t> sizes, const pipe::DeviceInfo& device,
                          const pipe::Shader::EntryInfo& entry) {
  Extent local = {1, 1, 1};
  for (size_t i = 0; i < sizes.size(); ++i) {
    check(sizes[i] != 0, CL_INVALID_WORK_GROUP_SIZE);
    check(sizes[i] <= device.max_workgroup_size[i], CL_INVALID_WORK_ITEM_SIZE);
    local[i] = sizes[i];
  }
  check(volume(local) <= entry.max_invocations, CL_INVALID_WORK_GROUP_SIZE);
  return local;
}

/// The groups are always uniform, since a kernel may well assume that when the application gave no size.
Extent choose_local_size(const Grid& grid, const clc::Kernel& kernel, const pipe::DeviceInfo& device,
                         const pipe::Shader::EntryInfo& entry) {
  if (kernel.required_size) {
    const auto [width, height, depth] = *kernel.required_size;
    return checked_local_size(std::array<size_t, 3>{width, height, depth}, device, entry);
  }
  if (kernel.required_subgroups != 0)
    return checked_local_size(std::array{size_t{kernel.required_subgroups} * entry.subgroup_size}, device, entry);
  Extent local{};
  uint32_t room = std::min(entry.max_invocations, kUsualInvocations);
  for (unsigned i = 0; i < 3; ++i) {
    local[i] =
        best_divisor(grid.size[i], std::min(room, device.max_workgroup_size[i]), i == 0 ? entry.subgroup_size : 1);
    room /= local[i];
  }
  return local;
}

void check_groups(const Grid& grid, const clc::Kernel& kernel, const pipe::Shader::EntryInfo& entry) {
  const uint64_t items = volume(grid.local);
  bool is_valid = kernel.required_size.value_or(grid.local) == grid.local;
  if (kernel.required_subgroups != 0) is_valid &= (items - 1) / entry.subgroup_size + 1 == kernel.required_subgroups;
  for (unsigned i = 0; kernel.uniform_work_groups && i < 3; ++i) is_valid &= grid.size[i] % grid.local[i] == 0;
  check(is_valid, CL_INVALID_WORK_GROUP_SIZE);
}

Grid make_grid(cl_uint dimensions, const size_t* offset, const size_t* size) {
  check(dimensions >= 1 && dimensions <= 3, CL_INVALID_WORK_DIMENSION);
  Grid grid{.dimensions = dimensions};
  for (unsigned i = 0; i < dimensions; ++i) {
    grid.size[i] = size ? size[i] : 0;
    grid.offset[i] = offset ? offset[i] : 0;
    check(grid.offset[i] <= SIZE_MAX - grid.size[i], CL_INVALID_GLOBAL_OFFSET);
  }
  return grid;
}

pipe::Resource bind(Request& request, MemoryObject::Link& link, const clc::Argument& argument) {
  const Ref<MemoryObject> held = link.lock();
  if (!held) refuse(CL_INVALID_KERNEL_ARGS);
  MemoryObject& memory = *held;
  const bool only_reads = memory.has(CL_MEM_READ_ONLY) || argument.kind == nir::ArgumentKind::constant ||
                          argument.access == clc::Argument::Access::read_only;
  const Replica& replica = request.use(memory, !only_reads);
  if (replica.image) return pipe::ImageView::whole(replica.image);
  pipe::BufferRange range = replica.range;
  // A pointer into shared memory may go anywhere in its allocation.
  if (replica.is_shared) range.size = range.buffer->size - range.offset;
  return range;
}

std::vector<pipe::Resource> bind_arguments(Request& request, const Kernel& kernel) {
  std::vector<pipe::Resource> resources;
  resources.reserve(kernel.description.arguments.size());
  kernel.for_each_argument([&](size_t index, const Kernel::Argument& argument) {
    check(!std::holds_alternative<std::monostate>(argument), CL_INVALID_KERNEL_ARGS);
    if (const auto* link = std::get_if<std::shared_ptr<MemoryObject::Link>>(&argument)) {
      resources.push_back(bind(request, **link, kernel.description.arguments[index]));
    } else if (const auto* value = std::get_if<Kernel::Value>(&argument)) {
      const std::span<const std::byte> bytes = std::as_bytes(std::span(*value));
      resources.emplace_back(std::in_place_type<pipe::Bytes>, bytes.begin(), bytes.end());
    } else {
      resources.push_back(std::get<pipe::Resource>(argument));
    }
  });
  return resources;
}

void launch(Queue& queue, cl_command_type type, Kernel& kernel, Grid grid, const size_t* local, const Sync& sync) {
  check(kernel.program->context == queue.context, CL_INVALID_CONTEXT);
  const pipe::DeviceInfo& device = queue.device.info;
  const Kernel::Instance& instance = kernel.on(queue.device, CL_INVALID_PROGRAM_EXECUTABLE);
  const clc::Kernel& description = instance.description();
  Request request(queue, type, sync);
  std::vector<pipe::Resource> arguments = bind_arguments(request, kernel);

  const pipe::Shader::EntryInfo entry = kernel.entry_info(queue.device);
  if (local)
    grid.local = checked_local_size({local, grid.dimensions}, device, entry);
  else
    grid.local = choose_local_size(grid, description, device, entry);
  check_groups(grid, description, entry);
  uint64_t shared_size = entry.shared_size;
  for (const pipe::Resource& argument : arguments) shared_size += local_size_of(&argument);
  check(shared_size <= device.max_shared_size, CL_OUT_OF_RESOURCES);
  if (std::ranges::min(grid.size) != 0) {
    request.add(pipe::Launch{.shader = instance.executable->shader,
                             .entry = instance.index,
                             .grid = grid,
                             .arguments = std::move(arguments),
                             .print = print});
  }
  request.enqueue();
}

void enqueue_range(Queue& queue, Kernel& kernel, cl_uint dimensions, const size_t* offset, const size_t* size,
                   const size_t* local, const Sync& sync) {
  launch(queue, CL_COMMAND_NDRANGE_KERNEL, kernel, make_grid(dimensions, offset, size), local, sync);
}

void enqueue_task(Queue& queue, Kernel& kernel, const Sync& sync) {
  const size_t one = 1;
  launch(queue, CL_COMMAND_TASK, kernel, {.dimensions = 1}, &one, sync);
}

void suggest_local_size(Queue& queue, Kernel& kernel, cl_uint dimensions, const size_t* offset, const size_t* size,
                        size_t* suggested) {
  check(kernel.program->context == queue.context, CL_INVALID_CONTEXT);
  const clc::Kernel& description = kernel.on(queue.device, CL_INVALID_PROGRAM_EXECUTABLE).description();
  const Grid grid = make_grid(dimensions, offset, size);
  check(std::ranges::min(grid.size) != 0, CL_INVALID_GLOBAL_WORK_SIZE);
  check(suggested != nullptr);
  const Extent local = choose_local_size(grid, description, queue.device.info, kernel.entry_info(queue.device));
  std::copy_n(local.begin(), dimensions, suggested);
}

}  // namespace

clGetKernelSuggestedLocalWorkSizeKHR_fn suggested_local_size_entry() {
  clGetKernelSuggestedLocalWorkSizeKHR_fn entry = nullptr;
  serve<suggest_local_size>(entry);
  return entry;
}

void serve_launches(cl_icd_dispatch& table) {
  serve<enqueue_range>(table.clEnqueueNDRangeKernel);
  serve<enqueue_task>(table.clEnqueueTask);
}

}  // namespace spinir::opencl
