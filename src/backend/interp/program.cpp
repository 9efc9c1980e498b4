#include <algorithm>
#include <map>
#include <mutex>
#include <thread>

#include "backend/interp/interp.h"
#include "backend/interp/machine.h"

namespace spinir::interp {
namespace {

uint64_t count_groups(const Grid& grid) {
  uint64_t invocations = 1;
  uint64_t groups = 1;
  for (unsigned i = 0; i < 3; ++i) {
    require(grid.local[i] != 0, "a workgroup's size is zero");
    invocations *= grid.local[i];
    if (invocations > kMaxInvocations)
      fail(ErrorCode::limit, "a workgroup has more than the interpreter's limit of ", kMaxInvocations, " invocations");
    if (__builtin_mul_overflow(groups, grid.groups(i), &groups) || groups > INT64_MAX)
      fail(ErrorCode::limit, "a launch has more than 2^63 workgroups");
  }
  return groups;
}

/// Hands workgroups to threads in order, and gathers what they leave.
class Dispatcher {
 public:
  Dispatcher(Job& job, uint64_t groups) : job_(job), groups_(groups) {}

  void run(std::string* output) {
    {
      std::vector<std::jthread> helpers;
      try {
        for (uint64_t i = count_threads(); i > 1; --i) helpers.emplace_back([this] { work(); });
      } catch (const std::system_error&) {  // Fewer threads do the same work.
      }
      work();
    }
    for (const auto& [group, text] : outputs_) {
      if (output && group <= job_.failed_group) *output += text;
    }
    if (error_) std::rethrow_exception(error_);
  }

 private:
  uint64_t count_threads() const {
    const uint64_t size = Machine::footprint(job_);
    if (size > kMaxMemory)
      fail(ErrorCode::limit, "a workgroup needs ", size, " bytes, past the interpreter's limit of ", kMaxMemory);
    if (groups_ == 1 || job_.options.check_races) return 1;
    const uint64_t wanted = job_.options.threads != 0 ? job_.options.threads : std::thread::hardware_concurrency();
    return std::min({wanted, groups_, kMaxMemory / (size + 1)});
  }

  void work() {
    const nir::DefaultFloatEnvironment environment;
    std::unique_ptr<Machine> machine;
    uint64_t group = 0;
    try {
      while ((group = next_++) < groups_ && job_.failed_group > group) {
        if (!machine) machine = std::make_unique<Machine>(job_);
        machine->run_group(group);
        keep_output(group, *machine);
        if (job_.failed_group != UINT64_MAX) return;
      }
    } catch (...) {
      const std::lock_guard lock(mutex_);
      if (machine) outputs_[group] = std::move(machine->output);
      if (group > job_.failed_group) return;
      job_.failed_group = group;
      error_ = std::current_exception();
    }
  }

  void keep_output(uint64_t group, Machine& machine) {
    if (machine.output.empty()) return;
    const std::lock_guard lock(mutex_);
    outputs_[group] = std::exchange(machine.output, {});
  }

  Job& job_;
  uint64_t groups_;
  std::atomic<uint64_t> next_ = 0;
  std::mutex mutex_;
  std::map<uint64_t, std::string> outputs_;
  std::exception_ptr error_;
};

}  // namespace

struct Program::State {
  State(const nir::Shader& shader, const Options& chosen) : statics(shader), options(chosen) {}

  const Code& code_for(const nir::Function& function, const nir::EntryPoint* entry) {
    const std::lock_guard lock(mutex);
    const std::pair key(&function, entry);
    const auto found = codes.find(key);
    return (found != codes.end() ? found : codes.emplace(key, decode(statics, options, function, entry)).first)->second;
  }

  std::vector<uint64_t> run(const Code& code, const Launch& launch) const {
    const uint64_t groups = count_groups(launch.grid);
    const Bindings bindings(statics, code, launch);
    Job job{options, code, bindings, launch.grid};
    Dispatcher(job, groups).run(launch.output);
    if (job.warning && launch.warn) launch.warn(*job.warning);
    return std::move(job.result);
  }

  const Statics statics;
  const Options options;
  std::mutex mutex;
  std::map<std::pair<const nir::Function*, const nir::EntryPoint*>, Code> codes;
};

Program::Program(const nir::Shader& shader, const Options& options)
    : state_(std::make_unique<State>(shader, options)) {}

Program::~Program() = default;

Footprint Program::footprint(const nir::EntryPoint& entry) const {
  if (entry.stage != nir::Stage::compute && entry.stage != nir::Stage::kernel)
    fail(ErrorCode::unsupported, "the interpreter runs compute shaders and kernels, not the ", entry.stage, " stage");
  return state_->code_for(*entry.function, &entry).footprint;
}

void Program::run(const nir::EntryPoint& entry, const Launch& launch) const {
  footprint(entry);
  if (const std::optional<Extent> size = entry.workgroup_size()) {
    require(*size == launch.grid.local, "'", entry.name, "' requires a workgroup size of ", (*size)[0], ",", (*size)[1],
            ",", (*size)[2]);
  }
  state_->run(state_->code_for(*entry.function, &entry), launch);
}

std::vector<uint64_t> Program::call(const nir::Function& function, std::span<const uint64_t> arguments) const {
  size_t count = 0;
  for (const nir::Param& param : function.params) count += param.type->shape.components;
  require(arguments.size() == count, "'", function.name, "' takes ", count, " values, not ", arguments.size());

  Launch launch;
  std::vector<std::vector<std::byte>> values;
  for (const nir::Param& param : function.params) {
    const nir::Shape shape = param.type->shape;
    require(!shape.is_pointer(), "'", function.name, "' takes a pointer");
    std::vector<std::byte>& bytes = values.emplace_back();
    for (unsigned i = 0; i < shape.components; ++i) {
      const auto component = std::as_bytes(arguments.first(1)).first((shape.bits + 7) / 8);
      bytes.insert(bytes.end(), component.begin(), component.end());
      arguments = arguments.subspan(1);
    }
    launch.arguments.push_back({.value = bytes});
  }
  return state_->run(state_->code_for(function, nullptr), launch);
}

}  // namespace spinir::interp
