#include <algorithm>
#include <bit>
#include <unordered_map>
#include <unordered_set>

#include "spirv/clspv.h"
#include "spirv/module.h"

namespace spinir::spv::clspv {
namespace {

/// A size of 0 is one that specialisation decides.
struct Footprint {
  uint64_t size = 0;
  uint64_t align = 1;
};

/// The Workgroup variables of fixed size, laid out as in OpenCL C. Their ids are new in a rewritten module, and the
/// optimiser may have removed some.
class WorkgroupVariables {
 public:
  explicit WorkgroupVariables(const Module& module) : module_(module) {
    for (const Instruction instruction : module.declarations()) {
      if (!instruction.is<Variable>()) {
        const Footprint footprint = measure(instruction);
        if (footprint.size != 0 && footprint.size <= UINT32_MAX) types_[instruction.result_id()] = footprint;
      } else if (instruction.as<Variable>().storage_class() == StorageClass::Workgroup) {
        const auto size = static_cast<uint32_t>(types_[instruction.result_type_id()].size);
        if (size != 0)
          records.push_back({.kind = Kind::workgroup_variable_size, .size = size, .variable = instruction.result_id()});
      }
    }
  }

  std::vector<Record> records;

 private:
  static uint64_t aligned(uint64_t size, uint64_t align) { return (size + align - 1) / align * align; }

  Footprint measure(Instruction type) {
    switch (type.opcode()) {
      case Op::TypeBool: return {1, 1};
      case Op::TypeInt:
      case Op::TypeFloat: return {type.as<TypeInt>().width() / 8, type.as<TypeInt>().width() / 8};
      case Op::TypeVector: {
        const auto vector = type.as<TypeVector>();
        const uint64_t size = types_[vector.component_type()].size * std::bit_ceil(vector.component_count());
        return {size, size};
      }
      case Op::TypeArray: {
        const Instruction length = module_.definition(type.as<TypeArray>().length());
        const Footprint element = types_[type.as<TypeArray>().element_type()];
        return {length.is<Constant>() ? element.size * length.as<Constant>().value().next() : 0, element.align};
      }
      case Op::TypeStruct: return measure_members(type.operands_from(2).rest());
      // A variable's type stands for what it points at.
      case Op::TypePointer:
        return type.as<TypePointer>().storage_class() == StorageClass::PhysicalStorageBuffer
                   ? Footprint{8, 8}
                   : types_[type.as<TypePointer>().type()];
      default: return {};
    }
  }

  Footprint measure_members(std::span<const Id> members) {
    Footprint whole;
    for (const Id id : members) {
      const Footprint member = types_[id];
      if (member.size == 0) return {};
      whole = {aligned(whole.size, member.align) + member.size, std::max(whole.align, member.align)};
    }
    return {aligned(whole.size, whole.align), whole.align};
  }

  const Module& module_;
  std::unordered_map<Id, Footprint> types_;
};

}  // namespace

void carry_reflection(std::span<const uint32_t> original, std::vector<uint32_t>& rewritten) {
  std::optional<Reflection> reflection = read_reflection(original);
  if (!reflection) return;
  Arena arena(std::pmr::new_delete_resource());
  const Module module(rewritten, arena);
  std::unordered_set<std::string_view> names;
  for (const EntryPointInfo& entry : module.entry_points) {
    if (entry.model == ExecutionModel::GLCompute) names.insert(entry.name);
  }
  std::erase_if(reflection->kernels, [&](const Kernel& kernel) { return !names.contains(kernel.name); });
  std::vector<Record>& records = reflection->records;
  if (std::erase_if(records, [](const Record& record) { return record.kind == Kind::workgroup_variable_size; }) != 0) {
    const WorkgroupVariables variables(module);
    records.insert(records.end(), variables.records.begin(), variables.records.end());
  }
  append_reflection(rewritten, *reflection);
}

}  // namespace spinir::spv::clspv
