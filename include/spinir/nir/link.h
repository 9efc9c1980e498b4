#pragma once

#include "spinir/nir/shader.h"

// Shaders link by the names of functions and variables whose Linkage is not `internal`. An import that nothing defines
// stays an import. These throw if two types under one name disagree, if two shaders export one name, or if the calls
// would become recursive; `shader` is then only fit to be destroyed.
namespace spinir::nir {

/// Adds the entry points and exports of `other`, with all that they use, and resolves imports in both directions.
/// Of several `link_once` definitions the first is kept, unless a later one is an export.
void link(Shader& shader, const Shader& other);

/// Resolves the imports of `shader` that `library` defines, and says whether there were any. What comes from the
/// library is internal, so its other names cannot clash with the shader's.
bool link_imports(Shader& shader, const Shader& library);

}  // namespace spinir::nir
