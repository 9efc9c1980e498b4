#include "nir/wrap/wrap.h"

#include <algorithm>

#include "nir/wrap/passes.h"
#include "spinir/nir/optimize.h"
#include "spinir/util/error.h"

namespace spinir::nir::wrap {
namespace {

Kernel parse_kernel(std::string_view spec) {
  const size_t colon = spec.find(':');
  Kernel kernel{std::string(spec.substr(0, colon))};
  require(!kernel.name.empty(), "the name of a function to wrap is empty");
  if (colon == std::string_view::npos) return kernel;
  const std::string_view letters = spec.substr(colon + 1);
  require(letters.find_first_not_of("xyz") == std::string_view::npos &&
              std::ranges::adjacent_find(letters, std::greater_equal()) == letters.end(),
          "coordinates are some of x, y and z in this order, not '", letters, "'");
  kernel.coordinates = letters;
  return kernel;
}

}  // namespace

Context::Context(std::string_view functions) {
  for (size_t start = 0; start <= functions.size();) {
    const size_t end = std::min(functions.find(',', start), functions.size());
    Kernel kernel = parse_kernel(functions.substr(start, end - start));
    require(std::ranges::count(kernels, kernel.name, &Kernel::name) == 0, "'", kernel.name, "' is wrapped twice");
    kernels.push_back(std::move(kernel));
    start = end + 1;
  }
}

void add_passes(PassQueue& queue, Context& context) {
  queue.add("wrap_signatures", [&context](Shader& shader) { return read_signatures(shader, context); });
  queue.add("wrap_entry_points", [&context](Shader& shader) { return add_entry_points(shader, context); });
  queue.add("wrap_inline", inline_all_calls);
  queue.add("wrap_allocations", [&context](Shader& shader) { return lower_allocations(shader, context); });
  // This removes most of C's casts, so that the globals can keep their types.
  queue.add("wrap_simplify", [](Shader& shader) { return optimize(shader); });
  queue.add("wrap_globals", [&context](Shader& shader) { return merge_globals(shader, context); });
}

}  // namespace spinir::nir::wrap
