#include "drivers/opencl/compiler/editor.h"

#include <algorithm>
#include <cstring>

namespace spinir::clc {
namespace {

constexpr std::string_view kPrefix = "spinir.";
constexpr std::array<std::string_view, 3> kTypes = {"spinir.compiled_object", "spinir.library", "spinir.executable"};
constexpr std::pair<std::string_view, bool Facts::*> kFlags[] = {
    {"spinir.flush_denormals", &Facts::flush_denormals},
    {"spinir.unsafe_math", &Facts::unsafe_math},
    {"spinir.correctly_rounded", &Facts::correctly_rounded},
    {"spinir.no_optimization", &Facts::no_optimization},
};
constexpr std::string_view kFromSource = "spinir.from_source.";
constexpr std::string_view kUniform = "spinir.uniform_work_groups.";

std::string_view fact_of(spv::Instruction instruction) {
  const std::string_view text = instruction.is<spv::SourceExtension>() ? instruction.operands_from(1).string() : "";
  return text.starts_with(kPrefix) ? text : "";
}

void append_text(std::vector<uint32_t>& words, spv::Op opcode, std::string_view text) {
  const size_t size = 2 + text.size() / sizeof(uint32_t);
  if (size > UINT16_MAX) fail(ErrorCode::limit, "a kernel's name is too long");
  const size_t start = words.size();
  words.resize(start + size);
  words[start] = size << 16 | static_cast<uint32_t>(opcode);
  std::memcpy(&words[start + 1], text.data(), text.size());
}

void append_facts(std::vector<uint32_t>& words, const Facts& facts) {
  const auto add = [&](std::string_view text) { append_text(words, spv::Op::SourceExtension, text); };
  add(kTypes[static_cast<size_t>(facts.type)]);
  for (const auto& [name, flag] : kFlags) {
    if (facts.*flag) add(name);
  }
  for (const std::string& kernel : facts.from_source) add(concat(kFromSource, kernel));
  for (const std::string& kernel : facts.uniform) add(concat(kUniform, kernel));
}

// Section 2.4 of the SPIR-V specification.
bool precedes_debug_section(spv::Op opcode) {
  using enum spv::Op;
  constexpr std::array kFirst = {Capability, Extension,     ExtInstImport,  MemoryModel,
                                 EntryPoint, ExecutionMode, ExecutionModeId};
  return std::ranges::find(kFirst, opcode) != kFirst.end();
}

}  // namespace

Facts::Facts(const spv::Module& module) {
  for (const spv::Instruction instruction : module.declarations()) {
    const std::string_view fact = fact_of(instruction);
    if (fact.empty()) continue;
    if (const auto* found = std::ranges::find(kTypes, fact); found != kTypes.end())
      type = static_cast<BinaryType>(found - kTypes.begin());
    for (const auto& [name, flag] : kFlags) this->*flag |= fact == name;
    if (fact.starts_with(kFromSource)) from_source.emplace(fact.substr(kFromSource.size()));
    if (fact.starts_with(kUniform)) uniform.emplace(fact.substr(kUniform.size()));
  }
}

void Facts::apply(const Options& options) {
  flush_denormals |= options.denorms_are_zero;
  unsafe_math |= options.unsafe_math;
  correctly_rounded |= options.correctly_rounded;
  no_optimization |= !options.optimize;
}

Editor::Editor(const spv::Module& module)
    : module_(module), words_(module.words().begin(), module.words().end()), removed_(words_.size()) {}

std::span<uint32_t> Editor::words(spv::Instruction instruction) {
  return std::span(words_).subspan(module_.offset_of(instruction), instruction.size());
}

Binary Editor::finish(const Facts& facts) {
  std::vector<uint32_t> result(words_.begin(), words_.begin() + spv::kHeaderWords);
  bool has_facts = false;
  for (const spv::Instruction instruction : module_.instructions()) {
    if (!instruction.is<spv::OpCapability>()) {
      for (const std::string& name : std::exchange(extensions_, {})) append_text(result, spv::Op::Extension, name);
    }
    if (!precedes_debug_section(instruction.opcode()) && !std::exchange(has_facts, true)) append_facts(result, facts);
    if (removed_[module_.offset_of(instruction)] || !fact_of(instruction).empty()) continue;
    const std::span<const uint32_t> copy = words(instruction);
    result.insert(result.end(), copy.begin(), copy.end());
  }
  if (!has_facts) append_facts(result, facts);
  return {std::move(result), facts.type};
}

}  // namespace spinir::clc
