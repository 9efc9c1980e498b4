// Generated from the SPIR-V grammars.
<%
    import json

    def version(entry):
        text = entry.get("version", "1.0")
        return "UINT32_MAX" if text == "None" else "0x000{}0{}00".format(*text.split("."))

    known = {e["enumerant"]: e["enumerant"] for e in grammar.kinds["Capability"]["enumerants"]}
    known |= {alias: e["enumerant"] for e in grammar.kinds["Capability"]["enumerants"] for alias in e.get("aliases", [])}
    pools = {"capabilities": [], "extensions": []}
    places = {}

    def place(pool, items):
        key = (pool, *items)
        if key not in places:
            places[key] = len(pools[pool])
            pools[pool] += items
        return f"{places[key]}, {len(items)}"

    names = []

    def row(value, name, entry):
        capabilities = place("capabilities", [known[c] for c in entry.get("capabilities", [])])
        start = sum(len(other) + 1 for other in names)
        names.append(name)
        return f"{{{value}, {start}, {version(entry)}, {capabilities}, {place('extensions', entry.get('extensions', []))}}}"

    def number(entry):
        return int(entry["value"], 0) if isinstance(entry["value"], str) else entry["value"]

    tables = {"Op": [row(op.number, "Op" + op.name, op.entry) for op in grammar.instructions]}
    for kind in grammar.enums:
        tables[kind["kind"]] = [row(number(e), e["enumerant"], e) for e in sorted(kind["enumerants"], key=number)]
    capabilities = sorted(grammar.kinds["Capability"]["enumerants"], key=number)
    by_number = {op.number: op for op in grammar.instructions}
%>\
#include "spirv/grammar.h"

#include <algorithm>

#include "spirv/instruction.h"

namespace spinir::spv {
namespace {

// Offsets instead of pointers keep the tables free of relocations.
struct Row {
  uint32_t value, name, version;
  uint16_t first_capability, num_capabilities, first_extension, num_extensions;
};

constexpr char kNames[] =
% for name in names:
    "${name}\0"
% endfor
    ;
constexpr Capability kCapabilities[] = {${", ".join("Capability::" + name for name in pools["capabilities"])}};
constexpr const char* kExtensions[] = {${", ".join(map(json.dumps, pools["extensions"]))}};

const Row* find(std::span<const Row> rows, uint32_t value) {
  const auto row = std::ranges::lower_bound(rows, value, {}, &Row::value);
  return row != rows.end() && row->value == value ? &*row : nullptr;
}

std::string_view name_in(std::span<const Row> rows, uint32_t value) {
  const Row* row = find(rows, value);
  return row ? kNames + row->name : "unknown";
}

Requirements requirements_in(std::span<const Row> rows, uint32_t value) {
  const Row* row = find(rows, value);
  if (!row) return {{}, {}, UINT32_MAX};
  return {{kCapabilities + row->first_capability, row->num_capabilities},
          {kExtensions + row->first_extension, row->num_extensions},
          row->version};
}

}  // namespace
% for name, rows in tables.items():

static constexpr Row k${name}Rows[] = {${", ".join(rows)}};
std::string_view name_of(${name} value) { return name_in(k${name}Rows, static_cast<uint32_t>(value)); }
Requirements requirements_of(${name} value) { return requirements_in(k${name}Rows, static_cast<uint32_t>(value)); }
% endfor

std::span<const Capability> all_capabilities() {
  static constexpr Capability kAll[] = {${", ".join("Capability::" + e["enumerant"] for e in capabilities)}};
  return kAll;
}

unsigned index_of(Capability capability) {
  switch (capability) {
% for entry in capabilities:
    case Capability::${entry["enumerant"]}: return ${loop.index};
% endfor
  }
  return kNumCapabilities;
}

std::string_view generator_name(uint16_t id) {
  switch (id) {
% for id, name in grammar.generators.items():
    case ${id}: return ${json.dumps(name)};
% endfor
    default: return "unknown";
  }
}

ExtendedSet extended_set_named(std::string_view name) {
% for name, imported, _ in EXTENDED_SETS:
  if (name == "${imported}") return ExtendedSet::${name};
% endfor
  const bool is_debug_info = name == "DebugInfo" || name == "OpenCL.DebugInfo.100" || name == "SPIRV.debug";
  return is_debug_info || name.starts_with("NonSemantic.") ? ExtendedSet::ignored : ExtendedSet::unknown;
}

std::string_view name_of(ExtendedSet set) {
  switch (set) {
% for name, imported, _ in EXTENDED_SETS:
    case ExtendedSet::${name}: return "${imported}";
% endfor
    default: return "unknown";
  }
}
% for name, instructions in grammar.extended.items():

std::string_view ${name}::name_of(Op value) {
  switch (value) {
  % for op in instructions:
    case Op::${op.name}: return "${op.entry["opname"]}";
  % endfor
  }
  return "unknown";
}
% endfor

const OpcodeInfo kOpcodeInfo[kOpcodeBound] = {
% for op in map(by_number.get, range(max(by_number) + 1)):
  % if op:
    {${op.min_words}, ${op.optional_words}, ${op.result_word}, ${str(op.pointer_free).lower()}},
  % else:
    {},
  % endif
% endfor
};

}  // namespace spinir::spv
