#include "spirv/module.h"

#include <algorithm>

#include "spirv/enqueue_revision.h"
#include "spirv/header.h"

namespace spinir::spv {
namespace {

/// Of the instruction that has the opcode of OpNodePayloadArrayLengthAMDX in revision 1.
constexpr uint32_t kInitializePayloadsWords = 5;

[[noreturn, gnu::cold]] void refuse_framing(Instruction at, size_t words_left) {
  const uint32_t opcode = at.data[0] & 0xffff;
  require(at.size() != 0, "an instruction has a word count of 0");
  require(at.size() <= words_left, "the module ends ", at.size() - words_left, " words before this instruction does");
  if (opcode >= kOpcodeBound || at.info().min_words == 0) fail(ErrorCode::unsupported, "unknown opcode ", opcode);
  if (at.is<NodePayloadArrayLengthAMDX>() && at.size() == kInitializePayloadsWords)
    refuse_first_enqueue_revision("OpInitializeNodePayloadsAMDX");
  fail(ErrorCode::invalid, at.opcode(), " cannot be ", at.size(), " words long");
}

// After this, the instruction's info() and its views are safe to read.
inline void check_framing(Instruction at, size_t words_left) {
  if ((at.data[0] & 0xffff) >= kOpcodeBound || size_t{at.size()} - 1 >= words_left || !at.info().allows_size(at.size()))
      [[unlikely]]
    refuse_framing(at, words_left);
}

[[noreturn, gnu::cold]] void refuse_result(Id id, uint32_t bound) {
  require(id != 0 && id < bound, "the result id ", id, " is outside the module's bound");
  fail(ErrorCode::invalid, "%", id, " is defined twice");
}

// The common ones, which need nothing but their id indexed.
bool is_declaration(Op opcode) {
  return (opcode >= Op::TypeVoid && opcode <= Op::SpecConstantOp) || opcode == Op::Variable;
}

}  // namespace

Module::Module(std::span<const uint32_t> words, Arena& arena, bool keep_names)
    : capabilities(&arena),
      entry_points(&arena),
      execution_modes(&arena),
      functions(&arena),
      workgroup_sizes(&arena),
      words_(words),
      arena_(arena),
      keep_names_(keep_names) {
  Instruction at;
  try {
    read_header();
    scan(at);
  } catch (Error& error) {
    error.word_offset = at ? offset_of(at) : 0;
    throw;
  }
}

void Module::read_header() { words_ = checked_words(words_, arena_); }

uint32_t Module::find_bound(Instruction& at) const {
  if (words_[3] <= words_.size()) return words_[3];
  // Most of these ids cannot exist, so the tables need not have room for them.
  const auto [first, stop] = instructions();
  uint32_t highest = 0;
  for (at = first; at.data != stop.data; at = at.next()) {
    check_framing(at, stop.data - at.data);
    highest = std::max(highest, at.result_id());
  }
  return highest < words_[3] ? highest + 1 : words_[3];
}

void Module::scan(Instruction& at) {
  const uint32_t id_bound = find_bound(at);
  definitions_ = arena_.array<uint32_t>(id_bound);
  annotations_ = arena_.array<const Annotation*>(id_bound);
  capabilities.reserve(4);
  functions.reserve(4);

  const uint32_t* const start = words_.data();
  const uint32_t* const end = start + words_.size();
  uint32_t* const definitions = definitions_.data();
  Instruction next = instructions().first;
  // Checks the next instruction, notes its result, and moves on. Returns its opcode.
  const auto step = [&]() __attribute__((always_inline)) {
    const Instruction taken = at = next;
    check_framing(taken, end - taken.data);
    const Op opcode = taken.opcode();
    next = taken.next();
    if (const uint32_t word = taken.info().result_word; word != 0) {
      const Id id = taken.data[word];
      if (id == 0 || id >= id_bound || definitions[id] != 0) refuse_result(id, id_bound);
      definitions[id] = taken.data - start;
    }
    return opcode;
  };

  while (next.data != end) {
    Op opcode = step();
    if (is_declaration(opcode)) continue;
    if (opcode == Op::Decorate) {
      decorate(at, Annotation::kWhole, 2);
    } else if (opcode == Op::MemberDecorate) {
      decorate(at, at.as<MemberDecorate>().member(), 3);
    } else if (opcode == Op::Function) {
      functions.push_back(at.as<Function>());
      do {
        require(next.data != end, "the module ends inside a function");
        opcode = step();
      } while (opcode != Op::FunctionEnd && opcode != Op::Function);
      require(opcode != Op::Function, "a function starts inside another");
    } else if (keep_names_ || (opcode != Op::Name && opcode != Op::MemberName)) {
      index(at);
    }
  }
  require(static_cast<bool>(memory_model), "the module has no OpMemoryModel");
  first_function_ = functions.empty() ? instructions().stop : functions[0];
}

// What is too rare to be worth a test in scan().
void Module::index(Instruction instruction) {
  switch (instruction.opcode()) {
    case Op::Capability: declared.insert(capabilities.emplace_back(instruction.as<OpCapability>()).capability()); break;
    case Op::MemoryModel: memory_model = instruction.as<OpMemoryModel>(); break;
    case Op::Source: source_language = instruction.as<Source>().source_language(); break;
    case Op::EntryPoint: {
      const auto entry = instruction.as<EntryPoint>();
      Operands operands = entry.operands_from(3);
      const std::string_view name = operands.string();
      entry_points.push_back({entry, entry.execution_model(), entry.entry_point(), name, operands.rest()});
      break;
    }
    case Op::ExecutionMode:
    case Op::ExecutionModeId: execution_modes.push_back(instruction.as<OpExecutionMode>()); break;
    case Op::Name:
      annotate(instruction.as<Name>().target(), {nullptr, instruction, Annotation::kName, Annotation::kWhole, 2});
      break;
    case Op::MemberName:
      annotate(instruction.as<MemberName>().type(),
               {nullptr, instruction, Annotation::kName, instruction.as<MemberName>().member(), 3});
      break;
    case Op::DecorateId:
    case Op::DecorateString: decorate(instruction, Annotation::kWhole, 2); break;
    case Op::MemberDecorateIdEXT:
    case Op::MemberDecorateString: decorate(instruction, instruction.as<MemberDecorate>().member(), 3); break;
    case Op::GroupDecorate:
      for (const Id target : instruction.as<GroupDecorate>().targets())
        apply_group(instruction.as<GroupDecorate>().decoration_group(), target, Annotation::kWhole);
      break;
    case Op::GroupMemberDecorate:
      for (Operands pairs(instruction.as<GroupMemberDecorate>().targets()); !pairs.empty();) {
        const Id target = pairs.next();
        apply_group(instruction.as<GroupMemberDecorate>().decoration_group(), target, pairs.next());
      }
      break;
    default: require(!instruction.is<FunctionEnd>(), "no function is open");
  }
}

[[gnu::always_inline]] inline void Module::decorate(Instruction instruction, uint32_t member, uint32_t kind_word) {
  annotate(instruction.data[1],
           {nullptr, instruction, static_cast<Decoration>(instruction.data[kind_word]), member, kind_word + 1});
}

[[gnu::always_inline]] inline void Module::annotate(Id target, const Annotation& annotation) {
  require(target < bound(), "%", target, " is not defined");
  const Annotation* copy = annotations_[target] = new (arena_.bump(sizeof(Annotation))) Annotation{
      annotations_[target], annotation.instruction, annotation.kind, annotation.member, annotation.first_operand};
  if (annotation.kind == Decoration::BuiltIn && BuiltIn{copy->value()} == BuiltIn::WorkgroupSize)
    workgroup_sizes.push_back(target);
}

void Module::apply_group(Id group, Id target, uint32_t member) {
  require(definition(group).is<DecorationGroup>(), "%", group, " is not a decoration group");
  require(target >= bound() || definitions_[target] == 0 || !definition(target).is<DecorationGroup>(),
          "a decoration group cannot be applied to another");
  for (Annotation annotation : annotations(group)) {
    annotation.member = member;
    if (annotation.kind != Annotation::kName) annotate(target, annotation);
  }
}

std::string_view Module::string(Id id) const {
  const Instruction instruction = definition(id);
  require(instruction.is<String>(), "%", id, " is not an OpString");
  return instruction.as<String>().string();
}

}  // namespace spinir::spv
