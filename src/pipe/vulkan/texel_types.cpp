#include "pipe/vulkan/texel_types.h"

#include "nir/lower/derefs.h"

namespace spinir::pipe::vulkan {

using namespace nir;

namespace {

bool is_at(const Variable& variable, BindingPoint point) {
  return variable.mode == Mode::uniform && BindingPoint{variable.decorations.get(Field::descriptor_set).value_or(0),
                                                        variable.decorations.get(Field::binding).value_or(0)} == point;
}

bool is_at(const Def& def, BindingPoint point) {
  return def.op == Op::deref_var && is_at(*def.as<DerefVar>().variable(), point);
}

}  // namespace

TexelFreedom texel_freedom(const nir::Shader& shader, BindingPoint point) {
  bool is_plain = true;
  bool has_floats = false;
  bool has_integers = false;
  for_each_instr(shader, [&](const Instr& instr) {
    for (const Def* image : instr.srcs()) {
      if (!is_at(*image, point)) continue;
      const bool accesses =
          instr.op == Op::txf || instr.op == Op::image_deref_load || instr.op == Op::image_deref_store;
      is_plain &= (accesses || instr.op == Op::txs || instr.op == Op::image_deref_size) &&
                  image->type()->format == ImageFormat::unknown && bit_size(image->type()->base) == 32;
      (is_float(image->type()->base) ? has_floats : has_integers) |= accesses;
    }
  });
  if (!is_plain) return TexelFreedom::none;
  return has_floats == has_integers ? TexelFreedom::any : TexelFreedom::sign;
}

BaseType texel_type_for(TexelFormat format, BaseType declared, TexelFreedom freedom) {
  if (freedom == TexelFreedom::none || (freedom == TexelFreedom::sign && format.is_integer() != is_integer(declared)))
    return declared;
  return format.is_integer() ? integer_type(32, format.is_signed_integer()) : BaseType::float32;
}

void set_texel_type(nir::Shader& shader, BindingPoint point, BaseType base) {
  for (Variable* variable : shader.variables) {
    if (!is_at(*variable, point) || !variable->type->is(TypeKind::image)) continue;
    Type sketch = *variable->type;
    sketch.base = base;
    variable->type = shader.types.intern(sketch);
  }
  for_each_instr(shader, [&](Instr& instr) {
    if (is_at(instr, point)) instr.set_type(instr.as<DerefVar>().variable()->type);
    if (instr.num_srcs == 0 || !is_at(*instr.src(0), point)) return;
    if (instr.kind() == OpKind::tex) instr.set_type(instr.src(0)->type());
    for (const Index index : {Index::dest_type, Index::src_type}) {
      if (uint32_t* word = instr.op != Op::txs ? instr.find(index) : nullptr) *word = static_cast<uint32_t>(base);
    }
  });
}

}  // namespace spinir::pipe::vulkan
