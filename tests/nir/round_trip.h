#pragma once

#include <string>

#include "spinir/nir/shader.h"

namespace spinir::test {

/// Takes a valid shader through its text, its binary form and a clone. Returns what was lost, or nothing.
std::string round_trip_fault(const nir::Shader& shader);

}  // namespace spinir::test
