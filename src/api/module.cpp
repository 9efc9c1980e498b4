#include "spinir/module.h"

#include <algorithm>

#include "api/arguments.h"
#include "api/context.h"
#include "api/memory.h"
#include "api/options.h"
#include "api/spec_constants.h"
#include "mapping/mapping.h"
#include "spirv/clspv_json.h"
#include "spirv/strip.h"

namespace spinir::api {
namespace {

struct ModuleInfo : spinir_module_info {
  ModuleInfo(Memory* upstream, const spv::Module& module, const vtn::Options& options)
      : spinir_module_info{}, arena(upstream, 1024) {
    version = module.version();
    generator_id = module.generator().id;
    generator_version = module.generator().version;
    generator_name = spv::generator_name(generator_id).data();
    list_entry_points(module);
    list_capabilities(module);
    find_direct3d_source(module);
    list_workarounds(vtn::active_workarounds(module, options));
  }

  Memory* memory() const { return arena.upstream(); }

  void list_entry_points(const spv::Module& module) {
    const auto list = arena.array<spinir_entry_point>(module.entry_points.size());
    for (const spv::EntryPointInfo& entry : module.entry_points)
      list[num_entry_points++] = {arena.copy(entry.name).data(), api_stage(mapping::to_stage(entry.model))};
    entry_points = list.data();
  }

  void list_capabilities(const spv::Module& module) {
    const auto list = arena.array<uint32_t>(module.capabilities.size());
    for (const spv::OpCapability op : module.capabilities)
      list[num_capabilities++] = static_cast<uint32_t>(op.capability());
    capabilities = list.data();
  }

  // Converters leave the hash of the original in an OpString.
  void find_direct3d_source(const spv::Module& module) {
    constexpr size_t kDigits = 16;
    for (const spv::Instruction op : module.declarations()) {
      const std::string_view text = op.is<spv::String>() ? op.as<spv::String>().string() : "";
      if (text.find_first_not_of("0123456789abcdefABCDEF") != kDigits) continue;
      if (text.substr(kDigits) == ".dxil" || text.substr(kDigits) == ".dxbc") direct3d_source = arena.copy(text).data();
    }
  }

  void list_workarounds(vtn::Workaround active) {
    const auto list = arena.array<spinir_workaround>(vtn::all_workarounds().size());
    for (const vtn::WorkaroundInfo& info : vtn::all_workarounds()) {
      if (!has(active, info.workaround)) continue;
      list[num_workarounds++] = {arena.copy(info.name).data(), arena.copy(info.reason).data()};
    }
    workarounds = list.data();
  }

  Arena arena;
};

spv::Module index_module(const uint32_t* words, size_t num_words, Arena& arena) {
  arena.set_limit(vtn::memory_limit(num_words));
  return {array_argument(words, num_words, "words"), arena};
}

void verify_entry_point(const spv::Module& module, const vtn::Options& options) {
  const auto matches = [&](const spv::EntryPointInfo& entry) { return vtn::is_selected(options, entry); };
  if (std::ranges::none_of(module.entry_points, matches))
    fail(ErrorCode::not_found, "no entry point has that name and stage");
}

void verify_spec_ids(Vector<SpecConstant> constants, std::span<const nir::SpecValue> values, bool* defined) {
  std::ranges::sort(constants, {}, &SpecConstant::id);
  std::optional<uint32_t> unknown;
  for (const nir::SpecValue& value : values) {
    const bool found = std::ranges::binary_search(constants, value.id, {}, &SpecConstant::id);
    if (defined) *defined++ = found;
    if (!found && !unknown) unknown = value.id;
  }
  if (unknown) throw ApiError(SPINIR_ERROR_UNKNOWN_SPEC_ID, concat("no constant has the SpecId ", *unknown));
}

}  // namespace
}  // namespace spinir::api

using namespace spinir;
using namespace spinir::api;

spinir_result spinir_module_inspect(spinir_context* context, const uint32_t* words, size_t num_words,
                                    const spinir_translate_options* options, spinir_module_info** info) {
  return guard(context, [&] {
    spinir_module_info*& result = output_argument(info);
    const TranslateOptions checked(options, context->memory());
    Arena arena(context->memory());
    const spv::Module module = index_module(words, num_words, arena);
    result = make_owned<ModuleInfo>(context->memory(), module, checked.get()).release();
  });
}

void spinir_module_info_destroy(spinir_module_info* info) {
  const Owned<ModuleInfo> owned(static_cast<ModuleInfo*>(info));
}

spinir_result spinir_module_verify_gl(spinir_context* context, const uint32_t* words, size_t num_words,
                                      const spinir_translate_options* options, bool* defined) {
  return guard(context, [&] {
    const TranslateOptions checked(options, context->memory());
    if (defined) std::fill_n(defined, checked.get().specialization.size(), false);
    Arena arena(context->memory());
    const spv::Module module = index_module(words, num_words, arena);
    verify_entry_point(module, checked.get());
    verify_spec_ids(spec_constants(module, &arena), checked.get().specialization, defined);
  });
}

spinir_result spinir_module_reflect_clspv(spinir_context* context, const uint32_t* words, size_t num_words,
                                          spinir_blob** json) {
  return guard(context, [&] {
    spinir_blob*& result = output_argument(json);
    const auto reflection = spv::clspv::read_reflection(array_argument(words, num_words, "words"));
    if (!reflection) fail(ErrorCode::not_found, "the module has no clspv reflection");
    const std::string text = to_json(*reflection);
    result = make_blob(context->memory(), text.data(), text.size());
  });
}

spinir_result spinir_module_strip_non_semantic(spinir_context* context, const uint32_t* words, size_t num_words,
                                               spinir_blob** output) {
  return guard(context, [&] {
    spinir_blob*& result = output_argument(output);
    const std::vector<uint32_t> stripped = spv::strip_non_semantic(array_argument(words, num_words, "words"));
    result = make_blob(context->memory(), stripped.data(), std::span(stripped).size_bytes());
  });
}
