#pragma once

#include <string>

#include "random/rng.h"

namespace spinir::test::fuzz {

/// Changes one instruction of a module and keeps the word counts right, so that the damage gets past the first scan.
void damage(std::string& module, random::Rng& rng);

}  // namespace spinir::test::fuzz
