#include "vtn/translator.h"

// Instructions by which a shader tells its author something.
namespace spinir::vtn {

void handle(Translator& t, spv::ReadClockKHR op) {
  const Type* type = t.type(op.result_type());
  require(is_integer(type->base) && (type->shape == Shape(64) || type->shape == Shape(32, 2)),
          "a clock is one 64-bit or two 32-bit integers, not ", type);
  Def* halves = t.b.shader_clock({t.scope(op.scope())});
  t.define(op, type->shape.bits == 64 ? t.b.pack_64_2x32(halves) : halves);
}

void handle(Translator& t, spv::AbortKHR op) {
  const Type* type = t.type(op.message_type());
  const Value& message = t.value(op.message(), type);
  // The host reads the message in the layout of this type, which a temporary would drop.
  Def* laid_out = t.b.deref_var(t.b.function().add_local(type));
  t.store(laid_out, message);
  t.b.abort(laid_out);
}

void handle(Translator& t, spv::debug_printf::DebugPrintf op) {
  const Constant* format = t.shader.add_constant(
      {.type = nir::void_type(), .kind = nir::ConstantKind::string, .text = t.module.string(op.format())});
  const std::span<const Id> ids = op.id_ref();
  const std::span<Def*> arguments = t.scratch.array<Def*>(ids.size());
  for (size_t i = 0; i < ids.size(); ++i) {
    const Value& value = t.value(ids[i]);
    const bool is_address = value.type->is(TypeKind::pointer) && value.type->mode == Mode::global;
    arguments[i] = is_address ? t.b.ptr_to_int(64, value.def) : t.scalar_or_vector(ids[i]).def;
  }
  t.b.debug_printf(arguments, format);
}

void handle(Translator& t, spv::debug_break::DebugBreak) { t.b.debug_break(); }

}  // namespace spinir::vtn
