#include "fuzz/readers.h"

#include <cstring>
#include <filesystem>

#include "backend/interp/interp.h"
#include "backend/ptx/ptx.h"
#include "backend/spirv/spirv.h"
#include "nir/binary/envelope.h"
#include "pipe/disk_cache.h"
#include "spinir/nir/binary.h"
#include "spinir/nir/optimize.h"
#include "spinir/nir/reflect.h"
#include "spinir/nir/text.h"
#include "spinir/nir/validate.h"
#include "spirv/clspv_json.h"
#include "spirv/strip.h"
#include "support/files.h"
#include "vtn/libclc.h"

namespace spinir::test::fuzz {
namespace {

namespace fs = std::filesystem;

std::vector<uint32_t> words_of(std::string_view input) {
  std::vector<uint32_t> words(input.size() / sizeof(uint32_t));
  std::copy_n(input.data(), words.size() * sizeof(uint32_t), reinterpret_cast<char*>(words.data()));
  return words;
}

template <class Items>
std::string bytes_of(const Items& items) {
  return {reinterpret_cast<const char*>(items.data()), std::span(items).size_bytes()};
}

/// Whether `step` ran to its end. A refusal is fine, unless the product blames itself.
template <class Step>
bool succeeds(const Step& step) {
  try {
    step();
    return true;
  } catch (const Error& error) {
    if (error.code == ErrorCode::internal) throw;
    return false;
  }
}

vtn::Context& context() {
  static vtn::Context shared;
  return shared;
}

nir::ShaderPtr translate(std::span<const uint32_t> words, bool keeps_all) {
  return vtn::translate(context(), words,
                        {.extent = vtn::Extent::all_entry_points,
                         .open_spec_constants = keeps_all,
                         .keep_names = keeps_all,
                         .debug_info = keeps_all});
}

void check_optimizer(nir::Shader& shader) {
  nir::validate(shader);
  if (succeeds([&] { nir::optimize(shader); })) nir::validate(shader);
}

void run_back_ends(const nir::Shader& shader, bool optimize) {
  const nir::EntryPoint& entry = *shader.entry_points.back();
  const backend::Options options{.entry_point = entry.name, .stage = entry.stage, .optimize = optimize};
  succeeds([&] { to_json(nir::reflect(shader, entry)); });
  succeeds([&] { backend::spirv::generate(shader, {options}); });
  if (entry.stage != nir::Stage::compute && entry.stage != nir::Stage::kernel) return;
  succeeds([&] { backend::ptx::generate(shader, {options}); });
  succeeds([&] { const interp::Program program(*backend::prepared_copy(shader, options, shader.memory())); });
}

// Two bits of the generator's version choose the options.
bool read_spirv(std::string_view input) {
  static vtn::Libclc libclc(context());
  const std::vector<uint32_t> words = words_of(input);
  const uint32_t choices = words.size() > 2 ? words[2] : 0;
  nir::ShaderPtr shader;
  if (!succeeds([&] { shader = translate(words, (choices & 1) != 0); })) return false;
  nir::validate(*shader);
  if (!succeeds([&] { libclc.link(*shader); })) return true;
  run_back_ends(*shader, (choices & 2) != 0);
  check_optimizer(*shader);
  return true;
}

std::string module_with_reflection(std::span<const uint32_t> words) {
  return spv::clspv::read_reflection(words) ? bytes_of(words) : "";
}

bool read_reflection(std::string_view input) {
  const std::vector<uint32_t> words = words_of(input);
  std::vector<uint32_t> stripped;
  if (succeeds([&] { stripped = spv::strip_non_semantic(words); }) && stripped.size() > spv::kHeaderWords)
    require(spv::strip_non_semantic(stripped) == stripped, "stripping left something behind");
  return succeeds([&] {
    if (const auto reflection = spv::clspv::read_reflection(words)) to_json(*reflection);
  });
}

bool read_text(std::string_view input) {
  nir::ShaderPtr shader;
  if (!succeeds([&] { shader = nir::parse(input); })) return false;
  const std::string text = nir::print(*shader);
  require(nir::print(*nir::parse(text)) == text, "the text does not survive a round trip");
  check_optimizer(*shader);
  return true;
}

std::string binary_form(std::span<const uint32_t> words) {
  return bytes_of(nir::serialize(*translate(words, true))).substr(nir::kEnvelopeBytes);
}

// The input is sealed first, or the checksum would turn nearly all of it away.
bool read_binary(std::string_view input) {
  std::string bytes = std::string(nir::kEnvelopeBytes, '\0').append(input);
  nir::seal(std::as_writable_bytes(std::span(bytes)));
  const nir::ShaderPtr shader = nir::deserialize(std::as_bytes(std::span(bytes)));
  if (!shader) return false;
  nir::print(*shader);
  check_optimizer(*shader);
  return true;
}

/// A cache with one entry, whose file the input replaces.
class OneEntry {
 public:
  OneEntry() {
    require(mkdtemp(directory_.data()) != nullptr, "cannot make ", directory_);
    pipe::DiskCache(directory_).store(key_, std::as_bytes(std::span(kBlob)));
    path_ = list_files(directory_, ".spinir").at(0);
    intact = read_file(path_);
  }
  ~OneEntry() { fs::remove_all(directory_, ignored_); }

  bool is_hit(std::string_view contents) const {
    write_file(path_, contents);
    const auto blob = pipe::DiskCache(directory_).load(key_);
    require(!blob || bytes_of(*blob) == kBlob, "a damaged entry was a hit");
    return blob.has_value();
  }

  std::string intact;

 private:
  static constexpr std::string_view kBlob = "machine code";
  const pipe::CacheKey key_{"fuzz"};
  std::string directory_ = fs::temp_directory_path() / "spinir-XXXXXX";
  std::string path_;
  std::error_code ignored_;
};

const OneEntry& one_entry() {
  static const OneEntry kEntry;
  return kEntry;
}

constexpr Reader kReaders[] = {
    {"spirv", true, [](std::span<const uint32_t> words) { return bytes_of(words); }, read_spirv},
    {"reflection", true, module_with_reflection, read_reflection},
    {"text", false, [](std::span<const uint32_t> words) { return nir::print(*translate(words, true)); }, read_text},
    {"binary", false, binary_form, read_binary},
    {"cache", false, [](std::span<const uint32_t>) { return one_entry().intact; },
     [](std::string_view input) { return one_entry().is_hit(input); }},
};

}  // namespace

std::span<const Reader> readers() { return kReaders; }

}  // namespace spinir::test::fuzz
