#include "vtn/workarounds.h"

#include <optional>

#include "vtn/declarations.h"

namespace spinir::vtn {
namespace {

using nir::Environment;

// From the Khronos registry of generators.
constexpr uint16_t kReserved = 0;
constexpr uint16_t kLlvmTranslator = 6;
constexpr uint16_t kGlslang = 8;
constexpr uint16_t kShaderc = 13;
constexpr uint16_t kDxc = 14;
constexpr uint16_t kLinker = 17;
constexpr uint16_t kClay = 19;

constexpr WorkaroundInfo kWorkarounds[] = {
    {Workaround::glslang_cs_barrier, "glslang_cs_barrier",
     "barrier() in a compute shader was written without the memory semantics that GLSL gives it"},
    {Workaround::blank_workgroup_initializer, "blank_workgroup_initializer",
     "an uninitialised local variable is written with an initializer of undefs or zeros"},
    {Workaround::return_after_emit_mesh_tasks, "return_after_emit_mesh_tasks",
     "OpReturn follows OpEmitMeshTasksEXT, which has ended the block already"},
    {Workaround::discard_is_demote, "discard_is_demote",
     "HLSL's discard is written as OpKill, although derivatives must still work after it"},
    {Workaround::unchecked_work_item_dimension, "unchecked_work_item_dimension",
     "get_global_id(i) and its like become a component of a vector, although OpenCL C defines them for every i"},
};

bool always(const spv::Module&) { return true; }
bool is_hlsl(const spv::Module& module) { return module.source_language == spv::SourceLanguage::HLSL; }
bool lacks_demote(const spv::Module& module) {
  return !module.declared.contains(spv::Capability::DemoteToHelperInvocation);
}

struct Trigger {
  Workaround workaround;
  uint16_t generator;
  uint16_t first_version;
  uint16_t last_version;
  std::optional<Environment> environment{};
  bool (*condition)(const spv::Module&) = always;
};

constexpr uint16_t kLatest = UINT16_MAX;

constexpr Trigger kTriggers[] = {
    {Workaround::glslang_cs_barrier, kGlslang, 0, 2},
    {Workaround::glslang_cs_barrier, kShaderc, 0, 2},
    {Workaround::blank_workgroup_initializer, kLlvmTranslator, 0, kLatest, Environment::opencl},
    {Workaround::blank_workgroup_initializer, kLinker, 0, kLatest, Environment::opencl},
    // Until October 2021 the linker wrote its id in the half that is meant for the version.
    {Workaround::blank_workgroup_initializer, kReserved, kLinker, kLinker, Environment::opencl},
    {Workaround::unchecked_work_item_dimension, kLlvmTranslator, 0, kLatest, Environment::opencl},
    {Workaround::unchecked_work_item_dimension, kLinker, 0, kLatest, Environment::opencl},
    {Workaround::return_after_emit_mesh_tasks, kGlslang, 0, 10},
    {Workaround::return_after_emit_mesh_tasks, kShaderc, 0, 10},
    {Workaround::return_after_emit_mesh_tasks, kClay, 0, 17},
    {Workaround::discard_is_demote, kDxc, 0, kLatest, std::nullopt, lacks_demote},
    {Workaround::discard_is_demote, kGlslang, 0, kLatest, std::nullopt, is_hlsl},
    {Workaround::discard_is_demote, kShaderc, 0, kLatest, std::nullopt, is_hlsl},
};

}  // namespace

std::span<const WorkaroundInfo> all_workarounds() { return kWorkarounds; }

Workaround active_workarounds(const spv::Module& module, const Options& options) {
  const auto [id, version] = module.generator();
  const Environment environment = environment_of(module, options);
  Workaround active = options.discard_is_demote ? Workaround::discard_is_demote : Workaround::none;
#pragma GCC unroll 16
  for (const Trigger& trigger : kTriggers) {
    if (id == trigger.generator && version >= trigger.first_version && version <= trigger.last_version &&
        trigger.environment.value_or(environment) == environment && trigger.condition(module))
      active |= trigger.workaround;
  }
  if (options.capabilities && !options.capabilities->contains(spv::Capability::DemoteToHelperInvocation))
    active &= ~Workaround::discard_is_demote;
  return active;
}

}  // namespace spinir::vtn
