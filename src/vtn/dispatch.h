#pragma once

#include "vtn/translator.h"

namespace spinir::vtn {

using Handler = void (*)(Translator& t, spv::Instruction op);
extern const Handler kHandlers[];
extern const uint8_t kHandlerOfOpcode[spv::kOpcodeBound];

/// Calls the handler of an instruction.
inline void dispatch(Translator& t, spv::Instruction op) {
  kHandlers[kHandlerOfOpcode[static_cast<size_t>(op.opcode())]](t, op);
}
void dispatch(Translator& t, spv::ExtendedSet set, spv::ExtInst op);

/// For opcodes without a handler: those in the table of ALU rules, and the unsupported.
void handle_by_rule(Translator& t, spv::Instruction op);

}  // namespace spinir::vtn
