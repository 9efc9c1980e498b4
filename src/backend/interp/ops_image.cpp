// Handles, and images without a sampler.
#include "backend/interp/sampling.h"
#include "backend/interp/texel_access.h"
#include "spinir/nir/evaluate.h"

namespace spinir::interp {

using namespace nir;

namespace {

/// A handle points at an element of a variable or at an argument. A pair has this tag over two descriptor indices.
constexpr uint64_t kPairTag = 0xd000;
constexpr unsigned kIndexBits = 24;
constexpr uint32_t kNoDescriptor = bit_mask(kIndexBits);

enum Source : uint8_t { kHandle, kLevel, kSample, kCoordinates };

Pointer pair(uint64_t image, uint64_t sampler) {
  return (kPairTag << kIndexBits | (sampler & kNoDescriptor)) << kIndexBits | (image & kNoDescriptor);
}

uint32_t descriptor_index(const Machine& m, Pointer handle, bool wants_sampler) {
  if (handle >> 2 * kIndexBits == kPairTag) return handle >> (wants_sampler ? kIndexBits : 0) & kNoDescriptor;
  const Object* object = m.object(handle);
  if (!object || object->mode != Mode::uniform) return kNoDescriptor;
  const uint64_t element =
      static_cast<uint64_t>(offset_of(handle)) / (m.code().function->shader.types.pointer_bits / 8);
  return element < object->count ? object->first + element : kNoDescriptor;
}

const Descriptor& descriptor_of(const Machine& m, const Step& step, unsigned lane, Pointer handle, bool wants_sampler) {
  const uint32_t index = descriptor_index(m, handle, wants_sampler);
  const Descriptor* found = index < m.bindings().descriptors.size() ? &m.bindings().descriptors[index] : nullptr;
  if (found && (wants_sampler ? found->sampler.has_value() : found->image != nullptr)) return *found;
  std::string cause = concat("use of ", wants_sampler ? "a sampler" : "an image", " that is not bound");
  if (const Object* object = m.object(found ? pointer_to(found->object) : handle)) cause += concat(", in ", *object);
  m.fault(step.origin, lane, cause);
}

void run_pair(Machine& m, const Step& step) {
  for (const unsigned lane : m.active()) {
    const uint32_t image = descriptor_index(m, m.get(step.srcs[0], lane), false);
    m.set(step.dests[0], lane, pair(image, descriptor_index(m, m.get(step.srcs[1], lane), true)));
  }
}

void run_indexed_handle(Machine& m, const Step& step) {
  for (const unsigned lane : m.active()) {
    const uint32_t index = m.bindings().look_up(static_cast<Table>(step.imm[0]), m.get(step.srcs[0], lane));
    m.set(step.dests[0], lane, pair(index, index));
  }
}

/// A cube has its face in the third coordinate, together with its layer.
unsigned coordinate_count(ImageKind kind) { return std::min(dimensions_of(kind.dim) + (kind.is_arrayed ? 1 : 0), 3U); }

struct TexelPlace {
  const Image& image;
  std::byte* data;  ///< Null if robust access drops it.
};

TexelPlace locate_texel(Machine& m, const Step& step, unsigned lane, Use use) {
  const ImageKind kind = ImageKind::of(step);
  const Descriptor& descriptor = image_descriptor(m, step, lane, m.get(step.srcs[kHandle], lane));
  const Image& image = *descriptor.image;
  if (image.levels.empty()) return {image, nullptr};
  const uint64_t level = m.get(step.srcs[kLevel], lane);
  const uint64_t sample = image.samples > 1 ? m.get(step.srcs[kSample], lane) : 0;
  std::array<int64_t, 3> at{};
  for (unsigned i = 0; i < coordinate_count(kind); ++i)
    at[i < dimensions_of(kind.dim) ? i : 2] = m.get_signed(step.srcs[kCoordinates + i], lane);

  const Object& object = *m.object(pointer_to(descriptor.object));
  const Extent extent = level < image.levels.size() ? image.levels[level].extent : Extent{};
  const auto is_inside = [&](unsigned i) { return at[i] >= 0 && at[i] < extent[i]; };
  if (!is_inside(0) || !is_inside(1) || !is_inside(2) || sample >= image.samples) {
    const auto cause = [&] {
      return concat("out-of-bounds ", use, " of texel (", at[0], ", ", at[1], ", ", at[2], ")",
                    level != 0 ? concat(" in level ", level) : "", sample != 0 ? concat(", sample ", sample, ",") : "",
                    " of ", object, ", which has ", extent[0], "x", extent[1], "x", extent[2], " texels");
    };
    const Options& options = m.job().options;
    if (kind.dim == Dim::buffer && options.robust_buffers) return {image, nullptr};
    if (!options.robust_images) m.fault(step.origin, lane, cause());
    if (options.warn_of_image_reads && use == Use::read && m.may_warn()) m.warn(step.origin, lane, cause());
    return {image, nullptr};
  }
  std::byte* data = image.texel(
      level, {static_cast<uint32_t>(at[0]), static_cast<uint32_t>(at[1]), static_cast<uint32_t>(at[2])}, sample);
  if (m.races()) m.check_race(step, lane, use, object, data, image.format.size());
  return {image, data};
}

void run_texel_store(Machine& m, const Step& step) {
  const ImageKind kind = ImageKind::of(step);
  const std::span<const Reg> values = std::span(step.srcs).subspan(step.checked);
  for (const unsigned lane : m.active()) {
    const auto [image, data] = locate_texel(m, step, lane, Use::write);
    if (!data) continue;
    Texel texel{};
    for (unsigned i = 0; i < values.size() && i < texel.size(); ++i) {
      texel[i] = image.format.is_signed_integer() ? m.get_signed(values[i], lane) : m.get(values[i], lane);
      if (is_float(kind.texel) && values[i].size != 4)
        texel[i] = encode_float(decode_float(texel[i], 8 * values[i].size), 32);
    }
    if (m.tracks_undefined() && m.undefined(values[0])[lane] != 0)
      m.fault(step.origin, lane, "use of an undefined value: it is written to an image");
    encode_texel(image.format, texel, data);
  }
}

/// For an atomic of imm[1] bytes at the offset `detail` in the texel.
void run_texel_address(Machine& m, const Step& step) {
  const uint32_t offset = ImageKind::of(step).detail;
  for (const unsigned lane : m.active()) {
    const auto [image, data] = locate_texel(m, step, lane, static_cast<Use>(step.imm[2]));
    if (data && image.format.size() < offset + step.imm[1])
      m.fault(step.origin, lane,
              concat("an atomic access is wider than the texel, of ", image.format.size(), " bytes"));
    m.set(step.dests[0], lane, data ? reinterpret_cast<uintptr_t>(data + offset) : 0);
  }
}

uint64_t size_along(const Image& image, ImageKind kind, uint64_t level, unsigned component) {
  if (level >= image.levels.size()) return 0;
  const Extent& extent = image.levels[level].extent;
  if (kind.dim == Dim::cube) return component < 2 ? extent[component] : extent[2] / kCubeFaces;
  return extent[component < dimensions_of(kind.dim) ? component : 2];
}

uint64_t query(const Image& image, ImageKind kind, uint64_t level, unsigned component) {
  switch (static_cast<Op>(kind.detail)) {
    case Op::image_deref_size: return size_along(image, kind, level, component);
    case Op::image_deref_samples: return image.levels.empty() ? 0 : image.samples;
    case Op::image_deref_levels: return image.levels.size();
    case Op::image_deref_format: return static_cast<uint64_t>(image.format.type);
    default: return static_cast<uint64_t>(image.format.order);
  }
}

/// The handle, the level, the sample and the coordinates.
Regs texel_sources(Decoder& d, const Instr& instr, Reg handle, ImageKind kind, const Def* level) {
  Regs srcs = {handle, level ? d.scalar(level) : d.constant(4, 0), d.scalar(instr.src(2))};
  const Regs& coord = d.value(instr.src(1));
  require(coord.size() >= coordinate_count(kind), "the coordinate needs ", coordinate_count(kind), " components");
  srcs.insert(srcs.end(), coord.begin(), coord.begin() + coordinate_count(kind));
  return srcs;
}

void decode_texel_atomic(Decoder& d, const Instr& instr, AtomicKind atomic, Reg handle, ImageKind kind) {
  const std::span<Def* const> operands = instr.srcs().subspan(3);
  const Shape shape = atomic == AtomicKind::store ? operands[0]->shape : instr.shape;
  const Use use = atomic == AtomicKind::load ? Use::atomic_read : Use::atomic_write;
  const Regs srcs = texel_sources(d, instr, handle, kind, nullptr);
  Regs result;
  for (unsigned i = 0; i < shape.components; ++i, kind.detail += register_size(shape)) {
    const Reg place = d.fresh_reg(sizeof(uint64_t));
    d.emit(run_texel_address, {place}, srcs, {kind.immediate(), register_size(shape), static_cast<uint64_t>(use)})
        .checked = srcs.size();
    Regs values;
    for (const Def* operand : operands) values.push_back(d.value(operand)[i]);
    result.push_back(emit_atomic_at(d, instr, atomic, place, register_size(shape), values));
  }
  d.define(instr, std::move(result));
}

/// `op` is the form of the instruction that takes a deref.
void decode_intrinsic(Decoder& d, const Instr& instr, Op op, Reg handle, const Type* type) {
  const Index texel = op == Op::image_deref_store ? Index::src_type : Index::dest_type;
  ImageKind kind = ImageKind::of(type, index_of<BaseType>(instr, texel));
  if (kind.dim > Dim::buffer) d.unsupported(concat("a ", kind.dim, " image"));
  if (op == Op::image_deref_load || op == Op::image_deref_sparse_load) {
    kind.is_sparse = op == Op::image_deref_sparse_load;
    const Regs srcs = texel_sources(d, instr, handle, kind, instr.src(3));
    d.emit(run_texel_load, d.define(instr), srcs, {kind.immediate()}).checked = srcs.size();
  } else if (op == Op::image_deref_store) {
    Regs srcs = texel_sources(d, instr, handle, kind, instr.src(4));
    const size_t checked = srcs.size();
    srcs.insert(srcs.end(), d.value(instr.src(3)).begin(), d.value(instr.src(3)).end());
    d.emit(run_texel_store, {}, srcs, {kind.immediate()}).checked = checked;
  } else if (op <= Op::image_deref_atomic_swap) {
    decode_texel_atomic(d, instr, static_cast<AtomicKind>(ops_between(Op::image_deref_atomic_load, op)), handle, kind);
  } else {
    kind.detail = static_cast<uint32_t>(op);
    const Reg level = op == Op::image_deref_size ? d.scalar(instr.src(1)) : d.constant(4, 0);
    d.emit(run_image_query, d.define(instr), {handle, level}, {kind.immediate()}).checked = 1;
  }
}

}  // namespace

ImageKind ImageKind::of(const Type* type, BaseType texel) {
  if (type->is(TypeKind::sampled_image)) type = type->element;
  return {type->dim, has(type->flags, TypeFlags::arrayed), texel};
}

Reg emit_indexed_handle(Decoder& d, Table table, Reg index) {
  return d.compute(run_indexed_handle, sizeof(Pointer), {index}, {static_cast<uint64_t>(table)});
}

const Descriptor& image_descriptor(const Machine& m, const Step& step, unsigned lane, Pointer handle) {
  return descriptor_of(m, step, lane, handle, false);
}

const Sampler& sampler_of(const Machine& m, const Step& step, unsigned lane, Pointer handle) {
  return descriptor_of(m, step, lane, handle, true).sampler.value();
}

void set_texel(const Machine& m, const Step& step, unsigned lane, const Texel& texel) {
  const ImageKind kind = ImageKind::of(step);
  for (size_t i = 0; i < step.dests.size(); ++i) {
    const Reg dest = step.dests[i];
    const bool is_code = i >= texel.size() || (kind.is_sparse && i + 1 == step.dests.size());
    const uint64_t bits = is_code ? 0 : texel[i];
    m.set(dest, lane,
          is_float(kind.texel) && dest.size != 4 ? encode_float(decode_float(bits & UINT32_MAX, 32), 8 * dest.size)
                                                 : bits);
  }
}

void run_texel_load(Machine& m, const Step& step) {
  for (const unsigned lane : m.active()) {
    const auto [image, data] = locate_texel(m, step, lane, Use::read);
    const Texel texel = data ? decode_texel(image.format, data) : complete_texel(image.format, {});
    set_texel(m, step, lane, swizzle_texel(image, texel));
  }
}

void run_image_query(Machine& m, const Step& step) {
  for (const unsigned lane : m.active()) {
    const Image& image = *image_descriptor(m, step, lane, m.get(step.srcs[kHandle], lane)).image;
    for (unsigned i = 0; i < step.dests.size(); ++i)
      m.set(step.dests[i], lane, query(image, ImageKind::of(step), m.get(step.srcs[kLevel], lane), i));
  }
}

bool decode_image(Decoder& d, const Instr& instr) {
  if (instr.op >= Op::image_deref_load && instr.op <= Op::image_deref_order) {
    decode_intrinsic(d, instr, instr.op, d.scalar(instr.src(0)), instr.src(0)->type());
  } else if (instr.op >= Op::image_load && instr.op <= Op::image_order) {
    const auto op =
        static_cast<Op>(static_cast<unsigned>(Op::image_deref_load) + ops_between(Op::image_load, instr.op));
    decode_intrinsic(d, instr, op, emit_indexed_handle(d, Table::images, d.scalar(instr.src(0))), instr.type());
  } else if (instr.op == Op::deref_sampled_image) {
    d.define(instr, {d.compute(run_pair, sizeof(Pointer), {d.scalar(instr.src(0)), d.scalar(instr.src(1))})});
  } else if (instr.op == Op::is_sparse_texels_resident) {
    d.define(instr, {d.constant(1, 1)});
  } else {
    return decode_tex(d, instr);
  }
  return true;
}

}  // namespace spinir::interp
