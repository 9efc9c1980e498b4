// Generated from src/mapping/pairs.py.
<%
    import sys

    sys.path += [str(path.parent) for path in inputs]
    from pairs import MAPPINGS
    from tables import ENUMS
    from tables.model import identifier

    values = {enum.name: enum.values for enum in ENUMS}
%>\
#pragma once

#include <optional>

#include "spinir/nir/enums.h"
#include "spirv/grammar.h"

// Each function is empty where the other side has no such value. Those between flags take one bit.
namespace spinir::mapping {

/// Carries each bit of `mask` over with one of the functions below, and drops those that have no partner.
template <class To, class From>
constexpr To each_bit(From mask, std::optional<To> (*convert)(From)) {
  To result{};
  for (auto bits = static_cast<uint32_t>(mask); bits != 0; bits &= bits - 1)
    result |= convert(static_cast<From>(bits & -bits)).value_or(To{});
  return result;
}
% for mapping in MAPPINGS:
<%
    kind = grammar.kinds[mapping.spirv]
    names = [grammar.enumerator(kind, entry["enumerant"]) for entry in kind["enumerants"]]
    pairs = mapping.pairs(names, values[mapping.nir], identifier)
    written = {nir: spirv for spirv, nir in reversed(pairs.items())}
%>
constexpr std::optional<nir::${mapping.nir}> to_${snake_case(mapping.nir)}(spv::${mapping.spirv} value) {
  switch (value) {
  % for spirv, nir in pairs.items():
    case spv::${mapping.spirv}::${spirv}: return nir::${mapping.nir}::${nir};
  % endfor
    default: return std::nullopt;
  }
}

constexpr std::optional<spv::${mapping.spirv}> to_spirv_${snake_case(mapping.spirv)}(nir::${mapping.nir} value) {
  switch (value) {
  % for nir, spirv in written.items():
    case nir::${mapping.nir}::${nir}: return spv::${mapping.spirv}::${spirv};
  % endfor
    default: return std::nullopt;
  }
}
% endfor

}  // namespace spinir::mapping
