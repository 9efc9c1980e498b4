// Loads and stores of cooperative matrices. In memory, a *string* is a row, or a column if they are column-major.
#include <bit>

#include "backend/ptx/fragment.h"
#include "nir/builder/formula.h"
#include "nir/lower/derefs.h"

namespace spinir::backend::ptx {

using namespace nir;

namespace {

using namespace formula;  // NOLINT(google-build-using-namespace)

class MatrixMemory {
 public:
  MatrixMemory(const MatrixBuilder& m, const Instr& instr, const Fragment& fragment)
      : m_(m),
        b_(m.b),
        f_(fragment),
        start_(instr.src(1)),
        stride_(b_, instr.src(3)),
        access_(index_of<Access>(instr, Index::access)),
        scope_(index_of<Scope>(instr, Index::memory_scope)) {
    const std::optional<uint64_t> column_major = instr.src(2)->as_constant();
    if (!column_major || *column_major > 1) refuse("this layout of a cooperative matrix");
    has_lines_ = (*column_major != 0) == f_.is_b;
    // Vulkan aligns each string to its size, or to 16 bytes (VUID-RuntimeSpirv-OpCooperativeMatrixLoadKHR-08986).
    const uint32_t string_size = (has_lines_ ? f_.line_length : f_.lines) * element_size();
    align_ = b_.shader().environment == Environment::vulkan ? align_after(kWidestAccess, string_size) : element_size();
    if (const auto known = instr.src(3)->as_constant()) align_ = align_after(align_, *known * start_->type()->size);
  }

  Defs load() {
    if (start_->mode() == Mode::shared && align_ == kWidestAccess && !has(access_, Access::volatile_) &&
        (f_.bits() == 16 || (f_.bits() == 8 && has_lines_)) && std::has_single_bit(f_.tiles_down()))
      return load_together();
    Defs values(&m_.scratch);
    if (!moves_runs()) {
      for (uint32_t i = 0; i < f_.length(); ++i) values.push_back(read(element_at(i)));
      return f_.pack(b_, values);
    }
    for (uint32_t tile = 0; tile < f_.num_tiles(); ++tile) {
      Def* run = turned(read(run_at(tile)));
      for (unsigned i = 0; i < run->num_components(); ++i) values.push_back(b_.channel(run, i));
    }
    return values;
  }

  void store(const Defs& words) {
    if (!moves_runs()) {
      const Defs elements = f_.unpack(b_, words);
      for (uint32_t i = 0; i < f_.length(); ++i) write(element_at(i), elements[i]);
      return;
    }
    for (size_t tile = 0; tile < f_.num_tiles(); ++tile) {
      Def* run = turned(f_.words_in_tile() == 1 ? words[tile] : b_.vec({words[2 * tile], words[2 * tile + 1]}));
      write(run_at(tile), run);
    }
  }

 private:
  uint32_t element_size() const { return f_.bits() / 8; }
  bool moves_runs() const { return has_lines_ || f_.bits() == 16; }
  uint32_t align_of(const Def* deref) const { return std::min(align_, deref->type()->size); }

  Def* read(Def* deref) {
    return b_.load(deref, {.access = access_, .align = align_of(deref), .memory_scope = scope_});
  }

  void write(Def* deref, Def* value) {
    const uint32_t mask = bit_mask(value->num_components());
    b_.store_deref(deref, value,
                   {.write_mask = mask, .access = access_, .align = align_of(deref), .memory_scope = scope_});
  }

  /// Between a tile as memory has it and as the warp holds it.
  Def* turned(Def* run) {
    return has_lines_ ? run : m_.natives.emit(b_, "movmatrix.sync.aligned.m8n8.trans.b16 %0, %1", 32, {run});
  }

  Def* pointer_to(const Var& string, const Var& position, const Type* type) {
    Def* pointer = b_.deref_ptr_as_array(start_, Var(imul(string, stride_)).def(), start_->type()->size);
    return b_.deref_cast(b_.deref_ptr_as_array(pointer, position.def(), element_size()), type);
  }

  Def* pointer_to(const Coordinate& string, const Coordinate& position, const Type* type) {
    const Var first(b_, string.emit(b_));
    return pointer_to(first, {b_, position.emit(b_)}, type);
  }

  Def* element_at(uint32_t element) {
    const auto [row, column] = f_.place_of(element);
    const Type* type = scalar_type(integer_type(f_.bits()));
    return has_lines_ != f_.is_b ? pointer_to(row, column, type) : pointer_to(column, row, type);
  }

  Def* run_at(uint32_t tile) {
    const uint32_t line = f_.tile_at(tile).across * Fragment::kLinesInTile;
    const uint32_t along = f_.tile_at(tile).along * f_.tile_width();
    return pointer_to(Coordinate{has_lines_ ? line : along, 1, 0}, Coordinate{has_lines_ ? along : line, 0, f_.run()},
                      vector_type(integer_type(f_.word_bits()), f_.words_in_tile()));
  }

  // ldmatrix reads up to four tiles, and each eight threads point at the strings of one.
  Defs load_together() {
    const uint32_t count = align_after(4, f_.num_tiles());
    const uint32_t height = f_.tiles_down();
    const std::string text =
        concat("ldmatrix.sync.aligned.m8n8.x", count, has_lines_ ? "" : ".trans", ".shared.b16 {%0}, [%1]");
    const Var lane(b_, b_.load_subgroup_local_invocation_id());
    const Var own = ushr(lane, 3) & (count - 1);
    Defs words(&m_.scratch);
    for (uint32_t first = 0; first < f_.num_tiles(); first += count) {
      const Var down = iadd(own & (height - 1), first % height);
      const Var right = iadd(udiv(own, height), first / height);
      const Var line = imul(f_.is_b ? right : down, Fragment::kLinesInTile);
      const Var along = imul(f_.is_b ? down : right, f_.tile_width());
      const Var string = iadd(has_lines_ ? line : along, lane & 7);
      Def* pointer = pointer_to(string, has_lines_ ? along : line, scalar_type(BaseType::uint32));
      Def* tiles = m_.natives.emit(b_, text, {32, count}, {pointer});
      for (unsigned i = 0; i < count; ++i) words.push_back(b_.channel(tiles, i));
    }
    return words;
  }

  const MatrixBuilder& m_;
  Builder& b_;
  const Fragment& f_;
  Def* start_;
  Var stride_;
  Access access_;
  Scope scope_;
  bool has_lines_;  // Whether the strings are the fragment's lines.
  uint32_t align_;  // Of each string.
};

}  // namespace

Defs emit_matrix_load(const MatrixBuilder& m, const Instr& load, const Fragment& fragment) {
  return MatrixMemory(m, load, fragment).load();
}

void emit_matrix_store(const MatrixBuilder& m, const Instr& store, const Matrix& matrix) {
  MatrixMemory(m, store, matrix.fragment).store(matrix.words);
}

}  // namespace spinir::backend::ptx
