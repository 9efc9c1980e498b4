#pragma once

#include <string_view>

#include "spinir/util/error.h"

namespace spinir::spv {

/// Revision 1 of SPV_AMDX_shader_enqueue gives the same numbers other meanings. `sign` is what gave it away.
[[noreturn]] inline void refuse_first_enqueue_revision(std::string_view sign) {
  fail(ErrorCode::unsupported, "the module is written for revision 1 of SPV_AMDX_shader_enqueue, as it has ", sign,
       "; only revision 2 is supported");
}

}  // namespace spinir::spv
