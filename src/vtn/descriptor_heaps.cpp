#include "vtn/operands.h"

// Heaps are untyped variables, so access chains and loads reach their images and samplers. Only buffers need more.
namespace spinir::vtn {

void handle(Translator& t, spv::BufferPointerEXT op) {
  const Type* type = t.type(op.result_type());
  require(type->is(TypeKind::pointer) && (type->mode == Mode::ubo || type->mode == Mode::ssbo),
          "the result must point into a uniform or storage buffer, but its type is ", type);
  const Value& pointer = t.pointer(op.buffer());
  Def* descriptor = t.deref(pointer, t.types.intern({.kind = TypeKind::buffer, .mode = type->mode}));
  require(descriptor->type()->is(TypeKind::buffer) && descriptor->mode() == Mode::uniform,
          "the operand must point to a buffer descriptor in a heap");
  Def* memory = t.b.buffer_pointer(Shape::pointer(type->mode), descriptor);
  t.define(op.result(), Value(type, memory, access_of(t, pointer) & Access::non_uniform));
}

}  // namespace spinir::vtn
