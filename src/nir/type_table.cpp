#include <algorithm>
#include <functional>

#include "spinir/nir/type.h"
#include "spinir/util/error.h"

namespace spinir::nir {

struct TypeTable::Entry : Type {
  explicit Entry(const Type& sketch) : Type(sketch) {}

  uint64_t hash = 0;
  Entry* next_in_bucket = nullptr;
  Entry* next = nullptr;  // In order of creation, so after the types that it contains.
  const Type* bare = nullptr;
};

namespace {

constexpr size_t kFirstBuckets = 32;

uint64_t mix(uint64_t hash, uint64_t value) { return (std::rotl(hash, 23) ^ value) * 0x9e3779b97f4a7c15; }
uint64_t mix(uint64_t hash, const void* pointer) { return mix(hash, reinterpret_cast<uintptr_t>(pointer)); }
uint64_t mix(uint64_t hash, Number number) { return number.open ? mix(hash, number.open) : mix(hash, number.value); }
uint64_t mix(uint64_t hash, std::string_view text) {
  return text.empty() ? hash : mix(hash, std::hash<std::string_view>{}(text));
}

uint64_t mix(uint64_t hash, const Decorations& decorations) {
  // No decorations at all must leave the hash as it is.
  uint64_t bits =
      uint64_t(decorations.qualifiers) << 32 | uint64_t(decorations.access) << 8 | uint64_t(decorations.builtin);
  for (unsigned field = 0; field < kNumFields; ++field)
    bits ^= std::rotl(uint64_t{decorations.get(Field(field)).value_or(0)}, 5 * field);
  return hash + bits * 0x9e3779b97f4a7c15;
}

// Offsets that the table derives are no part of a type's identity.
bool declares_offsets(const Type& type) { return has(type.flags, TypeFlags::explicit_layout); }

uint64_t small_fields(const Type& type) {
  return uint64_t(type.kind) | uint64_t(type.base) << 6 | uint64_t(type.mode) << 12 | uint64_t(type.dim) << 18 |
         uint64_t(type.format) << 24 | uint64_t(type.flags) << 32 | uint64_t(type.access) << 48;
}

uint64_t hash_of(const Type& type) {
  const uint64_t sizes = uint64_t{type.length.value} << 32 | type.stride.value;
  uint64_t hash =
      mix(mix(std::rotl(sizes, 17) ^ reinterpret_cast<uintptr_t>(type.element), small_fields(type)), type.name);
  if (type.length.open || type.stride.open) hash = mix(mix(hash, type.length), type.stride);
  for (const Member& member : type.members) {
    hash = mix(mix(hash, member.type), member.name);
    if (member.decorations != &kNoDecorations) hash = mix(hash, *member.decorations);
    if (declares_offsets(type)) hash = mix(hash, member.offset);
  }
  for (const auto& [key, value] : type.attributes) hash = value->is_open() ? mix(hash, value) : mix(hash, value->value);
  return hash;
}

bool same_attribute(const Attribute& a, const Attribute& b) {
  if (a.key != b.key) return false;
  if (a.value->is_open() || b.value->is_open()) return a.value == b.value;
  return a.value->kind == b.value->kind && a.value->value == b.value->value && a.value->text == b.value->text;
}

bool equal(const Type& a, const Type& b) {
  const auto same_member = [&](const Member& x, const Member& y) {
    return x.type == y.type && (!declares_offsets(a) || x.offset == y.offset) && x.name == y.name &&
           *x.decorations == *y.decorations;
  };
  return small_fields(a) == small_fields(b) && a.element == b.element && a.length == b.length && a.stride == b.stride &&
         a.name == b.name && std::ranges::equal(a.members, b.members, same_member) &&
         std::ranges::equal(a.attributes, b.attributes, same_attribute);
}

uint64_t align_up(uint64_t value, uint64_t alignment) { return (value + alignment - 1) & ~(alignment - 1); }

uint32_t checked_size(uint64_t size) {
  if (size > kMaxTypeSize) fail(ErrorCode::limit, "a type of ", size, " bytes is past the limit of ", kMaxTypeSize);
  return size;
}

uint16_t saturated_leaves(uint64_t leaves) { return std::min<uint64_t>(leaves, kManyLeaves); }

void derive_struct(Type& type) {
  uint64_t end = 0;
  uint64_t leaves = 0;
  type.has_layout = declares_offsets(type);
  for (const Member& member : type.members) {
    const uint8_t align = has(type.flags, TypeFlags::packed) ? 1 : member.type->align;
    if (!declares_offsets(type)) const_cast<Member&>(member).offset = {checked_size(align_up(end, align))};
    end = std::max(end, uint64_t{member.offset.value} + member.type->size);
    leaves += member.type->leaves;
    type.align = std::max(type.align, align);
    type.depth = std::max<uint16_t>(type.depth, member.type->depth + 1);
    type.has_layout |= member.type->has_layout;
  }
  type.size = checked_size(declares_offsets(type) ? end : align_up(end, type.align));
  // Every part of a type with few leaves has a leaf, so that their number bounds the work of walking it.
  type.leaves = leaves == 0 ? kManyLeaves : saturated_leaves(leaves);
}

// Vectors with a stride, matrices and arrays.
void derive_sequence(Type& type) {
  const Type* child = type.child(0);
  const uint64_t count = type.length.value;
  const bool row_major = has(type.flags, TypeFlags::row_major);
  const uint64_t spanned = count == 0 ? 0 : (count - 1) * type.step() + child->size;
  type.size = checked_size(type.is(TypeKind::vector) || row_major ? spanned : count * type.step());
  type.align = child->align;
  type.has_layout = type.stride != Number{} || row_major || child->has_layout;
  type.leaves = count == 0 || type.length.open ? kManyLeaves : saturated_leaves(count * child->leaves);
  if (type.is(TypeKind::vector)) {
    type.shape = {bit_size(type.base), type.length.value};
    type.leaves = 1;
  }
}

void catch_up(Number& number) {
  if (!number.open) return;
  number.value = checked_size(number.open->value);
  if (!number.open->is_open()) number.open = nullptr;
}

}  // namespace

void TypeTable::derive(Type& type) const {
  type.shape = {};
  type.leaves = kManyLeaves;
  type.depth = type.element ? type.element->depth + 1 : 0;
  type.has_layout = false;
  type.size = type.align = 1;
  if (type.is(TypeKind::struct_)) {
    derive_struct(type);
  } else if (type.is_indexable()) {
    derive_sequence(type);
  } else if (type.is(TypeKind::pointer) || type.is_handle()) {
    type.shape = Shape::pointer(type.is_handle() ? Mode::uniform : type.mode);
    type.leaves = 1;
    type.size = type.align = pointer_bits / 8;
  } else if (type.is(TypeKind::cooperative_matrix)) {
    const uint64_t rows = checked_size(type.attribute(AttributeKey::rows)->value);
    const uint64_t columns = checked_size(type.attribute(AttributeKey::columns)->value);
    type.size = checked_size(uint64_t{checked_size(rows * columns)} * type.element->size);
    type.align = type.element->align;
  }
  if (type.depth > kMaxTypeDepth) fail(ErrorCode::limit, "types nest deeper than the limit of ", kMaxTypeDepth);
}

TypeTable::Entry*& TypeTable::bucket(uint64_t hash) { return buckets_[(hash >> 32) & (buckets_.size() - 1)]; }

[[gnu::noinline]] void TypeTable::rehash(size_t buckets) {
  buckets_ = arena_.array<Entry*>(buckets);
  for (Entry* entry = first_; entry; entry = entry->next) {
    // Appending keeps the oldest first among types that specialisation has made equal.
    Entry** link = &bucket(entry->hash);
    while (*link) link = &(*link)->next_in_bucket;
    *link = entry;
    entry->next_in_bucket = nullptr;
  }
}

const Type* TypeTable::intern(const Type& sketch) {
  if (sketch.is(TypeKind::void_)) return void_type();
  if (sketch.is_scalar_or_vector() && sketch.stride == Number{}) return vector_type(sketch.base, sketch.length.value);
  if (count_ >= buckets_.size()) rehash(std::max(kFirstBuckets, buckets_.size() * 4));

  const uint64_t hash = hash_of(sketch);
  Entry** link = &bucket(hash);
  for (; *link; link = &(*link)->next_in_bucket) {
    if ((*link)->hash == hash && equal(**link, sketch)) return *link;
  }

  auto* entry = arena_.make<Entry>(sketch);
  entry->hash = hash;
  entry->name = arena_.copy(sketch.name);
  entry->attributes = arena_.copy(sketch.attributes);
  const std::span<Member> members = arena_.copy(sketch.members);
  for (Member& member : members) {
    member.name = arena_.copy(member.name);
    if (member.decorations == &kNoDecorations) continue;
    member.decorations =
        *member.decorations == kNoDecorations ? &kNoDecorations : arena_.make<Decorations>(*member.decorations);
  }
  entry->members = members;
  derive(*entry);
  *link = entry;
  (last_ ? last_->next : first_) = entry;
  last_ = entry;
  ++count_;
  return entry;
}

const Type* TypeTable::array(const Type* element, Number length, Number stride) {
  return intern({.kind = TypeKind::array, .element = element, .length = length, .stride = stride});
}

const Type* TypeTable::matrix(BaseType base, unsigned columns, unsigned rows, uint32_t stride, bool row_major) {
  row_major = row_major && stride != 0;
  const Type* column =
      intern({.kind = TypeKind::vector, .base = base, .length = {rows}, .stride = {row_major ? stride : 0}});
  return intern({.kind = TypeKind::matrix,
                 .base = base,
                 .flags = row_major ? TypeFlags::row_major : TypeFlags::none,
                 .element = column,
                 .length = {columns},
                 .stride = {stride}});
}

// Half of all types are pointers. Flattening leaves of intern() only what they need.
[[gnu::flatten]] const Type* TypeTable::pointer(Mode mode, const Type* pointee, Number stride) {
  return intern({.kind = TypeKind::pointer, .mode = mode, .element = pointee, .stride = stride, .name = ""});
}

const Type* TypeTable::bare(const Type* type) {
  if (type->kind <= TypeKind::vector)
    return type->is(TypeKind::void_) ? type : vector_type(type->base, type->length.value);
  auto* entry = static_cast<Entry*>(const_cast<Type*>(type));
  if (entry->bare) return entry->bare;
  if (type->is(TypeKind::matrix) && !type->has_layout) return type;

  const std::span<Member> members = arena_.array<Member>(type->members.size());
  for (size_t i = 0; i < members.size(); ++i) members[i].type = bare(type->members[i].type);
  const Type* element = type->element && !type->is(TypeKind::pointer) ? bare(type->element) : nullptr;
  Type sketch = *type;
  sketch.element = element;
  sketch.members = members;
  sketch.stride = {};
  if (!type->is(TypeKind::opaque)) sketch.name = {};
  sketch.flags &= TypeFlags::arrayed | TypeFlags::multisampled | TypeFlags::sampled | TypeFlags::storage;
  return entry->bare = intern(sketch);
}

void TypeTable::refresh() {
  for (Entry* entry = first_; entry; entry = entry->next) {
    require(!entry->length.open || entry->length.open->value != 0, "an array's length is specialised to 0");
    catch_up(entry->length);
    catch_up(entry->stride);
    for (const Member& member : entry->members) catch_up(const_cast<Member&>(member).offset);
    derive(*entry);
    entry->hash = hash_of(*entry);
    entry->bare = nullptr;
  }
  rehash(buckets_.size());
}

}  // namespace spinir::nir
