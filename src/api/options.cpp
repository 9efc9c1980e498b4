#include "api/options.h"

#include <cstring>

#include "api/arguments.h"
#include "spinir/nir/specialize.h"

namespace spinir::api {
namespace {

static_assert(SPINIR_STAGE_KERNEL == static_cast<int>(nir::Stage::kernel) + 1);
static_assert(SPINIR_ENVIRONMENT_OPENGL == static_cast<int>(nir::Environment::opengl));
static_assert(SPINIR_EXTENT_LIBRARY == static_cast<int>(vtn::Extent::library));

/// Each flag turns one option away from its default.
struct Flag {
  uint32_t bit;
  bool vtn::Options::* option;
};

constexpr Flag kFlags[] = {
    {SPINIR_TRANSLATE_OPEN_SPEC_CONSTANTS, &vtn::Options::open_spec_constants},
    {SPINIR_TRANSLATE_KEEP_NAMES, &vtn::Options::keep_names},
    {SPINIR_TRANSLATE_DEBUG_INFO, &vtn::Options::debug_info},
    {SPINIR_TRANSLATE_DEBUG_BREAK, &vtn::Options::debug_break},
    {SPINIR_TRANSLATE_NO_PRINTF, &vtn::Options::printf},
    {SPINIR_TRANSLATE_VIEW_INDEX_IS_INPUT, &vtn::Options::view_index_is_input},
    {SPINIR_TRANSLATE_NO_AMD_GCN_SHADER, &vtn::Options::amd_gcn_shader},
    {SPINIR_TRANSLATE_NO_AMD_SHADER_BALLOT, &vtn::Options::amd_shader_ballot},
    {SPINIR_TRANSLATE_NO_AMD_TRINARY_MINMAX, &vtn::Options::amd_trinary_minmax},
    {SPINIR_TRANSLATE_NO_AMD_EXPLICIT_VERTEX_PARAMETER, &vtn::Options::amd_shader_explicit_vertex_parameter},
    {SPINIR_TRANSLATE_DISCARD_IS_DEMOTE, &vtn::Options::discard_is_demote},
    {SPINIR_TRANSLATE_TERMINATE_IS_DISCARD, &vtn::Options::lower_terminate_to_discard},
    {SPINIR_TRANSLATE_FORCE_TEX_NON_UNIFORM, &vtn::Options::force_tex_non_uniform},
    {SPINIR_TRANSLATE_FORCE_SSBO_NON_UNIFORM, &vtn::Options::force_ssbo_non_uniform},
    {SPINIR_TRANSLATE_FORCE_NAN_PRESERVE_MIN_MAX, &vtn::Options::force_nan_preserve_min_max},
    {SPINIR_TRANSLATE_FORCE_EXACT_GLSL_FMA, &vtn::Options::force_exact_glsl_fma},
};

void read_flags(const spinir_translate_options& given, vtn::Options& options) {
  uint32_t left = given.flags & ~uint32_t{SPINIR_TRANSLATE_SET_SHADER_INDEX | SPINIR_TRANSLATE_IGNORE_REPLACEMENT};
  if ((given.flags & SPINIR_TRANSLATE_SET_SHADER_INDEX) != 0) options.shader_index = given.shader_index;
  if (left == 0) return;
  for (const Flag& flag : kFlags) {
    if ((left & flag.bit) != 0) options.*flag.option = !(options.*flag.option);
    left &= ~flag.bit;
  }
  check_flags(left, 0);
}

uint8_t bit_sizes_argument(uint32_t sizes) {
  require_argument((sizes & ~(16U | 32U | 64U)) == 0, "a float control is a set of the bit sizes 16, 32 and 64");
  return sizes;
}

template <class Integer>
uint64_t load(const void* data) {
  Integer value;
  std::memcpy(&value, data, sizeof(value));
  return value;
}

uint64_t bits_of(const spinir_specialization& entry) {
  require_argument(entry.data, "the data of specialisation constant ", entry.id, " is null");
  if (entry.size == 1) return load<uint8_t>(entry.data);
  if (entry.size == 2) return load<uint16_t>(entry.data);
  if (entry.size == 4) return load<uint32_t>(entry.data);
  require_argument(entry.size == 8, "specialisation constant ", entry.id, " has ", entry.size,
                   " bytes, not 1, 2, 4 or 8");
  return load<uint64_t>(entry.data);
}

}  // namespace

std::optional<nir::Stage> stage_argument(spinir_stage stage) {
  if (stage == SPINIR_STAGE_ANY) return std::nullopt;
  return enum_argument(stage - 1, nir::Stage::kernel, "stage");
}

nir::EntryPoint& entry_point_argument(const nir::Shader& shader, const char* name, spinir_stage stage) {
  return find_entry_point(shader, name ? std::optional<std::string_view>(name) : std::nullopt, stage_argument(stage));
}

Vector<nir::SpecValue> specialization_argument(const spinir_specialization* entries, size_t count, Memory* memory) {
  Vector<nir::SpecValue> values(memory);
  for (const auto& entry : array_argument(entries, count, "specializations"))
    values.push_back({entry.id, bits_of(entry)});
  return values;
}

TranslateOptions::TranslateOptions(const spinir_translate_options* given, Memory* memory)
    : specialization_(memory), exports_(memory) {
  const auto known = options_argument(given);
  if (known.entry_point) options_.entry_point = known.entry_point;
  options_.stage = stage_argument(known.stage);
  options_.environment = enum_argument(known.environment, nir::Environment::opengl, "environment");
  options_.extent = enum_argument(known.extent, vtn::Extent::library, "extent");
  options_.float_controls = {bit_sizes_argument(known.denorm_flush_to_zero),
                             bit_sizes_argument(known.signed_zero_inf_nan_preserve),
                             bit_sizes_argument(known.rounding_mode_rtz)};
  options_.descriptor_sizes = {known.sampler_descriptor_size, known.image_descriptor_size,
                               known.buffer_descriptor_size};
  options_.subgroup_size = known.subgroup_size;
  may_replace_ = (known.flags & SPINIR_TRANSLATE_IGNORE_REPLACEMENT) == 0;
  read_flags(known, options_);
  if (known.capabilities || (known.num_capabilities | known.num_specializations | known.num_exports) != 0)
    read_lists(known);
}

void TranslateOptions::read_lists(const spinir_translate_options& given) {
  for (const uint32_t capability : array_argument(given.capabilities, given.num_capabilities, "capabilities"))
    capabilities_.insert_with_implied(static_cast<spv::Capability>(capability));
  if (given.capabilities) options_.capabilities = &capabilities_;

  specialization_ =
      specialization_argument(given.specializations, given.num_specializations, exports_.get_allocator().resource());
  options_.specialization = specialization_;

  for (const char* name : array_argument(given.exports, given.num_exports, "exports")) {
    require_argument(name, "the name of an export is null");
    exports_.emplace_back(name);
  }
  options_.exports = exports_;
}

}  // namespace spinir::api
