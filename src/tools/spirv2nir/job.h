#pragma once

#include <functional>

#include "tools/spirv2nir/arguments.h"

namespace spinir::spirv2nir {

/// Gives the output for a file, or explains on standard error why there is none. It throws if the file cannot be read
/// or an option is wrong. It keeps memory from one file to the next, so it serves one thread.
using Job = std::function<std::optional<std::string>(const std::string& path)>;

/// The arguments must outlive the job.
Job make_job(const Arguments& arguments);

}  // namespace spinir::spirv2nir
