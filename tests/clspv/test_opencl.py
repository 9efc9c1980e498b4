"""Modules from clspv in the OpenCL driver, on the device of SPINIR_DEVICE."""

import ctypes
import os
import shutil
import struct
import unittest
from ctypes import byref, c_int, c_size_t, c_uint64, c_void_p

import duties
from modules import Module
from process import ProcessTest
from test_reflection import corpus, from_disassembly

cl = ctypes.CDLL(os.environ["OPENCL_LOADER"])
INVALID_ARG_SIZE, INVALID_WORK_GROUP_SIZE, INVALID_VALUE = -51, -54, -30
PROGRAM_BINARY_SIZES, PROGRAM_BINARIES, PROGRAM_KERNEL_NAMES = 0x1165, 0x1166, 0x1168
KERNEL_NUM_ARGS, COMPILE_WORK_GROUP_SIZE, LOCAL_MEM_SIZE = 0x1191, 0x11B1, 0x11B2
ARG_ADDRESS, ARG_TYPE_NAME, ARG_TYPE_QUALIFIER, ARG_NAME = 0x1196, 0x1198, 0x1199, 0x119A


def sizes(*values):
    return (c_size_t * len(values))(*values)


@unittest.skipUnless(shutil.which("spirv-as"), "needs SPIRV-Tools")
class DriverTest(ProcessTest):
    def setUp(self):
        super().setUp()
        platform, self.device = c_void_p(), c_void_p()
        self.call("GetPlatformIDs", 1, byref(platform), None)
        if cl.clGetDeviceIDs(platform, c_uint64(0xFFFFFFFF), 1, byref(self.device), None) != 0:
            self.skipTest("needs the device")
        self.context = self.create("CreateContext", None, 1, byref(self.device), None, None)
        self.queue = self.create("CreateCommandQueue", self.context, self.device, c_uint64(0))
        self.out = self.create("CreateBuffer", self.context, c_uint64(1), c_size_t(32), None)

    def call(self, name, *arguments, result=0):
        self.assertEqual(getattr(cl, f"cl{name}")(*arguments), result, name)

    def create(self, name, *arguments, result=0):
        function, error = getattr(cl, f"cl{name}"), c_int()
        function.restype = c_void_p
        handle = c_void_p(function(*arguments, byref(error)))
        self.assertEqual(error.value, result, name)
        return handle

    def query(self, name, *arguments):
        answer, size = ctypes.create_string_buffer(1 << 12), c_size_t()
        self.call(f"Get{name}Info", *arguments, c_size_t(len(answer)), answer, byref(size))
        return answer.raw[: size.value]

    def words_of(self, module):
        self.execute("spirv-as", "--target-env", "spv1.5", self.write("test.spvasm", module.text()), "-o", "test.spv")
        return (self.dir / "test.spv").read_bytes()

    def from_il(self, data, result=0):
        return self.create("CreateProgramWithIL", self.context, data, c_size_t(len(data)), result=result)

    def from_binary(self, data):
        pointer = byref(ctypes.c_char_p(data))
        return self.create(
            "CreateProgramWithBinary", self.context, 1, byref(self.device), sizes(len(data)), pointer, None
        )

    def built(self, program):
        self.call("BuildProgram", program, 0, None, None, None, None)
        return program

    def kernel(self, program, name="test"):
        kernel = self.create("CreateKernel", program, name.encode())
        self.call("SetKernelArg", kernel, 0, c_size_t(8), byref(self.out))
        return kernel

    def enqueue(self, kernel, size, local, result=0):
        arguments = self.queue, kernel, 1, None, sizes(size), local and sizes(local), 0, None, None
        self.call("EnqueueNDRangeKernel", *arguments, result=result)

    def results(self, kernel, count, size=1, local=None):
        self.enqueue(kernel, size, local)
        words = (ctypes.c_uint32 * count)()
        self.call("EnqueueReadBuffer", self.queue, self.out, 1, c_size_t(0), c_size_t(4 * count), words, 0, None, None)
        return list(words)


class Programs(DriverTest):
    def test_as_il_and_as_a_binary_that_keeps_its_reflection(self):
        module = Module(3).argument("ArgumentPodPushConstant", 2, 0, 12).copy("%push", 3)
        program = self.built(self.from_il(self.words_of(module)))
        (size,) = struct.unpack("N", self.query("Program", program, PROGRAM_BINARY_SIZES))
        binary = ctypes.create_string_buffer(size)
        self.call("GetProgramInfo", program, PROGRAM_BINARIES, c_size_t(8), byref(ctypes.cast(binary, c_void_p)), None)
        self.assertIn(b"NonSemantic.ClspvReflection", binary.raw)
        for one in (
            program,
            self.built(self.from_binary(binary.raw)),
            self.built(self.from_binary(self.words_of(module))),
        ):
            kernel = self.kernel(one)
            self.call("SetKernelArg", kernel, 1, c_size_t(5), b"unused")
            self.call("SetKernelArg", kernel, 2, c_size_t(8), bytes(8), result=INVALID_ARG_SIZE)
            self.call("SetKernelArg", kernel, 2, c_size_t(16), struct.pack("4I", 7, 8, 9, 0))
            self.assertEqual(self.results(kernel, 3), [7, 8, 9])

    def test_queries(self):
        module = Module(2).argument("PropertyRequiredWorkgroupSize", 2, 1, 1).argument("ArgumentWorkgroup", 1, 3, 4)
        module.reflect("WorkgroupVariableSize", module.shared(6), 40).output("%spec3")
        program = self.built(self.from_il(self.words_of(module)))
        kernel = self.kernel(program)
        self.assertEqual(self.query("Program", program, PROGRAM_KERNEL_NAMES), b"test\0")
        self.assertEqual(self.query("Kernel", kernel, KERNEL_NUM_ARGS), struct.pack("I", 2))
        answers = [
            self.query("KernelArg", kernel, 0, name)
            for name in (ARG_NAME, ARG_TYPE_NAME, ARG_ADDRESS, ARG_TYPE_QUALIFIER)
        ]
        self.assertEqual(answers, [b"out\0", b"uint*\0", struct.pack("I", 0x119B), struct.pack("Q", 2)])
        self.assertEqual(
            self.query("KernelWorkGroup", kernel, self.device, COMPILE_WORK_GROUP_SIZE), bytes(sizes(2, 1, 1))
        )
        for size in 12, 400:
            self.call("SetKernelArg", kernel, 1, c_size_t(size), None)
            self.assertEqual(
                self.query("KernelWorkGroup", kernel, self.device, LOCAL_MEM_SIZE), struct.pack("Q", 40 + size)
            )
            self.assertEqual(self.results(kernel, 1, size=2), [size // 4])
        self.enqueue(kernel, 4, 4, result=INVALID_WORK_GROUP_SIZE)

    def test_program_scope_variables_outlive_a_launch_and_its_specialisation(self):
        module = Module().reflect("ProgramScopeVariablesStorageBuffer", 1, 0, duties.DATA)
        variables = module.bound("Storage", 1, 0)
        mine = module.builtin("%global", 0)
        total = module.add(module.word(variables, mine), "%spec0")
        module.store(variables, mine, total)
        module.store(module.out, mine, total)
        kernel = self.kernel(self.built(self.from_il(self.words_of(module))))
        self.assertEqual(self.results(kernel, 2, size=2, local=2), [3, 4])
        self.assertEqual(self.results(kernel, 2, size=2, local=1), [4, 5])
        self.enqueue(kernel, 3, 2, result=INVALID_WORK_GROUP_SIZE)

    def test_linking(self):
        parts = [self.from_il(self.words_of(Module(name=name).output(value))) for name, value in (("a", 5), ("b", 6))]
        for part in parts:
            self.call("CompileProgram", part, 0, None, None, 0, None, None, None, None)
        linked = self.create("LinkProgram", self.context, 0, None, None, 2, (c_void_p * 2)(*parts), None, None)
        self.assertEqual([self.results(self.kernel(linked, name), 1) for name in "ab"], [[5], [6]])

    def test_damaged_reflection_is_refused(self):
        self.from_il(self.words_of(Module().argument("ArgumentUniform", 7, 0, 1)), result=INVALID_VALUE)

    @unittest.skipUnless(corpus(), "needs SPINIR_CORPUS")
    def test_the_corpus_builds(self):
        for path in corpus():
            with self.subTest(path.name):
                program = self.built(self.from_il(path.read_bytes()))
                for kind, name, *operands in from_disassembly(self.execute("spirv-dis", path)[0]):
                    if kind != "Kernel" and not kind.startswith("Argument"):
                        continue
                    kernel = self.create("CreateKernel", program, name.encode())
                    if kind == "Kernel":
                        self.assertEqual(self.query("Kernel", kernel, KERNEL_NUM_ARGS), struct.pack("I", operands[0]))
                        self.query("KernelWorkGroup", kernel, self.device, LOCAL_MEM_SIZE)
                    else:
                        self.assertEqual(
                            self.query("KernelArg", kernel, operands[0], ARG_NAME)[:-1].decode(), operands[-1][0]
                        )
