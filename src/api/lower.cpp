#include "spinir/lower.h"

#include <algorithm>
#include <bit>

#include "api/arguments.h"
#include "api/context.h"
#include "spinir/nir/lower_mediump.h"
#include "spinir/nir/lower_memory.h"

namespace spinir::api {
namespace {

using nir::AddressFormat;
using nir::Mode;

static_assert(SPINIR_ADDRESS_32BIT_OFFSET_AS_64BIT == static_cast<int>(AddressFormat::offset32_as64) + 1);

constexpr std::pair<Mode, spinir_address_format spinir_lower_options::*> kFormats[] = {
    {Mode::ubo, &spinir_lower_options::ubo_format},
    {Mode::ssbo, &spinir_lower_options::ssbo_format},
    {Mode::push_const, &spinir_lower_options::push_const_format},
    {Mode::shared, &spinir_lower_options::shared_format},
    {Mode::task_payload, &spinir_lower_options::task_payload_format},
    {Mode::global, &spinir_lower_options::global_format},
    {Mode::constant, &spinir_lower_options::constant_format},
    {Mode::shader_record, &spinir_lower_options::shader_record_format},
    {Mode::function_temp, &spinir_lower_options::temp_format},
    {Mode::shader_temp, &spinir_lower_options::temp_format},
    {Mode::generic, &spinir_lower_options::generic_format},
};

uint32_t alignment_argument(uint32_t bytes) {
  require_argument(bytes == 0 || std::has_single_bit(bytes), "an alignment must be a power of two");
  return bytes != 0 ? bytes : nir::AddressFormats().buffer_alignment;
}

nir::AddressFormats formats_argument(const spinir_lower_options& given) {
  nir::AddressFormats formats;
  for (const auto& [mode, field] : kFormats) {
    if (given.*field == SPINIR_ADDRESS_LOGICAL) continue;
    formats[mode] = enum_argument(given.*field - 1, AddressFormat::offset32_as64, "address format");
    require_argument(is_valid_format(mode, formats[mode]), "pointers into ", mode, " cannot be ", formats[mode]);
  }
  formats.buffer_alignment =
      std::min(alignment_argument(given.min_ubo_alignment), alignment_argument(given.min_ssbo_alignment));
  return formats;
}

}  // namespace
}  // namespace spinir::api

using namespace spinir;
using namespace spinir::api;

spinir_result spinir_shader_lower(spinir_context* context, spinir_shader* shader, const spinir_lower_options* options) {
  return guard(context, [&] {
    nir::Shader& target = shader_argument(shader);
    const auto given = options_argument(options);
    check_flags(given.flags, SPINIR_LOWER_MEDIUMP_16BIT_ALU | SPINIR_LOWER_MEDIUMP_16BIT_DERIVATIVES);
    const nir::AddressFormats formats = formats_argument(given);
    if (given.flags != 0) {
      nir::lower_mediump(target, {.alu = (given.flags & SPINIR_LOWER_MEDIUMP_16BIT_ALU) != 0,
                                  .derivatives = (given.flags & SPINIR_LOWER_MEDIUMP_16BIT_DERIVATIVES) != 0});
    }
    nir::lower_explicit_io(target, formats);
    context->debug.inspect(target, "lower");
  });
}
