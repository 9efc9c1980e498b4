#include "math/accuracy.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <sstream>

#include "nir/eval/float_format.h"

namespace spinir::test {
namespace {

Column special_values(nir::FloatFormat format, unsigned arity) {
  const uint64_t least_normal = uint64_t{1} << format.fraction_bits;
  Column values = {0, format.encode(1.0), format.infinity()};
  if (arity < 3)
    values.insert(values.end(),
                  {1, least_normal, format.infinity() - 1, format.encode(0.5), format.encode(2.0), format.encode(3.0)});
  if (arity < 2) {
    values.insert(values.end(),
                  {least_normal - 1, format.encode(1.0) - 1, format.encode(1.0) + 1, format.encode(0.5) - 1});
    for (const double value :
         {0.25, 1.5, 2.5, 0x1.fffffcp2, 10.0, 92.0, 140.0, 0x1p1000, 0x1p23, 0x1p23 + 1, 0x1p52 + 1, 0x1p53})
      values.push_back(format.encode(value));
  }
  for (size_t i = 0, count = values.size(); i < count; ++i) values.push_back(values[i] | format.sign_bit());
  values.push_back(format.nan());
  return values;
}

uint64_t random_float(nir::FloatFormat format, std::mt19937_64& random) {
  const auto unit = [&] { return static_cast<double>(random() >> 11) * 0x1p-53; };
  const auto near = [&](double value) { return format.encode(value) + random() % 9 - 4; };
  const auto count = static_cast<double>(1 + random() % 400);
  const double overflow = std::log(format.decode(format.infinity() - 1));
  const double fraction = unit();
  uint64_t magnitude = 0;
  switch (random() % 12) {
    case 0: magnitude = format.encode(fraction); break;
    case 1: magnitude = format.encode(fraction * 4); break;
    case 2: magnitude = format.encode(fraction * 45); break;
    case 3: magnitude = format.encode(fraction * overflow * 1.6); break;
    case 4: magnitude = format.encode(std::exp2(fraction * 80 - 40)); break;
    case 5: magnitude = format.encode(1 + (fraction - 0.5) * std::exp2(-count / 10)); break;
    case 6: magnitude = near(count / 2); break;
    case 7: magnitude = near(count * static_cast<double>(kPi) / 2); break;
    case 8: magnitude = format.encode(std::ceil(count / 8)); break;
    case 9:
      magnitude = (random() & nir::bit_mask(format.fraction_bits + 2)) >>
                  static_cast<unsigned>(fraction * fraction * format.fraction_bits);
      break;
    default: magnitude = random() & (format.sign_bit() - 1);
  }
  return std::min(magnitude, format.infinity()) | (random() % 5 < 2 ? format.sign_bit() : 0);
}

}  // namespace

size_t num_samples() {
  const char* setting = std::getenv("SPINIR_MATH_SAMPLES");
  return setting ? std::stoul(setting) : 150;
}

std::vector<Column> sample_floats(unsigned arity, unsigned bits, uint64_t seed) {
  const nir::FloatFormat format = nir::float_format(bits);
  const Column special = special_values(format, arity);
  const auto combinations = static_cast<size_t>(std::pow(special.size(), arity));
  const bool is_exhaustive = arity == 1 && bits == 16 && num_samples() >= 1U << 16;
  const size_t count = (combinations + (is_exhaustive ? 1U << 16 : num_samples()) + 47) / 48 * 48;
  std::mt19937_64 random(seed);
  std::vector<Column> columns(arity);
  size_t period = 1;
  for (Column& column : columns) {
    for (size_t i = 0; i < combinations; ++i) column.push_back(special[i / period % special.size()]);
    while (column.size() < count)
      column.push_back(is_exhaustive ? column.size() & 0xffff : random_float(format, random));
    period *= special.size();
  }
  return columns;
}

Real value_of(uint64_t encoded, unsigned bits) { return nir::float_format(bits).decode(encoded); }

Real largest(unsigned bits) { return value_of(nir::float_format(bits).infinity() - 1, bits); }

Real ulp(Real value, unsigned bits) {
  const nir::FloatFormat format = nir::float_format(bits);
  const int exponent = std::clamp(std::ilogb(value), format.min_exponent(), 1 - format.min_exponent());
  return std::ldexp(Real{1}, exponent - format.fraction_bits);
}

Real ulp_error(Real found, Real expected, unsigned bits) {
  if (std::isnan(found) || std::isnan(expected)) return std::isnan(found) == std::isnan(expected) ? 0 : kInfinity;
  if (expected == 0 || std::isinf(expected))
    return found == expected && std::signbit(found) == std::signbit(expected) ? 0 : kInfinity;
  const Real beyond = largest(bits) + ulp(largest(bits), bits);
  return std::fabs(std::clamp(found, -beyond, beyond) - std::clamp(expected, -beyond, beyond)) / ulp(expected, bits);
}

void Errors::check(Real error, Real bound, std::initializer_list<Real> operands, Real found, Real expected) {
  ++checked_;
  if (error <= bound) return;
  if (++failed_ > 3 && !(error > worst_ * 2)) return;
  worst_ = std::max(worst_, error);
  std::ostringstream text;
  text << "\n  at" << std::hexfloat;
  for (const Real operand : operands) text << ' ' << static_cast<double>(operand);
  text << ": " << static_cast<double>(found) << " for " << static_cast<double>(expected) << std::defaultfloat
       << ", an error of " << error << " where " << bound << " is allowed";
  examples_ += text.str();
}

Errors::~Errors() {
  EXPECT_GT(checked_, 0) << name_;
  if (failed_ != 0) ADD_FAILURE() << name_ << " fails on " << failed_ << " of " << checked_ << " samples" << examples_;
}

}  // namespace spinir::test
