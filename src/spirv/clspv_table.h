#pragma once

#include <array>

#include "spirv/clspv.h"

/// The operands of each instruction, for whatever reads, writes or prints a Record.
namespace spinir::spv::clspv {

constexpr std::string_view kImportPrefix = "NonSemantic.ClspvReflection.";
constexpr uint32_t kNumKinds = static_cast<uint32_t>(Kind::workgroup_variable_size);

/// Every operand is an id, of what the form says.
enum class Form : uint8_t {
  none,
  number,    ///< A 32-bit unsigned OpConstant.
  numbers,   ///< Any count of them: Record::argument_sizes.
  text,      ///< An OpString.
  data,      ///< An OpString with two hexadecimal digits for each byte.
  kernel,    ///< A Kernel instruction.
  info,      ///< An ArgumentInfo instruction. It may be left out.
  variable,  ///< A Workgroup variable.
};

struct Operand {
  Form form = Form::none;
  std::string_view name{};
  uint32_t Record::* member = nullptr;  ///< Of a number or a variable.
};

struct Layout {
  bool has(Form form) const;
  bool has(uint32_t Record::* member) const;

  std::string_view name;
  uint32_t version;                   ///< The first that has it.
  std::array<Operand, 7> operands{};  ///< Empty for Kernel and ArgumentInfo, which are no records.
};

const Layout& layout_of(Kind kind);

}  // namespace spinir::spv::clspv
