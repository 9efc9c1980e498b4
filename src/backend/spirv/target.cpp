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

Target Target::of_module(const spv::Module& module) { return of_module(module.words()); }

// Only the first few instructions matter, so a module in the host's byte order is not indexed for this. What is wrong
// with it is for its translation to report.
Target Target::of_module(std::span<const uint32_t> words) {
  if (words.size() < spv::kHeaderWords || words[0] != spv::kMagic) {
    Arena arena(std::pmr::new_delete_resource());
    return of_module(spv::Module(words, arena));
  }
  Target target;
  target.version = words[1];
  target.generator = words[2];
  for (words = words.subspan(spv::kHeaderWords); !words.empty();) {
    const spv::Instruction op{words.data()};
    if (op.size() < 2 || op.size() > words.size() || op.opcode() == spv::Op::MemoryModel) break;
    if (op.opcode() == spv::Op::Capability) target.add_capability(words[1]);
    if (op.opcode() == spv::Op::Extension) target.add_extension(op.operands_from(1).string());
    words = words.subspan(op.size());
  }
  // What a module for OpenCL declares says nothing of Vulkan.
  return target.capabilities_.contains(spv::Capability::Kernel) ? vulkan(2) : target;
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
