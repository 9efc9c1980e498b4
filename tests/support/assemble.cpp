#include "support/assemble.h"

#include <spirv-tools/libspirv.hpp>
#include <stdexcept>

namespace spinir::test {
namespace {

spvtools::MessageConsumer append_to(std::string& messages) {
  return [&messages](spv_message_level_t, const char*, const spv_position_t& position, const char* message) {
    messages += "line " + std::to_string(position.line + 1) + ": " + message + "\n";
  };
}

}  // namespace

std::vector<uint32_t> assemble(std::string_view text, const AssembleOptions& options) {
  std::string messages;
  spvtools::SpirvTools tools(SPV_ENV_UNIVERSAL_1_6);
  tools.SetMessageConsumer(append_to(messages));
  std::vector<uint32_t> words;
  if (!tools.Assemble(text.data(), text.size(), &words, SPV_TEXT_TO_BINARY_OPTION_PRESERVE_NUMERIC_IDS)) {
    throw std::runtime_error("cannot assemble: " + messages);
  }
  words[1] = options.version;
  words[2] = options.generator.value_or(words[2]);
  return words;
}

std::string disassemble(std::span<const uint32_t> words) {
  std::string messages;
  spvtools::SpirvTools tools(SPV_ENV_UNIVERSAL_1_6);
  tools.SetMessageConsumer(append_to(messages));
  std::string text;
  if (!tools.Disassemble(words.data(), words.size(), &text))
    throw std::runtime_error("cannot disassemble: " + messages);
  return text;
}

}  // namespace spinir::test
