// Turns the live instructions of a Writer into words.

#include <bit>

#include "backend/spirv/writer.h"
#include "spirv/module.h"

namespace spinir::backend::spirv {
namespace {

constexpr uint32_t kMaxInstructionWords = 0xffff;
constexpr uint32_t kTraitWords = 3;
constexpr uint32_t kLineWords = 4;

bool has_result(const Inst& inst) { return spv::kOpcodeInfo[static_cast<unsigned>(inst.op)].result_word != 0; }
bool is_name(const Inst& note) { return note.is(spv::Op::Name) || note.is(spv::Op::MemberName); }
uint32_t words_of(const Inst& inst) { return 1 + (inst.type ? 1 : 0) + (has_result(inst) ? 1 : 0) + inst.size; }
uint32_t first_word(spv::Op op, uint32_t count) { return count << 16 | static_cast<uint32_t>(op); }

size_t checked_words_of(const Inst& inst) {
  const uint32_t count = words_of(inst);
  if (count > kMaxInstructionWords)
    fail(ErrorCode::limit, inst.op, " would take ", count, " words, past the limit of ", kMaxInstructionWords);
  return count;
}

uint32_t* write(uint32_t* to, const Inst& inst) {
  *to++ = first_word(inst.op, words_of(inst));
  if (inst.type) *to++ = inst.type->number;
  if (has_result(inst)) *to++ = inst.number;
  for (const Operand operand : inst.operands()) *to++ = operand.is_id() ? operand.id()->number : operand.literal();
  return to;
}

uint32_t* write_traits(uint32_t* to, const Inst& inst) {
  constexpr std::array kDecorations = {spv::Decoration::RelaxedPrecision, spv::Decoration::NonUniform,
                                       spv::Decoration::NoContraction};
  for (auto bits = static_cast<unsigned>(inst.traits); bits != 0; bits &= bits - 1) {
    *to++ = first_word(spv::Op::Decorate, kTraitWords);
    *to++ = inst.number;
    *to++ = static_cast<uint32_t>(kDecorations[std::countr_zero(bits)]);
  }
  return to;
}

}  // namespace

// Names and decorations stand between the front and the back of a module, so it is measured first and then filled from
// four places at once.
class Writer::Output {
 public:
  explicit Output(const Writer& writer) : writer_(writer) {}

  std::vector<uint32_t> words(uint32_t version, uint32_t generator) {
    const std::array front = {&writer_.requirements, &writer_.imports, &writer_.modes, &writer_.strings};
    const std::array back = {&writer_.declarations, &writer_.code};
    size_t front_size = spv::kHeaderWords;
    size_t back_size = 0;
    for (const Section* section : front) front_size += measure(*section);
    for (const Section* section : back) back_size += measure(*section);

    std::vector<uint32_t> module(front_size + name_words_ + decoration_words_ + back_size);
    uint32_t* to = module.data();
    for (const uint32_t word : {spv::kMagic, version, generator, bound_, 0U}) *to++ = word;
    names_ = module.data() + front_size;
    decorations_ = names_ + name_words_;
    uint32_t* const back_start = decorations_ + decoration_words_;
    line_ = 0;
    for (const Section* section : front) to = fill(to, *section);
    to = back_start;
    for (const Section* section : back) to = fill(to, *section);
    return module;
  }

 private:
  // A line lasts to the end of its block, and nothing may part a merge instruction from its branch.
  bool changes_line(const Inst& inst) {
    if (writer_.lines_.empty()) return false;
    const bool follows_merge =
        std::exchange(after_merge_, inst.is(spv::Op::SelectionMerge) || inst.is(spv::Op::LoopMerge));
    if (inst.is(spv::Op::Label) || inst.is(spv::Op::FunctionEnd)) {
      line_ = 0;
      return false;
    }
    return !follows_merge && std::exchange(line_, inst.line) != inst.line;
  }

  size_t measure(const Section& section) {
    size_t size = 0;
    for (Inst* inst = section.first; inst; inst = inst->next) {
      if (!inst->live) continue;
      if (has_result(*inst)) inst->number = bound_++;
      if (changes_line(*inst)) size += line_ != 0 ? kLineWords : 1;
      size += checked_words_of(*inst);
      if (inst->traits != Trait::none)
        decoration_words_ += size_t{kTraitWords} * std::popcount(static_cast<unsigned>(inst->traits));
      Inst* in_order = nullptr;
      while (Inst* note = inst->notes) {
        (is_name(*note) ? name_words_ : decoration_words_) += checked_words_of(*note);
        inst->notes = std::exchange(note->next, in_order);
        in_order = note;
      }
      inst->notes = in_order;
    }
    return size;
  }

  uint32_t* fill(uint32_t* to, const Section& section) {
    for (const Inst* inst = section.first; inst; inst = inst->next) {
      if (!inst->live) continue;
      if (changes_line(*inst)) to = write_line(to);
      to = write(to, *inst);
      decorations_ = write_traits(decorations_, *inst);
      for (const Inst* note = inst->notes; note; note = note->next) {
        uint32_t*& place = is_name(*note) ? names_ : decorations_;
        place = write(place, *note);
      }
    }
    return to;
  }

  uint32_t* write_line(uint32_t* to) const {
    if (line_ != 0) return write(to, *writer_.lines_[line_ - 1]);
    *to = first_word(spv::Op::NoLine, 1);
    return to + 1;
  }

  const Writer& writer_;
  uint32_t bound_ = 1;
  size_t name_words_ = 0;
  size_t decoration_words_ = 0;
  uint32_t* names_ = nullptr;
  uint32_t* decorations_ = nullptr;
  uint32_t line_ = 0;
  bool after_merge_ = false;
};

std::vector<uint32_t> Writer::finish(uint32_t version, uint32_t generator) {
  mark();
  return Output(*this).words(version, generator);
}

}  // namespace spinir::backend::spirv
