#include "tools/spinir-scaling/families.h"

#include <array>

#include "spinir/util/error.h"

namespace spinir::scaling {
namespace {

/// `text` with `#` replaced by the number, and `+` by the next.
std::string fill(std::string_view text, unsigned number) {
  std::string result;
  for (const char c : text)
    result += c == '#' || c == '+' ? std::to_string(c == '#' ? number : number + 1) : std::string(1, c);
  return result + "\n";
}

std::string repeat(unsigned count, std::string_view text) {
  std::string result;
  for (unsigned i = 0; i < count; ++i) result += fill(text, i);
  return result;
}

std::string repeat_down(unsigned count, std::string_view text) {
  std::string result;
  for (unsigned i = count; i-- > 0;) result += fill(text, i);
  return result;
}

/// The body finds its input in %x0 and in the local %v, and what it leaves in %v is the output. %k0 to %kSIZE count.
struct Parts {
  std::string declarations{};
  std::string functions{};
  std::string locals{};
  std::string body{};
};

std::string shader(unsigned size, const Parts& parts) {
  return concat(R"(OpCapability Shader
      OpMemoryModel Logical GLSL450
      OpEntryPoint GLCompute %main "main"
      OpExecutionMode %main LocalSize 1 1 1
      OpDecorate %Words ArrayStride 4  OpDecorate %Block Block  OpMemberDecorate %Block 0 Offset 0
      OpDecorate %buffer DescriptorSet 0  OpDecorate %buffer Binding 0
      %void = OpTypeVoid  %bool = OpTypeBool  %uint = OpTypeInt 32 0  %Local = OpTypePointer Function %uint
      %Main = OpTypeFunction %void  %Pure = OpTypeFunction %uint %uint  %Update = OpTypeFunction %void %Local
      %Words = OpTypeRuntimeArray %uint  %Block = OpTypeStruct %Words  %Word = OpTypePointer StorageBuffer %uint
      %Buffer = OpTypePointer StorageBuffer %Block  %buffer = OpVariable %Buffer StorageBuffer
      )",
                repeat(size + 1, "%k# = OpConstant %uint #"), parts.declarations, parts.functions,
                "%main = OpFunction %void None %Main  %entry = OpLabel  %v = OpVariable %Local Function\n",
                parts.locals, "%io = OpAccessChain %Word %buffer %k0 %k0  %x0 = OpLoad %uint %io  OpStore %v %x0\n",
                parts.body, "%out = OpLoad %uint %v  OpStore %io %out  OpReturn  OpFunctionEnd\n");
}

constexpr std::string_view kStep = " %old# = OpLoad %uint %v  %new# = OpIMul %uint %old# %x0  OpStore %v %new# ";
constexpr std::string_view kTest = " %now# = OpLoad %uint %v  %c# = OpULessThan %bool %now# %k+ ";
constexpr std::string_view kIf = " OpSelectionMerge %m# None  OpBranchConditional %c# %t# %m#  %t# = OpLabel ";
constexpr std::string_view kEndIf = " OpBranch %m#  %m# = OpLabel ";
constexpr std::string_view kWrite = " %p# = OpAccessChain %Word %buffer %k0 %k+  OpStore %p# %now# ";

std::string long_block(unsigned n) {
  return shader(
      n, {.body = repeat(n, "%a# = OpIMul %uint %x# %x#  %x+ = OpIAdd %uint %a# %k+") + fill("OpStore %v %x#", n)});
}

std::string if_chain(unsigned n) { return shader(n, {.body = repeat(n, concat(kTest, kIf, kStep, kWrite, kEndIf))}); }

std::string select_chain(unsigned n) { return shader(n, {.body = repeat(n, concat(kTest, kIf, kStep, kEndIf))}); }

std::string early_returns(unsigned n) {
  return shader(n, {.body = repeat(n, concat(kStep, kTest, kIf, kWrite, "OpReturn  %m# = OpLabel"))});
}

std::string open_loop() {
  return concat("OpBranch %h#  %h# = OpLabel", kTest,
                "OpLoopMerge %m# %e# None  OpBranchConditional %c# %b# %m#  %b# = OpLabel", " %r# = OpLoad %uint %io ",
                kWrite);
}
std::string close_loop() { return concat(" OpBranch %e#  %e# = OpLabel", kStep, "OpBranch %h#  %m# = OpLabel"); }

std::string loop_chain(unsigned n) { return shader(n, {.body = repeat(n, open_loop() + close_loop())}); }

std::string nested_loops(unsigned n) {
  return shader(n, {.body = repeat(n, open_loop()) + repeat_down(n, close_loop())});
}

std::string nested_ifs(unsigned n) {
  return shader(n, {.body = repeat(n, concat(kTest, kIf, kStep, kWrite)) + repeat_down(n, kEndIf)});
}

std::string nested_constant_ifs(unsigned n) {
  const std::string open = concat("%c# = OpULessThan %bool %k# %k+", kIf, kStep);
  return shader(n, {.body = repeat(n, open) + repeat_down(n, kEndIf)});
}

std::string big_switch(unsigned n) {
  return shader(
      n, {.body = concat("OpSelectionMerge %end None  OpSwitch %x0 %end\n", repeat(n, "# %t#"),
                         repeat(n, concat("%t# = OpLabel  %y# = OpIAdd %uint %x0 %k+  OpStore %v %y#  OpBranch %end")),
                         "%end = OpLabel\n")});
}

std::string many_locals(unsigned n) {
  return shader(n,
                {.locals = repeat(n, "%l# = OpVariable %Local Function %k#"),
                 .body = repeat(n, concat(kTest, kIf, "OpStore %l# %x0", kWrite, kEndIf)) +
                         repeat(n, "%y# = OpLoad %uint %l#  %x+ = OpIAdd %uint %x# %y#") + fill("OpStore %v %x#", n)});
}

std::string many_globals(unsigned n) {
  return shader(
      n,
      {.declarations = "%Private = OpTypePointer Private %uint\n" + repeat(n, "%l# = OpVariable %Private Private %k#"),
       .body = repeat(n, concat(kTest, kIf, "OpStore %l# %x0", kWrite, kEndIf)) +
               repeat(n, "%y# = OpLoad %uint %l#  %x+ = OpIAdd %uint %x# %y#") + fill("OpStore %v %x#", n)});
}

// Returns early, and takes its argument by pointer, as glslang's functions do.
std::string update_function(std::string_view rest) {
  return concat("%f# = OpFunction %void None %Update  %arg# = OpFunctionParameter %Local  %s# = OpLabel",
                " %now# = OpLoad %uint %arg#  %c# = OpULessThan %bool %now# %k+", kIf, "OpReturn  %m# = OpLabel",
                " %new# = OpIMul %uint %now# %now#  OpStore %arg# %new# ", rest, " OpReturn  OpFunctionEnd");
}

std::string many_calls(unsigned n) {
  return shader(n, {.functions = fill(update_function(""), 0), .body = repeat(n, "%r# = OpFunctionCall %void %f0 %v")});
}

std::string many_functions(unsigned n) {
  return shader(n,
                {.functions = repeat(n, update_function("")), .body = repeat(n, "%r# = OpFunctionCall %void %f# %v")});
}

std::string call_chain(unsigned n) {
  return shader(n + 1, {.functions = repeat(n, update_function("%r# = OpFunctionCall %void %f+ %arg#")) +
                                     fill(update_function(""), n),
                        .body = "%r = OpFunctionCall %void %f0 %v\n"});
}

std::string many_stores(unsigned n) {
  return shader(n,
                {.body = repeat(n, concat("%now# = OpIAdd %uint %x0 %k#", kWrite)) +
                         repeat(n, "%y# = OpLoad %uint %p#  %x+ = OpIAdd %uint %x# %y#") + fill("OpStore %v %x#", n)});
}

std::string large_array(unsigned n) {
  return shader(
      n, {.declarations = fill("%Array = OpTypeArray %uint %k#  %Arrays = OpTypePointer Function %Array", n),
          .locals = "%a = OpVariable %Arrays Function  %b = OpVariable %Arrays Function\n",
          .body = repeat(n, "%y# = OpIAdd %uint %x0 %k#  %p# = OpAccessChain %Local %a %k#  OpStore %p# %y#") +
                  "%all = OpLoad %Array %a  OpStore %b %all\n" +
                  repeat(n, "%q# = OpAccessChain %Local %b %k#  %z# = OpLoad %uint %q#  %x+ = OpIAdd %uint %x# %z#") +
                  fill("%q = OpAccessChain %Local %b %x#  %z = OpLoad %uint %q  OpStore %v %z", n)});
}

constexpr std::array<Family, 16> kFamilies = {{
    {"long block", 1000, long_block},
    {"chain of ifs", 500, if_chain},
    {"chain of selects", 500, select_chain},
    {"early returns", 500, early_returns},
    {"chain of loops", 300, loop_chain},
    {"big switch", 1000, big_switch},
    {"nested ifs", 100, nested_ifs},
    {"nested constant ifs", 100, nested_constant_ifs},
    {"nested loops", 100, nested_loops},
    {"many locals", 500, many_locals},
    {"many private globals", 500, many_globals},
    {"many calls", 100, many_calls},
    {"many functions", 300, many_functions},
    {"chain of calls", 100, call_chain},
    {"many stores", 1000, many_stores},
    {"large array", 1000, large_array},
}};

}  // namespace

std::span<const Family> families() { return kFamilies; }

std::string doubling_calls(unsigned count) {
  const std::string_view open = "%f+ = OpFunction %uint None %Pure  %a+ = OpFunctionParameter %uint  %s+ = OpLabel ";
  const std::string_view calls = "%b+ = OpFunctionCall %uint %f# %a+  %c+ = OpFunctionCall %uint %f# %b+ ";
  return shader(
      1, {.functions = "%f0 = OpFunction %uint None %Pure  %a0 = OpFunctionParameter %uint  %s0 = OpLabel\n"
                       "%b0 = OpIMul %uint %a0 %a0  %c0 = OpIAdd %uint %b0 %k1  OpReturnValue %c0  OpFunctionEnd\n" +
                       repeat(count - 1, concat(open, calls, "OpReturnValue %c+  OpFunctionEnd")),
          .body = fill("%r = OpFunctionCall %uint %f# %x0  OpStore %v %r", count - 1)});
}

}  // namespace spinir::scaling
