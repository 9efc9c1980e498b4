#include "spirv/strip.h"

#include <algorithm>

#include "spirv/header.h"
#include "spirv/module.h"

namespace spinir::spv {
namespace {

/// Copies the instructions of `words` for which `is_doomed` is false to `out`, which may be the same memory, a run at a
/// time. Returns the end of the copy.
template <class Predicate>
uint32_t* copy_without(std::span<const uint32_t> words, uint32_t* out, Instruction& at, Predicate is_doomed) {
  const uint32_t* const end = words.data() + words.size();
  const uint32_t* run = words.data();
  const auto copy_run = [&](const uint32_t* stop) {
    return out == run ? out + (stop - run) : std::copy(run, stop, out);
  };
  for (Instruction next{run}; next.data != end;) {
    const Instruction taken = at = next;
    require(taken.size() != 0, "an instruction has a word count of 0");
    require(taken.size() <= end - taken.data, "the module ends before this instruction does");
    next = taken.next();
    if (!is_doomed(taken)) continue;
    out = copy_run(taken.data);
    run = next.data;
  }
  return copy_run(end);
}

uint32_t operand(Instruction instruction, uint32_t word) { return instruction.operands_from(word).next(); }

class Stripper {
 public:
  explicit Stripper(std::span<const uint32_t> words) : words_(words), removed_(words[3]) {}

  std::vector<uint32_t> strip(Instruction& at) {
    std::vector<uint32_t> out(words_.size());
    uint32_t* const body = std::copy_n(words_.data(), kHeaderWords, out.data());
    uint32_t* end =
        copy_without(words_.subspan(kHeaderWords), body, at, [this](Instruction one) { return is_non_semantic(one); });
    out.resize(end - out.data());

    // Names, decorations and extensions come before what decides whether they stay.
    Instruction place;
    uint32_t* const types = first_type(body, end);
    end = copy_without({body, types}, body, place, [this](Instruction one) { return is_left_over(one); });
    out.erase(out.begin() + (end - out.data()), out.begin() + (types - out.data()));
    return out;
  }

 private:
  static uint32_t* first_type(uint32_t* at, const uint32_t* end) {
    while (at != end && (Instruction{at}.opcode() < Op::TypeVoid || Instruction{at}.opcode() > Op::TypeFunction))
      at += Instruction{at}.size();
    return at;
  }

  bool is_removed(Id id) const { return id < removed_.size() && removed_[id]; }

  bool remove(Id id) {
    require(id < removed_.size(), "the result id ", id, " is outside the module's bound");
    removed_[id] = true;
    return true;
  }

  bool is_non_semantic(Instruction instruction) {
    switch (instruction.opcode()) {
      case Op::ExtInstImport:
        return instruction.operands_from(2).string().starts_with("NonSemantic.") && remove(instruction.data[1]);
      case Op::ExtInst:
      case Op::ExtInstWithForwardRefsKHR: return is_removed(operand(instruction, 3)) && remove(instruction.data[2]);
      case Op::DecorateId: return is_hlsl_reflection(operand(instruction, 2), has_id_decorations_);
      case Op::DecorateString: return is_hlsl_reflection(operand(instruction, 2), has_string_decorations_);
      case Op::MemberDecorateString: return is_hlsl_reflection(operand(instruction, 3), has_string_decorations_);
      // The second pass reads these operands, and has no place to give an error.
      case Op::Extension: instruction.operands_from(1).string(); return false;
      default: return false;
    }
  }

  static bool is_hlsl_reflection(uint32_t word, bool& has_others) {
    const Decoration kind{word};
    const bool is_reflection =
        kind == Decoration::UserSemantic || kind == Decoration::UserTypeGOOGLE || kind == Decoration::CounterBuffer;
    has_others = has_others || !is_reflection;
    return is_reflection;
  }

  bool is_left_over(Instruction instruction) const {
    if (instruction.is<Extension>()) return is_idle(instruction.as<Extension>().name());
    const bool has_target = instruction.is<Name>() || instruction.is<Decorate>() || instruction.is<DecorateId>() ||
                            instruction.is<DecorateString>();
    return has_target && instruction.size() > 1 && is_removed(instruction.data[1]);
  }

  // Google's extensions also bring the opcodes that decorate with strings and ids to older versions.
  bool is_idle(std::string_view extension) const {
    if (extension == "SPV_GOOGLE_hlsl_functionality1") return !has_string_decorations_ && !has_id_decorations_;
    if (extension == "SPV_GOOGLE_decorate_string") return !has_string_decorations_;
    return extension == "SPV_KHR_non_semantic_info" || extension == "SPV_KHR_relaxed_extended_instruction" ||
           extension == "SPV_GOOGLE_user_type";
  }

  std::span<const uint32_t> words_;
  std::vector<bool> removed_;
  bool has_string_decorations_ = false;
  bool has_id_decorations_ = false;
};

}  // namespace

std::vector<uint32_t> strip_non_semantic(std::span<const uint32_t> words) {
  Arena swapped(std::pmr::new_delete_resource());
  Instruction at;
  try {
    words = checked_words(words, swapped);
    return Stripper(words).strip(at);
  } catch (Error& error) {
    error.word_offset = at ? at.data - words.data() : 0;
    throw;
  }
}

}  // namespace spinir::spv
