#include "tools/spirv2nir/batch.h"

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <filesystem>
#include <map>
#include <span>
#include <thread>

#include "spinir/util/error.h"
#include "tools/common/files.h"
#include "tools/spirv2nir/job.h"

namespace spinir::spirv2nir {
namespace {

namespace fs = std::filesystem;

struct Task {
  fs::path input;
  fs::path output;  ///< Within the output directory.
};

const char* extension_of(Output kind) {
  switch (kind) {
    case Output::nir: return ".nir";
    case Output::dot: return ".dot";
    case Output::ptx: return ".ptx";
    case Output::spirv:
    case Output::stripped: return ".spv";
    default: return ".json";
  }
}

void add_directory(std::vector<Task>& tasks, const fs::path& directory) {
  const size_t first = tasks.size();
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(directory)) {
    const fs::path extension = entry.path().extension();
    if ((extension == ".spv" || extension == ".spvasm" || extension == ".nir") && !entry.is_directory())
      tasks.push_back({entry.path(), entry.path().lexically_relative(directory)});
  }
  require(tasks.size() > first, directory.string(), " has no .spv, .spvasm or .nir file");
  std::ranges::sort(std::span(tasks).subspan(first), {}, &Task::input);
}

std::vector<Task> list_tasks(const Arguments& arguments) {
  std::vector<Task> tasks;
  for (const fs::path input : arguments.inputs) {
    std::error_code ignored;
    fs::is_directory(input, ignored) ? add_directory(tasks, input) : tasks.push_back({input, input.filename()});
  }
  if (!arguments.output) return tasks;
  require(arguments.output != "-", "many files cannot go to standard output; name a directory");
  std::map<fs::path, fs::path> taken;
  for (Task& task : tasks) {
    task.output = *arguments.output / task.output.replace_extension(extension_of(arguments.kind));
    const auto [other, is_new] = taken.emplace(task.output, task.input);
    require(is_new, other->second.string(), " and ", task.input.string(), " would both go to ", task.output.string());
  }
  return tasks;
}

/// The cursor stays at the start of the bar, so that a message takes its place.
void draw_progress(size_t done, size_t total) {
  constexpr size_t kWidth = 16;
  const std::string filled(done * kWidth / total, '#');
  std::fprintf(stderr, "[%-*s] %zu/%zu\r", static_cast<int>(kWidth), filled.c_str(), done, total);
}

bool attempt(const Job& job, const Task& task, bool writes) {
  try {
    const std::optional<std::string> output = job(task.input);
    if (output && writes) {
      fs::create_directories(task.output.parent_path());
      tools::write_file(task.output, *output);
    }
    return output.has_value();
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s: error: %s\n", task.input.c_str(), error.what());
    return false;
  }
}

}  // namespace

bool run_batch(const Arguments& arguments) {
  const std::vector<Task> tasks = list_tasks(arguments);
  const bool is_terminal = isatty(STDERR_FILENO) != 0;
  std::atomic<size_t> next = 0;
  std::atomic<size_t> done = 0;
  std::atomic<size_t> failed = 0;
  const auto work = [&](const Job& job) {
    for (size_t i = next++; i < tasks.size(); i = next++) {
      failed += attempt(job, tasks[i], arguments.output.has_value()) ? 0 : 1;
      if (is_terminal) draw_progress(++done, tasks.size());
    }
  };
  const size_t wanted = arguments.jobs != 0 ? arguments.jobs : std::max(std::thread::hardware_concurrency(), 1U);
  std::vector<std::jthread> threads;
  while (threads.size() < std::min(wanted, tasks.size())) threads.emplace_back(work, make_job(arguments));
  threads.clear();
  std::fprintf(stderr, "%s%zu of %zu files failed\n", is_terminal ? "\x1b[K" : "", failed.load(), tasks.size());
  return failed == 0;
}

}  // namespace spinir::spirv2nir
