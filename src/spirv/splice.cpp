#include "spirv/splice.h"

#include <cstring>

namespace spinir::spv {

void emit(std::vector<uint32_t>& words, Op opcode, const std::vector<uint32_t>& operands,
          std::optional<std::string_view> text) {
  require(!text || text->find('\0') == std::string_view::npos, "a string for ", opcode, " holds a NUL");
  const size_t text_words = text ? text->size() / 4 + 1 : 0;
  const size_t size = 1 + operands.size() + text_words;
  if (size > UINT16_MAX) fail(ErrorCode::limit, opcode, " would need ", size, " words, past the limit of 65535");
  words.push_back(size << 16 | static_cast<uint32_t>(opcode));
  words.insert(words.end(), operands.begin(), operands.end());
  words.resize(words.size() + text_words);
  if (text && !text->empty()) std::memcpy(&words[words.size() - text_words], text->data(), text->size());
}

Instruction start_of_debug_section(const Module& module) {
  Instruction start = module.memory_model.next();
  for (const Instruction one : module.declarations()) {
    if (one.is<EntryPoint>() || one.is<OpExecutionMode>() || one.is<ExecutionModeId>() ||
        one.is<SamplerImageAddressingModeNV>())
      start = one.next();
  }
  return start;
}

void add_strings(std::vector<uint32_t>& words, std::span<const std::string> strings) {
  Arena arena(std::pmr::new_delete_resource());
  const Module module(words, arena);
  const uint32_t offset = module.offset_of(start_of_debug_section(module));
  std::vector<uint32_t> added;
  for (const std::string& text : strings) emit(added, Op::String, {words[3]++}, text);
  words.insert(words.begin() + offset, added.begin(), added.end());
}

}  // namespace spinir::spv
