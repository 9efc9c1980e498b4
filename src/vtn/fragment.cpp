#include "vtn/operands.h"

namespace spinir::vtn {
namespace {

Def* derivative(Translator& t, Op op, Def* value) { return t.b.emit(op, value->shape, {value}); }

}  // namespace

void handle(Translator& t, OneOf<spv::DPdx, spv::DPdy, spv::Fwidth, spv::DPdxFine, spv::DPdyFine, spv::FwidthFine,
                                 spv::DPdxCoarse, spv::DPdyCoarse, spv::FwidthCoarse>
                               op) {
  // The opcodes are three runs of x, y and both.
  constexpr std::array<std::array<Op, 2>, 3> kOps = {
      {{Op::ddx, Op::ddy}, {Op::ddx_fine, Op::ddy_fine}, {Op::ddx_coarse, Op::ddy_coarse}}};
  const unsigned place = static_cast<unsigned>(op.opcode()) - static_cast<unsigned>(spv::Op::DPdx);
  const auto& axes = kOps[place / 3];
  Def* value = t.floating(op.p()).def;
  if (place % 3 != 2) return t.define(op, derivative(t, axes[place % 3], value));
  Def* x = t.b.fabs(derivative(t, axes[0], value));
  t.define(op, t.b.fadd(x, t.b.fabs(derivative(t, axes[1], value))));
}

void handle(Translator& t, spv::DemoteToHelperInvocation) { t.b.demote(); }

void handle(Translator& t, spv::IsHelperInvocationEXT op) { t.define(op, t.b.is_helper_invocation()); }

void handle(Translator& t, spv::BeginInvocationInterlockEXT) { t.b.begin_invocation_interlock(); }

void handle(Translator& t, spv::EndInvocationInterlockEXT) { t.b.end_invocation_interlock(); }

void handle(Translator& t, spv::amd_vertex::InterpolateAtVertexAMD op) {
  Def* input = t.deref(t.pointer(op.interpolant()));
  require(input->mode() == Mode::shader_in && input->type()->is_scalar_or_vector(),
          "the interpolant must point to a scalar or vector input");
  t.define(op, t.b.interp_deref_at_vertex(input->type()->shape, input, t.uint32(op.vertex_idx())));
}

}  // namespace spinir::vtn
