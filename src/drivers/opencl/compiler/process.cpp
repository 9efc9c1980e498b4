#include "drivers/opencl/compiler/process.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdlib>
#include <system_error>

#include "spinir/util/error.h"

namespace spinir::clc {
namespace {

std::string describe(int error) { return std::generic_category().message(error); }

void check(bool succeeded) {
  if (!succeeded) fail(ErrorCode::limit, "the compiler has no room for its files: ", describe(errno));
}

}  // namespace

// In an application that has closed a standard stream, a new file would take that stream's number.
File::File(int descriptor) : descriptor_(descriptor) {
  check(descriptor >= 0);
  if (descriptor > STDERR_FILENO) return;
  descriptor_ = fcntl(descriptor, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  ::close(descriptor);
  check(descriptor_ >= 0);
}

File::File(std::string_view contents) : File(memfd_create("spinir", MFD_CLOEXEC)) {
  check(pwrite(descriptor_, contents.data(), contents.size(), 0) == std::ssize(contents));
}

File::File(File&& other) noexcept : descriptor_(std::exchange(other.descriptor_, -1)) {}

std::pair<File, File> File::pipe() {
  std::array<int, 2> ends{};
  check(pipe2(ends.data(), O_CLOEXEC) == 0);
  return {File(ends[0]), File(ends[1])};
}

void File::close() {
  if (descriptor_ >= 0) ::close(std::exchange(descriptor_, -1));
}

std::string File::path() const { return concat("/proc/self/fd/", descriptor_); }

std::string File::contents() const {
  struct stat status{};
  check(fstat(descriptor_, &status) == 0);
  std::string text(status.st_size, '\0');
  check(pread(descriptor_, text.data(), text.size(), 0) == status.st_size);
  return text;
}

std::string Tool::command() const {
  const char* chosen = secure_getenv(variable);
  return chosen && *chosen != '\0' ? chosen : program;
}

Process::Process(const Tool& tool, const std::vector<std::string>& arguments, const File& input, const File& output,
                 std::span<const File> files) {
  std::string command = tool.command();
  std::vector<char*> argv{command.data()};
  for (const std::string& argument : arguments) argv.push_back(const_cast<char*>(argument.c_str()));
  argv.push_back(nullptr);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, input.descriptor(), STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, output.descriptor(), STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, messages_.descriptor(), STDERR_FILENO);
  // Duplicating a descriptor onto itself keeps it open in this child alone.
  for (const File& file : files) posix_spawn_file_actions_adddup2(&actions, file.descriptor(), file.descriptor());
  const int error = posix_spawnp(&id_, argv[0], &actions, nullptr, argv.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error == ENOENT)
    fail(ErrorCode::not_found, "this needs the program ", command, ": install Debian's package ", tool.package,
         ", or name the program in ", tool.variable);
  if (error != 0) fail(ErrorCode::not_found, "cannot run ", command, ": ", describe(error));
}

Process::~Process() {
  if (id_ != 0) wait();
}

bool Process::wait() {
  int status = 0;
  while (waitpid(id_, &status, 0) < 0 && errno == EINTR) {
  }
  id_ = 0;
  return status == 0;
}

}  // namespace spinir::clc
