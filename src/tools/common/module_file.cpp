#include "tools/common/module_file.h"

#include <spirv-tools/libspirv.hpp>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstring>
#include <span>

#include "api/debug.h"
#include "spirv/module.h"
#include "tools/common/files.h"

namespace spinir::tools {
namespace {

constexpr size_t kMaxQuotedLength = 300;

std::string_view trim_start(std::string_view text) {
  return text.substr(std::min(text.find_first_not_of(" \t"), text.size()));
}

/// The first line that is neither blank nor a comment.
std::string_view first_statement(std::string_view text) {
  while (!text.empty()) {
    const std::string_view line = trim_start(take_line(text));
    if (!line.empty() && !line.starts_with(';') && !line.starts_with("//")) return line;
  }
  return {};
}

bool starts_instruction(std::string_view line) {
  return line.starts_with("Op") || line.starts_with('%') || line.starts_with('!');
}

[[noreturn]] void refuse_format(std::string_view bytes, uint32_t first_word) {
  require(!bytes.empty(), "the file is empty");
  require(!bytes.starts_with("\xff\xfe") && !bytes.starts_with("\xfe\xff"),
          "the file starts with a UTF-16 byte-order mark; save assembly as UTF-8");
  std::array<char, 11> found{};
  std::snprintf(found.data(), found.size(), "0x%08x", first_word);
  fail(ErrorCode::invalid, "this is not SPIR-V: the magic number is ", std::string(found.data()),
       ", not 0x07230203, and no assembly instruction starts the file");
}

std::vector<uint32_t> decode_binary(std::string_view bytes) {
  require(bytes.size() % sizeof(uint32_t) == 0, "the file has ", bytes.size(),
          " bytes, and the size of a SPIR-V binary is a multiple of 4");
  std::vector<uint32_t> words(bytes.size() / sizeof(uint32_t));
  std::memcpy(words.data(), bytes.data(), bytes.size());
  if (words[0] != spv::kMagic) {
    for (uint32_t& word : words) word = __builtin_bswap32(word);
  }
  return words;
}

/// The assembler always writes its own version and generator, and both change what a module means.
void apply_header_comment(const std::string& comment, std::span<uint32_t> header) {
  unsigned major = 0, minor = 0;
  std::array<char, 128> name{};
  if (std::sscanf(comment.c_str(), "; Version: %1u.%2u", &major, &minor) == 2) header[1] = major << 16 | minor << 8;
  if (std::sscanf(comment.c_str(), "; Generator: %127[^;]; %5u", name.data(), &minor) != 2) return;
  for (uint32_t id = 0; id <= UINT8_MAX; ++id) {
    if (spv::generator_name(id) == name.data()) header[2] = id << 16 | (minor & 0xffff);
  }
}

std::vector<uint32_t> assemble(const std::string& text) {
  Error error(ErrorCode::invalid, "cannot assemble");
  spvtools::SpirvTools assembler(SPV_ENV_UNIVERSAL_1_6);
  assembler.SetMessageConsumer([&](spv_message_level_t, const char*, const spv_position_t& at, const char* message) {
    error.message = message;
    error.line = at.line + 1;
    error.column = at.column + 1;
  });
  std::vector<uint32_t> words;
  if (!assembler.Assemble(text, &words, SPV_TEXT_TO_BINARY_OPTION_PRESERVE_NUMERIC_IDS)) throw std::move(error);
  return words;
}

/// How many instructions start before `offset`.
size_t count_instructions(std::span<const uint32_t> words, size_t offset) {
  size_t count = 0;
  for (size_t at = spv::kHeaderWords; at < std::min(offset, words.size()); at += std::max(words[at] >> 16, 1U)) ++count;
  return count;
}

void decode_assembly(std::string_view rest, ModuleFile& file) {
  require(rest.find('\0') == std::string_view::npos, "the assembly has a NUL byte in it");
  std::string text;
  std::vector<std::string> header_comments;
  for (uint32_t number = 1; !rest.empty(); ++number) {
    const std::string_view line = take_line(rest);
    text.append(line).push_back('\n');
    const std::string_view statement = trim_start(line);
    if (starts_instruction(statement)) file.assembly_lines.push_back(number);
    if (file.assembly_lines.empty()) header_comments.emplace_back(statement);
  }
  file.words = assemble(text);
  for (const std::string& comment : header_comments) apply_header_comment(comment, file.words);
  // Assembly is free to put several instructions on a line, or one on several.
  if (file.assembly_lines.size() != count_instructions(file.words, SIZE_MAX)) file.assembly_lines.clear();
}

/// An instruction's text depends on the types before it, so this takes what it adds to the text of those.
std::string disassemble(std::span<const uint32_t> words, size_t offset) {
  const size_t size = std::clamp<size_t>(words[offset] >> 16, 1, words.size() - offset);
  spvtools::SpirvTools disassembler(SPV_ENV_UNIVERSAL_1_6);
  disassembler.SetMessageConsumer([](spv_message_level_t, const char*, const spv_position_t&, const char*) {});
  std::string before, after;
  if (disassembler.Disassemble(words.data(), offset, &before, SPV_BINARY_TO_TEXT_OPTION_NO_HEADER) &&
      disassembler.Disassemble(words.data(), offset + size, &after, SPV_BINARY_TO_TEXT_OPTION_NO_HEADER) &&
      after.size() > before.size())
    return after.substr(before.size(), after.size() - before.size() - 1);
  return api::raw_instruction(words.subspan(offset, size));
}

/// A module's strings must not steer the terminal.
std::string printable(std::string text, bool keep_lines) {
  const auto is_control = [&](unsigned char c) { return (c < ' ' || c == 0x7f) && !(keep_lines && c == '\n'); };
  std::replace_if(text.begin(), text.end(), is_control, '?');
  return text;
}

std::string detail_line(std::string_view label, const std::string& text) {
  const char* more = text.size() > kMaxQuotedLength ? "..." : "";
  return concat("  ", label, ": ", printable(text.substr(0, kMaxQuotedLength), false), more, "\n");
}

std::string line_and_column(const Error& error) {
  return error.column != 0 ? concat(":", error.line, ":", error.column) : concat(":", error.line);
}

}  // namespace

void ModuleFile::decode(std::string_view bytes) {
  uint32_t first_word = 0;
  bytes.copy(reinterpret_cast<char*>(&first_word), sizeof(first_word));
  const std::string_view text = without_byte_order_mark(bytes);
  if (first_word == spv::kMagic || first_word == __builtin_bswap32(spv::kMagic)) {
    words = decode_binary(bytes);
  } else if (starts_instruction(first_statement(text))) {
    decode_assembly(text, *this);
  } else {
    refuse_format(bytes, first_word);
  }
}

std::string ModuleFile::describe(const Error& error, std::string_view severity) const {
  std::string place = path == "-" ? "<stdin>" : path;
  std::string details;
  const size_t offset = error.word_offset.value_or(0);
  if (offset >= spv::kHeaderWords && offset < words.size()) {
    const size_t index = count_instructions(words, offset);
    if (index < assembly_lines.size()) place += concat(":", assembly_lines[index]);
    details = detail_line("instruction", disassemble(words, offset));
  }
  // Before there are words, a line is one of the file's own.
  if (error.line != 0 && words.empty()) place += line_and_column(error);
  if (error.line != 0 && !words.empty()) details += detail_line("source", error.file + line_and_column(error));
  if (error.word_offset) place += concat(": word ", offset);
  return concat(place, ": ", severity, ": ", printable(error.message, true), "\n", details);
}

spinir_context_options logging_to(ModuleFile& file) {
  spinir_context_options options{};
  options.user = &file;
  options.log = [](void* user, const spinir_message* message) {
    if (message->level != SPINIR_LOG_WARNING) return;
    Error warning(ErrorCode::invalid, message->text);
    if (message->word_offset != SPINIR_NO_OFFSET) warning.word_offset = message->word_offset;
    std::fputs(static_cast<const ModuleFile*>(user)->describe(warning, "warning").c_str(), stderr);
  };
  return options;
}

bool is_nir_text(std::string_view bytes) {
  const std::string_view statement = first_statement(without_byte_order_mark(bytes));
  const auto starts = [&](std::string_view keyword) { return statement.starts_with(keyword); };
  return std::ranges::any_of(
      std::array{"environment:", "pointer_bits:", "memory_model:", "float_flags:", "entry_point ", "decl_", "impl "},
      starts);
}

}  // namespace spinir::tools
