#include <algorithm>
#include <charconv>
#include <unordered_map>
#include <unordered_set>

#include "spirv/clspv_check.h"
#include "spirv/clspv_table.h"
#include "spirv/module.h"

namespace spinir::spv::clspv {
namespace {

/// Each use copies a string or a decoration group, so a small module could otherwise ask for much memory.
constexpr size_t kMaxBytesPerWord = 256;

bool is_reflection(std::string_view import) {
  return import.starts_with(kImportPrefix.substr(0, kImportPrefix.size() - 1));
}

/// Spares most modules an index. If the words are damaged, the index has the better message.
bool may_have_reflection(std::span<const uint32_t> words) {
  if (words.size() <= kHeaderWords || words[0] != kMagic) return true;
  for (words = words.subspan(kHeaderWords); !words.empty();) {
    const Instruction at{words.data()};
    if (at.size() == 0 || at.size() > words.size()) return true;
    if (at.is<TypeVoid>()) break;
    if (at.is<ExtInstImport>() && at.size() > 2 &&
        is_reflection({reinterpret_cast<const char*>(&words[2]), (at.size() - 2) * sizeof(uint32_t)}))
      return true;
    words = words.subspan(at.size());
  }
  return false;
}

void check_version(std::string_view import) {
  const std::string_view digits = import.substr(std::min(import.size(), kImportPrefix.size()));
  uint32_t version = 0;
  const char* end = std::from_chars(digits.data(), digits.data() + digits.size(), version).ptr;
  require(import.starts_with(kImportPrefix) && version != 0 && end == digits.data() + digits.size(), "the import '",
          import, "' has no version");
  // The version says nothing of the instructions: clspv imports 5 and uses those of 7.
  if (version > kLatestVersion) fail(ErrorCode::unsupported, import, " is newer than version ", kLatestVersion);
}

std::vector<std::byte> from_hex(std::string_view text) {
  require(text.size() % 2 == 0, "data has an odd number of hexadecimal digits");
  std::vector<std::byte> data(text.size() / 2);
  for (size_t i = 0; i < data.size(); ++i) {
    const char* digits = text.data() + 2 * i;
    uint8_t byte = 0;
    require(std::from_chars(digits, digits + 2, byte, 16).ptr == digits + 2, "byte ", i, " of data is not hexadecimal");
    data[i] = std::byte{byte};
  }
  return data;
}

class Reader {
 public:
  explicit Reader(const Module& module) : module_(module), text_left_(module.words().size() * kMaxBytesPerWord) {}

  std::optional<Reflection> read() {
    try {
      for (const Instruction instruction : module_.instructions()) take(at_ = instruction);
      if (imports_.empty()) return std::nullopt;
      return finish();
    } catch (Error& error) {
      error.word_offset = module_.offset_of(at_);
      error.message = concat("clspv reflection: ", error.message);
      throw;
    }
  }

 private:
  struct Placed {
    Instruction at;
    Record record;
  };

  struct Declared {
    Kernel kernel;
    const EntryPointInfo* entry = nullptr;
    bool has_count = false;
    std::vector<Placed> records{};
  };

  void take(Instruction instruction) {
    if (instruction.is<ExtInstImport>()) {
      const std::string_view name = instruction.as<ExtInstImport>().name();
      if (!is_reflection(name)) return;
      check_version(name);
      if (imports_.empty()) index_entry_points();
      imports_.insert(instruction.result_id());
    } else if (instruction.is<ExtInst>() && imports_.contains(instruction.as<ExtInst>().set())) {
      take_reflection(instruction.as<ExtInst>());
    }
  }

  void index_entry_points() {
    for (const EntryPointInfo& entry : module_.entry_points) {
      if (entry.model == ExecutionModel::GLCompute) entries_[entry.name] = &entry;
    }
  }

  void take_reflection(ExtInst instruction) {
    const uint32_t which = instruction.instruction();
    if (which == 0 || which > kNumKinds) fail(ErrorCode::unsupported, "unknown instruction ", which);
    const auto kind = static_cast<Kind>(which);
    require(earlier(instruction.result_type_id()).is<TypeVoid>(), "the result type of ", kind, " is not void");
    Operands operands(instruction.operands());
    if (kind == Kind::kernel) {
      read_kernel(operands);
    } else if (kind == Kind::argument_info) {
      infos_[instruction.result_id()] = read_info(operands);
    } else {
      read_record(kind, operands);
    }
    require(operands.empty(), kind, " has too many operands");
  }

  Instruction earlier(Id id) const {
    const Instruction definition = module_.definition(id);
    require(definition.data < at_.data, "%", id, " is used before it is defined");
    return definition;
  }

  uint32_t number(Operands& operands) const {
    const Id id = operands.next();
    const Instruction constant = earlier(id);
    const Instruction type = constant.is<Constant>() ? module_.definition(constant.result_type_id()) : constant;
    require(constant.is<Constant>() && type.is<TypeInt>() && type.as<TypeInt>().width() == 32 &&
                type.as<TypeInt>().signedness() == 0,
            "%", id, " is not a 32-bit unsigned OpConstant");
    return constant.as<Constant>().value().next();
  }

  void spend(size_t bytes) {
    if (bytes > text_left_)
      fail(ErrorCode::limit, "its strings add up to more than ", kMaxBytesPerWord,
           " bytes for each word of the module");
    text_left_ -= bytes;
  }

  std::string text(Operands& operands) {
    const std::string_view string = module_.string(earlier(operands.next()).result_id());
    spend(string.size());
    return std::string(string);
  }

  void read_kernel(Operands& operands) {
    const Id function = earlier(operands.next()).result_id();
    Declared declared{{.name = text(operands)}};
    Kernel& kernel = declared.kernel;
    const auto entry = entries_.find(kernel.name);
    require(entry != entries_.end(), "no GLCompute entry point is called '", kernel.name, "'");
    require(entry->second != nullptr, "the kernel '", kernel.name, "' is declared twice");
    require(entry->second->function == function, "%", function, " is not the entry point '", kernel.name, "'");
    declared.entry = std::exchange(entry->second, nullptr);
    declared.has_count = !operands.empty();
    if (!operands.empty()) kernel.num_arguments = number(operands);
    if (!operands.empty()) kernel.flags = number(operands);
    if (!operands.empty()) kernel.attributes = text(operands);
    if (kernel.num_arguments > kMaxArguments)
      fail(ErrorCode::limit, kernel.num_arguments, " arguments are past the limit of ", kMaxArguments);
    kernel_indices_[at_.result_id()] = kernels_.size();
    kernels_.push_back(std::move(declared));
  }

  ArgumentInfo read_info(Operands& operands) {
    ArgumentInfo info{text(operands)};
    if (!operands.empty()) info.type_name = text(operands);
    for (auto* qualifier : {&info.address_qualifier, &info.access_qualifier, &info.type_qualifier}) {
      if (!operands.empty()) *qualifier = number(operands);
    }
    return info;
  }

  template <class Value>
  Value& referent(std::unordered_map<Id, Value>& known, Id id, Kind kind) const {
    const auto found = known.find(earlier(id).result_id());
    require(found != known.end(), "%", id, " is no ", kind, " instruction");
    return found->second;
  }

  Id variable(Operands& operands) const {
    const Instruction found = earlier(operands.next());
    require((found.is<Variable>() || found.is<UntypedVariableKHR>()) &&
                found.as<Variable>().storage_class() == StorageClass::Workgroup,
            "%", found.result_id(), " is not a Workgroup variable");
    return found.result_id();
  }

  void read_operand(const Operand& operand, Operands& operands, Record& record) {
    switch (operand.form) {
      case Form::number: record.*operand.member = number(operands); break;
      case Form::variable: record.*operand.member = variable(operands); break;
      case Form::text: record.text = text(operands); break;
      case Form::data: record.data = from_hex(text(operands)); break;
      case Form::numbers:
        while (!operands.empty()) record.argument_sizes.push_back(number(operands));
        break;
      case Form::info:
        if (operands.empty()) break;
        record.info = referent(infos_, operands.next(), Kind::argument_info);
        spend(record.info->name.size() + record.info->type_name.value_or("").size());
        break;
      default: break;
    }
  }

  void read_record(Kind kind, Operands& operands) {
    const Layout& layout = layout_of(kind);
    Declared* owner =
        layout.has(Form::kernel) ? &kernels_[referent(kernel_indices_, operands.next(), Kind::kernel)] : nullptr;
    Record record{kind};
    for (const Operand& operand : layout.operands) read_operand(operand, operands, record);
    check_record(record);
    if (owner && layout.has(&Record::ordinal)) {
      uint32_t& count = owner->kernel.num_arguments;
      require(record.ordinal < count || !owner->has_count, kind, " names argument ", record.ordinal, " of ", count);
      count = std::max(count, record.ordinal + 1);
    }
    (owner ? owner->records : records_).push_back({at_, std::move(record)});
  }

  std::vector<Record> distinct(const std::vector<Placed>& records, Claims& claims) {
    std::vector<Record> kept;
    for (const auto& [at, record] : records) {
      at_ = at;
      if (claims.add(record)) kept.push_back(record);
    }
    return kept;
  }

  void check_relocations(const Reflection& reflection) {
    const auto is_storage = [](const Record& record) {
      return record.kind == Kind::program_scope_variables_storage_buffer ||
             record.kind == Kind::program_scope_variable_pointer_push_constant;
    };
    const bool has_one = std::ranges::count_if(reflection.records, is_storage) == 1;
    const size_t size = has_one ? std::ranges::find_if(reflection.records, is_storage)->data.size() : 0;
    for (const auto& [at, record] : records_) {
      if (record.kind != Kind::program_scope_variable_pointer_relocation) continue;
      at_ = at;
      require(has_one, "a relocation needs exactly one buffer of program-scope variables");
      require(record.object_offset <= size && uint64_t{record.offset} + record.size <= size,
              "a relocation is outside the ", size, " bytes of program-scope variables");
    }
  }

  Reflection finish() {
    Claims shared;
    Reflection reflection{.records = distinct(records_, shared)};
    check_relocations(reflection);
    std::unordered_map<Id, uint32_t> sizes;
    uint64_t total = 0;
    for (const Record& record : reflection.records) {
      if (record.kind == Kind::workgroup_variable_size) total += sizes[record.variable] = record.size;
    }
    for (Declared& declared : kernels_) {
      Claims own(&shared);
      Kernel& kernel = reflection.kernels.emplace_back(std::move(declared.kernel));
      kernel.records = distinct(declared.records, own);
      // Only from SPIR-V 1.4 does the interface list Workgroup variables.
      if (module_.version() < 0x00010400) kernel.local_memory = total;
      for (const Id id : declared.entry->interface) kernel.local_memory += sizes.contains(id) ? sizes[id] : 0;
    }
    return reflection;
  }

  const Module& module_;
  Instruction at_;
  size_t text_left_;
  std::unordered_set<Id> imports_;
  std::unordered_map<std::string_view, const EntryPointInfo*> entries_;  ///< Null once a kernel has taken it.
  std::unordered_map<Id, size_t> kernel_indices_;
  std::unordered_map<Id, ArgumentInfo> infos_;
  std::vector<Declared> kernels_;
  std::vector<Placed> records_;
};

}  // namespace

std::optional<Reflection> read_reflection(std::span<const uint32_t> words) {
  if (!may_have_reflection(words)) return std::nullopt;
  Arena arena(std::pmr::new_delete_resource());
  arena.set_limit((size_t{1} << 20) + kMaxBytesPerWord * words.size());
  const Module module(words, arena);
  return Reader(module).read();
}

}  // namespace spinir::spv::clspv
