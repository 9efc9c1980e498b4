#include <bit>

#include "api/handles.h"

using namespace spinir;
using namespace spinir::api;

namespace {

/// Is told every attribute of a thing in turn, and hands out the one at a position.
class Picker {
 public:
  Picker(size_t position, spinir_attribute* result) : left_(position), result_(result) {}

  void number(std::string_view key, uint64_t value) { offer({0, c_text(key), nullptr, value}); }
  void name(std::string_view key, std::string_view value) { offer({0, c_text(key), c_text(value), 0}); }
  void constant(std::string_view key, const nir::Constant& value) {
    value.type->is(nir::TypeKind::void_) ? name(key, value.text) : number(key, value.value);
  }
  void flags(std::string_view key, uint32_t bits, std::span<const char* const> names) {
    for (; bits != 0; bits &= bits - 1) name(key, names[std::countr_zero(bits)]);
  }
  template <class Flags>
  void flags(std::string_view key, Flags bits) {
    flags(key, static_cast<uint32_t>(bits), names_of(bits));
  }

  void index(nir::Index which, uint32_t value) {
    const auto [kind, names] = index_info(which);
    if (kind == nir::IndexInfo::flags) return flags(name_of(which), value, names);
    if (kind == nir::IndexInfo::enumerator) return name(name_of(which), names[value]);
    kind == nir::IndexInfo::op ? name(name_of(which), name_of(nir::Op(value))) : number(name_of(which), value);
  }

  bool decorations(const nir::Decorations& of) {
    if (of.builtin != nir::Builtin::none) name("builtin", name_of(of.builtin));
    flags("qualifiers", of.qualifiers);
    flags("access", of.access);
    for (unsigned field = 0; field < nir::kNumFields; ++field) {
      if (const auto value = of.get(nir::Field(field))) number(name_of(nir::Field(field)), *value);
    }
    return found;
  }

  bool found = false;

 private:
  void offer(const spinir_attribute& attribute) {
    if (!found && left_-- == 0) found = give(result_, attribute);
  }

  size_t left_;
  spinir_attribute* result_;
};

}  // namespace

bool spinir_instr_attribute(const spinir_instr* instr, size_t position, spinir_attribute* attribute) {
  const nir::Instr& it = Ir::object(instr);
  Picker picker(position, attribute);
  for (unsigned i = 0; i < it.info().num_indices; ++i) picker.index(it.info().indices[i], it.indices()[i]);
  picker.flags("flags", it.flags);
  if (it.rounding != nir::Rounding::none) picker.name("rounding", name_of(it.rounding));
  return picker.found;
}

bool spinir_variable_attribute(const spinir_variable* variable, size_t position, spinir_attribute* attribute) {
  return Picker(position, attribute).decorations(Ir::object(variable).decorations);
}

bool spinir_member_attribute(const spinir_type* type, size_t member, size_t position, spinir_attribute* attribute) {
  const std::span members = Ir::object(type).members;
  return member < members.size() && Picker(position, attribute).decorations(*members[member].decorations);
}

bool spinir_parameter_attribute(const spinir_function* function, size_t parameter, size_t position,
                                spinir_attribute* attribute) {
  const std::span params = Ir::object(function).params;
  return parameter < params.size() && Picker(position, attribute).decorations(params[parameter].decorations);
}

bool spinir_type_attribute(const spinir_type* type, size_t position, spinir_attribute* attribute) {
  const nir::Type& it = Ir::object(type);
  Picker picker(position, attribute);
  picker.flags("flags", it.flags);
  if (it.is(nir::TypeKind::pointer) || it.is(nir::TypeKind::buffer)) picker.name("mode", name_of(it.mode));
  if (it.is(nir::TypeKind::image)) {
    picker.name("dim", name_of(it.dim));
    picker.name("format", name_of(it.format));
    picker.flags("access", it.access);
  }
  for (const auto& [key, value] : it.attributes) picker.constant(name_of(key), *value);
  return picker.found;
}

bool spinir_entry_point_attribute(const spinir_shader* shader, size_t entry_point, size_t position,
                                  spinir_attribute* attribute) {
  if (entry_point >= Ir::object(shader).entry_points.size()) return false;
  Picker picker(position, attribute);
  for (const auto& [mode, operands] : Ir::object(shader).entry_points[entry_point]->modes) {
    if (!operands[0]) picker.number(name_of(mode), 1);
    for (const nir::Constant* operand : operands) {
      if (operand) picker.constant(name_of(mode), *operand);
    }
  }
  return picker.found;
}
