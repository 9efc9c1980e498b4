#pragma once

#include "api/context.h"
#include "nir/wrap/wrap.h"
#include "pipe/clspv/grid_rules.h"
#include "tools/common/module_file.h"
#include "tools/spinir-run/arguments.h"
#include "tools/spinir-run/slots.h"

namespace spinir::run {

/// The entry point to run, or all those of a work graph.
struct Program {
  /// Null unless it is a kernel from clspv.
  const spv::clspv::Kernel* kernel() const;
  std::optional<pipe::clspv::GridRules> grid_rules() const;
  std::vector<Slot> slots(const Arguments& arguments) const;
  /// Runs the passes on a copy, and gives that to the device. It is not for a work graph.
  std::shared_ptr<pipe::Shader> create_shader(pipe::Device& device, const nir::PassQueue& passes,
                                              const pipe::ShaderOptions& options) const;

  nir::ShaderPtr shader;
  std::optional<spv::clspv::Reflection> reflection{};
  bool is_graph = false;
  std::optional<nir::wrap::Context> wrapping{};
};

/// From the bytes of SPIR-V, which are decoded into `file`, or of NIR text.
Program load_program(api::Context& context, const Arguments& arguments, tools::ModuleFile& file,
                     std::string_view bytes);

}  // namespace spinir::run
