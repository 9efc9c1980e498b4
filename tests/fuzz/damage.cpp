#include "fuzz/damage.h"

#include <algorithm>
#include <vector>

#include "spirv/module.h"

namespace spinir::test::fuzz {
namespace {

using Words = std::vector<uint32_t>;

std::vector<Words> split(std::span<const uint32_t> words) {
  std::vector<Words> instructions;
  while (!words.empty()) {
    const size_t size = std::clamp<size_t>(words[0] >> 16, 1, words.size());
    instructions.emplace_back(words.begin(), words.begin() + size);
    words = words.subspan(size);
  }
  return instructions;
}

void change_one(std::vector<Words>& instructions, uint32_t& bound, random::Rng& rng) {
  const auto place = [&] { return instructions.begin() + rng.below(instructions.size()); };
  const auto chosen = place();
  Words other = *place();
  uint32_t& word = (*chosen)[rng.below(chosen->size())];
  const uint32_t opcode = other[0] & 0xffff;
  switch (rng.below(10)) {
    case 0: instructions.erase(chosen); break;
    case 1: std::iter_swap(chosen, place()); break;
    case 2: chosen->resize(std::max<size_t>(1, chosen->size() + rng.between(-1, 2)), rng.pick(other)); break;
    case 3: chosen->front() = rng.one_in(2) ? other[0] : chosen->front() + rng.between(-4, 4); break;
    case 4: word = rng.pick({0U, 1U, 2U, 8U, 16U, 64U, 0x10000U, 0x7fffffffU, 0xffffffffU}); break;
    case 5: word += rng.between(-3, 3); break;
    case 6: word = rng.below(uint64_t{bound} + 1); break;
    case 7:
      if (const size_t result = opcode < spv::kOpcodeBound ? spv::kOpcodeInfo[opcode].result_word : 0;
          result != 0 && result < other.size())
        other[result] = bound++;
      instructions.insert(chosen, other);
      break;
    default: word = rng.pick(other);
  }
}

}  // namespace

void damage(std::string& module, random::Rng& rng) {
  Words words(module.size() / sizeof(uint32_t));
  if (words.size() <= spv::kHeaderWords) return;
  module.copy(reinterpret_cast<char*>(words.data()), words.size() * sizeof(uint32_t));
  std::vector<Words> instructions = split(std::span(words).subspan(spv::kHeaderWords));
  change_one(instructions, words[3], rng);
  words.resize(spv::kHeaderWords);
  for (Words& instruction : instructions) {
    instruction[0] = instruction.size() << 16 | (instruction[0] & 0xffff);
    words.insert(words.end(), instruction.begin(), instruction.end());
  }
  module.assign(reinterpret_cast<const char*>(words.data()), words.size() * sizeof(uint32_t));
}

}  // namespace spinir::test::fuzz
