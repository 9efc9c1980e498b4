// Runs each file under tests/nir/files. docs/passes.rst describes the comments that steer a test.

#include <gtest/gtest.h>

#include <algorithm>
#include <sstream>

#include "eval.h"
#include "round_trip.h"
#include "spinir/nir/pass_queue.h"
#include "spinir/nir/text.h"
#include "spinir/util/error.h"
#include "support/files.h"
#include "support/snapshot.h"

namespace spinir::test {
namespace {

constexpr std::string_view kExpect = "// expect:";

struct TestFile {
  std::string source;  // All that comes before the expect block.
  std::string passes;
  std::vector<std::string> evals;
  std::optional<std::string> error;
  std::optional<std::string> expected;
};

TestFile read_test(const std::string& path) {
  TestFile file;
  std::istringstream lines(read_file(path));
  for (std::string line; std::getline(lines, line);) {
    if (line.ends_with('\r')) line.pop_back();
    if (file.expected) {
      *file.expected += line + "\n";
    } else if (line == kExpect) {
      file.expected = "";
    } else {
      file.source += line + "\n";
      const auto rest = [&] { return line.substr(line.find(": ") + 2); };
      if (line.starts_with("// run: ")) file.passes += rest() + ",";
      if (line.starts_with("// eval: ")) file.evals.push_back(rest());
      if (line.starts_with("// error: ")) file.error = rest();
    }
  }
  return file;
}

std::string as_comments(const std::string& text) {
  std::string comments;
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) comments += line.empty() ? "//\n" : "//   " + line + "\n";
  return comments;
}

// Returns the shader's text after the passes.
std::string run(const TestFile& file) {
  const nir::ShaderPtr shader = nir::parse(file.source);
  const std::string before = nir::print(*shader);
  EXPECT_EQ(round_trip_fault(*shader), "");
  for (const std::string& claim : file.evals) EXPECT_EQ(eval_fault(*shader, claim), "") << "before the passes";

  nir::PassQueue queue;
  queue.validates = true;
  queue.add_named(file.passes);
  const bool progress = queue.run(*shader);
  std::string after = nir::print(*shader);
  EXPECT_TRUE(progress || before == after) << "the passes changed the shader, but none said so";
  if (progress) {
    EXPECT_EQ(round_trip_fault(*shader), "");
    for (const std::string& claim : file.evals) EXPECT_EQ(eval_fault(*shader, claim), "") << "in\n" << after;
  }
  return after;
}

class NirFile : public testing::TestWithParam<std::string> {};

TEST_P(NirFile, Holds) {
  const TestFile file = read_test(GetParam());
  ASSERT_TRUE(file.error || file.expected || !file.evals.empty()) << "the file has no expect, eval or error comment";
  std::string printed;
  try {
    printed = as_comments(run(file));
  } catch (const Error& error) {
    const std::string message = concat(error.line, ":", error.column, ": ", error.message);
    ASSERT_TRUE(file.error && message.find(*file.error) != std::string::npos) << GetParam() << ":" << message;
    return;
  }
  ASSERT_FALSE(file.error) << "there was no error";
  if (!file.expected || printed == *file.expected) return;
  if (updates_expectations()) {
    write_file(GetParam(), concat(file.source, kExpect, "\n", printed));
  } else {
    EXPECT_EQ(printed, *file.expected) << "SPINIR_UPDATE=1 refreshes " << GetParam();
  }
}

// The directory is part of the name, so that a filter can choose it.
std::string name_with_directory(const testing::TestParamInfo<std::string>& info) {
  std::string relative = info.param.substr(source_path("tests/nir/files/").size());
  std::ranges::replace(relative, '/', '_');
  return test_name(relative);
}

INSTANTIATE_TEST_SUITE_P(Files, NirFile, testing::ValuesIn(list_files(source_path("tests/nir/files"), ".nir")),
                         name_with_directory);

}  // namespace
}  // namespace spinir::test
