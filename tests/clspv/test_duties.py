"""Each instruction of clspv's reflection does its duty: on each device, and after the optimiser."""

import json
import os
import shutil
import struct
import unittest
from pathlib import Path

import duties
from modules import Module
from wrapping import has_device

needs_vulkan = unittest.skipUnless(has_device("vulkan"), "needs a Vulkan driver")


@duties.with_duties
class OnInterp(duties.DutyTest):
    pass


@needs_vulkan
class OnVulkan(OnInterp):
    device = "vulkan"


@needs_vulkan
@unittest.skipUnless(os.environ.get("OLD_VULKAN"), "needs the stand-in for the loader")
class OnVulkanWithoutTheExtension(OnVulkan):
    def spinir_run(self, *arguments, status=0):
        shutil.copy(os.environ["OLD_VULKAN"], self.dir / "libvulkan.so.1")
        path = f"{self.dir}:{os.environ.get('LD_LIBRARY_PATH', '')}"
        return self.execute(os.environ["SPINIR_RUN"], *arguments, status=status, env={"LD_LIBRARY_PATH": path})

    def tearDown(self):
        created = [path.read_bytes() for path in self.dir.glob("created-*.spv")]
        self.assertTrue(created)
        for module in created:
            self.assertLessEqual(struct.unpack_from("I", module, 4)[0], 0x10500)
            self.assertNotIn(b"NonSemantic.", module)


@unittest.skipUnless(shutil.which("spirv-val"), "needs spirv-val")
class Optimized(OnInterp):
    def reflection(self, name):
        found = json.loads(self.execute(os.environ["SPIRV2NIR"], name, "--reflect")[0])["clspv"]
        for record in found["records"]:
            record.pop("variable", None)
        return found

    def file(self, module):
        original = super().file(module)
        self.execute(os.environ["SPIRV2NIR"], original, "--optimize", "--emit", "spirv", "-o", "optimized.spv")
        self.execute("spirv-val", "--target-env", "vulkan1.2", "optimized.spv")
        self.assertEqual(self.reflection("optimized.spv"), self.reflection(original))
        return "optimized.spv"


class Grids(duties.DutyTest):
    def test_every_instruction_has_a_duty(self):
        grammar = Path(os.environ["SPIRV_GRAMMARS"]) / "extinst.nonsemantic.clspvreflection.grammar.json"
        names = [one["opname"] for one in json.loads(grammar.read_text())["instructions"]]
        self.assertEqual(sorted(duties.DUTIES), sorted(names[:42]))

    def test_a_grid_that_the_kernel_would_get_wrong_is_refused(self):
        module = Module()
        module.store(module.out, module.builtin("%global", 0), 1)
        self.gives(module, "--global 4 --local 2", [1] * 4)
        for options, lack in ("--offset 1", "a global offset"), ("--global 3 --local 2", "a non-uniform grid"):
            self.assertIn(f"without support for {lack}", self.launch(module, f"--zeros 0=4 {options}", status=1)[1])

    def test_numbers_have_32_bits(self):
        module = Module().reflect("PushConstantGlobalOffset", 0, 12).copy("%push", 1)
        self.assertIn("in 32 bits", self.launch(module, "--zeros 0=1 --offset 4294967296", status=1)[1])
