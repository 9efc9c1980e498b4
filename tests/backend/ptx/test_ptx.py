"""Reads the PTX that spirv2nir writes, and has ptxas assemble it where there is one."""

import itertools
import os
import re
import shutil
import unittest

from process import ROOT, SQUARE, ProcessTest
from tables.alu import OPS

PTXAS = shutil.which("ptxas")
NOT_IN_DOUBLE = ("fexp2", "flog2", "fsin", "fcos", "fpow")
ON_BOOLEANS = ("inot", "iand", "ior", "ixor", "ieq", "ine", "bcsel")


class Kernel:
    """NIR text whose operands come from memory and whose results go there, so that nothing folds."""

    def __init__(self, name="main"):
        self.name = name
        self.lines = ["ptr.global %base = @load_param (param_idx=0)"]

    def define(self, shape, text):
        self.lines.append(f"{shape} %v{len(self.lines)} = {text}")
        return f"%v{len(self.lines) - 1}"

    def place(self, bits, count=1):
        scalar = {1: "bool", 32: "uint"}.get(bits, f"uint{bits}_t")
        vector = {1: "bvec", 32: "uvec"}.get(bits, f"u{bits}vec") + str(count)
        return self.define("ptr", f"deref_cast %base (global {scalar if count == 1 else vector})")

    def load(self, bits, count=1, indices="access=volatile"):
        return self.define(f"{bits}x{count}", f"@load_deref ({self.place(bits, count)}) ({indices})")

    def keep(self, bits, text, count=1):
        value = self.define(f"{bits}x{count}", text)
        self.lines.append(f"@store_deref ({self.place(bits, count)}, {value}) (access=volatile)")

    def text(self):
        head = f"environment: opencl\ndecl_function f (ptr.global<uint>)\nentry_point kernel {self.name} = f\n"
        return head + "impl f {\n" + "\n".join(self.lines) + "\n}\n"


def sizes_of(operand):
    if operand.kind == "bool" or operand.bits:
        return [operand.bits or 1]
    return [16, 32, 64] if operand.kind == "float" else [8, 16, 32, 64]


def add_every_form(kernel, op):
    open_srcs = [src for src in op.srcs if len(sizes_of(src)) > 1]
    sizes = sizes_of(open_srcs[0]) if open_srcs else [0]
    is_conversion = "conversion" in op.properties
    for bits in sizes + [1] * (op.name in ON_BOOLEANS):
        if bits == 64 and op.name in NOT_IN_DOUBLE:
            continue
        results = sizes_of(op.dest) if is_conversion or len(sizes_of(op.dest)) == 1 else [bits]
        for result, flags in itertools.product(results, ["", " (rtz, flush_denorms)"][: 1 + ("nnan" in op.flags)]):
            srcs = [kernel.load(bits if src in open_srcs else sizes_of(src)[0], src.components or 1) for src in op.srcs]
            name = op.name + str(result) * is_conversion
            kernel.keep(result, f"{name} {', '.join(srcs)}{flags}", op.dest.components or 1)


class PtxTest(ProcessTest):
    def emit(self, source, status=0, target="sm_75"):
        path = self.write("in.nir", source.text()) if isinstance(source, Kernel) else source
        text, errors = self.execute(os.environ["SPIRV2NIR"], "--emit", "ptx", "--target", target, path, status=status)
        return errors if status else text


@unittest.skipUnless(PTXAS, "ptxas is not installed")
class Assembles(PtxTest):
    def check(self, source):
        self.execute(PTXAS, "-O0", "-arch=sm_75", self.write("out.ptx", self.emit(source)))

    def test_cases(self):
        for path in sorted((ROOT / "tests" / "cases").glob("*.spvasm")):
            with self.subTest(path.name):
                self.check(path)

    def test_calls_and_generic_pointers_under_divergence(self):
        self.check(ROOT / "tests" / "backend" / "ptx" / "divergence.nir")

    def test_source_lines_and_any_file_name(self):
        source = SQUARE.read_text().replace("OpName %main", '%file = OpString "a\\"é\n.cl"\nOpName %main', 1)
        source = source.replace("%squared =", "OpLine %file 12 3\n%squared =")
        text, _ = self.execute(os.environ["SPIRV2NIR"], "--emit=ptx", "--debug-info", self.write("in.spvasm", source))
        self.assertIn(r'.file 1 "a\042\303\251\012.cl"', text)
        self.assertRegex(text, r"\.loc 1 12 3\n *mul")
        self.execute(PTXAS, "-lineinfo", self.write("out.ptx", text))

    def test_every_alu_op(self):
        kernel = Kernel()
        for op in OPS:
            if op.name != "vec" and op.name not in ("fdot8", "fdot16"):
                add_every_form(kernel, op)
        self.check(kernel)

    def test_every_atomic(self):
        kernel = Kernel()
        integer_ops = ["iadd", "imin", "umin", "imax", "umax", "iand", "ior", "ixor", "xchg"]
        for bits, op in itertools.product([16, 32, 64], [*integer_ops, "fadd", "fmin", "fmax"]):
            indices = f"atomic_op={op}, memory_scope=device, semantics=sequential|global"
            kernel.keep(bits, f"@deref_atomic ({kernel.place(bits)}, {kernel.load(bits)}) ({indices})")
        self.check(kernel)

    def test_every_alignment(self):
        kernel = Kernel()
        for bits, count, align in itertools.product([8, 16, 32, 64], [1, 3, 8], [1, 2, 4, 16]):
            indices = f"access=volatile, align={align}"
            value = kernel.load(bits, count, indices)
            kernel.lines.append(f"@store_deref ({kernel.place(bits, count)}, {value}) ({indices})")
        self.check(kernel)


class Text(PtxTest):
    def test_the_pieces_of_a_long_load_stay_in_order(self):
        for count, expected in (8, ["ld.global.v4.b32"] * 2), (16, ["ld.relaxed.cta.global.v4.b32"] * 4):
            kernel = Kernel()
            value = kernel.load(32, count, "align=64")
            kernel.keep(32, f"inot {value}", count)
            self.assertEqual(re.findall(r"ld\S*global\S*", self.emit(kernel)), expected)

    def test_a_run_of_loads_frees_registers(self):
        for count in 8, 64:
            kernel = Kernel()
            for _ in range(count):
                kernel.load(32)
            source = self.write("in.nir", kernel.text().replace("= f\n", "= f {\nlocal_size 128, 1, 1\n}\n"))
            self.assertEqual(".minnctapersm 1" in self.emit(source), count == 64)

    def test_precision_follows_the_flags(self):
        for op, flags, expected in [
            ("fmul", "exact", "mul.rn.f32"),
            ("fmul", "contract", "mul.f32"),
            ("fmul", "contract, rtz, flush_denorms", "mul.rz.ftz.f32"),
            ("fdiv", "contract", "div.full.f32"),
            ("fdiv", "rtne", "div.rn.f32"),
            ("fdiv", "arcp", "div.approx.f32"),
        ]:
            kernel = Kernel()
            kernel.keep(32, f"{op} {kernel.load(32)}, {kernel.load(32)} ({flags})")
            self.assertIn(f" {expected} ", self.emit(kernel))

    def test_only_libclcs_functions_are_replaced_by_name(self):
        text = """environment: opencl
decl_function _Z3expf (float) -> float {}
decl_function f (ptr.global<float>)
entry_point kernel k = f
impl _Z3expf {{
    32 %x = @load_param (param_idx=0)
    return %x
}}
impl f {{
    ptr.global %base = @load_param (param_idx=0)
    ptr %place = deref_cast %base (global float)
    32 %x = @load_deref (%place)
    32 %y = call _Z3expf %x
    @store_deref (%place, %y)
}}
"""
        self.assertNotIn("ex2", self.emit(self.write("own.nir", text.format(""))))
        self.assertIn("ex2", self.emit(self.write("library.nir", text.format("(libclc)"))))

    def test_loads_are_as_wide_as_their_alignment(self):
        for indices, expected in [
            ("align=16", ["ld.global.v4.b32"]),
            ("align=8, access=readonly", ["ld.global.v2.b32"] * 2),
            ("align=4, access=readonly|restrict", ["ld.global.nc.b32"] * 4),
        ]:
            kernel = Kernel()
            kernel.keep(32, f"mov {kernel.load(32, 4, indices)}", 4)
            self.assertEqual(re.findall(r"ld\.global\S*", self.emit(kernel)), expected)

    def test_only_a_table_that_is_never_written_is_constant(self):
        kernel = Kernel()
        kernel.lines.insert(0, "decl_var uint[40] table = splat(7)")
        table = kernel.define("ptr", "deref_var &table (function_temp uint[40])")
        first, second = (
            kernel.define("ptr", f"deref_array &(*{table})[{kernel.load(32)}] (function_temp uint)") for _ in range(2)
        )
        kernel.keep(32, f"@load_deref ({first})")
        self.assertIn("ld.global.nc", self.emit(kernel))
        kernel.lines.append(f"@store_deref ({second}, {kernel.load(32)})")
        kernel.keep(32, f"@load_deref ({first})")
        self.assertNotIn("ld.global.nc", self.emit(kernel))

    def test_only_a_restrict_argument_that_is_never_written_is_read_through_the_cache(self):
        def cached_loads(access, ending):
            text = f"""environment: opencl
                decl_function f (ptr.global<uint> {access}, ptr.global<uint>)
                entry_point kernel main = f
                impl f {{
                  ptr.global %first = @load_param (param_idx=0)
                  ptr.global %second = @load_param (param_idx=1)
                  ptr %in = deref_cast %first (global uint)
                  ptr %out = deref_cast %second (global uint)
                  32 %x = @load_deref (%in)
                  ptr %next = deref_ptr_as_array &%in[%x]
                  32 %y = @load_deref (%out)
                  1 %less = ult %x, %y
                  ptr.global %either = bcsel %less, %next, %out
                  ptr %mixed = deref_cast %either (global uint)
                  @store_deref ({ending}, %x)
                }}"""
            return self.emit(self.write("cached.nir", text)).count("ld.global.nc")

        self.assertEqual(cached_loads("(access=restrict)", "%out"), 1)
        for access, target in [("", "%out"), ("(access=restrict)", "%next"), ("(access=restrict)", "%mixed")]:
            self.assertEqual(cached_loads(access, target), 0)

    def test_only_a_branch_that_may_split_a_warp_votes(self):
        for access, votes in [("readonly", False), ("volatile", True), ("coherent", True)]:
            kernel = Kernel()
            flag = kernel.load(1, indices=f"access={access}")
            kernel.lines.append(f"if {flag} {{")
            kernel.keep(32, f"@shuffle ({kernel.load(32)}, {kernel.load(32)})")
            kernel.lines.append("}")
            self.assertEqual("vote.sync" in self.emit(kernel), votes, access)

    def test_neighbours_share_an_address_only_if_the_index_cannot_wrap(self):
        for flags, products in [("(nsw)", 1), ("", 2)]:
            kernel = Kernel()
            first = kernel.load(32)
            second = kernel.define("32", f"iadd {first}, {kernel.define('32', 'load_const (1)')} {flags}")
            for index in first, second:
                element = kernel.define("ptr", f"deref_ptr_as_array &({kernel.place(32)})[{index}] (global uint)")
                kernel.keep(32, f"@load_deref ({element})")
            self.assertEqual(self.emit(kernel).count("mul.wide.s32"), products)

    def test_a_generic_pointer_keeps_its_space_through_a_loop(self):
        kernel = Kernel()
        kernel.lines.insert(0, "decl_var uint[40] own")
        start = kernel.define("ptr", "deref_cast %base (generic uint)")
        own = kernel.define("ptr", "deref_var &own (function_temp uint[40])")
        kernel.keep(64, f"@ptr_to_int ({kernel.define('ptr', f'deref_cast {own} (generic uint)')})")
        kernel.lines += ["loop {", f"ptr.generic %p = phi {start}, %next", "ptr %word = deref_cast %p (generic uint)"]
        kernel.lines += ["32 %step = @load_deref (%word)", "ptr %next = deref_ptr_as_array &(%word)[%step]"]
        kernel.keep(32, "mov %step")
        kernel.lines.append("}")
        self.assertNotIn("ld.local", self.emit(kernel))

    def test_a_fence_is_as_wide_as_the_memory_that_it_orders(self):
        wait = "@barrier (execution_scope=workgroup, memory_scope=workgroup, semantics=acquire|release|shared)"
        for memory, then, expected in [
            ("shared", "", ["fence.acq_rel.cta"]),
            ("shared", wait, []),
            ("image", wait, ["fence.acq_rel.gpu"]),
        ]:
            kernel = Kernel()
            kernel.lines += [f"@barrier (memory_scope=device, semantics=acquire|release|{memory})", then]
            self.assertEqual(re.findall(r"fence[\w.]*", self.emit(kernel)), expected)

    def test_the_limit_on_initializers_is_for_all_together(self):
        kernel = Kernel()
        for name in "ab":
            first = kernel.define("ptr", f"deref_cast {kernel.define('ptr', f'deref_var &{name}')} (global uint)")
            kernel.keep(32, f"@load_deref ({first})")
        variables = "".join(f"decl_var global uint[3000000] {name} = splat(1)\n" for name in "ab")
        source = self.write("in.nir", kernel.text().replace("decl_function", variables + "decl_function"))
        self.assertIn("the initializers take 24000000 bytes", self.emit(source, status=1))

    def test_a_format_counts_for_each_call_of_printf(self):
        declarations = '%set = OpExtInstImport "NonSemantic.DebugPrintf"\nOpMemoryModel'
        source = SQUARE.read_text().replace("OpMemoryModel", declarations)
        source = source.replace("OpName %main", f'%format = OpString "{"a" * 100000}"\nOpName %main', 1)
        calls = "".join(f"%print{i} = OpExtInst %void %set 1 %format\n" for i in range(200))
        source = self.write("in.spvasm", source.replace("%squared =", calls + "%squared ="))
        self.assertIn("the strings of all calls of printf", self.emit(source, status=1))

    def test_a_name_stays_text(self):
        self.assertIn(".entry k_a___ret__(", self.emit(Kernel(r'"a(){ret;\n"')))

    def test_a_refusal_names_the_feature(self):
        kernel = Kernel()
        kernel.keep(64, f"fsin {kernel.load(64)}")
        self.assertIn("fsin in 64 bits", self.emit(kernel, status=1))
        self.assertIn("needs sm_75 or later", self.emit(Kernel(), status=1, target="sm_70"))
        self.assertIn("is not the name of a GPU", self.emit(Kernel(), status=1, target="sm_90x"))
