#include <algorithm>

#include "drivers/opencl/compiler/editor.h"
#include "drivers/opencl/compiler/process.h"

namespace spinir::clc {
namespace {

constexpr Tool kLinker{SPINIR_SPIRV_LINK, "SPINIR_SPIRV_LINK", "spirv-tools"};

/// The linker forgets OpLine when it renumbers its inputs. So each line's file travels in the upper half of its column.
class LineFiles {
 public:
  Binary hide(const Binary& input) {
    const Index index(input.words);
    Editor editor(index.module);
    for (const spv::Instruction op : index.module.instructions()) {
      if (!op.is<spv::Line>()) continue;
      const auto line = op.as<spv::Line>();
      const uint32_t number = numbers_.emplace(index.module.string(line.file()), numbers_.size()).first->second;
      if (number > UINT16_MAX) fail(ErrorCode::limit, "the program has too many source files");
      editor.words(op)[kColumn] = number << 16 | std::min<uint32_t>(line.column(), UINT16_MAX);
    }
    return editor.finish(Facts(index.module));
  }

  Binary restore(const Binary& linked) const {
    const Index index(linked.words);
    Editor editor(index.module);
    std::map<uint32_t, spv::Id> ids;
    for (const spv::Instruction op : index.module.instructions()) {
      if (op.is<spv::String>()) {
        const auto found = numbers_.find(index.module.string(op.result_id()));
        if (found != numbers_.end()) ids[found->second] = op.result_id();
      } else if (op.is<spv::Line>()) {
        const std::span<uint32_t> words = editor.words(op);
        words[kFile] = ids[words[kColumn] >> 16];
        words[kColumn] &= UINT16_MAX;
      }
    }
    return editor.finish(Facts(index.module));
  }

 private:
  static constexpr size_t kFile = 1;
  static constexpr size_t kColumn = 3;

  std::map<std::string, uint32_t, std::less<>> numbers_;
};

// The linker notices a second definition only where a third module imports the name.
void refuse_second_definitions(std::span<const Binary* const> inputs) {
  Facts::Names exported;
  for (const Binary* input : inputs) {
    const Index index(input->words);
    for (const spv::Instruction op : index.module.instructions()) {
      const spv::Annotation* linkage = index.module.find(op.result_id(), spv::Decoration::LinkageAttributes);
      if (!linkage) continue;
      spv::Operands operands = linkage->operands();
      const std::string_view name = operands.string();
      if (operands.next<spv::LinkageType>() == spv::LinkageType::Export)
        require(exported.emplace(name).second, "linking failed: ", name, " is defined more than once");
    }
  }
}

Binary run_linker(std::span<const Binary* const> inputs) {
  refuse_second_definitions(inputs);
  // Even an executable keeps its exports and imports: translation passes over what no kernel uses.
  std::vector<std::string> arguments{
      "--create-library", "--allow-partial-linkage", "--allow-pointer-mismatch", "--use-highest-version", "-o", "-"};
  LineFiles lines;
  std::vector<File> files;
  for (const Binary* input : inputs) {
    const Binary hidden = lines.hide(*input);
    files.emplace_back(std::string_view(reinterpret_cast<const char*>(hidden.words.data()), hidden.bytes().size()));
    arguments.push_back(files.back().path());
  }
  const File output;
  Process linker(kLinker, arguments, File(), output, files);
  const bool succeeded = linker.wait();
  const std::string linked = output.contents();
  require(succeeded && !linked.empty(), "linking failed\n", linker.messages());
  return lines.restore(Binary::read(std::as_bytes(std::span(linked))));
}

}  // namespace

Binary link(std::span<const Binary* const> inputs, const Options& options) {
  require(!inputs.empty(), "there is nothing to link");
  const Binary linked = inputs.size() == 1 ? *inputs[0] : run_linker(inputs);
  const Index index(linked.words);
  Facts facts(index.module);
  facts.type = options.create_library ? BinaryType::library : BinaryType::executable;
  // A freedom holds for the whole only if every part grants it. A library keeps those that it was made with.
  facts.flush_denormals = facts.unsafe_math = true;
  for (const Binary* input : inputs) {
    Facts part(Index(input->words).module);
    if (input->type != BinaryType::library) part.apply(options);
    facts.flush_denormals &= part.flush_denormals;
    facts.unsafe_math &= part.unsafe_math;
  }
  return Editor(index.module).finish(facts);
}

}  // namespace spinir::clc
