"""The back end of the guide writes C that computes the shared cases, or names what it lacks."""

import ctypes
import os
import re
import subprocess

from process import ROOT, ProcessTest


def words(text):
    return [int(word, 16) for word in text.split()]


class BackendExample(ProcessTest):
    def compile(self, case, status=0):
        return self.execute(os.environ["TO_C"], stdin=self.assemble(case), status=status)

    def check(self, name):
        case = ROOT / "tests" / "cases" / f"{name}.spvasm"
        header = dict(re.findall(r"^; (\w+): (.*)$", case.read_text(), re.MULTILINE))
        library = self.dir / "shader.so"
        source, _ = self.compile(case)
        subprocess.run(["cc", "-xc", "-", "-shared", "-fPIC", "-o", library], input=source, text=True, check=True)
        given, expected = words(header["in"]), words(header["out"])
        inputs, outputs = (ctypes.c_uint * len(given))(*given), (ctypes.c_uint * len(expected))()
        buffers = (ctypes.POINTER(ctypes.c_uint) * 2)(inputs, outputs)
        for invocation in range(int(header["local"])):
            ctypes.CDLL(str(library)).shader(buffers, invocation)
        self.assertEqual(list(outputs), expected)

    def test_phis_that_swap(self):
        self.check("vk_phi_swap_lost_copy")

    def test_a_switch_in_a_loop(self):
        self.check("vk_switch_fallthrough_continue")

    def test_variable_pointers(self):
        self.check("vk_variable_pointers")

    def test_what_is_missing_is_named(self):
        _, errors = self.compile(ROOT / "tests" / "cases" / "vk_switch_64bit_literals.spvasm", status=1)
        self.assertRegex(errors, "does not support 64 ")
