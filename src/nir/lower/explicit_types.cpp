// Vulkan, "Offset and Stride Assignment": std140 uses the extended alignment, std430 the base alignment.

#include <algorithm>
#include <bit>

#include "nir/lower/derefs.h"
#include "spinir/nir/rewrite.h"
#include "spinir/util/error.h"

namespace spinir::nir {
namespace {

class Layout final : public Retyper {
 public:
  Layout(Shader& shader, Arena& scratch, LayoutRule rule) : Retyper(shader, scratch), rule_(rule), aligns_(&scratch) {}

  /// The distance between elements of a type that this layout has made.
  uint32_t stride_of(const Type* type) { return checked(align_up(size_of(type), align_in_aggregate(type))); }

 private:
  static uint32_t checked(uint64_t size) {
    if (size > kMaxTypeSize) fail(ErrorCode::limit, "a type of ", size, " bytes is past the limit of ", kMaxTypeSize);
    return size;
  }

  uint32_t align_of(const Type* type) {
    if (rule_ == LayoutRule::opencl) return type->align;
    if (type->is_scalar_or_vector()) return rule_ == LayoutRule::scalar ? scalar_type(type->base)->size : type->align;
    if (type->is_indexable()) return align_in_aggregate(type->element);
    if (!type->is(TypeKind::struct_)) return type->align;
    uint32_t& known = aligns_[type];
    if (known != 0) return known;
    uint32_t align = 1;
    for (const Member& member : type->members) align = std::max(align, align_in_aggregate(member.type));
    return known = align;
  }

  uint32_t align_in_aggregate(const Type* type) {
    return std::max(align_of(type), rule_ == LayoutRule::std140 ? 16U : 1);
  }

  uint64_t size_of(const Type* type) {
    if (type->is(TypeKind::vector) && rule_ != LayoutRule::opencl) return type->length.value * type->step();
    return type->is(TypeKind::struct_) ? align_up(type->size, align_of(type)) : type->size;
  }

  const Type* convert(const Type* type) override {
    if (type->has_layout || type->is(TypeKind::pointer) || is_opaque(*type->without_arrays())) return type;
    if (type->is(TypeKind::struct_)) return convert_struct(type);
    if (type->is(TypeKind::matrix))
      return shader_.types.matrix(type->base, type->length.value, type->element->length.value,
                                  stride_of(type->element));
    if (type->is(TypeKind::array)) {
      const Type* element = map(type->element);
      return shader_.types.array(element, type->length, {stride_of(element)});
    }
    const bool widens = type->base == BaseType::bool_ && rule_ != LayoutRule::opencl;
    return widens ? vector_type(BaseType::uint32, type->length.value) : type;
  }

  const Type* convert_struct(const Type* type) {
    const std::span<Member> members = scratch_.copy(type->members);
    uint64_t end = 0;
    for (Member& member : members) {
      member.type = map(member.type);
      member.offset = {checked(align_up(end, has(type->flags, TypeFlags::packed) ? 1 : align_of(member.type)))};
      end = member.offset.value + size_of(member.type);
    }
    Type sketch = *type;
    sketch.members = members;
    // Declared offsets would drop the padding at the end, which a kernel copies. The derived ones are the same.
    const bool keeps_padding =
        shader_.environment == Environment::opencl && rule_ == LayoutRule::opencl && end < type->size;
    if (!keeps_padding) sketch.flags |= TypeFlags::explicit_layout;
    return shader_.types.intern(sketch);
  }

  const Constant* convert(const Constant& value, const Type* type) override {
    if (!value.is_open()) return Retyper::convert(value, type);
    const std::array elements = {&value};
    return shader_.add_constant(
        {.type = type, .kind = ConstantKind::expression, .op = Op::b2i, .value = value.value, .elements = elements});
  }

  LayoutRule rule_;
  std::pmr::unordered_map<const Type*, uint32_t> aligns_;
};

Def* adapt(Builder& b, Instr& instr, Layout& layout, Modes modes) {
  if (instr.num_srcs == 0 || !instr.src(0)->is_deref() || !modes.contains(instr.src(0)->mode())) return nullptr;
  const Type* type = instr.src(0)->type();
  if (instr.op == Op::load_deref && instr.shape != type->shape) {
    Instr* wide = b.insert(b.function().copy_instr(instr));
    wide->shape = type->shape;
    return b.ine(wide, b.imm32(0));
  }
  if (instr.op == Op::store_deref && instr.src(1)->shape != type->shape) {
    instr.srcs()[1] = b.b2i(instr.src(1), 32);
    return &instr;
  }
  // The size of a struct with declared offsets leaves out its padding.
  uint32_t* stride = instr.op == Op::deref_ptr_as_array ? instr.find(Index::stride) : nullptr;
  if (!stride || *stride != 0 || layout.stride_of(type) == type->size) return nullptr;
  *stride = layout.stride_of(type);
  return &instr;
}

}  // namespace

bool lower_vars_to_explicit_types(Shader& shader, Modes modes, LayoutRule rule) {
  require_settled_layouts(shader, modes);
  Arena scratch(shader.memory());
  TypeSearch holds_boolean(scratch, [](const Type& type) { return type.base == BaseType::bool_; });
  const bool progress = rewrite(shader, [&](Builder& b, CopyDeref& copy) -> Def* {
    // Only one side of such a copy might keep its booleans.
    const bool is_affected = modes.contains(copy.dest()->mode()) || modes.contains(copy.source()->mode());
    if (rule == LayoutRule::opencl || !is_affected || !holds_boolean(copy.dest()->type())) return nullptr;
    return emit_copy(b, copy) ? removed(b) : nullptr;
  });
  Layout layout(shader, scratch, rule);
  if (!layout.retype(modes)) return progress;
  rewrite(shader, [&](Builder& b, Instr& instr) -> Def* { return adapt(b, instr, layout, modes); });
  return true;
}

}  // namespace spinir::nir
