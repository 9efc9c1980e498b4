// Generated from the SPIR-V grammars. Enumerators keep the spelling of the specification.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "spinir/util/flags.h"

namespace spinir::spv {

using Id = uint32_t;

enum class Op : uint16_t {
% for op in grammar.instructions:
  ${op.name} = ${op.number},
% endfor
};
constexpr unsigned kOpcodeBound = ${grammar.instructions[-1].number + 1};
% for kind in grammar.enums:

enum class ${kind["kind"]} : uint32_t {
  % for entry in kind["enumerants"]:
  ${grammar.enumerator(kind, entry["enumerant"])} = ${entry["value"]},
  % endfor
};
  % if kind["category"] == "BitEnum":
SPINIR_FLAGS(${kind["kind"]})
  % endif
% endfor

/// What a module must declare to use an opcode or an enumerant. For a capability, `capabilities` are those it implies.
struct Requirements {
  std::span<const Capability> capabilities;  ///< Any one of them.
  std::span<const char* const> extensions;   ///< Any one of them, below `version`.
  uint32_t version;                          ///< As in the header; UINT32_MAX if no version has it in the core.
};

// A value that the grammar lacks is named "unknown". For flags, these take one bit.
% for name in ["Op", *(kind["kind"] for kind in grammar.enums)]:
std::string_view name_of(${name} value);
Requirements requirements_of(${name} value);
% endfor

/// Every capability, in ascending order.
std::span<const Capability> all_capabilities();
constexpr unsigned kNumCapabilities = ${len(grammar.kinds["Capability"]["enumerants"])};
/// A capability's place among them, or kNumCapabilities.
unsigned index_of(Capability capability);

/// The vendor and tool that the registry lists for a generator's id, or "unknown".
std::string_view generator_name(uint16_t id);

/// The extended instruction sets. `ignored` stands for other non-semantic sets and for debug information.
enum class ExtendedSet : uint8_t { ${", ".join(name for name, _, _ in EXTENDED_SETS)}, ignored, unknown };
ExtendedSet extended_set_named(std::string_view name);
std::string_view name_of(ExtendedSet set);
% for name, instructions in grammar.extended.items():

namespace ${name} {
enum class Op : uint32_t {
  % for op in instructions:
  ${op.name} = ${op.number},
  % endfor
};
/// As the set's specification spells it.
std::string_view name_of(Op value);
}  // namespace ${name}
% endfor

}  // namespace spinir::spv
