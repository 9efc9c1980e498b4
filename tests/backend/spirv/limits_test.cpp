// Small modules that would take the back end any amount of stack, time or memory.

#include <gtest/gtest.h>

#include "backend/spirv/spirv.h"
#include "spinir/nir/text.h"
#include "support/assemble.h"
#include "vtn/vtn.h"

namespace spinir::test {
namespace {

namespace spirv = backend::spirv;

void expect_refusal(const nir::ShaderPtr& shader, std::string_view cause) {
  const backend::Refusal refusal = spirv::can_generate(*shader, {{}, spirv::Target::vulkan(2)});
  ASSERT_TRUE(refusal) << cause;
  EXPECT_NE(refusal->message.find(cause), std::string::npos) << refusal->message;
}

nir::ShaderPtr translate(const std::string& text) {
  vtn::Context context;
  return vtn::translate(context, assemble(text, {.version = spirv::spirv_version(2)}), {});
}

std::string main_with(std::string_view repeated, unsigned count) {
  std::string text = "\n%type = OpTypeFunction %void  %main = OpFunction %void None %type  %start = OpLabel\n";
  for (unsigned i = 0; i < count; ++i) text += concat("%result", i, " = ", repeated, "\n");
  return text + "OpReturn OpFunctionEnd";
}

TEST(SpirvLimits, AVariableCannotStartWithItsOwnAddress) {
  const auto with = [](std::string_view declaration, std::string_view shape) {
    return nir::parse(concat("decl_var ", declaration, R"(
        decl_function f ()
        entry_point compute main = f {
          local_size 1, 1, 1
        }
        impl f {
          ptr %p = deref_var &a
          )",
                             shape, " %q = @load_deref (%p) (access=volatile)\n}\n"));
  };
  expect_refusal(with("global ptr.global a = &a", "ptr.global"), "no variables in global memory");
  expect_refusal(with("shader_temp uint64_t a = &a", "64"), "cannot be a constant integer");
  expect_refusal(with("ssbo ptr.ssbo a = &a", "ptr.ssbo"), "a variable with an initializer");
}

TEST(SpirvLimits, AFormatCountsForEachCallOfDebugPrintf) {
  expect_refusal(translate(concat(R"(OpCapability Shader  OpExtension "SPV_KHR_non_semantic_info"
      %set = OpExtInstImport "NonSemantic.DebugPrintf"
      OpMemoryModel Logical GLSL450  OpEntryPoint GLCompute %main "main"  OpExecutionMode %main LocalSize 1 1 1
      %format = OpString ")",
                                  std::string(100000, 'a'), "\" %void = OpTypeVoid",
                                  main_with("OpExtInst %void %set 1 %format", 200))),
                 "the strings of all calls of printf");
}

TEST(SpirvLimits, AFormatCountsForEachCallInAKernel) {
  expect_refusal(translate(concat(R"(OpCapability Addresses  OpCapability Kernel  OpCapability Int8
      %set = OpExtInstImport "OpenCL.std"
      OpMemoryModel Physical64 OpenCL  OpEntryPoint Kernel %main "main"
      %void = OpTypeVoid  %char = OpTypeInt 8 0  %uint = OpTypeInt 32 0  %length = OpConstant %uint 1000000
      %text = OpTypeArray %char %length  %empty = OpConstantNull %text  %pointer = OpTypePointer UniformConstant %text
      %format = OpVariable %pointer UniformConstant %empty)",
                                  main_with("OpExtInst %uint %set printf %format", 20))),
                 "the strings of all calls of printf");
}

}  // namespace
}  // namespace spinir::test
