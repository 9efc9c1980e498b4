// Times kernels and shaders on spinir's devices and on NVIDIA's drivers, and checks the results of all.
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <future>
#include <map>

#include "backend/ptx/ptx.h"
#include "measure.h"
#include "pipe/loader.h"
#include "tools/common/command_line.h"
#include "tools/common/files.h"
#include "tools/common/module_file.h"

namespace spinir::benchmark {
namespace {

struct Settings {
  std::string directory;
  std::string small_device;
  std::string dump_directory;
  std::vector<std::string> only;
};

/// Prints each row as it comes, and at the end the geometric mean of each column.
class Table {
 public:
  Table(std::string_view title, std::initializer_list<const char*> headings) : logarithms_(headings.size()) {
    std::printf("\n%-24s", std::string(title).c_str());
    for (const char* heading : headings) std::printf("%12s", heading);
    std::puts("");
  }

  ~Table() {
    for (double& sum : logarithms_) sum = std::exp(sum / rows_);
    if (rows_ != 0) print("geometric mean", logarithms_);
  }

  void add(const std::string& name, const std::vector<double>& cells) {
    print(name, cells);
    for (size_t i = 0; i < cells.size(); ++i) logarithms_[i] += std::log(cells[i]);
    ++rows_;
  }

 private:
  static void print(const std::string& name, const std::vector<double>& cells) {
    std::printf("%-24s", name.c_str());
    for (const double cell : cells) std::printf("%12.3f", cell);
    std::puts("");
    std::fflush(stdout);
  }

  std::vector<double> logarithms_;
  unsigned rows_ = 0;
};

/// The device reads the variable when it is opened. An empty directory switches the cache off.
std::unique_ptr<Contender> open_with_cache(std::string_view selector, const std::string& directory) {
  setenv("SPINIR_CACHE_DIR", directory.c_str(), 1);
  return open_pipe(selector);
}

/// The Vulkan device that is the same card as the CUDA one, if it runs kernels.
std::unique_ptr<Contender> open_vulkan_twin() {
  const std::string place = pipe::list_devices("cuda").at(0).info.pci_address;
  for (const pipe::DeviceEntry& device : pipe::list_devices("vulkan")) {
    if (device.info.pci_address == place && device.info.kernels) return open_with_cache("vulkan:" + place, "");
  }
  return nullptr;
}

class Session {
 public:
  explicit Session(const Settings& settings) : settings_(settings) {}

  void check_small_problems() {
    const std::unique_ptr<Contender> device = open_with_cache(settings_.small_device, "");
    for (const bool kernels : {true, false}) {
      for_each(kernels, [&](const Benchmark& benchmark, const Program& program) {
        checked_jobs(std::array{device.get()}, program, benchmark.pose(true));
        std::printf("%s is right\n", benchmark.file.c_str());
      });
    }
  }

  void compare() {
    for (const Benchmark& benchmark : benchmarks()) {
      if (is_chosen(benchmark))
        problems_[benchmark.file] = std::async(std::launch::async, &Benchmark::pose, &benchmark, false);
    }
    setenv("CUDA_CACHE_DISABLE", "1", 1);
    setenv("__GL_SHADER_DISK_CACHE", "0", 1);
    const std::unique_ptr<Contender> cuda = open_with_cache("cuda", "");
    const std::unique_ptr<Contender> opencl = open_nvidia_opencl(settings_.dump_directory);
    const std::unique_ptr<Contender> vulkan = open_nvidia_vulkan();
    const std::unique_ptr<Contender> twin = open_vulkan_twin();
    for (const auto& [file, problem] : problems_) problem.wait();
    std::printf("%s\n%s\n%s\n", cuda->name.c_str(), opencl->name.c_str(), vulkan->name.c_str());
    compare_runs(true, {cuda.get(), opencl.get()}, twin.get());
    compare_runs(false, {cuda.get(), vulkan.get()}, nullptr);
    compare_builds(*cuda, *opencl);
  }

  bool has_failed = false;

 private:
  bool is_chosen(const Benchmark& benchmark) const {
    return settings_.only.empty() || std::ranges::count(settings_.only, benchmark.file) != 0;
  }

  Program read_program(const Benchmark& benchmark) const {
    const std::string path = concat(settings_.directory, "/", benchmark.file);
    tools::ModuleFile module{path + ".spv"};
    module.decode(tools::read_file(module.path));
    if (!benchmark.is_kernel()) return {false, "main", "", module.words};
    return {true, benchmark.name(), tools::read_file(path), module.words};
  }

  /// Goes on past a benchmark that fails.
  void for_each(bool kernels, const std::function<void(const Benchmark&, const Program&)>& visit) {
    for (const Benchmark& benchmark : benchmarks()) {
      if (benchmark.is_kernel() != kernels || !is_chosen(benchmark)) continue;
      try {
        visit(benchmark, read_program(benchmark));
      } catch (const Error& error) {
        std::printf("%s FAILED: %s\n", benchmark.file.c_str(), error.what());
        has_failed = true;
      }
    }
  }

  /// A speed is NVIDIA's time over ours.
  void compare_runs(bool kernels, std::vector<Contender*> contenders, Contender* twin) {
    if (twin) contenders.push_back(twin);
    const char* title = kernels ? "kernel, microseconds" : "shader, microseconds";
    Table table =
        twin ? Table(title, {"NVIDIA", "cuda", "speed", "vulkan", "speed"}) : Table(title, {"NVIDIA", "cuda", "speed"});
    for_each(kernels, [&](const Benchmark& benchmark, const Program& program) {
      const Problem problem = problems_.at(benchmark.file).get();
      const std::vector<double> seconds = run_times(checked_jobs(contenders, program, problem));
      std::vector<double> cells = {1e6 * seconds[1], 1e6 * seconds[0], seconds[1] / seconds[0]};
      if (twin) cells.insert(cells.end(), {1e6 * seconds[2], seconds[1] / seconds[2]});
      table.add(benchmark.name(), cells);
    });
  }

  void compare_builds(Contender& cuda, Contender& opencl) {
    std::string cache = std::filesystem::temp_directory_path() / "spinir-XXXXXX";
    require(mkdtemp(cache.data()) != nullptr, "cannot create ", cache);
    const std::unique_ptr<Contender> cached = open_with_cache("cuda", cache);
    api::Context context;
    Table table("build, milliseconds", {"NVIDIA", "to PTX", "percent", "loaded", "percent", "warm cache"});
    for_each(true, [&](const Benchmark& benchmark, const Program& program) {
      const double theirs = 1e3 * host_time([&] { opencl.compile(program); });
      const double text = 1e3 * host_time([&] { backend::ptx::generate(*program.translate(context), {}); });
      const double loaded = 1e3 * host_time([&] { cuda.compile(program); });
      cached->compile(program);
      const double warm = 1e3 * host_time([&] { cached->compile(program); });
      table.add(benchmark.name(), {theirs, text, 100 * text / theirs, loaded, 100 * loaded / theirs, warm});
    });
    std::filesystem::remove_all(cache);
  }

  const Settings& settings_;
  std::map<std::string, std::future<Problem>> problems_;  // They are made side by side, before anything is timed.
};

Settings parse_settings(int argc, char** argv) {
  Settings settings;
  std::vector<std::string> files;
  for (const Benchmark& benchmark : benchmarks()) files.push_back(benchmark.file);
  CLI::App app("Times kernels and shaders on spinir's devices and on NVIDIA's drivers, and checks the results of all.");
  app.add_option("DIRECTORY", settings.directory, "Holds each kernel's source and each module")->required();
  app.add_option("BENCHMARK", settings.only, "Runs only these, such as copy.cl")->check(CLI::IsMember(files));
  app.add_option("--small", settings.small_device, "Only checks small problems, on this device of spinir's");
  app.add_option("--dump", settings.dump_directory, "Saves the PTX of NVIDIA's OpenCL in this directory");
  tools::parse_command_line(app, argc, argv);
  return settings;
}

}  // namespace
}  // namespace spinir::benchmark

int main(int argc, char** argv) {
  try {
    const auto settings = spinir::benchmark::parse_settings(argc, argv);
    spinir::benchmark::Session session(settings);
    settings.small_device.empty() ? session.compare() : session.check_small_problems();
    return session.has_failed ? EXIT_FAILURE : EXIT_SUCCESS;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return EXIT_FAILURE;
  }
}
