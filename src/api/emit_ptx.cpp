#include "spinir/emit_ptx.h"

#include <algorithm>

#include "api/arguments.h"
#include "api/context.h"
#include "api/memory.h"
#include "api/options.h"
#include "backend/ptx/ptx.h"
#include "spinir/nir/clone.h"

namespace spinir::api {
namespace {

namespace ptx = backend::ptx;

ptx::Output emit(Context& context, const spinir_shader* shader, const spinir_emit_ptx_options* given) {
  const auto known = options_argument(given);
  check_flags(known.flags, SPINIR_PTX_NO_OPTIMIZE | SPINIR_PTX_ROBUST_BUFFERS | SPINIR_PTX_SHORT_GROUPS);
  const auto values = specialization_argument(known.specializations, known.num_specializations, context.memory());
  ptx::Options options{{.entry_point = known.entry_point ? known.entry_point : "",
                        .stage = stage_argument(known.stage),
                        .overrides = values,
                        .optimize = (known.flags & SPINIR_PTX_NO_OPTIMIZE) == 0,
                        .scratch = &context.vtn.scratch}};
  if (known.sm != 0) options.sm = known.sm;
  options.precision = enum_argument(known.precision, Precision::relaxed, "precision");
  options.robust_buffers = (known.flags & SPINIR_PTX_ROBUST_BUFFERS) != 0;
  options.short_groups = (known.flags & SPINIR_PTX_SHORT_GROUPS) != 0;

  // The copy takes this context's memory, since other threads may be using the shader's.
  const nir::ShaderPtr copy = nir::clone(shader_argument(shader), context.memory());
  context.libclc.link(*copy);
  ptx::Output output = ptx::generate(*copy, options);
  if (output.launch.print_buffer.size != 0)
    fail(ErrorCode::unsupported, "the C API for PTX does not support printf; translate without it");
  return output;
}

struct Ptx : spinir_ptx {
  Ptx(Memory* upstream, const ptx::Output& output) : spinir_ptx{}, arena(upstream, 1024), field_list(&arena) {
    const ptx::Launch& launch = output.launch;
    text = arena.copy(std::string_view(output.text)).data();
    text_size = output.text.size();
    symbol = arena.copy(std::string_view(launch.symbol)).data();
    parameter_size = launch.parameter_size;
    std::ranges::copy(launch.workgroup_size.value_or(std::array<uint32_t, 3>{}), workgroup_size);
    static_shared_size = launch.static_shared_size;
    dynamic_shared_size = launch.dynamic_shared_size;
    list_fields(launch);
    list_globals(output.globals);
  }

  Memory* memory() const { return arena.upstream(); }

  // The C API numbers the kinds of arguments and of descriptors as the back end does.
  void list_fields(const ptx::Launch& launch) {
    const auto add = [&](spinir_ptx_field field, ptx::Slot slot) {
      field.offset = slot.offset;
      field.size = slot.size;
      if (slot.size != 0) field_list.push_back(field);
    };
    for (uint32_t i = 0; i < launch.arguments.size(); ++i)
      add({static_cast<uint32_t>(launch.arguments[i].kind), 0, 0, 0, i, 1, nullptr}, launch.arguments[i].slot);
    for (const ptx::Descriptor& each : launch.descriptors) {
      const void* literal =
          each.literal ? arena.make<ptx::SamplerDescriptor>(ptx::SamplerDescriptor::of(*each.literal)) : nullptr;
      add({SPINIR_PTX_BUFFERS + static_cast<uint32_t>(each.kind), 0, 0, each.set, each.binding, each.count, literal},
          each.slot);
    }
    spinir_ptx_content content = SPINIR_PTX_TABLE;
    for (const ptx::Slot slot : {launch.table, launch.push_constants, launch.global_offset, launch.global_size,
                                 launch.base_group, launch.group_count, launch.enqueued_size, launch.work_dim})
      add({content++, 0, 0, 0, 0, 1, nullptr}, slot);
    fields = field_list.data();
    num_fields = field_list.size();
  }

  void list_globals(std::span<const ptx::Global> all) {
    const auto list = arena.array<spinir_ptx_global>(all.size());
    for (const ptx::Global& global : all) {
      list[num_globals++] = {arena.copy(std::string_view(global.name)).data(),
                             arena.copy(std::string_view(global.symbol)).data(), global.size};
    }
    globals = list.data();
  }

  Arena arena;
  Vector<spinir_ptx_field> field_list;
};

}  // namespace
}  // namespace spinir::api

using namespace spinir::api;

spinir_result spinir_shader_emit_ptx(spinir_context* context, const spinir_shader* shader,
                                     const spinir_emit_ptx_options* options, spinir_ptx** ptx) {
  return guard(context, [&] {
    spinir_ptx*& result = output_argument(ptx);
    result = make_owned<Ptx>(context->memory(), emit(*context, shader, options)).release();
  });
}

void spinir_ptx_destroy(spinir_ptx* ptx) { const Owned<Ptx> owned(static_cast<Ptx*>(ptx)); }

spinir_result spinir_shader_can_emit_ptx(spinir_context* context, const spinir_shader* shader,
                                         const spinir_emit_ptx_options* options) {
  return guard(context, [&] { emit(*context, shader, options); });
}
