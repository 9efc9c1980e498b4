#pragma once

#include <string>

#include "pipe/resources.h"

namespace spinir::run {

/// Scalars in C order and the host's byte order.
struct Array {
  nir::BaseType type = nir::BaseType::uint8;
  std::vector<uint64_t> shape{};
  pipe::Bytes bytes{};
  bool is_picture = false;  ///< Whether it came from a PNG file.
};

/// By the end of a file's name, in any case.
enum class FileKind : uint8_t { raw, npy, png };
FileKind kind_of_file(std::string_view path);

/// Throws an Error that names the file.
Array read_array(const std::string& path);
std::string encode_array(const Array& array, FileKind kind);

Array decode_npy(std::string_view file);
std::string encode_npy(const Array& array);
/// Height by width by four bytes of RGBA.
Array decode_png(std::string_view file);
/// From bytes, or floats from 0 to 1, of height by width, with one, three or four channels.
std::string encode_png(const Array& array);

}  // namespace spinir::run
