#include "eval.h"

#include <algorithm>
#include <sstream>

#include "backend/interp/interp.h"
#include "spinir/nir/evaluate.h"
#include "spinir/util/error.h"

namespace spinir::test {
namespace {

uint64_t parse_value(const std::string& word, nir::BaseType type) {
  const unsigned bits = nir::bit_size(type);
  if (word == "true" || word == "false") return word == "true" ? 1 : 0;
  const bool is_real =
      !word.starts_with("0x") && (nir::is_float(type) || word.find_first_of(".en") != std::string::npos);
  return is_real ? nir::encode_float(std::stod(word), bits) : std::stoull(word, nullptr, 0) & nir::bit_mask(bits);
}

std::vector<uint64_t> parse_values(std::string_view list, const std::vector<const nir::Type*>& types) {
  std::string text(list);
  std::ranges::replace_if(
      text, [](char c) { return std::string_view(",(){}[]").find(c) != std::string_view::npos; }, ' ');
  std::istringstream words(text);
  std::vector<uint64_t> values;
  std::string word;
  for (const nir::Type* type : types) {
    for (unsigned i = 0; i < type->shape.components; ++i) {
      require(static_cast<bool>(words >> word), "too few values in '", list, "'");
      values.push_back(parse_value(word, type->base));
    }
  }
  require(!(words >> word), "too many values in '", list, "'");
  return values;
}

std::string describe(const std::vector<uint64_t>& values, nir::BaseType type) {
  std::ostringstream text;
  for (const uint64_t value : values) {
    text << ' ';
    if (nir::is_float(type))
      text << nir::decode_float(value, nir::bit_size(type));
    else
      text << value;
    text << " (0x" << std::hex << value << std::dec << ')';
  }
  return text.str();
}

}  // namespace

std::string eval_fault(const nir::Shader& shader, std::string_view claim) {
  const size_t open = claim.find('(');
  const size_t equals = claim.find("==");
  if (equals == std::string_view::npos || open > equals) return concat("'", claim, "' is not like 'f(1, 2) == 3'");
  const auto found = std::ranges::find(shader.functions, claim.substr(0, open), &nir::Function::name);
  if (found == shader.functions.end()) return concat("there is no function for '", claim, "'");
  const nir::Function& function = **found;
  try {
    std::vector<const nir::Type*> params;
    for (const nir::Param& param : function.params) params.push_back(param.type);
    const std::vector<uint64_t> arguments = parse_values(claim.substr(open, equals - open), params);
    const std::vector<uint64_t> result = interp::Program(shader).call(function, arguments);
    if (result == parse_values(claim.substr(equals + 2), {function.return_type})) return "";
    return concat("'", claim, "' does not hold: the result is", describe(result, function.return_type->base));
  } catch (const Error& error) {
    return concat("'", claim, "' fails: ", error.message);
  }
}

}  // namespace spinir::test
