#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "spinir/util/flags.h"

namespace spinir::vtn {

/// Faults that only known generators are forgiven. The table in workarounds.cpp says who and why.
enum class Workaround : uint8_t {
  none = 0,
  glslang_cs_barrier = 1 << 0,
  blank_workgroup_initializer = 1 << 1,
  return_after_emit_mesh_tasks = 1 << 2,
  discard_is_demote = 1 << 3,
  unchecked_work_item_dimension = 1 << 4,
};
SPINIR_FLAGS(Workaround)

struct WorkaroundInfo {
  Workaround workaround;
  std::string_view name;
  std::string_view reason;
};

std::span<const WorkaroundInfo> all_workarounds();

}  // namespace spinir::vtn
