// A fragment's inputs at other places than its own.

#include "vtn/builtin.h"

namespace spinir::vtn {
namespace {

Def* interpolate(Translator& t, spv::glsl::InterpolateAtSample op, Def* input) {
  const Shape shape = input->type()->shape;
  if (op.number() == spv::glsl::Op::InterpolateAtCentroid) return t.b.interp_deref_at_centroid(shape, input);
  if (op.number() == spv::glsl::Op::InterpolateAtSample)
    return t.b.interp_deref_at_sample(shape, input, t.uint32(op.sample()));
  Def* offset = t.floating(op.as<spv::glsl::InterpolateAtOffset>().offset()).def;
  require(offset->num_components() == 2, "the offset must have two components");
  return t.b.interp_deref_at_offset(shape, input, offset);
}

}  // namespace

void handle(
    Translator& t,
    OneOf<spv::glsl::InterpolateAtSample, spv::glsl::InterpolateAtCentroid, spv::glsl::InterpolateAtOffset> op) {
  const Type* type = float_result(t, op);
  Def* input = t.deref(t.pointer(op.interpolant()), type);
  require(input->mode() == Mode::shader_in, "the interpolant must be an input");
  t.require_same_type(input->type(), type);
  // Hardware interpolates whole vectors.
  const bool is_component = input->op == Op::deref_array && input->src(0)->type()->is(TypeKind::vector);
  Def* value = interpolate(t, op, is_component ? input->src(0) : input);
  t.define(op.result(), type, is_component ? t.b.vector_extract(value, input->src(1)) : value);
}

}  // namespace spinir::vtn
