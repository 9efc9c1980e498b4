// Products of cooperative matrices: on the tensor cores, or with shuffles for the types and sizes that those lack.
#include "backend/ptx/fragment.h"
#include "nir/conversion_steps.h"

namespace spinir::backend::ptx {

using namespace nir;

namespace {

constexpr uint32_t kMostShuffledProducts = 1024;

/// One form of mma, in tiles. Its B and its sums are one tile wide.
struct Mma {
  uint32_t rows;
  uint32_t depth;
  BaseType sums;
};

std::string_view suffix_of(BaseType base) {
  switch (base) {
    case BaseType::int8: return ".s8";
    case BaseType::uint8: return ".u8";
    case BaseType::float16: return ".f16";
    case BaseType::bfloat16: return ".bf16";
    case BaseType::float32: return ".f32";
    default: return ".s32";
  }
}

class Product {
 public:
  Product(const MatrixBuilder& m, CmatFlags flags, const Fragment& result, const Matrix& a, const Matrix& b,
          const Matrix& c)
      : m_(m),
        result_(result),
        a_(a),
        b_(b),
        c_(c),
        a_type_(with_sign(a.fragment.base, has(flags, CmatFlags::a_signed))),
        b_type_(with_sign(b.fragment.base, has(flags, CmatFlags::b_signed))),
        c_type_(with_sign(c.fragment.base, has(flags, CmatFlags::c_signed))),
        result_type_(with_sign(result.base, has(flags, CmatFlags::result_signed))),
        saturates_(has(flags, CmatFlags::saturate) && is_integer(result.base)) {
    require(!a.fragment.is_b && b.fragment.is_b && !c.fragment.is_b && !result.is_b &&
                a.fragment.lines == result.lines && b.fragment.lines == result.line_length &&
                a.fragment.line_length == b.fragment.line_length && c.fragment.lines == result.lines &&
                c.fragment.line_length == result.line_length,
            "the cooperative matrices of a product do not fit together");
  }

  Defs run() {
    const std::optional<Mma> mma = choose();
    if (!mma) return with_shuffles();
    if (mma->sums == BaseType::float16 || (result_.bits() == 32 && c_.fragment.bits() == 32 && !saturates_))
      return on_tensor_cores(*mma, c_.words);
    // The sums have 32 bits, so each word is an element.
    const BaseType working = is_integer(result_type_) ? result_type_ : BaseType::float32;
    const Defs addends = converted(m_.b, c_.fragment.unpack(m_.b, c_.words), c_type_, working);
    if (!saturates_) return finish(on_tensor_cores(*mma, addends), working);
    return finish(add(on_tensor_cores(*mma, Defs(addends.size(), m_.b.imm32(0), &m_.scratch)), addends), working);
  }

 private:
  std::optional<Mma> choose() const {
    const bool is_ampere = m_.sm >= kAmpere;
    const bool has_row_pairs = result_.tiles_across() % 2 == 0;
    const uint32_t depth = is_ampere && a_.fragment.tiles_along() % 2 == 0 ? 2 : 1;
    const auto is_byte = [](BaseType base) { return is_integer(base) && bit_size(base) == 8; };
    const auto is_word = [](BaseType base) { return is_integer(base) && bit_size(base) == 32; };
    if (is_byte(a_type_) && is_byte(b_type_) && is_word(c_type_) && is_word(result_type_))
      return is_ampere && has_row_pairs ? Mma{2, depth, BaseType::int32} : Mma{1, 1, BaseType::int32};

    const auto is_sum = [](BaseType base) {
      return base == BaseType::float16 || base == BaseType::float32 || base == BaseType::bfloat16;
    };
    const bool is_half = a_type_ == BaseType::float16;
    if (a_type_ != b_type_ || !has_row_pairs || !is_sum(c_type_) || !is_sum(result_type_)) return std::nullopt;
    if (!is_half && (a_type_ != BaseType::bfloat16 || !is_ampere)) return std::nullopt;
    return Mma{2, depth, is_half && c_type_ == a_type_ && result_type_ == a_type_ ? a_type_ : BaseType::float32};
  }

  /// Runs of neighbouring words, as one vector.
  Def* gather(const Defs& words, uint32_t first, uint32_t length, uint32_t runs = 1, uint32_t step = 0) const {
    std::array<AluSrc, 4> parts;
    for (uint32_t i = 0; i < length * runs; ++i) parts[i] = words[first + i / length * step + i % length];
    return m_.b.vec(std::span(parts).first(size_t{length} * runs));
  }

  Defs on_tensor_cores(const Mma& mma, const Defs& addends) const {
    const std::string text =
        concat("mma.sync.aligned.m", mma.rows * Fragment::kLinesInTile, "n8k", mma.depth * a_.fragment.tile_width(),
               ".row.col", suffix_of(mma.sums), suffix_of(a_type_), suffix_of(b_type_), suffix_of(mma.sums),
               " {%0}, {%1}, {%2}, {%3}");
    const uint32_t rows = result_.tiles_across();
    const uint32_t columns = b_.fragment.tiles_across();
    const uint32_t words_in_tile = bit_size(mma.sums) / 16;
    Defs sums(addends, &m_.scratch);
    for (uint32_t k = 0; k < a_.fragment.tiles_along(); k += mma.depth) {
      for (uint32_t tile = 0; tile < rows * columns; tile += mma.rows) {
        Def* left = gather(a_.words, a_.fragment.number_of({tile % rows, k}), mma.rows, mma.depth, rows);
        Def* right = gather(b_.words, b_.fragment.number_of({tile / rows, k}), mma.depth);
        Def* before = gather(sums, tile * words_in_tile, mma.rows * words_in_tile);
        Def* after = m_.natives.emit(m_.b, text, before->shape, {left, right, before});
        for (unsigned i = 0; i < after->num_components(); ++i) sums[tile * words_in_tile + i] = m_.b.channel(after, i);
      }
    }
    return sums;
  }

  Defs with_shuffles() const {
    Builder& b = m_.b;
    const uint32_t depth = a_.fragment.line_length;
    if (result_.length() * depth > kMostShuffledProducts)
      refuse("so large a product of cooperative matrices of ", scalar_type(a_type_));
    const bool is_exact = is_integer(result_type_);
    const BaseType working = is_exact || result_type_ == BaseType::float64 ? result_type_ : BaseType::float32;
    const Defs left = converted(b, a_.fragment.unpack(b, a_.words), a_type_, working);
    const Defs right = converted(b, b_.fragment.unpack(b, b_.words), b_type_, working);
    const Defs given = converted(b, c_.fragment.unpack(b, c_.words), c_type_, working);
    Defs products(&m_.scratch);
    Defs addends(&m_.scratch);
    for (uint32_t i = 0; i < result_.length(); ++i) {
      const Place place = result_.place_of(i);
      Def* sum = b.imm(bit_size(working), 0);
      for (uint32_t k = 0; k < depth; ++k) {
        Def* x = a_.fragment.fetch(b, left, {place.row, {k}});
        Def* y = b_.fragment.fetch(b, right, {{k}, place.column});
        sum = is_exact ? b.iadd(b.imul(x, y), sum) : b.ffma(x, y, sum);
      }
      products.push_back(sum);
      addends.push_back(c_.fragment.fetch(b, given, place));
    }
    return finish(add(std::move(products), addends), working);
  }

  Defs add(Defs products, const Defs& addends) const {
    const Op saturating = is_signed(result_type_) ? Op::iadd_sat : Op::uadd_sat;
    const Op op = saturates_ ? saturating : is_integer(result_type_) ? Op::iadd : Op::fadd;
    for (size_t i = 0; i < products.size(); ++i) products[i] = m_.b.alu(op, {products[i], addends[i]});
    return products;
  }

  Defs finish(Defs sums, BaseType working) const {
    return result_.pack(m_.b, converted(m_.b, std::move(sums), working, result_type_));
  }

  const MatrixBuilder& m_;
  const Fragment& result_;
  const Matrix& a_;
  const Matrix& b_;
  const Matrix& c_;
  BaseType a_type_;
  BaseType b_type_;
  BaseType c_type_;
  BaseType result_type_;
  bool saturates_;
};

}  // namespace

Defs emit_matrix_product(const MatrixBuilder& m, CmatFlags flags, const Fragment& result, const Matrix& a,
                         const Matrix& b, const Matrix& c) {
  return Product(m, flags, result, a, b, c).run();
}

}  // namespace spinir::backend::ptx
