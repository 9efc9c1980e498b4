#include "pipe/clspv/shader.h"

#include <algorithm>
#include <map>

#include "backend/backend.h"
#include "pipe/clspv/binder.h"
#include "pipe/compound.h"
#include "spinir/nir/clone.h"
#include "spinir/nir/specialize.h"

namespace spinir::pipe::clspv {
namespace {

using spv::clspv::Kind;

/// Of one kernel. A global offset can be a specialisation constant, and a program may never repeat one.
constexpr size_t kMaxVariants = 128;

/// An entry point, and the device's shaders that were made of it.
class Kernel {
 public:
  Kernel(const nir::Shader& module, const nir::EntryPoint& entry, const spv::clspv::Reflection& reflection)
      : reflected(*reflection.kernel(entry.name)),
        nir_(backend::prepared_copy(
            module, {.entry_point = entry.name, .stage = entry.stage, .keep_open = true, .optimize = false},
            std::pmr::new_delete_resource())) {
    find_sizes();
    const auto has = [&](auto... kinds) { return (reflection.find(kinds) || ...); };
    const bool reads_global_id = reads(nir::Builtin::global_invocation_id);
    takes_offset_ = !reads_global_id || has(Kind::spec_constant_global_offset, Kind::push_constant_global_offset,
                                            Kind::push_constant_region_offset);
    takes_regions = has(Kind::push_constant_region_offset, Kind::push_constant_region_group_offset) ||
                    !(reads_global_id || reads(nir::Builtin::workgroup_id) || reads(nir::Builtin::num_workgroups));
  }

  void check(const Grid& grid) const {
    const std::string& name = reflected.name;
    require(required_size_.value_or(grid.local) == grid.local, "the grid's workgroups differ from the shader's");
    require(grid.base_group == Extent{}, "a kernel has no base group");
    if (!takes_offset_ && std::ranges::max(grid.offset) != 0)
      fail(ErrorCode::unsupported, "'", name, "' was compiled without support for a global offset");
    for (unsigned i = 0; i < 3; ++i) {
      if (grid.size[i] % grid.local[i] != 0 && (!takes_regions || !size_ids_[i]))
        fail(ErrorCode::unsupported, "'", name, "' was compiled without support for a non-uniform grid");
    }
  }

  std::shared_ptr<Shader> variant(Device& device, const ShaderOptions& options, std::vector<nir::SpecValue>& values,
                                  const Extent& local) {
    // A module need not say which constants the workgroup size is made of.
    for (unsigned i = 0; i < 3; ++i) {
      if (const std::optional<uint32_t> id = size_ids_[i]) values.push_back({*id, local[i]});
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
  uint64_t shared_size = 0;
  bool takes_regions = false;

 private:
  bool reads(nir::Builtin builtin) const {
    return std::ranges::any_of(nir_->variables, [&](const auto* one) { return one->decorations.builtin == builtin; });
  }

  void find_sizes() {
    const nir::EntryPoint& entry = nir_->entry_point();
    const nir::ModeSetting* size = entry.find(nir::ExecutionMode::local_size);
    require(size != nullptr, "'", entry.name, "' has no workgroup size");
    for (unsigned i = 0; i < 3; ++i) {
      if (size->operands[i]->kind == nir::ConstantKind::spec) size_ids_[i] = size->operands[i]->spec_id;
    }
    if (std::ranges::none_of(size->operands, &nir::Constant::is_open)) required_size_ = entry.workgroup_size();
    if (const auto* required = reflected.find(Kind::property_required_workgroup_size))
      required_size_ = {required->x, required->y, required->z};

    for (const nir::Variable* variable : nir_->variables) {
      if (variable->mode == nir::Mode::shared && !variable->type->length.open) shared_size += variable->type->size;
    }
    if (reflected.local_memory != 0) shared_size = reflected.local_memory;
  }

  nir::ShaderPtr nir_;
  std::optional<Extent> required_size_;
  std::array<std::optional<uint32_t>, 3> size_ids_;
  bool takes_offset_ = false;
  std::mutex mutex_;
  std::map<std::vector<uint64_t>, std::shared_ptr<Shader>> variants_;  ///< By their values, which come in one order.
};

class ClspvShader final : public CompoundShader {
 public:
  ClspvShader(Device& device, nir::ShaderPtr shader, spv::clspv::Reflection reflection, const ShaderOptions& options)
      : device_(device), options_(options), nir_(std::move(shader)), program_(device, std::move(reflection)) {}

  EntryInfo entry_info(uint32_t entry) const override {
    return {device_.info().max_invocations, subgroup_size(), kernel(entry).shared_size};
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
    launched.check(launch.grid);
    Binder binder(program_, launched.reflected, launch, subgroup_size());
    std::vector<Command> commands;
    // A grid that cannot be split is left to the device, to run or to refuse.
    const Extent most = launched.takes_regions ? device_.info().max_groups : Extent{UINT32_MAX, UINT32_MAX, UINT32_MAX};
    for (unsigned i = 0; i < 3; ++i) {
      if (launch.grid.size[i] > UINT32_MAX) fail(ErrorCode::limit, "a kernel from clspv counts work items in 32 bits");
    }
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
