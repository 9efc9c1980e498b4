#include "nir/numbering.h"

#include <algorithm>
#include <numeric>

namespace spinir::nir {

Numbering::Numbering(const Shader& shader, Arena& scratch)
    : scratch_(scratch),
      variables_(scratch.array<uint32_t>(shader.num_variables)),
      functions_(scratch.array<uint32_t>(shader.num_functions)),
      numbers_(scratch),
      nodes_(&scratch),
      records_(&scratch),
      by_record_(&scratch),
      record_(&scratch) {
  uint32_t num_variables = 0;
  uint32_t num_functions = 0;
  for (const Variable* variable : shader.variables) variables_[variable->index] = ++num_variables;
  for (const Function* function : shader.functions) {
    functions_[function->index] = ++num_functions;
    for (const Variable* local : function->locals) variables_[local->index] = ++num_variables;
  }
  const auto visit = [&](Node root) { numbers_.get(root, [&](Node node) { return add(node); }); };
  for (const Constant* constant : shader.open_constants) visit(constant);
  for_each_root(shader, visit);
}

uint32_t Numbering::add(Node node) {
  record_.bytes.clear();
  record_.put(node.type != nullptr);
  if (node.type) {
    record(*node.type);
  } else {
    record(*node.constant);
  }
  const std::span<const std::byte> bytes = scratch_.copy(std::span(record_.bytes));
  if (node.type || !node.constant->is_open()) {
    const std::string_view key(reinterpret_cast<const char*>(bytes.data()), bytes.size());
    const auto [known, is_new] = by_record_.try_emplace(key, nodes_.size() + 1);
    if (!is_new) return known->second;
  }
  nodes_.push_back(node);
  records_.push_back(bytes);
  return nodes_.size();
}

void Numbering::record(Number number) {
  record_.put(of(number.open));
  if (!number.open) record_.put(number.value);
}

void Numbering::record(const Type& type) {
  record_.put(type.kind, type.base);
  record(type.length);
  record(type.stride);
  if (type.kind <= TypeKind::vector) return;
  record_.put(type.mode, type.dim, type.format, type.flags, type.access, of(type.element), type.name);
  record_.put(type.members.size());
  for (const Member& member : type.members) {
    record_.put(of(member.type), member.name);
    if (has(type.flags, TypeFlags::explicit_layout)) record(member.offset);
    put_decorations(record_, *member.decorations);
  }
  record_.put(type.attributes.size());
  for (const auto& [key, value] : type.attributes) record_.put(key, of(value));
}

// Only the fields that the kind gives a meaning count.
void Numbering::record(const Constant& constant) {
  using enum ConstantKind;
  const ConstantKind kind = constant.kind;
  record_.put(kind, of(constant.type), constant.elements.size());
  for (const Constant* element : constant.elements) record_.put(of(element));
  if (kind == scalar || kind >= address) record_.put(constant.value);
  if (kind == string || kind == spec) record_.put(constant.text);
  if (kind == address) record_.put(of(constant.variable));
  if (kind == spec) record_.put(constant.spec_id);
  if (kind == expression) record_.put(constant.op);
  if (kind == size_of) record_.put(of(constant.operand));
}

void put_decorations(ByteWriter& out, const Decorations& decorations) {
  uint32_t present = 0;
  for (unsigned i = 0; i < kNumFields; ++i) present |= decorations.get(static_cast<Field>(i)) ? 1U << i : 0;
  out.put(decorations.qualifiers, decorations.access, decorations.builtin, present);
  for (unsigned i = 0; i < kNumFields; ++i) {
    if (const auto value = decorations.get(static_cast<Field>(i))) out.put(*value);
  }
}

BodyNumbering::BodyNumbering(const Function& function, Arena& scratch)
    : scratch_(scratch),
      defs_(scratch.array<uint32_t>(function.num_instrs)),
      blocks_(scratch.array<uint32_t>(function.num_blocks)) {
  uint32_t num_defs = 0;
  uint32_t num_blocks = 0;
  for (const Block& block : function.blocks()) {
    blocks_[block.index] = num_blocks++;
    for (const Instr& instr : block.instrs()) {
      if (!instr.shape.empty()) defs_[instr.index] = ++num_defs;
    }
  }
}

std::span<const uint32_t> BodyNumbering::sorted_slots(const Block& block) const {
  const std::span<uint32_t> slots = scratch_.array<uint32_t>(block.num_preds);
  std::iota(slots.begin(), slots.end(), 0);
  std::ranges::sort(slots, {}, [&](uint32_t slot) { return of(block.preds()[slot]); });
  return slots;
}

std::span<const SwitchCase> BodyNumbering::sorted_cases(const Construct& construct) const {
  const std::span<SwitchCase> cases = scratch_.copy(construct.cases);
  std::ranges::sort(cases, {}, [](const SwitchCase& item) { return std::pair(item.arm, item.value); });
  return cases;
}

}  // namespace spinir::nir
