#pragma once

#include "backend/ptx/lowering.h"
#include "backend/ptx/native.h"

/// Cooperative matrices, spread over a warp as mma wants them (PTX ISA, "Matrix multiply-accumulate operation using mma
/// instruction").
namespace spinir::backend::ptx {

using Defs = Vector<nir::Def*>;

/// A row or a column that depends on the thread: on which quad of the warp it is in, and on its place in that.
struct Coordinate {
  uint32_t at(uint32_t lane) const { return start + per_quad * (lane / 4) + per_place * (lane % 4); }
  nir::Def* emit(nir::Builder& b) const;

  uint32_t start = 0;
  uint32_t per_quad = 0;
  uint32_t per_place = 0;
};

struct Place {
  Coordinate row;
  Coordinate column;
};

/// Which elements of a matrix a thread holds.
///
/// A *line* is a row, or for a B a column. The matrix is cut into tiles of 8 lines by 4 *runs*, which are numbered
/// down the rows first, as mma takes its registers. Each quad has one line of every tile, and each of its threads one
/// run of that.
struct Fragment {
  static constexpr uint32_t kLinesInTile = 8;

  /// Where a tile is, counted in tiles.
  struct Tile {
    uint32_t across;
    uint32_t along;
  };

  /// Refuses a matrix that cannot be spread so.
  explicit Fragment(const nir::Type* type);

  unsigned bits() const { return nir::bit_size(base); }
  /// In elements.
  uint32_t run() const { return bits() == 8 ? 4 : 2; }
  uint32_t tile_width() const { return 4 * run(); }
  uint32_t tiles_across() const { return lines / kLinesInTile; }
  uint32_t tiles_along() const { return line_length / tile_width(); }
  uint32_t tiles_down() const { return is_b ? tiles_along() : tiles_across(); }
  Tile tile_at(uint32_t number) const {
    const uint32_t down = number % tiles_down();
    return is_b ? Tile{number / tiles_down(), down} : Tile{down, number / tiles_down()};
  }
  uint32_t number_of(Tile tile) const {
    return is_b ? tile.across * tiles_down() + tile.along : tile.along * tiles_down() + tile.across;
  }
  uint32_t length() const { return lines * line_length / kWarpSize; }
  uint32_t num_tiles() const { return length() / run(); }
  /// A thread keeps its elements packed into words.
  unsigned word_bits() const { return std::max(bits(), 32U); }
  uint32_t num_words() const { return length() * bits() / word_bits(); }
  uint32_t words_in_tile() const { return num_words() / num_tiles(); }
  Place place_of(uint32_t element) const;

  Defs unpack(nir::Builder& b, const Defs& words) const;
  Defs pack(nir::Builder& b, const Defs& elements) const;
  /// The element at a place, from whichever thread holds it.
  nir::Def* fetch(nir::Builder& b, const Defs& elements, const Place& place) const;

  nir::BaseType base;
  bool is_b;
  uint32_t lines;
  uint32_t line_length;
};

/// A thread's part of a matrix.
struct Matrix {
  Fragment fragment;
  Defs words;
};

/// What the parts of the lowering share.
struct MatrixBuilder {
  nir::Builder& b;
  Natives& natives;
  Arena& scratch;
  uint32_t sm;
};

/// Each does what the instruction does. A result is the words of its first source.
Defs emit_matrix_load(const MatrixBuilder& m, const nir::Instr& load, const Fragment& fragment);
void emit_matrix_store(const MatrixBuilder& m, const nir::Instr& store, const Matrix& matrix);
Defs emit_matrix_product(const MatrixBuilder& m, nir::CmatFlags flags, const Fragment& result, const Matrix& a,
                         const Matrix& b, const Matrix& c);

/// The elements of a matrix as numbers of another type.
Defs converted(nir::Builder& b, Defs elements, nir::BaseType from, nir::BaseType to, bool saturate = false);

}  // namespace spinir::backend::ptx
