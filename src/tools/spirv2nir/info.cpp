#include "tools/spirv2nir/info.h"
#include "spinir/nir/reflect.h"
#include "spirv/clspv_json.h"

#include <nlohmann/json.hpp>

#include "api/spec_constants.h"
#include "tools/common/entry_points.h"

namespace spinir::spirv2nir {
namespace {

using Json = nlohmann::ordered_json;

Json workarounds(vtn::Workaround active) {
  Json list = Json::array();
  for (const vtn::WorkaroundInfo& info : vtn::all_workarounds()) {
    if (has(active, info.workaround)) list.push_back({{"name", info.name}, {"reason", info.reason}});
  }
  return list;
}

Json entry_points(const spv::Module& module) {
  Json list = Json::array();
  for (const spv::EntryPointInfo& entry : module.entry_points)
    list.push_back({{"name", entry.name}, {"stage", tools::stage_name(entry)}});
  return list;
}

Json capabilities(const spv::Module& module) {
  Json list = Json::array();
  for (const spv::OpCapability op : module.capabilities) {
    const spv::Capability capability = op.capability();
    list.push_back(index_of(capability) != spv::kNumCapabilities ? concat(capability)
                                                                 : concat(static_cast<uint32_t>(capability)));
  }
  return list;
}

Json spec_constants(const spv::Module& module) {
  Json list = Json::array();
  for (const api::SpecConstant& constant : api::spec_constants(module, std::pmr::new_delete_resource()))
    list.push_back({{"id", constant.id}, {"name", constant.name}, {"type", name_of(constant.type)}});
  return list;
}

}  // namespace

std::string describe_module(const spv::Module& module, const vtn::Options& options) {
  const spv::Generator generator = module.generator();
  const Json info = {
      {"version", concat(module.version() >> 16, ".", module.version() >> 8 & 0xff)},
      {"generator",
       {{"id", generator.id}, {"name", spv::generator_name(generator.id)}, {"version", generator.version}}},
      {"workarounds", workarounds(vtn::active_workarounds(module, options))},
      {"entry_points", entry_points(module)},
      {"capabilities", capabilities(module)},
      {"spec_constants", spec_constants(module)},
  };
  return info.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

std::string describe_entry_point(const nir::Shader& shader, const nir::EntryPoint& entry,
                                 std::span<const uint32_t> words, const nir::wrap::Context* wrapping) {
  std::string text = to_json(nir::reflect(shader, entry));
  auto reflection = words.empty() ? std::nullopt : spv::clspv::read_reflection(words);
  if (!reflection && !wrapping) return text;
  Json whole = Json::parse(text);
  if (wrapping) {
    whole["wrap"] = Json::parse(to_json(*wrapping));
  } else if (reflection) {
    std::erase_if(reflection->kernels, [&](const spv::clspv::Kernel& kernel) { return kernel.name != entry.name; });
    whole["clspv"] = Json::parse(to_json(*reflection));
  }
  return whole.dump(2) + "\n";
}

}  // namespace spinir::spirv2nir
