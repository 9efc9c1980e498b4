#pragma once

#include <bitset>
#include <cstdint>
#include <span>
#include <string_view>

namespace spinir::backend::spirv {

/// What the driver that gets the module can take.
class Target {
 public:
  /// The newest SPIR-V that Vulkan 1.`minor` takes.
  static Target vulkan(unsigned minor);
  /// The version, capabilities and extensions that a module declares.
  static Target of_module(std::span<const uint32_t> words);

  /// Lists a capability, by its number in SPIR-V, and those that it implies. Unknown ones are ignored.
  void add_capability(uint32_t capability);
  /// Lists a SPIR-V extension. Those that a listed capability needs go without saying.
  void add_extension(std::string_view name);
  bool lists_capability(uint32_t capability) const;
  bool lists_extension(std::string_view name) const;

  /// As in a module's header.
  uint32_t version = 0x00010600;
  /// Whether what is not listed is refused. Otherwise the lists only decide between ways of saying the same thing.
  bool exhaustive = false;

 private:
  std::bitset<512> capabilities_;
  std::bitset<512> extensions_;
};

}  // namespace spinir::backend::spirv
