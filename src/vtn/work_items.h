#pragma once

#include "vtn/translator.h"

namespace spinir::vtn {

/// If a component of `vector` stands for a call such as get_global_size(i), what that gives for an i of 3 or more.
std::optional<uint64_t> value_past_last_dimension(const Translator& t, Id vector);

}  // namespace spinir::vtn
