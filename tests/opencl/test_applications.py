"""Real programs on the OpenCL driver."""

import shutil
import subprocess
import unittest
from pathlib import Path

from manual import README, blocks
from process import ProcessTest

# The system's Python is the one that has Debian's packages.
PYTHON = shutil.which("python3", path="/usr/bin")
HAS_PYOPENCL = PYTHON and subprocess.run([PYTHON, "-c", "import pyopencl, mako"], check=False).returncode == 0
needs_clang = unittest.skipUnless(shutil.which("clang-15"), "clang-15 is not installed")


@unittest.skipUnless(shutil.which("clinfo"), "clinfo is not installed")
class ClinfoTest(ProcessTest):
    @needs_clang
    def test_every_query_is_answered(self):
        output, errors = self.execute("clinfo")
        self.assertRegex(output, r"Device Name +spinir interpreter")
        self.assertRegex(output, r"multiple \(kernel\) +32")
        self.assertNotRegex(output, r"(?i)error -?\d|size mismatch|<\w+:\d+")
        self.assertEqual(errors, "")

    def test_an_unknown_device_is_named(self):
        output, errors = self.execute("clinfo", "--list", env={"SPINIR_DEVICE": "abacus"})
        self.assertNotIn("Device", output)
        self.assertIn("no device 'abacus'; the devices are interp:0", errors)


@needs_clang
@unittest.skipUnless(HAS_PYOPENCL, "python3-pyopencl or python3-mako is not installed")
class PyopenclTest(ProcessTest):
    def test_the_example_of_the_readme(self):
        (example,) = blocks(README, "python")
        output, _ = self.execute(PYTHON, "-c", example, env={"PYOPENCL_NO_CACHE": "1"})
        self.assertEqual(output, example.rpartition("# ")[2])

    def test_arrays_reductions_scans_and_random_numbers(self):
        output, _ = self.execute(PYTHON, Path(__file__).with_name("arrays.py"), env={"PYOPENCL_NO_CACHE": "1"})
        self.assertEqual(output.split(), ["arrays", "reductions", "scans", "random"])
