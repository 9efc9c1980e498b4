"""Work graphs give the results of plain programs. The GPU tests run the same on their devices."""

import itertools
import os
import random
import re
import struct
import zlib

import running
from nodes import ONE_GROUP, Graph
from process import ROOT

EXAMPLES = ROOT / "examples" / "graphs"
SHADE = ["--node", "flat=shade", "--node", "soft=shade", "--node", "sharp=shade"]
# Counts its payloads in word 0 of the buffer, and sums their last words in word 1.
TALLY = "%value = get %in %u0 3\nadd %u0 %u1\nadd %u1 %value"


def pack(words):
    return struct.pack(f"<{len(words)}I", *words)


def unpack(data):
    return list(struct.unpack(f"<{len(data) // 4}I", data))


def classify_tiles(pixels, width):
    result = [0] * len(pixels)
    for top, left in itertools.product(range(0, len(pixels) // width, 8), range(0, width, 8)):
        tile = [(top + y) * width + left + x for y in range(8) for x in range(8)]
        greens = [pixels[i] >> 8 & 255 for i in tile]
        least, most = min(greens), max(greens)
        for i, green in zip(tile, greens, strict=True):
            if least == most:
                color = least << 16
            elif most - least < 64:
                color = (green - least) * 255 // (most - least) << 8
            else:
                color = 255 if green > (least + most) // 2 else 0
            result[i] = 0xFF000000 | color
    return result


def subdivide(pixels, left, top, whole, remaining):
    size = whole // 2
    for x, y in itertools.product((left, left + size), (top, top + size)):
        excess = (x + size // 2 - 128) ** 2 + (y + size // 2 - 128) ** 2 - 90**2
        if abs(excess) < 140 * size and remaining:
            subdivide(pixels, x, y, size, remaining - 1)
            continue
        for dx, dy in itertools.product(range(size), repeat=2):
            inner = 0xFF2090F0 if excess < 0 else 0xFFE0C0A0
            pixels[(y + dy) * 256 + x + dx] = inner if dx and dy else 0xFF404040
    return pixels


class GraphTest(running.RunTest):
    options = ("--check", "races,uninit")

    def path_of(self, source):
        return self.write("graph.spvasm", source.text()) if isinstance(source, Graph) else source

    def launch(self, source, *arguments, status=0):
        """Returns what is printed on standard error."""
        return self.spinir_run(self.path_of(source), *self.options, *arguments, status=status)[1]

    def least_scratch(self, source, *arguments):
        """It is the same on every device."""
        errors = self.spinir_run(self.path_of(source), *arguments, "--scratch", "1", status=1)[1]
        return re.search(r"the graph needs (\d+) bytes of scratch memory, and has 1", errors)[1]

    def check(self, source, arguments, slot, expected):
        """The slot gets these words, with ample scratch memory or the least. Returns the interpreter's launches."""
        for scratch in (["--scratch", self.least_scratch(source, *arguments)], []):
            self.launch(source, *arguments, *scratch, "--save", f"{slot}=out.bin")
            self.assertEqual(unpack((self.dir / "out.bin").read_bytes()), expected, scratch)
        trace = self.spinir_run(self.path_of(source), *arguments, "--trace")[1]
        return [line for line in trace.splitlines() if line.endswith("workgroups")]

    def counts(self, graph, payloads, expected, *arguments):
        given = ["--values", f"payloads={payloads}"] if payloads else []
        return self.check(graph, ["--zeros", f"0.0={len(expected)}", *given, *arguments], "0.0", expected)

    def fails(self, graph, payloads, *expected, arguments=()):
        errors = self.launch(graph, "--zeros", "0.0=4", "--values", f"payloads={payloads}", *arguments, status=1)
        for part in expected:
            self.assertIn(part, errors)

    def recompiled(self, source):
        """The module as it is, and after the optimiser and the SPIR-V back end."""
        path = self.path_of(source)
        self.execute(os.environ["SPIRV2NIR"], path, "--optimize", "--emit", "spirv", "-o", "again.spv")
        return [path, "again.spv"]


class Examples(GraphTest):
    def test_tiles(self):
        rng = random.Random(1)
        tiles = [(rng.randrange(128), rng.choice([1, 30, 128])) for _ in range(6 * 5)]
        greens = [tiles[y // 8 * 6 + x // 8] for y in range(40) for x in range(48)]
        pixels = [(least + rng.randrange(spread)) << 8 | rng.randrange(256) for least, spread in greens]
        self.write("in.bin", pack(pixels))
        arguments = [*SHADE, "--values", "payloads=6,5", "--buffer", "0.0=in.bin", "--blank", "0.1=48x40"]
        for module in self.recompiled(EXAMPLES / "tiles.spvasm"):
            launches = self.check(module, arguments, "0.1", classify_tiles(pixels, 48))
            self.assertEqual([line.split(":")[0] for line in launches[1:]], [f"'shade'[{i}]" for i in range(3)])

    def test_subdivision(self):
        expected = subdivide([0] * 256 * 256, 0, 0, 256, 5)
        arguments = ["--values", "payloads=0,0,256", "--blank", "0.0=256x256"]
        for module in self.recompiled(EXAMPLES / "subdivide.spvasm"):
            launches = self.check(module, arguments, "0.0", expected)
            # The leaves of all six levels are drawn in one launch.
            self.assertEqual([line.split(":")[0] for line in launches], ["'split'[0]"] * 6 + ["'fill'[0]"])

    def test_subdivision_as_png(self):
        arguments = ["--values", "payloads=0,0,256", "--blank", "picture=256x256", "--save", "picture=out.png"]
        self.launch(EXAMPLES / "subdivide.spvasm", *arguments)
        png = (self.dir / "out.png").read_bytes()
        self.assertEqual(png[12:24], b"IHDR" + struct.pack(">II", 256, 256))
        self.assertEqual(zlib.crc32(png[12:29]), int.from_bytes(png[29:33]))
        self.spinir_run(ROOT / "examples" / "square.spvasm", "--values=0.0=0*4", "--buffer=0.9=out.png", "--save=0.9=a")
        self.assertEqual(unpack((self.dir / "a").read_bytes()), subdivide([0] * 256 * 256, 0, 0, 256, 5))

    def test_reduction(self):
        rng = random.Random(2)
        numbers = [rng.getrandbits(32) for _ in range(20_000)]
        odd = [number for number in numbers if number % 2]
        self.write("in.bin", pack(numbers))
        arguments = ["--values", "payloads=79", "--buffer", "0.0=in.bin", "--values", "0.1=0,0"]
        for module in self.recompiled(EXAMPLES / "reduce.spvasm"):
            launches = self.check(module, arguments, "0.1", [sum(odd) % 2**32, len(odd)])
            self.assertEqual(launches[1], f"'sum'[0]: {len(odd)} payloads, {-(-len(odd) // 256)} workgroups")


class Features(GraphTest):
    # Counts the workgroup at word (z * 4 + y) * 4 + x, with its payload's last word, and the grid's x in word 64.
    MARK = """
        %value = get %in %u0 3
        %x = OpCompositeExtract %uint %group 0
        %y = OpCompositeExtract %uint %group 1
        %z = OpCompositeExtract %uint %group 2
        %across = OpCompositeExtract %uint %groups 0
        %z4 = OpIMul %uint %z %u4
        %row = OpIAdd %uint %z4 %y
        %row4 = OpIMul %uint %row %u4
        %at = OpIAdd %uint %row4 %x
        add %at %value
        add %u64 %across"""

    @staticmethod
    def marks(payloads, size):
        words = [0] * 65
        for across, down, deep, value in payloads:
            for x, y, z in itertools.product(range(across), range(down), range(deep)):
                words[(z * 4 + y) * 4 + x] += value * size
                words[64] += across * size
        return words

    def test_fixed_grids(self):
        for size in (1, 3):
            graph = Graph().node("a", self.MARK, size, ["StaticNumWorkgroupsAMDX %u3 %u2 %u4"])
            launches = self.counts(graph, "9,9,9,1,9,9,9,100", self.marks([(3, 2, 4, 1), (3, 2, 4, 100)], size))
            self.assertEqual(launches, ["'a'[0]: 2 payloads, 48 workgroups"])

    def test_dynamic_grids(self):
        rng = random.Random(3)
        payloads = [[*rng.choices(range(5), k=3), rng.randrange(1000)] for _ in range(200)]
        listed = ",".join(map(str, itertools.chain(*payloads)))
        for size in (1, 2):
            launches = self.counts(Graph().node("a", self.MARK, size, []), listed, self.marks(payloads, size))
            self.assertEqual(len(launches), 1)

    def test_a_grid_of_two_shorts(self):
        graph = Graph().node("a", "add %u0 %u1", modes=[], element="Short")
        self.counts(graph, "7,3,5,7,2,2", [19])
        self.counts(graph, "7,300,2", [600])

    def test_writing_the_input_leaves_the_grid(self):
        body = f"%grid = OpAccessChain %word_ptr %in %u0 %u0 %u0\nOpAtomicStore %grid %u1 %u0 %u1\n{self.MARK}"
        self.counts(Graph().node("a", body, modes=[]), "4,4,4,1", self.marks([(4, 4, 4, 1)], 1))

    def test_outputs_of_one_element_type_reach_their_own_nodes(self):
        graph = Graph().output("Left", "left").output("Right", "right")
        graph.node(
            "source",
            """%l = alloc %Left workgroup %u1 %u0
            %r = alloc %Right workgroup %u1 %u0
            put %l %u0 3 %u11
            put %r %u0 3 %u22
            OpEnqueueNodePayloadsAMDX %r
            OpEnqueueNodePayloadsAMDX %l""",
        )
        graph.node("left", "%value = get %in %u0 3\nadd %u0 %value")
        graph.node("right", "%value = get %in %u0 3\nadd %u1 %value")
        for module in self.recompiled(graph):
            self.counts(module, "0*4", [11, 22])

    def test_node_arrays_with_a_count_and_index_for_each_invocation(self):
        # Invocation i sends i % 3 payloads to node 2 + i % 5, if there is one.
        body = """
            %node = OpUMod %uint %lane %u5
            %valid = OpIsNodePayloadValidAMDX %bool %Out %node
            %wanted = OpUMod %uint %lane %u3
            %count = OpSelect %uint %valid %wanted %u0
            %out = alloc %Out invocation %count %node
            %length = OpNodePayloadArrayLengthAMDX %uint %out
            %one = OpUGreaterThan %bool %length %u0
            %two = OpUGreaterThan %bool %length %u1
            if %one
            put %out %u0 3 %lane
            end
            if %two
            put %out %u1 3 %u1000
            end
            OpEnqueueNodePayloadsAMDX %out"""
        for size in (20, 100):
            graph = Graph().output("Out", "leaf", most=2, size=0, base=2, sparse=True).node("source", body, size)
            expected = [0] * 8
            for index in (1, 2, 3, 5):
                modes = [ONE_GROUP, f"ShaderIndexAMDX %u{index}", "IsApiEntryAMDX %false"]
                graph.node("leaf", "%value = get %in %u0 3\nadd %index %value", modes=modes)
                expected[index] = 3 * sum([0, i, i + 1000][i % 3] for i in range(size) if 2 + i % 5 == index)
            self.counts(graph, "0*12", expected)

    def test_workgroup_visibility(self):
        # Each invocation writes a payload, and then reads its neighbour's.
        body = """
            %out = alloc %Out workgroup %u64 %u0
            put %out %lane 3 %lane
            OpControlBarrier %u2 %u2 %u264
            %other = OpBitwiseXor %uint %lane %u33
            %seen = get %out %other 3
            add %u2 %seen
            OpEnqueueNodePayloadsAMDX %out"""
        graph = Graph().output("Out", "leaf", most=64).node("source", body, 64).node("leaf", TALLY)
        self.counts(graph, "0*20", [5 * 64, 5 * 2016, 5 * 2016])

    def test_coalescing_gives_each_payload_to_one_workgroup(self):
        body = """
            %length = OpNodePayloadArrayLengthAMDX %uint %in
            %has_one = OpULessThan %bool %lane %length
            if %has_one
            %value = get %in %lane 3
            add %value %u1
            end"""
        payloads = ",".join(f"0,0,0,{i}" for i in range(23))
        launches = self.counts(Graph().node("a", body, 8, ["CoalescingAMDX"], most=5), payloads, [1] * 23)
        self.assertEqual(launches, ["'a'[0]: 23 payloads, 5 workgroups"])

    def test_shared_inputs(self):
        graph = Graph().node("a", TALLY)
        shares = [f"SharesInputWithAMDX {graph.string('a')} %u0", "IsApiEntryAMDX %false"]
        graph.node(
            "b", "%value = get %in %u0 3\nadd %u2 %value", modes=["StaticNumWorkgroupsAMDX %u3 %u1 %u1", *shares]
        )
        graph.node("c", "%value = get %in %u0 3\nadd %u3 %value", modes=shares)
        for module in self.recompiled(graph):
            self.counts(module, "2,2,1,5,1,1,1,100", [2, 105, 315, 120])

    def test_recursion_up_to_its_limit(self):
        body = """
            add %remaining %u1
            %valid = OpIsNodePayloadValidAMDX %bool %Self %u0
            %count = OpSelect %uint %valid %u2 %u0
            %out = alloc %Self workgroup %count %u0
            OpEnqueueNodePayloadsAMDX %out
            %leaf = alloc %Leaf workgroup %u1 %u0
            OpEnqueueNodePayloadsAMDX %leaf"""
        graph = Graph().output("Self", "a", most=2, element="Empty").output("Leaf", "b", element="Empty")
        graph.node("a", body, modes=[ONE_GROUP, "MaxNodeRecursionAMDX %u6"], element="Empty")
        graph.node("b", "%at = OpIAdd %uint %remaining %u7\nadd %at %u1", element="Empty")
        self.assertEqual(len(self.counts(graph, "", [64, 32, 16, 8, 4, 2, 1, 127])), 8)

    def test_payloads_from_several_nodes_share_a_launch(self):
        def sends(*outputs):
            send = "%o{0} = alloc %{0} invocation %u1 %u0\nput %o{0} %u0 3 %lane\nOpEnqueueNodePayloadsAMDX %o{0}"
            return "\n".join(map(send.format, outputs))

        graph = Graph().output("B", "b").output("C", "c").output("A", "a")
        graph.node("z", sends("A", "B", "C"), 3).node("c", sends("A", "B"), 4).node("b", sends("A"), 5).node("a", TALLY)
        launches = self.counts(graph, "0*8", [2 * (3 + 3 * 4 + 15 * 5), 2 * (3 + 3 * 6 + 15 * 10)])
        self.assertEqual([line[1] for line in launches], ["z", "c", "b", "a"])

    def test_only_the_last_workgroup_finishes_writing(self):
        source = """
            %out = alloc %Out invocation %u1 %u0
            put %out %u0 0 %lane
            put %out %u0 1 %u2
            put %out %u0 2 %u1
            put %out %u0 3 %u0
            OpEnqueueNodePayloadsAMDX %out"""
        finish = """
            %sum = OpAccessChain %word_ptr %in %u0 %u1
            %old = OpAtomicIAdd %uint %sum %u1 %u0 %u1
            %is_last = OpFinishWritingNodePayloadAMDX %bool %in
            if %is_last
            %at = get %in %u0 0
            %all = OpLoad %uint %sum
            add %at %all
            end"""
        graph = Graph(tracks=True).output("Out", "leaf").node("source", source, 6).node("leaf", finish, 40, [])
        self.counts(graph, "0*4", [2 * i * 40 * 40 for i in range(6)])
        self.fails(graph, "1*4", "only another node can launch it", arguments=["-e", "leaf"])

    def test_payloads_that_are_not_enqueued_do_not_run(self):
        body = """
            %value = get %in %u0 3
            %sends = OpUGreaterThan %bool %value %u10
            %out = alloc %Out {} {} %u0
            put %out {} 3 %value
            if %sends
            OpEnqueueNodePayloadsAMDX %out
            end"""
        for form in (("workgroup", "%u40", "%lane"), ("invocation", "%u1", "%u0")):
            graph = Graph().output("Out", "leaf", most=40).node("source", body.format(*form), 40).node("leaf", TALLY)
            self.counts(graph, "0,0,0,20,0,0,0,5,0,0,0,30", [80, 40 * 50])

    def test_payloads_in_functions_and_push_constants(self):
        graph = Graph().output("Out", "leaf")
        graph.types.append("%send_fn = OpTypeFunction %void %Out_ptr")
        graph.code.append("""%send = OpFunction %void None %send_fn
            %array = OpFunctionParameter %Out_ptr
            %send_start = OpLabel
            %from = OpAccessChain %pushed_ptr %push %u0
            %pushed = OpLoad %uint %from
            %to = OpAccessChain %word_ptr %array %u0 %u1
            OpStore %to %pushed
            OpEnqueueNodePayloadsAMDX %array
            OpReturn
            OpFunctionEnd""")
        graph.node("source", "%out = alloc %Out invocation %u1 %u0\n%call = OpFunctionCall %void %send %out", 2)
        self.counts(graph.node("leaf", TALLY), "0*4", [2, 14], "--push", "7")

    def test_a_payload_array_in_a_variable(self):
        graph = Graph().output("Out", "leaf")
        graph.types += ["%kept_ptr = OpTypePointer Private %Out_ptr", "%kept = OpVariable %kept_ptr Private"]
        body = """
            %out = alloc %Out workgroup %u1 %u0
            OpStore %kept %out
            %again = OpLoad %Out_ptr %kept
            put %again %u0 3 %u9
            OpEnqueueNodePayloadsAMDX %again"""
        self.counts(graph.node("source", body).node("leaf", TALLY), "0*8", [2, 18])

    def test_one_of_all_the_workgroups_that_share_a_payload_is_the_last(self):
        finish = "%is_last = OpFinishWritingNodePayloadAMDX %bool %in\nif %is_last\nadd %u0 %u1\nend"
        graph = Graph(tracks=True).output("Out", "a")
        graph.node("source", "%out = alloc %Out invocation %u1 %u0\nOpEnqueueNodePayloadsAMDX %out", 5)
        grid = "StaticNumWorkgroupsAMDX %u3 %u1 %u1"
        graph.node("a", finish, modes=[grid])
        graph.node("b", finish, modes=[grid, f"SharesInputWithAMDX {graph.string('a')} %u0", "IsApiEntryAMDX %false"])
        self.counts(graph, "0*4", [5])

    def test_allocating_in_a_loop(self):
        body = """
            %turns = get %in %u0 3
            OpBranch %loop
            %loop = OpLabel
            %i = OpPhi %uint %u0 %start %next %loop
            %out = alloc %Out workgroup %u1 %u0
            put %out %u0 3 %i
            OpEnqueueNodePayloadsAMDX %out
            %next = OpIAdd %uint %i %u1
            %again = OpULessThan %bool %next %turns
            OpLoopMerge %done %loop None
            OpBranchConditional %again %loop %done
            %done = OpLabel"""
        graph = Graph().output("Out", "leaf", most=8).node("source", body).node("leaf", TALLY)
        self.counts(graph, "0,0,0,8,0,0,0,3", [11, 31])
        self.fails(graph, "0,0,0,100", "overflows: a workgroup sent more than NodeMaxPayloadsAMDX allows")


class Faults(GraphTest):
    """What every device finds."""

    SEND = """%count = get %in %u0 0
        %node = get %in %u0 1
        OpLine %file 12 0
        %out = alloc %Out workgroup %count %node
        OpEnqueueNodePayloadsAMDX %out"""

    def test_too_many_payloads(self):
        graph = Graph().output("Out", "b", most=4).node("a", self.SEND, 64).node("b", "add %u0 %u1")
        message = "an allocation of 5 payloads is past its NodeMaxPayloadsAMDX of 4"
        self.fails(graph, "4,0,0,0,5,0,0,0", message, "for payload 1 of the node 'a'[0]", "graph.hlsl:12")

    def test_no_such_node(self):
        graph = Graph().output("Out", "b", most=4).node("a", self.SEND).node("b", "add %u0 %u1")
        self.fails(graph, "1,3,0,0", "payloads are allocated for 'b'[3], which is no node of their output")
        self.counts(graph, "0,3,0,0,2,0,0,0", [2])

    def test_recursion_past_its_limit(self):
        body = "%out = alloc %Out workgroup %u1 %u0\nOpEnqueueNodePayloadsAMDX %out"
        graph = Graph().output("Out", "a").node("a", body, modes=[ONE_GROUP, "MaxNodeRecursionAMDX %u3"])
        self.fails(graph, "0*4", "the node recurses past its MaxNodeRecursionAMDX of 3")

    def test_a_grid_past_its_limit(self):
        graph = Graph().node("a", modes=["MaxNumWorkgroupsAMDX %u4 %u4 %u1"])
        self.fails(graph, "4,4,1,0,1,5,1,0", "a payload asks for 5 workgroups along y, and the node allows 4")
        self.fails(Graph().node("a", modes=[]), "65535,65535,65535,0", "more workgroups than the limit of 16777216")
