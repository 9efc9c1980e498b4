#pragma once

#include <span>
#include <string_view>

#include "backend/spirv/target.h"
#include "backend/spirv/writer.h"
#include "spinir/util/error.h"

namespace spinir::backend::spirv {

using spv::Capability;

/// Refuses something that is valid NIR but that the back end, or its target, cannot take.
template <class... Parts>
[[noreturn]] void refuse(const Parts&... parts) {
  fail(ErrorCode::unsupported, parts...);
}

/// The capabilities and extensions that a module needs, checked against its target as they come up.
class Features {
 public:
  Features(const Target& target, Arena& arena)
      : target_(target), arena_(arena), declared_(&arena), extensions_(&arena) {}

  /// Whether the target is SPIR-V 1.`minor` or later.
  bool has_version(unsigned minor) const { return target_.version >= spirv_version(minor); }
  bool is_listed(Capability capability) const { return target_.lists_capability(static_cast<uint32_t>(capability)); }
  bool is_listed(std::string_view extension) const { return target_.lists_extension(extension); }
  /// Whether require() would accept it.
  bool is_available(Capability capability) const;
  bool is_declared(Capability capability) const { return implied_.contains(capability); }

  /// `user` names what needs it, for the refusal.
  void require(Capability capability, std::string_view user) { require_any({&capability, 1}, user); }
  void require_any(std::span<const Capability> capabilities, std::string_view user);
  void require_extension(std::string_view extension, std::string_view user);
  /// For a capability that Vulkan asks for and that many modules go without: it is declared where it is available.
  void suggest(Capability capability) {
    if (!is_declared(capability) && is_available(capability)) declare(capability);
  }

  /// Requires what the grammar says that an opcode or enumerant needs.
  template <class Enum>
  Enum use(Enum value) {
    const spv::Requirements needs = requirements_of(value);
    if (!is_met(needs)) meet(needs, name_of(value));
    return value;
  }
  /// The same for each bit of a mask.
  template <class Enum>
  Enum use_each(Enum mask) {
    for (auto bits = static_cast<uint32_t>(mask); bits != 0; bits &= bits - 1) use(static_cast<Enum>(bits & -bits));
    return mask;
  }

  /// Requires what the live instructions need for their opcodes and their scalar types.
  void require_for_code(Writer& writer);
  void write(Writer& writer) const;

 private:
  bool is_met(const spv::Requirements& needs) const;
  void meet(const spv::Requirements& needs, std::string_view user);
  void declare(Capability capability);
  void add_any_extension(std::span<const char* const> extensions);
  bool has_extension(std::string_view extension) const;
  void require_for_type(const Inst& type);
  void require_for_narrow_types(const Writer& writer);

  const Target& target_;
  Arena& arena_;
  Vector<Capability> declared_;
  spv::CapabilitySet implied_;  ///< The declared ones too.
  Vector<std::string_view> extensions_;
};

}  // namespace spinir::backend::spirv
