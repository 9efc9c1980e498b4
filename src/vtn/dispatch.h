#pragma once

#include "vtn/translator.h"

namespace spinir::vtn {

/// Calls the handler of an instruction.
void dispatch(Translator& t, spv::Instruction op);
void dispatch(Translator& t, spv::ExtendedSet set, spv::ExtInst op);

/// For opcodes without a handler: those in the table of ALU rules, and the unsupported.
void handle_by_rule(Translator& t, spv::Instruction op);

}  // namespace spinir::vtn
