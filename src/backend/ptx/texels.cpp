// Texels in memory. The format is data, so one piece of code serves all formats, and works on four channels at once.
#include <bit>

#include "backend/ptx/image_code.h"
#include "nir/lower/scalarize.h"

namespace spinir::backend::ptx {

using namespace nir;
using namespace formula;  // NOLINT(google-build-using-namespace)

namespace {

/// The shapes of texels. The commonest come first.
constexpr std::array<Shape, 5> kStoredShapes = {{32, {32, 4}, {32, 2}, 16, 8}};
constexpr uint32_t kLargestHalf = 0x7bff;
constexpr uint32_t kHalfMagnitude = 0x7fff;

constexpr uint32_t size_of(Shape shape) { return shape.bits / 8 * shape.components; }

/// Emits `access(shape)` for the shape that has `size` bytes.
template <class Access>
Var by_size(const Var& size, const Access& access, unsigned first = 0) {
  const auto take = [&] { return access(kStoredShapes[first]); };
  if (first + 1 == kStoredShapes.size()) return take();
  return choose(ieq(size, size_of(kStoredShapes[first])), take, [&] { return by_size(size, access, first + 1); });
}

Var to_float(const Var& number, Op op = Op::u2f) { return number.converted(op, 32); }
Var from_half(const Var& bits) { return bits.converted(Op::u2u, 16).converted(Op::f2f, 32); }

Var to_half(const Var& value, Rounding rounding) {
  const Var half = value.converted(Op::f2f, 16);
  half.src().def->rounding = rounding;
  return half.converted(Op::u2u, 32);
}

// Both are written so that 1 stays 1.
Var from_srgb(const Var& x) { return bcsel(x <= 0.04045, x / 12.92, fexp2(flog2((x - 1.0) / 1.055 + 1.0) * 2.4)); }
Var to_srgb(const Var& x) { return bcsel(x <= 0.0031308, x * 12.92, (fexp2(flog2(x) / 2.4) - 1.0) * 1.055 + 1.0); }

Var through_srgb(const TexelCoding& coding, const Var& values, Var (*convert)(const Var&)) {
  const Var is_srgb = coding.has_flag(ChannelDescriptor::kSrgb);
  const auto converted = [&] { return Var(bcsel(is_srgb, convert(values), values)); };
  return choose(is_srgb[0] | is_srgb[1] | is_srgb[2] | is_srgb[3], converted, [&] { return values; });
}

/// A half without its sign and its last bits. Rounding to odd on the way leaves one rounding that counts.
Var to_small_float(const Var& value, const Var& width) {
  const Var dropped = isub(15, width);
  const Var positive = bcsel(value < 0.0, 0.0, value);
  const Var cut = to_half(positive, Rounding::rtz) & kHalfMagnitude;
  const Var odd = bcsel(from_half(cut) == positive, cut, cut | 1);
  const Var below_half = ushr(word(value.builder(), kHalfMagnitude), iadd(width, 1));
  const Var rounded = umin(iadd(iadd(odd, below_half), ushr(odd, dropped) & 1), kLargestHalf);
  return ushr(bcsel(fisfinite(positive), rounded, odd), dropped);
}

}  // namespace

Var TexelCoding::has_flag(uint8_t flag) const {
  return ine(channels & uint32_t{flag} << 8 * offsetof(ChannelDescriptor, flags), 0);
}

Var TexelCoding::is(Encoding encoding) const { return ieq(ushr(layout, 24), static_cast<uint32_t>(encoding)); }

Var TexelCoding::load(const Var& address, const LoadGlobal::Indices& indices) const {
  Builder& b = address.builder();
  Var zero = words(b, {});
  const auto load_as = [&](Shape shape) {
    Def* stored =
        b.u2u(b.load_global(shape, address.def(), {indices.access, size_of(shape), indices.memory_scope}), 32);
    return Var(b,
               make_vector(b, 4, [&](unsigned i) { return i < shape.components ? AluSrc(stored, i) : zero[0].src(); }));
  };
  return choose(ine(address, 0), [&] { return by_size(texel_size(), load_as); }, [&] { return zero; });
}

void TexelCoding::store(const Var& address, const Var& stored, const LoadGlobal::Indices& indices) const {
  Builder& b = address.builder();
  const Var size = texel_size();
  for (const Shape shape : kStoredShapes) {
    b.push_if(Var(ine(address, 0) & ieq(size, size_of(shape))).def());
    Def* value = b.u2u(b.channels(stored.def(), 0, shape.components), shape.bits);
    const auto all = static_cast<uint32_t>(bit_mask(shape.components));
    b.store_global(value, address.def(), {all, indices.access, size_of(shape), indices.memory_scope});
    b.pop();
  }
}

Var TexelCoding::decode(const Var& stored) const {
  Builder& b = stored.builder();
  const Var first = byte_of(channels, offsetof(ChannelDescriptor, first));
  const Var bits = width();
  const Var is_odd = ine(first & 32, 0);
  const Var holder = bcsel(ilt(first, 64), bcsel(is_odd, stored[1], stored[0]), bcsel(is_odd, stored[3], stored[2]));
  // Shifts count modulo 32.
  const Var spare = ineg(bits);
  const Var top = ishl(holder, isub(spare, first));
  const Var plain = ushr(top, spare);
  const auto quotient = [&](const Var& value, uint32_t most) {
    return Var(value / to_float(ushr(word(b, most), spare)));
  };

  const auto unorm = [&] { return through_srgb(*this, quotient(to_float(plain), UINT32_MAX), from_srgb); };
  const auto snorm = [&] { return Var(fmax(quotient(to_float(ishr(top, spare), Op::i2f), INT32_MAX), -1.0)); };
  const auto unnormalized = [&] {
    const Var half = from_half(bcsel(is(Encoding::ufloat), ishl(plain, isub(15, bits)), plain));
    const Var is_whole = ieq(bits, 32) | is(Encoding::uint);
    const Var integer = bcsel(is_whole, plain, ishr(top, spare));
    return Var(bcsel(is_whole | is(Encoding::sint), integer, half));
  };
  const Var values =
      choose(is(Encoding::unorm), unorm, [&] { return choose(is(Encoding::snorm), snorm, unnormalized); });

  const Var is_unsigned = is(Encoding::uint);
  const Var is_integer = is_unsigned | is(Encoding::sint);
  const Var one = bcsel(is_integer, word(b, 1), 1.0);
  return bcsel(ine(bits, 0), values, bcsel(has_flag(ChannelDescriptor::kOne), one, 0));
}

Var TexelCoding::encode(const Var& texel) const {
  Builder& b = texel.builder();
  const Var bits = width();
  const Var mask = ushr(word(b, UINT32_MAX), ineg(bits));
  const Var most = ushr(mask, 1);
  const auto scaled = [](const Var& value, const Var& to) {
    return Var(fround_even(value * to_float(to))).converted(Op::f2i, 32);
  };

  const auto unorm = [&] { return scaled(through_srgb(*this, fsat(texel), to_srgb), mask); };
  const auto others = [&] {
    const Var snorm = scaled(bcsel(texel == texel, fmin(fmax(texel, -1.0), 1.0), 0.0), most);
    Var value = bcsel(ieq(bits, 32), texel, to_half(texel, Rounding::rtne));
    value = bcsel(is(Encoding::snorm), snorm, value);
    value = bcsel(is(Encoding::sint), imin(imax(texel, ~most), most), value);
    return Var(bcsel(is(Encoding::uint), umin(texel, mask), value));
  };
  const auto small_floats = [&] { return to_small_float(texel, bits); };
  const Var values =
      choose(is(Encoding::unorm), unorm, [&] { return choose(is(Encoding::ufloat), small_floats, others); });

  const Var first = byte_of(channels, offsetof(ChannelDescriptor, first));
  const Var placed = bcsel(has_flag(ChannelDescriptor::kStored), ishl(values & mask, first), 0);
  const Var starts = words(b, {0, 32, 64, 96});
  Var stored = words(b, {});
  for (unsigned i = 0; i < 4; ++i) stored = stored | bcsel(ieq(first[i] & ~31, starts), placed[i], 0);
  return stored;
}

}  // namespace spinir::backend::ptx
