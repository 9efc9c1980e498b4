#include "backend/spirv/target.h"

#include <algorithm>
#include <array>

#include "spirv/module.h"

namespace spinir::backend::spirv {

Target Target::vulkan(unsigned minor) {
  constexpr std::array<unsigned, 4> kNewest = {0, 3, 5, 6};
  Target target;
  target.version = spirv_version(kNewest[std::min(minor, 3U)]);
  return target;
}

Target Target::of_module(const spv::Module& module) {
  Target target;
  target.version = module.version();
  target.generator = module.words()[2];
  for (const spv::Instruction op : module.declarations()) {
    if (op.opcode() == spv::Op::MemoryModel) break;
    if (op.opcode() == spv::Op::Capability) target.add_capability(op.data[1]);
    if (op.opcode() == spv::Op::Extension) target.add_extension(op.operands_from(1).string());
  }
  return target;
}

Target Target::of_module(std::span<const uint32_t> words) {
  Arena arena(std::pmr::new_delete_resource());
  return of_module(spv::Module(words, arena));
}

spv::CapabilitySet Target::for_translation() const {
  constexpr spv::Capability kDemote = spv::Capability::DemoteToHelperInvocation;
  static const spv::CapabilitySet kOthers = [] {
    spv::CapabilitySet others;
    for (const spv::Capability capability : spv::all_capabilities()) {
      if (capability != kDemote) others.insert(capability);
    }
    return others;
  }();
  spv::CapabilitySet enabled = kOthers;
  if (capabilities_.contains(kDemote)) enabled.insert(kDemote);
  return enabled;
}

bool Target::lists_extension(std::string_view name) const {
  return std::ranges::find(extensions_, name) != extensions_.end();
}

}  // namespace spinir::backend::spirv
