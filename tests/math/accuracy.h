#pragma once

#include <cstdint>
#include <limits>
#include <random>
#include <string>

#include "math/runner.h"

// Operands for float functions, and errors in units in the last place.
namespace spinir::test {

/// The type of references. It has at least eleven bits more than a double.
using Real = long double;
static_assert(std::numeric_limits<Real>::digits >= 64);

constexpr Real kPi = 3.14159265358979323846264338327950288L;
constexpr Real kInfinity = std::numeric_limits<Real>::infinity();
constexpr Real kNan = std::numeric_limits<Real>::quiet_NaN();

/// How many random operands each function gets: SPINIR_MATH_SAMPLES, or few enough for every test run.
size_t num_samples();

/// `arity` columns: every combination of special values, then seeded ones from the whole range and from where
/// functions are hard. The length is a multiple of 48, and so of every vector width.
std::vector<Column> sample_floats(unsigned arity, unsigned bits, uint64_t seed);

Real value_of(uint64_t encoded, unsigned bits);
Real largest(unsigned bits);
/// The distance between floats at `value`.
Real ulp(Real value, unsigned bits);
/// Infinite unless a NaN, zero or infinity is met exactly, sign included. An overflow counts as the next float.
Real ulp_error(Real found, Real expected, unsigned bits);

/// Collects the samples of one function, and fails the test with the worst of those outside their bound.
class Errors {
 public:
  explicit Errors(std::string name) : name_(std::move(name)) {}
  ~Errors();
  Errors(const Errors&) = delete;
  Errors& operator=(const Errors&) = delete;

  void check(Real error, Real bound, std::initializer_list<Real> operands, Real found, Real expected);

 private:
  std::string name_;
  size_t checked_ = 0;
  size_t failed_ = 0;
  Real worst_ = 0;
  std::string examples_;
};

}  // namespace spinir::test
