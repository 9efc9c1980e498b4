#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>
#include <set>
#include <thread>
#include <utility>

#include "spinir/spinir.h"
#include "support/assemble.h"
#include "support/files.h"

namespace spinir::test {
namespace {

using Words = std::vector<uint32_t>;

constexpr uint32_t kMatrix = 0, kShader = 1, kGeometry = 2;
constexpr uint32_t kOldGlslang = 0x00080002;

constexpr const char* kTwoStages = R"(
  OpCapability Shader
  OpMemoryModel Logical GLSL450
  OpEntryPoint Vertex %main "main"
  OpEntryPoint GLCompute %main "main"
  OpExecutionMode %main LocalSize 1 1 1
  %void = OpTypeVoid
  %type = OpTypeFunction %void
  %main = OpFunction %void None %type
  %entry = OpLabel
  OpReturn
  OpFunctionEnd)";

constexpr const char* kTessellation = R"(
  OpCapability Tessellation
  OpMemoryModel Logical GLSL450
  OpEntryPoint TessellationEvaluation %main "main"
  OpExecutionMode %main Triangles
  %void = OpTypeVoid
  %type = OpTypeFunction %void
  %main = OpFunction %void None %type
  %entry = OpLabel
  OpReturn
  OpFunctionEnd)";

constexpr const char* kUndefinedId = R"(
  OpCapability Shader
  OpMemoryModel Logical GLSL450
  OpEntryPoint Vertex %main "main"
  %file = OpString "a.vert"
  %void = OpTypeVoid
  %float = OpTypeFloat 32
  %type = OpTypeFunction %void
  %main = OpFunction %void None %type
  %entry = OpLabel
  OpLine %file 7 3
  %bad = OpFNegate %float %99
  OpReturn
  OpFunctionEnd)";

/// Also destroys the blob.
Words words_of(spinir_blob* blob) {
  const auto* first = reinterpret_cast<const uint32_t*>(blob->data);
  Words copy(first, first + blob->size / sizeof(uint32_t));
  spinir_blob_destroy(blob);
  return copy;
}

Words square() { return assemble(read_file(source_path("examples/square.spvasm")), {.version = 0x00010300}); }

template <class Options>
Options sized() {
  Options options{};
  options.size = sizeof(options);
  return options;
}

bool contains(std::string_view text, std::string_view part) { return text.find(part) != std::string_view::npos; }

/// Takes the blob.
std::string text_of(spinir_blob* blob) {
  std::string text = blob ? std::string(blob->data, blob->size) : "";
  spinir_blob_destroy(blob);
  return text;
}

std::string print(spinir_context* context, const spinir_shader* shader) {
  spinir_blob* text = nullptr;
  EXPECT_EQ(spinir_shader_print(context, shader, &text), SPINIR_SUCCESS);
  return text_of(text);
}

class Api : public testing::Test {
 protected:
  Api() {
    auto logging = sized<spinir_context_options>();
    logging.user = &log;
    logging.log = [](void* user, const spinir_message* message) {
      static_cast<std::vector<std::string>*>(user)->emplace_back(message->text);
    };
    EXPECT_EQ(spinir_context_create(&logging, &context), SPINIR_SUCCESS);
  }
  ~Api() override {
    spinir_shader_destroy(shader);
    spinir_context_destroy(context);
  }

  spinir_result translate(const Words& words, const spinir_translate_options* given = nullptr) {
    spinir_shader_destroy(shader);
    return spinir_translate(context, words.data(), words.size(), given ? given : &options, &shader);
  }
  std::string nir(const Words& words) { return translate(words) == SPINIR_SUCCESS ? print(context, shader) : error(); }
  std::string error() const { return spinir_context_error(context)->text; }

  spinir_context* context = nullptr;
  spinir_shader* shader = nullptr;
  spinir_translate_options options = sized<spinir_translate_options>();
  std::vector<std::string> log;
};

TEST_F(Api, TranslatesEitherByteOrder) {
  Words words = square();
  const std::string text = nir(words);
  EXPECT_TRUE(contains(text, "fmul")) << text;
  EXPECT_EQ(spinir_shader_validate(context, shader), SPINIR_SUCCESS);
  for (uint32_t& word : words) word = __builtin_bswap32(word);
  EXPECT_EQ(nir(words), text);
}

TEST_F(Api, AnErrorHasItsPlaceAndLastsOneCall) {
  const Words words = assemble(kUndefinedId);
  EXPECT_EQ(translate(words), SPINIR_ERROR_INVALID);
  EXPECT_EQ(shader, nullptr);
  const spinir_message message = *spinir_context_error(context);
  EXPECT_EQ(message.word_offset, words.size() - 6);
  EXPECT_TRUE(contains(message.text, "%99")) << message.text;
  EXPECT_STREQ(message.file, "a.vert");
  EXPECT_EQ(message.line, 7U);
  EXPECT_EQ(message.column, 3U);
  EXPECT_EQ(log, std::vector<std::string>{message.text});

  EXPECT_EQ(translate(square()), SPINIR_SUCCESS);
  EXPECT_EQ(spinir_context_error(context), nullptr);
}

TEST_F(Api, LowersToAnAddressFormat) {
  ASSERT_EQ(translate(square()), SPINIR_SUCCESS);
  auto lowering = sized<spinir_lower_options>();
  lowering.ssbo_format = SPINIR_ADDRESS_32BIT_OFFSET;
  EXPECT_EQ(spinir_shader_lower(context, shader, &lowering), SPINIR_ERROR_ARGUMENT);
  lowering.ssbo_format = SPINIR_ADDRESS_32BIT_INDEX_OFFSET;
  ASSERT_EQ(spinir_shader_lower(context, shader, &lowering), SPINIR_SUCCESS);
  EXPECT_TRUE(contains(print(context, shader), "@store_ssbo"));
}

TEST_F(Api, NamesTheDirect3dSource) {
  const auto source_with = [&](const std::string& text) {
    const Words words =
        assemble(std::string("OpCapability Shader OpMemoryModel Logical GLSL450 %s = OpString ") + text);
    spinir_module_info* info = nullptr;
    EXPECT_EQ(spinir_module_inspect(context, words.data(), words.size(), nullptr, &info), SPINIR_SUCCESS);
    std::string source = info && info->direct3d_source ? info->direct3d_source : "";
    spinir_module_info_destroy(info);
    return source;
  };
  EXPECT_EQ(source_with("\"0123456789abcdef.dxil\""), "0123456789abcdef.dxil");
  EXPECT_EQ(source_with("\"0123456789abcde.dxil\""), "");
}

TEST_F(Api, NameAndStagePickTheEntryPoint) {
  const Words words = assemble(kTwoStages);
  EXPECT_EQ(translate(words), SPINIR_ERROR_NOT_FOUND);
  options.extent = SPINIR_EXTENT_ALL_ENTRY_POINTS;
  EXPECT_EQ(translate(words), SPINIR_SUCCESS);
  options.extent = SPINIR_EXTENT_ENTRY_POINT;
  options.stage = SPINIR_STAGE_COMPUTE;
  EXPECT_EQ(translate(words), SPINIR_SUCCESS);
  options.entry_point = "other";
  EXPECT_EQ(translate(words), SPINIR_ERROR_NOT_FOUND);
}

TEST_F(Api, ACapabilityMustBeEnabled) {
  options.capabilities = &kMatrix;
  options.num_capabilities = 1;
  EXPECT_EQ(translate(square()), SPINIR_ERROR_UNSUPPORTED);
  EXPECT_TRUE(contains(error(), "Shader")) << error();
  options.capabilities = &kGeometry;
  EXPECT_EQ(translate(square()), SPINIR_SUCCESS);

  EXPECT_TRUE(spinir_capability_is_supported(kShader));
  EXPECT_FALSE(spinir_capability_is_supported(999999));
  EXPECT_STREQ(spinir_capability_name(kGeometry), "Geometry");
}

TEST_F(Api, TheFirstSpecializationWins) {
  const float first = 2.5F, second = 8;
  std::array<spinir_specialization, 3> values = {{{77, 4, &second}, {0, 4, &first}, {0, 4, &second}}};
  options.specializations = values.data();
  options.num_specializations = values.size();
  EXPECT_TRUE(contains(nir(square()), "0x40200000"));
  values[0].size = 3;
  EXPECT_EQ(translate(square()), SPINIR_ERROR_ARGUMENT);
}

TEST_F(Api, FlagsSwitchOptions) {
  EXPECT_FALSE(contains(nir(square()), "numbers"));
  options.flags = SPINIR_TRANSLATE_KEEP_NAMES;
  EXPECT_TRUE(contains(nir(square()), "numbers"));
  options.flags = 1U << 30;
  EXPECT_EQ(translate(square()), SPINIR_ERROR_UNSUPPORTED);
}

TEST_F(Api, OlderAndNewerOptionStructsWork) {
  struct {
    spinir_translate_options known;
    uint64_t added;
  } newer{};
  newer.known.size = sizeof(newer);
  EXPECT_EQ(translate(square(), &newer.known), SPINIR_SUCCESS);
  newer.added = 1;
  EXPECT_EQ(translate(square(), &newer.known), SPINIR_ERROR_UNSUPPORTED);

  std::memset(&options, 0xff, sizeof(options));
  options.entry_point = "main";
  options.size = offsetof(spinir_translate_options, stage);
  EXPECT_EQ(translate(square()), SPINIR_SUCCESS);
  options.size = 0;
  EXPECT_EQ(translate(square()), SPINIR_ERROR_ARGUMENT);
}

TEST_F(Api, BadArgumentsAreErrors) {
  spinir_blob* blob = nullptr;
  EXPECT_EQ(spinir_translate(nullptr, nullptr, 0, nullptr, &shader), SPINIR_ERROR_ARGUMENT);
  EXPECT_EQ(spinir_translate(context, nullptr, 8, nullptr, &shader), SPINIR_ERROR_ARGUMENT);
  EXPECT_EQ(spinir_translate(context, nullptr, 0, nullptr, nullptr), SPINIR_ERROR_ARGUMENT);
  EXPECT_EQ(spinir_translate(context, nullptr, 0, nullptr, &shader), SPINIR_ERROR_INVALID);
  EXPECT_EQ(spinir_shader_print(context, nullptr, &blob), SPINIR_ERROR_ARGUMENT);
  options.stage = SPINIR_STAGE_KERNEL + 1;
  EXPECT_EQ(translate(square()), SPINIR_ERROR_ARGUMENT);

  auto half = sized<spinir_context_options>();
  half.deallocate = [](void*, void*) {};
  spinir_context* other = context;
  EXPECT_EQ(spinir_context_create(&half, &other), SPINIR_ERROR_ARGUMENT);
  EXPECT_EQ(other, nullptr);
}

TEST_F(Api, TextAndBytesLoadBack) {
  const std::string text = nir(square());
  spinir_blob* blob = nullptr;
  ASSERT_EQ(spinir_shader_serialize(context, shader, &blob), SPINIR_SUCCESS);
  std::string bytes = text_of(blob);

  spinir_shader_destroy(shader);
  ASSERT_EQ(spinir_shader_parse(context, text.data(), text.size(), &shader), SPINIR_SUCCESS);
  EXPECT_EQ(print(context, shader), text);
  spinir_shader_destroy(shader);
  ASSERT_EQ(spinir_shader_deserialize(context, bytes.data(), bytes.size(), &shader), SPINIR_SUCCESS);
  EXPECT_EQ(print(context, shader), text);

  spinir_shader_destroy(shader);
  bytes[bytes.size() / 2] ^= 1;
  EXPECT_EQ(spinir_shader_deserialize(context, bytes.data(), bytes.size(), &shader), SPINIR_ERROR_CACHE_MISS);
  EXPECT_TRUE(log.empty());
}

TEST_F(Api, ACloneIsSpecializedAndOptimizedAlone) {
  options.flags = SPINIR_TRANSLATE_OPEN_SPEC_CONSTANTS;
  const std::string open = nir(square());
  spinir_shader* copy = nullptr;
  ASSERT_EQ(spinir_shader_clone(context, shader, &copy), SPINIR_SUCCESS);
  const float scale = 2.5F;
  const spinir_specialization value = {0, sizeof(scale), &scale};
  EXPECT_EQ(spinir_shader_specialize(context, copy, &value, 1, false), SPINIR_SUCCESS);
  EXPECT_EQ(spinir_shader_optimize(context, copy, nullptr), SPINIR_SUCCESS);
  EXPECT_TRUE(contains(print(context, copy), "0x40200000"));
  EXPECT_EQ(print(context, shader), open);
  spinir_shader_destroy(copy);
}

TEST_F(Api, OptimizesAndRunsNamedPasses) {
  EXPECT_TRUE(contains(nir(square()), "0x3f800000"));
  EXPECT_EQ(spinir_shader_optimize(context, shader, nullptr), SPINIR_SUCCESS);
  const std::string optimized = print(context, shader);
  EXPECT_FALSE(contains(optimized, "0x3f800000")) << optimized;

  translate(square());
  EXPECT_EQ(spinir_shader_run_passes(context, shader, "validate,optimize"), SPINIR_SUCCESS);
  EXPECT_EQ(print(context, shader), optimized);
  EXPECT_EQ(spinir_shader_run_passes(context, shader, "lower_explicit_io(buffers=64bit_bounded_global),optimize"),
            SPINIR_SUCCESS);
  EXPECT_TRUE(contains(print(context, shader), "@store_global"));
  EXPECT_EQ(spinir_shader_run_passes(context, shader, "nonsense"), SPINIR_ERROR_NOT_FOUND);
}

TEST_F(Api, LinksPrunesAndReflects) {
  options.stage = SPINIR_STAGE_VERTEX;
  translate(assemble(kTwoStages));
  spinir_shader* vertex = std::exchange(shader, nullptr);
  options.stage = SPINIR_STAGE_COMPUTE;
  translate(square());
  EXPECT_EQ(spinir_shader_link(context, shader, vertex), SPINIR_SUCCESS);
  spinir_shader_destroy(vertex);

  spinir_blob* json = nullptr;
  EXPECT_EQ(spinir_shader_reflect(context, shader, nullptr, SPINIR_STAGE_ANY, &json), SPINIR_ERROR_NOT_FOUND);
  EXPECT_EQ(spinir_shader_reflect(context, shader, "main", SPINIR_STAGE_COMPUTE, &json), SPINIR_SUCCESS);
  EXPECT_TRUE(contains(text_of(json), "storage_buffer"));
  EXPECT_EQ(spinir_shader_prune(context, shader, nullptr, SPINIR_STAGE_VERTEX), SPINIR_SUCCESS);
  EXPECT_EQ(spinir_shader_reflect(context, shader, nullptr, SPINIR_STAGE_ANY, &json), SPINIR_SUCCESS);
  EXPECT_FALSE(contains(text_of(json), "storage_buffer"));
}

TEST_F(Api, RecompilesWordsThroughPasses) {
  const Words words = square();
  spinir_blob* blob = nullptr;
  ASSERT_EQ(spinir_recompile(context, words.data(), words.size(), "lower_system_values", nullptr, &blob),
            SPINIR_SUCCESS);
  const auto* first = reinterpret_cast<const uint32_t*>(blob->data);
  const Words output(first, first + blob->size / sizeof(uint32_t));
  spinir_blob_destroy(blob);
  EXPECT_EQ(output[1], words[1]);
  EXPECT_TRUE(contains(nir(output), "global_invocation_id"));
  EXPECT_EQ(spinir_recompile(context, words.data(), words.size(), "lower_explicit_io", nullptr, &blob),
            SPINIR_ERROR_UNSUPPORTED);
  EXPECT_EQ(spinir_recompile(context, words.data(), 3, nullptr, nullptr, &blob), SPINIR_ERROR_INVALID);
  EXPECT_EQ(blob, nullptr);
}

TEST_F(Api, RecompilesAKernelToAShaderWithReflection) {
  const Words words = assemble(read_file(source_path("tests/cases/cl_irreducible_loop.spvasm")));
  spinir_blob* blob = nullptr;
  ASSERT_EQ(spinir_recompile(context, words.data(), words.size(), nullptr, nullptr, &blob), SPINIR_SUCCESS) << error();
  const std::string text = disassemble(words_of(blob));
  EXPECT_TRUE(contains(text, "OpEntryPoint GLCompute"));
  EXPECT_TRUE(contains(text, "ArgumentPointerPushConstant"));
}

TEST_F(Api, EmitsSpirvForATarget) {
  options.flags = SPINIR_TRANSLATE_OPEN_SPEC_CONSTANTS;
  translate(square());
  auto target = sized<spinir_emit_spirv_options>();
  const auto emit = [&] {
    spinir_blob* blob = nullptr;
    if (spinir_shader_emit_spirv(context, shader, &target, &blob) != SPINIR_SUCCESS) return error();
    const std::string text =
        disassemble({reinterpret_cast<const uint32_t*>(blob->data), blob->size / sizeof(uint32_t)});
    spinir_blob_destroy(blob);
    return text;
  };
  target.flags = SPINIR_EMIT_KEEP_OPEN;
  EXPECT_TRUE(contains(emit(), "OpSpecConstant"));
  const float scale = 2.5F;
  const spinir_specialization value = {0, sizeof(scale), &scale};
  target.specializations = &value;
  target.num_specializations = 1;
  EXPECT_TRUE(contains(emit(), "OpConstant %float 2.5"));

  ASSERT_EQ(translate(assemble(kTessellation)), SPINIR_SUCCESS);
  EXPECT_EQ(spinir_shader_can_emit_spirv(context, shader, &target), SPINIR_SUCCESS);
  target.capabilities = &kShader;
  target.num_capabilities = 1;
  EXPECT_EQ(spinir_shader_can_emit_spirv(context, shader, &target), SPINIR_ERROR_UNSUPPORTED);
  EXPECT_TRUE(contains(error(), "Tessellation")) << error();
}

TEST_F(Api, EmitsPtxWithItsLaunch) {
  options.flags = SPINIR_TRANSLATE_OPEN_SPEC_CONSTANTS;
  translate(square());
  const float scale = 2.5F;
  const spinir_specialization value = {0, sizeof(scale), &scale};
  auto target = sized<spinir_emit_ptx_options>();
  target.sm = 90;
  target.specializations = &value;
  target.num_specializations = 1;
  spinir_ptx* ptx = nullptr;
  ASSERT_EQ(spinir_shader_emit_ptx(context, shader, &target, &ptx), SPINIR_SUCCESS) << error();
  EXPECT_EQ(std::string_view(ptx->text).size(), ptx->text_size);
  for (const char* part : {".target sm_90", ".entry k_main(", " 1075838976;"}) EXPECT_TRUE(contains(ptx->text, part));
  EXPECT_STREQ(ptx->symbol, "k_main");
  EXPECT_EQ(std::to_array(ptx->workgroup_size), (std::array<uint32_t, 3>{4, 1, 1}));
  ASSERT_EQ(ptx->num_fields, 2U);
  EXPECT_EQ(ptx->fields[0].content, SPINIR_PTX_BUFFERS);
  EXPECT_EQ(ptx->fields[0].size, 16U);
  EXPECT_EQ(ptx->fields[1].content, SPINIR_PTX_BASE_GROUP);
  EXPECT_EQ(ptx->parameter_size, 32U);
  spinir_ptx_destroy(ptx);

  target.sm = 70;
  EXPECT_EQ(spinir_shader_emit_ptx(context, shader, &target, &ptx), SPINIR_ERROR_UNSUPPORTED);
  EXPECT_EQ(ptx, nullptr);
  ASSERT_EQ(translate(assemble(kTessellation)), SPINIR_SUCCESS);
  EXPECT_EQ(spinir_shader_can_emit_ptx(context, shader, nullptr), SPINIR_ERROR_UNSUPPORTED);
  EXPECT_TRUE(contains(error(), "stage")) << error();
}

TEST_F(Api, ListsAKernelsArgumentsForPtx) {
  constexpr std::string_view kText = R"(environment: opencl
    decl_var global uint counter = 7
    decl_function f (ptr.global<uint>, u16vec4, ptr.shared<uint>)
    entry_point kernel f
    impl f {
      ptr %counter = deref_var &counter
      32 %dimensions = @load_work_dim
      32 %old = @deref_atomic (%counter, %dimensions) (atomic_op=iadd)
    })";
  ASSERT_EQ(spinir_shader_parse(context, kText.data(), kText.size(), &shader), SPINIR_SUCCESS) << error();
  spinir_ptx* ptx = nullptr;
  ASSERT_EQ(spinir_shader_emit_ptx(context, shader, nullptr, &ptx), SPINIR_SUCCESS) << error();
  std::vector<std::array<uint32_t, 4>> fields;
  for (const spinir_ptx_field& field : std::span(ptx->fields, ptx->num_fields))
    fields.push_back({field.content, field.index, field.offset, field.size});
  EXPECT_EQ(fields, (std::vector<std::array<uint32_t, 4>>{{SPINIR_PTX_BUFFER_ARGUMENT, 0, 0, 8},
                                                          {SPINIR_PTX_VALUE_ARGUMENT, 1, 8, 8},
                                                          {SPINIR_PTX_LOCAL_ARGUMENT, 2, 16, 4},
                                                          {SPINIR_PTX_WORK_DIM, 0, 20, 4}}));
  ASSERT_EQ(ptx->num_globals, 1U);
  EXPECT_STREQ(ptx->globals[0].name, "counter");
  EXPECT_TRUE(contains(ptx->text, ptx->globals[0].symbol));
  spinir_ptx_destroy(ptx);
}

TEST_F(Api, InspectsAModule) {
  const Words words = assemble(kTwoStages, {.generator = kOldGlslang, .version = 0x00010200});
  spinir_module_info* info = nullptr;
  ASSERT_EQ(spinir_module_inspect(context, words.data(), words.size(), nullptr, &info), SPINIR_SUCCESS);
  EXPECT_EQ(info->version, 0x00010200U);
  EXPECT_EQ(info->generator_id, 8);
  EXPECT_EQ(info->generator_version, 2);
  EXPECT_TRUE(contains(info->generator_name, "Glslang"));
  ASSERT_EQ(info->num_entry_points, 2U);
  EXPECT_STREQ(info->entry_points[1].name, "main");
  EXPECT_EQ(info->entry_points[1].stage, SPINIR_STAGE_COMPUTE);
  EXPECT_EQ(Words(info->capabilities, info->capabilities + info->num_capabilities), Words{kShader});
  EXPECT_TRUE(std::any_of(info->workarounds, info->workarounds + info->num_workarounds,
                          [](const spinir_workaround& workaround) { return contains(workaround.name, "barrier"); }));
  spinir_module_info_destroy(info);
}

TEST_F(Api, ReflectsAndStripsAModuleFromClspv) {
  std::string text = kTwoStages;
  text.insert(text.find("OpMemoryModel"), R"(%set = OpExtInstImport "NonSemantic.ClspvReflection.5" )");
  text.insert(text.find("%void ="), R"(%name = OpString "main" )");
  const Words words = assemble(text + " %kernel = OpExtInst %void %set Kernel %main %name");
  spinir_blob* blob = nullptr;
  spinir_emit_spirv_options keeping{};
  keeping.size = sizeof(keeping);
  keeping.flags = SPINIR_EMIT_KEEP_OPEN;
  ASSERT_EQ(spinir_recompile(context, words.data(), words.size(), nullptr, &keeping, &blob), SPINIR_SUCCESS);
  for (const Words& module : {words, words_of(blob)}) {
    ASSERT_EQ(spinir_module_reflect_clspv(context, module.data(), module.size(), &blob), SPINIR_SUCCESS);
    EXPECT_TRUE(contains(blob->data, R"("name": "main")"));
    spinir_blob_destroy(blob);
  }
  ASSERT_EQ(spinir_module_strip_non_semantic(context, words.data(), words.size(), &blob), SPINIR_SUCCESS);
  const Words stripped = words_of(blob);
  EXPECT_EQ(stripped.size(), words.size() - 10 - 7);
  EXPECT_EQ(spinir_module_reflect_clspv(context, stripped.data(), stripped.size(), &blob), SPINIR_ERROR_NOT_FOUND);
}

TEST_F(Api, VerifiesForOpenGl) {
  Words words = square();
  const uint32_t value = 0;
  const std::array<spinir_specialization, 2> values = {{{0, 4, &value}, {1, 4, &value}}};
  std::array<bool, 2> defined{};
  const auto verify = [&] {
    return spinir_module_verify_gl(context, words.data(), words.size(), &options, defined.data());
  };
  options.entry_point = "main";
  options.stage = SPINIR_STAGE_COMPUTE;
  options.specializations = values.data();
  options.num_specializations = 1;
  EXPECT_EQ(verify(), SPINIR_SUCCESS);
  options.num_specializations = 2;
  EXPECT_EQ(verify(), SPINIR_ERROR_UNKNOWN_SPEC_ID);
  EXPECT_TRUE(defined[0] && !defined[1]);
  options.stage = SPINIR_STAGE_VERTEX;
  EXPECT_EQ(verify(), SPINIR_ERROR_NOT_FOUND);
  words[0] = 0;
  EXPECT_EQ(verify(), SPINIR_ERROR_INVALID);
}

TEST_F(Api, ThreadsWithTheirOwnContextsAgree) {
  const Words words = square();
  const std::string expected = nir(words);
  const auto work = [&] {
    spinir_context* own = nullptr;
    spinir_context_create(nullptr, &own);
    for (int i = 0; i < 100; ++i) {
      spinir_shader* translated = nullptr;
      spinir_translate(own, words.data(), words.size(), nullptr, &translated);
      EXPECT_EQ(print(own, translated), expected);
      EXPECT_EQ(print(own, shader), expected);
      spinir_shader_destroy(translated);
    }
    spinir_context_destroy(own);
  };
  const std::jthread other(work);
  work();
}

/// Allocation callbacks that fail one allocation, and track the rest.
struct Allocator {
  spinir_context_options options() {
    auto result = sized<spinir_context_options>();
    result.user = this;
    result.allocate = [](void* user, size_t bytes, size_t alignment) -> void* {
      auto& self = *static_cast<Allocator*>(user);
      if (self.calls++ == self.failing_call) return nullptr;
      return *self.live.insert(std::aligned_alloc(alignment, (bytes + alignment - 1) / alignment * alignment)).first;
    };
    result.deallocate = [](void* user, void* block) {
      EXPECT_EQ(static_cast<Allocator*>(user)->live.erase(block), 1U);
      std::free(block);
    };
    return result;
  }

  size_t failing_call = SIZE_MAX;
  size_t calls = 0;
  std::set<void*> live{};
};

/// Every function that allocates, until one fails.
spinir_result use_everything(const spinir_context_options& callbacks, const Words& words) {
  spinir_context* context = nullptr;
  spinir_module_info* info = nullptr;
  spinir_shader *shader = nullptr, *parsed = nullptr, *loaded = nullptr, *copy = nullptr;
  spinir_blob *text = nullptr, *bytes = nullptr, *json = nullptr, *dot = nullptr, *spirv = nullptr;
  spinir_ptx* ptx = nullptr;
  spinir_result result = spinir_context_create(&callbacks, &context);
  if (!result) result = spinir_module_inspect(context, words.data(), words.size(), nullptr, &info);
  if (!result) result = spinir_module_verify_gl(context, words.data(), words.size(), nullptr, nullptr);
  if (!result) result = spinir_translate(context, words.data(), words.size(), nullptr, &shader);
  if (!result) result = spinir_shader_validate(context, shader);
  if (!result) result = spinir_shader_print(context, shader, &text);
  if (!result) result = spinir_shader_parse(context, text->data, text->size, &parsed);
  if (!result) result = spinir_shader_serialize(context, shader, &bytes);
  if (!result) result = spinir_shader_deserialize(context, bytes->data, bytes->size, &loaded);
  if (!result) result = spinir_shader_clone(context, shader, &copy);
  if (!result) result = spinir_shader_specialize(context, copy, nullptr, 0, false);
  if (!result) result = spinir_shader_optimize(context, copy, nullptr);
  if (!result) result = spinir_shader_run_passes(context, copy, "lower_control_flow,convert_from_ssa");
  if (!result) result = spinir_shader_reflect(context, shader, nullptr, SPINIR_STAGE_ANY, &json);
  if (!result) result = spinir_shader_print_dot(context, shader, &dot);
  if (!result) result = spinir_shader_emit_spirv(context, shader, nullptr, &spirv);
  if (!result) result = spinir_shader_emit_ptx(context, shader, nullptr, &ptx);

  // The context goes first, since what it made may outlive it.
  spinir_context_destroy(context);
  spinir_module_info_destroy(info);
  spinir_ptx_destroy(ptx);
  for (spinir_shader* each : {shader, parsed, loaded, copy}) spinir_shader_destroy(each);
  for (spinir_blob* each : {text, bytes, json, dot, spirv}) spinir_blob_destroy(each);
  return result;
}

using Allocation = testing::TestWithParam<std::string>;

TEST_P(Allocation, EachFailureIsAnErrorAndLeaksNothing) {
  const Words words = assemble(read_file(source_path(GetParam())), {.version = 0x00010300});
  Allocator plenty;
  ASSERT_EQ(use_everything(plenty.options(), words), SPINIR_SUCCESS);
  EXPECT_TRUE(plenty.live.empty());
  ASSERT_GT(plenty.calls, 10U);
  for (size_t call = 0; call < plenty.calls; ++call) {
    Allocator failing{.failing_call = call};
    EXPECT_EQ(use_everything(failing.options(), words), SPINIR_ERROR_OUT_OF_MEMORY) << "allocation " << call;
    EXPECT_TRUE(failing.live.empty()) << "allocation " << call;
  }
}

INSTANTIATE_TEST_SUITE_P(Modules, Allocation,
                         testing::Values("examples/square.spvasm", "tests/cases/cl_irreducible_loop.spvasm",
                                         "tests/cases/vk_row_major_matrix.spvasm",
                                         "tests/cases/vk_switch_fallthrough_continue.spvasm"),
                         kNameAfterFile);

}  // namespace
}  // namespace spinir::test
