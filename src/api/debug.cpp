#include "api/debug.h"

#include <strings.h>

#include <algorithm>
#include <array>
#include <cinttypes>
#include <cstdio>
#include <cstdlib>
#include <memory>

#include "spinir/nir/binary.h"
#include "spinir/nir/clone.h"
#include "spinir/nir/text.h"
#include "spinir/nir/validate.h"

namespace spinir::api {
namespace {

#ifdef NDEBUG
constexpr bool kValidateByDefault = false;
#else
constexpr bool kValidateByDefault = true;
#endif

constexpr std::array kLevelNames = {"info", "warning", "error"};
constexpr std::array<std::string_view, nir::kNumStages> kPrintFlags = {
    "print_vs",  "print_tcs", "print_tes", "print_gs",  "print_fs", "print_cs",  "print_ts", "print_ms",
    "print_rgs", "print_ahs", "print_chs", "print_mhs", "print_is", "print_cbs", "print_ks"};

struct FileCloser {
  void operator()(FILE* file) const { std::fclose(file); }
};
using File = std::unique_ptr<FILE, FileCloser>;

const char* variable(const char* name) {
  const char* value = secure_getenv(name);
  return value ? value : "";
}

bool is_true(const char* value) {
  const auto equals = [&](const char* word) { return strcasecmp(value, word) == 0; };
  return std::ranges::any_of(std::array{"1", "true", "yes", "y"}, equals);
}

/// Whether a comma-separated list has the word.
bool lists(std::string_view list, std::string_view word) {
  while (!list.empty()) {
    const size_t end = std::min(list.find_first_of(", "), list.size());
    if (list.substr(0, end) == word) return true;
    list.remove_prefix(std::min(end + 1, list.size()));
  }
  return false;
}

spinir_log_level log_level(std::string_view spirv_flags) {
  if (lists(spirv_flags, "structured") || lists(spirv_flags, "values")) return SPINIR_LOG_INFO;
  const char* name = variable("SPINIR_SPIRV_LOG_LEVEL");
  const auto equals = [&](const char* level) { return strcasecmp(name, level) == 0; };
  return std::ranges::find_if(kLevelNames, equals) - kLevelNames.begin();
}

/// A module's file in a directory, named after the FNV-1a hash of its bytes.
std::string dump_name(std::string_view directory, std::span<const uint32_t> words) {
  uint64_t hash = 0xcbf29ce484222325;
  for (const std::byte byte : std::as_bytes(words)) hash = (hash ^ static_cast<uint64_t>(byte)) * 0x100000001b3;
  std::array<char, 32> name{};
  std::snprintf(name.data(), name.size(), "/0x%016" PRIx64 ".spv", hash);
  return concat(directory, name.data());
}

void dump(std::string_view directory, std::span<const uint32_t> words) {
  if (directory.empty() || words.empty()) return;
  const std::string path = dump_name(directory, words);
  const File file(std::fopen(path.c_str(), "wb"));
  if (!file || std::fwrite(words.data(), words.size_bytes(), 1, file.get()) != 1 || std::fflush(file.get()) != 0)
    std::perror(concat("spinir: cannot write ", path).c_str());
}

/// Empty if the directory has none.
Vector<uint32_t> read_replacement(std::string_view directory, std::span<const uint32_t> words, Memory* memory) {
  Vector<uint32_t> replacement(memory);
  if (directory.empty()) return replacement;
  const std::string path = dump_name(directory, words);
  const File file(std::fopen(path.c_str(), "rb"));
  uint32_t word = 0;
  while (file && replacement.size() <= spv::kMaxModuleWords && std::fread(&word, sizeof(word), 1, file.get()) == 1)
    replacement.push_back(word);
  if (!replacement.empty()) std::fprintf(stderr, "spinir: translating %s in place of the module\n", path.c_str());
  return replacement;
}

void check_binary_form(const nir::Shader& shader) {
  const Vector<std::byte> bytes = nir::serialize(shader);
  const nir::ShaderPtr loaded = nir::deserialize(bytes, shader.memory());
  require(loaded && nir::serialize(*loaded) == bytes, "the binary form does not load back unchanged");
}

}  // namespace

Debug::Debug(Memory* memory)
    : spirv_flags_(variable("SPINIR_SPIRV_DEBUG"), memory),
      nir_flags_(variable("SPINIR_NIR_DEBUG"), memory),
      skipped_passes_(variable("SPINIR_NIR_SKIP"), memory),
      dump_path_(variable("SPINIR_SPIRV_DUMP_PATH"), memory),
      fail_dump_path_(variable("SPINIR_SPIRV_FAIL_DUMP_PATH"), memory),
      read_path_(variable("SPINIR_SPIRV_READ_PATH"), memory),
      log_level_(log_level(spirv_flags_)),
      force_unstructured_(is_true(variable("SPINIR_SPIRV_FORCE_UNSTRUCTURED"))),
      validate_(kValidateByDefault ? !lists(nir_flags_, "novalidate") : lists(nir_flags_, "validate")),
      is_quiet_(spirv_flags_.empty() && nir_flags_.empty() && dump_path_.empty() && fail_dump_path_.empty() &&
                read_path_.empty() && !force_unstructured_ && !validate_) {}

void Debug::log(const spinir_message& message) const {
  if (message.level < log_level_) return;
  const char* level = kLevelNames[message.level];
  if (message.word_offset == SPINIR_NO_OFFSET) {
    std::fprintf(stderr, "spinir: %s: %s\n", level, message.text);
  } else {
    std::fprintf(stderr, "spinir: word %" PRIu32 ": %s: %s\n", message.word_offset, level, message.text);
  }
}

nir::ShaderPtr Debug::translate(vtn::Context& context, std::span<const uint32_t> words, vtn::Options& options,
                                bool may_replace) const {
  if (is_quiet_) return vtn::translate(context, words, options);
  options.force_unstructured |= force_unstructured_;
  options.log_structure |= lists(spirv_flags_, "structured");
  options.log_values |= lists(spirv_flags_, "values");
  dump(dump_path_, words);
  const Vector<uint32_t> replacement =
      read_replacement(may_replace ? std::string_view(read_path_) : "", words, context.memory());
  if (!replacement.empty()) words = replacement;
  try {
    if (lists(spirv_flags_, "asm")) list(words, context.memory());
    nir::ShaderPtr shader = vtn::translate(context, words, options);
    inspect(*shader, "translation");
    return shader;
  } catch (const Error&) {
    dump(fail_dump_path_, words);
    throw;
  }
}

void Debug::inspect(nir::Shader& shader, std::string_view step) const {
  if (is_quiet_) return;
  if (prints(shader)) std::fputs(concat("// After ", step, "\n", nir::print(shader)).c_str(), stderr);
  try {
    if (validate_) nir::validate(shader);
    if (lists(nir_flags_, "serialize")) check_binary_form(shader);
    if (lists(nir_flags_, "clone")) require(serialize(*nir::clone(shader)) == serialize(shader), "a clone differs");
  } catch (const Error& error) {
    fail(ErrorCode::internal, "after ", step, ": ", error.message);
  }
}

bool Debug::skips(std::string_view pass) const { return lists(skipped_passes_, pass); }

bool Debug::prints(const nir::Shader& shader) const {
  return lists(nir_flags_, "print") || std::ranges::any_of(shader.entry_points, [&](const nir::EntryPoint* entry) {
           return lists(nir_flags_, kPrintFlags[static_cast<unsigned>(entry->stage)]);
         });
}

void Debug::list(std::span<const uint32_t> words, Memory* memory) const {
  Arena arena(memory);
  const spv::Module module(words, arena);
  const bool offsets = lists(spirv_flags_, "offsets");
  const bool color = lists(spirv_flags_, "color");
  for (const spv::Instruction instruction : module.instructions()) {
    const std::string text = raw_instruction(instruction.words());
    const std::string_view opcode = name_of(instruction.opcode());
    if (offsets) std::fprintf(stderr, "%6" PRIu32 ": ", module.offset_of(instruction));
    const std::string line = color ? concat("\x1b[1m", opcode, "\x1b[0m", text.substr(opcode.size())) : text;
    std::fprintf(stderr, "%s\n", line.c_str());
  }
}

std::string raw_instruction(std::span<const uint32_t> words) {
  std::string text(name_of(spv::Instruction{words.data()}.opcode()));
  for (const uint32_t word : words.subspan(1)) text += concat(" ", word);
  return text;
}

}  // namespace spinir::api
