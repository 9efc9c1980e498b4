// A stream's launches.
#include "backend/ptx/printf.h"
#include "pipe/checks.h"
#include "pipe/cuda/memory.h"
#include "pipe/cuda/parameter.h"
#include "pipe/cuda/stream.h"
#include "pipe/regions.h"

namespace spinir::pipe::cuda {
namespace {

namespace ptx = backend::ptx;

/// For the records of one launch.
constexpr uint64_t kPrintCapacity = 32 << 20;

void check_grid(const DeviceInfo& device, const Kernel& kernel, const Grid& grid) {
  const auto& fixed = kernel.interface.workgroup_size;
  require(fixed.value_or(grid.local) == grid.local, "the grid's workgroups differ from the shader's");
  for (unsigned i = 0; i < 3; ++i) {
    check_limit(grid.local[i], device.max_workgroup_size[i], "invocations along an axis of a workgroup");
    check_limit(grid.groups(i), UINT32_MAX - grid.base_group[i], "workgroups along an axis");
  }
  check_limit(volume(grid.local), kernel.info.max_invocations, "invocations in a workgroup");
}

template <class Value>
std::span<std::byte> bytes_of(Value& value) {
  return std::as_writable_bytes(std::span(&value, 1));
}

}  // namespace

void CudaStream::enqueue(const Launch& command) {
  Grid grid = command.grid;
  if (command.indirect.buffer) {
    Extent groups{};
    download(bytes_of(groups), command.indirect.buffer, command.indirect.offset);
    grid.size = Grid::of_groups(groups, grid.local).size;
  }
  const auto& shader = static_cast<const CudaShader&>(*command.shader);
  const Kernel& kernel = shader.kernel(command.entry, grid);
  check_grid(context_.info, kernel, grid);
  if (kernel.interface.prints.empty()) return launch(command, grid, shader, kernel);

  ptx::PrintHeader header{.capacity = kPrintCapacity};
  if (!print_buffer_) print_buffer_ = allocate(context_, sizeof header + kPrintCapacity, Placement::device);
  upload({Realm::device, print_buffer_->address}, bytes_of(header));
  launch(command, grid, shader, kernel);
  download(bytes_of(header), print_buffer_, 0);
  std::vector<uint64_t> records(std::min(header.written, kPrintCapacity) / sizeof(uint64_t));
  download(std::as_writable_bytes(std::span(records)), print_buffer_, sizeof header);
  const std::string text = format_prints(kernel.interface, records, [&](Address at) { return shader.string_at(at); });
  if (command.print && !text.empty()) command.print(text);
}

void CudaStream::launch(const Launch& command, const Grid& grid, const CudaShader& shader, const Kernel& kernel) {
  const ptx::Launch& interface = kernel.interface;
  Parameter parameter(interface, command, grid, attached_ ? attached_->address : 0);
  if (parameter.attached.size() > (attached_ ? attached_->size : 0)) {
    flush();
    attached_ = allocate(context_, 2 * parameter.attached.size(), Placement::device);
    parameter = Parameter(interface, command, grid, attached_->address);
  }
  check_limit(kernel.info.shared_size - kernel.interface.dynamic_shared_size + parameter.shared_size,
              context_.info.max_shared_size, "bytes of shared memory");
  if (!parameter.attached.empty()) upload({Realm::device, attached_->address}, parameter.attached);
  parameter.put(interface.variables, shader.variables());
  if (print_buffer_) parameter.put(interface.print_buffer, print_buffer_->address);

  const auto start_region = [&](const Region& region) {
    Extent base = grid.base_group;
    for (unsigned i = 0; i < 3; ++i) base[i] += region.first_group[i];
    parameter.put(interface.base_group, base);
    void* bytes = parameter.bytes.data();
    const auto& [x, y, z] = region.groups;
    const auto& [width, height, depth] = region.local;
    api_.check(api_.cuLaunchKernel(kernel.function, x, y, z, width, height, depth, parameter.shared_size, handle_.get(),
                                   bytes ? &bytes : nullptr, nullptr),
               "launch a kernel");
  };
  for_each_region(grid, context_.info.max_groups, std::cref(start_region));
}

}  // namespace spinir::pipe::cuda
