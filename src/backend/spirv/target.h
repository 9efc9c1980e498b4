#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "spirv/capabilities.h"

namespace spinir::spv {
class Module;
}

namespace spinir::backend::spirv {

/// The header's word for SPIR-V 1.`minor`.
constexpr uint32_t spirv_version(unsigned minor) { return 0x00010000 | minor << 8; }

/// What the driver that gets the module can take.
class Target {
 public:
  /// The newest SPIR-V that Vulkan 1.`minor` takes.
  static Target vulkan(unsigned minor);
  /// The version, capabilities and extensions that a module declares. For kernels, Vulkan 1.2.
  static Target of_module(const spv::Module& module);
  static Target of_module(std::span<const uint32_t> words);

  /// Lists a capability, by its number in SPIR-V, and those that it implies. Unknown ones are ignored.
  void add_capability(uint32_t capability) { capabilities_.insert_with_implied(spv::Capability{capability}); }
  /// Lists a SPIR-V extension. Those that a listed capability needs go without saying.
  void add_extension(std::string_view name) { extensions_.emplace_back(name); }
  bool lists_capability(uint32_t capability) const { return capabilities_.contains(spv::Capability{capability}); }
  bool lists_extension(std::string_view name) const;

  /// The capabilities to enable in vtn. They keep its workarounds from using one that the target does not list.
  spv::CapabilitySet for_translation() const;

  /// As in a module's header.
  uint32_t version = spirv_version(6);
  /// Word 2 of the header. Drivers key workarounds on it, so of_module() takes the module's own.
  uint32_t generator = 0;
  /// Whether what is not listed is refused. Otherwise the lists only decide between ways of saying the same thing.
  bool exhaustive = false;

 private:
  spv::CapabilitySet capabilities_;
  std::vector<std::string> extensions_;
};

}  // namespace spinir::backend::spirv
