#include "tools/spinir-run/images.h"

#include <algorithm>

#include "backend/interp/image.h"
#include "nir/image_dimensions.h"
#include "tools/spinir-run/words.h"

namespace spinir::run {

using namespace nir;

namespace {

constexpr uint64_t kMaxTexels = 1 << 28;

/// The channel types that are one scalar each.
struct PlainType {
  ChannelType channel;
  BaseType stored;
  std::string_view suffix;
};

constexpr std::array<PlainType, 14> kPlainTypes = {{
    {ChannelType::unorm8, BaseType::uint8, "8"},
    {ChannelType::unorm16, BaseType::uint16, "16"},
    {ChannelType::snorm8, BaseType::int8, "8_snorm"},
    {ChannelType::snorm16, BaseType::int16, "16_snorm"},
    {ChannelType::float16, BaseType::float16, "16f"},
    {ChannelType::float32, BaseType::float32, "32f"},
    {ChannelType::uint8, BaseType::uint8, "8ui"},
    {ChannelType::uint16, BaseType::uint16, "16ui"},
    {ChannelType::uint32, BaseType::uint32, "32ui"},
    {ChannelType::uint64, BaseType::uint64, "64ui"},
    {ChannelType::sint8, BaseType::int8, "8i"},
    {ChannelType::sint16, BaseType::int16, "16i"},
    {ChannelType::sint32, BaseType::int32, "32i"},
    {ChannelType::sint64, BaseType::int64, "64i"},
}};

/// For one to four channels.
constexpr std::array kOrders = {ChannelOrder::r, ChannelOrder::rg, ChannelOrder::rgb, ChannelOrder::rgba};

/// How many axes the slot's image has. Layers are one more, and so are the faces of a cube.
size_t rank_of(const Slot& slot) {
  if (slot.type->dim > Dim::buffer) fail(ErrorCode::unsupported, "spinir-run cannot bind a ", slot.type->dim, " image");
  return std::min(nir::dimensions_of(slot.type->dim) + (has(slot.type->flags, TypeFlags::arrayed) ? 1 : 0), 3U);
}

pipe::ImageInfo describe_image(const Slot& slot, std::span<const uint64_t> shape, TexelFormat format) {
  const Dim dim = slot.type->dim == Dim::cube || slot.type->dim == Dim::rect ? Dim::d2 : slot.type->dim;
  pipe::ImageInfo info{.dim = dim, .format = format};
  uint64_t texels = 1;
  for (unsigned i = 0; i < shape.size(); ++i) {
    const uint64_t size = shape[shape.size() - 1 - i];
    (i < nir::dimensions_of(dim) ? info.extent[i] : info.layers) = size;
    if ((texels *= size) > kMaxTexels) fail(ErrorCode::limit, slot, " has more than ", kMaxTexels, " texels");
  }
  require(texels != 0, "the image for ", slot, " is empty");
  require(slot.type->dim != Dim::cube || (info.layers % 6 == 0 && info.extent[0] == info.extent[1]), slot,
          " is a cube, which takes six square faces");
  return info;
}

std::optional<TexelFormat> declared_format(const Slot& slot) {
  return slot.type->format != ImageFormat::unknown ? std::optional(parse_format(name_of(slot.type->format)))
                                                   : std::nullopt;
}

pipe::Bytes convert(const pipe::Bytes& bytes, TexelFormat from, TexelFormat to) {
  if (from == to) return bytes;
  const size_t count = bytes.size() / from.size();
  pipe::Bytes converted(count * to.size());
  for (size_t i = 0; i < count; ++i)
    interp::encode_texel(to, interp::decode_texel(from, &bytes[i * from.size()]), &converted[i * to.size()]);
  return converted;
}

/// Small integers stand for fractions, unless the shader wants integers.
ChannelType channel_for(const Slot& slot, BaseType stored, std::optional<bool> wants_integers) {
  for (const PlainType& type : kPlainTypes) {
    const bool is_integer = TexelFormat{.type = type.channel}.is_integer();
    if (type.stored == stored && wants_integers.value_or(is_integer) == is_integer) return type.channel;
  }
  fail(ErrorCode::invalid, "an array of ", stored, " does not fit ", slot, ", an image of ",
       wants_integers.value_or(false) ? "integers" : "floats of up to 32 bits");
}

}  // namespace

TexelFormat parse_format(std::string_view name) {
  if (name == "r11f_g11f_b10f") return {ChannelOrder::rgb, ChannelType::ufloat_111110_rev};
  if (name == "rgb10_a2") return {ChannelOrder::rgba, ChannelType::unorm_1010102_rev};
  if (name == "rgb10a2ui") return {ChannelOrder::rgba, ChannelType::uint_1010102_rev};
  for (const size_t channels : {1, 2, 4}) {
    for (const PlainType& type : kPlainTypes) {
      const TexelFormat format{kOrders[channels - 1], type.channel};
      if (name == concat(std::string_view("rgba", channels), type.suffix) && interp::is_supported(format))
        return format;
    }
  }
  fail(ErrorCode::invalid, "'", name, "' is no image format; they are named as in GLSL, such as rgba8, rg16f or r32ui");
}

Sampler parse_sampler(std::string_view words) {
  constexpr std::array<std::string_view, 4> kWraps = {"repeat", "mirror", "clamp", "border"};
  Sampler sampler;
  for (const std::string_view word : split(words, ',')) {
    if (const auto* wrap = std::ranges::find(kWraps, word); wrap != kWraps.end()) {
      sampler.wrap.fill(static_cast<Wrap>(wrap - kWraps.begin()));
    } else if (word == "nearest" || word == "linear") {
      sampler.mag_filter = sampler.min_filter = word == "linear" ? Filter::linear : Filter::nearest;
    } else {
      require(word == "unnormalized", "a sampler is nearest or linear, clamp, border, repeat or mirror, and perhaps ",
              "unnormalized; not '", word, "'");
      sampler.normalized = false;
    }
  }
  // What a comparing instruction most often wants.
  sampler.comparison = Comparison::less_equal;
  return sampler;
}

std::vector<uint64_t> parse_picture_size(std::string_view text) {
  const std::vector<uint64_t> size = parse_numbers(text, 'x').value_or(std::vector<uint64_t>());
  require(!size.empty() && size.size() <= 3, "'", text, "' is no size such as 640x480");
  uint64_t texels = 1;
  for (const uint64_t extent : size) {
    if ((texels *= extent) > kMaxTexels) fail(ErrorCode::limit, text, " is more than ", kMaxTexels, " texels");
  }
  return {size.rbegin(), size.rend()};
}

Picture make_picture(const Slot& slot, const Array& array, std::optional<TexelFormat> format) {
  const size_t rank = rank_of(slot);
  const uint64_t channels = array.shape.size() == rank + 1 ? array.shape.back() : 1;
  require((array.shape.size() == rank || array.shape.size() == rank + 1) && channels >= 1 && channels <= 4, slot,
          " takes an array of ", rank, " axes, and perhaps one more of up to 4 channels");
  if (!format) format = declared_format(slot);
  std::optional<bool> wants_integers;
  if (slot.type->base != BaseType::void_) wants_integers = is_integer(slot.type->base);
  // A kernel does not say, and mostly reads pictures as floats.
  if (!wants_integers && array.type == BaseType::uint8) wants_integers = false;
  if (format) wants_integers = format->is_integer();
  const TexelFormat given{kOrders[channels - 1], channel_for(slot, array.type, wants_integers)};
  require(given.size() <= 16, "an image of 64-bit integers has one channel");
  if (!format) format = TexelFormat{channels == 3 ? ChannelOrder::rgba : given.order, given.type};
  return {describe_image(slot, std::span(array.shape).first(rank), *format), convert(array.bytes, given, *format)};
}

Picture blank_picture(const Slot& slot, std::string_view size, std::optional<TexelFormat> format) {
  const std::vector<uint64_t> shape = parse_picture_size(size);
  require(shape.size() == rank_of(slot), slot, " takes ", rank_of(slot), " sizes, not '", size, "'");
  if (!format) format = declared_format(slot);
  const ChannelType integers = is_signed(slot.type->base) ? ChannelType::sint32 : ChannelType::uint32;
  const TexelFormat widest{ChannelOrder::rgba, is_integer(slot.type->base) ? integers : ChannelType::float32};
  Picture picture{describe_image(slot, shape, format.value_or(widest))};
  const Extent extent = picture.extent();
  picture.bytes.resize(volume(extent) * picture.info.format.size());
  return picture;
}

Array picture_as_array(const Slot& slot, const Picture& picture, FileKind kind) {
  const TexelFormat stored = picture.info.format;
  if (kind == FileKind::raw) return {.bytes = picture.bytes};
  const auto plain_type = [](TexelFormat format) {
    return std::ranges::find(kPlainTypes, format.type, &PlainType::channel);
  };
  TexelFormat format = stored;
  if (plain_type(stored) == kPlainTypes.end())
    format.type = stored.is_integer() ? ChannelType::uint32 : ChannelType::float32;
  if (kind == FileKind::png) {
    format.order = stored.channels() == 1 ? ChannelOrder::r : ChannelOrder::rgba;
    format.type = stored.is_integer() ? ChannelType::uint8 : ChannelType::unorm8;
  }
  const Extent extent = picture.extent();
  std::vector<uint64_t> shape = {extent[0], format.channels()};
  if (nir::dimensions_of(picture.info.dim) > 1) shape.insert(shape.begin(), extent[1]);
  if (shape.size() <= rank_of(slot)) shape.insert(shape.begin(), extent[2]);
  return {plain_type(format)->stored, shape, convert(picture.bytes, stored, format)};
}

}  // namespace spinir::run
