#include "backend/spirv/writer.h"

#include <algorithm>
#include <bit>

#include "spinir/nir/dominance.h"
#include "spirv/instruction.h"

namespace spinir::backend::spirv {
namespace {

constexpr size_t kFirstSlots = 128;

uint64_t mix(uint64_t hash, uint64_t value) { return (std::rotl(hash, 23) ^ value) * 0x9e3779b97f4a7c15; }

// Moves the result type, if the opcode has one, from the operands to the head of an instruction.
Inst take_head(spv::Op op, Operands& operands) {
  Inst head;
  head.op = op;
  if (spv::kOpcodeInfo[static_cast<unsigned>(op)].result_word == 2) {
    head.type = operands[0].id();
    operands = operands.subspan(1);
  }
  return head;
}

uint32_t hash_of(const Inst& head, Operands rest) {
  uint64_t hash = mix(mix(static_cast<uint64_t>(head.op), Operand(head.type).bits()), uintptr_t(head.identity));
  for (const Operand operand : rest) hash = mix(hash, operand.bits());
  return hash >> 32;
}

}  // namespace

Id Writer::create(const Inst& head, Operands rest) {
  Id inst = new (arena_.bump(sizeof(Inst) + rest.size_bytes())) Inst(head);
  inst->size = rest.size();
  Operand* to = inst->operands().data();
  for (const Operand operand : rest) *to++ = operand;
  if (const Id type = head.type) {
    inst->base = type->base;
    inst->components = type->components;
    inst->narrow = type->narrow;
  }
  return inst;
}

Id Writer::create(spv::Op op, Operands operands) {
  const Inst head = take_head(op, operands);
  return create(head, operands);
}

void Writer::grow(Table& table) {
  const std::span<Id> old = std::exchange(table.slots, arena_.array<Id>(std::max(kFirstSlots, table.slots.size() * 4)));
  const size_t mask = table.slots.size() - 1;
  for (const Id inst : old) {
    if (!inst) continue;
    size_t at = inst->hash & mask;
    while (table.slots[at]) at = (at + 1) & mask;
    table.slots[at] = inst;
  }
}

Id& Writer::find(Table& table, const Inst& head, Operands rest, bool by_identity) {
  if (table.count * 2 >= table.slots.size()) grow(table);
  const size_t mask = table.slots.size() - 1;
  for (size_t at = head.hash & mask;; at = (at + 1) & mask) {
    Id& slot = table.slots[at];
    if (!slot) {
      ++table.count;
      return slot;
    }
    if (slot->hash == head.hash && slot->op == head.op && slot->type == head.type && slot->traits == head.traits &&
        (!by_identity || slot->identity == head.identity) && std::ranges::equal(slot->operands(), rest))
      return slot;
  }
}

Id Writer::declare(spv::Op op, Operands operands, const void* identity, bool* is_new) {
  Inst head = take_head(op, operands);
  head.identity = identity;
  head.hash = hash_of(head, operands);
  Id& slot = find(declared_, head, operands, true);
  if (is_new) *is_new = !slot;
  if (!slot) declarations.append(slot = create(head, operands));
  return slot;
}

Id Writer::declare_unique(spv::Op op, Operands operands) {
  declarations.append(create(op, operands));
  return declarations.last;
}

Id Writer::pure(spv::Op op, Operands operands, Trait traits) {
  Inst head = take_head(op, operands);
  head.traits = traits;
  head.hash = hash_of(head, operands);
  Id& slot = find(computed_, head, operands, false);
  if (slot && (slot->block == block_ || dominance_->dominates(*slot->block, *block_))) return slot;
  head.block = block_;
  return slot = place(create(head, operands));
}

void Writer::begin_function(const nir::Dominance* dominance) {
  dominance_ = dominance;
  computed_ = {};
  line_ = 0;
}

void Writer::set_line(Id file, uint32_t line, uint32_t column) {
  const std::array<Operand, 3> operands = {file, line, column};
  if (file && (lines_.empty() || !std::ranges::equal(lines_.back()->operands(), operands)))
    lines_.push_back(create(spv::Op::Line, operands));
  line_ = file ? lines_.size() : 0;
}

void Writer::append_text(Vector<Operand>& operands, std::string_view text) {
  for (size_t start = 0; start <= text.size(); start += 4) {
    uint32_t word = 0;
    for (size_t i = start; i < std::min(start + 4, text.size()); ++i)
      word |= uint32_t{static_cast<uint8_t>(text[i])} << (8 * (i - start));
    operands.emplace_back(word);
  }
}

Id Writer::import(spv::ExtendedSet set) {
  Id& imported = sets_[static_cast<size_t>(set)];
  if (imported) return imported;
  Vector<Operand> text(&arena_);
  text.reserve(8);
  append_text(text, name_of(set));
  imports.append(imported = create(spv::Op::ExtInstImport, text));
  return imported;
}

Id Writer::string(std::string_view text) {
  Vector<Operand> operands(&arena_);
  append_text(operands, text);
  strings.append(create(spv::Op::String, operands));
  return strings.last;
}

void Writer::annotate(spv::Op op, Operands operands) {
  const Id note = create(op, operands);
  note->next = std::exchange(operands[0].id()->notes, note);
}

void Writer::name(Id target, std::string_view text) {
  if (text.empty()) return;
  Vector<Operand> operands({target}, &arena_);
  append_text(operands, text);
  annotate(spv::Op::Name, operands);
}

void Writer::name_member(Id target, uint32_t member, std::string_view text) {
  if (text.empty()) return;
  Vector<Operand> operands({target, member}, &arena_);
  append_text(operands, text);
  annotate(spv::Op::MemberName, operands);
}

void Writer::mark() {
  const auto keep_operands = [&](const Inst& inst) {
    for (const Operand operand : inst.operands()) {
      if (operand.is_id()) keep(operand.id());
    }
  };
  while (!pending_.empty()) {
    const Inst& inst = *pending_.back();
    pending_.pop_back();
    if (!inst.live) continue;
    if (inst.type) keep(inst.type);
    keep_operands(inst);
    for (const Inst* note = inst.notes; note; note = note->next) keep_operands(*note);
    if (inst.line != 0) keep_operands(*lines_[inst.line - 1]);
  }
}

}  // namespace spinir::backend::spirv
