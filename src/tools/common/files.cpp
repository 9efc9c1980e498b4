#include "tools/common/files.h"

#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <memory>

#include "spinir/util/error.h"

namespace spinir::tools {
namespace {

// Far above the largest module, and an end to an endless stream.
constexpr size_t kMaxFileBytes = size_t{4} << 30;

struct FileCloser {
  void operator()(FILE* file) const { std::fclose(file); }
};
using File = std::unique_ptr<FILE, FileCloser>;

[[noreturn]] void fail_to(const char* verb, const std::string& path, int error = errno) {
  fail(ErrorCode::not_found, "cannot ", verb, " ", path, ": ", std::strerror(error));
}

std::string read_stream(FILE* stream, const std::string& name) {
  std::string bytes;
  std::array<char, 16384> buffer;
  while (const size_t count = std::fread(buffer.data(), 1, buffer.size(), stream)) {
    if (bytes.size() + count > kMaxFileBytes) fail_to("read", name, EFBIG);
    bytes.append(buffer.data(), count);
  }
  if (std::ferror(stream)) fail_to("read", name);
  return bytes;
}

bool write_stream(FILE* stream, std::string_view bytes) {
  return stream && std::fwrite(bytes.data(), 1, bytes.size(), stream) == bytes.size() && std::fflush(stream) == 0;
}

void replace_file(const std::string& path, std::string_view bytes) {
  // Renaming onto a symbolic link would replace the link.
  std::error_code error;
  const std::filesystem::path target = std::filesystem::weakly_canonical(path, error);
  if (error) fail_to("write", path, error.value());
  const std::filesystem::path temporary = target.parent_path() / concat(".spinir-", gettid(), ".tmp");
  const File file(std::fopen(temporary.c_str(), "wbx"));
  if (!file) fail_to("write", path);
  if (const std::filesystem::file_status old = std::filesystem::status(target, error); !error)
    std::filesystem::permissions(temporary, old.permissions() & std::filesystem::perms::all, error);
  if (write_stream(file.get(), bytes) && std::rename(temporary.c_str(), target.c_str()) == 0) return;
  const int cause = errno;
  std::remove(temporary.c_str());
  fail_to("write", path, cause);
}

}  // namespace

std::string read_file(const std::string& path) {
  if (path == "-") return read_stream(stdin, "standard input");
  const File file(std::fopen(path.c_str(), "rb"));
  if (!file) fail_to("read", path);
  return read_stream(file.get(), path);
}

void write_file(const std::string& path, std::string_view bytes) {
  std::error_code ignored;
  if (path == "-") {
    if (!write_stream(stdout, bytes)) fail_to("write", "standard output");
  } else if (std::filesystem::is_other(path, ignored)) {
    // A device or a pipe cannot be replaced.
    const File file(std::fopen(path.c_str(), "wb"));
    if (!write_stream(file.get(), bytes)) fail_to("write", path);
  } else {
    replace_file(path, bytes);
  }
}

std::string_view without_byte_order_mark(std::string_view text) {
  return text.substr(text.starts_with("\xef\xbb\xbf") ? 3 : 0);
}

std::string_view take_line(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
  text.remove_prefix(line.size());
  if (text.starts_with('\r')) text.remove_prefix(1);
  if (text.starts_with('\n')) text.remove_prefix(1);
  return line;
}

}  // namespace spinir::tools
