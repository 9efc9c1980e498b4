#include "tools/spinir-bench/measure.h"

#include <sched.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <sstream>
#include <system_error>

namespace spinir::bench {
namespace {

constexpr unsigned kTimeoutSeconds = 60;

bool is_free(std::string_view op) {
  return op == "load_const" || op == "undefined" || op == "mov" || op == "phi" || op.starts_with("vec") ||
         op.starts_with("deref_") || op.starts_with("@vulkan_resource_") || op == "@load_vulkan_descriptor";
}

// An exception ends the child here; it must not unwind into the parent's loop.
[[noreturn]] void run_child(const std::function<void()>& fill, std::span<std::byte> bytes, int pipe) noexcept {
  alarm(kTimeoutSeconds);
  fill();
  _exit(write(pipe, bytes.data(), bytes.size()) == std::ssize(bytes) ? 0 : 1);
}

}  // namespace

void keep_to_one_processor() {
  cpu_set_t one{};
  CPU_SET(sched_getcpu(), &one);
  if (sched_setaffinity(0, sizeof one, &one) != 0)
    throw std::system_error(errno, std::generic_category(), "cannot keep to one processor");
}

bool run_isolated(const std::function<void()>& fill, std::span<std::byte> bytes) {
  std::array<int, 2> ends{};
  const pid_t child = pipe(ends.data()) == 0 ? fork() : -1;
  if (child < 0) throw std::system_error(errno, std::generic_category(), "cannot start a process");
  if (child == 0) run_child(fill, bytes, ends[1]);

  close(ends[1]);
  const bool finished = read(ends[0], bytes.data(), bytes.size()) == std::ssize(bytes);
  close(ends[0]);
  waitpid(child, nullptr, 0);
  return finished;
}

uint64_t count_operations(std::string_view text) {
  uint64_t total = 0;
  std::istringstream lines{std::string(text)};
  for (std::string line; std::getline(lines, line);) {
    std::string first, name, equals, op;
    std::istringstream(line) >> first >> name >> equals >> op;
    if (first.starts_with('@') || first == "if") ++total;
    if (!name.starts_with('%') || equals != "=" || is_free(op)) continue;
    const size_t x = first.find('x');
    total += x == std::string::npos ? 1 : std::strtoul(first.c_str() + x + 1, nullptr, 10);
  }
  return total;
}

}  // namespace spinir::bench
