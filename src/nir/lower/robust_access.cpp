#include "nir/lower/memory_access.h"
#include "spinir/nir/rewrite.h"

namespace spinir::nir {

bool lower_robust_access(Shader& shader) {
  return rewrite(shader, [](Builder& b, Instr& instr) -> Def* {
    const auto access = LoweredAccess::of(instr);
    if (!access || !access->has_buffer()) return nullptr;
    Def* buffer = instr.src(access->buffer_src());
    const Access uniformity = static_cast<Access>(*instr.find(Index::access)) & Access::non_uniform;
    Def* size =
        access->space == Space::ubo ? b.get_ubo_size(buffer, {uniformity}) : b.get_ssbo_size(buffer, {uniformity});
    return insert_if_in_bounds(b, b.function().copy_instr(instr), instr.src(access->address_src()), size);
  });
}

}  // namespace spinir::nir
