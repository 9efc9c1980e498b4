import json
import os
from array import array

from process import SQUARE, ProcessTest


def module(header="", annotations="", declarations="", body=""):
    return f"""OpCapability Shader
        {header or 'OpMemoryModel Logical GLSL450 OpEntryPoint Vertex %main "main"'}
        {annotations}
        %void = OpTypeVoid
        %type = OpTypeFunction %void
        {declarations}
        %main = OpFunction %void None %type
        %entry = OpLabel
        {body}
        OpReturn
        OpFunctionEnd"""


TWO_STAGES = module(r"""OpMemoryModel Logical GLSL450
    OpEntryPoint Vertex %main "first"
    OpEntryPoint Fragment %main "zw\"ölf"
    OpExecutionMode %main OriginUpperLeft""")

BROKEN = """OpCapability Shader
OpMemoryModel Logical GLSL450
OpEntryPoint Vertex %1 "main"
%2 = OpString "a.vert"
%3 = OpTypeVoid
%4 = OpTypeFloat 32
%5 = OpTypeFunction %3
%1 = OpFunction %3 None %5
%6 = OpLabel
OpLine %2 7 3
%7 = OpFNegate %4 %9
OpReturn
OpFunctionEnd
"""


def storing(type_, capability="Matrix"):
    """A module that stores specialisation constant 5."""
    constant = "OpSpecConstantFalse %t" if type_ == "OpTypeBool" else "OpSpecConstant %t 0"
    return f"OpCapability {capability}\n" + module(
        annotations="OpDecorate %c SpecId 5",
        declarations=f"%t = {type_} %c = {constant} %p = OpTypePointer Private %t %v = OpVariable %p Private",
        body="OpStore %v %c",
    )


class Spirv2nirTest(ProcessTest):
    def tool(self, *arguments, **options):
        return self.execute(os.environ["SPIRV2NIR"], *arguments, **options)

    def output(self, *arguments, **options):
        return self.tool(*arguments, **options)[0]

    def failure(self, *arguments, **options):
        output, errors = self.tool(*arguments, status=1, **options)
        self.assertEqual(output, "")
        return errors

    def test_every_form_of_a_module_gives_the_same(self):
        expected = self.output(SQUARE)
        self.assertIn("fmul", expected)
        binary = self.assemble(SQUARE)
        swapped = array("I", binary)
        swapped.byteswap()
        windows = b"\xef\xbb\xbf" + SQUARE.read_bytes().replace(b"\n", b"\r\n")
        carriage_returns = SQUARE.read_bytes().replace(b"\n", b"\r")
        nir = expected.encode()
        windows_nir = b"\xef\xbb\xbf" + nir.replace(b"\n", b"\r\n")
        for form in (binary, swapped.tobytes(), windows, carriage_returns, nir, windows_nir):
            self.assertEqual(self.output(self.write("input", form)), expected)
            self.assertEqual(self.output("-", stdin=form), expected)

    def test_files_that_are_not_modules(self):
        binary = self.assemble(SQUARE)
        for contents, cause in [
            (b"", "empty"),
            (b"#version 450\n", "0x07230203"),
            (binary[:-1], "multiple of 4"),
            (binary[:-4], "ends inside a function"),
            (SQUARE.read_text().encode("utf-16"), "UTF-16"),
            (b"\nOpCapability Nonsense\n", "input:2:14: error"),
        ]:
            errors = self.failure(self.write("input", contents))
            self.assertTrue(errors.startswith("input"), errors)
            self.assertIn(cause, errors)
        self.assertIn("missing: No such file", self.failure("missing"))
        self.assertIn("has no .spv", self.failure("."))

    def test_an_error_gives_its_place(self):
        heading, instruction, source = self.failure(self.write("broken.spvasm", BROKEN)).splitlines()
        self.assertRegex(heading, r"^broken.spvasm:11: word 38: error: .*%9")
        self.assertEqual(instruction, "  instruction: %7 = OpFNegate %4 %9")
        self.assertEqual(source, "  source: a.vert:7:3")

    def test_the_command_line(self):
        self.assertIn("--stage", self.output("--help"))
        self.assertIn("--nonsense", self.failure("--nonsense", SQUARE))
        self.assertIn("FILE", self.failure())
        self.assertIn("unknown stage 'pixel'", self.failure("-s", "pixel", SQUARE))

    def test_choosing_an_entry_point(self):
        file = self.write("two.spvasm", TWO_STAGES)
        self.assertIn("several", self.failure(file))
        self.assertIn("--entry first --stage vs", self.failure("--stage", "rgen", file))
        fragment = self.output("-e", 'zw"ölf', file)
        for name in ("fs", "FS", "fragment"):
            self.assertEqual(self.output("-s", name, file), fragment)
        self.assertNotEqual(self.output("-s", "vertex", file), fragment)
        self.assertIn("first", self.output("--library", file))

    def test_info(self):
        comments = "; Version: 1.2\n; Generator: Khronos Glslang Reference Front End; 2\n"
        info = json.loads(self.output("--info", self.write("two.spvasm", comments + TWO_STAGES)))
        self.assertEqual(info["version"], "1.2")
        self.assertEqual(info["generator"], {"id": 8, "name": "Khronos Glslang Reference Front End", "version": 2})
        self.assertIn("return_after_emit_mesh_tasks", [workaround["name"] for workaround in info["workarounds"]])
        self.assertEqual(info["entry_points"], [{"name": "first", "stage": "vs"}, {"name": 'zw"ölf', "stage": "fs"}])
        self.assertEqual(info["capabilities"], ["Shader"])
        info = json.loads(self.output("--info", SQUARE))
        self.assertEqual(info["workarounds"], [])
        self.assertEqual(info["spec_constants"], [{"id": 0, "name": "scale", "type": "float32"}])

    def test_spec_values_take_the_constants_type(self):
        for source, value, printed in [
            (storing("OpTypeInt 32 1"), "-2", "0xfffffffe"),
            (storing("OpTypeInt 32 0"), "4294967295", "0xffffffff"),
            (storing("OpTypeInt 64 0", "Int64"), "0x123456789a", "123456789a"),
            (storing("OpTypeFloat 32"), "3", "0x40400000"),
            (storing("OpTypeFloat 32"), "-inf", "0xff800000"),
            (storing("OpTypeFloat 16", "Float16"), "1.5", "0x3e00"),
            (storing("OpTypeBool"), "true", "true"),
        ]:
            self.assertIn(printed, self.output("--spec", f"5={value}", "-", stdin=source.encode()))
        self.assertIn("0x40200000", self.output("--spec", "0=8", "--spec", "scale=2.5", SQUARE))

    def test_spec_values_must_fit(self):
        for source, value, type_ in [
            (storing("OpTypeInt 32 1"), "2147483648", "int32"),
            (storing("OpTypeInt 32 0"), "-1", "uint32"),
            (storing("OpTypeInt 32 0"), "1.5", "uint32"),
            (storing("OpTypeFloat 16", "Float16"), "70000", "float16"),
            (storing("OpTypeFloat 32"), "1,5", "float32"),
            (storing("OpTypeBool"), "2", "bool"),
        ]:
            errors = self.failure("--spec", f"5={value}", "-", stdin=source.encode())
            self.assertIn(f"'{value}' does not fit specialisation constant 5 ({type_})", errors)
        self.assertIn("the module has 0 (scale, float32)", self.failure("--spec", "1=1", SQUARE))
        self.assertIn("ID=VALUE", self.failure("--spec", "0", SQUARE))

    def test_passes_run_in_order_on_any_input(self):
        plain, optimized = self.output(SQUARE), self.output("--optimize", SQUARE)
        self.assertEqual((plain.count("fmul"), optimized.count("fmul")), (2, 1))
        output, log = self.tool("--passes", "validate,optimize", "--time-passes", "-", stdin=plain.encode())
        self.assertEqual(output, optimized)
        self.assertRegex(log, r"^// validate: unchanged, \d+ us\n// optimize: changed, \d+ us\n$")
        self.assertIn(optimized, self.tool("--optimize", "--print-passes", SQUARE)[1])
        self.assertEqual(self.output("--optimize", SQUARE, env={"SPINIR_NIR_SKIP": "other,optimize"}), plain)
        self.assertIn("no pass `nonsense`", self.failure("--passes", "nonsense", SQUARE))
        self.assertIn("lower_control_flow(", self.output("--list-passes"))

    def test_nir_text_is_specialised_and_its_errors_have_a_line(self):
        text = self.output("--open-spec", SQUARE).encode()
        self.assertIn("0x40200000", self.output("--spec", "scale=2.5", "-", stdin=text))
        self.assertRegex(self.failure("-", stdin=text.replace(b"fmul", b"fmull")), r"^<stdin>:\d+:\d+: error: .*fmull")
        self.assertIn("entry point", self.failure("--stage", "vs", "-", stdin=text))

    def test_dot_and_reflection(self):
        self.assertTrue(self.output("--emit", "dot", SQUARE).startswith("digraph"))
        reflection = json.loads(self.output("--reflect", SQUARE))
        self.assertEqual(reflection["workgroup_size"], [4, 1, 1])
        self.assertEqual([resource["name"] for resource in reflection["resources"]], ["numbers"])
        self.assertEqual([constant["name"] for constant in reflection["spec_constants"]], ["scale"])
        self.assertIn("excludes", self.failure("--reflect", "--info", SQUARE))

    def test_emitted_spirv_keeps_the_version_and_the_open_constants(self):
        def emitted(*arguments):
            self.output("--emit", "spirv", *arguments, "-o", "out.spv")
            return json.loads(self.output("--info", "out.spv"))

        info = emitted("--optimize", SQUARE)
        self.assertEqual((info["version"], len(info["spec_constants"])), ("1.3", 1))
        info = emitted("--spec", "0=2.5", "--target-env", "vulkan1.0", SQUARE)
        self.assertEqual((info["version"], info["spec_constants"]), ("1.0", []))
        self.assertIn("0x40200000", self.output("out.spv"))
        self.assertEqual(len(emitted(self.write("two.spvasm", TWO_STAGES))["entry_points"]), 2)

    def test_the_output_file_is_whole_or_untouched(self):
        self.assertEqual(self.output(SQUARE, "-o", "out"), "")
        self.failure(self.write("broken", BROKEN), "-o", "out")
        self.failure("broken", "-o", "new")
        self.assertIn("cannot write", self.failure(SQUARE, "-o", "missing/out"))
        self.assertEqual((self.dir / "out").read_text(), self.output(SQUARE))
        self.assertEqual(sorted(os.listdir(self.dir)), ["broken", "out"])

    def test_a_replaced_file_keeps_its_permissions(self):
        (self.dir / "out").touch(0o600)
        self.output(SQUARE, "-o", "out")
        self.assertEqual((self.dir / "out").stat().st_mode & 0o777, 0o600)

    def test_modules_are_dumped_and_replaced(self):
        self.output(SQUARE, env={"SPINIR_SPIRV_FAIL_DUMP_PATH": "."})
        self.assertEqual(os.listdir(self.dir), [])
        self.failure("-", stdin=BROKEN.encode(), env={"SPINIR_SPIRV_FAIL_DUMP_PATH": "."})
        (dump,) = self.dir.iterdir()
        self.assertIn("word 38", self.failure(dump))
        dump.write_bytes(self.assemble(SQUARE))
        self.assertIn("fmul", self.output("-", stdin=BROKEN.encode(), env={"SPINIR_SPIRV_READ_PATH": "."}))

    def test_debug_variables_write_to_standard_error(self):
        output, errors = self.tool(SQUARE)
        self.assertEqual(errors, "")
        self.assertIn("     5: OpCapability 1\n", self.tool(SQUARE, env={"SPINIR_SPIRV_DEBUG": "asm,offsets"})[1])
        self.assertIn("info:", self.tool(SQUARE, env={"SPINIR_SPIRV_DEBUG": "values"})[1])
        self.assertIn(output, self.tool(SQUARE, env={"SPINIR_NIR_DEBUG": "serialize,clone,print_cs"})[1])
        self.assertEqual(self.tool(SQUARE, env={"SPINIR_NIR_DEBUG": "print_fs"})[1], "")
