#pragma once

#include <functional>

#include "spinir/nir/builder.h"

/// Vulkan's logical memory cannot be cast, so bytes are kept in arrays of equal unsigned *cells*.
namespace spinir::backend::spirv::kernels {

/// The same bits as scalars of another size. The first is the lowest.
Vector<nir::Def*> regroup(nir::Builder& b, Vector<nir::Def*> scalars, unsigned bits);
Vector<nir::Def*> components_of(nir::Builder& b, nir::Def* value);
/// The value with this shape that has the bits of `scalars`.
nir::Def* assemble(nir::Builder& b, Vector<nir::Def*> scalars, nir::Shape shape);

/// Some bytes that a lowered load or store moves.
struct Stretch {
  uint32_t offset;  ///< From the access's address.
  uint32_t align;
  nir::Shape shape;
  nir::Def* value;  ///< Null for a load.

  /// The largest power of two that divides both its address and its size.
  uint32_t unit() const;
};
/// Calls `visit` with all of the access, or with each component of a store that leaves some out.
void for_each_stretch(nir::Builder& b, const nir::Instr& access, const std::function<void(const Stretch&)>& visit);
/// The smallest unit of any of those, or the size of an atomic.
uint32_t unit_of(const nir::Instr& access);

/// A scalar for up to 8 bytes, and a vector for 16.
const nir::Type* cell_type(uint32_t size);

/// `bytes`, which is a multiple of `size`, divided by it. Where it is a sum of products, so is the result.
nir::Def* divide_exactly(nir::Builder& b, nir::Def* bytes, uint32_t size);

/// The atomic through a deref that does what a lowered one does.
nir::Def* atomic_through(nir::Builder& b, const nir::Instr& atomic, nir::Def* deref, nir::Access access);

/// Does lowered accesses in an array of cells.
class Cells {
 public:
  /// `locate` makes the deref of a cell from its index.
  Cells(nir::Builder& b, uint32_t size, std::function<nir::Def*(nir::Def*)> locate)
      : b_(b), size_(size), locate_(std::move(locate)) {}

  /// What replaces the access, whose offset is given apart. An atomic must be as wide as a cell, unless it only loads.
  nir::Def* lower(const nir::Instr& access, nir::Def* offset);

 private:
  /// Where a piece of a stretch is.
  struct Place {
    nir::Def* cell;
    nir::Def* shift;  ///< In bits. Null if the piece fills the cell.
  };

  Place place(nir::Def* offset, uint32_t more, uint32_t unit);
  nir::Def* narrowed(nir::Def* cell, const Place& place, uint32_t unit);
  nir::Def* load(nir::Def* offset, const Stretch& stretch);
  void store(nir::Def* offset, const Stretch& stretch);
  void store_part(const Place& place, nir::Def* part);

  nir::Builder& b_;
  uint32_t size_;
  std::function<nir::Def*(nir::Def*)> locate_;
  nir::Access access_{};
};

}  // namespace spinir::backend::spirv::kernels
