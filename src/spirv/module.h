#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "spinir/util/arena.h"
#include "spirv/capabilities.h"
#include "spirv/views.h"

namespace spinir::spv {

constexpr uint32_t kMagic = 0x07230203;
constexpr uint32_t kHeaderWords = 5;
constexpr uint32_t kLatestVersion = 0x00010600;
constexpr size_t kMaxModuleWords = size_t{1} << 26;
constexpr uint32_t kMaxIdBound = 1U << 22;

/// The tool that wrote a module, as the registry numbers it, and that tool's own version.
struct Generator {
  uint16_t id;
  uint16_t version;
};

/// One decoration of an id or of a struct's member, whichever instruction or group brought it.
struct Annotation {
  static constexpr uint32_t kWhole = UINT32_MAX;
  /// Stands for OpName and OpMemberName.
  static constexpr auto kName = static_cast<Decoration>(UINT32_MAX);

  Operands operands() const { return instruction.operands_from(first_operand); }
  /// The first operand.
  uint32_t value() const { return operands().next(); }

  const Annotation* next;
  Instruction instruction;
  Decoration kind;
  uint32_t member;
  uint32_t first_operand;
};

/// Runs from the last in the module to the first, so that the first wins where each overwrites the one before.
struct Annotations {
  struct Iterator {
    const Annotation& operator*() const { return *at; }
    void operator++() { at = at->next; }
    bool operator==(const Iterator&) const = default;
    const Annotation* at;
  };

  Iterator begin() const { return {first}; }
  static Iterator end() { return {nullptr}; }
  bool empty() const { return !first; }

  const Annotation* first;
};

struct EntryPointInfo {
  Instruction instruction;
  ExecutionModel model;
  Id function;
  std::string_view name;
  std::span<const Id> interface;
};

/// An index over a module's words, made in one scan. It checks the header, every opcode and word count, and that ids
/// are defined once; what the instructions mean is left to whoever asks for them. Errors carry their word offset.
class Module {
 public:
  /// The words may be in either byte order. They and the arena must outlive the module.
  Module(std::span<const uint32_t> words, Arena& arena, bool keep_names = false);

  /// In the host's byte order.
  std::span<const uint32_t> words() const { return words_; }
  uint32_t version() const { return words_[1]; }
  Generator generator() const { return {static_cast<uint16_t>(words_[2] >> 16), static_cast<uint16_t>(words_[2])}; }
  /// Above every id that is defined.
  uint32_t bound() const { return definitions_.size(); }
  uint32_t offset_of(Instruction instruction) const { return instruction.data - words_.data(); }

  Instructions instructions() const { return {{words_.data() + kHeaderWords}, {words_.data() + words_.size()}}; }
  /// All that stands before the first function.
  Instructions declarations() const { return {instructions().first, first_function_}; }

  /// Throws if nothing defines the id.
  Instruction definition(Id id) const {
    if (id >= bound() || definitions_[id] == 0) [[unlikely]]
      fail(ErrorCode::invalid, "%", id, " is not defined");
    return {words_.data() + definitions_[id]};
  }

  Annotations annotations(Id id) const { return {id < bound() ? annotations_[id] : nullptr}; }
  /// Whether the instruction has a result with any.
  bool is_annotated(Instruction instruction) const {
    const uint32_t word = instruction.info().result_word;
    return word != 0 && annotations_[instruction.data[word]] != nullptr;
  }
  /// The first such decoration of the id itself, or null.
  const Annotation* find(Id id, Decoration kind) const {
    const Annotation* first = nullptr;
    for (const Annotation& annotation : annotations(id)) {
      if (annotation.kind == kind && annotation.member == Annotation::kWhole) first = &annotation;
    }
    return first;
  }
  /// Empty if there is none, or if names were not kept.
  std::string_view name(Id id) const {
    const Annotation* annotation = keep_names_ ? find(id, Annotation::kName) : nullptr;
    return annotation ? annotation->operands().string() : std::string_view();
  }
  /// The text of an OpString.
  std::string_view string(Id id) const;

  Vector<OpCapability> capabilities;
  CapabilitySet declared;  ///< The same as a set, without what they imply.
  Vector<EntryPointInfo> entry_points;
  Vector<OpExecutionMode> execution_modes;  ///< OpExecutionModeId too.
  Vector<Function> functions;
  OpMemoryModel memory_model;
  SourceLanguage source_language = SourceLanguage::Unknown;
  Vector<Id> workgroup_sizes;  ///< The constants and variables with the WorkgroupSize built-in.

 private:
  void read_header();
  uint32_t find_bound(Instruction& at) const;
  void scan(Instruction& at);
  void index(Instruction instruction);
  void decorate(Instruction instruction, uint32_t member, uint32_t kind_word);
  void annotate(Id target, const Annotation& annotation);
  void apply_group(Id group, Id target, uint32_t member);

  std::span<const uint32_t> words_;
  std::span<uint32_t> definitions_;  ///< The offset of each id's instruction.
  std::span<const Annotation*> annotations_;
  Instruction first_function_;
  Arena& arena_;
  bool keep_names_;
};

}  // namespace spinir::spv
