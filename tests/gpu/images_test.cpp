// The code that the PTX back end makes for images, against the interpreter's own.
#include <bit>
#include <cmath>
#include <random>

#include "backend/interp/image.h"
#include "gpu/rig.h"
#include "pipe/image_layout.h"

namespace spinir::test {
namespace {

using namespace pipe;  // NOLINT(google-build-using-namespace)
using nir::Dim;

constexpr uint32_t kInvocations = 64;
constexpr TexelFormat kRgba8{ChannelOrder::rgba, ChannelType::unorm8};
constexpr TexelFormat kR32{ChannelOrder::r, ChannelType::uint32};

/// `body` makes %r of the image %image, and of the invocation's four words each in %a, %b, %c and %d.
std::string shader_text(std::string_view type, std::string_view body) {
  std::string text = concat("decl_var uniform ", type, R"( image (binding=0)
    decl_var ssbo struct<block> { 0: uvec4[][4] all } in (binding=1)
    decl_var ssbo struct<block> { 0: uvec4[] all } out (binding=2)
    entry_point compute main { local_size 32, 1, 1 }
    impl main {
      32x3 %ids = @load_global_invocation_id
      32 %id = mov %ids.x
      32 %zero = load_const (0)
      ptr %image = deref_var &image
      ptr %in = deref_var &in
      ptr %ins = deref_struct &%in->all
      ptr %own = deref_array &%ins[%id]
  )");
  for (const char* name : {"a", "b", "c", "d"}) {
    text += concat("32 %at_", name, " = load_const (", *name - 'a', ")\n ptr %p", name, " = deref_array &%own[%at_",
                   name, "]\n 32x4 %", name, " = @load_deref (%p", name, ")\n");
  }
  return concat(text, "32 %x = mov %b.x\n 32 %y = mov %b.y\n 32 %z = mov %b.z\n", body, R"(
      ptr %out = deref_var &out
      ptr %outs = deref_struct &%out->all
      ptr %result = deref_array &%outs[%id]
      @store_deref (%result, %r)
    })");
}

/// One launch, with the image over a buffer.
struct Trial {
  ImageInfo info;
  ImageView view{};
  Sampler sampler{};
  Words texels{};
  Words inputs = Words(16 * kInvocations);
};

struct Outcome {
  Words results;
  Words texels;
};

Outcome run(const Rig& rig, const std::shared_ptr<Shader>& shader, Trial trial) {
  const auto out = rig.buffer(Words(4 * kInvocations));
  trial.info.memory = BufferRange::whole(rig.buffer(trial.texels));
  if (trial.view.levels != 0) trial.view.image = rig.device->create_image(trial.info);
  rig.run({Launch{.shader = shader,
                  .grid = Grid::of_groups({kInvocations / 32, 1, 1}, {32, 1, 1}),
                  .bindings = {{0, 0, 0, SampledImage{trial.view, trial.sampler}},
                               {0, 1, 0, BufferRange::whole(rig.buffer(trial.inputs))},
                               {0, 2, 0, BufferRange::whole(out)}}}});
  return {rig.words_in(out), rig.words_in(trial.info.memory.buffer)};
}

std::vector<TexelFormat> all_formats() {
  std::vector<TexelFormat> formats;
  for (uint8_t order = 0; order < 32; ++order) {
    for (uint8_t type = 0; type < static_cast<uint8_t>(ChannelType::sint64); ++type)
      formats.push_back({ChannelOrder{order}, ChannelType{type}});
  }
  std::erase_if(formats, [](TexelFormat format) { return !interp::is_supported(format); });
  return formats;
}

std::string name_of(TexelFormat format) {
  return concat("order ", static_cast<int>(format.order), ", type ", static_cast<int>(format.type));
}

struct Kind {
  std::string type(std::string_view base, std::string_view use) const {
    return concat("image<base=", base, ", dim=", dim, is_arrayed ? ", arrayed, " : ", ", use, ">");
  }
  std::string sampled(std::string_view base = "float32") const {
    return concat("sampled_image<", type(base, "sampled"), ">");
  }

  Dim dim;
  bool is_arrayed = false;
};

constexpr std::array<Kind, 7> kKinds = {
    {{Dim::d1}, {Dim::d1, true}, {Dim::d2}, {Dim::d2, true}, {Dim::d3}, {Dim::cube}, {Dim::cube, true}}};

class Images : public OnCuda {
 protected:
  uint32_t below(uint32_t end) { return random_() % end; }
  float between(float least, float most) { return least + (most - least) * static_cast<float>(below(1021)) / 1021; }
  template <class Enum>
  Enum up_to(Enum last) {
    return static_cast<Enum>(below(static_cast<uint32_t>(last) + 1));
  }

  /// The words of an input, from `first` on, in every invocation.
  template <class Make>
  static void fill(Trial& trial, unsigned first, unsigned count, const Make& make) {
    for (size_t i = 0; i < trial.inputs.size(); ++i) {
      if (i % 16 - first < count) trial.inputs[i] = std::bit_cast<uint32_t>(make());
    }
  }

  Trial trial_of(const ImageInfo& info) {
    Trial trial{info, {nullptr, info.format, 0, info.levels, 0, info.layers}};
    trial.texels.resize(linear_size(info, UINT32_MAX) / 4 + 1);
    for (uint32_t& word : trial.texels) word = random_();
    return trial;
  }

  /// A view of some of the levels and layers of a small image.
  Trial trial_of(Kind kind, TexelFormat format) {
    const bool is_cube = kind.dim == Dim::cube;
    const uint32_t width = 8 + below(5);
    const uint32_t height = is_cube ? width : kind.dim == Dim::d1 ? 1 : 1 + below(9);
    const uint32_t layers = (is_cube ? 6 : 1) * (kind.is_arrayed ? 2 : 1);
    const bool is_3d = kind.dim == Dim::d3;
    Trial trial =
        trial_of({is_cube ? Dim::d2 : kind.dim, format, {width, height, is_3d ? 5U : 1U}, is_3d ? 1 : layers + 1, 4});
    trial.view.first_level = below(2);
    trial.view.levels = 1 + below(3);
    trial.view.first_layer = is_3d ? 0 : below(2);
    trial.view.layers = layers;
    return trial;
  }

  /// %a is the coordinate, %b a level of detail and a reference, %c an offset and %d derivatives.
  Trial sampling_trial(Kind kind, TexelFormat format) {
    Trial trial = trial_of(kind, format);
    Sampler& sampler = trial.sampler;
    for (Filter* filter : {&sampler.mag_filter, &sampler.min_filter, &sampler.mip_filter})
      *filter = up_to(Filter::linear);
    for (Wrap& wrap : sampler.wrap) wrap = up_to(Wrap::mirror_clamp_to_edge);
    sampler.normalized = below(5) != 0;
    sampler.comparison = up_to(Comparison::always);
    sampler.reduction = below(2) == 0 ? Reduction::average : up_to(Reduction::max);
    sampler.lod_bias = between(-0.5, 0.5);
    sampler.min_lod = between(-1, 0.5);
    sampler.max_lod = between(1, 3);
    for (float& channel : sampler.border) channel = between(0, 2);
    fill(trial, 0, 4, [&] { return between(-1.5, 2.5); });
    fill(trial, 4, 4, [&] { return between(-0.5, 2); });
    fill(trial, 8, 4, [&] { return below(9) - 4; });
    fill(trial, 12, 4, [&] { return between(-0.3, 0.3); });
    return trial;
  }

  void use(std::string_view type, std::string_view body, bool optimize = true) {
    text_ = concat(type, ": ", body);
    expected_ = reference_->shader(shader_text(type, body), {.robust_images = true});
    tested_ = rig->shader(shader_text(type, body), {.optimize = optimize, .robust_images = true});
  }

  /// With a tolerance of zero or more, the results are floats.
  void agree(const Trial& trial, float tolerance = -1) const {
    const Outcome expected = run(*reference_, expected_, trial);
    const Outcome found = run(*rig, tested_, trial);
    const std::string place = concat(text_, " with ", name_of(trial.view.format));
    for (size_t i = 0; i < found.results.size(); ++i) {
      const auto want = std::bit_cast<float>(expected.results[i]);
      const auto got = std::bit_cast<float>(found.results[i]);
      const bool is_close = tolerance >= 0 && (std::fabs(want - got) <= tolerance || (want != want && got != got));
      ASSERT_TRUE(is_close || expected.results[i] == found.results[i])
          << place << ": word " << i << " is " << found.results[i] << " (" << got << "), not " << expected.results[i]
          << " (" << want << ")";
    }
    ASSERT_EQ(found.texels, expected.texels) << place;
  }

 private:
  const Rig* reference_ = Rig::find("interp");
  std::mt19937 random_{1};
  std::string text_;
  std::shared_ptr<Shader> expected_;
  std::shared_ptr<Shader> tested_;
};

TEST_P(Images, EveryFormatIsReadThroughAnySwizzle) {
  use(Kind{Dim::d2}.sampled("uint32"), "32x4 %r = (uint32)txf %image (texture_deref), %a (coord), %zero (lod)");
  for (const TexelFormat format : all_formats()) {
    Trial trial = trial_of({.format = format, .extent = {9, 9, 1}});
    // Only OpenCL has the order RGBx, and leaves a read outside the image undefined.
    fill(trial, 0, 2, [&] { return format.order == ChannelOrder::rgbx ? below(9) : below(11) - 1; });
    const bool is_srgb = format.order == ChannelOrder::srgba || format.order == ChannelOrder::sbgra;
    const float tolerance = format.is_integer() ? -1 : is_srgb ? 2e-6F : 0;
    agree(trial, tolerance);
    for (Channel& channel : trial.view.swizzle) channel = up_to(Channel::one);
    agree(trial, tolerance);
  }
}

TEST_P(Images, EveryFormatIsWritten) {
  use(Kind{Dim::buffer}.type("uint32", "storage"),
      "@image_deref_store (%image, %id, %zero, %a, %zero) (src_type=uint32)\n 32x4 %r = mov %a");
  constexpr std::array kEdges = {0.0F, -0.0F, 1.0F, 0.5F, 65000.0F, 65520.0F, 1e-6F, 1.0078125F, INFINITY, -INFINITY};
  for (const TexelFormat format : all_formats()) {
    Trial trial = trial_of({.dim = Dim::buffer, .format = format, .extent = {kInvocations - 3, 1, 1}});
    if (format.is_integer())
      fill(trial, 0, 4, [&] { return static_cast<int32_t>(below(UINT32_MAX)) >> below(32); });
    else
      fill(trial, 0, 4, [&] { return below(4) == 0 ? kEdges[below(kEdges.size())] : between(-1.2, 1.2); });
    agree(trial);
  }
}

TEST_P(Images, SamplesEveryKind) {
  constexpr std::array<TexelFormat, 4> kFormats = {{kRgba8,
                                                    {ChannelOrder::ra, ChannelType::snorm16},
                                                    {ChannelOrder::luminance, ChannelType::unorm16},
                                                    {ChannelOrder::rgbx, ChannelType::unorm_565}}};
  for (const Kind kind : kKinds) {
    const std::string offset = kind.dim == Dim::cube ? "" : ", %c (offset)";
    for (const char* op : {"txl %image (texture_deref), %a (coord), %x (lod)",
                           "txd %image (texture_deref), %a (coord), %d (ddx), %e (ddy), %y (min_lod)"}) {
      use(kind.sampled(), concat("32x4 %e = mov %d.wxzy\n 32x4 %r = (float32)", op, offset), !kind.is_arrayed);
      for (unsigned i = 0; i < 9; ++i) agree(sampling_trial(kind, kFormats[i % kFormats.size()]), 2e-5);
    }
  }
}

TEST_P(Images, GathersComparesAndSamplesIntegers) {
  constexpr TexelFormat kDepth{ChannelOrder::depth, ChannelType::unorm16};
  for (const Kind kind : {Kind{Dim::d2, true}, Kind{Dim::cube}}) {
    const auto agree_for = [&](const char* base, const std::string& body, TexelFormat format) {
      use(kind.sampled(base), body);
      for (unsigned i = 0; i < 8; ++i) agree(sampling_trial(kind, format), format.is_integer() ? -1 : 2e-5F);
    };
    const std::string operands = " %image (texture_deref), %a (coord)";
    agree_for("float32", "32x4 %r = (float32)tg4" + operands + " (component=2)", kRgba8);
    agree_for("float32", "32x4 %r = (float32)tg4" + operands + ", %y (comparator)", kDepth);
    agree_for("float32", "32 %s = (float32)txl" + operands + ", %y (comparator), %x (lod)\n 32x4 %r = mov %s.xxxx",
              kDepth);
    agree_for("int32", "32x4 %r = (int32)txl" + operands + ", %x (lod)", {ChannelOrder::rg, ChannelType::sint8});
    agree_for("float32", "32x2 %s = (float32)lod" + operands + "\n 32x4 %r = mov %s.xyxy", kRgba8);
    if (kind.dim == Dim::cube) continue;
    agree_for("float32", "32x8 %o = mov %c.xyzwwzxy\n 32x4 %r = (float32)tg4" + operands + ", %o (offsets)", kRgba8);
  }
}

TEST_P(Images, LoadsAndAsksAboutEveryKind) {
  for (const Kind kind : kKinds) {
    const unsigned count = (kind.dim == Dim::d1 ? 1 : kind.dim == Dim::d3 ? 3 : 2) + (kind.is_arrayed ? 1 : 0);
    use(kind.type("uint32", "storage"),
        concat("32x4 %t = @image_deref_load (%image, %a, %zero, %x) (dest_type=uint32)\n 32x", count,
               " %s = @image_deref_size (%image, %x)\n 32 %n = @image_deref_levels (%image)\n",
               "32x4 %r = vec4 %t.x, %s.x, %s.", std::string_view("xyz").substr(count - 1, 1), ", %n"));
    for (unsigned i = 0; i < 4; ++i) {
      Trial trial = trial_of(kind, kR32);
      fill(trial, 0, 5, [&] { return below(8) == 0 ? below(16) - 2 : below(3); });
      if (i == 3) trial.view.levels = 0;  // A null descriptor.
      agree(trial);
    }
  }
}

TEST_P(Images, AtomicsReachEachSample) {
  use("image<base=uint32, dim=d2, multisampled, storage>", R"(
      32 %old = @image_deref_atomic (%image, %a, %x, %id) (atomic_op=iadd, memory_scope=device)
      32 %n = @image_deref_samples (%image)
      32 %order = @image_deref_order (%image)
      32 %type = @image_deref_format (%image)
      32x4 %r = vec4 %n, %order, %type, %zero)");
  Trial trial = trial_of({.format = kR32, .extent = {3, 3, 1}, .samples = 4});
  fill(trial, 0, 5, [&] { return below(5); });
  agree(trial);
}

TEST_P(Images, TexelsOfSixtyFourBits) {
  use("image<base=uint64, dim=d1, storage>", R"(
      64 %operand = pack_64_2x32 %b.xy
      64 %old = @image_deref_atomic (%image, %id, %zero, %operand) (atomic_op=umax, memory_scope=device)
      64x4 %new = @image_deref_load (%image, %id, %zero, %zero) (dest_type=uint64)
      64x4 %sum = iadd %new, %old
      @image_deref_store (%image, %id, %zero, %sum, %zero) (src_type=uint64)
      32x4 %r = u2u32 %sum)");
  Trial trial = trial_of({.dim = Dim::d1, .format = {ChannelOrder::r, ChannelType::uint64}, .extent = {60, 1, 1}});
  fill(trial, 4, 2, [&] { return below(UINT32_MAX); });
  agree(trial);
}

SPINIR_ON_CUDA(Images);

}  // namespace
}  // namespace spinir::test
