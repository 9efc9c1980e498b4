#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace spinir::backend {

/// Counts the bytes of the strings that a back end copies for each call of printf. Many calls may share a long one.
class PrintBudget {
 public:
  /// Throws past the limit.
  void spend(uint64_t bytes);

 private:
  uint64_t spent_ = 0;
};

struct PrintArgument {
  unsigned bits = 0;
  std::vector<uint64_t> components{};
};

/// The two dialects differ in what parts the components of a vector, and in Vulkan's `%ul`.
enum class PrintDialect : uint8_t { opencl, vulkan };

/// What a conversion says of its argument.
struct PrintShape {
  unsigned components = 0;  ///< Zero for a scalar.
  unsigned bits = 0;        ///< By the length modifier.
};

/// Of each conversion in turn, up to one that is malformed.
std::vector<PrintShape> print_shapes(PrintDialect dialect, std::string_view format);

/// Appends what printf writes. `string_of` gives the text that an argument of `%s` points to.
/// Returns false, having written up to that point, at a conversion that is malformed or does not fit its argument.
bool format_print(std::string& text, PrintDialect dialect, std::string_view format,
                  std::span<const PrintArgument> arguments,
                  const std::function<std::string(const PrintArgument&)>& string_of);

}  // namespace spinir::backend
