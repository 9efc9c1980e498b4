"""Kernels as clang, llvm-spirv and spirv-link really write them."""

import os
import re
import shutil
import struct
import unittest

from process import ProcessTest

TOOLS = ["clang-15", "llvm-spirv-15", "spirv-link"]
KERNEL = """
struct pair { int a; float b; };
kernel void test(global int* out) {
  local struct pair shared_pair;
  if (get_local_id(0) == 0) shared_pair.a = out[0];
  barrier(CLK_LOCAL_MEM_FENCE);
  out[get_local_id(0)] = shared_pair.a;
}
"""
OTHER = "kernel void other(global int* out) { out[0] = 1; }"
UNDEF = "addrspace(3) global %struct.pair undef"


@unittest.skipUnless(all(map(shutil.which, TOOLS)), f"needs {', '.join(TOOLS)}")
class LocalStruct(ProcessTest):
    def compile(self, name, source, initializer=None):
        """OpenCL C cannot initialise a local variable, so `initializer` is put into the LLVM IR."""
        flags = ["-target", "spir64", "-cl-std=CL1.2", "-O0", "-emit-llvm", "-Xclang", "-no-opaque-pointers"]
        text, _ = self.execute("clang-15", *flags, "-S", "-o", "-", self.write(f"{name}.cl", source))
        if initializer:
            self.assertIn(UNDEF, text)
            text = text.replace(UNDEF, UNDEF.replace("undef", initializer))
        self.execute("clang-15", *flags, "-c", "-o", f"{name}.bc", self.write(f"{name}.ll", text))
        self.execute("llvm-spirv-15", f"{name}.bc", "-o", f"{name}.spv")
        return f"{name}.spv"

    def before_and_after_linking(self, initializer):
        alone = self.compile("test", KERNEL, initializer)
        self.execute("spirv-link", "--use-highest-version", alone, self.compile("other", OTHER), "-o", "linked.spv")
        return [alone, "linked.spv"]

    def declaration(self, module):
        text, _ = self.execute(os.environ["SPIRV2NIR"], "-e", "test", module)
        (line,) = re.findall(r"decl_var shared .*", text)
        return line

    def test_undef_is_no_initializer(self):
        for module in self.before_and_after_linking("undef"):
            self.assertNotIn(" = ", self.declaration(module))

    def test_zeros_are_dropped_for_these_producers_alone(self):
        for module in self.before_and_after_linking("zeroinitializer"):
            self.assertNotIn(" = ", self.declaration(module))
            words = (self.dir / module).read_bytes()
            from_another = self.write("another.spv", words[:8] + struct.pack("<I", 43 << 16) + words[12:])
            self.assertIn(" = ", self.declaration(from_another))

    def test_a_real_value_is_kept(self):
        for module in self.before_and_after_linking("{ i32 7, float undef }"):
            self.assertIn(" = {7, ", self.declaration(module))
