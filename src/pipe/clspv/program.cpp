#include "pipe/clspv/program.h"

#include <algorithm>

#include "spirv/clspv_table.h"

namespace spinir::pipe::clspv {
namespace {

using spv::clspv::Kind;
using spv::clspv::Record;

/// A uniform block is read in pieces of this size.
constexpr size_t kBlockAlignment = 16;

void upload(Device& device, const std::shared_ptr<Buffer>& buffer, Bytes& data) {
  if (buffer->mapped) {
    std::ranges::copy(data, buffer->mapped);
    return;
  }
  const std::unique_ptr<Queue> queue = device.create_queue();
  queue->submit({.commands = {Copy{{buffer}, {nullptr, data.data()}, {data.size(), 1, 1}}}});
  queue->finish();
}

}  // namespace

void put_bytes(Bytes& block, const Record& record, std::span<const std::byte> value) {
  block.resize(std::max<size_t>(block.size(), (size_t{record.offset} + record.size + 3) & ~size_t{3}));
  std::copy_n(value.begin(), std::min<size_t>(value.size(), record.size), block.begin() + record.offset);
}

void put_number(Bytes& block, const Record& record, uint64_t value) {
  put_bytes(block, record, std::as_bytes(std::span(&value, 1)));
}

void put_address(Bytes& block, const Record& record, uint64_t address) {
  if (record.size < sizeof address && address > UINT32_MAX)
    fail(ErrorCode::unsupported, record.kind, " has ", record.size,
         " bytes for an address of the device, which needs 8");
  put_number(block, record, address);
}

Program::Program(Device& device, spv::clspv::Reflection source)
    : reflection(std::move(source)),
      printer(device, reflection),
      blocks([&device](uint64_t size) { return device.create_buffer(size, Placement::host); }) {
  for (const Record& record : reflection.records) {
    if (layout_of(record.kind).has(spv::clspv::Form::data)) {
      add_data(device, record);
    } else if (record.kind == Kind::literal_sampler) {
      bindings.push_back({record.set, record.binding, 0, Sampler::from_opencl(record.mask)});
    } else if (record.kind != Kind::printf_info && record.kind != Kind::workgroup_variable_size &&
               record.kind != Kind::program_scope_variable_pointer_relocation) {
      launch_records.push_back(&record);
    }
  }
}

void Program::add_data(Device& device, const Record& record) {
  Bytes data = record.data;
  data.resize(std::max(data.size() + -data.size() % kBlockAlignment, kBlockAlignment));
  const auto buffer = buffers_.emplace_back(device.create_buffer(data.size(), Placement::device));
  if (record.kind == Kind::program_scope_variables_storage_buffer ||
      record.kind == Kind::program_scope_variable_pointer_push_constant) {
    for (const Record& pointer : reflection.records) {
      if (pointer.kind == Kind::program_scope_variable_pointer_relocation)
        put_address(data, pointer, buffer->address + pointer.object_offset);
    }
  }
  upload(device, buffer, data);
  if (layout_of(record.kind).has(&Record::binding)) {
    bindings.push_back({record.set, record.binding, 0, BufferRange::whole(buffer)});
  } else {
    put_address(push_constants, record, buffer->address);
  }
}

}  // namespace spinir::pipe::clspv
