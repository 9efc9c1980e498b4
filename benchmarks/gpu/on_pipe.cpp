#include "contender.h"
#include "pipe/loader.h"

namespace spinir::benchmark {
namespace {

pipe::Bytes bytes_of(std::span<const uint32_t> words) {
  const auto bytes = std::as_bytes(words);
  return {bytes.begin(), bytes.end()};
}

class PipeJob final : public Job {
 public:
  PipeJob(pipe::Device& device, const std::shared_ptr<pipe::Shader>& shader, bool is_kernel, const Problem& problem)
      : queue_(device.create_queue()) {
    pipe::Launch common{.shader = shader, .grid = problem.grid};
    for (uint32_t i = 0; i < problem.buffers.size(); ++i) {
      output_ = device.create_buffer(std::span(problem.buffers[i]).size_bytes(), pipe::Placement::device);
      execute({pipe::Copy{{output_}, host_rows(problem.buffers[i]), {output_->size, 1, 1}}});
      if (is_kernel) common.arguments.emplace_back(pipe::BufferRange::whole(output_));
      if (!is_kernel) common.bindings.push_back({0, i, 0, pipe::BufferRange::whole(output_)});
    }
    for (const Words& scalars : problem.launches) {
      pipe::Launch& launch = launches_.emplace_back(common);
      if (!is_kernel) launch.push_constants = bytes_of(scalars);
      for (size_t i = 0; is_kernel && i < scalars.size(); ++i)
        launch.arguments.emplace_back(bytes_of({&scalars[i], 1}));
    }
  }

  double run(unsigned times) override {
    const pipe::Timestamp start{std::make_shared<uint64_t>()};
    const pipe::Timestamp end{std::make_shared<uint64_t>()};
    std::vector<pipe::Command> commands = {start};
    for (unsigned i = 0; i < times; ++i) commands.insert(commands.end(), launches_.begin(), launches_.end());
    commands.emplace_back(end);
    execute(std::move(commands));
    return 1e-9 * static_cast<double>(*end.dest - *start.dest);
  }

  Words output() override {
    Words words(output_->size / sizeof(uint32_t));
    execute({pipe::Copy{host_rows(words), {output_}, {output_->size, 1, 1}}});
    return words;
  }

 private:
  void execute(std::vector<pipe::Command> commands) {
    queue_->submit({.commands = std::move(commands)});
    queue_->finish();
  }

  std::unique_ptr<pipe::Queue> queue_;
  std::shared_ptr<pipe::Buffer> output_;
  std::vector<pipe::Launch> launches_;
};

class Pipe final : public Contender {
 public:
  explicit Pipe(std::string_view selector) : device_(pipe::open_device(selector)) {
    name = concat("spinir's ", device_->info().driver, " device: ", device_->info().name);
  }

  void compile(const Program& program) override { create_shader(program)->entry_info(0); }

  std::unique_ptr<Job> prepare(const Program& program, const Problem& problem) override {
    return std::make_unique<PipeJob>(*device_, create_shader(program), program.is_kernel, problem);
  }

 private:
  std::shared_ptr<pipe::Shader> create_shader(const Program& program) {
    return device_->create_shader(program.translate(context_), {});
  }

  api::Context context_;
  std::unique_ptr<pipe::Device> device_;
};

}  // namespace

nir::ShaderPtr Program::translate(api::Context& context) const {
  nir::ShaderPtr shader = context.translate(spirv, {.entry_point = entry_point});
  context.libclc.link(*shader);
  return shader;
}

std::unique_ptr<Contender> open_pipe(std::string_view selector) { return std::make_unique<Pipe>(selector); }

}  // namespace spinir::benchmark
