// Products and transposes of matrices, which NIR has as work on their columns.

#include <algorithm>

#include "backend/spirv/idioms.h"
#include "spinir/nir/evaluate.h"

namespace spinir::backend::spirv {
namespace {

using enum spv::Op;

constexpr unsigned kMostColumns = 4;

unsigned columns_of(Id matrix) { return matrix->type->literal(1); }

// The matrix that a value is a column of, or null.
Id matrix_of(Id column) {
  return column->is(CompositeExtract) && column->arg(0)->type->is(TypeMatrix) ? column->arg(0) : nullptr;
}

Id column_of(Emitter& e, Id matrix, unsigned index) {
  return e.writer.pure(CompositeExtract, {matrix->type->arg(0), matrix, index});
}

Id construct_matrix(Emitter& e, std::span<const Id> columns) {
  OperandList operands{e.types.matrix_type(columns[0]->type, columns.size())};
  for (const Id column : columns) operands.add(column);
  return std::ranges::all_of(columns, is_constant) ? e.types.composite(operands)
                                                   : e.writer.pure(CompositeConstruct, operands);
}

// A column of a product of matrices comes out of that product, which the other columns then share.
Id multiply(Emitter& e, Id matrix, Id vector, Trait traits) {
  const Id column_type = matrix->type->arg(0);
  const Id right = matrix_of(vector);
  if (!right) return e.writer.pure(MatrixTimesVector, {column_type, matrix, vector}, traits);
  const Id product =
      e.writer.pure(MatrixTimesMatrix, {e.types.matrix_type(column_type, columns_of(right)), matrix, right}, traits);
  return column_of(e, product, vector->literal(1));
}

/// A sum of up to four vectors, each times a scalar.
class Sum {
 public:
  explicit Sum(Emitter& e) : e_(e) {}

  /// Returns false if that makes too many terms. `depth` limits the sums within sums.
  bool add(Id value, unsigned depth) {
    if (!is_free(value)) return add_term(value, nullptr);
    if (value->is(VectorTimesScalar)) return add_term(value->arg(0), value->arg(1));
    if (value->is(FAdd) && depth > 0) return add(value->arg(0), depth - 1) && add(value->arg(1), depth - 1);
    if (!value->is(MatrixTimesVector) || !value->arg(0)->is(CompositeConstruct)) return add_term(value, nullptr);
    // It may have been the start of a longer sum.
    for (unsigned i = 0; i < value->arg(0)->size; ++i) {
      if (!add_term(value->arg(0)->arg(i), e_.extract(lane_of(value->arg(1), i)))) return false;
    }
    return true;
  }

  /// If the vectors are the same rows of all the columns of one matrix.
  Id as_product_of_whole(Trait traits) {
    const Id first = vectors_[0];
    const Id matrix = matrix_of(lane_of(first, 0).source);
    if (!matrix || columns_of(matrix) != count_) return nullptr;
    Lanes factors{.items = {}, .count = count_};
    for (unsigned i = 0; i < count_; ++i) {
      const Id column = lane_of(vectors_[i], 0).source;
      if (matrix_of(column) != matrix || factors.items[column->literal(1)].source) return nullptr;
      for (unsigned row = 0; row < first->components; ++row) {
        if (lane_of(vectors_[i], row) != Lane{column, lane_of(first, row).index}) return nullptr;
      }
      factors.items[column->literal(1)] = factor(i);
    }
    const Id product = multiply(e_, matrix, e_.gather(factors, first->base), traits);
    Lanes rows;
    for (unsigned row = 0; row < first->components; ++row) rows.add({product, lane_of(first, row).index});
    return e_.gather(rows, first->base);
  }

  /// If the scalars come from one vector, so that putting the vectors together as a matrix pays.
  Id as_product_of_parts(Trait traits) {
    Lanes factors;
    Id source = nullptr;
    unsigned from_source = 0;
    for (unsigned i = 0; i < count_; ++i) {
      if (!scalars_[i] && count_ < kMostColumns) return nullptr;
      factors.add(factor(i));
      const Id own = factors.items[i].source;
      if (constant_bits(own)) continue;
      if (own->components == 1 || (source && own != source)) return nullptr;
      source = own;
      ++from_source;
    }
    if (!source || (from_source < 3 && (source->components != 2 || from_source != 2 || count_ != 2))) return nullptr;
    const Id matrix = construct_matrix(e_, std::span(vectors_).first(count_));
    return multiply(e_, matrix, e_.gather(factors, source->base), traits);
  }

 private:
  bool add_term(Id vector, Id scalar) {
    if (count_ == kMostColumns) return false;
    vectors_[count_] = vector;
    scalars_[count_++] = scalar;
    return true;
  }

  Lane factor(unsigned i) {
    const BaseType base = vectors_[i]->base;
    return lane_of(scalars_[i] ? scalars_[i] : e_.types.scalar(base, nir::encode_float(1, bit_size(base))), 0);
  }

  Emitter& e_;
  std::array<Id, kMostColumns> vectors_{};
  std::array<Id, kMostColumns> scalars_{};  ///< Null stands for 1.
  unsigned count_ = 0;
};

// One component of each column of a matrix, in order.
Id find_row(Emitter& e, const Lanes& lanes) {
  const Id matrix = matrix_of(lanes.items[0].source);
  if (!matrix || columns_of(matrix) != lanes.count) return nullptr;
  for (unsigned i = 0; i < lanes.count; ++i) {
    const auto [column, row] = lanes.items[i];
    if (matrix_of(column) != matrix || column->literal(1) != i || row != lanes.items[0].index) return nullptr;
  }
  const Id column = lanes.items[0].source;
  const Id type = e.types.matrix_type(e.types.vector_type(column->base, lanes.count), column->components);
  return column_of(e, e.writer.pure(Transpose, {type, matrix}), lanes.items[0].index);
}

// The dot products of one vector with several others.
Id find_dots(Emitter& e, const Lanes& lanes) {
  const Id first = lanes.items[0].source;
  if (lanes.count < 3 || lanes.count > kMostColumns || !first->is(Dot)) return nullptr;
  for (const Id shared : {first->arg(0), first->arg(1)}) {
    std::array<Id, kMostColumns> columns{};
    unsigned count = 0;
    for (const auto [dot, index] : lanes.all()) {
      if (!dot->is(Dot) || !is_free(dot) || dot->traits != first->traits ||
          (dot->arg(0) != shared && dot->arg(1) != shared))
        break;
      columns[count++] = dot->arg(dot->arg(0) == shared ? 1 : 0);
    }
    if (count != lanes.count) continue;
    return e.writer.pure(
        VectorTimesMatrix,
        {e.types.vector_type(first->base, count), shared, construct_matrix(e, std::span(columns).first(count))},
        first->traits);
  }
  return nullptr;
}

}  // namespace

Id find_matrix_times_vector(Emitter& e, Id a, Id b, Trait traits) {
  Sum sum(e);
  if (a->components == 1 || !sum.add(a, kMostColumns - 2) || !sum.add(b, kMostColumns - 2)) return nullptr;
  const Id product = sum.as_product_of_whole(traits);
  return product ? product : sum.as_product_of_parts(traits);
}

Id find_vector_times_matrix(Emitter& e, Id a, Id b, Trait traits) {
  if (!matrix_of(b)) std::swap(a, b);
  const Id matrix = matrix_of(b);
  if (!matrix || a == b) return nullptr;
  const Id product =
      e.writer.pure(VectorTimesMatrix, {e.types.vector_type(a->base, columns_of(matrix)), a, matrix}, traits);
  return e.extract({product, b->literal(1)});
}

Id find_vector_idiom(Emitter& e, const Lanes& lanes) {
  const Id row = find_row(e, lanes);
  return row ? row : find_dots(e, lanes);
}

}  // namespace spinir::backend::spirv
