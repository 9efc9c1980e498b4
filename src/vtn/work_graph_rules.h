#pragma once

#include "vtn/translator.h"

// Only a module that declares ShaderEnqueueAMDX pays for these.
namespace spinir::vtn {

/// Refuses revision 1 of the extension, and checks payload types, inputs and decorations, whether used or not.
void check_graph_declarations(Translator& t);

/// Checks the entry points, once they are translated.
void check_graph_nodes(Translator& t);

}  // namespace spinir::vtn
