#include "pipe/clspv/shader.h"

#include <algorithm>
#include <map>

#include "backend/backend.h"
#include "pipe/clspv/binder.h"
#include "pipe/clspv/grid_rules.h"
#include "pipe/compound.h"
#include "spinir/nir/clone.h"
#include "spinir/nir/specialize.h"

namespace spinir::pipe::clspv {
namespace {

/// Of one kernel. A global offset can be a specialisation constant, and a program may never repeat one.
constexpr size_t kMaxVariants = 128;

/// An entry point, and the device's shaders that were made of it.
class Kernel {
 public:
  Kernel(const nir::Shader& module, const nir::EntryPoint& entry, const spv::clspv::Reflection& reflection)
      : reflected(*reflection.kernel(entry.name)),
        rules(module, entry, reflection, reflected),
        nir_(backend::prepared_copy(
            module, {.entry_point = entry.name, .stage = entry.stage, .keep_open = true, .optimize = false},
            std::pmr::new_delete_resource())) {}

  /// Without the arrays of arguments.
  uint64_t shared_size() const {
    uint64_t size = 0;
    for (const nir::Variable* variable : nir_->variables)
      size += variable->mode == nir::Mode::shared && !variable->type->length.open ? variable->type->size : 0;
    return reflected.local_memory != 0 ? reflected.local_memory : size;
  }

  std::shared_ptr<Shader> variant(Device& device, const ShaderOptions& options, std::vector<nir::SpecValue>& values,
                                  const Extent& local) {
    // A module need not say which constants the workgroup size is made of.
    for (unsigned i = 0; i < 3; ++i) {
      if (const std::optional<uint32_t> id = rules.size_ids[i]) values.push_back({*id, local[i]});
    }
    std::vector<uint64_t> key(values.size());
    std::ranges::transform(values, key.begin(), &nir::SpecValue::bits);
    const std::lock_guard lock(mutex_);
    if (const auto found = variants_.find(key); found != variants_.end()) return found->second;
    nir::ShaderPtr copy = nir::clone(*nir_);
    nir::specialize(*copy, {.values = values, .close_rest = true});
    if (variants_.size() == kMaxVariants) variants_.clear();
    return variants_.emplace(std::move(key), device.create_shader(std::move(copy), options)).first->second;
  }

  const spv::clspv::Kernel& reflected;
  const GridRules rules;

 private:
  nir::ShaderPtr nir_;
  std::mutex mutex_;
  std::map<std::vector<uint64_t>, std::shared_ptr<Shader>> variants_;  ///< By their values, which come in one order.
};

class ClspvShader final : public CompoundShader {
 public:
  ClspvShader(Device& device, nir::ShaderPtr shader, spv::clspv::Reflection reflection, const ShaderOptions& options)
      : device_(device), options_(options), nir_(std::move(shader)), program_(device, std::move(reflection)) {}

  EntryInfo entry_info(uint32_t entry) const override {
    return {device_.info().max_invocations, subgroup_size(), kernel(entry).shared_size()};
  }

  void run(const Launch& launch, const Runner& runner) const override { runner(commands_for(launch)); }
  std::optional<std::vector<Command>> plan(const Launch& launch) const override { return commands_for(launch); }

 private:
  uint32_t subgroup_size() const {
    return options_.subgroup_size != 0 ? options_.subgroup_size : device_.info().subgroup_size;
  }

  Kernel& kernel(uint32_t index) const {
    const std::lock_guard lock(mutex_);
    if (const auto found = kernels_.find(index); found != kernels_.end()) return found->second;
    if (index >= nir_->entry_points.size()) fail(ErrorCode::not_found, "the shader has no entry point ", index);
    const nir::EntryPoint& entry = *nir_->entry_points[index];
    if (!program_.reflection.kernel(entry.name))
      fail(ErrorCode::not_found, "the module's reflection has no kernel '", entry.name, "'");
    return kernels_.try_emplace(index, *nir_, entry, program_.reflection).first->second;
  }

  std::vector<Command> commands_for(const Launch& launch) const {
    if (launch.indirect.buffer) fail(ErrorCode::unsupported, "a kernel from clspv has no indirect launch");
    Kernel& launched = kernel(launch.entry);
    launched.rules.check(launch.grid, launched.reflected.name);
    Binder binder(program_, launched.reflected, launch, subgroup_size());
    std::vector<Command> commands;
    // A grid that cannot be split is left to the device, to run or to refuse.
    const Extent most =
        launched.rules.takes_regions ? device_.info().max_groups : Extent{UINT32_MAX, UINT32_MAX, UINT32_MAX};
    for_each_region(launch.grid, most, [&](const Region& region) {
      binder.enter(region);
      commands.emplace_back(Launch{.shader = launched.variant(device_, options_, binder.values, region.local),
                                   .grid = Grid::of_groups(region.groups, region.local),
                                   .bindings = binder.bindings,
                                   .push_constants = binder.push_constants,
                                   .print = launch.print});
    });
    if (binder.print_buffer.buffer) {
      commands.emplace_back(HostCall{[this, self = launch.shader, buffer = binder.print_buffer, print = launch.print] {
        const std::string text = program_.printer.end(buffer);
        if (print && !text.empty()) print(text);
      }});
    }
    return commands;
  }

  Device& device_;
  ShaderOptions options_;
  nir::ShaderPtr nir_;
  Program program_;
  mutable std::mutex mutex_;
  mutable std::map<uint32_t, Kernel> kernels_;
};

}  // namespace

std::shared_ptr<Shader> create_shader(Device& device, nir::ShaderPtr shader, spv::clspv::Reflection reflection,
                                      const ShaderOptions& options) {
  if (!device.info().shaders) fail(ErrorCode::unsupported, "a module from clspv needs a device that runs shaders");
  return std::make_shared<ClspvShader>(device, std::move(shader), std::move(reflection), options);
}

}  // namespace spinir::pipe::clspv
