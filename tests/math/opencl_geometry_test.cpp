// The geometric functions of OpenCL.std.

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

#include "math/accuracy.h"
#include "spinir/util/error.h"

namespace spinir::test {
namespace {

using Point = std::array<Real, 4>;

// Pairs of points, and what one function makes of them.
class Points {
 public:
  Points(const std::string& function, unsigned arity, unsigned bits, unsigned width, unsigned result_width)
      : errors(concat(function, " of ", width, " x ", bits, " bits")),
        bits_(bits),
        width_(width),
        result_width_(result_width),
        columns_(sample_floats(2, bits, width)) {
    Call call{function, "OpenCL.std", {Numbers::real, bits, result_width}, {}};
    for (unsigned i = 0; i < arity; ++i) call.operands.push_back({{Numbers::real, bits, width}, columns_[i]});
    results_ = run(call).first;
  }

  size_t size() const { return columns_[0].size() / width_; }
  Point operand(unsigned k, size_t i) const { return read(columns_[k], width_, i); }
  Point result(size_t i) const { return read(results_, result_width_, i); }

  Errors errors;

 private:
  Point read(const Column& column, unsigned width, size_t i) const {
    Point point{};
    for (unsigned k = 0; k < width; ++k) point[k] = value_of(column[i * width + k], bits_);
    return point;
  }

  unsigned bits_;
  unsigned width_;
  unsigned result_width_;
  std::vector<Column> columns_;
  Column results_;
};

Real length(const Point& p) { return std::sqrt(p[0] * p[0] + p[1] * p[1] + p[2] * p[2] + p[3] * p[3]); }

// The fast_ forms may overflow and underflow.
bool suits(std::string_view prefix, Real size) { return prefix.empty() || (size > 1e-15 && size < 1e15); }

// The bounds are those for half, which are the tightest.
void check_length(const std::string& prefix, bool of_difference, unsigned bits, unsigned width) {
  Points points(prefix + (of_difference ? "distance" : "length"), of_difference ? 2 : 1, bits, width, 1);
  for (size_t i = 0; i < points.size(); ++i) {
    Point p = points.operand(0, i);
    if (of_difference) std::ranges::transform(p, points.operand(1, i), p.begin(), std::minus{});
    if (!suits(prefix, length(p))) continue;
    const Real found = points.result(i)[0];
    const Real bound = of_difference ? 2.0L * width : 0.25L + 0.5L * width;
    points.errors.check(ulp_error(found, length(p), bits), bits == 16 ? bound : bound + 2, {p[0], p[1], p[2], p[3]},
                        found, length(p));
  }
}

void check_normalize(const std::string& prefix, unsigned bits, unsigned width) {
  Points points(prefix + "normalize", 1, bits, width, width);
  for (size_t i = 0; i < points.size(); ++i) {
    Point p = points.operand(0, i);
    if (!suits(prefix, length(p))) continue;
    if (std::isinf(length(p)))
      std::ranges::transform(p, p.begin(), [](Real x) { return std::isinf(x) ? std::copysign(1.0L, x) : 0 * x; });
    for (unsigned k = 0; k < width; ++k) {
      const Real expected = length(p) == 0 ? p[k] : p[k] / length(p);
      const Real found = points.result(i)[k];
      points.errors.check(ulp_error(found, expected, bits), (bits == 16 ? 1 : 2) + width, {p[0], p[1], p[2], p[3]},
                          found, expected);
    }
  }
}

TEST(OpenclGeometry, LengthsAndDirections) {
  for (unsigned width = 1; width <= 4; ++width) {
    for (const auto& [prefix, bits] : {std::pair{"", 16}, {"", 32}, {"", 64}, {"fast_", 32}}) {
      check_length(prefix, false, bits, width);
      check_length(prefix, true, bits, width);
      check_normalize(prefix, bits, width);
    }
  }
}

TEST(OpenclGeometry, Cross) {
  for (const auto& [bits, width] : {std::pair{16, 3}, {32, 4}, {64, 3}}) {
    Points points("cross", 2, bits, width, width);
    for (size_t i = 0; i < points.size(); ++i) {
      const Point a = points.operand(0, i);
      const Point b = points.operand(1, i);
      Real most = 0;
      for (unsigned k = 0; k < 3; ++k) most = std::max({most, std::fabs(a[k]), std::fabs(b[k])});
      if (!(length(a) + length(b) < 100) || most < 0.01) continue;
      const Point expected = {a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0], 0};
      for (unsigned k = 0; k < 4; ++k) {
        const Real found = points.result(i)[k];
        points.errors.check(std::fabs(found - expected[k]), 3 * most * most * ulp(1, bits), {a[0], b[0]}, found,
                            expected[k]);
      }
    }
  }
}

}  // namespace
}  // namespace spinir::test
