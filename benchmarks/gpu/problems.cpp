// The inputs of each benchmark, and its answer in doubles.
#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>
#include <numeric>

#include "problem.h"
#include "spinir/nir/evaluate.h"

namespace spinir::benchmark {
namespace {

using Input = std::span<const uint32_t>;

constexpr uint32_t kNan = 0x7fc00000;
/// Prime, so that the checked elements fall in every row, column and lane.
constexpr size_t kSample = 997;

uint32_t bits(float value) { return std::bit_cast<uint32_t>(value); }
double real(uint32_t word) { return std::bit_cast<float>(word); }

uint32_t noise(uint64_t seed, uint64_t index) {
  const uint64_t spread = (index + (seed << 40) + 1) * 0x9e3779b97f4a7c15;
  return ((spread ^ (spread >> 29)) * 0xbf58476d1ce4e5b9) >> 32;
}

template <class Make>
Words tabulate(size_t count, const Make& make) {
  Words words(count);
  for (size_t i = 0; i < count; ++i) words[i] = make(i);
  return words;
}

Words integers(size_t count, uint64_t seed) {
  return tabulate(count, [=](size_t i) { return noise(seed, i); });
}

Words floats(size_t count, uint64_t seed, float low = -1, float high = 1) {
  return tabulate(count, [=](size_t i) { return bits(low + (high - low) * 0x1p-32F * float(noise(seed, i))); });
}

/// An output in which an element that is never written shows.
Words poisoned(size_t count) { return Words(count, kNan); }

template <class... Buffers>
Problem problem_of(const Extent& groups, const Extent& local, Words scalars, Buffers... buffers) {
  Problem problem{{}, {std::move(scalars)}, Grid::of_groups(groups, local), {}};
  (problem.buffers.push_back(std::move(buffers)), ...);
  return problem;
}

Problem copy(bool small) {
  const uint32_t n = small ? 1000 : 1 << 25;
  Problem p = problem_of({(n + 255) / 256, 1, 1}, {256, 1, 1}, {n}, floats(n, 1), poisoned(n));
  p.answer = {[in = Input(p.buffers[0])](size_t i) { return in[i]; }};
  return p;
}

template <class Element>
Answer product(const Problem& p, uint32_t n, Element element) {
  const auto entry = [=, a = Input(p.buffers[0]), b = Input(p.buffers[1])](size_t i) {
    double sum = 0;
    for (size_t k = 0; k < n; ++k) sum += element(a, i / n * n + k) * element(b, k * n + i % n);
    return sum;
  };
  return {entry, 1e-6 * n, n > 256 ? kSample * n / 1024 + 1 : 1};
}

template <uint32_t kTile, uint32_t kWidth, uint32_t kHeight>
Problem matmul(bool small) {
  const uint32_t n = small ? 2 * kTile : 2048;
  const size_t size = size_t{n} * n;
  Problem p = problem_of({n / kTile, n / kTile, 1}, {kWidth, kHeight, 1}, {n}, floats(size, 1), floats(size, 2),
                         poisoned(size));
  p.answer = product(p, n, [](Input matrix, size_t i) { return real(matrix[i]); });
  return p;
}

Problem cooperative_matmul(bool small) {
  const uint32_t n = small ? 128 : 4096;
  const size_t size = size_t{n} * n;
  const auto halves = [&](uint64_t seed) {
    // Any sign and fraction, and a size between an eighth and two.
    return tabulate(size / 2, [=](size_t i) { return (noise(seed, i) & 0x8fff8fff) | 0x30003000; });
  };
  Problem p = problem_of({n / 128, n / 128, 1}, {128, 1, 1}, {n}, halves(1), halves(2), poisoned(size));
  p.answer = product(p, n, [](Input matrix, size_t i) {
    return nir::decode_float(static_cast<uint16_t>(matrix[i / 2] >> (i % 2 * 16)), 16);
  });
  p.answer.stride = small ? 1 : 16 * kSample + 1;
  return p;
}

Problem transpose(bool small) {
  const uint32_t height = small ? 64 : 4096;
  const uint32_t width = 2 * height;
  const size_t size = size_t{width} * height;
  Problem p = problem_of({width / 32, height / 32, 1}, {32, 8, 1}, {width, height}, floats(size, 1), poisoned(size));
  p.answer = {[=, in = Input(p.buffers[0])](size_t i) { return in[i % height * width + i / height]; }, 0, 7};
  return p;
}

Problem reduce(bool small) {
  const uint32_t n = small ? 1 << 12 : 1 << 26;
  const uint32_t groups = small ? 4 : 2048;
  Problem p = problem_of({groups, 1, 1}, {256, 1, 1}, {n}, floats(n, 1), poisoned(groups));
  const auto sum = [=, in = Input(p.buffers[0])](size_t group) {
    double total = 0;
    for (size_t start = group * 256; start < n; start += size_t{groups} * 256) {
      for (const uint32_t word : in.subspan(start, 256)) total += real(word);
    }
    return total;
  };
  p.answer = {sum, 1e-3};
  return p;
}

Problem scan(bool small) {
  const uint32_t n = small ? 1 << 11 : 1 << 25;
  Problem p = problem_of({n / 512, 1, 1}, {256, 1, 1}, {}, integers(n, 1), poisoned(n));
  const auto sum = [in = Input(p.buffers[0])](size_t i) { return std::accumulate(&in[i - i % 512], &in[i], 0U); };
  p.answer = {sum, 0, small ? 1U : 61U};
  return p;
}

Problem histogram(bool small) {
  const uint32_t n = small ? 1 << 11 : 1 << 25;
  Problem p = problem_of({small ? 2U : 1024U, 1, 1}, {256, 1, 1}, {n}, integers(n, 1), Words(256));
  Words bins(256);
  for (const std::byte byte : std::as_bytes(std::span(p.buffers[0]))) ++bins[static_cast<size_t>(byte)];
  p.answer = {[=](size_t i) { return bins[i]; }};
  return p;
}

Problem stencil(bool small) {
  constexpr float kRate = 0.125F;
  const uint32_t n = small ? 32 : 320;
  const size_t plane = size_t{n} * n;
  Problem p =
      problem_of({n / 32, n / 4, n / 2}, {32, 4, 2}, {n, bits(kRate)}, floats(plane * n, 1), poisoned(plane * n));
  const auto next = [=, in = Input(p.buffers[0])](size_t i) {
    double change = 0;
    for (const size_t step : {size_t{1}, size_t{n}, plane}) {
      if (i / step % n == 0 || i / step % n == n - 1) return real(in[i]);
      change += real(in[i - step]) + real(in[i + step]) - 2 * real(in[i]);
    }
    return real(in[i]) + kRate * change;
  };
  p.answer = {next, 1e-5, small ? 1U : 7U};
  return p;
}

Problem convolution(bool small) {
  constexpr int kRadius = 4;
  constexpr size_t kSide = 2 * kRadius + 1;
  const uint32_t n = small ? 32 : 4096;
  const size_t size = size_t{n} * n;
  Problem p = problem_of({n / 32, n / 8, 1}, {32, 8, 1}, {n, n, kRadius}, floats(size, 1), floats(kSide * kSide, 2),
                         poisoned(size));
  const auto filtered = [=, in = Input(p.buffers[0]), filter = Input(p.buffers[1])](size_t i) {
    const auto inside = [=](size_t shifted) { return std::clamp<size_t>(shifted, kRadius, n - 1 + kRadius) - kRadius; };
    double sum = 0;
    for (size_t tap = 0; tap < filter.size(); ++tap)
      sum += real(filter[tap]) * real(in[inside(i / n + tap / kSide) * n + inside(i % n + tap % kSide)]);
    return sum;
  };
  p.answer = {filtered, 1e-4, small ? 1U : 127U};
  return p;
}

Problem nbody(bool small) {
  constexpr float kSoftening = 0.01F;
  const uint32_t n = small ? 512 : 1 << 16;
  Problem p = problem_of({n / 256, 1, 1}, {256, 1, 1}, {n, bits(kSoftening)}, floats(size_t{4} * n, 1, 0),
                         poisoned(size_t{4} * n));
  const auto pull = [in = Input(p.buffers[0])](size_t i) {
    const size_t axis = i % 4;
    double sum = 0;
    for (size_t other = 0; axis != 3 && other < in.size(); other += 4) {
      const auto apart = [&](size_t along) { return real(in[other + along]) - real(in[i - axis + along]); };
      const double square = apart(0) * apart(0) + apart(1) * apart(1) + apart(2) * apart(2) + kSoftening;
      sum += apart(axis) * real(in[other + 3]) / (square * std::sqrt(square));
    }
    return sum;
  };
  p.answer = {pull, 1e-4 * n, small ? 1 : kSample};
  return p;
}

Problem black_scholes(bool small) {
  constexpr float kRate = 0.02F;
  constexpr float kVolatility = 0.3F;
  const uint32_t n = small ? 512 : 1 << 24;
  Problem p = problem_of({n / 256, 1, 1}, {256, 1, 1}, {bits(kRate), bits(kVolatility)}, floats(n, 1, 5, 30),
                         floats(n, 2, 1, 100), floats(n, 3, 0.25F, 10), poisoned(size_t{2} * n));
  const auto value = [prices = Input(p.buffers[0]), strikes = Input(p.buffers[1]),
                      years = Input(p.buffers[2])](size_t i) {
    const double side = i % 2 == 0 ? 1 : -1;
    const auto normal = [=](double d) { return std::erfc(-side * d / std::numbers::sqrt2) / 2; };
    const double price = real(prices[i / 2]);
    const double discounted = real(strikes[i / 2]) * std::exp(-kRate * real(years[i / 2]));
    const double spread = kVolatility * std::sqrt(real(years[i / 2]));
    const double d1 = std::log(price / discounted) / spread + spread / 2;
    return side * (price * normal(d1) - discounted * normal(d1 - spread));
  };
  p.answer = {value, 2e-4, small ? 1U : 61U};
  return p;
}

// Rows of 1 to 16 entries, which lie in a band.
Problem spmv(bool small) {
  const uint32_t n = small ? 500 : 1 << 21;
  Words starts = {0};
  Words columns;
  for (uint32_t row = 0; row < n; ++row) {
    for (uint32_t i = 0; i <= noise(1, row) % 16; ++i) columns.push_back((row + noise(2, columns.size()) % 256) % n);
    starts.push_back(columns.size());
  }
  Words values = floats(columns.size(), 3);
  Problem p = problem_of({(n + 255) / 256, 1, 1}, {256, 1, 1}, {n}, std::move(starts), std::move(columns),
                         std::move(values), floats(n, 4), poisoned(n));
  const auto dot = [in = std::span<const Words>(p.buffers)](size_t row) {
    double sum = 0;
    for (size_t i = in[0][row]; i < in[0][row + 1]; ++i) sum += real(in[2][i]) * real(in[3][in[1][i]]);
    return sum;
  };
  p.answer = {dot, 1e-5};
  return p;
}

// The keys are the numbers below n, shuffled by steps that can each be undone.
Problem bitonic_sort(bool small) {
  const uint32_t n = small ? 1 << 10 : 1 << 24;
  const auto key = [=](size_t i) {
    const uint32_t spread = i * 0x9e3779b1 % n;
    return (spread ^ (spread >> 5)) * 0x85ebca6b % n;
  };
  Problem p = problem_of({n / 512, 1, 1}, {256, 1, 1}, {}, tabulate(n, key));
  p.launches.clear();
  for (uint32_t length = 2; length <= n; length *= 2) {
    for (uint32_t distance = length / 2; distance != 0; distance /= 2) p.launches.push_back({length, distance});
  }
  p.answer = {[](size_t i) { return static_cast<double>(i); }};
  return p;
}

Problem fft(bool small) {
  constexpr size_t kLength = 512;
  const uint32_t rows = small ? 2 : 1 << 15;
  const size_t size = 2 * kLength * rows;
  Problem p = problem_of({rows, 1, 1}, {kLength / 2, 1, 1}, {}, floats(size, 1), poisoned(size));
  const auto part = [in = Input(p.buffers[0])](size_t i) {
    const Input row = in.subspan(i - i % (2 * kLength));
    double sum = 0;
    for (size_t t = 0; t < kLength; ++t) {
      // A quarter of a turn more brings the imaginary part onto the real axis.
      const double angle = 2 * std::numbers::pi * double((i / 2 * t + i % 2 * kLength / 4) % kLength) / kLength;
      sum += real(row[2 * t]) * std::cos(angle) + real(row[2 * t + 1]) * std::sin(angle);
    }
    return sum;
  };
  p.answer = {part, 1e-3, small ? 1 : 8 * kSample + 1};
  return p;
}

}  // namespace

Problem Benchmark::pose(bool small) const {
  Problem problem = make(small);
  Answer& answer = problem.answer;
  answer.checked.resize((problem.buffers.back().size() + answer.stride - 1) / answer.stride);
  for (size_t i = 0; i < answer.checked.size(); ++i) answer.checked[i] = answer.element(i * answer.stride);
  return problem;
}

std::span<const Benchmark> benchmarks() {
  static const std::vector<Benchmark> kAll = {
      {"copy.cl", copy},
      {"matmul.cl", matmul<32, 32, 8>},
      {"transpose.cl", transpose},
      {"reduce.cl", reduce},
      {"scan.cl", scan},
      {"histogram.cl", histogram},
      {"stencil.cl", stencil},
      {"convolution.cl", convolution},
      {"nbody.cl", nbody},
      {"black_scholes.cl", black_scholes},
      {"spmv.cl", spmv},
      {"bitonic_sort.cl", bitonic_sort},
      {"matmul.comp", matmul<64, 16, 16>},
      {"scan.comp", scan},
      {"convolution.comp", convolution},
      {"nbody.comp", nbody},
      {"fft.comp", fft},
      {"cooperative_matmul.comp", cooperative_matmul},
  };
  return kAll;
}

}  // namespace spinir::benchmark
