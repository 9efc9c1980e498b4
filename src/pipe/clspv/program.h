#pragma once

#include "pipe/buffer_pool.h"
#include "pipe/clspv/printer.h"
#include "pipe/device.h"

namespace spinir::pipe::clspv {

/// Stores the low bytes of `value` where a record says, and grows the block to whole words as it needs.
void put_number(Bytes& block, const spv::clspv::Record& record, uint64_t value);
void put_bytes(Bytes& block, const spv::clspv::Record& record, std::span<const std::byte> value);
/// Throws if the record has no room for the address.
void put_address(Bytes& block, const spv::clspv::Record& record, uint64_t address);

/// What the kernels of a module share, made once.
class Program {
 public:
  Program(Device& device, spv::clspv::Reflection source);
  Program(const Program&) = delete;
  Program& operator=(const Program&) = delete;
  ~Program() = default;

  const spv::clspv::Reflection reflection;
  const Printer printer;
  const BufferPool blocks;  ///< For arguments that go into a buffer.
  // Every launch starts from these two, which have the constant data, program-scope variables and literal samplers.
  std::vector<Binding> bindings;
  Bytes push_constants;
  /// The records of the module that depend on the launch.
  std::vector<const spv::clspv::Record*> launch_records;

 private:
  void add_data(Device& device, const spv::clspv::Record& record);

  std::vector<std::shared_ptr<Buffer>> buffers_;
};

}  // namespace spinir::pipe::clspv
