// Kernels give the same results as Vulkan shaders as they do on the interpreter.
#include <gtest/gtest.h>

#include <cstring>

#include "nir/eval/float_format.h"
#include "random/interpret.h"
#include "random/rng.h"
#include "random/seeds.h"
#include "runs.h"

namespace spinir::test {
namespace {

using nir::Mode;
using nir::TypeKind;
using random::Rng;

class Kernels : public testing::TestWithParam<Way> {
 protected:
  void SetUp() override {
    if (!device_for(GetParam())) GTEST_SKIP() << "needs a Vulkan device that runs kernels";
  }
};

template <class Make>
pipe::Bytes bytes_of(size_t count, size_t size, const Make& make) {
  pipe::Bytes bytes(count * size);
  for (size_t i = 0; i < count; ++i) {
    const uint64_t value = make();
    std::memcpy(&bytes[i * size], &value, size);
  }
  return bytes;
}

Texels texels_for(const nir::Param& param, Rng& rng) {
  const nir::Dim dim = param.type->dim;
  const ChannelType type = param.name.ends_with("_i")   ? ChannelType::sint32
                           : param.name.ends_with("_u") ? ChannelType::uint32
                                                        : ChannelType::float32;
  const pipe::ImageInfo info{
      .dim = dim,
      .format = {param.name.ends_with("_r") ? ChannelOrder::r : ChannelOrder::rgba, type},
      .extent = {5, dim == nir::Dim::d2 || dim == nir::Dim::d3 ? 4U : 1U, dim == nir::Dim::d3 ? 3U : 1U},
      .layers = has(param.type->flags, nir::TypeFlags::arrayed) ? 3U : 1U};
  const size_t count = size_t{info.extent[0]} * info.extent[1] * info.extent[2] * info.layers * info.format.channels();
  return {info, bytes_of(count, 4, [&] { return nir::kFloat32.encode(static_cast<double>(rng.next() % 256)); })};
}

Trial made_up_trial(const nir::EntryPoint& kernel, uint32_t sampler) {
  Rng rng(sampler);
  const auto noise = [&](size_t size) { return bytes_of(size, 1, [&] { return rng.next(); }); };
  Trial made{{.size = {40, 3, 1}, .local = {16, 2, 1}, .offset = {3, 100, 0}, .dimensions = 2}};
  for (const nir::Param& param : kernel.function->params) {
    const nir::Type* type = param.type;
    if (type->is(TypeKind::image)) {
      made.arguments.emplace_back(Trial::ImageIndex{made.images.size()});
      made.images.push_back(texels_for(param, rng));
    } else if (type->is(TypeKind::sampler)) {
      made.arguments.emplace_back(Sampler::from_opencl(sampler));
    } else if (type->is_scalar_or_vector() || type->mode == Mode::function_temp) {
      made.arguments.emplace_back(noise((type->is_scalar_or_vector() ? type : type->element)->size));
    } else if (type->mode == Mode::shared) {
      made.arguments.emplace_back(pipe::LocalMemory{1024});
    } else {
      made.arguments.emplace_back(Trial::BufferIndex{made.buffers.size()});
      made.buffers.push_back(noise(8192));
    }
  }
  return made;
}

void expect_same_bytes(const pipe::Bytes& expected, const pipe::Bytes& actual) {
  const auto [wanted, found] = std::ranges::mismatch(expected, actual);
  if (wanted != expected.end())
    ADD_FAILURE() << "byte " << wanted - expected.begin() << " is " << int(*found) << ", not " << int(*wanted);
}

TEST_P(Kernels, KeepEachFeature) {
  // Nearest and linear, by addressing mode. Repeating needs normalised coordinates.
  constexpr std::array kSamplers = {0x12, 0x13, 0x14, 0x15, 0x17, 0x19, 0x22, 0x23, 0x24, 0x25, 0x27, 0x29};
  const std::vector<nir::ShaderPtr> kernels = kernels_of("features");
  if (kernels.empty()) GTEST_SKIP() << "needs clang-15 and llvm-spirv-15";
  for (const nir::ShaderPtr& kernel : kernels) {
    const nir::EntryPoint& entry = kernel->entry_point();
    SCOPED_TRACE(entry.name);
    const auto check = [&] {
      const auto reference = create_shader(Way::reference, *kernel);
      const auto tested = create_shader(GetParam(), *kernel);
      // A second launch shows that program-scope variables last.
      for (const uint32_t sampler :
           std::span(kSamplers).first(entry.name.starts_with("sample") ? kSamplers.size() : 2)) {
        SCOPED_TRACE(sampler);
        const Trial given = made_up_trial(entry, sampler);
        const Trial expected = run(Way::reference, reference, given);
        const Trial actual = run(GetParam(), tested, given);
        EXPECT_NE(expected.buffers, given.buffers);
        EXPECT_EQ(actual.printed, expected.printed);
        for (size_t i = 0; i < given.buffers.size(); ++i) expect_same_bytes(expected.buffers[i], actual.buffers[i]);
        for (size_t i = 0; i < given.images.size(); ++i)
          expect_same_bytes(expected.images[i].bytes, actual.images[i].bytes);
      }
    };
    EXPECT_NO_THROW(check());
  }
}

TEST_P(Kernels, RefuseARangeWhoseIdsWouldWrap) {
  const std::vector<nir::ShaderPtr> kernels = kernels_of("features");
  if (kernels.empty()) GTEST_SKIP() << "needs clang-15 and llvm-spirv-15";
  const auto shader = create_shader(GetParam(), *kernels[0]);
  Trial trial = made_up_trial(kernels[0]->entry_point(), 0);
  trial.grid.size[0] = 32;
  trial.grid.offset[0] = (uint64_t{1} << 32) - 32;
  EXPECT_EQ(run(GetParam(), shader, trial).buffers,
            run(Way::reference, create_shader(Way::reference, *kernels[0]), trial).buffers);
  ++trial.grid.offset[0];
  EXPECT_EQ(backend::refusal_of([&] { run(GetParam(), shader, trial); }).value().code, ErrorCode::limit);
}

/// A type in the name of a kernel of arithmetic.cl.
struct Number {
  explicit Number(std::string_view name) : is_float(name[0] == 'f'), bits(std::stoi(std::string(name.substr(1, 2)))) {}

  uint64_t at(const pipe::Bytes& bytes, size_t i) const {
    uint64_t value = 0;
    std::memcpy(&value, &bytes[i * bits / 8], bits / 8);
    return value;
  }
  uint64_t magnitude(uint64_t value) const { return value & nir::bit_mask(bits - 1); }
  bool is_nan(uint64_t value) const { return is_float && magnitude(value) > nir::float_format(bits).infinity(); }
  /// With the least normal number, which a denormal may have been rounded to.
  bool may_be_flushed(uint64_t value) const {
    const bool flushes = bits == 32 || (bits == 64 && device_for(Way::vulkan)->info().flushes_doubles);
    return is_float && flushes && magnitude(value) - 1 < uint64_t{1} << nir::float_format(bits).fraction_bits;
  }

  /// Mostly with long runs of equal bits, and often with an exponent near that of 1 or at an end of the range.
  uint64_t draw(Rng& rng) const {
    uint64_t value = rng.next();
    if (rng.next() % 4 != 0) value = static_cast<int64_t>(value) >> rng.next() % 64;
    if (rng.next() % 2 != 0) value <<= rng.next() % bits;
    if (!is_float || rng.next() % 4 == 0) return value;
    const nir::FloatFormat format = nir::float_format(bits);
    const uint64_t centre = rng.next() % 4 == 0 ? 0 : format.encode(1.0);
    const uint64_t spread = uint64_t{2} << rng.next() % 6;
    const uint64_t field = centre + ((rng.next() % spread - spread / 2) << format.fraction_bits);
    return (field & format.infinity()) | (rng.next() & format.sign_bit()) |
           (value & nir::bit_mask(format.fraction_bits));
  }

  bool is_float;
  unsigned bits;
};

void check_arithmetic(Way way, const nir::Shader& kernel, Precision precision) {
  constexpr size_t kCount = 4096;
  const std::string_view name = kernel.entry_point().name;
  const Number result(name);
  const Number operand(name.substr(4));
  // The reference is itself half a unit off.
  const uint64_t allowed =
      precision == Precision::strict ? 0 : (std::stoi(std::string(name.substr(name.rfind('_') + 1))) + 1) / 2;
  Rng rng(1);
  Trial given{Grid::of_groups({kCount / 64, 1, 1}, {64, 1, 1}),
              {Trial::BufferIndex{0}},
              {pipe::Bytes(kCount * result.bits / 8)}};
  for (size_t i = 1; i <= 3; ++i) {
    given.arguments.emplace_back(Trial::BufferIndex{i});
    given.buffers.push_back(bytes_of(kCount, operand.bits / 8, [&] { return operand.draw(rng); }));
  }
  const Trial expected = run(Way::reference, create_shader(Way::reference, kernel), given);
  const Trial actual = run(way, create_shader(way, kernel, {.precision = precision}), given);
  for (size_t i = 0; i < kCount; ++i) {
    const uint64_t wanted = result.at(expected.buffers[0], i);
    const uint64_t found = result.at(actual.buffers[0], i);
    const std::array in = {operand.at(given.buffers[1], i), operand.at(given.buffers[2], i),
                           operand.at(given.buffers[3], i)};
    const bool has_denormal =
        way == Way::vulkan && (result.may_be_flushed(wanted) ||
                               std::ranges::any_of(in, [&](uint64_t x) { return operand.may_be_flushed(x); }));
    if (has_denormal || (result.is_nan(wanted) && result.is_nan(found))) continue;
    ASSERT_LE(std::max(wanted, found) - std::min(wanted, found), allowed)
        << std::hex << in[0] << ", " << in[1] << ", " << in[2] << " give " << found << ", not " << wanted;
  }
}

TEST_P(Kernels, KeepTheirPrecision) {
  const std::vector<nir::ShaderPtr> kernels = kernels_of("arithmetic");
  if (kernels.empty()) GTEST_SKIP() << "needs clang-15 and llvm-spirv-15";
  for (const nir::ShaderPtr& kernel : kernels) {
    const std::string_view name = kernel->entry_point().name;
    SCOPED_TRACE(name);
    EXPECT_NO_THROW(check_arithmetic(GetParam(), *kernel, Precision::environment));
    if (name.find("divide") == name.npos && name.find("sqrt") == name.npos) continue;
    EXPECT_NO_THROW(check_arithmetic(GetParam(), *kernel, Precision::strict));
  }
}

TEST_P(Kernels, KeepTheResultsOfRandomPrograms) {
  const Way way = GetParam();
  random::for_each_seed(way == Way::vulkan ? 20 : 200, [&](uint64_t seed) {
    if (random::flavour_of(seed) != random::Flavour::kernel) return;
    const random::Program program = random::generate(random::Flavour::kernel, seed);
    Trial given{program.grid(), {}, random::initial_contents(program)};
    for (const uint32_t slot : program.slots) given.arguments.emplace_back(Trial::BufferIndex{slot});
    given.arguments.emplace_back(bytes_of(1, 4, [&] { return program.parameter; }));
    random::expect_results(program, random::reference_results(program), "the shader",
                           [&] { return run(way, create_shader(way, *random::translate(program)), given).buffers; });
  });
}

INSTANTIATE_TEST_SUITE_P(, Kernels, testing::Values(Way::lowered, Way::vulkan), testing::PrintToStringParamName());

}  // namespace
}  // namespace spinir::test
