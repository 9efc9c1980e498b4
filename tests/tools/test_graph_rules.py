"""The rules between the nodes of a work graph, the interpreter's checks on graphs, and how the tools show them."""

import json
import os

import test_graphs
from nodes import ONE_GROUP, Graph
from test_graphs import EXAMPLES, SHADE


def sends(output, index="%u0"):
    return f"%out = alloc %{output} workgroup %u1 {index}\nOpEnqueueNodePayloadsAMDX %out"


class Rules(test_graphs.GraphTest):
    def refused(self, graph, message):
        self.fails(graph, "0*4", message)

    def test_an_id_is_unique(self):
        self.refused(Graph().node("a").node("a"), "two nodes are called 'a'[0]")
        self.fails(Graph().node("a").node("b"), "0*4", "two nodes are called 'a'[0]", arguments=["--node", "b=a"])

    def test_nodes_of_one_name_agree(self):
        second = [ONE_GROUP, "ShaderIndexAMDX %u1"]
        differ = "the nodes 'a'[0] and 'a'[1] differ in "
        self.refused(Graph().node("a").node("a", modes=second, element="Word"), differ + "the size of their payloads")
        self.refused(Graph().node("a", modes=["CoalescingAMDX"]).node("a", modes=second), differ + "how they are")
        self.refused(Graph().node("a").node("a", modes=second, model="MeshEXT"), differ + "their execution model")

    def test_an_output_fits_its_target(self):
        graph = Graph().output("Out", "b", element="Word").node("a", sends("Out")).node("b")
        self.refused(graph, "the payloads of the node 'a'[0] have 4 bytes, and the node 'b'[0] takes 16")

    def test_both_sides_track_finishing(self):
        graph = Graph(tracks=True)
        graph.types.append("%Other = OpTypeStruct %uvec3 %uint")
        graph.decorations += ["OpMemberDecorate %Other 0 Offset 0", "OpMemberDecorate %Other 1 Offset 12"]
        graph.output("Out", "b").node("a", sends("Out")).node("b", element="Other")
        self.refused(graph, "the nodes 'a'[0] and 'b'[0] disagree on TrackFinishWritingAMDX")

    def test_an_array_that_is_not_sparse_is_full(self):
        graph = Graph().output("Out", "b", size=3).node("a", sends("Out")).node("b")
        graph.node("b", modes=[ONE_GROUP, "ShaderIndexAMDX %u2"])
        self.refused(graph, "an output of the node 'a'[0] is not sparse, and there is no node 'b'[1]")

    def test_sharing_needs_an_owner(self):
        def sharing(graph, name, owner, **more):
            modes = [ONE_GROUP, f"SharesInputWithAMDX {graph.string(owner)} %u0", "IsApiEntryAMDX %false"]
            return graph.node(name, modes=modes, **more)

        self.refused(sharing(Graph().node("a"), "b", "c"), "shares the input of 'c'[0], which is not in the graph")
        self.refused(sharing(sharing(Graph().node("a"), "b", "a"), "c", "b"), "which has none of its own")
        self.refused(sharing(Graph().node("a"), "b", "a", element="Word"), "the node 'b'[0] takes 4")
        graph = Graph().output("Out", "c").node("a", sends("Out")).node("b")
        self.refused(sharing(graph, "c", "b"), "which only shares another's input")

    def test_only_a_node_itself_recurses(self):
        self.refused(Graph().output("A", "a").node("a", sends("A")), "lacks MaxNodeRecursionAMDX")
        graph = Graph().output("B", "b").output("C", "c")
        self.refused(graph.node("a", sends("B")).node("b", sends("C")).node("c", sends("B")), "is on a cycle")

    def test_a_chain_within_one_array_is_no_cycle(self):
        graph = Graph().output("A", "a", size=2).node("a", sends("A", "%u1"))
        self.counts(graph.node("a", "add %u0 %u5", modes=[ONE_GROUP, "ShaderIndexAMDX %u1"]), "0*4", [5])

    def test_limits(self):
        self.refused(Graph().node("a", modes=[ONE_GROUP, "MaxNodeRecursionAMDX %u1024"]), "can be 1025 deep")
        self.refused(Graph().node("a", modes=["StaticNumWorkgroupsAMDX %u1 %u0 %u1"]), "is empty")
        self.refused(Graph().node("a", modes=["StaticNumWorkgroupsAMDX %u1 %u70000 %u1"]), "is past the limit")
        self.refused(Graph().node("a", modes=[], element="Word"), "the node 'a'[0] has no grid")

    def test_the_host_launches_only_entries(self):
        graph = Graph().node("a").node("b", modes=[ONE_GROUP, "IsApiEntryAMDX %false"])
        self.fails(graph, "0*4", "the node 'b'[0] sets IsApiEntryAMDX to false", arguments=["-e", "b"])
        self.refused(Graph().node("a").node("b"), "the host may launch\n  a[0]\n  b[0]")


class Checks(test_graphs.GraphTest):
    def test_an_index_outside_its_payloads(self):
        graph = Graph().node("a", "OpLine %file 7 0\n%value = get %in %lane 3\nadd %u0 %value", 2)
        self.fails(graph, "0*8", "out-of-bounds index 1 into an array of 1 payload", "invocation 1", "graph.hlsl:7")

    def test_an_access_outside_a_buffer(self):
        graph = Graph().output("Out", "b").node("a", sends("Out")).node("b", "OpLine %file 9 0\nadd %u4 %u1", 2)
        self.fails(graph, "0*4", "out-of-bounds atomic write", "graph.hlsl:9", "in the node 'b'[0]")

    def test_a_race_on_a_payload(self):
        body = "%out = alloc %Out workgroup %u1 %u0\nOpLine %file 3 0\nput %out %u0 3 %lane"
        graph = Graph().output("Out", "b").node("a", body + "\nOpEnqueueNodePayloadsAMDX %out", 2).node("b")
        self.fails(graph, "0*4", "data race", "graph.hlsl:3")

    def test_allocating_hides_no_race(self):
        graph = Graph().output("Out", "b")
        graph.types += ["%shared_ptr = OpTypePointer Workgroup %uint", "%shared = OpVariable %shared_ptr Workgroup"]
        body = f"""%is_first = OpIEqual %bool %lane %u0
            if %is_first
            OpStore %shared %u1
            end
            {sends("Out")}
            %value = OpLoad %uint %shared"""
        self.fails(graph.node("a", body, 64).node("b"), "0*4", "data race")

    def test_uniform_control_flow(self):
        body = f"%is_first = OpIEqual %bool %lane %u0\nif %is_first\n{sends('Out')}\nend"
        self.fails(Graph().output("Out", "b").node("a", body, 2).node("b"), "0*4", "needs uniform control flow")

    def test_uniform_operands(self):
        for role, operands in (("count", "%lane %u0"), ("node index", "%u0 %lane")):
            graph = Graph().output("Out", "b").node("a", f"%out = alloc %Out workgroup {operands}", 2).node("b")
            self.fails(graph, "0*4", f"the {role} of payloads with workgroup visibility is not uniform")


class Views(test_graphs.GraphTest):
    def spirv2nir(self, *arguments):
        return self.execute(os.environ["SPIRV2NIR"], *arguments)

    def test_reflection(self):
        graph = json.loads(self.spirv2nir(EXAMPLES / "subdivide.spvasm", "--reflect")[0])
        fill, split = graph["nodes"]
        self.assertEqual([fill[key] for key in ("name", "launch", "max_grid")], ["fill", "dynamic", [32, 32, 1]])
        self.assertEqual([split[key] for key in ("api_entry", "max_recursion", "payload_size")], [True, 5, 12])
        edges = [(edge["from"]["name"], edge["to"]["name"], edge["payload_size"]) for edge in graph["edges"]]
        self.assertEqual(edges, [("split", "split", 12), ("split", "fill", 20)])

    def test_one_entry_point_has_its_node(self):
        one = json.loads(self.spirv2nir(EXAMPLES / "reduce.spvasm", "--reflect", "-e", "sum")[0])
        self.assertEqual([node["launch"] for node in one["nodes"]], ["coalescing"])
        self.assertEqual([(edge["to"]["name"], edge["resolved"]) for edge in one["edges"]], [("total", False)])

    def test_recompiling_keeps_the_graph(self):
        for name in ("tiles", "subdivide", "reduce"):
            renaming = SHADE if name == "tiles" else []
            modules = self.recompiled(EXAMPLES / f"{name}.spvasm")
            before, after = (self.spirv2nir(module, "--reflect", *renaming) for module in modules)
            self.assertEqual(before, after)
            self.assertEqual(before[1], "")

    def test_a_part_of_a_graph_gets_a_warning(self):
        drawing, warnings = self.spirv2nir(EXAMPLES / "tiles.spvasm", "--emit", "dot")
        self.assertIn("there is no node 'shade'[0]", warnings)
        self.assertIn('[label="shade[0]\\l", style=dotted]', drawing)
        drawing, _ = self.spirv2nir(EXAMPLES / "tiles.spvasm", "--emit", "dot", *SHADE)
        self.assertEqual(drawing.count(" -> "), 3)

    NAME = 'x"]; y -> z [label="\\N &amp;'

    def test_names_stay_text(self):
        arguments = [EXAMPLES / "reduce.spvasm", "--node", f"filter={self.NAME}"]
        self.assertEqual(json.loads(self.spirv2nir(*arguments, "--reflect")[0])["edges"][1]["from"]["name"], self.NAME)
        drawing = self.spirv2nir(*arguments, "--emit", "dot")[0]
        self.assertIn(r'n2 [label="\"x\\\"]; y -> z [label=\\\"\\\\N &amp;amp;\"[0]\l', drawing)
