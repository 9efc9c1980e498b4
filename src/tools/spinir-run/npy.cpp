// NumPy's file format, as numpy.lib.format describes it.
#include <algorithm>
#include <cstring>

#include "tools/spinir-run/array.h"
#include "tools/spinir-run/words.h"

namespace spinir::run {
namespace {

using nir::BaseType;

constexpr std::string_view kMagic = "\x93NUMPY";
constexpr size_t kAlignment = 64;

/// Without the byte order.
std::string descriptor_of(BaseType type) {
  if (type == BaseType::bool_) return "b1";
  const char* integer = nir::is_signed(type) ? "i" : "u";
  return concat(nir::is_float(type) ? "f" : integer, nir::bit_size(type) / 8);
}

/// The text that follows a key of the header, up to `end`.
std::string_view field(std::string_view header, std::string_view key, char end) {
  const size_t at = header.find(concat("'", key, "':"));
  require(at != std::string_view::npos, "the .npy header has no ", key);
  header.remove_prefix(std::min(header.find_first_not_of(" '(", at + key.size() + 3), header.size()));
  return header.substr(0, header.find(end));
}

BaseType parse_type(std::string_view descriptor) {
  for (auto i = static_cast<unsigned>(BaseType::bool_); i <= static_cast<unsigned>(BaseType::float64); ++i) {
    if (descriptor.size() > 1 && descriptor.substr(1) == descriptor_of(static_cast<BaseType>(i)))
      return static_cast<BaseType>(i);
  }
  fail(ErrorCode::unsupported, "the array holds no plain integers, floats or booleans; its type is '", descriptor, "'");
}

std::vector<uint64_t> parse_shape(std::string_view text) {
  while (text.ends_with(',') || text.ends_with(' ')) text.remove_suffix(1);
  if (text.empty()) return {};
  const auto shape = parse_numbers(text, ',');
  require(shape.has_value(), "the array's shape is damaged");
  return shape.value_or(std::vector<uint64_t>());
}

}  // namespace

Array decode_npy(std::string_view file) {
  require(file.starts_with(kMagic) && file.size() >= 12, "this is no .npy file");
  const size_t length_size = file[kMagic.size()] == 1 ? 2 : 4;
  uint32_t length = 0;
  std::memcpy(&length, file.data() + 8, length_size);
  file.remove_prefix(8 + length_size);
  require(length <= file.size(), "the .npy header is cut short");
  const std::string_view header = file.substr(0, length);
  const auto data = std::as_bytes(std::span(file.substr(length)));

  const std::string_view descriptor = field(header, "descr", '\'');
  Array array{parse_type(descriptor), parse_shape(field(header, "shape", ')')), {data.begin(), data.end()}};
  require(!field(header, "fortran_order", ',').starts_with("True") || array.shape.size() < 2,
          "the array is in Fortran order; save numpy.ascontiguousarray() of it");
  const unsigned size = nir::scalar_type(array.type)->size;
  __uint128_t expected = size;
  for (const uint64_t extent : array.shape) expected = std::min<__uint128_t>(expected * extent, UINT64_MAX);
  require(expected == data.size(), "the array's shape needs ", static_cast<uint64_t>(expected), " bytes, and it has ",
          data.size());
  for (size_t at = 0; descriptor[0] == '>' && at < data.size(); at += size)
    std::reverse(array.bytes.data() + at, array.bytes.data() + at + size);
  return array;
}

std::string encode_npy(const Array& array) {
  std::string header = concat("{'descr': '<", descriptor_of(array.type), "', 'fortran_order': False, 'shape': (");
  for (const uint64_t extent : array.shape) header += concat(extent, ",");
  header += "), }";
  const size_t prefix_size = kMagic.size() + 4;
  header.append(kAlignment - 1 - (prefix_size + header.size()) % kAlignment, ' ') += '\n';
  const std::string version_and_length = {1, 0, static_cast<char>(header.size()),
                                          static_cast<char>(header.size() >> 8)};
  return concat(kMagic, version_and_length, header, encode_array(array, FileKind::raw));
}

}  // namespace spinir::run
