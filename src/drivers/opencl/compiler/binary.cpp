// Modules that the application gives us.

#include <cstring>

#include "drivers/opencl/compiler/editor.h"

namespace spinir::clc {
namespace {

/// Calls `visit(id, size, instruction)` for each specialisation constant that has an id.
template <class Visit>
void for_each_spec_constant(const spv::Module& module, Visit visit) {
  for (const spv::Instruction op : module.declarations()) {
    if (!op.is<spv::SpecConstant>() && !op.is<spv::SpecConstantTrue>() && !op.is<spv::SpecConstantFalse>()) continue;
    const spv::Annotation* id = module.find(op.result_id(), spv::Decoration::SpecId);
    if (!id) continue;
    const spv::Instruction type = module.definition(op.result_type_id());
    const bool is_number = type.is<spv::TypeInt>() || type.is<spv::TypeFloat>();
    visit(id->value(), is_number ? size_t{type.operands_from(2).next()} / 8 : 1, op);
  }
}

void set_default(Editor& editor, spv::Instruction constant, uint64_t value) {
  const std::span<uint32_t> words = editor.words(constant);
  if (!constant.is<spv::SpecConstant>()) {
    const spv::Op opcode = value != 0 ? spv::Op::SpecConstantTrue : spv::Op::SpecConstantFalse;
    words[0] = words.size() << 16 | static_cast<uint32_t>(opcode);
    return;
  }
  for (uint32_t& word : words.subspan(3)) word = static_cast<uint32_t>(std::exchange(value, value >> 32));
}

}  // namespace

Binary Binary::read(std::span<const std::byte> bytes) {
  require(!bytes.empty() && bytes.size() % sizeof(uint32_t) == 0, "a SPIR-V module cannot have ", bytes.size(),
          " bytes");
  std::vector<uint32_t> words(bytes.size() / sizeof(uint32_t));
  std::memcpy(words.data(), bytes.data(), bytes.size());
  const Index index(words);
  const spv::Module& module = index.module;
  if (!spv::clspv::read_reflection(module.words())) {
    require(module.memory_model.memory_model() == spv::MemoryModel::OpenCL,
            "the module's memory model is not OpenCL, and it has no clspv reflection");
    require(module.memory_model.addressing_model() == spv::AddressingModel::Physical64,
            "the module's addressing model is not Physical64");
  }
  return {{module.words().begin(), module.words().end()}, Facts(module).type};
}

std::map<uint32_t, size_t> spec_constant_sizes(const Binary& binary) {
  std::map<uint32_t, size_t> sizes;
  for_each_spec_constant(Index(binary.words).module,
                         [&](uint32_t id, size_t size, spv::Instruction) { sizes[id] = size; });
  return sizes;
}

Binary compile_il(const Binary& il, const SpecValues& values, const Options& options) {
  const Index index(il.words);
  Editor editor(index.module);
  for_each_spec_constant(index.module, [&](uint32_t id, size_t, spv::Instruction constant) {
    if (const auto found = values.find(id); found != values.end()) set_default(editor, constant, found->second);
  });
  Facts facts(index.module);
  facts.type = BinaryType::compiled_object;
  facts.apply(options);
  if (options.uniform_work_groups) {
    for (const spv::EntryPointInfo& kernel : index.module.entry_points) facts.uniform.emplace(kernel.name);
  }
  return editor.finish(facts);
}

}  // namespace spinir::clc
