// Generated from src/nir/tables.
<%def name="rule(operand)">\
% if operand:
{OperandKind::${identifier(operand.kind)}, ${operand.bits}, ${operand.components}}\
% else:
{}\
% endif
</%def>\
<% by_name = {enum.name: enum for enum in ENUMS} %>\
#include <bit>

#include "spinir/nir/op_info.h"

namespace spinir::nir {
% for enum in ENUMS:

std::span<const char* const> names_of(${enum.name}) {
  static constexpr const char* kNames[] = {${", ".join(f'"{value}"' for value in enum.values)}};
  return kNames;
}

std::string_view name_of(${enum.name} value) {
  % if enum.flags:
  if (value == ${enum.name}::none) return "none";
  const unsigned index = std::countr_zero(static_cast<unsigned>(value));
  % else:
  const auto index = static_cast<unsigned>(value);
  % endif
  // The validator prints the instruction that it refuses.
  return index < names_of(value).size() ? names_of(value)[index] : "?";
}
% endfor

std::string_view name_of(Op op) {
  static constexpr const char* kNames[] = {${", ".join(f'"{op.name}"' for op in OPS)}};
  return kNames[static_cast<unsigned>(op)];
}

std::string_view name_of(Index index) {
  static constexpr const char* kNames[] = {${", ".join(f'"{index}"' for index in INDICES)}};
  return kNames[static_cast<unsigned>(index)];
}

IndexInfo index_info(Index index) {
  switch (index) {
% for index, type in INDICES.items():
  % if type in by_name:
    case Index::${index}: return {IndexInfo::${"flags" if by_name[type].flags else "enumerator"}, names_of(${type}{})};
  % else:
    case Index::${index}: return {IndexInfo::${{"Op": "op", "bool": "boolean"}.get(type, "number")}, {}};
  % endif
% endfor
  }
  return {};
}

const OpInfo kOpInfo[kNumOps] = {
% for op in OPS:
    {OpKind::${op.kind}, ${len(op.srcs)}, ${len(op.refs)}, ${len(op.indices)},
     ${" | ".join(f"OpProperty::{p}" for p in op.properties or ["none"])},
     ${" | ".join(f"InstrFlags::{flag}" for flag in op.flags)}, ${rule(op.dest)},
     {${"{"}${", ".join(capture(rule, src) for src in op.srcs)}${"}"}},
     {${", ".join(f"RefKind::{ref}" for ref in op.refs)}}, {${", ".join(f"Index::{i}" for i in op.indices)}}},
% endfor
};

}  // namespace spinir::nir
