// Generated from src/nir/tables.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "spinir/util/flags.h"

namespace spinir::nir {

// names_of() lists the name of each value, or of each bit for flags. name_of() names one.
% for enum in ENUMS:

/// ${" ".join(enum.doc.split())}
enum class ${enum.name} : ${enum.storage} {
  % if enum.flags:
  none = 0,
  % endif
  % for value in enum.values:
  ${identifier(value)}${f" = 1U << {loop.index}" if enum.flags else ""},
  % endfor
};
  % if enum.flags:
SPINIR_FLAGS(${enum.name})
  % else:
constexpr unsigned kNum${enum.name}s = ${len(enum.values)};
  % endif
std::span<const char* const> names_of(${enum.name});
std::string_view name_of(${enum.name} value);
% endfor

enum class Op : uint16_t {
% for op in OPS:
  ${op.name},
% endfor
};
constexpr unsigned kNumOps = ${len(OPS)};
std::string_view name_of(Op op);

/// The constant indices of instructions.
enum class Index : uint8_t {
% for index in INDICES:
  ${index},
% endfor
};
std::string_view name_of(Index index);

}  // namespace spinir::nir
