#include "pipe/clspv/binder.h"

#include <algorithm>
#include <cstring>

#include "pipe/checks.h"
#include "spirv/clspv_table.h"

namespace spinir::pipe::clspv {
namespace {

using spv::clspv::Kind;

constexpr uint32_t kFirstChannelOrder = 0x10b0;  // CL_R
constexpr uint32_t kFirstChannelType = 0x10d0;   // CL_SNORM_INT8
constexpr uint64_t kBlockAlignment = 16;

/// The inverse of Sampler::from_opencl().
uint32_t mask_of(const Sampler& sampler) {
  constexpr std::array<uint32_t, 5> kAddressing = {6, 8, 2, 4, 2};
  return (sampler.normalized ? 1 : 0) | kAddressing[static_cast<size_t>(sampler.wrap[0])] |
         (sampler.mag_filter == Filter::linear ? 0x20 : 0x10);
}

Extent narrowed(const spv::clspv::Record& record, const std::array<uint64_t, 3>& numbers) {
  if (const uint64_t most = std::ranges::max(numbers); most > UINT32_MAX)
    fail(ErrorCode::limit, record.kind, " has 32 bits, and the grid needs ", most, " there");
  return {static_cast<uint32_t>(numbers[0]), static_cast<uint32_t>(numbers[1]), static_cast<uint32_t>(numbers[2])};
}

template <class Function>
std::array<uint64_t, 3> for_each_axis(Function function) {
  return {function(0), function(1), function(2)};
}

}  // namespace

Binder::Binder(const Program& program, const spv::clspv::Kernel& kernel, const Launch& launch, uint32_t subgroup_size)
    : bindings(program.bindings),
      push_constants(program.push_constants),
      program_(program),
      kernel_(kernel),
      launch_(launch),
      subgroup_size_(subgroup_size) {
  require(launch.arguments.size() == kernel.num_arguments, "the entry point takes ", kernel.num_arguments,
          " arguments, not ", launch.arguments.size());
  for (const Record& record : kernel.records) bind_argument(record);
  bind_blocks();
  num_argument_values_ = values.size();
  if (program.printer.has_buffer()) print_buffer = program.printer.begin();
  for (const Record* record : program.launch_records) {
    if (record->kind == Kind::printf_buffer_storage_buffer) bind(*record, print_buffer);
    if (record->kind == Kind::printf_buffer_pointer_push_constant)
      put_address(push_constants, *record, print_buffer.buffer->address);
  }
}

template <class Wanted>
const Wanted& Binder::argument(const Record& record, std::string_view what) const {
  const auto* given =
      record.ordinal < launch_.arguments.size() ? std::get_if<Wanted>(&launch_.arguments[record.ordinal]) : nullptr;
  require(given != nullptr, "argument ", record.ordinal, " takes ", what);
  return *given;
}

Bytes& Binder::block_of(const Record& record) {
  if (!layout_of(record.kind).has(&Record::binding)) return push_constants;
  const auto found = std::ranges::find_if(
      blocks_, [&](const Block& block) { return block.set == record.set && block.binding == record.binding; });
  return found != blocks_.end() ? found->bytes : blocks_.emplace_back(Block{record.set, record.binding}).bytes;
}

void Binder::bind(const Record& record, Resource resource) {
  bindings.push_back({record.set, record.binding, 0, std::move(resource)});
}

void Binder::bind_argument(const Record& record) {
  const auto format = [&] { return argument<ImageView>(record, "an image").format; };
  switch (record.kind) {
    case Kind::argument_storage_buffer:
    case Kind::argument_uniform: return bind_buffer(record);
    case Kind::argument_pod_storage_buffer:
    case Kind::argument_pod_uniform:
    case Kind::argument_pod_push_constant: return bind_value(record);
    case Kind::argument_pointer_push_constant:
    case Kind::argument_pointer_uniform: return bind_pointer(record);
    case Kind::argument_sampled_image:
    case Kind::argument_storage_image:
    case Kind::argument_storage_texel_buffer:
    case Kind::argument_uniform_texel_buffer: return bind(record, argument<ImageView>(record, "an image"));
    case Kind::argument_sampler: return bind_sampler(record);
    case Kind::argument_workgroup: {
      const uint64_t size = argument<LocalMemory>(record, "a size of local memory").size;
      require(size != 0, "argument ", record.ordinal, " takes a size of local memory");
      return values.push_back({record.spec_id, (size + record.size - 1) / record.size});
    }
    case Kind::image_channel_order_push_constant:
    case Kind::image_channel_order_uniform:
      return put_number(block_of(record), record, kFirstChannelOrder + static_cast<uint32_t>(format().order));
    case Kind::image_channel_data_type_push_constant:
    case Kind::image_channel_data_type_uniform:
      return put_number(block_of(record), record, kFirstChannelType + static_cast<uint32_t>(format().type));
    case Kind::normalized_sampler_mask_push_constant:
      return put_number(push_constants, record, mask_of(argument<Sampler>(record, "a sampler")));
    default: return;
  }
}

void Binder::bind_buffer(const Record& record) {
  const auto* address = std::get_if<Bytes>(&launch_.arguments.at(record.ordinal));
  if (address && std::ranges::any_of(*address, [](std::byte byte) { return byte != std::byte{0}; }))
    fail(ErrorCode::unsupported, "argument ", record.ordinal, " is bound by a descriptor, and so takes no address");
  BufferRange range = address ? BufferRange{} : argument<BufferRange>(record, "a buffer");
  // Not every device has null descriptors, and a kernel may not follow a null pointer.
  if (!range.buffer) range = {program_.blocks.borrow(kBlockAlignment), 0, kBlockAlignment};
  bind(record, std::move(range));
}

void Binder::bind_value(const Record& record) {
  const auto& value = argument<Bytes>(record, "a value");
  // A vector of three may have its padding on one side only.
  const size_t size = record.size;
  require(value.size() == size || 4 * value.size() == 3 * size || 3 * value.size() == 4 * size, "argument ",
          record.ordinal, " takes ", size, " bytes, not ", value.size());
  put_bytes(block_of(record), record, value);
}

void Binder::bind_pointer(const Record& record) {
  uint64_t address = 0;
  if (const auto* bytes = std::get_if<Bytes>(&launch_.arguments.at(record.ordinal))) {
    require(!bytes->empty() && bytes->size() <= sizeof address, "argument ", record.ordinal,
            " takes a buffer or an address");
    std::memcpy(&address, bytes->data(), bytes->size());
  } else if (const auto& range = argument<BufferRange>(record, "a buffer or an address"); range.buffer) {
    check_range(range);
    address = range.buffer->address + range.offset;
  }
  put_address(block_of(record), record, address);
}

// A shader that asks for the mask normalises coordinates itself, since Vulkan has no others for 3D images.
void Binder::bind_sampler(const Record& record) {
  Sampler sampler = argument<Sampler>(record, "a sampler");
  sampler.normalized =
      sampler.normalized || std::ranges::any_of(kernel_.records, [&](const Record& other) {
        return other.kind == Kind::normalized_sampler_mask_push_constant && other.ordinal == record.ordinal;
      });
  bind(record, sampler);
}

void Binder::bind_blocks() {
  for (Block& block : blocks_) {
    block.bytes.resize(block.bytes.size() + -block.bytes.size() % kBlockAlignment);
    const BufferRange range{program_.blocks.borrow(block.bytes.size()), 0, block.bytes.size()};
    std::ranges::copy(block.bytes, range.buffer->mapped);
    bindings.push_back({block.set, block.binding, 0, range});
  }
}

void Binder::push(const Record& record, const Triple& numbers) {
  const Extent words = narrowed(record, numbers);
  put_bytes(push_constants, record, std::as_bytes(std::span(words)));
}

void Binder::specialize(const Record& record, const Triple& numbers) {
  const auto [x, y, z] = narrowed(record, numbers);
  values.insert(values.end(), {{record.x, x}, {record.y, y}, {record.z, z}});
}

void Binder::bind_launch_record(const Record& record, const Region& region) {
  const Grid& grid = launch_.grid;
  const auto first_item = [&](unsigned i) { return grid.offset[i] + region.first_group[i] * grid.local[i]; };
  switch (record.kind) {
    case Kind::spec_constant_workgroup_size:
      return specialize(record, {region.local[0], region.local[1], region.local[2]});
    case Kind::spec_constant_global_offset: return specialize(record, grid.offset);
    case Kind::spec_constant_work_dim: return values.push_back({record.spec_id, grid.dimensions});
    case Kind::spec_constant_subgroup_max_size: return values.push_back({record.spec_id, subgroup_size_});
    case Kind::push_constant_global_offset: return push(record, grid.offset);
    case Kind::push_constant_enqueued_local_size: return push(record, {grid.local[0], grid.local[1], grid.local[2]});
    case Kind::push_constant_global_size: return push(record, grid.size);
    case Kind::push_constant_region_offset: return push(record, for_each_axis(first_item));
    case Kind::push_constant_num_workgroups:
      return push(record, for_each_axis([&](unsigned i) { return grid.groups(i); }));
    case Kind::push_constant_region_group_offset: return push(record, region.first_group);
    default: return;
  }
}

void Binder::enter(const Region& region) {
  values.resize(num_argument_values_);
  for (const Record* record : program_.launch_records) bind_launch_record(*record, region);
}

}  // namespace spinir::pipe::clspv
