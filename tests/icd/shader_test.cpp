// One shader for each family of features that the driver advertises.

#include "driver_test.h"
#include "support/assemble.h"

namespace spinir::test {
namespace {

const std::string kTypes = "#extension GL_EXT_shader_explicit_arithmetic_types : require\n";

class ShaderTest : public DriverTest {
 protected:
  /// `%x` and `%y` are the first two words, and `%result` replaces the first. All three are floats of `size` bits.
  uint64_t evaluate(const std::string& mode, unsigned size, const std::string& body, uint64_t x, uint64_t y) {
    const std::string width = std::to_string(size);
    const Words module = assemble(R"(
      OpCapability Shader
      OpCapability Float16
      OpCapability Float64
      OpCapability StorageBuffer16BitAccess
      OpCapability )" + mode + R"(
      OpMemoryModel Logical GLSL450
      OpEntryPoint GLCompute %main "main" %buffer
      OpExecutionMode %main LocalSize 1 1 1
      OpExecutionMode %main )" + mode +
                                  " " + width + R"(
      OpDecorate %block Block
      OpMemberDecorate %block 0 Offset 0
      OpMemberDecorate %block 1 Offset 8
      OpDecorate %buffer DescriptorSet 0
      OpDecorate %buffer Binding 0
      %void = OpTypeVoid
      %function = OpTypeFunction %void
      %real = OpTypeFloat )" + width +
                                  R"(
      %block = OpTypeStruct %real %real
      %pointer = OpTypePointer StorageBuffer %block
      %buffer = OpVariable %pointer StorageBuffer
      %main = OpFunction %void None %function
      %start = OpLabel
      %both = OpLoad %block %buffer
      %x = OpCompositeExtract %real %both 0
      %y = OpCompositeExtract %real %both 1
      )" + body + R"(
      %changed = OpCompositeInsert %block %result %both 0
      OpStore %buffer %changed
      OpReturn
      OpFunctionEnd)");
    const auto words = std::bit_cast<std::array<uint32_t, 4>>(std::array{x, y});
    const Words result = run(module, {words.begin(), words.end()});
    return uint64_t{result[1]} << 32 | result[0];
  }
};

TEST_F(ShaderTest, NarrowTypesInBuffers) {
  EXPECT_EQ(run(kTypes + R"(
    #extension GL_EXT_scalar_block_layout : require
    layout(binding = 0, scalar) buffer O { u8vec3 a; int8_t b; f16vec2 h; int16_t c; uint16_t d; };
    void main() { a += uint8_t(200); c = int16_t(b) * 100s; h = h.yx * 1.5hf; d = uint16_t(a.z) << 8; })",
                {0xfe643201, 0x40003c00, 0}),
            (Words{0xfe2cfac9, 0x3e004200, 0x2c00ff38}));
}

TEST_F(ShaderTest, HalfMatricesDoNotOverflowOnTheWay) {
  // The determinant, 90,000, is past the largest half.
  EXPECT_EQ(run(kTypes + R"(
    layout(binding = 0) buffer O { f16mat2 m; };
    void main() { m = inverse(m); })",
                {0x00005cb0, 0x5cb00000})[0] &
                0x7fff7fff,
            0x1ad4U);
}

TEST_F(ShaderTest, WideAndFloatAtomics) {
  EXPECT_EQ(run(kTypes + R"(
    #extension GL_EXT_shader_atomic_int64 : require
    #extension GL_EXT_shader_atomic_float : require
    #extension GL_EXT_null_initializer : require
    layout(local_size_x = 64) in;
    layout(binding = 0) buffer O { uint64_t u; double d; float f; };
    shared uint64_t su = {};
    shared double sd = {};
    shared float sf = {};
    void main() {
      atomicAdd(su, 1ul << 26); atomicAdd(sd, 0.5lf); atomicAdd(sf, 0.25);
      barrier();
      atomicAdd(u, su); atomicAdd(d, sd); atomicAdd(f, sf);
    })",
                Words(5)),
            (Words{0, 64, 0, 0x40a00000, bits(1024)}));
}

TEST_F(ShaderTest, SharedBlocksOverlap) {
  EXPECT_EQ(run(kTypes + "#extension GL_EXT_shared_memory_block : require\n" + kOutput + R"(
    shared A { uint8_t bytes[8]; };
    shared B { layout(offset = 4) uint word; };
    void main() { for (int i = 0; i < 8; ++i) bytes[i] = uint8_t(i); o[0] = word; })",
                {0}),
            Words{0x07060504});
}

TEST_F(ShaderTest, AllTheSharedMemoryIsThere) {
  const uint32_t count = properties.limits.maxComputeSharedMemorySize / 4;
  EXPECT_EQ(run(kOutput + "layout(local_size_x = 256) in; shared uint s[" + std::to_string(count) + R"(];
    void main() {
      for (uint i = gl_LocalInvocationIndex; i < s.length(); i += 256) s[i] = i;
      barrier();
      atomicMax(o[0], s[s.length() - 1 - gl_LocalInvocationIndex]);
    })",
                {0}),
            Words{count - 1});
}

TEST_F(ShaderTest, SubgroupsRotateAndMeetAgain) {
  const Words result = run(kTypes + R"(
    #extension GL_KHR_shader_subgroup_rotate : require
    #extension GL_KHR_shader_subgroup_clustered : require
    #extension GL_KHR_shader_subgroup_ballot : require
    #extension GL_KHR_shader_subgroup_quad : require
    #extension GL_EXT_shader_subgroup_extended_types_int8 : require
    #extension GL_EXT_expect_assume : require
    #extension GL_EXT_integer_dot_product : require
    layout(local_size_x = 32) in;)" +
                               kOutput + R"(
    void main() {
      uint i = gl_SubgroupInvocationID, n = 0;
      assumeEXT(i < 32);
      for (uint k = 0; expectEXT(k < i, true); ++k) n += 1;
      uint a = subgroupRotate(n, 30), b = subgroupClusteredRotate(n, 3, 8), c = subgroupClusteredAdd(uint8_t(n), 4);
      uint d = subgroupBroadcast(n, o[0]), e = subgroupQuadSwapDiagonal(n);
      barrier();
      if (i == 5) { o[0] = a; o[1] = b; o[2] = c; o[3] = d; o[4] = e; o[5] = dotPacked4x8EXT(0x01020304u, 0x10101000u + i); }
    })",
                           {17, 0, 0, 0, 0, 0});
  EXPECT_EQ(result, (Words{3, 0, 22, 17, 6, 116}));
}

TEST_F(ShaderTest, FloatControlsHold) {
  const std::string sum = "%result = OpFAdd %real %x %y";
  const std::string product = "%result = OpFMul %real %x %y";
  struct Format {
    unsigned size;
    unsigned mantissa;
    uint64_t one;
  };
  for (const auto [size, mantissa, one] :
       {Format{16, 10, 0x3c00}, Format{32, 23, bits(1)}, Format{64, 52, std::bit_cast<uint64_t>(1.0)}}) {
    const uint64_t sign = uint64_t{1} << (size - 1);
    // Three quarters of the last place of one.
    const uint64_t small = one - (uint64_t{mantissa + 1} << mantissa) + (uint64_t{1} << (mantissa - 1));
    EXPECT_EQ(evaluate("RoundingModeRTE", size, sum, one, small), one + 1) << size;
    EXPECT_EQ(evaluate("RoundingModeRTZ", size, sum, one, small), one) << size;
    EXPECT_EQ(evaluate("DenormPreserve", size, product, 3, one), 3U) << size;
    EXPECT_EQ(evaluate("SignedZeroInfNanPreserve", size, product, sign | one, 0), sign) << size;
  }
  EXPECT_EQ(evaluate("DenormFlushToZero", 32, product, 3, bits(1)), 0U);
}

TEST_F(ShaderTest, EveryCooperativeMatrixShapeMultiplies) {
  std::vector<VkCooperativeMatrixPropertiesKHR> shapes(64, {VK_STRUCTURE_TYPE_COOPERATIVE_MATRIX_PROPERTIES_KHR});
  uint32_t count = shapes.size();
  ASSERT_VK(INSTANCE_FUNCTION(instance->handle, vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR)(
      instance->physical, &count, shapes.data()));
  ASSERT_NE(count, 0U);
  const std::array names = {"float16_t", "float",   "double",  "int8_t",   "int16_t",
                            "int",       "int64_t", "uint8_t", "uint16_t", "uint"};
  for (const VkCooperativeMatrixPropertiesKHR& shape : std::span(shapes).first(count)) {
    const std::string defines = std::string("#define F ") + names[shape.AType] + "\n#define S " + names[shape.CType] +
                                "\n#define HOW " +
                                (shape.saturatingAccumulation ? "gl_MatrixOperandsSaturatingAccumulation" : "0") +
                                "\nconst uint M = " + std::to_string(shape.MSize) +
                                ", N = " + std::to_string(shape.NSize) + ", K = " + std::to_string(shape.KSize) + ";";
    Words expected(size_t{shape.MSize} * shape.NSize, 1);
    for (uint32_t i = 0; i < expected.size(); ++i) {
      for (uint32_t k = 0; k < shape.KSize; ++k)
        expected[i] += (i / shape.NSize * shape.KSize + k) % 7 * ((i % shape.NSize * shape.KSize + k) % 5);
    }
    EXPECT_EQ(run(kTypes + R"(
      #extension GL_KHR_cooperative_matrix : require
      #extension GL_KHR_memory_scope_semantics : require
      )" + defines + kOutput +
                      R"(
      layout(local_size_x = 32) in;
      shared F a[M * K], b[K * N];
      shared S c[M * N];
      void main() {
        for (uint i = gl_LocalInvocationIndex; i < M * K; i += 32) a[i] = F(i % 7);
        for (uint i = gl_LocalInvocationIndex; i < K * N; i += 32) b[i] = F(i % 5);
        barrier();
        coopmat<F, gl_ScopeSubgroup, M, K, gl_MatrixUseA> ma;
        coopmat<F, gl_ScopeSubgroup, K, N, gl_MatrixUseB> mb;
        coopMatLoad(ma, a, 0, K, gl_CooperativeMatrixLayoutRowMajor);
        coopMatLoad(mb, b, 0, K, gl_CooperativeMatrixLayoutColumnMajor);
        coopMatStore(coopMatMulAdd(ma, mb, coopmat<S, gl_ScopeSubgroup, M, N, gl_MatrixUseAccumulator>(S(1)), HOW), c, 0, N,
                     gl_CooperativeMatrixLayoutRowMajor);
        barrier();
        for (uint i = gl_LocalInvocationIndex; i < M * N; i += 32) o[i] = uint(c[i]);
      })",
                  Words(expected.size())),
              expected)
        << defines;
  }
}

}  // namespace
}  // namespace spinir::test
