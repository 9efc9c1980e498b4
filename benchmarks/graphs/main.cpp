// Times examples/graphs/reduce.spvasm beside the same work as indirect dispatches.
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <random>

#include "pipe/clock.h"
#include "pipe/graph/graph.h"
#include "pipe/loader.h"
#include "tools/common/files.h"
#include "tools/common/module_file.h"
#include "tools/common/values.h"
#include "vtn/vtn.h"

namespace spinir {
namespace {

using pipe::BufferRange;
using Commands = std::vector<pipe::Command>;
using Result = std::array<uint32_t, 2>;

constexpr uint32_t kGroupSize = 256;
constexpr uint32_t kListWords = 32;
constexpr uint32_t kMostPayloads = 16'000'000;

struct Contender {
  const char* name;
  Commands commands;
  std::vector<double> milliseconds{};
};

class Benchmark {
 public:
  Benchmark(std::string_view device, uint32_t payloads) : device_(pipe::open_device(device)), payloads_(payloads) {
    std::mt19937 random(1);  // NOLINT(cert-msc32-c, cert-msc51-cpp): every run has the same numbers.
    std::vector<uint32_t> numbers;
    while (expected_[1] < payloads) {
      const uint32_t number = numbers.emplace_back(random());
      if (number % 2 != 0) expected_ = {expected_[0] + number, expected_[1] + 1};
    }
    groups_ = (numbers.size() - 1) / kGroupSize + 1;
    numbers_ = upload(numbers);
    result_ = upload({0, 0});
  }

  Commands as_graph(const std::string& path) {
    std::vector<pipe::graph::NodeSource> nodes;
    for (const char* entry : {"filter", "sum", "total"}) nodes.push_back({translate(path, {.entry_point = entry})});
    const pipe::graph::Graph graph(*device_, std::move(nodes));
    pipe::graph::Dispatch dispatch;
    dispatch.seeds = {{graph.find("filter", 0).value(), 1, {nullptr, reinterpret_cast<std::byte*>(&groups_)}}};
    dispatch.scratch = allocate(graph.ample_scratch(dispatch.seeds));
    return {pipe::Launch{.shader = graph.bind(dispatch), .bindings = {{0, 0, 0, numbers_}, {0, 1, 0, result_}}}};
  }

  Commands as_dispatches(const std::string& path, bool by_workgroup) {
    std::vector<uint32_t> empty(size_t{2} * kListWords);
    for (const uint32_t list : {0U, kListWords}) empty[list + 1] = empty[list + 2] = 1;
    const BufferRange lists = upload(empty);
    const std::vector<pipe::Binding> bindings = {{0, 0, 0, numbers_},
                                                 {0, 1, 0, result_},
                                                 {0, 2, 0, lists},
                                                 {0, 3, 0, allocate(payloads_ * sizeof(uint32_t))},
                                                 {0, 4, 0, allocate(groups_ * sizeof(Result))}};
    Commands commands = {pipe::Copy{{lists.buffer}, {upload(empty).buffer}, {lists.size, 1, 1}}};
    for (uint32_t stage = 0; stage < 3; ++stage) {
      const std::array<nir::SpecValue, 2> values = {{{0, stage}, {1, by_workgroup ? 1U : 0U}}};
      pipe::Launch launch{.shader = device_->create_shader(translate(path, {.specialization = values}), {}),
                          .grid = Grid::of_groups({groups_, 1, 1}, {kGroupSize, 1, 1}),
                          .bindings = bindings};
      if (stage != 0) launch.indirect = {lists.buffer, sizeof(uint32_t) * kListWords * (stage - 1), sizeof(Extent)};
      commands.emplace_back(std::move(launch));
    }
    return commands;
  }

  /// By the host's clock, from the submission until all is done. Throws if the result is wrong.
  double time(const Contender& contender) {
    run({pipe::Fill{result_, pipe::Bytes(sizeof(uint32_t))}});
    const uint64_t start = pipe::host_time();
    run(contender.commands);
    const uint64_t end = pipe::host_time();
    Result found{};
    run({pipe::Copy{{nullptr, reinterpret_cast<std::byte*>(found.data())}, {result_.buffer}, {sizeof found, 1, 1}}});
    require(found == expected_, contender.name, " gives the sum ", found[0], " of ", found[1], " numbers, not ",
            expected_[0], " of ", expected_[1]);
    return static_cast<double>(end - start) / 1e6;
  }

  const std::string& device_name() const { return device_->info().name; }

 private:
  void run(const Commands& commands) {
    queue_->submit({.commands = commands});
    queue_->finish();
  }

  BufferRange allocate(uint64_t size) {
    return BufferRange::whole(device_->create_buffer(size, pipe::Placement::device));
  }

  BufferRange upload(std::vector<uint32_t> words) {
    BufferRange range = allocate(words.size() * sizeof(uint32_t));
    run({pipe::Copy{{range.buffer}, {nullptr, reinterpret_cast<std::byte*>(words.data())}, {range.size, 1, 1}}});
    return range;
  }

  nir::ShaderPtr translate(const std::string& path, const vtn::Options& options) {
    tools::ModuleFile file{path};
    file.decode(tools::read_file(path));
    return vtn::translate(context_, file.words, options);
  }

  vtn::Context context_;
  std::unique_ptr<pipe::Device> device_;
  std::unique_ptr<pipe::Queue> queue_ = device_->create_queue();
  uint32_t payloads_;
  uint32_t groups_ = 0;
  Result expected_{};
  BufferRange numbers_;
  BufferRange result_;
};

void compare(std::span<char*> arguments) {
  require(arguments.size() == 5, "usage: graph-bench DEVICE PAYLOADS ROUNDS reduce.spvasm dispatches.spv");
  const uint64_t payloads = tools::parse_scalar(arguments[1], nir::BaseType::uint32).value_or(0);
  const uint64_t rounds = tools::parse_scalar(arguments[2], nir::BaseType::uint32).value_or(0);
  require(payloads != 0 && payloads <= kMostPayloads && rounds != 0, "there must be 1 to ", kMostPayloads,
          " payloads, and a round");
  Benchmark benchmark(arguments[0], payloads);
  std::vector<Contender> contenders;
  contenders.push_back({"work graph", benchmark.as_graph(arguments[3])});
  contenders.push_back({"dispatches, an atomic for each subgroup", benchmark.as_dispatches(arguments[4], false)});
  contenders.push_back({"dispatches, an atomic for each workgroup", benchmark.as_dispatches(arguments[4], true)});
  // They take turns, so that a change of clock speed meets all alike.
  for (uint64_t round = 0; round < rounds; ++round) {
    for (Contender& contender : contenders) contender.milliseconds.push_back(benchmark.time(contender));
  }
  std::printf("%s payloads on %s\n", arguments[1], benchmark.device_name().c_str());
  for (Contender& contender : contenders) {
    std::ranges::sort(contender.milliseconds);
    const double median = contender.milliseconds[rounds / 2];
    std::printf("%-42s median %.3f ms, least %.3f ms, %.2f times the graph's\n", contender.name, median,
                contender.milliseconds[0], median / contenders[0].milliseconds[rounds / 2]);
  }
}

}  // namespace
}  // namespace spinir

int main(int argc, char** argv) {
  try {
    spinir::compare({argv + 1, argv + argc});
    return EXIT_SUCCESS;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "graph-bench: error: %s\n", error.what());
    return EXIT_FAILURE;
  }
}
