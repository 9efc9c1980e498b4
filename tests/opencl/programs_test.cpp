#include <array>
#include <spirv-tools/libspirv.hpp>

#include "session.h"

namespace spinir::test {
namespace {

class Programs : public Session {
 protected:
  std::vector<unsigned char> binary_of(cl_program program) const {
    std::vector<size_t> sizes(devices.size());
    ok(clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizes.size() * sizeof(size_t), sizes.data(), nullptr));
    std::vector<unsigned char> bytes(sizes[0]);
    std::vector<unsigned char*> places(devices.size());
    places[0] = bytes.data();
    ok(clGetProgramInfo(program, CL_PROGRAM_BINARIES, places.size() * sizeof(void*), static_cast<void*>(places.data()),
                        nullptr));
    return bytes;
  }

  /// Runs a kernel whose only argument is the result.
  Ints result_of(cl_kernel kernel, size_t size) {
    cl_mem out = make_buffer(Ints(size));
    set_arguments(kernel, out);
    ok(launch(queue, kernel, size));
    return read(queue, out);
  }
};

TEST_F(Programs, ABinaryIsSpirvAndLoadsAsEither) {
  cl_kernel original = make_kernel("kernel void test(global int* out) { out[get_global_id(0)] = N; }", "-DN=9");
  const std::vector<unsigned char> bytes = binary_of(query<cl_program>(clGetKernelInfo, original, CL_KERNEL_PROGRAM));
  const unsigned char* start = bytes.data();
  const size_t size = bytes.size();
  for (cl_program program : {make(clCreateProgramWithBinary, context, 1, &device, &size, &start, nullptr),
                             make(clCreateProgramWithIL, context, start, size)}) {
    ok(clBuildProgram(keep(program, clReleaseProgram), 1, &device, "", nullptr, nullptr));
    EXPECT_EQ(result_of(kernel_of(program), 2), (Ints{9, 9}));
  }
  const size_t cut = size - 2;
  EXPECT_EQ(status_of(clCreateProgramWithBinary, context, 1, &device, &cut, &start, nullptr), CL_INVALID_BINARY);
}

TEST_F(Programs, CompileAndLinkApart) {
  cl_program header = make_program("int twice(int);");
  const char* name = "twice.h";
  const std::array parts = {
      make_program("#include \"twice.h\"\nkernel void test(global int* out) { *out = twice(21); }"),
      make_program("int twice(int x) { return 2 * x; }")};
  for (cl_program part : parts) ok(clCompileProgram(part, 0, nullptr, "", 1, &header, &name, nullptr, nullptr));
  cl_program whole = make(clLinkProgram, context, 0, nullptr, "", 2, parts.data(), nullptr, nullptr);
  EXPECT_EQ(result_of(kernel_of(keep(whole, clReleaseProgram)), 1), Ints{42});

  cl_int status = CL_SUCCESS;
  cl_program half = clLinkProgram(context, 0, nullptr, "", 1, parts.data(), nullptr, nullptr, &status);
  EXPECT_EQ(status, CL_LINK_PROGRAM_FAILURE);
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "twice", log_of(keep(half, clReleaseProgram)));
}

TEST_F(Programs, AFailedBuildExplainsItself) {
  cl_program program = make_program("kernel void test() {\n  nonsense;\n}");
  EXPECT_EQ(clBuildProgram(program, 0, nullptr, "-no-such-option", nullptr, nullptr), CL_INVALID_BUILD_OPTIONS);
  EXPECT_EQ(clBuildProgram(program, 0, nullptr, "", nullptr, nullptr), CL_BUILD_PROGRAM_FAILURE);
  EXPECT_PRED_FORMAT2(testing::IsSubstring, ":2:3: error", log_of(program));
  EXPECT_EQ(status_of(clCreateKernel, program, "test"), CL_INVALID_PROGRAM_EXECUTABLE);
}

TEST_F(Programs, GroupsAreNonUniformWhereTheLanguageAllows) {
  const char* source = R"(kernel void test(global int* out) {
    out[get_global_id(0) - get_global_offset(0)] = get_global_id(0) * 10 + get_local_size(0);
  })";
  const size_t offset = 2;
  const size_t size = 5;
  const size_t local = 3;
  cl_mem out = make_buffer(Ints(size));
  const auto run = [&](const char* options) {
    cl_kernel kernel = make_kernel(source, options);
    EXPECT_EQ(launch(queue, kernel, 1), CL_INVALID_KERNEL_ARGS);
    set_arguments(kernel, out);
    return clEnqueueNDRangeKernel(queue, kernel, 1, &offset, &size, &local, 0, nullptr, nullptr);
  };
  EXPECT_EQ(run(""), CL_INVALID_WORK_GROUP_SIZE);
  ok(run("-cl-std=CL3.0"));
  EXPECT_EQ(read(queue, out), (Ints{23, 33, 43, 52, 62}));
}

TEST_F(Programs, TheChosenGroupsDivideTheRange) {
  cl_kernel kernel = make_kernel("kernel void test(global int* out) { out[get_global_id(0)] = get_local_size(0); }");
  for (const auto& [size, local] : {std::pair(7, 7), {257, 1}, {750, 250}, {896, 224}, {1024, 256}})
    EXPECT_EQ(result_of(kernel, size), Ints(size, local));
}

TEST_F(Programs, RequiredGroupsMustFitTheDevice) {
  const std::string before = R"(OpCapability Addresses  OpCapability Kernel  OpCapability SubgroupDispatch
    OpMemoryModel Physical64 OpenCL  OpEntryPoint Kernel %test "test"  OpExecutionMode %test )";
  const char* after = R"( %void = OpTypeVoid  %type = OpTypeFunction %void
    %test = OpFunction %void None %type  %start = OpLabel  OpReturn  OpFunctionEnd)";
  // Each count of invocations is 0 once it has overflowed.
  for (const char* mode : {"LocalSize 4194304 2097152 2097152", "SubgroupsPerWorkgroup 2147483648"}) {
    std::vector<uint32_t> il;
    ASSERT_TRUE(spvtools::SpirvTools(SPV_ENV_UNIVERSAL_1_2).Assemble(before + mode + after, &il));
    cl_program program = make(clCreateProgramWithIL, context, il.data(), il.size() * sizeof(uint32_t));
    const cl_int built =
        clBuildProgram(keep(program, clReleaseProgram), 1, &device, "-cl-uniform-work-group-size", nullptr, nullptr);
    // A GPU's code is made for its fixed size, so there the build fails already.
    if (built == CL_BUILD_PROGRAM_FAILURE && std::string_view(mode).starts_with("LocalSize")) continue;
    ok(built);
    EXPECT_EQ(launch(queue, kernel_of(program), 1), CL_INVALID_WORK_ITEM_SIZE) << mode;
  }
}

TEST_F(Programs, ArgumentsAreCheckedAndCopiedAtEnqueue) {
  cl_kernel kernel = make_kernel(kAdd);
  const cl_long wide = 0;
  EXPECT_EQ(clSetKernelArg(kernel, 1, sizeof wide, &wide), CL_INVALID_ARG_SIZE);
  EXPECT_EQ(clSetKernelArg(kernel, 1, sizeof(cl_int), nullptr), CL_INVALID_ARG_VALUE);
  EXPECT_EQ(clSetKernelArg(kernel, 2, sizeof wide, &wide), CL_INVALID_ARG_INDEX);
  cl_mem data = make_buffer({0});
  cl_event gate = make_gate();
  set_arguments(kernel, data, 1);
  cl_kernel clone = keep(make(clCloneKernel, kernel), clReleaseKernel);
  ok(launch(queue, kernel, 1, {gate}));
  set_arguments(kernel, data, 100);
  ok(launch(queue, clone, 1));
  ok(clSetUserEventStatus(gate, CL_COMPLETE));
  EXPECT_EQ(read(queue, data), Ints{2});
}

TEST_F(Programs, PrintfReachesStandardOutput) {
  cl_kernel kernel = make_kernel(R"(kernel void test() { printf("%d %v2hlf\n", 7, (float2)(0.5f, 2)); })");
  testing::internal::CaptureStdout();
  ok(launch(queue, kernel, 1));
  ok(clFinish(queue));
  EXPECT_EQ(testing::internal::GetCapturedStdout(), "7 0.500000,2.000000\n");
}

TEST_F(Programs, AFaultFailsItsEventAndNamesItsLine) {
  if (query_text(clGetDeviceInfo, device, CL_DEVICE_NAME) != "spinir interpreter") GTEST_SKIP() << "it does not check";
  cl_kernel faulty = make_kernel("kernel void test(global int* out) {\n\n  out[get_global_id(0)] = 1;\n}");
  set_arguments(faulty, make_buffer({0}));
  cl_kernel add = make_kernel(kAdd);
  cl_mem data = make_buffer({0});
  set_arguments(add, data, 1);
  cl_event fault = start(queue, faulty, 2);
  cl_event dependent = start(queue, add, 1, {fault});
  EXPECT_EQ(clWaitForEvents(1, &dependent), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
  EXPECT_EQ(status_of(fault), CL_OUT_OF_RESOURCES);
  EXPECT_PRED_FORMAT2(testing::IsSubstring, ":3:", messages);
  EXPECT_EQ(read(queue, data), Ints{0});

  ok(launch(queue, faulty, 2));
  EXPECT_EQ(clFinish(queue), CL_OUT_OF_RESOURCES);
  EXPECT_EQ(clFinish(queue), CL_SUCCESS);
}

}  // namespace
}  // namespace spinir::test
