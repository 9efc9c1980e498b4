#include "spirv/source_lines.h"

namespace spinir::spv {
namespace {

// From NonSemantic.Shader.DebugInfo. The older debug sets leave lines to OpLine.
constexpr uint32_t kDebugSource = 35;
constexpr uint32_t kDebugLine = 103;
constexpr uint32_t kDebugNoLine = 104;

bool is_shader_debug_info(const Module& module, ExtInst instruction) {
  const Instruction set = module.definition(instruction.set());
  return set.is<ExtInstImport>() && set.as<ExtInstImport>().name().starts_with("NonSemantic.Shader.DebugInfo.");
}

uint32_t number(const Module& module, Id id) {
  const Instruction constant = module.definition(id);
  require(constant.is<Constant>(), "%", id, " is not an OpConstant");
  return constant.as<Constant>().value().next();
}

SourceLine read_debug_line(const Module& module, Operands operands) {
  const Instruction source = module.definition(operands.next());
  require(source.is<ExtInst>() && source.as<ExtInst>().instruction() == kDebugSource,
          "a DebugLine needs a DebugSource");
  const Id file = Operands(source.as<ExtInst>().operands()).next();
  const uint32_t line = number(module, operands.next());
  operands.next();  // The last line.
  return {file, line, number(module, operands.next())};
}

}  // namespace

void follow_lines(const Module& module, Instruction instruction, SourceLine& current) {
  if (instruction.is<Line>()) {
    const auto line = instruction.as<Line>();
    current = {line.file(), line.line(), line.column()};
  } else if (instruction.is<NoLine>() || instruction.is<Label>() || instruction.is<FunctionEnd>()) {
    current = {};
  } else if (instruction.is<ExtInst>()) {
    const auto debug = instruction.as<ExtInst>();
    const uint32_t which = debug.instruction();
    if ((which == kDebugLine || which == kDebugNoLine) && is_shader_debug_info(module, debug))
      current = which == kDebugLine ? read_debug_line(module, Operands(debug.operands())) : SourceLine{};
  }
}

void locate(Error& error, const Module& module, Instruction at_fault) {
  if (error.word_offset || !at_fault) return;
  error.word_offset = module.offset_of(at_fault);
  try {
    SourceLine current;
    for (const Instruction earlier : Instructions{module.instructions().first, at_fault})
      follow_lines(module, earlier, current);
    if (current.line == 0) return;
    error.file = module.string(current.file);
    error.line = current.line;
    error.column = current.column;
  } catch (const Error&) {
    error.line = 0;  // Damaged debug information must not hide the fault that is being reported.
  }
}

}  // namespace spinir::spv
