#pragma once

#include <sys/types.h>

#include <span>
#include <string>
#include <string_view>
#include <vector>

/// The outside tools run as processes, so that neither their libraries nor their faults reach the application. They
/// read and write files in memory, which leaves nothing to clean up.
namespace spinir::clc {

class File {
 public:
  /// A file in memory.
  explicit File(std::string_view contents = {});
  /// The ends of a pipe, for reading and for writing.
  static std::pair<File, File> pipe();
  File(File&& other) noexcept;
  ~File() { close(); }

  void close();
  int descriptor() const { return descriptor_; }
  /// Its name in a process that was given it.
  std::string path() const;
  std::string contents() const;

 private:
  explicit File(int descriptor);

  int descriptor_;
};

struct Tool {
  /// The value of `variable` in the environment, or else `program`.
  std::string command() const;

  const char* program;
  const char* variable;
  const char* package;  ///< Debian's.
};

class Process {
 public:
  /// Starts a tool without a shell. It may open `files` by their paths. Throws, naming the package, if it is missing.
  Process(const Tool& tool, const std::vector<std::string>& arguments, const File& input, const File& output,
          std::span<const File> files = {});
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  /// Waits for the end, and says whether the tool is not known to have failed: an application that reaps every child
  /// takes the status away, so look at the output too.
  bool wait();
  /// What it wrote to its standard error.
  std::string messages() const { return messages_.contents(); }

 private:
  File messages_;
  pid_t id_ = 0;
};

}  // namespace spinir::clc
