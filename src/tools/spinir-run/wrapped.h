#pragma once

#include "nir/wrap/wrap.h"
#include "tools/spinir-run/data.h"

namespace spinir::run {

/// The host's side of a wrapped function. Files and the command line hold elements without padding, in arrays whose
/// shapes give the grid and the sizes of allocations.
class Wrapped {
 public:
  /// The context has one kernel, and the types of `shader`.
  Wrapped(const nir::wrap::Context& context, nir::Shader& shader);

  /// The inputs by their index, `out`, and the allocations and exported globals by their names.
  const std::vector<Slot>& slots() const { return slots_; }

  /// Decides on the grid, and fills the slots that need not be given.
  void complete(const Arguments& arguments, Data& data);
  /// The uploads, which also fill in the launch's grid and resources.
  std::vector<pipe::Command> upload(pipe::Device& device, pipe::Launch& launch);
  std::vector<pipe::Command> download();
  /// Once the downloads are done, puts the output and the globals back into their slots.
  void give_back(Data& data) const;

 private:
  struct Buffer {
    uint32_t set;
    uint32_t binding;
    pipe::Bytes bytes;
    std::shared_ptr<pipe::Buffer> memory{};
  };

  void take_inputs(const Arguments& arguments, Data& data);
  void take_allocations(Data& data);
  void take_globals(Data& data);
  void prepare_output(Data& data);
  const pipe::Bytes& bytes_at(uint32_t binding) const;

  const nir::wrap::Context& context_;
  const nir::wrap::Kernel& kernel_;
  std::vector<Slot> slots_;
  std::vector<uint64_t> axes_;  ///< Of the grid, from the slowest.
  std::vector<Buffer> buffers_;
};

}  // namespace spinir::run
