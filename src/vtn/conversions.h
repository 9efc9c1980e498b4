#pragma once

#include "vtn/alu_rules.h"
#include "vtn/translator.h"

namespace spinir::vtn {

/// A numeric conversion, with the rounding and saturation of the current result.
Def* convert(Translator& t, const AluRule& rule, const Type* to, const Value& from);

}  // namespace spinir::vtn
