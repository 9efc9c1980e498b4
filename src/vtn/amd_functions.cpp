// SPV_AMD_shader_trinary_minmax and SPV_AMD_gcn_shader.

#include "vtn/builtin.h"

namespace spinir::vtn {
namespace {

using MinMax = spv::amd_minmax::Op;

template <Op kOp>
Var of_three(const Var& x, const Var& y, const Var& z) {
  return Alu{kOp}(Alu{kOp}(x, y), z);
}

template <Op kMin, Op kMax>
Var median(const Var& x, const Var& y, const Var& z) {
  return Alu{kMax}(Alu{kMin}(x, y), Alu{kMin}(Alu{kMax}(x, y), z));
}

constexpr BuiltinTable<MinMax::FMin3AMD, MinMax::SMid3AMD> kBuiltins = {
    {MinMax::FMin3AMD, on_floats(of_three<Op::fmin>)},
    {MinMax::UMin3AMD, on_integers(of_three<Op::umin>)},
    {MinMax::SMin3AMD, on_integers(of_three<Op::imin>)},
    {MinMax::FMax3AMD, on_floats(of_three<Op::fmax>)},
    {MinMax::UMax3AMD, on_integers(of_three<Op::umax>)},
    {MinMax::SMax3AMD, on_integers(of_three<Op::imax>)},
    {MinMax::FMid3AMD, on_floats(median<Op::fmin, Op::fmax>)},
    {MinMax::UMid3AMD, on_integers(median<Op::umin, Op::umax>)},
    {MinMax::SMid3AMD, on_integers(median<Op::imin, Op::imax>)},
};

// The axis that a direction follows most. On a tie z goes before y, and y before x, as in Vulkan's "Cube Map Face
// Selection".
struct MajorAxis {
  explicit MajorAxis(const Var& direction) {
    const Var size = fabs(direction);
    is_z = size[2] >= fmax(size[0], size[1]);
    is_y = size[1] >= size[0];
    value = pick(direction[0], direction[1], direction[2]);
    is_negative = value < 0.0;
  }

  Var pick(const Formula& for_x, const Formula& for_y, const Formula& for_z) const {
    return bcsel(is_z, for_z, bcsel(is_y, for_y, for_x));
  }

  Var is_z;
  Var is_y;
  Var value;
  Var is_negative;
};

Var cube_direction(Translator& t, Id id) { return operand(t, id, nir::vector_type(BaseType::float32, 3)); }

}  // namespace

void handle(Translator& t, spv::amd_minmax::Any op) { kBuiltins.translate(t, op, op.number(), arguments(op)); }

void handle(Translator& t, spv::amd_gcn::CubeFaceIndexAMD op) {
  const Var direction = cube_direction(t, op.p());
  const MajorAxis axis(direction);
  const Var positive_face = axis.pick(direction.number(0), 2.0, 4.0);
  t.define(op.result(), float_result(t, op), Var(bcsel(axis.is_negative, positive_face + 1.0, positive_face)).def());
}

void handle(Translator& t, spv::amd_gcn::CubeFaceCoordAMD op) {
  const Var p = cube_direction(t, op.p());
  const MajorAxis axis(p);
  const Var mirrored = bcsel(axis.is_negative, -p, p);
  const Var across = axis.pick(-mirrored[2], p[0], mirrored[0]);
  const Var upright = -p[1];
  const Var down = axis.pick(upright, mirrored[2], upright);
  const Var on_face(t.b, t.b.vec({across.src(), down.src()}));
  t.define(op.result(), float_result(t, op), Var(on_face * (0.5 / fabs(axis.value)) + 0.5).def());
}

void handle(Translator& t, spv::amd_gcn::TimeAMD op) {
  Def* clock = t.b.shader_clock({.memory_scope = nir::Scope::subgroup});
  t.define(op.result(), integer_result(t, op), t.b.pack_64_2x32(clock));
}

}  // namespace spinir::vtn
