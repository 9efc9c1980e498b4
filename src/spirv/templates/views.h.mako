// Generated from the SPIR-V grammars.
<%def name="accessors(op)">\
% for accessor in op.accessors:
  ${accessor.result} ${accessor.name}() const { return ${accessor.body}; }
% endfor
</%def>\
#pragma once

#include <algorithm>

#include "spirv/instruction.h"

// A view names the operands of one opcode, up to the first whose size varies. An optional id that is absent reads as 0.
// A view that would share its name with an operand kind keeps the prefix, as OpCapability does.
namespace spinir::spv {

<% kinds = {kind["kind"] for kind in grammar.enums} %>\
% for op in grammar.instructions:
struct ${"Op" if op.name in kinds else ""}${op.name} : Instruction {
  static constexpr Op kOpcode = Op::${op.name};
${accessors(op)}\
};
% endfor
% for name, instructions in grammar.extended.items():

namespace ${name} {
/// Any instruction of the set.
struct Any : ExtInst {
  Op number() const { return static_cast<Op>(instruction()); }
};
  % for op in instructions:
struct ${op.name} : Any {
${accessors(op)}\
};
  % endfor
}  // namespace ${name}
% endfor

}  // namespace spinir::spv
