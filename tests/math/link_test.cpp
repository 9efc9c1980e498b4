#include "spinir/nir/link.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <sstream>

#include "spinir/nir/text.h"
#include "spinir/nir/validate.h"
#include "support/assemble.h"
#include "vtn/cases.h"
#include "vtn/libclc.h"

namespace spinir::test {
namespace {

using nir::Linkage;
using nir::ShaderPtr;

// From a sketch, in the notation of vtn's tests.
ShaderPtr library(const std::string& text, const char* addressing = "Physical64") {
  Case sketch{
      .name = "", .directives = {{"env", "opencl"}, {"options", "library"}, {"uses", "Linkage"}}, .instructions = {}};
  std::istringstream lines(
      concat("OpMemoryModel ", addressing, " OpenCL\n%unary = OpTypeFunction %float %float\n", text));
  for (std::string line; std::getline(lines >> std::ws, line);) sketch.instructions.push_back(line);
  vtn::Context context;
  return vtn::translate(context, assemble(complete_sketch(sketch)), {.extent = vtn::Extent::library});
}

std::string linkage(const std::string& name, const std::string& kind) {
  return concat("OpDecorate %", name, " LinkageAttributes \"", name, "\" ", kind, "\n");
}

std::string imports(const std::string& name) {
  return concat(linkage(name, "Import"), "%", name, " = OpFunction %float None %unary\n%", name,
                "_x = OpFunctionParameter %float\nOpFunctionEnd\n");
}

// A function from float to float. In `expression`, `$` is its parameter.
std::string define(const std::string& name, std::string expression, const std::string& kind = "Export") {
  if (const size_t at = expression.find('$'); at != std::string::npos)
    expression.replace(at, 1, concat("%", name, "_x"));
  return concat(linkage(name, kind), "%", name, " = OpFunction %float None %unary\n%", name,
                "_x = OpFunctionParameter %float\n%", name, "_entry = OpLabel\n%", name, "_y = ", expression,
                "\nOpReturnValue %", name, "_y\nOpFunctionEnd\n");
}

std::string calls(const std::string& name, const std::string& callee) {
  return define(name, "OpFunctionCall %float %" + callee + " $");
}

std::string global(const std::string& name, const std::string& kind, const std::string& type,
                   const std::string& initializer = "") {
  return concat(linkage(name, kind), "%", name, " = OpVariable %ptr_CrossWorkgroup_", type, " CrossWorkgroup ",
                initializer, "\n");
}

// The sorted names of the functions and variables with this linkage.
std::string names(const ShaderPtr& shader, Linkage wanted) {
  nir::validate(*shader);
  std::vector<std::string_view> found;
  const auto collect = [&](const auto& symbols) {
    for (const auto* symbol : symbols) {
      if (symbol->linkage == wanted) found.push_back(symbol->name);
    }
  };
  collect(shader->functions);
  collect(shader->variables);
  std::ranges::sort(found);
  std::string joined;
  for (const std::string_view name : found) joined += concat(joined.empty() ? "" : " ", name);
  return joined;
}

ShaderPtr linked(const std::string& first, const std::string& second) {
  ShaderPtr shader = library(first);
  nir::link(*shader, *library(second));
  return shader;
}

bool mentions(const ShaderPtr& shader, const char* text) { return nir::print(*shader).find(text) != std::string::npos; }

void expect_error(const auto& action, const std::string& part) {
  try {
    action();
    ADD_FAILURE() << "no error about " << part;
  } catch (const Error& error) {
    EXPECT_NE(error.message.find(part), std::string::npos) << error.message;
  }
}

TEST(Link, ResolvesBothWaysAndKeepsTheRest) {
  const ShaderPtr shader = linked(imports("g") + imports("far") + calls("f", "g") + calls("h", "far"),
                                  imports("h") + imports("far") + calls("g", "h") + calls("k", "far"));
  EXPECT_EQ(names(shader, Linkage::export_), "f g h k");
  EXPECT_EQ(names(shader, Linkage::import_), "far");
}

TEST(Link, PrefersAnExportAndThenTheFirst) {
  const std::string negates = define("f", "OpFNegate %float $", "LinkOnceODR");
  EXPECT_TRUE(mentions(linked(negates, define("f", "OpFAdd %float $ %float_1", "LinkOnceODR")), "fneg"));
  EXPECT_FALSE(mentions(linked(negates, define("f", "OpFAdd %float $ %float_1")), "fneg"));
}

TEST(Link, RedirectsLoadsAndAddressesOfVariables) {
  const std::string user = global("v", "Import", "float") + global("p", "Export", "ptr_CrossWorkgroup_float", "%v") +
                           define("f", "OpLoad %float %v");
  const std::string owner = global("v", "Export", "float", "%float_7");
  for (const ShaderPtr& shader : {linked(user, owner), linked(owner, user)}) {
    EXPECT_EQ(names(shader, Linkage::export_), "f p v");
    EXPECT_EQ(names(shader, Linkage::import_), "");
    EXPECT_TRUE(mentions(shader, "7.0"));
  }
}

TEST(Link, RefusesConflicts) {
  const std::string user = imports("g") + calls("f", "g");
  expect_error([&] { linked(user, user); }, "'f' is defined twice");
  expect_error([&] { linked(user, imports("f") + calls("g", "f")); }, "recursion");
  const std::string of_integer = linkage("g", "Export") + R"(
      %other = OpTypeFunction %float %uint
      %g = OpFunction %float None %other
      %x = OpFunctionParameter %uint
      %entry = OpLabel
      OpReturnValue %float_1
      OpFunctionEnd)";
  expect_error([&] { linked(user, of_integer); }, "'g' is declared in two ways: parameter 0");
  expect_error(
      [&] {
        linked(global("v", "Import", "float") + define("f", "OpLoad %float %v"),
               global("v", "Export", "ulong", "%ulong_1"));
      },
      "'v' is declared in two ways");
  expect_error([&] { nir::link(*library(user), *library(calls("h", "g") + imports("g"), "Physical32")); },
               "32-bit pointers");
}

TEST(Link, TakesOnlyWhatIsImportedAndHidesIt) {
  const ShaderPtr shader = library(imports("g") + calls("f", "g") + define("helper", "OpFNegate %float $") +
                                   define("back", "OpFNegate %float $"));
  const ShaderPtr other =
      library(imports("back") + calls("helper", "back") + calls("g", "helper") + calls("unused", "g"));
  EXPECT_TRUE(nir::link_imports(*shader, *other));
  EXPECT_EQ(names(shader, Linkage::export_), "back f helper");
  EXPECT_EQ(names(shader, Linkage::internal), "g helper");
  EXPECT_EQ(names(shader, Linkage::import_), "");
  EXPECT_FALSE(nir::link_imports(*shader, *other));
}

const std::string kUsesLog = "%cl = OpExtInstImport \"OpenCL.std\"\n" + define("f", "OpExtInst %float %cl log $") +
                             imports("mine") + calls("g", "mine");

TEST(Libclc, LinksWhatIsNeededForEitherSizeOfPointer) {
  vtn::Context context;
  vtn::Libclc libclc(context);
  for (const char* addressing : {"Physical32", "Physical64", "Physical32"}) {
    // libclc has a table of this name.
    const ShaderPtr shader = library(kUsesLog + global("LOG_INV_TBL", "Export", "uint", "%uint_1"), addressing);
    EXPECT_EQ(names(shader, Linkage::import_), "_Z3logf mine");
    EXPECT_TRUE(libclc.link(*shader));
    EXPECT_EQ(names(shader, Linkage::import_), "mine");
    EXPECT_EQ(names(shader, Linkage::export_), "LOG_INV_TBL f g");
    EXPECT_LT(shader->functions.size(), 12);
  }
}

TEST(Libclc, NamesTheFunctionAndThePackageWhenItIsAbsent) {
  vtn::Context context;
  vtn::Libclc libclc(context, "/nonexistent");
  EXPECT_FALSE(libclc.link(*library(imports("_Z4minef") + calls("g", "_Z4minef"))));
  expect_error([&] { libclc.link(*library(kUsesLog)); }, "_Z3logf needs libclc (Debian's package libclc-15)");
}

}  // namespace
}  // namespace spinir::test
