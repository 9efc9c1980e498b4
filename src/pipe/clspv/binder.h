#pragma once

#include "pipe/clspv/program.h"
#include "pipe/regions.h"

namespace spinir::pipe::clspv {

/// Follows the records of a kernel and of its module, to turn the kernel's launch into a shader's.
class Binder {
 public:
  /// Binds all that is the same in every region.
  Binder(const Program& program, const spv::clspv::Kernel& kernel, const Launch& launch, uint32_t subgroup_size);

  /// Brings `push_constants` and `values` up to date for a region.
  void enter(const Region& region);

  std::vector<Binding> bindings;
  Bytes push_constants;
  std::vector<nir::SpecValue> values;
  BufferRange print_buffer;  ///< Null unless the module has one.

 private:
  using Record = spv::clspv::Record;
  using Triple = std::array<uint64_t, 3>;

  struct Block {
    uint32_t set;
    uint32_t binding;
    Bytes bytes{};
  };

  template <class Wanted>
  const Wanted& argument(const Record& record, std::string_view what) const;
  /// The push constants, or the buffer's worth of bytes that the record names.
  Bytes& block_of(const Record& record);
  void bind(const Record& record, Resource resource);

  void bind_argument(const Record& record);
  void bind_buffer(const Record& record);
  void bind_value(const Record& record);
  void bind_pointer(const Record& record);
  void bind_sampler(const Record& record);
  void bind_blocks();
  void bind_launch_record(const Record& record, const Region& region);
  void push(const Record& record, const Triple& numbers);
  void specialize(const Record& record, const Triple& numbers);

  const Program& program_;
  const spv::clspv::Kernel& kernel_;
  const Launch& launch_;
  uint32_t subgroup_size_;
  std::vector<Block> blocks_;
  size_t num_argument_values_ = 0;
};

}  // namespace spinir::pipe::clspv
