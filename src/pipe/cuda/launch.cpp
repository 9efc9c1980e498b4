#include "pipe/cuda/launch.h"

#include <algorithm>

#include "pipe/cuda/shader.h"
#include "pipe/regions.h"

namespace spinir::pipe::cuda {
namespace {

namespace ptx = backend::ptx;

/// The kernel's one parameter.
class Parameter {
 public:
  explicit Parameter(const ptx::Launch& interface) : bytes(interface.parameter_size) {}

  /// What the slot has no room for is not read, and what `value` leaves of it stays zero.
  void put_bytes(ptx::Slot slot, std::span<const std::byte> value) {
    std::copy_n(value.begin(), std::min<size_t>(slot.size, value.size()), bytes.begin() + slot.offset);
  }
  template <class Value>
  void put(ptx::Slot slot, const Value& value) {
    put_bytes(slot, std::as_bytes(std::span(&value, 1)));
  }

  void put_argument(const ptx::Argument& argument, size_t number, const Resource& resource) {
    const auto* value = std::get_if<Bytes>(&resource);
    if (argument.kind == ptx::ArgumentKind::local) {
      const auto* local = std::get_if<LocalMemory>(&resource);
      require(local && local->size != 0, "argument ", number, " takes a size of local memory");
      shared_size += -shared_size % ptx::kLocalAlignment;
      put(argument.slot, static_cast<uint32_t>(shared_size));
      shared_size += local->size;
    } else if (argument.kind == ptx::ArgumentKind::value) {
      require(value && !value->empty(), "argument ", number, " takes a value");
      // A vector of three may come without its padding.
      const size_t size = argument.slot.size;
      require(size == 0 || value->size() == size || 4 * value->size() == 3 * size, "argument ", number, " takes ", size,
              " bytes, not ", value->size());
      put_bytes(argument.slot, *value);
    } else if (const auto* range = std::get_if<BufferRange>(&resource)) {
      put(argument.slot, address_of(*range));
    } else {
      require(value && value->size() <= sizeof(Address), "argument ", number, " takes a buffer or an address");
      put_bytes(argument.slot, *value);
    }
  }

  void put_descriptor(const ptx::Descriptor& descriptor, const std::vector<Binding>& bindings) {
    const auto found = std::find_if(bindings.rbegin(), bindings.rend(), [&](const Binding& binding) {
      return binding.set == descriptor.set && binding.binding == descriptor.binding &&
             binding.element == descriptor.element;
    });
    // An array's elements may stay unbound while the shader leaves them alone.
    if (found == bindings.rend()) return require_any_element(descriptor, bindings);
    const auto* range = std::get_if<BufferRange>(&found->resource);
    require(range != nullptr, "binding ", descriptor.set, ".", descriptor.binding,
            " takes a buffer on the CUDA device");
    const Address address = address_of(*range);
    require(address % ptx::kBufferAlignment == 0, "the offset of binding ", descriptor.set, ".", descriptor.binding,
            " is no multiple of ", ptx::kBufferAlignment);
    check_limit(range->size, UINT32_MAX, "bytes in one binding");
    put(descriptor.slot, std::array<uint64_t, 2>{address, range->size});
  }

  Bytes bytes;
  uint64_t shared_size = 0;  ///< Of the arguments' local memory.

 private:
  static void require_any_element(const ptx::Descriptor& descriptor, const std::vector<Binding>& bindings) {
    const auto is_sibling = [&](const Binding& one) {
      return one.set == descriptor.set && one.binding == descriptor.binding;
    };
    require(descriptor.slot.size == 0 || std::ranges::any_of(bindings, is_sibling), "nothing is bound to ",
            descriptor.set, ".", descriptor.binding);
  }
};

Parameter parameter_for(const ptx::Launch& interface, const Launch& command, const Grid& grid) {
  Parameter parameter(interface);
  require(command.arguments.size() == interface.arguments.size(), "the entry point takes ", interface.arguments.size(),
          " arguments, not ", command.arguments.size());
  for (size_t i = 0; i < interface.arguments.size(); ++i)
    parameter.put_argument(interface.arguments[i], i, command.arguments[i]);
  for (const ptx::Descriptor& descriptor : interface.descriptors)
    parameter.put_descriptor(descriptor, command.bindings);
  parameter.put_bytes(interface.push_constants, command.push_constants);
  parameter.put(interface.global_offset, grid.offset);
  parameter.put(interface.global_size, grid.size);
  parameter.put(interface.enqueued_size, grid.local);
  parameter.put(interface.work_dim, grid.dimensions);
  Extent groups;
  for (unsigned i = 0; i < 3; ++i) groups[i] = grid.groups(i);
  parameter.put(interface.group_count, groups);
  return parameter;
}

void check_grid(const DeviceInfo& device, const Kernel& kernel, const Grid& grid) {
  const auto& fixed = kernel.interface.workgroup_size;
  require(fixed.value_or(grid.local) == grid.local, "the grid's workgroups differ from the shader's");
  for (unsigned i = 0; i < 3; ++i) {
    check_limit(grid.local[i], device.max_workgroup_size[i], "invocations along an axis of a workgroup");
    check_limit(grid.groups(i), UINT32_MAX - grid.base_group[i], "workgroups along an axis");
    if (fixed && grid.size[i] % grid.local[i] != 0)
      fail(ErrorCode::unsupported, "the CUDA device has no non-uniform grid for a fixed workgroup size");
  }
  check_limit(uint64_t{grid.local[0]} * grid.local[1] * grid.local[2], kernel.info.max_invocations,
              "invocations in a workgroup");
}

}  // namespace

void launch(const Context& context, StreamObject* stream, const Launch& command, const Grid& grid) {
  const Kernel& kernel = static_cast<const CudaShader&>(*command.shader).kernel_to_launch(command.entry);
  check_grid(context.info, kernel, grid);
  Parameter parameter = parameter_for(kernel.interface, command, grid);
  check_limit(kernel.info.shared_size + parameter.shared_size, context.info.max_shared_size, "bytes of shared memory");
  for_each_region(grid, context.max_groups, [&](const Region& region) {
    Extent base = grid.base_group;
    for (unsigned i = 0; i < 3; ++i) base[i] += region.first_group[i];
    parameter.put(kernel.interface.base_group, base);
    void* bytes = parameter.bytes.data();
    const auto& [x, y, z] = region.groups;
    const auto& [width, height, depth] = region.local;
    context.api.check(context.api.cuLaunchKernel(kernel.function, x, y, z, width, height, depth, parameter.shared_size,
                                                 stream, bytes ? &bytes : nullptr, nullptr),
                      "launch a kernel");
  });
}

}  // namespace spinir::pipe::cuda
