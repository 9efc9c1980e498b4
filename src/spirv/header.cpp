#include "spirv/header.h"

#include <array>
#include <charconv>

#include "spirv/module.h"

namespace spinir::spv {
namespace {

std::string hex(uint32_t value) {
  std::array<char, 8> digits{};
  const std::string text(digits.data(), std::to_chars(digits.begin(), digits.end(), value, 16).ptr);
  return concat("0x", std::string(digits.size() - text.size(), '0'), text);
}

}  // namespace

std::span<const uint32_t> checked_words(std::span<const uint32_t> words, Arena& arena) {
  require(words.size() > kHeaderWords, "a module of ", words.size(), " words is too short to be SPIR-V");
  if (words.size() > kMaxModuleWords)
    fail(ErrorCode::limit, "a module of ", words.size(), " words is past the limit of ", kMaxModuleWords);
  if (words[0] == __builtin_bswap32(kMagic)) {
    const std::span<uint32_t> swapped = arena.copy(words);
    for (uint32_t& word : swapped) word = __builtin_bswap32(word);
    words = swapped;
  }
  if (words[0] != kMagic) fail(ErrorCode::invalid, "the magic number is ", hex(words[0]), ", not ", hex(kMagic));
  if (words[1] < 0x00010000 || words[1] > kLatestVersion || (words[1] & 0xff) != 0)
    fail(ErrorCode::unsupported, "the version is ", hex(words[1]), ", which is none of SPIR-V 1.0 to 1.6");
  if (words[3] > kMaxIdBound)
    fail(ErrorCode::limit, "an id bound of ", words[3], " is past the limit of ", kMaxIdBound);
  require(words[4] == 0, "the header's schema word is ", words[4], ", not 0");
  return words;
}

}  // namespace spinir::spv
