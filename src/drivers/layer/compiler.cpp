#include "drivers/layer/compiler.h"

#include <algorithm>
#include <cstdio>
#include <cstdlib>

#include "backend/spirv/spirv.h"
#include "drivers/layer/report.h"
#include "pipe/vulkan/specialization.h"
#include "vtn/vtn.h"

namespace spinir::layer {
namespace {

using backend::spirv::Target;
using nir::Stage;

constexpr std::array<std::pair<VkShaderStageFlagBits, Stage>, 14> kStages = {{
    {VK_SHADER_STAGE_VERTEX_BIT, Stage::vertex},
    {VK_SHADER_STAGE_TESSELLATION_CONTROL_BIT, Stage::tess_ctrl},
    {VK_SHADER_STAGE_TESSELLATION_EVALUATION_BIT, Stage::tess_eval},
    {VK_SHADER_STAGE_GEOMETRY_BIT, Stage::geometry},
    {VK_SHADER_STAGE_FRAGMENT_BIT, Stage::fragment},
    {VK_SHADER_STAGE_COMPUTE_BIT, Stage::compute},
    {VK_SHADER_STAGE_TASK_BIT_EXT, Stage::task},
    {VK_SHADER_STAGE_MESH_BIT_EXT, Stage::mesh},
    {VK_SHADER_STAGE_RAYGEN_BIT_KHR, Stage::raygen},
    {VK_SHADER_STAGE_ANY_HIT_BIT_KHR, Stage::any_hit},
    {VK_SHADER_STAGE_CLOSEST_HIT_BIT_KHR, Stage::closest_hit},
    {VK_SHADER_STAGE_MISS_BIT_KHR, Stage::miss},
    {VK_SHADER_STAGE_INTERSECTION_BIT_KHR, Stage::intersection},
    {VK_SHADER_STAGE_CALLABLE_BIT_KHR, Stage::callable},
}};

std::optional<Stage> stage_of(const Source& source) {
  const auto* found = std::ranges::find(kStages, source.stage, &decltype(kStages)::value_type::first);
  return found != kStages.end() ? std::optional(found->second) : std::nullopt;
}

std::string_view stage_name(const Source& source) {
  const std::optional<Stage> stage = stage_of(source);
  return stage ? name_of(*stage) : "unknown";
}

std::string setting(const char* name) {
  const char* value = secure_getenv(name);
  return value ? value : "";
}

bool switch_setting(const char* name, bool otherwise) {
  const std::string value = setting(name);
  return value.empty() ? otherwise : value != "0";
}

/// Equal for equal shaders, so that an application's dumps keep their names from run to run.
std::string dump_name(const Source& source) {
  std::string key(reinterpret_cast<const char*>(source.words.data()), source.words.size_bytes());
  key += source.entry_point;
  if (const VkSpecializationInfo* info = source.specialization) {
    key.append(reinterpret_cast<const char*>(info->pMapEntries), info->mapEntryCount * sizeof *info->pMapEntries);
    key.append(static_cast<const char*>(info->pData), info->dataSize);
  }
  std::array<char, 17> hash{};
  std::snprintf(hash.data(), hash.size(), "%016zx", std::hash<std::string>()(key));
  return concat(hash.data(), ".", stage_name(source));
}

/// What a module declares is as good as enabled: the driver would have got it without the layer too.
Target target_for(const spv::Module& module, Target target) {
  target.version = module.version();
  target.generator = module.words()[2];
  for (const spv::Instruction op : module.declarations()) {
    if (op.opcode() == spv::Op::MemoryModel) break;
    if (op.opcode() == spv::Op::Capability) target.add_capability(op.operands_from(1).next());
    if (op.opcode() == spv::Op::Extension) target.add_extension(op.operands_from(1).string());
  }
  return target;
}

}  // namespace

Compiler::Compiler(Target enabled)
    : strict(switch_setting("SPINIR_LAYER_STRICT", false)),
      enabled_(std::move(enabled)),
      optimize_(switch_setting("SPINIR_LAYER_OPTIMIZE", true)),
      dump_directory_(setting("SPINIR_LAYER_DUMP")) {}

Words Compiler::attempt(const Source& source) const {
  using Clock = std::chrono::steady_clock;
  const Clock::time_point start = Clock::now();
  if (!stage_of(source)) fail(ErrorCode::unsupported, "spinir has no such stage");
  Arena arena(std::pmr::new_delete_resource());
  arena.set_limit(vtn::memory_limit(source.words.size()));
  const spv::Module module(source.words, arena);
  const backend::spirv::Options options{{.optimize = optimize_}, target_for(module, enabled_)};
  const spv::CapabilitySet capabilities = options.target.for_translation();
  const std::vector<nir::SpecValue> values = pipe::vulkan::values_of(source.specialization);
  vtn::Context context;
  nir::ShaderPtr shader = vtn::translate(context, module,
                                         {.capabilities = &capabilities,
                                          .entry_point = source.entry_point,
                                          .stage = stage_of(source),
                                          .specialization = values});
  const Clock::time_point translated = Clock::now();
  Words words = backend::spirv::generate(std::move(shader), options);
  count_recompiled(source.words.size_bytes(), std::span(words).size_bytes(), translated - start,
                   Clock::now() - translated);
  return words;
}

Words Compiler::recompile(const Source& source) const {
  const std::string name = dump_directory_.empty() ? "" : dump_name(source);
  if (!name.empty()) dump(dump_directory_, name + ".in.spv", source.words);
  try {
    Words words = attempt(source);
    if (!name.empty()) dump(dump_directory_, name + ".out.spv", words);
    return words;
  } catch (const Error& error) {
    refuse(concat(stage_name(source), " shader '", source.entry_point, "'",
                  name.empty() ? "" : " in " + name + ".in.spv",
                  error.word_offset ? concat(", word ", *error.word_offset) : "", ": ", error.message));
    return {};
  }
}

void Compiler::refuse(const std::string& reason) const {
  count_refused();
  log(concat(strict ? "error: " : "passing on the original: ", reason));
}

}  // namespace spinir::layer
