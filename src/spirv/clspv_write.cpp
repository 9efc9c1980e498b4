#include <algorithm>
#include <map>

#include "spirv/clspv_check.h"
#include "spirv/clspv_table.h"
#include "spirv/splice.h"
#include "util/hex.h"

namespace spinir::spv::clspv {
namespace {

using Words = std::vector<uint32_t>;

/// The first whose Kernel has an argument count.
constexpr uint32_t kLowestVersion = 5;
constexpr std::string_view kExtension = "SPV_KHR_non_semantic_info";

/// Makes what each section of the module gains.
class Writer {
 public:
  explicit Writer(const Module& module) : module_(module), bound_(module.words()[3]), import_(bound_++) {
    for (const Instruction instruction : module.declarations()) survey(instruction);
    for (const EntryPointInfo& entry : module.entry_points) {
      if (entry.model == ExecutionModel::GLCompute) functions_[entry.name] = entry.function;
    }
    if (void_ == 0) emit(declarations_, Op::TypeVoid, {void_ = bound_++});
    if (uint_ == 0) emit(declarations_, Op::TypeInt, {uint_ = bound_++, 32, 0});
  }

  void write(const Kernel& kernel) {
    const auto function = functions_.find(kernel.name);
    require(function != functions_.end(), "no GLCompute entry point is called '", kernel.name, "'");
    // The elements of a braced list are evaluated in order.
    const Id id = instruction(Kind::kernel, {function->second, string(kernel.name), number(kernel.num_arguments),
                                             number(kernel.flags), string(kernel.attributes)});
    for (const Record& record : kernel.records) write(record, id);
  }

  void write(const Record& record, Id kernel) {
    check_record(record);
    const Layout& layout = layout_of(record.kind);
    require(layout.has(Form::kernel) == (kernel != 0), record.kind, kernel != 0 ? " belongs to no" : " needs a",
            " kernel");
    Words operands;
    for (const Operand& operand : layout.operands) add_operand(operands, operand, record, kernel);
    instruction(record.kind, operands);
  }

  Words finish() const {
    Words header;
    if (!has_extension_ && module_.version() < 0x00010600) emit(header, Op::Extension, {}, kExtension);
    Words import;
    emit(import, Op::ExtInstImport, {import_}, concat(kImportPrefix, version_));

    const std::span<const uint32_t> old = module_.words();
    Words words;
    const uint32_t* copied = old.data();
    const auto splice = [&](Instruction before, const Words& added) {
      words.insert(words.end(), copied, std::max(copied, before.data));
      words.insert(words.end(), added.begin(), added.end());
      copied = std::max(copied, before.data);
    };
    splice(after_extensions_, header);
    splice(module_.memory_model, import);
    splice(start_of_debug_section(module_), strings_);
    splice(module_.declarations().stop, declarations_);
    splice(module_.instructions().stop, instructions_);
    words[3] = bound_;
    return words;
  }

 private:
  void survey(Instruction instruction) {
    if (instruction.is<OpCapability>() || instruction.is<Extension>()) after_extensions_ = instruction.next();
    if (instruction.is<Extension>() && instruction.as<Extension>().name() == kExtension) has_extension_ = true;
    if (instruction.is<TypeVoid>()) void_ = instruction.result_id();
    if (instruction.is<TypeInt>() && instruction.as<TypeInt>().width() == 32 &&
        instruction.as<TypeInt>().signedness() == 0)
      uint_ = instruction.result_id();
    if (instruction.is<Constant>() && instruction.result_type_id() == uint_)
      numbers_.emplace(instruction.as<Constant>().value().next(), instruction.result_id());
  }

  Id number(uint32_t value) {
    Id& id = numbers_[value];
    if (id == 0) emit(declarations_, Op::Constant, {uint_, id = bound_++, value});
    return id;
  }

  Id string(const std::string& text) {
    Id& id = texts_[text];
    if (id == 0) emit(strings_, Op::String, {id = bound_++}, text);
    return id;
  }

  Id instruction(Kind kind, Words operands) {
    version_ = std::max(version_, layout_of(kind).version);
    const Id id = bound_++;
    operands.insert(operands.begin(), {void_, id, import_, static_cast<uint32_t>(kind)});
    emit(instructions_, Op::ExtInst, operands);
    return id;
  }

  Id write(const ArgumentInfo& info) {
    Words operands{string(info.name)};
    if (!info.type_name) return instruction(Kind::argument_info, operands);
    operands.push_back(string(*info.type_name));
    for (const auto& qualifier : {info.address_qualifier, info.access_qualifier, info.type_qualifier}) {
      if (!qualifier) break;
      operands.push_back(number(*qualifier));
    }
    return instruction(Kind::argument_info, operands);
  }

  void add_operand(Words& operands, const Operand& operand, const Record& record, Id kernel) {
    switch (operand.form) {
      case Form::none: break;
      case Form::number: operands.push_back(number(record.*operand.member)); break;
      case Form::variable: operands.push_back(module_.definition(record.*operand.member).result_id()); break;
      case Form::text: operands.push_back(string(record.text)); break;
      case Form::data: operands.push_back(string(to_hex(record.data))); break;
      case Form::kernel: operands.push_back(kernel); break;
      case Form::numbers:
        for (const uint32_t size : record.argument_sizes) operands.push_back(number(size));
        break;
      case Form::info:
        if (record.info) operands.push_back(write(*record.info));
        break;
    }
  }

  const Module& module_;
  uint32_t bound_;
  Id import_;
  Id void_ = 0;
  Id uint_ = 0;
  uint32_t version_ = kLowestVersion;
  bool has_extension_ = false;
  Instruction after_extensions_ = module_.instructions().first;
  std::map<std::string_view, Id> functions_;
  std::map<uint32_t, Id> numbers_;
  std::map<std::string, Id> texts_;
  Words strings_;
  Words declarations_;
  Words instructions_;
};

}  // namespace

void append_reflection(std::vector<uint32_t>& words, const Reflection& reflection) {
  Arena arena(std::pmr::new_delete_resource());
  const Module module(words, arena);
  Writer writer(module);
  for (const Kernel& kernel : reflection.kernels) writer.write(kernel);
  for (const Record& record : reflection.records) writer.write(record, 0);
  words = writer.finish();
}

}  // namespace spinir::spv::clspv
