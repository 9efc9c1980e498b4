"""Reading, carrying and stripping reflection, held against what SPIRV-Tools says of the same modules."""

import csv
import json
import os
import random
import re
import shutil
import struct
import subprocess
import unittest
from pathlib import Path

from modules import Module
from process import ProcessTest

needs_tools = unittest.skipUnless(shutil.which("spirv-dis"), "needs SPIRV-Tools")


def corpus():
    manifest = Path(os.environ.get("SPINIR_CORPUS") or os.devnull)
    rows = csv.DictReader(manifest.read_text().splitlines(), delimiter="\t")
    return sorted({manifest.parent / row["file"] for row in rows if row["file"].startswith("clspv/")})


def from_disassembly(text):
    """Each instruction as its name and its operands' values. A kernel stands for its name, and info for its list."""
    values = {name: int(number) for name, number in re.findall(r"(%\w+) = OpConstant %\w+ (\d+)$", text, re.MULTILINE)}
    values |= dict(re.findall(r'(%\w+) = OpString "(.*)"', text))
    (imported,) = re.findall(r'(%\w+) = OpExtInstImport "NonSemantic.ClspvReflection', text)
    found = []
    for result, kind, operands in re.findall(rf"(%\w+) = OpExtInst %\w+ {imported} (\w+) (.*)", text):
        given = [values[operand] for operand in operands.split()[kind == "Kernel" :]]
        values[result] = given[0] if kind == "Kernel" else given
        if kind != "ArgumentInfo":
            found.append([kind, *given])
    return sorted(found, key=str)


def from_json(reflection):
    def flat(record, *owner):
        kind, *rest = (list(value.values()) if isinstance(value, dict) else value for value in record.values())
        return [kind, *owner, *rest]

    found = [flat(record) for record in reflection["records"]]
    for kernel in reflection["kernels"]:
        *own, records = kernel.values()
        found += [["Kernel", *own], *[flat(record, kernel["name"]) for record in records]]
    return sorted(found, key=str)


class ReflectionTest(ProcessTest):
    def spirv2nir(self, *arguments, status=0):
        return self.execute(os.environ["SPIRV2NIR"], *arguments, status=status)

    def reflect(self, *arguments):
        return from_json(json.loads(self.spirv2nir(*arguments, "--reflect")[0])["clspv"])

    def binary(self, text, name="test.spv"):
        self.execute("spirv-as", "--target-env", "spv1.5", self.write("test.spvasm", text), "-o", name)
        return name

    def stripped(self, name):
        self.spirv2nir(name, "--strip-non-semantic", "-o", "stripped.spv")
        self.execute("spirv-val", "--scalar-block-layout", "stripped.spv")
        text, _ = self.execute("spirv-dis", "--raw-id", "--no-header", "stripped.spv")
        self.assertNotRegex(text, "NonSemantic|non_semantic")
        return text


@needs_tools
@unittest.skipUnless(corpus(), "needs SPINIR_CORPUS")
class Corpus(ReflectionTest):
    def test_reflection_is_what_the_disassembly_says(self):
        for path in corpus():
            with self.subTest(path.name):
                expected = from_disassembly(self.execute("spirv-dis", path)[0])
                self.assertEqual(self.reflect(path), expected)
                self.spirv2nir(path, "--optimize", "--emit", "spirv", "-o", "optimized.spv")
                self.execute("spirv-val", "--scalar-block-layout", "optimized.spv")
                self.assertEqual(from_disassembly(self.execute("spirv-dis", "optimized.spv")[0]), expected)

    def test_stripping_leaves_all_else(self):
        for path in corpus():
            with self.subTest(path.name):
                text, _ = self.execute("spirv-dis", "--raw-id", "--no-header", path)
                (imported,) = re.findall(r'(%\d+) = OpExtInstImport "NonSemantic', text)
                kept = [line for line in text.splitlines() if not re.search(rf"{imported} |non_semantic", line)]
                self.assertEqual(self.stripped(path).splitlines(), kept)


@needs_tools
class Stripping(ReflectionTest):
    SHADER = """OpCapability Shader
        OpExtension "SPV_KHR_non_semantic_info"
        %printf = OpExtInstImport "NonSemantic.DebugPrintf"
        %glsl = OpExtInstImport "GLSL.std.450"
        OpMemoryModel Logical GLSL450
        OpEntryPoint Fragment %main "main" %color
        OpExecutionMode %main OriginUpperLeft
        %format = OpString "x"
        OpName %printed "printed"
        OpName %root "root"
        OpDecorate %color Location 0
        OpDecorateString %color UserSemantic "SV_Target"
        %void = OpTypeVoid
        %float = OpTypeFloat 32
        %two = OpConstant %float 2
        %pointer = OpTypePointer Output %float
        %color = OpVariable %pointer Output
        %type = OpTypeFunction %void
        %main = OpFunction %void None %type
        %top = OpLabel
        %printed = OpExtInst %void %printf 1 %format
        %root = OpExtInst %float %glsl Sqrt %two
        OpStore %color %root
        OpReturn
        OpFunctionEnd"""

    def test_inside_functions_with_names_and_decorations(self):
        text = self.stripped(self.binary(self.SHADER))
        self.assertEqual(re.findall(r'Op(?:Name|DecorateString) .*"(.*)"', text), ["root"])
        self.assertEqual(re.findall(r"OpExtInst \S+ \S+ (\w+)", text), ["Sqrt"])

    def test_either_byte_order_and_twice(self):
        data = (self.dir / self.binary(self.SHADER)).read_bytes()
        expected = self.stripped("test.spv")
        self.assertEqual(self.stripped("stripped.spv"), expected)
        swapped = b"".join(data[at : at + 4][::-1] for at in range(0, len(data), 4))
        self.assertEqual(self.stripped(self.write("swapped.spv", swapped)), expected)

    def test_a_damaged_module_leaves_no_file(self):
        data = (self.dir / self.binary(self.SHADER)).read_bytes()
        _, errors = self.spirv2nir(self.write("cut.spv", data[:-12]), "--strip-non-semantic", "-o", "out.spv", status=1)
        self.assertRegex(errors, r"word \d+: error: the module ends before this instruction")
        self.assertFalse((self.dir / "out.spv").exists())


@needs_tools
class Linking(ReflectionTest):
    def test_both_kernels_keep_their_records(self):
        first = Module(name="first").reflect("PushConstantGlobalSize", 0, 12).copy("%push", 1)
        second = Module(2, name="second").argument("ArgumentPodPushConstant", 1, 16, 4)
        inputs = self.binary(first.text(), "a.spv"), self.binary(second.output(second.word("%push", 4)).text(), "b.spv")
        self.execute("spirv-link", "--target-env", "spv1.5", *inputs, "-o", "linked.spv")
        self.spirv2nir("linked.spv", "--optimize", "--emit", "spirv", "-o", "optimized.spv")
        self.execute("spirv-val", "--target-env", "vulkan1.2", "optimized.spv")
        for name in "linked.spv", "optimized.spv":
            run = os.environ["SPINIR_RUN"], name, "--zeros", "0=1", "-e"
            self.assertEqual(self.execute(*run, "first", "--global", "6")[0], "0 out = [6]\n")
            self.assertEqual(self.execute(*run, "second", "--arg", "1=u32:8")[0], "0 out = [8]\n")
        self.spirv2nir("linked.spv", "-e", "second", "--emit", "spirv", "-o", "one.spv")
        kernels = [row[1] for row in from_disassembly(self.execute("spirv-dis", "one.spv")[0]) if row[0] == "Kernel"]
        self.assertEqual(kernels, ["second"])


class Damage(ReflectionTest):
    def refuses(self, text, message, culprit):
        _, errors = self.spirv2nir(self.write("test.spvasm", text), "--reflect", status=1)
        self.assertRegex(errors, rf"test.spvasm:\d+: word \d+: error: clspv reflection: .*{re.escape(message)}")
        self.assertRegex(errors, f"instruction: .*{culprit}")

    def test_records(self):
        for message, kind, *operands in [
            ("is not a 32-bit unsigned OpConstant", "SpecConstantWorkDim", "%spec0"),
            ("is not an OpString", "ArgumentInfo", 3),
            ("is no Kernel instruction", "ArgumentUniform", "%out_info", 1, 0, 1),
            ("is no ArgumentInfo instruction", "ArgumentUniform", "%kernel", 1, 0, 1, "%kernel"),
            ("names argument 2 of 2", "ArgumentUniform", "%kernel", 2, 0, 1),
            ("both describe argument 0", "ArgumentUniform", "%kernel", 0, 0, 1),
            ("both describe binding 0.0", "ArgumentUniform", "%kernel", 1, 0, 0),
            ("both describe push constants at 8", "ArgumentPodPushConstant", "%kernel", 1, 8, 4),
            ("both describe the same thing", "SpecConstantWorkgroupSize", 3, 4, 5),
            ("past the limit", "PushConstantGlobalSize", 0xFFFFFFFC, 12),
            ("no whole number of words", "PushConstantGlobalSize", 16, 3),
            ("has a size of 0", "ArgumentWorkgroup", "%kernel", 1, 3, 0),
            ("a pointer of 3 bytes", "ArgumentPointerPushConstant", "%kernel", 1, 16, 3),
            ("odd number of hexadecimal digits", "ConstantDataUniform", 1, 0, "abc"),
            ("byte 1 of data is not hexadecimal", "ConstantDataUniform", 1, 0, "ab-1"),
            ("describes no sampler", "LiteralSampler", 1, 0, 0x1E),
            ("workgroup size is 0", "PropertyRequiredWorkgroupSize", "%kernel", 1, 0, 1),
            ("outside the 4 bytes", "ProgramScopeVariablePointerRelocation", 0, 0, 8),
            ("no room for its counter", "PrintfBufferStorageBuffer", 1, 0, 0),
            ("is not a Workgroup variable", "WorkgroupVariableSize", "%push", 4),
            ("is declared twice", "Kernel", "%main", "test"),
            ("no GLCompute entry point is called 'other'", "Kernel", "%main", "other"),
        ]:
            with self.subTest(message):
                module = Module(2).reflect("PushConstantGlobalOffset", 0, 12)
                module.reflect("ProgramScopeVariablesStorageBuffer", 2, 0, "00000000")
                self.refuses(module.reflect(kind, *operands).text(), message, kind)

    def test_imports_and_order(self):
        text = Module().text()
        for version, message in (".8", "newer than version 7"), (".0", "has no version"), (".x", "has no version"):
            self.refuses(text.replace("Reflection.7", "Reflection" + version), message, "OpExtInstImport")
        kernel = re.search("%kernel = .*\n", text)[0]
        self.refuses(
            text.replace(kernel, "").replace("%main = ", kernel + "%main = "), "before it is defined", "Kernel"
        )
        self.refuses(text.replace("%kernel = OpExtInst %void", "%kernel = OpExtInst %uint"), "is not void", "Kernel")

    @needs_tools
    def test_words(self):
        data = (self.dir / self.binary(Module().text())).read_bytes()
        # The last instruction is SpecConstantWorkgroupSize, of eight words.
        *head, opcode, void, result, imported, number, x, y, z = struct.unpack(f"{len(data) // 4}I", data)
        for message, tail in {
            "unknown instruction 43": [opcode, void, result, imported, 43, x, y, z],
            "an operand is missing": [opcode - 0x10000, void, result, imported, number, x, y],
            "too many operands": [opcode + 0x10000, void, result, imported, number, x, y, z, z],
        }.items():
            name = self.write("damaged.spv", struct.pack(f"{len(head + tail)}I", *head, *tail))
            self.assertRegex(self.spirv2nir(name, "--reflect", status=1)[1], f"word {len(head)}: error: .*{message}")

    @needs_tools
    def test_no_change_to_the_reflection_crashes_a_launch(self):
        module = Module(3).argument("ArgumentPodUniform", 1, 0, 1, 0, 4).argument("ArgumentWorkgroup", 2, 3, 4)
        module.reflect("ProgramScopeVariablePointerPushConstant", 0, 8, "00" * 16).reflect("PrintfInfo", 0, "%v3f", 12)
        module.reflect("ProgramScopeVariablePointerRelocation", 0, 8, 8).reflect("PrintfBufferStorageBuffer", 1, 0, 64)
        data = (self.dir / self.binary(module.output(1).text())).read_bytes()
        rng = random.Random(1)
        statuses = set()
        for _ in range(100):
            words = list(struct.unpack(f"{len(data) // 4}I", data))
            words[-rng.randrange(1, 90)] = rng.randrange(words[3])
            name = self.write("damaged.spv", struct.pack(f"{len(words)}I", *words))
            command = os.environ["SPINIR_RUN"], name, "--zeros=0=1", "--arg=1=u32:1", "--local-memory=2=u8:4"
            statuses.add(subprocess.run(command, cwd=self.dir, capture_output=True, check=False).returncode)
        self.assertEqual(statuses, {0, 1})
