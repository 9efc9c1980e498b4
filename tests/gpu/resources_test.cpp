// Descriptors, arguments, program-scope variables and printf, as the PTX back end has them.
#include <bit>

#include "gpu/rig.h"

namespace spinir::test {
namespace {

using namespace pipe;  // NOLINT(google-build-using-namespace)

/// `body` makes %r, which invocation %id stores in binding 0.
std::string shader_text(std::string_view declarations, std::string_view body) {
  return concat("decl_type Block = struct<block> { 0: uint[stride=4] all }\n", declarations, R"(
    decl_var ssbo Block out (binding=0)
    entry_point compute main { local_size 4, 1, 1 }
    impl main {
      32x3 %ids = @load_global_invocation_id
      32 %id = mov %ids.x
      32 %zero = load_const (0)
    )",
                body, R"(
      ptr %out = deref_var &out
      ptr %outs = deref_struct &%out->all
      ptr %result = deref_array &%outs[%id]
      @store_deref (%result, %r)
    })");
}

class Resources : public OnCuda {
 protected:
  /// The same with and without the optimiser.
  Words results(const std::string& text, std::vector<Binding> bindings, bool is_robust = false) const {
    std::array<Words, 2> found;
    for (const bool optimize : {false, true}) {
      const auto out = rig->buffer({9, 9, 9, 9});
      bindings.push_back({0, 0, 0, BufferRange::whole(out)});
      rig->run({Launch{.shader = rig->shader(text, {.optimize = optimize, .robust_buffers = is_robust}),
                       .grid = Grid::of_groups({1, 1, 1}, {4, 1, 1}),
                       .bindings = bindings}});
      found[optimize ? 1 : 0] = rig->words_in(out);
    }
    EXPECT_EQ(found[0], found[1]);
    return found[0];
  }

  BufferRange range(const Words& words) const { return BufferRange::whole(rig->buffer(words)); }
  ImageView row_of(const Words& words, ChannelType type = ChannelType::uint32) const {
    const Extent extent{static_cast<uint32_t>(words.size()), 1, 1};
    return ImageView::whole(
        rig->device->create_image({nir::Dim::d1, {ChannelOrder::r, type}, extent, 1, 1, 1, range(words)}));
  }
};

TEST_P(Resources, RobustBuffersAndInlineBlocksEndWhereTheyEnd) {
  const std::string text = shader_text("decl_var ubo Block in (binding=1)", R"(
      ptr %in = deref_var &in
      ptr %all = deref_struct &%in->all
      ptr %own = deref_array &%all[%id]
      32 %r = @load_deref (%own))");
  EXPECT_EQ(results(text, {{0, 1, 0, BufferRange{rig->buffer({0, 0, 0, 0, 5, 6, 7}), 16, 8}}}, true),
            (Words{5, 6, 0, 0}));
  EXPECT_EQ(results(text, {{0, 1, 0, bytes_of({1, 2, 3})}}, true), (Words{1, 2, 3, 0}));
  EXPECT_EQ(results(text, {{0, 1, 0, BufferRange()}}, true), Words(4));
  EXPECT_THROW(results(text, {}), Error);
  EXPECT_THROW(results(text, {{0, 1, 0, Sampler()}}), Error);
}

TEST_P(Resources, ArraysOfDescriptorsHaveAnyLength) {
  for (const char* length : {"3", "100000", ""}) {
    const std::string text =
        shader_text(concat("decl_var ssbo Block[", length, "] buffers (binding=1)\n",
                           "decl_var uniform image<base=uint32, dim=d1, storage>[", length, "] images (binding=2)"),
                    R"(
        32 %three = load_const (3)
        32 %which = umod %id, %three
        ptr %buffers = deref_var &buffers
        ptr %buffer = deref_array &%buffers[%which] (non_uniform)
        ptr %all = deref_struct &%buffer->all
        32 %length = @deref_buffer_array_length (%all)
        ptr %images = deref_var &images
        ptr %image = deref_array &%images[%which] (non_uniform)
        32 %texel = @image_deref_load (%image, %zero, %zero, %zero) (dest_type=uint32)
        32 %r = iadd %length, %texel)");
    const std::vector<Binding> bindings = {
        {0, 1, 0, range({0})}, {0, 1, 2, range({0, 0})}, {0, 2, 1, row_of({20})}, {0, 2, 0, row_of({10})}};
    EXPECT_EQ(results(text, bindings), (Words{11, 20, 2, 11})) << length;
  }
}

TEST_P(Resources, HandlesAndBuffersAreValues) {
  const std::string text = shader_text(R"(
      decl_type Row = image<base=uint32, dim=d1, sampled>
      decl_var uniform Row first (binding=1)
      decl_var uniform Row second (binding=2)
      decl_var uniform sampler how (binding=3)
      decl_var ssbo Block short (binding=4)
      decl_function read (sampled_image<Row>) -> uint
      impl read {
        ptr.uniform %raw = @load_param (param_idx=0)
        ptr %both = deref_cast %raw (uniform sampled_image<Row>)
        32 %at = load_const (1.25)
        32 %lod = load_const (0)
        32 %texel = (uint32)txl %both (texture_deref), %at (coord), %lod (lod)
        return %texel
      })",
                                       R"(
      decl_var Row kept
      1 %leads = ieq %id, %zero
      ptr %first = deref_var &first
      ptr %second = deref_var &second
      ptr.uniform %either = bcsel %leads, %first, %second
      ptr %kept = deref_var &kept
      @store_deref (%kept, %either)
      ptr.uniform %again = @load_deref (%kept)
      ptr %image = deref_cast %again (uniform Row)
      ptr %how = deref_var &how
      ptr %both = deref_sampled_image %image, %how (uniform sampled_image<Row>)
      32 %texel = call read %both
      ptr %short = deref_var &short
      ptr %long = deref_var &out
      ptr.ssbo %chosen = bcsel %leads, %short, %long
      ptr %block = deref_cast %chosen (ssbo Block)
      ptr %all = deref_struct &%block->all
      32 %length = @deref_buffer_array_length (%all)
      32 %r = iadd %length, %texel)");
  const Sampler repeats{.wrap = {Wrap::repeat}};
  EXPECT_EQ(
      results(text,
              {{0, 1, 0, row_of({10, 0})}, {0, 2, 0, row_of({20, 0})}, {0, 3, 0, repeats}, {0, 4, 0, range({0})}}),
      (Words{11, 24, 24, 24}));
}

TEST_P(Resources, KernelsTakeImagesAndSamplersAndHaveLiteralOnes) {
  const auto shader = rig->shader(R"(
    environment: opencl
    decl_type Row = image<base=float32, dim=d1, sampled>
    decl_var uniform sampler mirrors (inline_sampler=0x29)
    decl_function f (ptr.global, Row, sampler)
    entry_point kernel f
    impl f {
      ptr.global %raw = @load_param (param_idx=0)
      ptr.uniform %handle = @load_param (param_idx=1)
      ptr.uniform %other = @load_param (param_idx=2)
      ptr %image = deref_cast %handle (uniform Row)
      ptr %given = deref_cast %other (uniform sampler)
      ptr %literal = deref_var &mirrors
      32 %at = load_const (-0.375)
      32 %lod = load_const (0)
      32 %a = (float32)txl %image (texture_deref), %given (sampler_deref), %at (coord), %lod (lod)
      32 %b = (float32)txl %image (texture_deref), %literal (sampler_deref), %at (coord), %lod (lod)
      32x2 %both = vec2 %a, %b
      ptr %out = deref_cast %raw (global vec2)
      @store_deref (%out, %both)
    })");
  const auto bits = [](float x, float y) { return Words{std::bit_cast<uint32_t>(x), std::bit_cast<uint32_t>(y)}; };
  const BufferRange out = range({0, 0});
  rig->run({Launch{.shader = shader,
                   .arguments = {out, row_of(bits(4, 8), ChannelType::float32), Sampler::from_opencl(0x17)}}});
  EXPECT_EQ(rig->words_in(out.buffer), bits(8, 5));
  EXPECT_THROW(rig->run({Launch{.shader = shader, .arguments = {out, out, Sampler()}}}), Error);
}

TEST_P(Resources, EntryPointsShareVariablesThatPointAtEachOther) {
  const auto shader = rig->shader(R"(
    environment: opencl
    decl_var global uint[2] counts = {0, 5}
    decl_var global ptr.global[2] links = {&counts + 4, &links}
    decl_var global uint[100000] zeros
    decl_function report (ptr.global)
    entry_point kernel report
    entry_point kernel bump
    impl report {
      32 %one = load_const (1)
      ptr %counts = deref_var &counts
      ptr %count = deref_array &%counts[%one]
      ptr %zeros = deref_var &zeros
      ptr %zero = deref_array &%zeros[%one]
      32 %a = @load_deref (%count)
      32 %b = @load_deref (%zero)
      32 %sum = iadd %a, %b
      ptr.global %raw = @load_param (param_idx=0)
      ptr %out = deref_cast %raw (global uint)
      @store_deref (%out, %sum)
    }
    impl bump {
      32 %one = load_const (1)
      ptr %links = deref_var &links
      ptr %second = deref_array &%links[%one]
      ptr.global %back = @load_deref (%second)
      ptr %first = deref_cast %back (global ptr.global)
      ptr.global %raw = @load_deref (%first)
      ptr %count = deref_cast %raw (global uint)
      32 %old = @deref_atomic (%count, %one) (atomic_op=iadd)
    })");
  const BufferRange out = range({0});
  const Launch bump{.shader = shader, .entry = 1};
  rig->run({bump, bump, Launch{.shader = shader, .arguments = {out}}});
  EXPECT_EQ(rig->words_in(out.buffer), Words{7});
}

TEST_P(Resources, PrintsUntilItsBufferIsFull) {
  const auto shader = rig->shader(R"(
    environment: opencl
    decl_var constant uint8_t[15] format = {37, 115, 32, 37, 118, 50, 104, 100, 32, 37, 46, 49, 102, 10, 0}
    decl_var constant uint8_t[3] word = {111, 107, 0}
    decl_function f (ptr.global)
    entry_point kernel f
    impl f {
      ptr %format = deref_var &format
      ptr %word = deref_var &word
      16x2 %pair = load_const (-1, 2)
      64 %real = load_const (2.5)
      64x16 %spare = load_const (0)
      32 %status = @printf (%format, %word, %pair, %real, %spare)
      ptr.global %raw = @load_param (param_idx=0)
      ptr %failures = deref_cast %raw (global uint)
      32 %count = ineg %status
      32 %old = @deref_atomic (%failures, %count) (atomic_op=iadd)
    })");
  constexpr std::string_view kLine = "ok -1,2 2.5\n";
  std::string text;
  const BufferRange failures = range({0});
  Launch launch{.shader = shader, .arguments = {failures}, .print = [&](std::string_view part) { text += part; }};
  rig->run({launch});
  EXPECT_EQ(std::exchange(text, {}), kLine);

  launch.grid = Grid::of_groups({rig->device->info().driver == "cuda" ? 1000U : 30U, 1, 1}, {256, 1, 1});
  rig->run({launch});
  const uint32_t failed = rig->words_in(failures.buffer)[0];
  EXPECT_GT(failed, 0U);
  EXPECT_EQ(text.size(), (launch.grid.size[0] - failed) * kLine.size());
}

SPINIR_ON_CUDA(Resources);

}  // namespace
}  // namespace spinir::test
