#include <png.h>

#include <cmath>
#include <cstring>

#include "spinir/util/error.h"
#include "tools/spinir-run/array.h"

namespace spinir::run {
namespace {

constexpr uint64_t kMaxPixels = 1 << 28;

struct Picture : png_image {
  Picture() : png_image{} { version = PNG_IMAGE_VERSION; }
  ~Picture() { png_image_free(this); }
  Picture(const Picture&) = delete;
  Picture& operator=(const Picture&) = delete;

  void check(int status) const { require(status != 0, std::string_view(message)); }
};

Array quantized(const Array& fractions) {
  Array levels{nir::BaseType::uint8, fractions.shape, pipe::Bytes(fractions.bytes.size() / sizeof(float))};
  for (size_t i = 0; i < levels.bytes.size(); ++i) {
    float fraction = 0;
    std::memcpy(&fraction, &fractions.bytes[i * sizeof fraction], sizeof fraction);
    levels.bytes[i] = static_cast<std::byte>(std::lrint(std::fmin(std::fmax(fraction, 0.0F), 1.0F) * 255));
  }
  return levels;
}

}  // namespace

Array decode_png(std::string_view file) {
  Picture picture;
  picture.check(png_image_begin_read_from_memory(&picture, file.data(), file.size()));
  const uint64_t pixels = uint64_t{picture.width} * picture.height;
  if (pixels > kMaxPixels) fail(ErrorCode::limit, "the picture has more than ", kMaxPixels, " pixels");
  picture.format = PNG_FORMAT_RGBA;
  picture.flags |= PNG_IMAGE_FLAG_16BIT_sRGB;
  Array array{nir::BaseType::uint8, {picture.height, picture.width, 4}, pipe::Bytes(4 * pixels), true};
  picture.check(png_image_finish_read(&picture, nullptr, array.bytes.data(), 0, nullptr));
  return array;
}

std::string encode_png(const Array& array) {
  if (array.type == nir::BaseType::float32) return encode_png(quantized(array));
  const uint64_t channels = array.shape.size() == 3 ? array.shape[2] : 1;
  const bool is_picture = array.type == nir::BaseType::uint8 && (array.shape.size() == 2 || array.shape.size() == 3) &&
                          (channels == 1 || channels == 3 || channels == 4);
  require(is_picture,
          "a PNG file takes a two-dimensional image, or a buffer that was filled from a picture or by --blank");
  Picture picture;
  picture.height = array.shape[0];
  picture.width = array.shape[1];
  const auto color = channels == 3 ? PNG_FORMAT_RGB : PNG_FORMAT_RGBA;
  picture.format = channels == 1 ? PNG_FORMAT_GRAY : color;
  png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(picture);
  std::string file(size, 0);
  picture.check(png_image_write_to_memory(&picture, file.data(), &size, 0, array.bytes.data(), 0, nullptr));
  file.resize(size);
  return file;
}

}  // namespace spinir::run
