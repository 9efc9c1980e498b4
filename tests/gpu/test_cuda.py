"""What is particular to the CUDA device."""

import os
import re
import unittest
from pathlib import Path

from gpus import CUDA, needs_cuda
from running import RunTest, shader

SOURCE = Path(__file__).with_name("kernels.cl").read_text()
needs_kernels = unittest.skipUnless(os.environ.get("GPU_KERNELS"), "needs clang-15 and llvm-spirv-15")
STORE = "@store_deref (%slot, %r)"


@needs_cuda
class CudaDevice(RunTest):
    def agrees(self, file, options):
        expected, _ = self.spinir_run(file, *options.split(), "--subgroup-size", "32")
        self.assertRegex(expected, r"\[.*[1-9]")
        for form in "--optimize", "--no-optimize":
            self.assertEqual(self.spinir_run(file, *options.split(), form, "--device", CUDA)[0], expected, form)

    def test_subgroups_under_divergence(self):
        for value in (
            "32 %r = @reduce (%id) (reduction_op=iadd, execution_scope=subgroup)",
            "32 %r = @reduce (%id) (reduction_op=umax, execution_scope=subgroup, cluster_size=4)",
            "32 %r = @exclusive_scan (%id) (reduction_op=ixor, execution_scope=subgroup)",
            "32 %r = @read_first_invocation (%id)",
            "32 %r = @shuffle_xor (%id, %2)",
            "32x4 %all = @ballot (%odd)\n 32 %r = mov %all.x",
            "1 %leads = @elect\n 32 %r = b2i32 %leads",
        ):
            body = f"32 %bit = iand %id, %1\n 1 %odd = ine %bit, %0\n if %odd {{\n {value}\n {STORE}\n }}"
            self.agrees(self.source(shader(body, size=44)), "--zeros 0.0=44")

    def test_invocations_meet_again_after_a_loop(self):
        body = """loop {
                32 %i = phi %0, %next
                32 %inside = @reduce (%1) (reduction_op=iadd, execution_scope=subgroup)
                1 %done = uge %i, %id
                if %done { break }
                32 %next = iadd %i, %1
            }
            32 %after = @reduce (%id) (reduction_op=iadd, execution_scope=subgroup)
            32 %r = iadd %inside, %after
            """
        self.agrees(self.source(shader(body + STORE, size=64)), "--zeros 0.0=64")

    def test_wide_and_float_atomics(self):
        for element, bits, op, operand in (
            ("uint64_t", 64, "iadd", "0x100000001"),
            ("uint64_t", 64, "umax", "0x100000001"),
            ("float", 32, "fadd", "0.5"),
            ("float", 32, "fmax", "0.5"),
            ("double", 64, "fadd", "0.5"),
        ):
            body = f"""ptr %sum = deref_var &sum
                ptr %at = deref_struct &%sum->value
                {bits} %operand = load_const ({operand})
                {bits} %old = @deref_atomic (%at, %operand) (atomic_op={op}, memory_scope=device)
                @store_deref (%slot, %id)"""
            text = shader(body, f"decl_var ssbo struct<block> {{ 0: {element} value }} sum (binding=1)", size=64)
            self.agrees(self.source(text), "--zeros 0.0=640 --zeros 0.1=1 --groups 10")

    def test_a_fault_is_an_error(self):
        text = """environment: opencl
            decl_function test (ptr.global)
            entry_point kernel test
            impl test {
                ptr.global %raw = @load_param (param_idx=0)
                ptr %link = deref_cast %raw (global ptr.global)
                ptr.global %null = @load_deref (%link)
                ptr %slot = deref_cast %null (global uint)
                32 %one = load_const (1)
                @store_deref (%slot, %one)
            }"""
        self.refuses(text, f"--device {CUDA} --zeros 0=u64:1", "a kernel faulted", "CUDA_ERROR_ILLEGAL_ADDRESS")

    def test_what_cannot_run_is_named(self):
        text = shader("@store_deref (%slot, %id)")
        self.refuses(text, f"--device {CUDA} --zeros 0.0=4 --subgroup-size 8", "no subgroups of 8")


def kernel_test(name, options):
    @needs_kernels
    def test(self):
        self.agrees(os.environ["GPU_KERNELS"], f"-e {name} {options}")

    return test


for options, name in re.findall(r"^// (--.*)\nkernel void (\w+)", SOURCE, re.MULTILINE):
    setattr(CudaDevice, f"test_{name}", kernel_test(name, options))
