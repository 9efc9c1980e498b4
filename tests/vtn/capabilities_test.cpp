#include <gtest/gtest.h>

#include <map>

#include "cases.h"
#include "support/files.h"
#include "vtn/vtn.h"

namespace spinir::test {
namespace {

constexpr std::string_view kIntroduction = R"(SPIR-V capabilities
===================

A module that declares an unsupported capability is refused with an error that names it. A driver can narrow the
supported set further. Each supported capability is listed with a file under ``tests/vtn/files`` that uses it.

This page is generated: run the vtn tests with ``SPINIR_UPDATE=1`` to refresh it.
)";

/// For each capability, the first file with a case that uses it and is translated.
std::map<std::string, std::string> users() {
  const size_t prefix = source_path("tests/vtn/files/").size();
  std::map<std::string, std::string> found;
  for (const std::string& path : case_files()) {
    for (const Case& test : read_cases(path)) {
      if (test.has("error")) continue;
      for (const std::string& name : test.words("uses")) found.try_emplace(name, path.substr(prefix));
    }
  }
  return found;
}

std::string padded(std::string_view text, size_t width) { return std::string(text).append(width - text.size(), ' '); }

std::string page() {
  constexpr size_t kWidth = 48;
  std::map<std::string, std::string> tests = users();
  std::string supported;
  std::string others;
  for (const spv::Capability capability : spv::all_capabilities()) {
    const std::string name(name_of(capability));
    if (vtn::is_supported(capability)) {
      supported += concat(padded(name, kWidth), " ", tests[name], "\n");
    } else {
      others += concat("- ", name, "\n");
    }
  }
  const std::string rule = concat(std::string(kWidth, '='), " ", std::string(kWidth, '='), "\n");
  return concat(kIntroduction, "\nSupported\n---------\n\n", rule, padded("Capability", kWidth), " Test\n", rule,
                supported, rule, "\nNot supported\n-------------\n\n", others);
}

TEST(Capabilities, EachSupportedOneIsUsedByATest) {
  const std::map<std::string, std::string> tests = users();
  for (const spv::Capability capability : spv::all_capabilities())
    EXPECT_EQ(vtn::is_supported(capability), tests.contains(std::string(name_of(capability)))) << name_of(capability);
}

TEST(Capabilities, ThePageIsCurrent) {
  const std::string path = source_path("docs/capabilities.rst");
  if (std::getenv("SPINIR_UPDATE")) write_file(path, page());
  EXPECT_EQ(read_file(path), page()) << "run this test with SPINIR_UPDATE=1";
}

}  // namespace
}  // namespace spinir::test
