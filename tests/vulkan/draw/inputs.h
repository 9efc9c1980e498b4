#pragma once

#include <random>

#include "partners.h"
#include "pipe/vulkan/recorder.h"

namespace spinir::test {

/// A buffer's or an image's whole memory. On lavapipe all memory can be mapped, and an image needs no transitions.
struct Mapping {
  std::span<uint32_t> words;
  bool has_floats;
};

/// Makes what a shader reads from its reflection. Each instance gives the same values.
class Inputs {
 public:
  Inputs(pipe::vulkan::Recorder& recorder, const nir::Reflection& reflection);

  /// A zeroed image with four 32-bit channels, or else with a depth.
  VkImageView attachment(std::optional<nir::BaseType> base);
  /// kSide vertices, which have 16 bytes for each of kSide locations.
  VkBuffer vertices(std::span<const Varying> attributes);
  void bind(VkCommandBuffer commands) const;

  VkPipelineLayout layout = VK_NULL_HANDLE;
  std::vector<Mapping> attachments;

 private:
  struct Buffer {
    VkBuffer handle;
    std::span<std::byte> bytes;
  };
  using Resource = nir::Reflection::Resource;

  Buffer buffer(size_t size);
  VkImageView image(VkImageCreateInfo info, VkImageViewType shape, std::span<uint32_t>& words);
  VkImageView texture(const nir::Type& type);
  void write(VkDescriptorSet set, const VkDescriptorSetLayoutBinding& binding, const nir::Type* type);
  void fill(std::span<std::byte> bytes, const nir::Type& type);
  void fill(std::span<uint32_t> words, nir::BaseType base);

  pipe::vulkan::Recorder& recorder_;
  const pipe::vulkan::Context& context_;
  std::minstd_rand random_{1};
  std::vector<VkDescriptorSet> sets_;
  std::array<std::byte, 256> push_{};
};

/// Four 32-bit channels.
VkFormat format_for(nir::BaseType base);

}  // namespace spinir::test
