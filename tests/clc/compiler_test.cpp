// The OpenCL driver's compiler, with clang and the linker, on the interpreter.
//
// Each file in programs/ has a kernel `test(global int* out)` and these comments:
//   // options: OPTIONS
//   // items: N         the size of its one work-group; 1 by default
//   // out: INTEGERS    what the buffer, zeroed before, must hold; as many lines as needed

#include "drivers/opencl/compiler/compiler.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <csignal>
#include <cstring>
#include <filesystem>
#include <sstream>

#include "pipe/loader.h"
#include "support/assemble.h"
#include "support/files.h"

namespace spinir::clc {
namespace {

using Values = std::vector<int32_t>;

template <class Action>
std::string error_of(Action action) {
  try {
    action();
  } catch (const Error& error) {
    return log_line(error);
  }
  return "no error";
}

#define EXPECT_HAS(text, part) EXPECT_PRED_FORMAT2(testing::IsSubstring, part, text)

class Compiler : public testing::Test {
 protected:
  Compiler() {
    std::filesystem::create_directories(directory);
    setenv("SPINIR_CACHE_DIR", (directory + "/cache").c_str(), 1);
  }
  ~Compiler() override {
    std::filesystem::remove_all(directory);
    for (const char* variable : {"SPINIR_CLANG", "SPINIR_LLVM_SPIRV"}) unsetenv(variable);
  }

  Binary compile(std::string_view source, std::string_view options = "", const std::vector<Header>& headers = {}) {
    return compile_source(language, source, headers, Options::parse(options, Step::compile), log);
  }

  // By way of its bytes, as an application would store it.
  static Binary linked(const std::vector<Binary>& objects, std::string_view options = "") {
    std::vector<const Binary*> inputs;
    for (const Binary& object : objects) inputs.push_back(&object);
    return Binary::read(link(inputs, Options::parse(options, Step::link)).bytes());
  }

  Description describe(const std::vector<Binary>& objects) const {
    return translate(language, linked(objects)).description;
  }

  Values run(const std::vector<Binary>& objects, size_t count = 1, uint32_t items = 1, bool optimize = false) const {
    Translation translation = translate(language, linked(objects));
    const auto& kernels = translation.description.kernels;
    const auto out = device->create_buffer(count * sizeof(int32_t), pipe::Placement::host);
    std::memset(out->mapped, 0, out->size);
    const auto queue = device->create_queue();
    queue->submit(
        {.commands = {pipe::Launch{
             .shader = device->create_shader(std::move(translation.shader), {.optimize = optimize}),
             .entry = static_cast<uint32_t>(std::ranges::find(kernels, "test", &Kernel::name) - kernels.begin()),
             .grid = Grid::of_groups({1, 1, 1}, {items, 1, 1}),
             .arguments = {pipe::BufferRange::whole(out)}}}});
    queue->finish();
    Values values(count);
    std::memcpy(values.data(), out->mapped, out->size);
    return values;
  }

  static std::string storing(std::string_view value, std::string_view before = "") {
    return concat(before, "\nkernel void test(global int* out) { *out = ", value, "; }\n");
  }

  std::unique_ptr<pipe::Device> device = pipe::open_device("interp");
  Language language{device->info()};
  std::string directory = concat(testing::TempDir(), "spinir clc ", getpid());
  std::string log;
};

TEST_F(Compiler, OptionsAreWordsAndNothingMore) {
  const Options options = Options::parse("-D A=\"1 + $(x)\"\t-DB=\\\"q\\\" -I @dir\r\n-cl-std=CL3.0 -w", Step::build);
  EXPECT_EQ(options.front_end, (std::vector<std::string>{"-DA=1 + $(x)", "-DB=\"q\"", "-I@dir", "-w"}));
  EXPECT_EQ(options.c_version, 300U);
  for (const char* text :
       {"-o x", "-load x.so", "@file", "-D", "-D -w", "-I", "-cl-std=CL9.9", "-create-library", "-DA=\""})
    EXPECT_THROW(Options::parse(text, Step::compile), Error) << text;
  for (const char* text : {"-DA", "-w", "-enable-link-options"}) EXPECT_THROW(Options::parse(text, Step::link), Error);
  EXPECT_TRUE(Options::parse("-enable-link-options -create-library", Step::link).create_library);
}

TEST_F(Compiler, TheLogHasErrorsAndWarnings) {
  EXPECT_THROW(compile(storing("missing")), Error);
  EXPECT_HAS(log, "program.cl:2:44: error: use of undeclared identifier 'missing'");
  // The second comes from the cache.
  for (int i = 0; i < 2; ++i) {
    log.clear();
    compile("#warning careful\n");
    EXPECT_HAS(log, "program.cl:1:2: warning: careful");
  }
  EXPECT_THROW(compile("#warning careful\n", "-Werror"), Error);
}

TEST_F(Compiler, SourceMayBeSavedOnWindows) {
  EXPECT_EQ(run({compile("\xef\xbb\xbf#define A \\\r\n 5\r\n" + storing("A"))}), Values{5});
}

TEST_F(Compiler, AMissingToolIsNamed) {
  setenv("SPINIR_LLVM_SPIRV", (directory + "/absent").c_str(), 1);
  EXPECT_HAS(error_of([&] { compile(storing("1")); }), "package llvm-spirv-15");
  setenv("SPINIR_CLANG", (directory + "/absent").c_str(), 1);
  EXPECT_HAS(error_of([&] { compile(storing("1")); }), "package clang-15");
}

TEST_F(Compiler, TheCacheNeedsNoTools) {
  const Binary first = compile(storing("N"), "-DN=1");
  const std::string path = getenv("PATH");
  setenv("PATH", directory.c_str(), 1);
  EXPECT_HAS(error_of([&] { EXPECT_EQ(compile(storing("N"), "-DN=1").words, first.words); }), "no error");
  EXPECT_THROW(compile(storing("N"), "-DN=2"), Error);
  setenv("PATH", path.c_str(), 1);
}

TEST_F(Compiler, TheCacheNoticesIncludedFiles) {
  for (const int value : {1, 2}) {
    test::write_file(directory + "/n.h", concat("#define N ", value));
    for (const char* line : {"#include <n.h>", "#/**/import <n.h>"})
      EXPECT_EQ(run({compile(storing("N", line), concat("-I \"", directory, "\""))}), Values{value});
  }
}

TEST_F(Compiler, EmbeddedHeadersComeFirst) {
  test::write_file(directory + "/b.h", "#define B 100");
  const std::vector<Header> headers{{"x/a.h", "#include \"c.h\"\n#include <b.h>"},
                                    {"b.h", "#define B 20"},
                                    {"b.h", "#error"},
                                    {"x/c.h", "#define C 3"}};
  EXPECT_EQ(run({compile(storing("B + C", "#include \"x/a.h\""), concat("-I \"", directory, "\""), headers)}),
            Values{23});
}

TEST_F(Compiler, TheApplicationMayIgnoreItsChildren) {
  std::signal(SIGCHLD, SIG_IGN);
  EXPECT_EQ(run({compile(storing("4"))}), Values{4});
  EXPECT_THROW(compile(storing("missing")), Error);
  std::signal(SIGCHLD, SIG_DFL);
}

TEST_F(Compiler, MacrosFollowTheDevice) {
  const std::string source = storing("1",
                                     "#if defined cl_khr_fp64 || defined __IMAGE_SUPPORT__ || "
                                     "defined cl_khr_subgroup_ballot || defined __opencl_c_read_write_images\n"
                                     "#error claimed\n#endif");
  EXPECT_THROW(compile(source, "-cl-std=CL3.0"), Error);
  const Binary doubles = compile(storing("sqrt((double)*out)"));
  language = Language(pipe::DeviceInfo{});
  compile(source, "-cl-std=CL3.0");
  EXPECT_HAS(error_of([&] { describe({doubles}); }), "Float64");
}

TEST_F(Compiler, ObjectsAndLibrariesLink) {
  const std::string twice = "inline int twice(int x) { return __builtin_rotateleft32(x, 1); }\n";
  const Binary user = compile(storing("f(twice(base))", twice + "int f(int); extern constant int base;"));
  const Binary library = linked(
      {compile(twice + "int f(int x) { return twice(x) + get_global_id(0); }"), compile("constant int base = 5;")},
      "-create-library");
  EXPECT_EQ(Binary::read(user.bytes()).type, BinaryType::compiled_object);
  EXPECT_EQ(library.type, BinaryType::library);
  EXPECT_EQ(linked({user, library}).type, BinaryType::executable);
  EXPECT_EQ(run({user, library}), Values{20});
  EXPECT_HAS(error_of([&] { describe({user}); }), "nothing defines the function f");
  EXPECT_HAS(error_of([&] { describe({user, library, compile("int f(int x) { return x; }")}); }),
             "f is defined more than once");
  EXPECT_HAS(error_of([&] { describe({user, compile("float f(void) { return 0; }")}); }), "linking failed");
}

TEST_F(Compiler, TheBinaryDescribesItsKernels) {
  const Description description = describe(
      {compile("typedef struct { char c; float4 v; } Pair;\n#define T uint4\n"
               "__attribute__((vec_type_hint(T), reqd_work_group_size(4, 2, 1))) kernel void a(global const float2* "
               "restrict entry, volatile local uint* l, Pair pair, write_only image2d_array_t image, short3 s) {}",
               "-cl-kernel-arg-info -cl-opt-disable"),
       compile("global long total[3]; kernel void b(int x) { total[x] = 1; }", "-cl-std=CL3.0")});
  ASSERT_EQ(description.kernels.size(), 2U);
  EXPECT_EQ(description.global_variable_size, 24U);
  EXPECT_FALSE(description.optimize);
  const Kernel& a = description.kernels[0];
  EXPECT_EQ(a.attributes, "vec_type_hint(uint4) reqd_work_group_size(4,2,1)");
  EXPECT_EQ(a.required_size, (std::array<uint32_t, 3>{4, 2, 1}));
  EXPECT_TRUE(a.uniform_work_groups && a.has_argument_info);
  std::string arguments;
  for (const Argument& argument : a.arguments) {
    arguments +=
        concat(argument.kind, argument.is_const ? " const" : "", argument.is_volatile ? " volatile " : " ",
               argument.type_name, argument.is_restrict ? " restrict " : " ", argument.name, " ", argument.size, "; ");
  }
  EXPECT_EQ(arguments,
            "global const float2* restrict entry 0; local volatile uint* l 0; value Pair pair 32; "
            "image image2d_array_t image 0; value short3 s 8; ");
  EXPECT_TRUE(a.arguments[3].is_arrayed && a.arguments[3].access == Argument::Access::write_only);
  EXPECT_FALSE(description.kernels[1].uniform_work_groups || description.kernels[1].has_argument_info);
}

TEST_F(Compiler, PrecisionIsTheStrictestOfTheParts) {
  const Binary plain = compile("");
  const Binary fast = compile("", "-cl-fast-relaxed-math");
  EXPECT_EQ(describe({fast, fast}).precision, Precision::relaxed);
  EXPECT_EQ(describe({fast, plain}).precision, Precision::environment);
  EXPECT_EQ(describe({fast, compile("", "-cl-fp32-correctly-rounded-divide-sqrt")}).precision, Precision::strict);
  EXPECT_EQ(describe({linked({plain}, "-cl-fast-relaxed-math")}).precision, Precision::relaxed);
}

TEST_F(Compiler, SpecialisationConstantsAreStored) {
  std::vector<uint32_t> words = test::assemble(R"(
    OpCapability Addresses
    OpCapability Kernel
    OpCapability Int64
    OpMemoryModel Physical64 OpenCL
    OpEntryPoint Kernel %test "test"
    OpDecorate %flag SpecId 1
    OpDecorate %wide SpecId 7
    %void = OpTypeVoid
    %bool = OpTypeBool
    %long = OpTypeInt 64 0
    %pointer = OpTypePointer CrossWorkgroup %long
    %signature = OpTypeFunction %void %pointer
    %flag = OpSpecConstantFalse %bool
    %wide = OpSpecConstant %long 3
    %nine = OpConstant %long 9
    %test = OpFunction %void None %signature
    %out = OpFunctionParameter %pointer
    %start = OpLabel
    %value = OpSelect %long %flag %wide %nine
    OpStore %out %value
    OpReturn
    OpFunctionEnd)");
  for (uint32_t& word : words) word = __builtin_bswap32(word);
  const std::span<const std::byte> bytes = std::as_bytes(std::span(words));
  const Binary il = Binary::read(bytes);
  EXPECT_EQ(spec_constant_sizes(il), (std::map<uint32_t, size_t>{{1, 1}, {7, 8}}));
  EXPECT_EQ(run({compile_il(il, {}, {})}, 2), (Values{9, 0}));
  EXPECT_EQ(run({compile_il(il, {{1, 1}, {7, 0x500000004}}, {})}, 2), (Values{4, 5}));
  for (const size_t size : {0, 7, 20, 24}) EXPECT_THROW(Binary::read(bytes.first(size)), Error);
}

TEST_F(Compiler, FaultsHaveTheirLine) {
  EXPECT_HAS(error_of([&] { run({compile(storing("out[1]", "\n"))}); }), "program.cl:3:");
  const std::vector<Binary> objects{compile(storing("f(out)", "int f(global int*);")),
                                    compile("#line 70 \"other.cl\"\nint f(global int* p) { return p[1]; }")};
  EXPECT_HAS(error_of([&] { run(objects); }), "other.cl:70:31:");
}

class Programs : public Compiler, public testing::WithParamInterface<std::string> {};

TEST_P(Programs, GiveTheirOutput) {
  const std::string source = test::read_file(GetParam());
  std::string options;
  uint32_t items = 1;
  Values expected;
  std::istringstream lines(source);
  for (std::string line; std::getline(lines, line);) {
    std::istringstream words(line);
    std::string mark;
    std::string key;
    if (!(words >> mark >> key) || mark != "//") continue;
    if (key == "options:") std::getline(words, options);
    if (key == "items:") words >> items;
    for (std::string value; key == "out:" && words >> value;)
      expected.push_back(static_cast<int32_t>(std::stoll(value, nullptr, 0)));
  }
  ASSERT_FALSE(expected.empty());
  Binary object;
  ASSERT_NO_THROW(object = compile(source, options)) << log;
  for (const bool optimize : {false, true}) EXPECT_EQ(run({object}, expected.size(), items, optimize), expected);
}

INSTANTIATE_TEST_SUITE_P(, Programs,
                         testing::ValuesIn(test::list_files(test::source_path("tests/clc/programs"), ".cl")),
                         test::kNameAfterFile);

}  // namespace
}  // namespace spinir::clc
