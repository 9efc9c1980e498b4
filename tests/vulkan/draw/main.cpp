// Draws with vertex and fragment shaders before and after recompiling, on lavapipe. Each line of standard input has a
// file, a stage and an entry point, parted by tabs, and gets a line with its outcome.

#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <iostream>

#include "backend/spirv/spirv.h"
#include "draw.h"
#include "lavapipe.h"
#include "support/files.h"
#include "vtn/vtn.h"

namespace spinir::test {
namespace {

constexpr unsigned kSecondsForADraw = 120;

/// Integers must be equal, unless they look like the bits of ordinary floats.
bool is_close(uint32_t a, uint32_t b, bool are_floats) {
  const auto x = std::bit_cast<float>(a);
  const auto y = std::bit_cast<float>(b);
  if (a == b || (are_floats && std::isnan(x) && std::isnan(y))) return true;
  const float size = std::min(std::abs(x), std::abs(y));
  return (are_floats || (size > 1e-6 && size < 1e6)) && std::abs(x - y) <= 1e-4 * (1 + size);
}

/// lavapipe turns an undefined float into a NaN, so with `has_undef` a NaN of the original's allows any value.
std::string compare(const std::vector<Picture>& original, const std::vector<Picture>& ours, bool has_undef) {
  bool is_blank = true;
  for (size_t i = 0; i < original.size(); ++i) {
    for (size_t at = 0; at < original[i].words.size(); ++at) {
      const uint32_t a = original[i].words[at];
      const uint32_t b = ours[i].words[at];
      is_blank &= a == 0;
      if (is_close(a, b, original[i].has_floats) || (has_undef && std::isnan(std::bit_cast<float>(a)))) continue;
      const auto text = [&](uint32_t word) {
        return original[i].has_floats ? std::to_string(std::bit_cast<float>(word)) : std::to_string(word);
      };
      return concat("different: word ", at, " of attachment ", i, " is ", text(b), ", not ", text(a));
    }
  }
  return is_blank ? "blank" : "same";
}

bool uses_undef(const Words& words) {
  Arena arena(std::pmr::new_delete_resource());
  const spv::Module module(words, arena);
  for (const spv::Instruction op : module.instructions()) {
    if (op.opcode() == spv::Op::Undef) return true;
  }
  return false;
}

/// A fourth field names a file that takes the place of the recompiled module.
std::string judge(const pipe::vulkan::Context& device, const std::vector<std::string>& fields) {
  const Words words = read_words(fields.at(0));
  backend::spirv::Options options{{}, backend::spirv::Target::of_module(words)};
  options.target.exhaustive = true;
  const spv::CapabilitySet capabilities = options.target.for_translation();
  vtn::Context context;
  const nir::Stage stage = fields.at(1) == "vs" ? nir::Stage::vertex : nir::Stage::fragment;
  nir::ShaderPtr shader;
  std::optional<nir::Reflection> reflection;
  std::vector<Picture> original;
  const backend::Refusal refusal = backend::refusal_of([&] {
    for (const spv::Capability capability : spv::all_capabilities()) {
      const auto number = static_cast<uint32_t>(capability);
      require(!options.target.lists_capability(number) || device.target.lists_capability(number), "the device lacks ",
              capability);
    }
    shader =
        vtn::translate(context, words, {.capabilities = &capabilities, .entry_point = fields.at(2), .stage = stage});
    reflection.emplace(nir::reflect(*shader, shader->entry_point()));
    original = draw(device, words, *reflection);
  });
  if (refusal || !reflection) return "unfed: " + refusal->message;
  // Whoever sees this process die learns which module was to blame.
  std::cout << "drawn" << std::endl;
  const Words ours = fields.size() > 3 ? read_words(fields[3]) : backend::spirv::generate(*shader, options);
  return compare(original, draw(device, ours, *reflection), uses_undef(words));
}

}  // namespace
}  // namespace spinir::test

int main() {
  using namespace spinir;
  const auto lavapipe = test::find_lavapipe();
  if (!lavapipe) return test::kNoLavapipe;
  const pipe::vulkan::Context device(lavapipe);
  for (std::string line; std::getline(std::cin, line);) {
    std::vector<std::string> fields(1);
    for (const char letter : line) {
      if (letter == '\t') {
        fields.emplace_back();
      } else {
        fields.back() += letter;
      }
    }
    alarm(test::kSecondsForADraw);
    std::string outcome;
    if (const backend::Refusal failure = backend::refusal_of([&] { outcome = test::judge(device, fields); }))
      outcome = "failed: " + failure->message;
    std::cout << outcome << std::endl;
  }
}
