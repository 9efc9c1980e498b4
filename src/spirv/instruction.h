#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <span>
#include <string_view>

#include "spinir/util/error.h"
#include "spirv/grammar.h"

namespace spinir::spv {

static_assert(std::endian::native == std::endian::little, "word counts and literal strings are read in place");

struct OpcodeInfo {
  static constexpr int8_t kUnbounded = -1;

  bool allows_size(uint32_t words) const {
    return uint64_t{words} - min_words <= static_cast<uint32_t>(optional_words);
  }

  uint8_t min_words;  ///< 0 for an opcode that the grammar lacks.
  int8_t optional_words;
  uint8_t result_word;  ///< 0 if there is no result; 2 if a result type comes first.
  bool pointer_free;    ///< Whether no operand can be a pointer that the instruction uses.
};

extern const OpcodeInfo kOpcodeInfo[kOpcodeBound];

/// Reads operands one after another, and throws when they run out.
class Operands {
 public:
  Operands() = default;
  explicit Operands(std::span<const uint32_t> words) : words_(words) {}

  bool empty() const { return words_.empty(); }
  std::span<const uint32_t> rest() const { return words_; }

  template <class T = uint32_t>
  T next() {
    require(!empty(), "an operand is missing");
    const uint32_t word = words_.front();
    words_ = words_.subspan(1);
    return static_cast<T>(word);
  }

  /// A mask that may be left out.
  template <class T>
  T next_or_none() {
    return empty() ? T{} : next<T>();
  }

  /// A literal number of one or two words.
  uint64_t number(unsigned bits) {
    const uint64_t low = next();
    return bits > 32 ? low | uint64_t{next()} << 32 : low;
  }

  std::string_view string();

 private:
  std::span<const uint32_t> words_;
};

/// An instruction of a Module, which has checked its opcode and word count against the grammar.
struct Instruction {
  Op opcode() const { return static_cast<Op>(data[0] & 0xffff); }
  /// A walk waits on this for each step, and loading the half is quicker than shifting the whole.
  uint32_t size() const {
    uint16_t high;
    std::memcpy(&high, reinterpret_cast<const char*>(data) + sizeof(high), sizeof(high));
    return high;
  }
  const OpcodeInfo& info() const { return kOpcodeInfo[data[0] & 0xffff]; }
  std::span<const uint32_t> words() const { return {data, size()}; }
  Operands operands_from(uint32_t at) const { return Operands(words().subspan(at < size() ? at : size())); }
  /// Zero if there is none.
  Id result_id() const { return info().result_word != 0 ? data[info().result_word] : 0; }
  Id result_type_id() const { return info().result_word == 2 ? data[1] : 0; }
  Instruction next() const { return {data + size()}; }
  explicit operator bool() const { return data != nullptr; }

  template <class View>
  bool is() const {
    return opcode() == View::kOpcode;
  }
  /// The opcode must be the view's, or have the same operands.
  template <class View>
  View as() const {
    View view;
    view.data = data;
    return view;
  }

  const uint32_t* data = nullptr;

 protected:
  uint32_t word(uint32_t at) const { return data[at]; }
};

/// The instructions from one up to another.
struct Instructions {
  struct Iterator {
    Instruction operator*() const { return at; }
    void operator++() { at = at.next(); }
    bool operator==(const Iterator& other) const { return at.data == other.at.data; }
    Instruction at;
  };

  Iterator begin() const { return {first}; }
  Iterator end() const { return {stop}; }

  Instruction first;
  Instruction stop;
};

}  // namespace spinir::spv
