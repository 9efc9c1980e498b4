// Tex instructions.
#include <algorithm>
#include <cmath>

#include "backend/interp/sampling.h"
#include "backend/interp/texel_access.h"

namespace spinir::interp {

using namespace nir;

namespace {

/// Where each source of a sampling step stands. Those that an instruction lacks are neutral constants.
enum Source : uint8_t {
  kImage,
  kSampler,
  kLayer,
  kReference,
  kLod,  ///< Added to what the derivatives give, if there are any.
  kMinLod,
  kCoord,
  kDdx = kCoord + 3,
  kDdy = kDdx + 3,
  kOffset = kDdy + 3,
  kOffsets = kOffset + 3,
  kNumSources = kOffsets + 8,
};

/// imm[1] of a sampling step is the op, and imm[2] has these.
enum Has : uint8_t { kHasReference = 1, kHasDerivatives = 2, kHasOffsets = 4 };

Texel gather_each(const Machine& m, const Step& step, unsigned lane, Lookup lookup, float lod) {
  Texel texel;
  for (unsigned i = 0; i < 4; ++i) {
    for (unsigned axis = 0; axis < 2; ++axis)
      lookup.offset[axis] = m.lanes<int32_t>(step.srcs[kOffsets + 2 * i + axis])[lane];
    texel[i] = gather(lookup, lod, ImageKind::of(step).detail)[3];
  }
  return texel;
}

Texel sample_lane(const Machine& m, const Step& step, unsigned lane) {
  const auto real = [&](unsigned i) { return std::bit_cast<float>(m.lanes<uint32_t>(step.srcs[i])[lane]); };
  const auto vector = [&](unsigned i) { return Vec3{real(i), real(i + 1), real(i + 2)}; };
  const Image& image = *image_descriptor(m, step, lane, m.get(step.srcs[kImage], lane)).image;
  if (image.levels.empty()) return {};
  Lookup lookup{.image = image,
                .sampler = sampler_of(m, step, lane, m.get(step.srcs[kSampler], lane)),
                .dim = ImageKind::of(step).dim,
                .is_opencl = m.code().function->shader.environment == Environment::opencl,
                .coord = vector(kCoord),
                .layer = real(kLayer)};
  for (unsigned i = 0; i < 3; ++i) lookup.offset[i] = m.lanes<int32_t>(step.srcs[kOffset + i])[lane];
  if ((step.imm[2] & kHasReference) != 0) lookup.reference = real(kReference);

  const auto op = static_cast<Op>(step.imm[1]);
  float lod = real(kLod) + (op == Op::tg4 ? 0 : lookup.sampler.lod_bias);
  if ((step.imm[2] & kHasDerivatives) != 0) lod += level_of_detail(lookup, vector(kDdx), vector(kDdy));
  lod = std::fmax(lod, real(kMinLod));
  if (op == Op::lod) return {std::bit_cast<uint32_t>(level_read(lookup, lod)), std::bit_cast<uint32_t>(lod)};
  if (op != Op::tg4 && op != Op::tg4_implicit_lod) return sample(lookup, lod);
  if ((step.imm[2] & kHasOffsets) != 0) return gather_each(m, step, lane, lookup, lod);
  return gather(lookup, lod, ImageKind::of(step).detail);
}

void run_sample(Machine& m, const Step& step) {
  for (const unsigned lane : m.active()) set_texel(m, step, lane, sample_lane(m, step, lane));
}

class TexDecoder {
 public:
  TexDecoder(Decoder& decoder, const Tex& tex)
      : d_(decoder), tex_(tex), kind_(ImageKind::of(tex.type(), tex.dest_type())), axes_(dimensions_of(kind_.dim)) {
    kind_.is_sparse = tex.sparse();
  }

  void query(Op op) {
    kind_.detail = static_cast<uint32_t>(op);
    emit(run_image_query, {image(), scalar_or_zero(TexSrc::lod)}, 1);
  }

  void fetch() {
    Regs srcs = {image(), scalar_or_zero(TexSrc::lod), scalar_or_zero(TexSrc::ms_index)};
    const Regs coord = components(TexSrc::coord, axes_ + (kind_.is_arrayed ? 1 : 0));
    const Regs offset = tex_.get(TexSrc::offset) ? components(TexSrc::offset, axes_) : Regs{};
    for (unsigned i = 0; i < coord.size(); ++i)
      srcs.push_back(i < offset.size() ? emit_alu(d_, Op::iadd, 32, {coord[i], offset[i]}) : coord[i]);
    emit(run_texel_load, srcs, srcs.size());
  }

  void filter() {
    Regs srcs(kNumSources, d_.constant(4, 0));
    const auto take = [&](TexSrc which, unsigned first, unsigned count) {
      if (tex_.get(which)) std::ranges::copy(components(which, count), srcs.begin() + first);
      return tex_.get(which) != nullptr;
    };
    srcs[kImage] = image();
    srcs[kSampler] = sampler(srcs[kImage]);
    srcs[kMinLod] = d_.constant(4, std::bit_cast<uint32_t>(-INFINITY));
    take(TexSrc::coord, kCoord, axes_);
    if (kind_.is_arrayed && tex_.op != Op::lod) srcs[kLayer] = components(TexSrc::coord, axes_ + 1).back();
    take(tex_.get(TexSrc::lod) ? TexSrc::lod : TexSrc::bias, kLod, 1);
    take(TexSrc::min_lod, kMinLod, 1);
    take(TexSrc::offset, kOffset, axes_);
    take(TexSrc::ddx, kDdx, axes_);
    uint64_t has = take(TexSrc::ddy, kDdy, axes_) ? kHasDerivatives : 0;
    if (take(TexSrc::comparator, kReference, 1)) has |= kHasReference;
    if (take(TexSrc::offsets, kOffsets, 8)) has |= kHasOffsets;
    if (tex_.get(TexSrc::projector)) project(srcs);
    if (tex_.is(OpProperty::convergent) && derive(srcs)) has |= kHasDerivatives;
    kind_.detail = tex_.component() % 4;
    emit(run_sample, srcs, kLayer).imm = {kind_.immediate(), static_cast<uint64_t>(tex_.op), has};
  }

 private:
  Step& emit(StepFunction function, const Regs& srcs, uint32_t checked) {
    Step& step = d_.emit(function, d_.define(tex_), srcs, {kind_.immediate()});
    step.checked = checked;
    return step;
  }

  Regs components(TexSrc which, unsigned count) const {
    const Def* def = tex_.get(which);
    require(def && def->num_components() >= count, "the source ", which, " needs ", count, " components");
    if (def->bit_size() != 32) d_.unsupported(concat("a ", which, " of ", def->bit_size(), " bits"));
    return {d_.value(def).begin(), d_.value(def).begin() + count};
  }

  Reg scalar_or_zero(TexSrc which) const { return tex_.get(which) ? d_.scalar(tex_.get(which)) : d_.constant(4, 0); }

  Reg image() const {
    if (const Def* deref = tex_.get(TexSrc::texture_deref)) return d_.scalar(deref);
    return emit_indexed_handle(d_, Table::images, scalar_or_zero(TexSrc::texture_offset));
  }

  Reg sampler(Reg image) const {
    if (const Def* deref = tex_.get(TexSrc::sampler_deref)) return d_.scalar(deref);
    const Def* index = tex_.get(TexSrc::sampler_offset);
    return index ? emit_indexed_handle(d_, Table::samplers, d_.scalar(index)) : image;
  }

  void project(Regs& srcs) const {
    const Reg divisor = components(TexSrc::projector, 1)[0];
    for (unsigned i = kCoord; i < kCoord + axes_; ++i) srcs[i] = emit_alu(d_, Op::fdiv, 32, {srcs[i], divisor});
    srcs[kReference] = emit_alu(d_, Op::fdiv, 32, {srcs[kReference], divisor});
  }

  /// Without derivative groups, the implicit level of detail is zero.
  bool derive(Regs& srcs) const {
    if (!d_.code.has_quads && !(d_.entry && d_.entry->find(ExecutionMode::derivative_group_linear))) return false;
    for (unsigned i = 0; i < axes_; ++i) {
      srcs[kDdx + i] = emit_derivative(d_, srcs[kCoord + i], 0, true);
      srcs[kDdy + i] = emit_derivative(d_, srcs[kCoord + i], 1, true);
    }
    return true;
  }

  Decoder& d_;
  const Tex& tex_;
  ImageKind kind_;
  unsigned axes_;
};

}  // namespace

bool decode_tex(Decoder& d, const Instr& instr) {
  if (instr.op < Op::tex || instr.op > Op::texture_samples) return false;
  TexDecoder tex(d, instr.as<Tex>());
  switch (instr.op) {
    case Op::txs: tex.query(Op::image_deref_size); break;
    case Op::query_levels: tex.query(Op::image_deref_levels); break;
    case Op::texture_samples: tex.query(Op::image_deref_samples); break;
    case Op::txf:
    case Op::txf_ms: tex.fetch(); break;
    default: tex.filter();
  }
  return true;
}

}  // namespace spinir::interp
