#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "api/spec_constants.h"
#include "spinir/nir/shader.h"

namespace spinir::tools {

/// The bits of a scalar that a user typed, or nothing if the text is no value of the type. Any type takes its bits as
/// 0x and hexadecimal digits. With `signless`, as in kernels, an integer may be in the signed or the unsigned range.
std::optional<uint64_t> parse_scalar(std::string_view text, nir::BaseType type, bool signless = false);

/// Reads the ID=VALUE arguments of --spec, in which ID is a SpecId or the constant's name. The last for an id wins.
std::vector<nir::SpecValue> parse_specialization(std::span<const std::string> arguments, const spv::Module& module);
/// The same for the constants that a shader has left open.
std::vector<nir::SpecValue> parse_specialization(std::span<const std::string> arguments, const nir::Shader& shader);

}  // namespace spinir::tools
