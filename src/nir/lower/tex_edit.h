#pragma once

#include <array>
#include <bit>

#include "spinir/nir/builder.h"

namespace spinir::nir {

/// A tex instruction taken apart, so that sources can come and go.
class TexEdit {
 public:
  explicit TexEdit(const Tex& tex)
      : op(tex.op),
        shape(tex.shape),
        flags(tex.flags),
        type(tex.type()),
        indices{tex.dest_type(), tex.component(), tex.sparse()} {
    for (unsigned i = 0; i < operands_.size(); ++i) {
      const auto kind = static_cast<TexSrc>(1U << i);
      operands_[i] = {kind, tex.get(kind)};
    }
  }

  /// Null where the source is absent.
  Def*& operator[](TexSrc kind) { return operands_[std::countr_zero(static_cast<uint32_t>(kind))].def; }
  const Type& image() const { return type->is(TypeKind::sampled_image) ? *type->element : *type; }

  Def* emit(Builder& b) const {
    Def* tex = b.tex(op, shape, type, operands_, indices);
    tex->flags = flags;
    return tex;
  }

  Op op;
  Shape shape;
  InstrFlags flags;
  const Type* type;
  Tex::Indices indices;

 private:
  std::array<TexOperand, 32> operands_{};
};

}  // namespace spinir::nir
