#include "backend/print_format.h"

#include <algorithm>
#include <charconv>
#include <cstdio>
#include <optional>

#include "spinir/nir/evaluate.h"
#include "spinir/util/error.h"

namespace spinir::backend {
namespace {

/// Of a field's width and of its precision.
constexpr unsigned kMaxWidth = 4096;
constexpr uint64_t kMostStringBytes = 16 << 20;

/// `%[flags][width][.precision][vN][length]letter`, as in section 6.15.14 of the OpenCL C specification.
struct Conversion {
  std::string options = "%";  ///< Up to the precision, for the C library.
  unsigned components = 0;
  unsigned bits = 64;
  char letter = 0;
};

bool take(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

std::string_view take_any(std::string_view& text, std::string_view characters) {
  const std::string_view taken = text.substr(0, text.find_first_not_of(characters));
  text.remove_prefix(taken.size());
  return taken;
}

/// Zero if there are no digits, and past kMaxWidth if there are too many.
unsigned take_number(std::string_view& text) {
  const std::string_view digits = take_any(text, "0123456789");
  unsigned value = digits.empty() ? 0 : kMaxWidth + 1;
  std::from_chars(digits.data(), digits.data() + digits.size(), value);
  return value;
}

std::optional<Conversion> take_conversion(std::string_view& format, PrintDialect dialect) {
  Conversion conversion;
  conversion.options += take_any(format, "-+ #0");
  const unsigned width = take_number(format);
  if (width != 0) conversion.options += std::to_string(width);
  const bool has_precision = take(format, ".");
  const unsigned precision = has_precision ? take_number(format) : 0;
  if (has_precision) conversion.options += concat(".", precision);
  if (take(format, "v")) conversion.components = take_number(format);
  if (take(format, "hh")) {
    conversion.bits = 8;
  } else if (take(format, "hl")) {
    conversion.bits = 32;
  } else if (take(format, "h")) {
    conversion.bits = 16;
  } else if (!take(format, "ll") && !take(format, "l") && dialect == PrintDialect::opencl) {
    conversion.bits = conversion.components == 0 ? 32 : 64;
  }
  if (format.empty() || std::max(width, precision) > kMaxWidth) return std::nullopt;
  conversion.letter = format[0];
  format.remove_prefix(1);
  if (dialect == PrintDialect::vulkan && conversion.letter == 'u') take(format, "l");
  return conversion;
}

template <class Value>
void append_formatted(std::string& text, const std::string& format, Value value) {
  const size_t start = text.size();
  const size_t size = std::max(std::snprintf(nullptr, 0, format.c_str(), value), 0);
  text.resize(start + size);
  std::snprintf(text.data() + start, size + 1, format.c_str(), value);
}

bool append_number(std::string& text, const Conversion& conversion, uint64_t value, unsigned value_bits) {
  const char letter = conversion.letter;
  const auto is_one_of = [&](std::string_view letters) { return letters.find(letter) != std::string_view::npos; };
  const unsigned bits = std::min(std::max(value_bits, 8U), conversion.bits);
  if (is_one_of("di")) {
    append_formatted<long long>(text, conversion.options + "lld", nir::sign_extend(value, bits));
  } else if (is_one_of("ouxX")) {
    append_formatted<unsigned long long>(text, conversion.options + "ll" + letter, value & nir::bit_mask(bits));
  } else if (is_one_of("fFeEgGaA") && value_bits >= 16) {
    append_formatted(text, conversion.options + letter, nir::decode_float(value, value_bits));
  } else if (letter == 'c') {
    append_formatted<int>(text, conversion.options + letter, static_cast<unsigned char>(value));
  } else if (letter == 'p') {
    std::string address;
    append_formatted<unsigned long long>(address, "0x%llx", value);
    append_formatted(text, conversion.options + 's', address.c_str());
  } else {
    return false;
  }
  return true;
}

bool append_numbers(std::string& text, PrintDialect dialect, const Conversion& conversion,
                    const PrintArgument& argument) {
  const size_t count = std::max(conversion.components, 1U);
  if (argument.components.size() < count) return false;
  for (size_t i = 0; i < count; ++i) {
    if (i != 0) text += dialect == PrintDialect::vulkan ? ", " : ",";
    if (!append_number(text, conversion, argument.components[i], argument.bits)) return false;
  }
  return true;
}

}  // namespace

void PrintBudget::spend(uint64_t bytes) {
  spent_ += bytes;
  if (spent_ > kMostStringBytes)
    fail(ErrorCode::limit, "the strings of all calls of printf take more bytes than the limit of ", kMostStringBytes);
}

std::vector<PrintShape> print_shapes(PrintDialect dialect, std::string_view format) {
  std::vector<PrintShape> shapes;
  for (size_t at = format.find('%'); at != std::string_view::npos; at = format.find('%')) {
    format.remove_prefix(at + 1);
    if (take(format, "%")) continue;
    const std::optional<Conversion> conversion = take_conversion(format, dialect);
    if (!conversion) break;
    shapes.push_back({conversion->components, conversion->bits});
  }
  return shapes;
}

bool format_print(std::string& text, PrintDialect dialect, std::string_view format,
                  std::span<const PrintArgument> arguments,
                  const std::function<std::string(const PrintArgument&)>& string_of) {
  while (!format.empty()) {
    if (take(format, "%%")) {
      text += '%';
    } else if (!take(format, "%")) {
      text += format[0];
      format.remove_prefix(1);
    } else {
      const std::optional<Conversion> conversion = take_conversion(format, dialect);
      if (!conversion || arguments.empty()) return false;
      if (conversion->letter == 's') {
        append_formatted(text, conversion->options + 's', string_of(arguments[0]).c_str());
      } else if (!append_numbers(text, dialect, *conversion, arguments[0])) {
        return false;
      }
      arguments = arguments.subspan(1);
    }
  }
  return true;
}

}  // namespace spinir::backend
