#include "gpu/emulation.h"

#include <cstring>

#include "backend/ptx/parameters.h"
#include "backend/ptx/printf.h"
#include "backend/ptx/program_variables.h"
#include "pipe/compound.h"
#include "pipe/cuda/image.h"
#include "pipe/cuda/parameter.h"
#include "pipe/loader.h"
#include "spinir/nir/optimize.h"
#include "spinir/nir/validate.h"

namespace spinir::test {
namespace {

using namespace pipe;  // NOLINT(google-build-using-namespace)
namespace ptx = backend::ptx;

constexpr uint64_t kRoom = 1 << 20;

class LoweredShader final : public CompoundShader {
 public:
  LoweredShader(Device& host, nir::Shader& shader, const ShaderOptions& options)
      : variables_(ptx::place_program_variables(shader)),
        storage_(host.create_buffer(variables_.size + 1, Placement::host)),
        attached_(host.create_buffer(kRoom, Placement::host)),
        prints_(host.create_buffer(sizeof(ptx::PrintHeader) + kRoom, Placement::host)) {
    variables_.relocate(storage_->address);
    std::memset(storage_->mapped, 0, storage_->size);
    std::ranges::copy(std::as_bytes(std::span(variables_.initial)), storage_->mapped);
    for (const nir::EntryPoint* entry : shader.entry_points) {
      ptx::Options wanted{{.entry_point = entry->name, .optimize = options.optimize.value_or(true)}};
      wanted.robust_buffers = options.robust_buffers;
      nir::ShaderPtr copy = backend::prepared_copy(shader, wanted, shader.memory());
      ptx::Launch interface = ptx::lower_interface(*copy, wanted);
      nir::validate(*copy);
      entries_.emplace_back(std::move(interface), host.create_shader(std::move(copy), {.optimize = wanted.optimize}));
    }
  }

  EntryInfo entry_info(uint32_t entry) const override { return entries_[entry].second->entry_info(0); }

  void run(const Launch& launch, const Runner& runner) const override {
    const auto& [interface, shader] = entries_[launch.entry];
    cuda::Parameter parameter(interface, launch, launch.grid, attached_->address);
    parameter.put(interface.variables, storage_->address);
    parameter.put(interface.print_buffer, prints_->address);
    std::ranges::copy(parameter.attached, attached_->mapped);
    const auto* header = new (prints_->mapped) ptx::PrintHeader{.capacity = kRoom};

    Launch lowered{
        .shader = shader, .grid = launch.grid, .arguments = launch.arguments, .push_constants = parameter.bytes};
    for (Resource& argument : lowered.arguments) {
      if (std::holds_alternative<ImageView>(argument)) argument = ImageView();
    }
    runner(std::array{Command(lowered)});
    const std::span records(reinterpret_cast<const uint64_t*>(header + 1), header->written / sizeof(uint64_t));
    const auto string_at = [&](uint64_t address) { return variables_.string_at(address - storage_->address); };
    if (launch.print) launch.print(format_prints(interface, records, string_at));
  }

 private:
  ptx::ProgramVariables variables_;
  std::shared_ptr<Buffer> storage_;
  std::shared_ptr<Buffer> attached_;
  std::shared_ptr<Buffer> prints_;
  std::vector<std::pair<ptx::Launch, std::shared_ptr<Shader>>> entries_;
};

class Emulation final : public Device {
 public:
  const DeviceInfo& info() const override { return host_->info(); }
  bool supports(TexelFormat format, bool storage) const override { return host_->supports(format, storage); }
  uint64_t now() const override { return host_->now(); }
  std::shared_ptr<Buffer> create_buffer(uint64_t size, Placement placement) override {
    return host_->create_buffer(size, placement);
  }
  std::shared_ptr<Buffer> wrap_host_memory(std::span<std::byte> memory) override {
    return host_->wrap_host_memory(memory);
  }
  std::shared_ptr<Image> create_image(const ImageInfo& info) override {
    return std::make_shared<cuda::LinearImage>(*this, info);
  }
  std::shared_ptr<Shader> create_shader(nir::ShaderPtr shader, const ShaderOptions& options) override {
    return std::make_shared<LoweredShader>(*host_, *shader, options);
  }
  std::unique_ptr<Queue> create_queue() override { return host_->create_queue(); }

 private:
  std::unique_ptr<Device> host_ = open_device("interp");
};

}  // namespace

std::unique_ptr<Device> emulate_cuda() { return std::make_unique<Emulation>(); }

}  // namespace spinir::test
