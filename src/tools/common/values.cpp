#include "tools/common/values.h"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "nir/eval/float_format.h"

namespace spinir::tools {
namespace {

template <class Number, class... Format>
std::optional<Number> parse_whole(std::string_view text, Format... format) {
  Number value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value, format...);
  return error == std::errc{} && end == text.data() + text.size() ? std::optional(value) : std::nullopt;
}

std::optional<uint64_t> parse_bool(std::string_view text) {
  if (text == "true" || text == "1") return 1;
  if (text == "false" || text == "0") return 0;
  return std::nullopt;
}

std::optional<uint64_t> parse_unsigned(std::string_view text, unsigned bits, int base) {
  const auto value = parse_whole<uint64_t>(text, base);
  return value && *value <= nir::bit_mask(bits) ? value : std::nullopt;
}

std::optional<uint64_t> parse_signed(std::string_view text, unsigned bits) {
  const auto value = parse_whole<int64_t>(text);
  if (!value || nir::sign_extend(*value, bits) != *value) return std::nullopt;
  return *value & nir::bit_mask(bits);
}

nir::FloatFormat format_of(nir::BaseType type) {
  if (type == nir::BaseType::bfloat16) return nir::kBfloat16;
  if (type == nir::BaseType::e4m3fn) return nir::kE4m3fn;
  return type == nir::BaseType::e5m2 ? nir::kE5m2 : nir::float_format(nir::bit_size(type));
}

std::optional<uint64_t> parse_float(std::string_view text, nir::FloatFormat format) {
  const auto value = parse_whole<double>(text);
  if (!value) return std::nullopt;
  const uint64_t bits = format.encode(*value);
  return std::fpclassify(*value) == FP_NAN || std::isfinite(format.decode(bits)) || format.decode(bits) == *value
             ? std::optional(bits)
             : std::nullopt;
}

std::string describe(const api::SpecConstant& constant) {
  return concat(constant.id, " (", constant.name, constant.name.empty() ? "" : ", ", constant.type, ")");
}

const api::SpecConstant& find_constant(std::string_view key, std::span<const api::SpecConstant> constants) {
  const auto id = parse_whole<uint32_t>(key);
  const auto found = std::ranges::find_if(constants, [&](const auto& c) { return id ? c.id == *id : c.name == key; });
  if (found != constants.end()) return *found;
  std::string known;
  for (const api::SpecConstant& constant : constants) known += concat(known.empty() ? "" : ", ", describe(constant));
  fail(ErrorCode::not_found, "--spec: there is no specialisation constant '", key, "'; the module has ",
       known.empty() ? "none" : known);
}

std::vector<nir::SpecValue> parse_all(std::span<const std::string> arguments,
                                      std::span<const api::SpecConstant> constants, bool signless) {
  std::vector<nir::SpecValue> values;
  for (const std::string_view argument : arguments) {
    const size_t equals = argument.rfind('=');
    require(equals != std::string_view::npos && equals != 0, "--spec takes ID=VALUE, not '", argument, "'");
    const api::SpecConstant& constant = find_constant(argument.substr(0, equals), constants);
    const std::string_view text = argument.substr(equals + 1);
    const auto bits = parse_scalar(text, constant.type, signless);
    if (!bits)
      fail(ErrorCode::invalid, "--spec: '", text, "' does not fit specialisation constant ", describe(constant));
    values.push_back({constant.id, *bits});
  }
  // The library takes the first.
  std::ranges::reverse(values);
  return values;
}

}  // namespace

std::optional<uint64_t> parse_scalar(std::string_view text, nir::BaseType type, bool signless) {
  const unsigned bits = nir::bit_size(type);
  if (text.starts_with("0x") || text.starts_with("0X")) return parse_unsigned(text.substr(2), bits, 16);
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  if (type == nir::BaseType::bool_) return parse_bool(text);
  if (!nir::is_integer(type)) return parse_float(text, format_of(type));
  const bool is_signed = signless ? text.starts_with('-') : nir::is_signed(type);
  return is_signed ? parse_signed(text, bits) : parse_unsigned(text, bits, 10);
}

std::vector<nir::SpecValue> parse_specialization(std::span<const std::string> arguments, const spv::Module& module) {
  if (arguments.empty()) return {};
  return parse_all(arguments, api::spec_constants(module, std::pmr::new_delete_resource()),
                   module.declared.contains(spv::Capability::Kernel));
}

std::vector<nir::SpecValue> parse_specialization(std::span<const std::string> arguments, const nir::Shader& shader) {
  std::vector<api::SpecConstant> constants;
  for (const nir::Constant* constant : shader.open_constants) {
    if (constant->kind == nir::ConstantKind::spec && constant->type->is(nir::TypeKind::scalar))
      constants.push_back({constant->spec_id, constant->type->base, constant->text});
  }
  return parse_all(arguments, constants, shader.environment == nir::Environment::opencl);
}

}  // namespace spinir::tools
