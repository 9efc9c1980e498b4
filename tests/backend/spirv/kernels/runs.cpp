#include "runs.h"

#include <cstdlib>

#include "backend/spirv/spirv.h"
#include "pipe/clspv/shader.h"
#include "pipe/loader.h"
#include "spinir/nir/clone.h"
#include "spinir/nir/validate.h"
#include "support/files.h"
#include "vtn/libclc.h"

namespace spinir::test {
namespace {

template <class... Visitors>
struct Overloaded : Visitors... {
  using Visitors::operator()...;
};
template <class... Visitors>
Overloaded(Visitors...) -> Overloaded<Visitors...>;

std::unique_ptr<pipe::Device> open_first(std::string_view driver) {
  const std::vector<pipe::DeviceEntry> entries = pipe::list_devices(driver);
  return !entries.empty() && entries[0].info.kernels ? entries[0].open() : nullptr;
}

Extent extent_of(const pipe::ImageInfo& info) { return {info.extent[0], info.extent[1], info.extent[2] * info.layers}; }

}  // namespace

std::ostream& operator<<(std::ostream& stream, Way way) {
  return stream << std::array{"reference", "lowered", "vulkan"}[static_cast<size_t>(way)];
}

pipe::Device* device_for(Way way) {
  static const std::unique_ptr<pipe::Device> kInterpreter = open_first("interp");
  if (way != Way::vulkan) return kInterpreter.get();
  // It is never destroyed, since a driver may have shut down by then.
  static pipe::Device* const kVulkan = open_first("vulkan").release();
  return kVulkan;
}

std::shared_ptr<pipe::Shader> create_shader(Way way, const nir::Shader& kernel,
                                            const backend::spirv::KernelTarget& target) {
  pipe::Device& device = *device_for(way);
  if (way != Way::lowered) return device.create_shader(nir::clone(kernel), {.precision = target.precision});
  const backend::spirv::LoweredKernels lowered = lower_kernels(nir::clone(kernel), target);
  nir::validate(*lowered.shader);
  const std::vector<uint32_t> words =
      backend::spirv::generate(kernel, {{}, backend::spirv::Target::vulkan(2), false, target});
  vtn::Context context;
  return pipe::clspv::create_shader(device, vtn::translate(context, words, {.open_spec_constants = true}),
                                    spv::clspv::read_reflection(words).value(), {});
}

Trial run(Way way, const std::shared_ptr<pipe::Shader>& shader, Trial given) {
  pipe::Device& device = *device_for(way);
  std::vector<pipe::Command> commands;
  std::vector<pipe::Command> downloads;
  std::vector<std::shared_ptr<pipe::Buffer>> buffers;
  for (pipe::Bytes& bytes : given.buffers) {
    const pipe::Rows there{buffers.emplace_back(device.create_buffer(bytes.size(), pipe::Placement::device))};
    commands.emplace_back(pipe::Copy{there, {nullptr, bytes.data()}, {bytes.size(), 1, 1}});
    downloads.emplace_back(pipe::Copy{{nullptr, bytes.data()}, there, {bytes.size(), 1, 1}});
  }
  std::vector<std::shared_ptr<pipe::Image>> images;
  for (Texels& texels : given.images) {
    const pipe::ImagePlace there{images.emplace_back(device.create_image(texels.info))};
    const pipe::Rows here{nullptr, texels.bytes.data()};
    commands.emplace_back(pipe::CopyImage{there, here, extent_of(texels.info)});
    downloads.emplace_back(pipe::CopyImage{here, there, extent_of(texels.info)});
  }

  pipe::Launch launch{
      .shader = shader, .grid = given.grid, .print = [&](std::string_view text) { given.printed += text; }};
  const Overloaded resource_of{
      [&](Trial::BufferIndex index) -> pipe::Resource { return pipe::BufferRange::whole(buffers[index.value]); },
      [&](Trial::ImageIndex index) -> pipe::Resource { return pipe::ImageView::whole(images[index.value]); },
      [](const pipe::Resource& resource) { return resource; }};
  for (const Trial::Argument& argument : given.arguments) launch.arguments.push_back(std::visit(resource_of, argument));
  commands.emplace_back(std::move(launch));
  commands.insert(commands.end(), downloads.begin(), downloads.end());
  const std::unique_ptr<pipe::Queue> queue = device.create_queue();
  queue->submit({.commands = std::move(commands)});
  queue->finish();
  return given;
}

std::vector<nir::ShaderPtr> kernels_of(std::string_view name) {
  std::vector<nir::ShaderPtr> kernels;
  const char* directory = std::getenv("SPINIR_TEST_KERNELS");
  if (!directory) return kernels;
  vtn::Context context;
  const nir::ShaderPtr all = vtn::translate(context, read_words(concat(directory, "/", name, ".spv")),
                                            {.extent = vtn::Extent::all_entry_points, .keep_names = true});
  vtn::Libclc(context).link(*all);
  for (const nir::EntryPoint* entry : all->entry_points)
    kernels.push_back(backend::prepared_copy(*all, {.entry_point = entry->name, .optimize = false}, all->memory()));
  return kernels;
}

}  // namespace spinir::test
