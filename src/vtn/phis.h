#pragma once

#include "vtn/cfg.h"

// A phi is a slot of the SSA builder, which each parent writes and the phi's block reads. So it does not matter which
// merges of NIR lie between the two.
namespace spinir::vtn {

/// Makes room for a phi of a reachable block, and hands each parent its source.
void prepare_phi(Translator& t, const Cfg& cfg, Node& node, spv::Phi op);

/// Called at the end of a block.
void write_phi_sources(Translator& t, const Node& node);

}  // namespace spinir::vtn
