// Modules too large or too odd to write by hand.
#include <gtest/gtest.h>

#include <functional>

#include "backend/ptx/ptx.h"
#include "backend/spirv/spirv.h"
#include "spinir/nir/validate.h"
#include "support/assemble.h"
#include "support/stack.h"
#include "vtn/vtn.h"

namespace spinir::test {
namespace {

std::string repeat(unsigned count, const std::function<std::string(unsigned)>& line) {
  std::string text;
  for (unsigned i = 0; i < count; ++i) text += line(i) + "\n";
  return text;
}

std::vector<uint32_t> shader_with(const std::string& declarations, const std::string& body) {
  return assemble(concat(R"(OpCapability Shader
      OpMemoryModel Logical GLSL450
      OpEntryPoint GLCompute %main "main"
      OpExecutionMode %main LocalSize 1 1 1
      %void = OpTypeVoid  %fn = OpTypeFunction %void  %bool = OpTypeBool  %true = OpConstantTrue %bool
      %t0 = OpTypeInt 32 0  %c0 = OpConstant %t0 1
      )",
                         declarations, "\n%main = OpFunction %void None %fn  %entry = OpLabel\n", body,
                         "\nOpReturn OpFunctionEnd"));
}

std::vector<uint32_t> nested_loops(unsigned depth) {
  const auto open = [](unsigned i) {
    return concat("OpBranch %h", i, " %h", i, " = OpLabel OpLoopMerge %m", i, " %k", i, " None OpBranch %b", i, " %b",
                  i, " = OpLabel");
  };
  const auto close = [&](unsigned from_inside) {
    const unsigned i = depth - 1 - from_inside;
    return concat("OpBranch %k", i, " %k", i, " = OpLabel OpBranchConditional %true %h", i, " %m", i, " %m", i,
                  " = OpLabel");
  };
  return shader_with("", repeat(depth, open) + repeat(depth, close));
}

std::vector<uint32_t> nested_structs(unsigned depth) {
  return shader_with(repeat(depth, [](unsigned i) { return concat("%t", i + 1, " = OpTypeStruct %t", i); }) +
                         concat("%p = OpTypePointer Private %t", depth, " %v = OpVariable %p Private"),
                     concat("%x = OpLoad %t", depth, " %v OpStore %v %x"));
}

class CountedMemory : public Memory {
 public:
  size_t total = 0;

 private:
  void* do_allocate(size_t bytes, size_t alignment) override {
    total += bytes;
    return std::pmr::new_delete_resource()->allocate(bytes, alignment);
  }
  void do_deallocate(void* data, size_t bytes, size_t alignment) override {
    std::pmr::new_delete_resource()->deallocate(data, bytes, alignment);
  }
  bool do_is_equal(const Memory& other) const noexcept override { return this == &other; }
};

struct Outcome {
  std::optional<Error> error;
  size_t bytes = 0;
};

Outcome translate(const std::vector<uint32_t>& words, const vtn::Options& options = {}) {
  Outcome outcome;
  on_small_stack([&] {
    CountedMemory memory;
    try {
      vtn::Context context(&memory);
      nir::validate(*vtn::translate(context, words, options));
    } catch (const Error& error) {
      outcome.error = error;
    }
    outcome.bytes = memory.total;
  });
  return outcome;
}

void expect_accepted(const Outcome& outcome) { EXPECT_EQ(outcome.error ? outcome.error->message : "", ""); }

void expect_past_limit(const Outcome& outcome) {
  EXPECT_TRUE(outcome.error && outcome.error->code == ErrorCode::limit)
      << (outcome.error ? outcome.error->message : "accepted");
}

TEST(Limits, ControlFlowNesting) {
  for (const bool unstructured : {false, true}) {
    expect_accepted(translate(nested_loops(vtn::kMaxNesting), {.force_unstructured = unstructured}));
    expect_past_limit(translate(nested_loops(vtn::kMaxNesting + 1), {.force_unstructured = unstructured}));
  }
}

TEST(Limits, BackEndsTakeTheDeepestNestingOnASmallStack) {
  constexpr unsigned kLegalLoops = 1023;
  constexpr unsigned kLegalStructs = 255;
  vtn::Context context;
  for (const auto& words : {nested_loops(kLegalLoops), nested_structs(kLegalStructs)}) {
    const nir::ShaderPtr shader = vtn::translate(context, words, {});
    for (const bool optimize : {false, true}) {
      on_small_stack([&] {
        EXPECT_NO_THROW(backend::spirv::generate(*shader, {{.optimize = optimize}}));
        EXPECT_NO_THROW(backend::ptx::generate(*shader, {{.optimize = optimize}}));
      });
    }
  }
}

TEST(Limits, TypeNesting) {
  expect_accepted(translate(nested_structs(nir::kMaxTypeDepth - 1)));
  expect_past_limit(translate(nested_structs(20000)));
}

TEST(Limits, ExecutionModes) {
  // The shader has one to begin with.
  const auto mode = [](unsigned) { return "OpExecutionMode %main DenormPreserve 32"; };
  expect_accepted(translate(shader_with(repeat(vtn::kMaxExecutionModes - 1, mode), "")));
  expect_past_limit(translate(shader_with(repeat(vtn::kMaxExecutionModes, mode), "")));
}

TEST(Limits, AChainOfConstantsNeedsNoStack) {
  const auto link = [](unsigned i) { return concat("%c", i + 1, " = OpSpecConstantOp %t0 IAdd %c", i, " %c0"); };
  expect_accepted(translate(shader_with(repeat(20000, link), "%x = OpNot %t0 %c20000")));
}

TEST(Limits, AHugeArrayIsCheapAndALargerOneRefused) {
  const auto with_length = [](const char* length) {
    return shader_with(concat("%n = OpConstant %t0 ", length,
                              " %a = OpTypeArray %t0 %n  %z = OpConstantNull %a %p = OpTypePointer Private %a  %v = "
                              "OpVariable %p Private %z"),
                       "%x = OpLoad %a %v  %y = OpCompositeInsert %a %c0 %x 5  OpStore %v %y");
  };
  const Outcome huge = translate(with_length("1000000000"));
  expect_accepted(huge);
  EXPECT_LT(huge.bytes, 64U << 10);
  expect_past_limit(translate(with_length("2000000000")));
}

TEST(Limits, AConstantCannotExplode) {
  const Outcome outcome =
      translate(shader_with("%n = OpConstant %t0 1000000000  %a = OpTypeArray %t0 %n  %z = OpConstantNull %a  %e = "
                            "OpSpecConstantOp %a CompositeInsert %c0 %z 5",
                            "%x = OpCopyObject %a %e"));
  expect_past_limit(outcome);
  EXPECT_LT(outcome.bytes, 64U << 10);
}

TEST(Limits, TheIdBoundCostsNothingByItself) {
  std::vector<uint32_t> words = shader_with("", "");
  words[3] = spv::kMaxIdBound;
  const Outcome outcome = translate(words);
  expect_accepted(outcome);
  EXPECT_LT(outcome.bytes, 64U << 10);
  ++words[3];
  expect_past_limit(translate(words));
}

TEST(Limits, ModuleSize) {
  std::vector<uint32_t> words = shader_with("", "");
  words.resize(spv::kMaxModuleWords + 1);
  expect_past_limit(translate(words));
}

TEST(Limits, EveryTruncationIsAnErrorWithAPlace) {
  std::vector<uint32_t> words = nested_loops(2);
  while (!words.empty()) {
    words.pop_back();
    const Outcome outcome = translate(words);
    EXPECT_TRUE(outcome.error && (outcome.error->word_offset || outcome.error->code == ErrorCode::not_found))
        << words.size() << " words";
  }
}

}  // namespace
}  // namespace spinir::test
