#include "drivers/layer/report.h"

#include <sys/stat.h>

#include <atomic>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "spinir/util/error.h"

namespace spinir::layer {
namespace {

void write_file(const std::string& path, const char* mode, std::span<const std::byte> bytes) {
  std::FILE* file = std::fopen(path.c_str(), mode);
  const bool is_written = file && std::fwrite(bytes.data(), 1, bytes.size(), file) == bytes.size();
  if (!file || std::fclose(file) != 0 || !is_written) log(concat("cannot write ", path, ": ", std::strerror(errno)));
}

/// Many applications exit without destroying their device, so the summary does not wait for that.
struct Summary {
  ~Summary() {
    const char* path = secure_getenv("SPINIR_LAYER_SUMMARY");
    if (!path || *path == '\0' || recompiled + refused == 0) return;
    const std::string line =
        concat(R"({"recompiled": )", recompiled.load(), R"(, "refused": )", refused.load(), R"(, "bytes_in": )",
               bytes_in.load(), R"(, "bytes_out": )", bytes_out.load(), R"(, "translate_ns": )", translate_ns.load(),
               R"(, "generate_ns": )", generate_ns.load(), "}\n");
    write_file(path, "a", std::as_bytes(std::span(line)));
  }

  std::atomic<uint64_t> recompiled, refused, bytes_in, bytes_out, translate_ns, generate_ns;
};

Summary summary;

}  // namespace

void log(const std::string& message) { std::fprintf(stderr, "spinir layer: %s\n", message.c_str()); }

void dump(const std::string& directory, const std::string& name, std::span<const uint32_t> words) {
  mkdir(directory.c_str(), 0777);
  write_file(concat(directory, "/", name), "wb", std::as_bytes(words));
}

void count_recompiled(size_t bytes_in, size_t bytes_out, std::chrono::nanoseconds translating,
                      std::chrono::nanoseconds generating) {
  ++summary.recompiled;
  summary.bytes_in += bytes_in;
  summary.bytes_out += bytes_out;
  summary.translate_ns += translating.count();
  summary.generate_ns += generating.count();
}

void count_refused() { ++summary.refused; }

}  // namespace spinir::layer
