#include <algorithm>

#include "spirv/clspv_table.h"

namespace spinir::spv::clspv {
namespace {

constexpr Operand kOrdinal{Form::number, "ordinal", &Record::ordinal};
constexpr Operand kSet{Form::number, "set", &Record::set};
constexpr Operand kBinding{Form::number, "binding", &Record::binding};
constexpr Operand kOffset{Form::number, "offset", &Record::offset};
constexpr Operand kSize{Form::number, "size", &Record::size};
constexpr Operand kSpecId{Form::number, "spec_id", &Record::spec_id};
constexpr Operand kX{Form::number, "x", &Record::x};
constexpr Operand kY{Form::number, "y", &Record::y};
constexpr Operand kZ{Form::number, "z", &Record::z};
constexpr Operand kMask{Form::number, "mask", &Record::mask};
constexpr Operand kObjectOffset{Form::number, "object_offset", &Record::object_offset};
constexpr Operand kBufferSize{Form::number, "buffer_size", &Record::buffer_size};
constexpr Operand kPrintfId{Form::number, "printf_id", &Record::printf_id};
constexpr Operand kVariable{Form::variable, "variable", &Record::variable};
constexpr Operand kKernel{Form::kernel, "kernel"};
constexpr Operand kInfo{Form::info, "info"};
constexpr Operand kData{Form::data, "data"};
constexpr Operand kText{Form::text, "text"};
constexpr Operand kArgumentSizes{Form::numbers, "argument_sizes"};

constexpr std::array<Layout, kNumKinds> kLayouts = {{
    {"Kernel", 1},
    {"ArgumentInfo", 1},
    {"ArgumentStorageBuffer", 1, {kKernel, kOrdinal, kSet, kBinding, kInfo}},
    {"ArgumentUniform", 1, {kKernel, kOrdinal, kSet, kBinding, kInfo}},
    {"ArgumentPodStorageBuffer", 1, {kKernel, kOrdinal, kSet, kBinding, kOffset, kSize, kInfo}},
    {"ArgumentPodUniform", 1, {kKernel, kOrdinal, kSet, kBinding, kOffset, kSize, kInfo}},
    {"ArgumentPodPushConstant", 1, {kKernel, kOrdinal, kOffset, kSize, kInfo}},
    {"ArgumentSampledImage", 1, {kKernel, kOrdinal, kSet, kBinding, kInfo}},
    {"ArgumentStorageImage", 1, {kKernel, kOrdinal, kSet, kBinding, kInfo}},
    {"ArgumentSampler", 1, {kKernel, kOrdinal, kSet, kBinding, kInfo}},
    {"ArgumentWorkgroup", 1, {kKernel, kOrdinal, kSpecId, kSize, kInfo}},
    {"SpecConstantWorkgroupSize", 1, {kX, kY, kZ}},
    {"SpecConstantGlobalOffset", 1, {kX, kY, kZ}},
    {"SpecConstantWorkDim", 1, {kSpecId}},
    {"PushConstantGlobalOffset", 1, {kOffset, kSize}},
    {"PushConstantEnqueuedLocalSize", 1, {kOffset, kSize}},
    {"PushConstantGlobalSize", 1, {kOffset, kSize}},
    {"PushConstantRegionOffset", 1, {kOffset, kSize}},
    {"PushConstantNumWorkgroups", 1, {kOffset, kSize}},
    {"PushConstantRegionGroupOffset", 1, {kOffset, kSize}},
    {"ConstantDataStorageBuffer", 1, {kSet, kBinding, kData}},
    {"ConstantDataUniform", 1, {kSet, kBinding, kData}},
    {"LiteralSampler", 1, {kSet, kBinding, kMask}},
    {"PropertyRequiredWorkgroupSize", 1, {kKernel, kX, kY, kZ}},
    {"SpecConstantSubgroupMaxSize", 2, {kSpecId}},
    {"ArgumentPointerPushConstant", 3, {kKernel, kOrdinal, kOffset, kSize, kInfo}},
    {"ArgumentPointerUniform", 3, {kKernel, kOrdinal, kSet, kBinding, kOffset, kSize, kInfo}},
    {"ProgramScopeVariablesStorageBuffer", 3, {kSet, kBinding, kData}},
    {"ProgramScopeVariablePointerRelocation", 3, {kObjectOffset, kOffset, kSize}},
    {"ImageArgumentInfoChannelOrderPushConstant", 3, {kKernel, kOrdinal, kOffset, kSize}},
    {"ImageArgumentInfoChannelDataTypePushConstant", 3, {kKernel, kOrdinal, kOffset, kSize}},
    {"ImageArgumentInfoChannelOrderUniform", 3, {kKernel, kOrdinal, kSet, kBinding, kOffset, kSize}},
    {"ImageArgumentInfoChannelDataTypeUniform", 3, {kKernel, kOrdinal, kSet, kBinding, kOffset, kSize}},
    {"ArgumentStorageTexelBuffer", 4, {kKernel, kOrdinal, kSet, kBinding, kInfo}},
    {"ArgumentUniformTexelBuffer", 4, {kKernel, kOrdinal, kSet, kBinding, kInfo}},
    {"ConstantDataPointerPushConstant", 5, {kOffset, kSize, kData}},
    {"ProgramScopeVariablePointerPushConstant", 5, {kOffset, kSize, kData}},
    {"PrintfInfo", 5, {kPrintfId, kText, kArgumentSizes}},
    {"PrintfBufferStorageBuffer", 5, {kSet, kBinding, kBufferSize}},
    {"PrintfBufferPointerPushConstant", 5, {kOffset, kSize, kBufferSize}},
    {"NormalizedSamplerMaskPushConstant", 6, {kKernel, kOrdinal, kOffset, kSize}},
    {"WorkgroupVariableSize", 7, {kVariable, kSize}},
}};

template <class Item, class Key, class Member>
const Item* first_with(const std::vector<Item>& items, const Key& key, Member member) {
  const auto found = std::ranges::find(items, key, member);
  return found != items.end() ? &*found : nullptr;
}

}  // namespace

const Layout& layout_of(Kind kind) { return kLayouts[static_cast<size_t>(kind) - 1]; }

bool Layout::has(Form form) const { return std::ranges::count(operands, form, &Operand::form) != 0; }
bool Layout::has(uint32_t Record::* member) const {
  return std::ranges::count(operands, member, &Operand::member) != 0;
}

std::string_view name_of(Kind kind) { return layout_of(kind).name; }
bool is_argument(Kind kind) { return layout_of(kind).has(Form::info); }

const Record* Kernel::find(Kind kind) const { return first_with(records, kind, &Record::kind); }

const Record* Kernel::argument(uint32_t ordinal) const {
  const auto found =
      std::ranges::find_if(records, [&](const Record& one) { return one.ordinal == ordinal && is_argument(one.kind); });
  return found != records.end() ? &*found : nullptr;
}

const Kernel* Reflection::kernel(std::string_view name) const { return first_with(kernels, name, &Kernel::name); }
const Record* Reflection::find(Kind kind) const { return first_with(records, kind, &Record::kind); }

}  // namespace spinir::spv::clspv
