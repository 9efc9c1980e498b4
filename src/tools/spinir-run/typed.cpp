#include "tools/spinir-run/typed.h"

#include <algorithm>
#include <charconv>
#include <cstdio>
#include <cstring>
#include <unordered_set>

#include "spinir/nir/evaluate.h"
#include "tools/spinir-run/words.h"

namespace spinir::run {

using namespace nir;

namespace {

constexpr uint64_t kMaxValues = 1 << 24;
constexpr uint64_t kMaxBytes = uint64_t{1} << 32;

/// A TYPE.
struct Notation {
  BaseType base = BaseType::uint32;
  bool is_hexadecimal = false;
};

Notation parse_notation(std::string_view text) {
  const uint64_t bits = text.empty() ? 0 : tools::parse_scalar(text.substr(1), BaseType::uint8).value_or(0);
  const bool is_known = std::has_single_bit(bits) && bits >= (text[0] == 'f' ? 16 : 8) && bits <= 64 &&
                        std::string_view("iuxf").find(text[0]) != std::string_view::npos;
  require(is_known, "'", text, "' is no type; the types are i8 to i64, u8 to u64, x8 to x64 and f16 to f64");
  return {text[0] == 'f' ? float_type(bits) : integer_type(bits, text[0] == 'i'), text[0] == 'x'};
}

/// A run-time array of scalars, which needs no shader.
Type list_of(BaseType base) { return {.kind = TypeKind::array, .element = scalar_type(base)}; }

/// The type that `text` is about, and removes the TYPE that chose it.
Type take_type(const Slot& slot, std::string_view& text) {
  const size_t colon = text.find(':');
  if (colon == std::string_view::npos) return slot.type ? *slot.type : list_of(BaseType::uint32);
  return list_of(parse_notation(std::exchange(text, text.substr(colon + 1)).substr(0, colon)).base);
}

bool is_open_ended(const Type& type) { return type.is(TypeKind::array) && type.length.value == 0; }
bool is_composite(const Type& type) { return type.is_indexable() || type.is(TypeKind::struct_); }
/// A pointer counts as its address.
BaseType base_of(const Type& leaf) {
  return leaf.is(TypeKind::scalar) ? leaf.base : integer_type(leaf.size == 4 ? 32 : 64);
}
unsigned size_of(BaseType base) { return scalar_type(base)->size; }

/// The run-time array at the end of a type, and its offset.
std::pair<const Type*, uint64_t> open_end(const Type& whole) {
  const Type* type = &whole;
  uint64_t offset = 0;
  while (!type->members.empty()) {
    offset += type->members.back().offset.value;
    type = type->members.back().type;
  }
  return {is_open_ended(*type) && type->step() != 0 ? type : nullptr, offset};
}

/// Expands `VALUE*COUNT` and `FIRST..LAST`.
std::vector<std::string> expand(std::string_view list) {
  std::vector<std::string> values;
  for (const std::string_view item : split(list, ',')) {
    const auto number = [&](std::string_view text, BaseType type) {
      const std::optional<uint64_t> bits = tools::parse_scalar(text, type);
      require(bits.has_value(), "'", item, "' is neither VALUE*COUNT nor FIRST..LAST in whole numbers");
      return sign_extend(bits.value_or(0), type == BaseType::int32 ? 32 : 64);
    };
    const size_t star = item.find('*');
    const size_t dots = item.find("..");
    const bool is_range = star == std::string_view::npos && dots != std::string_view::npos;
    const int64_t first = is_range ? number(item.substr(0, dots), BaseType::int32) : 0;
    const int64_t last = is_range ? number(item.substr(dots + 2), BaseType::int32) : 0;
    const uint64_t count =
        star != std::string_view::npos ? number(item.substr(star + 1), BaseType::uint32) : std::abs(last - first) + 1;
    if (values.size() + count > kMaxValues) fail(ErrorCode::limit, "a list has more than ", kMaxValues, " values");
    for (int64_t i = 0; i < static_cast<int64_t>(count); ++i)
      values.emplace_back(is_range ? std::to_string(last < first ? first - i : first + i) : item.substr(0, star));
  }
  return values;
}

class Encoder {
 public:
  Encoder(const Slot& slot, std::string_view list, bool signless)
      : slot_(slot), values_(expand(list)), signless_(signless) {}

  pipe::Bytes run(const Type& type) {
    const auto [array, offset] = open_end(type);
    grow(array ? offset : type.size);
    const bool is_full = fill(type, 0);
    require(used_ == values_.size(), slot_, " takes ", used_, used_ == 1 ? " value" : " values", ", not ",
            values_.size());
    require(is_full, slot_, " needs more than ", used_, used_ == 1 ? " value" : " values", " to fill ",
            array ? "an element of " : "", &type);
    return std::move(bytes_);
  }

 private:
  void grow(uint64_t size) {
    if (size > kMaxBytes) fail(ErrorCode::limit, slot_, " would have more than ", kMaxBytes, " bytes");
    if (size > bytes_.size()) bytes_.resize(size);
  }

  // It recurses no deeper than kMaxTypeDepth.
  bool fill(const Type& type, uint64_t offset) {
    if (!is_composite(type)) return put(base_of(type), offset);
    for (uint32_t i = 0; is_open_ended(type) ? used_ < values_.size() : i < type.num_children(); ++i) {
      const Type* child = type.child(i);
      if (hollow_.contains(child)) {
        if (type.is(TypeKind::struct_)) continue;
        break;
      }
      if (is_open_ended(type)) grow(offset + type.child_offset(i + 1));
      const size_t before = used_;
      if (!fill(*child, offset + type.child_offset(i))) return false;
      if (used_ == before) hollow_.insert(child);
    }
    return true;
  }

  bool put(BaseType base, uint64_t offset) {
    if (used_ == values_.size()) return false;
    const std::string& text = values_[used_++];
    const std::optional<uint64_t> parsed = tools::parse_scalar(text, base, signless_);
    require(parsed.has_value(), "'", text, "' does not fit ", scalar_type(base), ", in ", slot_);
    const uint64_t bits = parsed.value_or(0);
    grow(offset + size_of(base));
    std::memcpy(&bytes_[offset], &bits, size_of(base));
    return true;
  }

  const Slot& slot_;
  std::vector<std::string> values_;
  bool signless_;
  size_t used_ = 0;
  /// The types that take no value. Walking one twice could take for ever, as nothing runs out.
  std::unordered_set<const Type*> hollow_;
  pipe::Bytes bytes_;
};

std::string format_scalar(uint64_t bits, Notation notation) {
  const unsigned size = bit_size(notation.base);
  if (notation.base == BaseType::bool_) return bits != 0 ? "true" : "false";
  std::array<char, 32> text{};
  if (notation.is_hexadecimal || is_encoded_float(notation.base)) {
    std::snprintf(text.data(), text.size(), "0x%0*llx", static_cast<int>(size / 4),
                  static_cast<unsigned long long>(bits));
  } else if (!is_float(notation.base)) {
    return is_signed(notation.base) ? std::to_string(sign_extend(bits, size)) : std::to_string(bits);
  } else if (const double value = decode_float(bits, size); size == 64) {
    std::to_chars(text.begin(), text.end(), value);
  } else {
    std::to_chars(text.begin(), text.end(), static_cast<float>(value));
  }
  return text.data();
}

class Printer {
 public:
  Printer(const pipe::Bytes& bytes, bool is_hexadecimal, size_t limit)
      : bytes_(bytes), is_hexadecimal_(is_hexadecimal), left_(limit) {}

  // It recurses no deeper than kMaxTypeDepth.
  void print(const Type& type, uint64_t offset) {
    if (left_ != 0) --left_;
    if (!is_composite(type)) return print_scalar(base_of(type), offset);
    const bool is_struct = type.is(TypeKind::struct_);
    const bool has_lines = is_open_ended(type) && type.element->is(TypeKind::struct_);
    text += is_struct ? '{' : '[';
    for (uint32_t i = 0; is_open_ended(type) ? type.step() != 0 : i < type.num_children(); ++i) {
      const uint64_t at = offset + type.child_offset(i);
      if (at >= bytes_.size() && !is_open_ended(*type.child(i))) break;
      text += concat(i == 0 ? "" : ",", has_lines ? "\n  " : i == 0 ? "" : " ");
      if (left_ == 0) {
        text += "...";
        break;
      }
      if (is_struct && !type.members[i].name.empty()) text += concat(type.members[i].name, ": ");
      print(*type.child(i), at);
    }
    text += is_struct ? '}' : ']';
  }

  std::string text;

 private:
  void print_scalar(BaseType base, uint64_t offset) {
    uint64_t bits = 0;
    if (offset < bytes_.size())
      std::memcpy(&bits, &bytes_[offset], std::min<size_t>(size_of(base), bytes_.size() - offset));
    text += format_scalar(bits, {base, is_hexadecimal_});
  }

  const pipe::Bytes& bytes_;
  bool is_hexadecimal_;
  size_t left_;
};

}  // namespace

Array parse_values(const Slot& slot, std::string_view text) {
  const size_t length = text.size();
  const Type type = take_type(slot, text);
  const bool is_explicit = text.size() != length;
  // A kernel's integers have no sign, and the words of a slot without a type have none either.
  pipe::Bytes bytes = Encoder(slot, text, !is_explicit && (slot.is_kernel_argument || !slot.type)).run(type);
  if (!is_explicit) return as_array(slot, std::move(bytes));
  return {type.element->base, {bytes.size() / type.element->size}, std::move(bytes)};
}

uint64_t parse_count(const Slot& slot, std::string_view text) {
  const Type type = take_type(slot, text);
  const std::optional<uint64_t> count = tools::parse_scalar(text, BaseType::uint32);
  require(count.has_value(), "'", text, "' is no count, for ", slot);
  const auto [array, offset] = open_end(type);
  const uint64_t size = array ? offset + count.value_or(0) * array->step() : count.value_or(0) * type.size;
  if (size > kMaxBytes) fail(ErrorCode::limit, slot, " would have more than ", kMaxBytes, " bytes");
  return size;
}

std::string format_values(const Slot& slot, const pipe::Bytes& bytes, std::string_view type, size_t limit) {
  const Notation notation = type.empty() ? Notation() : parse_notation(type);
  // Elements that overlap could otherwise be without number.
  Printer printer(bytes, notation.is_hexadecimal, std::min(limit, 16 * bytes.size() + 16));
  printer.print(type.empty() && slot.type ? *slot.type : list_of(notation.base), 0);
  return std::move(printer.text);
}

std::optional<BaseType> scalar_type_of(const Slot& slot) {
  std::optional<BaseType> found;
  std::unordered_set<const Type*> seen;
  for (std::vector<const Type*> pending = {slot.type}; slot.type && !pending.empty();) {
    const Type* type = pending.back();
    pending.pop_back();
    if (!seen.insert(type).second) continue;
    if (type->is_indexable()) pending.push_back(type->child(0));
    for (const Member& member : type->members) pending.push_back(member.type);
    if (is_composite(*type)) continue;
    if (found.value_or(base_of(*type)) != base_of(*type)) return std::nullopt;
    found = base_of(*type);
  }
  return found;
}

Array as_array(const Slot& slot, pipe::Bytes bytes) {
  BaseType base = scalar_type_of(slot).value_or(BaseType::uint32);
  if (is_encoded_float(base)) base = integer_type(bit_size(base));
  if (bytes.size() % size_of(base) != 0) base = BaseType::uint8;
  std::vector<uint64_t> shape = {bytes.size() / size_of(base)};
  const auto [array, offset] = slot.type ? open_end(*slot.type) : std::pair<const Type*, uint64_t>();
  if (array && offset == 0 && array->step() > size_of(base) && array->step() % size_of(base) == 0 &&
      bytes.size() % array->step() == 0)
    shape = {bytes.size() / array->step(), array->step() / size_of(base)};
  return {base, shape, std::move(bytes)};
}

}  // namespace spinir::run
