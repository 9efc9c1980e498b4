// Cooperative matrices. Their elements are small whole numbers, so that every order of summing gives the same.
#include <bit>
#include <cstring>
#include <random>

#include "gpu/agreement.h"
#include "spinir/nir/evaluate.h"
#include "spinir/nir/type.h"

namespace spinir::test {
namespace {

using nir::BaseType;
using enum BaseType;

enum Use : uint8_t { use_a, use_b, accumulator };

/// Each matrix has a region of the input, whose rows or columns are this far apart.
constexpr uint32_t kStride = 36;
constexpr uint32_t kRegion = 32 * kStride;

struct Matrix {
  std::string type() const {
    return concat("cooperative_matrix<", nir::scalar_type(base), ", rows=", rows, ", columns=", columns,
                  ", scope=3, use=", unsigned{use}, ">");
  }

  BaseType base;
  uint32_t rows;
  uint32_t columns;
  Use use;
};

Words contents_of(std::span<const Matrix> matrices, bool is_extreme) {
  std::mt19937 random(1);
  Words words(kRegion * matrices.size());
  for (size_t i = 0; i < matrices.size(); ++i) {
    const BaseType base = matrices[i].base;
    const size_t size = nir::bit_size(base) / 8;
    const auto bytes = std::as_writable_bytes(std::span(words).subspan(i * kRegion, kRegion));
    for (size_t at = 0; at < bytes.size(); at += size) {
      const auto small = static_cast<int>(random() % 8);
      uint64_t bits = size == 1 && is_extreme ? random() : small;
      if (size == 4 && is_extreme) bits = (random() << 31) + random() % 40000 - 20000;
      if (nir::is_float(base)) bits = nir::encode_float(small + 1, 8 * size);
      if (base == bfloat16) bits = std::bit_cast<uint32_t>(static_cast<float>(small)) >> 16;
      std::memcpy(&bytes[at], &bits, size);
    }
  }
  return words;
}

/// How the matrices lie in memory: bit i of `column_major` is for operand i, and the next for the result.
struct Layout {
  unsigned column_major = 0;
  bool is_shared = false;
};

class Matrices : public Agreement {
 protected:
  /// `body` makes %r from the operands %m0, %m1 and so on.
  static void expect_same_matrix(const std::vector<Matrix>& operands, const Matrix& result, std::string_view body,
                                 Layout layout = {}, bool is_extreme = false) {
    const Words input = contents_of(operands, is_extreme);
    std::string declarations =
        concat("decl_var shared uint[", input.size(), "] copy\ndecl_var shader_temp ", result.type(), " r\n");
    std::string text =
        concat("ptr %r = deref_var &r\n32 %0 = load_const (0)\n32 %1 = load_const (1)\n", "32 %stride = load_const (",
               kStride, ")\n", layout.is_shared ? copying(input.size()) : "");
    for (size_t i = 0; i < operands.size(); ++i) {
      declarations += concat("decl_var shader_temp ", operands[i].type(), " m", i, "\n");
      text += concat("ptr %m", i, " = deref_var &m", i, "\n32 %at", i, " = load_const (", i * kRegion, ")\nptr %p", i,
                     " = deref_array &", layout.is_shared ? "%copy" : "%in", "[%at", i, "]\n@cmat_load (%m", i, ", %p",
                     i, ", %", layout.column_major >> i & 1, ", %stride)\n");
    }
    text += concat(body, "\nptr %q = deref_array &%out[%0]\n@cmat_store (%r, %q, %",
                   layout.column_major >> operands.size() & 1, ", %stride)\n");
    SCOPED_TRACE(concat(declarations, body, "\nlayout ", layout.column_major, layout.is_shared ? ", shared" : ""));
    expect_same(shader_around(declarations, text, 32), 32, input, kRegion);
  }

  static void expect_same_product(const pipe::MatrixShape& shape, Layout layout, std::string flags = "",
                                  std::optional<BaseType> result = {}) {
    if (nir::is_signed(shape.factors)) flags += flags.empty() ? "a_signed|b_signed" : "|a_signed|b_signed";
    if (nir::is_signed(shape.sums)) flags += "|c_signed|result_signed";
    expect_same_matrix(
        {{shape.factors, shape.m, shape.k, use_a},
         {shape.factors, shape.k, shape.n, use_b},
         {shape.sums, shape.m, shape.n, accumulator}},
        {result.value_or(shape.sums), shape.m, shape.n, accumulator},
        concat("@cmat_muladd (%r, %m0, %m1, %m2)", flags.empty() ? "" : concat(" (cmat_flags=", flags, ")")), layout,
        true);
  }

 private:
  static std::string copying(size_t count) {
    return concat("32 %count = load_const (", count, R"()
      32 %warp = load_const (32)
      ptr %copy = deref_var &copy
      loop {
        32 %i = phi %id, %next
        1 %done = uge %i, %count
        if %done { break }
        ptr %from = deref_array &%in[%i]
        ptr %to = deref_array &%copy[%i]
        32 %word = @load_deref (%from)
        @store_deref (%to, %word)
        32 %next = iadd %i, %warp
      }
      @barrier (execution_scope=workgroup, memory_scope=workgroup, semantics=acquire|release|shared)
      )");
  }
};

TEST_F(Matrices, EveryReportedShapeMultiplies) {
  for (const pipe::MatrixShape& shape : pipe::tensor_core_shapes()) {
    for (const Layout layout : {Layout{0, false}, {15, false}, {0, true}, {15, true}})
      expect_same_product(shape, layout);
    if (nir::is_integer(shape.sums)) expect_same_product(shape, {2}, "saturate");
  }
}

TEST_F(Matrices, OtherShapesMultiplyToo) {
  expect_same_product({32, 16, 32, float16, float32}, {2, true});
  expect_same_product({16, 16, 16, float16, float16}, {}, "", float32);
  expect_same_product({16, 16, 16, bfloat16, float32}, {});
  expect_same_product({8, 8, 32, int8, int32}, {});
  expect_same_product({16, 16, 16, uint8, uint32}, {}, "a_signed");
  expect_same_product({8, 8, 8, float32, float32}, {5});
  expect_same_product({8, 16, 8, float16, float16}, {});
  expect_same_product({8, 8, 8, float64, float64}, {});
}

TEST_F(Matrices, Convert) {
  for (const auto& [from, to] : {std::pair{float32, float16}, {uint8, float16}, {float16, uint8}, {uint32, bfloat16}}) {
    for (const Use use : {use_a, use_b})
      expect_same_matrix({{from, 16, 32, use}}, {to, 16, 32, use}, "@cmat_convert (%r, %m0)");
  }
  for (const Use use : {use_a, use_b}) {
    expect_same_matrix({{float16, 16, 8, accumulator}}, {float16, 16, 8, use}, "@cmat_convert (%r, %m0)");
    expect_same_matrix({{uint8, 16, 32, accumulator}}, {uint8, 32, 16, use}, "@cmat_transpose (%r, %m0)");
  }
  expect_same_matrix({{float32, 16, 16, use_b}}, {uint32, 16, 16, use_b}, "@cmat_bitcast (%r, %m0)");
}

TEST_F(Matrices, WorkOnEachElement) {
  for (const BaseType base : {float16, float32, uint8, uint32}) {
    const Matrix m{base, 16, 16, accumulator};
    const unsigned bits = nir::bit_size(base);
    const std::string_view kind = nir::is_float(base) ? "f" : "i";
    const std::string three = concat(bits, " %three = load_const (", nir::is_float(base) ? "3.0" : "3", ")\n");
    expect_same_matrix(
        {m, m}, m,
        concat(three, "@cmat_unary_op (%r, %m0) (alu_op=", kind, "neg)\n", "@cmat_binary_op (%r, %r, %m1) (alu_op=",
               kind, "sub)\n", "@cmat_scalar_op (%r, %r, %three) (alu_op=", kind, "mul)\n",
               "@cmat_construct (%m0, %three)\n", "@cmat_binary_op (%r, %r, %m0) (alu_op=", kind, "add)"));
    expect_same_matrix({m}, m,
                       concat(three, "@cmat_construct (%r, %three)\n32 %length = @cmat_length (type=", m.type(), R"()
        loop {
          32 %e = phi %0, %following
          1 %ended = uge %e, %length
          if %ended { break }
          )",
                              bits, " %old = @cmat_extract (%m0, %e)\n", bits, " %new = ", kind, R"(mul %old, %three
          @cmat_insert (%r, %new, %r, %e)
          32 %following = iadd %e, %1
        })"));
  }
}

}  // namespace
}  // namespace spinir::test
