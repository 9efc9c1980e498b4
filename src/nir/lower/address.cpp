#include "nir/lower/address.h"

#include <algorithm>
#include <array>

#include "nir/analysis/known_bits.h"
#include "nir/lower/derefs.h"
#include "spinir/util/error.h"

namespace spinir::nir {
namespace {

using enum AddressFormat;

struct FormatInfo {
  const char* name;
  Shape shape;
  bool is_null_zero;
};

constexpr std::array<FormatInfo, kNumAddressFormats> kFormats = {{
    {"32bit_global", 32, true},
    {"64bit_global", 64, true},
    {"2x32bit_global", {32, 2}, true},
    {"64bit_global_32bit_offset", {32, 4}, true},
    {"64bit_bounded_global", {32, 4}, true},
    {"32bit_index_offset", {32, 2}, false},
    {"32bit_index_offset_pack64", 64, false},
    {"vec2_index_32bit_offset", {32, 3}, false},
    {"62bit_generic", 64, true},
    {"32bit_offset", 32, false},
    {"32bit_offset_as_64bit", 64, false},
    {"logical", 32, false},
}};

constexpr uint32_t kSharedTag = 1U << 30;
constexpr uint32_t kScratchTag = 2U << 30;

const FormatInfo& info_of(AddressFormat format) { return kFormats[static_cast<unsigned>(format)]; }
constexpr bool is_flat_format(AddressFormat format) { return format <= global2x32; }
constexpr bool is_sized_format(AddressFormat format) {
  return format == global64_offset32 || format == bounded_global64;
}
constexpr bool is_index_format(AddressFormat format) {
  return format >= index_offset32 && format <= vec2_index_offset32;
}

}  // namespace

std::string_view name_of(AddressFormat format) { return info_of(format).name; }
Shape shape_of(AddressFormat format) { return info_of(format).shape; }

bool is_valid_format(Mode mode, AddressFormat format) {
  if (format == logical) return true;
  switch (mode) {
    case Mode::ubo:
    case Mode::ssbo: return format < generic62;
    case Mode::global: return is_flat_format(format) || format == generic62;
    case Mode::constant: return is_flat_format(format) || is_offset_format(format);
    case Mode::shader_record: return is_flat_format(format);
    case Mode::shared:
    case Mode::function_temp:
    case Mode::shader_temp: return format >= generic62;
    case Mode::push_const:
    case Mode::task_payload: return is_offset_format(format);
    case Mode::generic: return format == generic62;
    default: return false;
  }
}

AddressFormats AddressFormats::all(const Shader& shader, AddressFormat buffers) {
  AddressFormats formats;
  formats[Mode::ubo] = formats[Mode::ssbo] = buffers;
  for (const Mode mode : {Mode::global, Mode::constant, Mode::shader_record})
    formats[mode] = shader.types.pointer_bits == 32 ? global32 : global64;
  for (const Mode mode : {Mode::shared, Mode::function_temp, Mode::shader_temp, Mode::push_const, Mode::task_payload})
    formats[mode] = offset32;
  formats[Mode::generic] = generic62;
  return formats;
}

Space space_of(Mode mode, AddressFormat format) {
  switch (mode) {
    case Mode::ubo: return is_index_format(format) ? Space::ubo : Space::global_constant;
    case Mode::ssbo: return is_index_format(format) ? Space::ssbo : Space::global;
    case Mode::global: return Space::global;
    case Mode::constant: return is_offset_format(format) ? Space::constant : Space::global_constant;
    case Mode::shader_record: return Space::global_constant;
    case Mode::shared: return Space::shared;
    case Mode::push_const: return Space::push_constant;
    case Mode::task_payload: return Space::task_payload;
    case Mode::generic: return Space::generic;
    default: return Space::scratch;
  }
}

Address AddressBuilder::start(Mode mode) const { return {.mode = mode, .space = space_of(mode, formats_[mode])}; }

Shape AddressBuilder::index_shape(Mode mode) const { return {32, formats_[mode] == vec2_index_offset32 ? 2U : 1U}; }

Shape AddressBuilder::flat_shape(Mode mode) const { return shape_of(formats_[mode]); }

Address AddressBuilder::buffer(Mode mode, Def* index) {
  const AddressFormat format = formats_[mode];
  Address address = start(mode);
  if (!is_index_format(format)) {
    Def* descriptor = b_.load_vulkan_descriptor(shape_of(format), index, {mode});
    descriptor->flags |= index->flags & InstrFlags::non_uniform;
    address = unpack(descriptor, mode);
    address.offset = nullptr;
    address.may_be_null = false;
  }
  address.buffer = index;
  address.align = formats_.buffer_alignment;
  return address;
}

// `bytes` is signed, and has 64 bits unless `base` has 32 in all.
Def* AddressBuilder::add_flat(Def* base, Def* bytes) {
  if (base->num_components() == 1) return b_.iadd(base, bytes);
  Def* halves = b_.unpack_64_2x32(bytes);
  Def* sum = b_.iadd(base, halves);
  Def* carry = b_.uadd_carry({base, 0}, {halves, 0});
  return b_.vec({{sum, 0}, b_.iadd({sum, 1}, carry)});
}

void AddressBuilder::add(Address& address, Def* index, uint32_t stride) {
  if (const auto known = index->as_constant())
    return address.add_constant(static_cast<uint64_t>(sign_extend(*known, index->bit_size())) * stride);
  const unsigned bits = address.is_flat() && address.base->shape != Shape(32) ? 64 : 32;
  Def* bytes = b_.i2i(index, bits);
  if (stride != 1) bytes = b_.imul(bytes, b_.imm(bits, stride));
  if (address.is_flat()) {
    address.base = add_flat(address.base, bytes);
    address.buffer = nullptr;
  } else {
    address.offset = address.offset ? b_.iadd(address.offset, bytes) : bytes;
  }
  address.align = align_after(address.align, uint64_t{stride} << std::min(known_trailing_zeros(*index), 31U));
  address.align_offset &= address.align - 1;
}

Def* AddressBuilder::total(const Address& address) {
  if (address.is_flat()) {
    if (address.constant == 0) return address.base;
    return add_flat(address.base, b_.imm(address.base->shape == Shape(32) ? 32 : 64, address.constant));
  }
  if (!address.offset) return b_.imm32(address.constant);
  return address.constant == 0 ? address.offset : b_.iadd(address.offset, b_.imm32(address.constant));
}

Def* AddressBuilder::global_address(const Address& address) {
  if (address.is_flat()) return total(address);
  Def* start = b_.pack_64_2x32(address.base);
  return b_.iadd(start, b_.u2u(total(address), 64));
}

Def* AddressBuilder::resize_flat(Def* flat, Shape shape) {
  if (flat->shape == shape) return flat;
  if (flat->num_components() == 2) flat = b_.pack_64_2x32(flat);
  return shape.components == 2 ? b_.unpack_64_2x32(b_.u2u(flat, 64)) : b_.u2u(flat, shape.bits);
}

Def* AddressBuilder::to_generic(const Address& address) {
  Def* value = total(address);
  if (address.is_flat()) return resize_flat(value, 64);
  Def* tag = b_.imm32(address.space == Space::shared ? kSharedTag : kScratchTag);
  Def* tagged = b_.pack_64_2x32(b_.vec({value, tag}));
  if (!address.may_be_null) return tagged;
  Def* is_null = b_.ieq(value, b_.imm32(UINT32_MAX));
  return b_.bcsel(is_null, b_.imm(64, 0), tagged);
}

Address AddressBuilder::narrow(const Address& generic, Space space) {
  Address address = generic;
  address.space = space;
  if (space != Space::global) {
    address.offset = b_.u2u(std::exchange(address.base, nullptr), 32);
  } else if (formats_[Mode::global] != logical && flat_shape(Mode::global) != Shape(64)) {
    address.base = resize_flat(address.base, flat_shape(Mode::global));
  }
  return address;
}

Address AddressBuilder::from_generic(const Address& generic, Mode mode) {
  Address whole = generic;
  whole.base = total(generic);
  whole.constant = 0;
  whole.mode = mode;
  const Space space = start(mode).space;
  Address address = narrow(whole, space == Space::global_constant ? Space::global : space);
  if (address.offset && generic.may_be_null) {
    Def* is_null = b_.ieq(whole.base, b_.imm(64, 0));
    address.offset = b_.bcsel(is_null, b_.imm32(UINT32_MAX), address.offset);
  }
  return address;
}

Def* AddressBuilder::is_in(const Address& generic, Space space) {
  Def* tag = b_.ushr({b_.unpack_64_2x32(total(generic)), 1}, b_.imm32(30));
  if (space != Space::global) return b_.ieq(tag, b_.imm32((space == Space::shared ? kSharedTag : kScratchTag) >> 30));
  Def* above_global = b_.isub(tag, b_.imm32(1));
  return b_.uge(above_global, b_.imm32(2));
}

Address AddressBuilder::cast(const Address& address, Mode mode) {
  if (address.mode == mode) return address;
  const Space space = start(mode).space;
  const auto is_generic_source = [](Space each) {
    return each == Space::global || each == Space::global_constant || each == Space::shared || each == Space::scratch;
  };
  if (mode == Mode::generic && !address.size && is_generic_source(address.space)) return address;
  if (address.space == Space::generic && is_generic_source(space) && !is_sized_format(formats_[mode]))
    return from_generic(address, mode);
  if (address.space == Space::kernel_input && (space == Space::scratch || space == Space::generic)) return address;

  Address result = address;
  result.mode = mode;
  if (address.space == space && !address.base) return result;
  if (address.base && (is_flat_format(formats_[mode]) || (space == Space::global && formats_[mode] == generic62))) {
    result.base = resize_flat(global_address(address), flat_shape(mode));
    result.space = space;
    result.buffer = result.size = result.offset = nullptr;
    result.constant = 0;
    return result;
  }
  fail(ErrorCode::unsupported, "a pointer into ", address.mode, " cannot be cast to ", mode, " with the formats ",
       formats_[address.mode], " and ", formats_[mode]);
}

Def* AddressBuilder::pack(const Address& address, Mode mode) {
  const AddressFormat format = formats_[mode];
  if (format == generic62) return to_generic(address);
  Def* value = total(address);
  if (is_flat_format(format)) return resize_flat(value, shape_of(format));
  if (is_sized_format(format)) return b_.vec({{address.base, 0}, {address.base, 1}, address.size, value});
  if (format == index_offset32) return b_.vec({address.buffer, value});
  if (format == index_offset_pack64) return b_.pack_64_2x32(b_.vec({value, address.buffer}));
  if (format == vec2_index_offset32) return b_.vec({{address.buffer, 0}, {address.buffer, 1}, value});
  // Extending the sign keeps null all ones, and no offset has its top bit set.
  return b_.i2i(value, shape_of(format).bits);
}

Address AddressBuilder::unpack(Def* packed, Mode mode) {
  const AddressFormat format = formats_[mode];
  Address address = start(format == generic62 ? Mode::generic : mode);
  address.may_be_null = true;
  if (is_flat_format(format) || format == generic62) {
    address.base = packed;
  } else if (is_offset_format(format)) {
    address.offset = b_.u2u(packed, 32);
  } else if (format == index_offset_pack64) {
    Def* halves = b_.unpack_64_2x32(packed);
    address.offset = b_.channel(halves, 0);
    address.buffer = b_.channel(halves, 1);
  } else if (is_index_format(format)) {
    address.buffer = b_.channels(packed, 0, packed->num_components() - 1);
    address.offset = b_.channel(packed, packed->num_components() - 1);
  } else {
    address.base = b_.channels(packed, 0, 2);
    address.size = b_.channel(packed, 2);
    address.offset = b_.channel(packed, 3);
  }
  return cast(address, mode);
}

Def* AddressBuilder::null(Mode mode) {
  const FormatInfo& info = info_of(formats_[mode]);
  return b_.imm(info.shape, info.is_null_zero ? 0 : UINT64_MAX);
}

Def* AddressBuilder::to_integer(const Address& address, Mode mode, unsigned bits) {
  const AddressFormat format = formats_[mode];
  if (format == generic62) return b_.u2u(to_generic(address), bits);
  if (address.base) return resize_flat(global_address(address), bits);
  Def* offset = total(address);
  if (address.buffer) {
    // One more than the index, so that null is zero.
    Def* buffer = b_.iadd({address.buffer, 0}, b_.imm32(1));
    Def* is_null = b_.ieq(buffer, b_.imm32(0));
    Def* whole = b_.pack_64_2x32(b_.vec({offset, buffer}));
    return b_.u2u(b_.bcsel(is_null, b_.imm(64, 0), whole), bits);
  }
  Def* biased = b_.iadd(offset, b_.imm32(kOffsetBias));
  if (!address.may_be_null) return b_.u2u(biased, bits);
  Def* is_null = b_.ieq(offset, b_.imm32(UINT32_MAX));
  return b_.u2u(b_.bcsel(is_null, b_.imm32(0), biased), bits);
}

Address AddressBuilder::from_integer(Def* integer, Mode mode) {
  const AddressFormat format = formats_[mode];
  if (is_flat_format(format) || format == generic62) return unpack(resize_flat(integer, shape_of(format)), mode);
  Address address = start(mode);
  address.may_be_null = true;
  if (is_sized_format(format)) {
    address.base = resize_flat(integer, {32, 2});
    address.size = b_.imm32(UINT32_MAX);
    return address;
  }
  Def* is_null = b_.ieq(integer, b_.imm(integer->shape, 0));
  Def* offset = b_.u2u(integer, 32);
  if (is_offset_format(format)) {
    offset = b_.isub(offset, b_.imm32(kOffsetBias));
  } else {
    Def* halves = resize_flat(integer, {32, 2});
    address.buffer = b_.isub({halves, 1}, b_.imm32(1));
    if (format == vec2_index_offset32)
      fail(ErrorCode::unsupported, "an integer cannot hold a pointer of the format ", format);
  }
  address.offset = b_.bcsel(is_null, b_.imm32(UINT32_MAX), offset);
  return address;
}

Def* AddressBuilder::equal(const Address& a, const Address& b, Mode mode) {
  // The size is no part of an address.
  Def* first = a.size ? global_address(a) : pack(a, mode);
  Def* second = b.size ? global_address(b) : pack(b, mode);
  return b_.fold_components(Op::iand, b_.ieq(first, second));
}

Def* AddressBuilder::difference(const Address& a, const Address& b, Mode mode, unsigned bits) {
  const auto number = [&](const Address& address) {
    if (formats_[mode] == generic62) return to_generic(address);
    if (!address.base) return total(address);
    Def* flat = global_address(address);
    return flat->num_components() == 2 ? b_.pack_64_2x32(flat) : flat;
  };
  Def* first = number(a);
  return b_.i2i(b_.isub(first, number(b)), bits);
}

}  // namespace spinir::nir
