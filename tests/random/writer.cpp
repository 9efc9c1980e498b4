#include "random/writer.h"

namespace spinir::test::random {

Words operator+(Words left, const Words& right) {
  left.insert(left.end(), right.begin(), right.end());
  return left;
}

Words literal(std::string_view text) {
  Words words(text.size() / 4 + 1);
  for (size_t i = 0; i < text.size(); ++i) words[i / 4] |= word(text[i]) << i % 4 * 8;
  return words;
}

Words literal(uint64_t value, unsigned bits) {
  if (bits == 64) return {word(value), word(value >> 32)};
  return {word(value & ((uint64_t{1} << bits) - 1))};
}

void encode(Words& words, Op op, const Words& operands) {
  words.push_back((operands.size() + 1) << 16 | word(op));
  words.insert(words.end(), operands.begin(), operands.end());
}

void Writer::add(Section section, Op op, const Words& operands) { encode(sections_[word(section)], op, operands); }

void Writer::add(Section section, const Words& instructions) {
  Words& words = sections_[word(section)];
  words.insert(words.end(), instructions.begin(), instructions.end());
}

Id Writer::declare(Op op, Id type, const Words& operands) {
  const Id id = new_id();
  add(Section::declarations, op, (type ? Words{type, id} : Words{id}) + operands);
  return id;
}

Id Writer::intern(Op op, Id type, const Words& operands) {
  Id& id = interned_[Words{word(op), type} + operands];
  if (!id) id = declare(op, type, operands);
  return id;
}

void Writer::decorate(Id target, spv::Decoration decoration, const Words& operands) {
  add(Section::annotations, Op::Decorate, Words{target, word(decoration)} + operands);
}

void Writer::decorate_member(Id target, uint32_t member, spv::Decoration decoration, const Words& operands) {
  add(Section::annotations, Op::MemberDecorate, Words{target, member, word(decoration)} + operands);
}

Words Writer::finish(uint32_t version) const {
  constexpr uint32_t kMagic = 0x07230203;
  Words words = {kMagic, version, 0, bound_, 0};
  for (const Words& section : sections_) words.insert(words.end(), section.begin(), section.end());
  return words;
}

}  // namespace spinir::test::random
