"""spirv2nir --wrap and spinir-run --wrap."""

import json
import os
import re
import shutil
import unittest

import wrapping
from wrapping import LIBRARIES, has_device

SHADER_LIBRARY = """OpCapability Shader
OpCapability Linkage
OpMemoryModel Logical GLSL450
OpName %x "x"
OpDecorate %f LinkageAttributes "f" Export
OpDecorate %gain LinkageAttributes "gain" Export
%int = OpTypeInt 32 1
%seven = OpConstant %int 7
%private = OpTypePointer Private %int
%temporary = OpTypePointer Function %int
%gain = OpVariable %private Private %seven
%own = OpVariable %private Private %seven
%type = OpTypeFunction %int %temporary %int
%f = OpFunction %int None %type
%in = OpFunctionParameter %temporary
%x = OpFunctionParameter %int
%top = OpLabel
%a = OpLoad %int %in
%g = OpLoad %int %gain
%o = OpLoad %int %own
%sum = OpIAdd %int %o %x
OpStore %own %sum
%product = OpIMul %int %a %g
%result = OpIAdd %int %product %sum
OpReturnValue %result
OpFunctionEnd
"""


class OnInterp(wrapping.Results, wrapping.WrapTest):
    def test_a_library_for_vulkan(self):
        printed, _ = self.run_wrapped(self.write("f.spvasm", SHADER_LIBRARY), "f", "--values 0=1,2,3 --arg gain=-10")
        self.assertEqual(printed, "out = [-3, -12, -21]\n")


@unittest.skipUnless(has_device("vulkan"), "needs a Vulkan driver")
class OnVulkan(OnInterp):
    device = "vulkan"


class Interface(wrapping.WrapTest):
    def spirv2nir(self, *arguments, status=0):
        return self.execute(os.environ["SPIRV2NIR"], *arguments, status=status)

    def test_reflection(self):
        found = json.loads(
            self.spirv2nir(LIBRARIES[0], "--wrap", "padded,allocations", "-e", "entry_padded", "--reflect")[0]
        )
        wrap = found["wrap"]
        self.assertEqual([(one["descriptor_set"], one["binding"]) for one in found["resources"]], [(0, 2), (0, 3)])
        self.assertEqual(
            wrap["kernels"][0]["inputs"], [{"name": "a", "type": "vec3", "stride": 16, "set": 0, "binding": 3}]
        )
        self.assertEqual(wrap["kernels"][1]["coordinates"], "xy")
        self.assertCountEqual([one["name"] for one in wrap["allocations"]], ["line", "plane"])
        self.assertEqual([(one["id"], one["elements"]["binding"]) for one in wrap["allocations"]], [(0, 0), (1, 1)])
        offsets = {one["name"]: one["offset"] for one in wrap["globals"]}
        self.assertEqual(set(offsets), {"scale", "shift", "steps", "count", "bias"})
        self.assertEqual(bytes.fromhex(wrap["initial_globals"])[offsets["shift"] + 4], 20)

    @unittest.skipUnless(shutil.which("spirv-val"), "needs spirv-val")
    def test_modules_are_valid_for_vulkan(self):
        names = [
            "one",
            "two",
            "three",
            "padded",
            "wide",
            "position",
            "globals",
            "tally",
            "allocations",
            "structs",
            "pointers",
            "library",
        ]
        for library in LIBRARIES:
            for wrapped in "globals,allocations", ",".join(names):
                self.spirv2nir(library, "--wrap", wrapped, "--emit", "spirv", "-o", "out.spv")
                self.execute("spirv-val", "--target-env", "vulkan1.1", "out.spv")
            text, _ = self.execute("spirv-dis", "out.spv")
            self.assertEqual(re.findall(r'OpEntryPoint GLCompute \S+ "entry_(\w+)"', text), names)
            self.assertIn("OpMemoryModel Logical GLSL450", text)
            self.assertRegex(text, r'"\.rsov\.ExportedVars:0;(\d+;){4}"')

    def test_what_cannot_be_wrapped(self):
        for function, message in {
            "old": "'old' is an old pointer-style kernel: its parameter 'in' is a pointer",
            "absent": "exports no function 'absent'; it has one, two",
            "either": "rsAllocationGetDimX does not name one global allocation",
            "calls_missing": "nothing defines the function 'missing'",
            "two:x": "a coordinate of 'two' is a float",
            "one:xy": "too few parameters",
            "position:yx": "in this order",
            "one,one": "wrapped twice",
            "one,": "is empty",
        }.items():
            for library in LIBRARIES:
                self.assertIn(message, self.spirv2nir(library, "--wrap", function, status=1)[1])

    def test_a_value_without_a_type_is_refused(self):
        text = "environment: opencl\ndecl_function f (ptr.function_temp x (by_value)) (export)\nimpl f {}\n"
        self.assertIn("'x' is a pointer", self.spirv2nir(self.write("f.nir", text), "--wrap", "f", status=1)[1])

    def test_data_that_does_not_fit(self):
        self.array("five.npy", "f4", (2, 5), range(10))
        for function, options, message in [
            ("two", "--values 0=1,2 --values 1=1,2,3", "input 1 'b' has 3x1x1 elements, and the grid has 2x1x1"),
            ("two", "--values 0=1,2", "nothing is given for\n  input 1 'b'"),
            ("padded", "--buffer 0=five.npy", "make up 20 bytes, and a vec3 has 12"),
            ("row", "", "--global must give the size"),
            ("row", "--global 65536,65536", "past the limit"),
            ("allocations", "--global 1 --values line=1", "allocation plane"),
            ("one", "--values 0=1 --zeros out=1", "cannot be given"),
            ("one", "--values 0=1 --arg steps=u8:1", "global steps takes the 16 bytes"),
            ("one", "--values 0=1 --local 4", "chooses the workgroups"),
        ]:
            self.assertIn(message, self.run_wrapped(LIBRARIES[1], function, options, status=1)[1])
