#include "tools/spinir-run/array.h"

#include <algorithm>
#include <cctype>

#include "spinir/util/error.h"
#include "tools/common/files.h"

namespace spinir::run {

FileKind kind_of_file(std::string_view path) {
  std::string extension(path.substr(std::min(path.rfind('.'), path.size())));
  std::ranges::transform(extension, extension.begin(), [](unsigned char c) { return std::tolower(c); });
  if (extension == ".npy") return FileKind::npy;
  return extension == ".png" ? FileKind::png : FileKind::raw;
}

Array read_array(const std::string& path) {
  const std::string file = tools::read_file(path);
  try {
    if (kind_of_file(path) == FileKind::npy) return decode_npy(file);
    if (kind_of_file(path) == FileKind::png) return decode_png(file);
  } catch (const Error& error) {
    fail(error.code, path, ": ", error.message);
  }
  const auto bytes = std::as_bytes(std::span(file));
  return {nir::BaseType::uint8, {file.size()}, {bytes.begin(), bytes.end()}};
}

std::string encode_array(const Array& array, FileKind kind) {
  if (kind == FileKind::npy) return encode_npy(array);
  if (kind == FileKind::png) return encode_png(array);
  return {reinterpret_cast<const char*>(array.bytes.data()), array.bytes.size()};
}

}  // namespace spinir::run
