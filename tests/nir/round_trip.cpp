#include "round_trip.h"

#include <algorithm>

#include "spinir/nir/binary.h"
#include "spinir/nir/clone.h"
#include "spinir/nir/text.h"
#include "spinir/nir/validate.h"
#include "spinir/util/error.h"

namespace spinir::test {
namespace {

std::string first_difference(std::string_view expected, std::string_view actual) {
  const size_t at = std::ranges::mismatch(expected, actual).in1 - expected.begin();
  const size_t start = at == 0 ? 0 : expected.rfind('\n', at - 1) + 1;
  const auto line = [&](std::string_view text) { return text.substr(start, text.find('\n', start) - start); };
  return concat("`", line(expected), "` became `", line(actual), "`");
}

}  // namespace

std::string round_trip_fault(const nir::Shader& shader) {
  const std::string text = nir::print(shader);
  const Vector<std::byte> bytes = nir::serialize(shader);
  const auto compare = [&](std::string_view route, const nir::ShaderPtr& copy) -> std::string {
    if (!copy) return concat(route, ": the shader is refused");
    nir::validate(*copy);
    if (const std::string again = nir::print(*copy); again != text)
      return concat(route, ": ", first_difference(text, again));
    return nir::serialize(*copy) == bytes ? "" : concat(route, ": the binary form differs");
  };
  try {
    return compare("text", nir::parse(text)) + compare("binary", nir::deserialize(bytes)) +
           compare("clone", nir::clone(shader));
  } catch (const Error& error) {
    return concat(error.line, ":", error.column, ": ", error.message);
  }
}

}  // namespace spinir::test
