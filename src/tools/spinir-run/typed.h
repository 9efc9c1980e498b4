#pragma once

#include <optional>

#include "tools/spinir-run/array.h"
#include "tools/spinir-run/slots.h"

/// The bytes of a slot as the values that people type and read. An explicit TYPE makes them a plain list of scalars.
namespace spinir::run {

/// From `[TYPE:]LIST`. Values fill the scalars of the slot's type in order, and its last array takes all that are left.
Array parse_values(const Slot& slot, std::string_view text);

/// The size in bytes of `[TYPE:]COUNT`, which counts the elements of the slot's last array.
uint64_t parse_count(const Slot& slot, std::string_view text);

/// `type` is a TYPE or empty. At most about `limit` scalars are written out.
std::string format_values(const Slot& slot, const pipe::Bytes& bytes, std::string_view type, size_t limit);

/// The type that all the slot's scalars have, if they agree.
std::optional<nir::BaseType> scalar_type_of(const Slot& slot);

/// The bytes with the scalar type and the shape that suit the slot.
Array as_array(const Slot& slot, pipe::Bytes bytes);

}  // namespace spinir::run
