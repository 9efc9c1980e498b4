#include <algorithm>

#include "vtn/declarations.h"

namespace spinir::vtn {
namespace {

using enum spv::Capability;

// clang-format off
constexpr spv::Capability kSupported[] = {
    Matrix, Shader, Geometry, Tessellation, Addresses, Linkage, Kernel, Vector16, Float16Buffer, Float16, Float64,
    Int64, Int64Atomics, ImageBasic, ImageReadWrite, ImageMipmap, Groups, LiteralSampler, AtomicStorage, Int16,
    TessellationPointSize, GeometryPointSize, ImageGatherExtended, StorageImageMultisample,
    UniformBufferArrayDynamicIndexing, SampledImageArrayDynamicIndexing, StorageBufferArrayDynamicIndexing,
    StorageImageArrayDynamicIndexing, ClipDistance, CullDistance, ImageCubeArray, SampleRateShading, ImageRect,
    SampledRect, GenericPointer, Int8, InputAttachment, SparseResidency, MinLod, Sampled1D, Image1D, SampledCubeArray,
    SampledBuffer, ImageBuffer, ImageMSArray, StorageImageExtendedFormats, ImageQuery, DerivativeControl,
    InterpolationFunction, TransformFeedback, GeometryStreams, StorageImageReadWithoutFormat,
    StorageImageWriteWithoutFormat, MultiViewport, SubgroupDispatch, GroupNonUniform, GroupNonUniformVote,
    GroupNonUniformArithmetic, GroupNonUniformBallot, GroupNonUniformShuffle, GroupNonUniformShuffleRelative,
    GroupNonUniformClustered, GroupNonUniformQuad, ShaderLayer, ShaderViewportIndex, UniformDecoration, CoreBuiltinsARM,
    TileImageColorReadAccessEXT, TileImageDepthReadAccessEXT, TileImageStencilReadAccessEXT, Float8EXT,
    Float8CooperativeMatrixEXT, FragmentShadingRateKHR, SubgroupBallotKHR, DrawParameters,
    WorkgroupMemoryExplicitLayoutKHR, WorkgroupMemoryExplicitLayout8BitAccessKHR,
    WorkgroupMemoryExplicitLayout16BitAccessKHR, SubgroupVoteKHR, StorageBuffer16BitAccess,
    UniformAndStorageBuffer16BitAccess, StoragePushConstant16, StorageInputOutput16, DeviceGroup, MultiView,
    VariablePointersStorageBuffer, VariablePointers, SampleMaskPostDepthCoverage, StorageBuffer8BitAccess,
    UniformAndStorageBuffer8BitAccess, StoragePushConstant8, DenormPreserve, DenormFlushToZero,
    SignedZeroInfNanPreserve, RoundingModeRTE, RoundingModeRTZ, RayQueryKHR, UntypedPointersKHR,
    RayTraversalPrimitiveCullingKHR, RayTracingKHR, TextureSampleWeightedQCOM, TextureBoxFilterQCOM,
    TextureBlockMatchQCOM, ImageGatherBiasLodAMD, FragmentMaskAMD, StencilExportEXT, ImageReadWriteLodAMD,
    Int64ImageEXT, ShaderClockKHR, ShaderEnqueueAMDX, QuadControlKHR, BFloat16TypeKHR, BFloat16DotProductKHR,
    BFloat16CooperativeMatrixKHR, AbortKHR, DescriptorHeapEXT, ConstantDataKHR, ShaderViewportIndexLayerEXT,
    ShaderViewportMaskNV, PerViewAttributesNV, FragmentFullyCoveredEXT, MeshShadingNV, MeshShadingEXT,
    FragmentBarycentricKHR, ComputeDerivativeGroupQuadsKHR, FragmentDensityEXT, ShaderNonUniform,
    RuntimeDescriptorArray, InputAttachmentArrayDynamicIndexing, UniformTexelBufferArrayDynamicIndexing,
    StorageTexelBufferArrayDynamicIndexing, UniformBufferArrayNonUniformIndexing, SampledImageArrayNonUniformIndexing,
    StorageBufferArrayNonUniformIndexing, StorageImageArrayNonUniformIndexing, InputAttachmentArrayNonUniformIndexing,
    UniformTexelBufferArrayNonUniformIndexing, StorageTexelBufferArrayNonUniformIndexing, RayTracingPositionFetchKHR,
    RayTracingNV, VulkanMemoryModel, VulkanMemoryModelDeviceScope, PhysicalStorageBufferAddresses,
    ComputeDerivativeGroupLinearKHR, FragmentShaderSampleInterlockEXT, ShaderSMBuiltinsNV,
    FragmentShaderPixelInterlockEXT, DemoteToHelperInvocation, RayQueryPositionFetchKHR, AtomicFloat16VectorNV,
    CooperativeMatrixReductionsNV, CooperativeMatrixConversionsNV, CooperativeMatrixPerElementOperationsNV,
    SubgroupShuffleINTEL, SubgroupBufferBlockIOINTEL, IntegerFunctions2INTEL, AtomicFloat32MinMaxEXT,
    AtomicFloat64MinMaxEXT, AtomicFloat16MinMaxEXT, ExpectAssumeKHR, DotProductInputAll, DotProductInput4x8Bit,
    DotProductInput4x8BitPacked, DotProduct, RayCullMaskKHR, CooperativeMatrixKHR, ReplicatedCompositesEXT,
    BitInstructions, GroupNonUniformRotateKHR, FloatControls2, FMAKHR, AtomicFloat32AddEXT, AtomicFloat64AddEXT,
    OptNoneEXT, AtomicFloat16AddEXT, SplitBarrierINTEL, GroupUniformArithmeticKHR, DotProductFloat16AccFloat32VALVE,
    DotProductFloat16AccFloat16VALVE, DotProductBFloat16AccVALVE, DotProductFloat8AccFloat32VALVE,
};
// clang-format on

constexpr auto kSupportedBits = [] {
  std::array<uint64_t, static_cast<size_t>(std::ranges::max(kSupported)) / 64 + 1> bits{};
  for (const spv::Capability capability : kSupported)
    bits[static_cast<size_t>(capability) / 64] |= uint64_t{1} << static_cast<size_t>(capability) % 64;
  return bits;
}();

}  // namespace

bool is_supported(spv::Capability capability) {
  const auto number = static_cast<size_t>(capability);
  return number / 64 < kSupportedBits.size() && (kSupportedBits[number / 64] >> number % 64 & 1) != 0;
}

void check_capabilities(Translator& t) {
  for (const spv::OpCapability op : t.module.capabilities) {
    t.current = op;
    const spv::Capability capability = op.capability();
    if (!is_supported(capability))
      unsupported("the capability ", static_cast<uint32_t>(capability), " (", capability, ")");
    if (!t.options.capabilities) continue;
    // These two concern the compiler alone, so a driver need not think of them.
    const bool is_free = capability == OptNoneEXT || (capability == Linkage && t.options.extent == Extent::library);
    if (!is_free && !t.options.capabilities->contains(capability))
      fail(ErrorCode::unsupported, "the capability ", capability, " is not enabled");
    t.implied_capabilities.insert_with_implied(capability);
  }
}

void Translator::require_enabled(std::span<const spv::Capability> any_of) {
  const auto is_enabled = [&](spv::Capability capability) {
    return options.capabilities->contains(capability) || implied_capabilities.contains(capability);
  };
  if (options.capabilities && !any_of.empty() && std::ranges::none_of(any_of, is_enabled))
    fail(ErrorCode::unsupported, "this needs the capability ", any_of[0], ", which is not enabled");
}

}  // namespace spinir::vtn
