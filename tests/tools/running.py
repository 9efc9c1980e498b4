"""What the tests that run shaders share."""

import json
import os
import shutil
import struct
import unittest

from process import ProcessTest

needs_clang = unittest.skipUnless(
    shutil.which("clang-15") and shutil.which("llvm-spirv-15"), "needs clang-15 and llvm-spirv-15"
)


def shader(body, declarations="", size=4, modes=""):
    """A compute shader in NIR text, in which %id is the global id and %slot points to that element of buffer 0.0."""
    return f"""decl_type Words = struct<block> {{ 0: uint[stride=4] words }}
        decl_var ssbo Words out (descriptor_set=0, binding=0)
        {declarations}
        entry_point compute main {{
            local_size {size if isinstance(size, str) else f"{size}, 1, 1"}
            {modes}
        }}
        impl main {{
            32 %0 = load_const (0)
            32 %1 = load_const (1)
            32 %2 = load_const (2)
            32x3 %global = @load_global_invocation_id
            32 %id = mov %global.x
            ptr %out = deref_var &out
            ptr %words = deref_struct &%out->words
            ptr %slot = deref_array &%words[%id]
            {body}
        }}"""


def npy(descriptor, shape, code, values, fortran=False):
    header = f"{{'descr': '{descriptor}', 'fortran_order': {fortran}, 'shape': {shape}, }}\n".encode()
    data = struct.pack(f"{'>' if descriptor[0] == '>' else '<'}{len(values)}{code}", *values)
    return b"\x93NUMPY\x01\x00" + struct.pack("<H", len(header)) + header + data


class RunTest(ProcessTest):
    def spinir_run(self, *arguments, status=0):
        return self.execute(os.environ["SPINIR_RUN"], *arguments, status=status)

    def source(self, text):
        """A file for NIR text, or for OpenCL C with the function `test`."""
        if "kernel void" not in text:
            return self.write("test.nir", text)
        flags = ["-target", "spir64", "-cl-std=CL2.0", "-O1", "-emit-llvm", "-Xclang", "-no-opaque-pointers"]
        flags += text.partition("// flags:")[2].partition("\n")[0].split()
        self.execute("clang-15", *flags, "-c", "-o", "test.bc", self.write("test.cl", text))
        self.execute("llvm-spirv-15", "test.bc", "-o", "test.spv")
        return "test.spv"

    def output(self, text, options):
        return self.spinir_run(self.source(text), *options.split())[0]

    def values(self, text, options):
        """The first list that is printed."""
        printed = self.output(text, options).splitlines()[0]
        return json.loads(printed[printed.index("[") : printed.rindex("]") + 1])

    def refuses(self, text, options, *expected):
        _, errors = self.spinir_run(self.source(text), *options.split(), status=1)
        for part in expected:
            self.assertIn(part, errors)
