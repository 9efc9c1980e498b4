#pragma once

#include "vtn/cfg.h"

namespace spinir::vtn {

/// Translates the blocks of a function into the body of `function`.
void translate_body(Translator& t, spv::Function op, nir::Function& function);

/// Emits the nodes of a graph whose followers are placed. Returns whether it added edges that the graph lacks.
bool emit_control_flow(Translator& t, spv::Function op, const Cfg& cfg);

/// Translates the instructions of a block up to its terminator, which becomes the current instruction.
void translate_block(Translator& t, const Node& node);

}  // namespace spinir::vtn
