#pragma once

#include "spinir/nir/lower_memory.h"
#include "spinir/nir/pass_queue.h"

/// The lowering passes whose options take some reading, as the table of named passes calls them.
namespace spinir::nir::named {

/// Those under the key `modes`, or all.
Modes modes_in(const PassOptions& options);

bool lower_vars_to_explicit_types(Shader& shader, const PassOptions& options);
bool lower_explicit_io(Shader& shader, const PassOptions& options);
bool vectorize_load_store(Shader& shader, const PassOptions& options);
bool remap_bindings(Shader& shader, const PassOptions& options);
bool lower_descriptors(Shader& shader, const PassOptions& options);
bool lower_system_values(Shader& shader, const PassOptions& options);
bool lower_tex(Shader& shader, const PassOptions& options);
bool lower_subgroups(Shader& shader, const PassOptions& options);

}  // namespace spinir::nir::named
