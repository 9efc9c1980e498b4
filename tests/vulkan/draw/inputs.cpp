#include "inputs.h"

#include <bit>
#include <cstring>
#include <map>

#include "pipe/vulkan/resources.h"
#include "spinir/util/error.h"

namespace spinir::test {
namespace {

using nir::BaseType;
using nir::Dim;
using nir::TypeFlags;
using nir::TypeKind;
using pipe::vulkan::check;

constexpr size_t kBufferSize = 64 << 10;
constexpr uint32_t kOpenArrayLength = 4;
constexpr VkShaderStageFlags kStages = VK_SHADER_STAGE_VERTEX_BIT | VK_SHADER_STAGE_FRAGMENT_BIT;

struct Slot {
  VkDescriptorSetLayoutBinding binding;
  const nir::Type* type;
};

/// By set and binding.
std::vector<std::map<uint32_t, Slot>> slots_of(const nir::Reflection& reflection) {
  std::vector<std::map<uint32_t, Slot>> sets;
  for (const nir::Reflection::Resource& resource : reflection.resources) {
    if (!resource.is_used) continue;
    const uint32_t set = resource.variable->decorations.get(nir::Field::descriptor_set).value_or(0);
    const uint32_t binding = resource.variable->decorations.get(nir::Field::binding).value_or(0);
    require(resource.kind <= nir::ResourceKind::storage_buffer, "the shader needs a resource of the kind ",
            resource.kind);
    require(set < 8 && binding < 4096 && resource.count <= 256, "the shader needs too many descriptors");
    sets.resize(std::max<size_t>(sets.size(), set + 1));
    const auto kind = static_cast<VkDescriptorType>(resource.kind);
    const uint32_t count = resource.count != 0 ? resource.count : kOpenArrayLength;
    const nir::Type* type = resource.type->is(TypeKind::sampled_image) ? resource.type->element : resource.type;
    Slot& slot = sets[set].try_emplace(binding, Slot{{binding, kind, count, kStages}, type}).first->second;
    if (slot.binding.descriptorType == kind) continue;
    require(std::max(slot.binding.descriptorType, kind) <= VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE, "a binding has two kinds");
    slot.binding.descriptorType = VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER;
    if (type->is(TypeKind::image)) slot.type = type;
  }
  return sets;
}

std::span<uint32_t> as_words(std::span<std::byte> bytes) {
  return {reinterpret_cast<uint32_t*>(bytes.data()), bytes.size() / 4};
}

/// Atomics need a format with one channel.
VkFormat format_of(const nir::Type& image) {
  if (image.format == nir::ImageFormat::r32ui) return VK_FORMAT_R32_UINT;
  return image.format == nir::ImageFormat::r32i ? VK_FORMAT_R32_SINT : format_for(image.base);
}

VkImageViewType shape_of(const nir::Type& image) {
  const bool is_arrayed = has(image.flags, TypeFlags::arrayed);
  if (image.dim == Dim::d1) return is_arrayed ? VK_IMAGE_VIEW_TYPE_1D_ARRAY : VK_IMAGE_VIEW_TYPE_1D;
  if (image.dim == Dim::cube) return is_arrayed ? VK_IMAGE_VIEW_TYPE_CUBE_ARRAY : VK_IMAGE_VIEW_TYPE_CUBE;
  return image.dim == Dim::d3 ? VK_IMAGE_VIEW_TYPE_3D
         : is_arrayed         ? VK_IMAGE_VIEW_TYPE_2D_ARRAY
                              : VK_IMAGE_VIEW_TYPE_2D;
}

}  // namespace

VkFormat format_for(BaseType base) {
  if (!nir::is_integer(base)) return VK_FORMAT_R32G32B32A32_SFLOAT;
  return nir::is_signed(base) ? VK_FORMAT_R32G32B32A32_SINT : VK_FORMAT_R32G32B32A32_UINT;
}

Inputs::Inputs(pipe::vulkan::Recorder& recorder, const nir::Reflection& reflection)
    : recorder_(recorder), context_(recorder.context) {
  const pipe::vulkan::DeviceFunctions& vk = context_.vk;
  std::vector<VkDescriptorSetLayout> layouts;
  for (const std::map<uint32_t, Slot>& slots : slots_of(reflection)) {
    std::vector<VkDescriptorSetLayoutBinding> bindings;
    std::vector<VkDescriptorPoolSize> sizes;
    for (const auto& [number, slot] : slots) {
      bindings.push_back(slot.binding);
      sizes.push_back({slot.binding.descriptorType, slot.binding.descriptorCount});
    }
    const uint32_t count = bindings.size();
    layouts.push_back(recorder.keep(context_.create(
        vk.vkCreateDescriptorSetLayout, vk.vkDestroyDescriptorSetLayout,
        {VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO, nullptr, 0, count, bindings.data()}, "lay out a set")));
    VkDescriptorPool pool = recorder.keep(context_.create(
        vk.vkCreateDescriptorPool, vk.vkDestroyDescriptorPool,
        {VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO, nullptr, 0, 1, count, sizes.data()}, "create a pool"));
    const VkDescriptorSetAllocateInfo one{VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO, nullptr, pool, 1,
                                          &layouts.back()};
    check(vk.vkAllocateDescriptorSets(context_.handle, &one, &sets_.emplace_back()), "allocate a set");
    for (const auto& [number, slot] : slots) write(sets_.back(), slot.binding, slot.type);
  }
  for (const nir::Reflection::Global& block : reflection.push_constants) {
    require(block.block_size <= push_.size(), "the shader has too many push constants");
    fill(push_, *block.variable->type);
  }
  const VkPushConstantRange push{kStages, 0, static_cast<uint32_t>(push_.size())};
  const uint32_t count = layouts.size();
  layout = recorder.keep(
      context_.create(vk.vkCreatePipelineLayout, vk.vkDestroyPipelineLayout,
                      {VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO, nullptr, 0, count, layouts.data(), 1, &push},
                      "lay out a pipeline"));
}

void Inputs::bind(VkCommandBuffer commands) const {
  context_.vk.vkCmdPushConstants(commands, layout, kStages, 0, push_.size(), push_.data());
  if (sets_.empty()) return;
  context_.vk.vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_GRAPHICS, layout, 0, sets_.size(), sets_.data(),
                                      0, nullptr);
}

// Integers are small, since shaders index and count with them.
void Inputs::fill(std::span<std::byte> bytes, const nir::Type& type) {
  require(!type.is(TypeKind::pointer), "the shader reads addresses");
  if (!type.is(TypeKind::scalar)) {
    for (uint32_t i = 0; i < type.num_children() || (type.is(TypeKind::array) && type.length.value == 0); ++i) {
      if (type.child_offset(i) >= bytes.size()) break;
      fill(bytes.subspan(type.child_offset(i)), *type.child(i));
    }
    return;
  }
  const uint32_t seed = random_();
  const double fraction = 0.1 + seed % 1000 / 1111.0;
  uint64_t bits = 1 + seed % 2;
  if (type.base == BaseType::float16) bits = 0x3400 + seed % 0x800;
  if (type.base == BaseType::float32) bits = std::bit_cast<uint32_t>(static_cast<float>(fraction));
  if (type.base == BaseType::float64) bits = std::bit_cast<uint64_t>(fraction);
  std::memcpy(bytes.data(), &bits, std::min<size_t>(type.size, bytes.size()));
}

void Inputs::fill(std::span<uint32_t> words, BaseType base) {
  const nir::Type& scalar = *nir::scalar_type(nir::is_integer(base) ? BaseType::uint32 : BaseType::float32);
  for (uint32_t& word : words) fill(std::as_writable_bytes(std::span(&word, 1)), scalar);
}

Inputs::Buffer Inputs::buffer(size_t size) {
  const auto* made =
      recorder_.keep(std::make_shared<pipe::vulkan::VulkanBuffer>(context_, size, pipe::Placement::host));
  // The buffer's contents may start past an offset, which is of no use here.
  const std::span bytes(made->mapped - made->start, size);
  std::ranges::fill(bytes, std::byte{});
  return {made->handle.get(), bytes};
}

VkBuffer Inputs::vertices(std::span<const Varying> attributes) {
  const Buffer made = buffer(size_t{kSide} * kSide * 16);
  for (size_t vertex = 0; vertex < kSide; ++vertex) {
    for (const Varying& attribute : attributes)
      fill(as_words(made.bytes).subspan((vertex * kSide + attribute.location) * 4, 4), attribute.type->base);
  }
  return made.handle;
}

VkImageView Inputs::image(VkImageCreateInfo info, VkImageViewType shape, std::span<uint32_t>& words) {
  const pipe::vulkan::DeviceFunctions& vk = context_.vk;
  info.sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO;
  VkImage made = recorder_.keep(context_.create(vk.vkCreateImage, vk.vkDestroyImage, info, "create an image"));
  VkMemoryRequirements requirements{};
  vk.vkGetImageMemoryRequirements(context_.handle, made, &requirements);
  VkDeviceMemory memory = recorder_.keep(context_.allocate(requirements, VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT, 0));
  void* data = nullptr;
  check(vk.vkBindImageMemory(context_.handle, made, memory, 0), "bind memory");
  check(vk.vkMapMemory(context_.handle, memory, 0, VK_WHOLE_SIZE, 0, &data), "map memory");
  words = {static_cast<uint32_t*>(data), requirements.size / 4};
  const VkImageAspectFlags aspect =
      info.format == VK_FORMAT_D32_SFLOAT ? VK_IMAGE_ASPECT_DEPTH_BIT : VK_IMAGE_ASPECT_COLOR_BIT;
  return recorder_.keep(context_.create(vk.vkCreateImageView, vk.vkDestroyImageView,
                                        {VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO,
                                         nullptr,
                                         0,
                                         made,
                                         shape,
                                         info.format,
                                         {},
                                         {aspect, 0, info.mipLevels, 0, info.arrayLayers}},
                                        "create a view"));
}

VkImageView Inputs::attachment(std::optional<BaseType> base) {
  Mapping& mapping = attachments.emplace_back(Mapping{{}, !base || nir::is_float(*base)});
  VkImageView view =
      image({.imageType = VK_IMAGE_TYPE_2D,
             .format = base ? format_for(*base) : VK_FORMAT_D32_SFLOAT,
             .extent = {kSide, kSide, 1},
             .mipLevels = 1,
             .arrayLayers = 1,
             .samples = VK_SAMPLE_COUNT_1_BIT,
             .usage = base ? VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT : VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT},
            VK_IMAGE_VIEW_TYPE_2D, mapping.words);
  std::ranges::fill(mapping.words, 0);
  return view;
}

VkImageView Inputs::texture(const nir::Type& type) {
  const bool is_storage = has(type.flags, TypeFlags::storage);
  const bool has_samples = has(type.flags, TypeFlags::multisampled);
  const uint32_t faces = type.dim == Dim::cube ? 6 : 1;
  std::span<uint32_t> words;
  VkImageView view = image({.flags = faces == 6 ? VkFlags{VK_IMAGE_CREATE_CUBE_COMPATIBLE_BIT} : 0,
                            .imageType = type.dim <= Dim::d3 ? static_cast<VkImageType>(type.dim) : VK_IMAGE_TYPE_2D,
                            .format = format_of(type),
                            .extent = {16, type.dim == Dim::d1 ? 1U : 16U, type.dim == Dim::d3 ? 4U : 1U},
                            .mipLevels = is_storage || has_samples ? 1U : 3U,
                            .arrayLayers = faces * (has(type.flags, TypeFlags::arrayed) ? 3 : 1),
                            .samples = has_samples ? VK_SAMPLE_COUNT_4_BIT : VK_SAMPLE_COUNT_1_BIT,
                            .usage = is_storage ? VK_IMAGE_USAGE_STORAGE_BIT : VK_IMAGE_USAGE_SAMPLED_BIT},
                           shape_of(type), words);
  fill(words, type.base);
  return view;
}

void Inputs::write(VkDescriptorSet set, const VkDescriptorSetLayoutBinding& binding, const nir::Type* type) {
  const pipe::vulkan::DeviceFunctions& vk = context_.vk;
  for (uint32_t element = 0; element < binding.descriptorCount; ++element) {
    VkDescriptorImageInfo picture{.imageLayout = VK_IMAGE_LAYOUT_GENERAL};
    VkDescriptorBufferInfo range{.range = kBufferSize};
    VkBufferView texels = VK_NULL_HANDLE;
    if (binding.descriptorType <= VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER) {
      const Filter filter = nir::is_integer(type->base) ? Filter::nearest : Filter::linear;
      picture.sampler = recorder_.keep(create_sampler(context_, {filter, filter, filter, {}}, false));
    }
    if (!type->is_handle()) {
      const Buffer made = buffer(kBufferSize);
      fill(made.bytes, *type);
      range.buffer = made.handle;
    } else if (type->is(TypeKind::image) && type->dim == Dim::buffer) {
      const Buffer made = buffer(kBufferSize);
      fill(as_words(made.bytes), type->base);
      texels = recorder_.keep(context_.create(
          vk.vkCreateBufferView, vk.vkDestroyBufferView,
          {VK_STRUCTURE_TYPE_BUFFER_VIEW_CREATE_INFO, nullptr, 0, made.handle, format_of(*type), 0, kBufferSize},
          "create a view"));
    } else if (type->is(TypeKind::image)) {
      picture.imageView = texture(*type);
    }
    const VkWriteDescriptorSet one{VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                   nullptr,
                                   set,
                                   binding.binding,
                                   element,
                                   1,
                                   binding.descriptorType,
                                   &picture,
                                   &range,
                                   &texels};
    vk.vkUpdateDescriptorSets(context_.handle, 1, &one, 0, nullptr);
  }
}

}  // namespace spinir::test
