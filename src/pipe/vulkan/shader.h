#pragma once

#include <map>

#include "pipe/device.h"
#include "pipe/vulkan/context.h"
#include "pipe/vulkan/texel_types.h"

namespace spinir::pipe::vulkan {

/// A binding that an entry point uses.
struct Slot {
  uint32_t set;
  uint32_t binding;
  VkDescriptorType kind;
  uint32_t count;           ///< Zero if the launch decides it.
  const nir::Type* type;    ///< Of the image, if there is one.
  bool is_aliased = false;  ///< Whether variables of several types share it.
  TexelFreedom freedom = TexelFreedom::none;
};

void append(std::string& text, const Slot& slot);

/// What a launch settles about a slot.
struct Filling {
  auto operator<=>(const Filling&) const = default;

  uint32_t count;
  nir::BaseType texels;  ///< Void where the shader's own types stay.
};

struct Pipeline {
  std::vector<Owned<VkDescriptorSetLayout>> sets;
  Owned<VkPipelineLayout> layout;
  Owned<VkPipeline> handle;
};

/// One entry point, as SPIR-V.
class Program {
 public:
  Program(const Context& context, const nir::Shader& shader, const nir::EntryPoint& entry,
          const ShaderOptions& options);

  /// Takes a filling for each slot. Thread-safe.
  const Pipeline& pipeline(const std::vector<Filling>& fillings) const;

  std::vector<Slot> slots;  ///< By set and binding.
  uint32_t push_size = 0;
  Extent workgroup_size{};
  Shader::EntryInfo info;

 private:
  void describe(const nir::Shader& shader);
  void check_limits() const;
  Pipeline create_layouts(std::span<const Filling> fillings) const;
  Owned<VkShaderModule> create_module(std::span<const Filling> fillings) const;

  const Context& context_;
  nir::ShaderPtr nir_;  ///< It owns the types of the slots.
  uint32_t required_subgroup_size_;
  mutable std::mutex mutex_;
  mutable std::map<std::vector<Filling>, Pipeline> pipelines_;
};

class VulkanShader final : public Shader {
 public:
  VulkanShader(const Context& context, nir::ShaderPtr shader, const ShaderOptions& options);

  EntryInfo entry_info(uint32_t entry) const override { return program(entry).info; }
  /// It is compiled on first use, so that one entry point that cannot run leaves the others usable. Thread-safe.
  const Program& program(uint32_t entry) const;

 private:
  const Context& context_;
  nir::ShaderPtr nir_;
  ShaderOptions options_;
  mutable std::mutex mutex_;
  mutable std::map<uint32_t, Program> programs_;
};

}  // namespace spinir::pipe::vulkan
