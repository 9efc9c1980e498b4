#pragma once

#include "vtn/operands.h"

// What sampling and the other image instructions have in common. All coordinates, levels and offsets reach NIR in 32
// bits, and with exactly the components that the image needs.
namespace spinir::vtn {

/// An image, or a sampled image taken apart.
struct Image {
  bool is(nir::TypeFlags flag) const { return has(type->flags, flag); }
  /// The components of a gradient or an offset.
  unsigned dimensions() const;
  /// The components of a coordinate that samples or fetches.
  unsigned coordinates() const { return dimensions() + (is(nir::TypeFlags::arrayed) ? 1 : 0); }

  Def* deref;
  Def* sampler;      ///< Null if there is none, or if `deref` is of a sampled image.
  const Type* type;  ///< Of kind image.
  Access access;
};

Image image(Translator& t, Id id);
Image sampled_image(Translator& t, Id id);

/// The optional operands of an instruction. Those that it lacks are null.
struct ImageOperands {
  Def* bias = nullptr;
  Def* lod = nullptr;
  Def* ddx = nullptr;
  Def* ddy = nullptr;
  Def* offset = nullptr;
  Def* offsets = nullptr;
  Def* sample = nullptr;
  Def* min_lod = nullptr;
  Access access = Access::none;
  nir::Scope scope = nir::Scope::none;
  std::optional<bool> is_signed{};
};

enum class Lod : uint8_t { floating, integer };

/// `allowed` need not name the hints and the operands that extend texels, which apply everywhere.
ImageOperands image_operands(Translator& t, const Image& image, spv::Operands operands, spv::ImageOperands allowed,
                             Lod lod = Lod::floating);

Def* float_coordinate(Translator& t, Id id, unsigned components);
Def* integer_coordinate(Translator& t, Id id, unsigned components);
Def* float_scalar(Translator& t, Id id);

/// The texel that an instruction reads or writes.
struct Texel {
  /// With the residency code.
  Shape shape() const { return {type->shape.bits, type->shape.components + (sparse ? 1U : 0U)}; }

  const Type* type;
  BaseType base;  ///< That of `type`, with the sign that the operands ask for.
  bool sparse;
};

Texel texel_of(const Type* type, const ImageOperands& operands);
/// A `components` of 0 allows any number. A sparse result is a struct that holds the texel.
Texel result_texel(Translator& t, spv::Instruction op, unsigned components, bool sparse,
                   const ImageOperands& operands = {});
void define_texel(Translator& t, spv::Instruction op, const Texel& texel, Def* def);

/// A tex instruction, with what the image says of uniformity.
Def* emit_tex(Translator& t, Op op, Shape shape, const Image& image, std::initializer_list<nir::TexOperand> operands,
              const nir::Tex::Indices& indices);

}  // namespace spinir::vtn
