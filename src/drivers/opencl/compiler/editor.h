#pragma once

#include <functional>
#include <set>
#include <string>
#include <vector>

#include "drivers/opencl/compiler/compiler.h"
#include "spirv/module.h"

namespace spinir::clc {

/// A module's index with its memory. The words must outlive it.
struct Index {
  explicit Index(std::span<const uint32_t> words) : module(words, arena, true) {}

  Arena arena{std::pmr::new_delete_resource()};
  spv::Module module;
};

/// What a program binary says of itself beyond what SPIR-V has words for. Each fact is one OpSourceExtension, which
/// other tools pass over and the linker keeps. Later releases must go on reading them.
struct Facts {
  using Names = std::set<std::string, std::less<>>;

  Facts() = default;
  explicit Facts(const spv::Module& module);

  /// Adds what the options ask for and allow.
  void apply(const Options& options);

  BinaryType type = BinaryType::compiled_object;
  bool flush_denormals = false;
  bool unsafe_math = false;
  bool correctly_rounded = false;
  bool no_optimization = false;
  Names from_source;  ///< The kernels that were compiled from OpenCL C here.
  Names uniform;      ///< The kernels whose work-groups must all have one size.
};

/// A changed copy of a module. Instructions are named by their place in the original.
class Editor {
 public:
  explicit Editor(const spv::Module& module);

  /// The copy's words of an instruction.
  std::span<uint32_t> words(spv::Instruction instruction);
  void remove(spv::Instruction instruction) { removed_[module_.offset_of(instruction)] = true; }
  void add_extension(std::string_view name) { extensions_.emplace(name); }
  /// The facts replace any that the module had.
  Binary finish(const Facts& facts);

 private:
  const spv::Module& module_;
  std::vector<uint32_t> words_;
  std::vector<bool> removed_;
  std::set<std::string> extensions_;
};

}  // namespace spinir::clc
