#include "pipe/environment.h"

#include <charconv>
#include <cstdlib>

namespace spinir::pipe {
namespace {

std::string_view setting(const char* name) {
  const char* value = secure_getenv(name);
  return value ? value : "";
}

}  // namespace

ShaderOptions checks_from_environment() {
  ShaderOptions options;
  for (std::string_view list = setting("SPINIR_CHECK"); !list.empty();) {
    const std::string_view check = list.substr(0, list.find(','));
    if (check == "robust") {
      options.robust_buffers = options.robust_images = true;
    } else {
      require(check == "races" || check == "uninit", "SPINIR_CHECK takes races, uninit and robust, not '", check, "'");
      (check == "races" ? options.check_races : options.check_uninit) = true;
    }
    list.remove_prefix(std::min(check.size() + 1, list.size()));
  }
  if (const std::string_view limit = setting("SPINIR_STEP_LIMIT"); !limit.empty()) {
    const auto [end, error] = std::from_chars(limit.data(), limit.data() + limit.size(), options.step_limit);
    require(error == std::errc() && *end == '\0', "SPINIR_STEP_LIMIT takes a number, not '", limit, "'");
  }
  return options;
}

}  // namespace spinir::pipe
