#include "vtn/work_items.h"

namespace spinir::vtn {
namespace {

// The built-in that a value was loaded from, or null.
const spv::Annotation* loaded_builtin(const Translator& t, Id value) {
  const spv::Instruction load = t.module.definition(value);
  return load.is<spv::Load>() ? t.module.find(load.as<spv::Load>().pointer(), spv::Decoration::BuiltIn) : nullptr;
}

}  // namespace

// Section 6.15.1 of the OpenCL C specification.
std::optional<uint64_t> value_past_last_dimension(const Translator& t, Id vector) {
  const spv::Annotation* builtin =
      t.has_workaround(Workaround::unchecked_work_item_dimension) ? loaded_builtin(t, vector) : nullptr;
  if (!builtin) return std::nullopt;
  using enum spv::BuiltIn;
  switch (spv::BuiltIn{builtin->value()}) {
    case GlobalSize:
    case WorkgroupSize:
    case EnqueuedWorkgroupSize:
    case NumWorkgroups: return 1;
    case GlobalInvocationId:
    case LocalInvocationId:
    case WorkgroupId:
    case GlobalOffset: return 0;
    default: return std::nullopt;
  }
}

}  // namespace spinir::vtn
