// Built-ins that need more than a buffer for each operand: matrices, pointers and copies by a whole group.

#include <gtest/gtest.h>

#include <cstring>
#include <numeric>
#include <sstream>

#include "math/runner.h"
#include "spinir/util/error.h"
#include "vtn/cases.h"

namespace spinir::test {
namespace {

// Runs the sketch of a kernel body, with `%in` and `%out` as pointers to global `type`, in one group of `size`.
template <class Out, class In>
std::vector<Out> run_kernel(const std::string& in_type, const std::string& out_type, const std::string& body,
                            const std::vector<In>& in, size_t out_count, unsigned size = 1) {
  const std::string text =
      concat("%cl = OpExtInstImport \"OpenCL.std\"\n%glsl = OpExtInstImport \"GLSL.std.450\"\n",
             "OpExecutionMode %main LocalSize ", size, " 1 1\n", body.substr(0, body.find("---")),
             "%signature = OpTypeFunction %void %ptr_CrossWorkgroup_", in_type, " %ptr_CrossWorkgroup_", out_type,
             "\n%main = OpFunction %void None %signature\n%in = OpFunctionParameter %ptr_CrossWorkgroup_", in_type,
             "\n%out = OpFunctionParameter %ptr_CrossWorkgroup_", out_type, "\n%entry = OpLabel\n",
             body.substr(body.find("---") + 3), "\nOpReturn\nOpFunctionEnd\n");
  Case sketch{.name = "", .directives = {{"env", "opencl"}}, .instructions = {}};
  std::istringstream lines(text);
  for (std::string line; std::getline(lines >> std::ws, line);) sketch.instructions.push_back(line);

  std::vector<std::vector<std::byte>> buffers = {std::vector<std::byte>(in.size() * sizeof(In)),
                                                 std::vector<std::byte>(out_count * sizeof(Out))};
  std::memcpy(buffers[0].data(), in.data(), buffers[0].size());
  launch(compile(sketch.text()), buffers, size, false);
  std::vector<Out> out(out_count);
  std::memcpy(out.data(), buffers[1].data(), buffers[1].size());
  return out;
}

using Floats = std::vector<float>;
using Halves = std::vector<uint16_t>;
using Words = std::vector<uint32_t>;

Words counting(size_t count) {
  Words words(count);
  std::iota(words.begin(), words.end(), 1);
  return words;
}

// The inverse column by column, and then the determinant.
Floats invert(unsigned size, const Floats& matrix) {
  const std::string column = concat("%v", size, "float");
  const std::string type = concat("%mat", size, "v", size, "float");
  std::string body = "---\n";
  std::string columns;
  std::string stores;
  for (unsigned i = 0; i < size; ++i) {
    body += concat("%c", i, " = OpExtInst ", column, " %cl vloadn %ulong_", i, " %in ", size, "\n");
    columns += concat(" %c", i);
    stores += concat("%r", i, " = OpCompositeExtract ", column, " %inverse ", i, "\n%s", i,
                     " = OpExtInst %void %cl vstoren %r", i, " %ulong_", i, " %out\n");
  }
  body += concat(
      "%m = OpCompositeConstruct ", type, columns, "\n%inverse = OpExtInst ", type, " %glsl MatrixInverse %m\n", stores,
      "%d = OpExtInst %float %glsl Determinant %m\n%p = OpPtrAccessChain %ptr_CrossWorkgroup_float %out %ulong_",
      size * size, "\nOpStore %p %d");
  return run_kernel<float>("float", "float", body, matrix, matrix.size() + 1);
}

TEST(Matrices, InverseAndDeterminant) {
  const std::vector<std::pair<Floats, float>> cases = {{{3, 1, 7, 5}, 8},
                                                       {{2, -1, 3, 5, 7, 1, 4, 6, -2}, -48},
                                                       {{2, 7, 1, 8, 3, -1, 4, 1, 5, 9, -2, 6, 5, 3, 5, -8}, -1975}};
  for (unsigned size = 2; size <= 4; ++size) {
    const auto& [matrix, determinant] = cases[size - 2];
    const Floats inverse = invert(size, matrix);
    EXPECT_EQ(inverse.back(), determinant);
    for (unsigned i = 0; i < size * size; ++i) {
      float product = 0;
      for (unsigned k = 0; k < size; ++k) product += matrix[k * size + i % size] * inverse[i / size * size + k];
      EXPECT_NEAR(product, i / size == i % size ? 1 : 0, 1e-5) << size << " " << i;
    }
  }
}

TEST(VectorMemory, VectorsOfThreeArePacked) {
  const std::string body = R"(---
      %v = OpExtInst %v3uint %cl vloadn %ulong_2 %in 3
      %s = OpExtInst %void %cl vstoren %v %ulong_1 %out)";
  EXPECT_EQ(run_kernel<uint32_t>("uint", "uint", body, counting(9), 7), (Words{0, 0, 0, 7, 8, 9, 0}));
}

TEST(VectorMemory, AlignedHalvesOfThreeTakeTheRoomOfFour) {
  const std::string body = R"(---
      %packed = OpExtInst %v3float %cl vload_halfn %ulong_1 %in 3
      %aligned = OpExtInst %v3float %cl vloada_halfn %ulong_1 %in 3
      %one = OpExtInst %float %cl vload_half %ulong_2 %in
      %s0 = OpExtInst %void %cl vstore_half %one %ulong_0 %out
      %s1 = OpExtInst %void %cl vstorea_halfn %packed %ulong_1 %out
      %s2 = OpExtInst %void %cl vstore_halfn %aligned %ulong_3 %out)";
  EXPECT_EQ(run_kernel<uint16_t>("half", "half", body, Halves{1, 2, 3, 4, 5, 6, 7}, 12),
            (Halves{3, 0, 0, 0, 4, 5, 6, 0, 0, 5, 6, 7}));
}

// A double must not be rounded to float on the way.
TEST(VectorMemory, HalvesRoundOnceInEachMode) {
  const std::string body = R"(---
      %v = OpExtInst %v2double %cl vloadn %ulong_0 %in 2
      %x = OpCompositeExtract %double %v 1
      %s0 = OpExtInst %void %cl vstore_halfn_r %v %ulong_0 %out RTE
      %s1 = OpExtInst %void %cl vstore_halfn_r %v %ulong_1 %out RTZ
      %s2 = OpExtInst %void %cl vstorea_halfn_r %v %ulong_2 %out RTP
      %s3 = OpExtInst %void %cl vstore_half_r %x %ulong_6 %out RTN
      %s4 = OpExtInst %void %cl vstore_half %x %ulong_7 %out)";
  EXPECT_EQ(run_kernel<uint16_t>("double", "half", body, std::vector{1 + 0x1p-11 + 0x1p-40, -65505.0}, 8),
            (Halves{0x3c01, 0xfbff, 0x3c00, 0xfbff, 0x3c01, 0xfbff, 0xfc00, 0xfbff}));
}

TEST(Pointers, SecondResultsGoToAnyAddressSpace) {
  const std::string body = R"(
      OpCapability GenericPointer
      %local = OpVariable %ptr_Workgroup_float Workgroup
      ---
      %x = OpLoad %float %in
      %generic = OpPtrCastToGeneric %ptr_Generic_uint %out
      %rest = OpExtInst %float %cl remquo %x %float_2 %generic
      %fraction = OpExtInst %float %cl fract %x %local
      %floor = OpLoad %float %local
      %word = OpConvertFToU %uint %floor
      %next = OpPtrAccessChain %ptr_CrossWorkgroup_uint %out %ulong_1
      OpStore %next %word)";
  EXPECT_EQ(run_kernel<uint32_t>("float", "uint", body, Floats{9.5}, 2), (Words{5, 9}));
}

TEST(Shuffles, ConstantMask) {
  const std::string body = R"(
      %mask = OpConstantComposite %v2uint %uint_7 %uint_9
      ---
      %a = OpExtInst %v4uint %cl vloadn %ulong_0 %in 4
      %b = OpExtInst %v4uint %cl vloadn %ulong_1 %in 4
      %v = OpExtInst %v2uint %cl shuffle2 %a %b %mask
      %s = OpExtInst %void %cl vstoren %v %ulong_0 %out)";
  EXPECT_EQ(run_kernel<uint32_t>("uint", "uint", body, counting(8), 2), (Words{8, 2}));
}

constexpr const char* kTile = R"(
    %event = OpTypeEvent
    %none = OpConstantNull %event
    %tile = OpVariable %ptr_Workgroup_arr7_uint Workgroup
)";

// Seven elements among three invocations, and among more invocations than elements.
TEST(AsyncCopies, GatherAndScatter) {
  const std::string body = concat(kTile, R"(---
      %list = OpVariable %ptr_Function_event Function
      %first = OpBitcast %ptr_Workgroup_uint %tile
      %e0 = OpGroupAsyncCopy %event %uint_2 %first %in %ulong_7 %ulong_3 %none
      OpStore %list %e0
      OpGroupWaitEvents %uint_2 %uint_1 %list
      %e1 = OpGroupAsyncCopy %event %uint_2 %out %first %ulong_7 %ulong_2 %none
      OpGroupWaitEvents %uint_2 %uint_1 %list)");
  for (const unsigned size : {3, 40})
    EXPECT_EQ(run_kernel<uint32_t>("uint", "uint", body, counting(19), 14, size),
              (Words{1, 0, 4, 0, 7, 0, 10, 0, 13, 0, 16, 0, 19, 0}));
}

TEST(AsyncCopies, UntypedStridesCountBytes) {
  const std::string body = concat(kTile, R"(
      OpCapability UntypedPointersKHR
      %shared = OpTypeUntypedPointerKHR Workgroup
      %global = OpTypeUntypedPointerKHR CrossWorkgroup
      ---
      %list = OpVariable %ptr_Function_event Function
      %bytes = OpBitcast %shared %tile
      %from = OpBitcast %global %in
      %to = OpBitcast %global %out
      %e0 = OpUntypedGroupAsyncCopyKHR %event %uint_2 %bytes %from %ulong_8 %ulong_3 %ulong_12 %none
      OpGroupWaitEvents %uint_2 %uint_1 %list
      %e1 = OpUntypedGroupAsyncCopyKHR %event %uint_2 %to %bytes %ulong_4 %ulong_6 %ulong_4 %none
      OpGroupWaitEvents %uint_2 %uint_1 %list)");
  EXPECT_EQ(run_kernel<uint32_t>("uint", "uint", body, counting(8), 7, 2), (Words{1, 2, 4, 5, 7, 8, 0}));
}

}  // namespace
}  // namespace spinir::test
