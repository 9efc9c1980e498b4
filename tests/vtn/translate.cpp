#include "translate.h"

#include <map>

#include "vtn/vtn.h"

namespace spinir::test {
namespace {

using vtn::Options;

/// `no_NAME` switches one off.
const std::map<std::string, bool Options::*> kSwitches = {
    {"open_spec_constants", &Options::open_spec_constants},
    {"keep_names", &Options::keep_names},
    {"debug_info", &Options::debug_info},
    {"printf", &Options::printf},
    {"debug_break", &Options::debug_break},
    {"amd_gcn_shader", &Options::amd_gcn_shader},
    {"amd_shader_ballot", &Options::amd_shader_ballot},
    {"amd_trinary_minmax", &Options::amd_trinary_minmax},
    {"amd_shader_explicit_vertex_parameter", &Options::amd_shader_explicit_vertex_parameter},
    {"view_index_is_input", &Options::view_index_is_input},
    {"discard_is_demote", &Options::discard_is_demote},
    {"lower_terminate_to_discard", &Options::lower_terminate_to_discard},
    {"force_tex_non_uniform", &Options::force_tex_non_uniform},
    {"force_ssbo_non_uniform", &Options::force_ssbo_non_uniform},
    {"force_nan_preserve_min_max", &Options::force_nan_preserve_min_max},
    {"force_exact_glsl_fma", &Options::force_exact_glsl_fma},
    {"force_unstructured", &Options::force_unstructured},
};

const std::map<std::string, vtn::Extent> kExtents = {
    {"library", vtn::Extent::library},
    {"all_entry_points", vtn::Extent::all_entry_points},
};

const std::map<std::string, nir::Environment> kEnvironments = {
    {"vulkan", nir::Environment::vulkan},
    {"opencl", nir::Environment::opencl},
    {"opengl", nir::Environment::opengl},
};

/// In the order of nir::Stage.
constexpr std::string_view kStages = "vs tcs tes gs fs cs task mesh rgen rahit rchit rmiss rint rcall cl";

nir::Stage stage_named(const std::string& name) {
  const std::vector<std::string> names = split_words(kStages);
  return static_cast<nir::Stage>(std::ranges::find(names, name) - names.begin());
}

}  // namespace

nir::ShaderPtr translate(const Case& source, std::span<const uint32_t> words, std::string& warnings) {
  Options options{.environment = kEnvironments.at(source.environment())};
  const std::string entry = source.get("entry");
  if (source.has("entry")) options.entry_point = entry;
  if (source.has("stage")) options.stage = stage_named(source.stage());
  for (const std::string& name : source.words("options")) {
    const bool is_off = name.starts_with("no_");
    if (kExtents.contains(name)) {
      options.extent = kExtents.at(name);
    } else {
      options.*kSwitches.at(name.substr(is_off ? 3 : 0)) = !is_off;
    }
  }

  std::vector<nir::SpecValue> values;
  for (const std::string& pair : source.words("spec"))
    values.push_back(
        {static_cast<uint32_t>(std::stoul(pair)), std::stoull(pair.substr(pair.find('=') + 1), nullptr, 0)});
  options.specialization = values;

  spv::CapabilitySet enabled;
  const std::vector<std::string> disabled = source.words("disabled");
  for (const spv::Capability capability : spv::all_capabilities()) {
    if (std::ranges::count(disabled, name_of(capability)) == 0) enabled.insert(capability);
  }
  if (!disabled.empty()) options.capabilities = &enabled;

  options.log.user = &warnings;
  options.log.write = [](void* user, vtn::LogLevel level, uint32_t, std::string_view message) {
    if (level == vtn::LogLevel::warning) static_cast<std::string*>(user)->append(message).append("\n");
  };
  vtn::Context context;
  return vtn::translate(context, words, options);
}

}  // namespace spinir::test
