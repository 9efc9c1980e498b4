"""Programs for what neither piglit nor the drawing harness reaches, on lavapipe with and without the layer."""

import json
import os
import shutil
import subprocess
import unittest

from process import ProcessTest

NO_LAVAPIPE = 77
PRELUDE = """#version 460
#extension GL_EXT_buffer_reference : require
layout(buffer_reference) buffer Results { uint words[]; };
layout(push_constant) uniform Push { Results results; uvec2 scene; };
"""
EXTENSIONS = {"task": "mesh_shader", "mesh": "mesh_shader", "comp": "ray_query", "frag": "mesh_shader"}
PIXEL = "uint pixel = uint(gl_FragCoord.y) * 8 + uint(gl_FragCoord.x);"
PIXELS = [(x, y) for y in range(8) for x in range(8)]


def triangle(far):
    return f"""layout(location = 0) out vec2 place;
        void main() {{
          place = vec2(gl_VertexIndex & 1, gl_VertexIndex >> 1) * {far};
          gl_Position = vec4(place / 4 - 1, 0, 1);
        }}"""


def first_hit(x, y):
    """The custom index times 100 plus the distance, where the triangle is ignored in row 2."""
    return 501 if x + y < 8 and y != 2 else 902 if x >= 4 else 0


@unittest.skipUnless(shutil.which("glslangValidator"), "needs glslang-tools")
class Stages(ProcessTest):
    def results(self, **stages):
        """They must be the same with the layer, and all stages must go through it."""
        for stage, text in stages.items():
            name = "ray_tracing" if stage.startswith("r") else EXTENSIONS.get(stage)
            source = self.write(
                f"a.{stage}", PRELUDE + (f"#extension GL_EXT_{name} : require\n" if name else "") + text
            )
            self.execute("glslangValidator", "--target-env", "vulkan1.2", source, "-o", f"{source}.spv")
        command = [os.environ["RUN_STAGES"], *(f"a.{stage}.spv" for stage in stages)]
        original = subprocess.run(command, cwd=self.dir, capture_output=True, text=True, check=False)
        if original.returncode == NO_LAVAPIPE:
            self.skipTest("needs lavapipe with Vulkan 1.4")
        self.assertEqual(original.returncode, 0, original.stderr)
        layer = {"VK_INSTANCE_LAYERS": "VK_LAYER_SPINIR_recompile", "SPINIR_LAYER_SUMMARY": "summary"}
        ours, _ = self.execute(*command, env=layer | {"SPINIR_LAYER_STRICT": "1"})
        self.assertEqual(json.loads((self.dir / "summary").read_text())["recompiled"], len(stages))
        self.assertEqual(ours.split(), original.stdout.split())
        return [int(word) for word in ours.split()]

    def counts(self, declarations, statements):
        fragment = f"{declarations} void main() {{ {PIXEL} {statements} atomicAdd(results.words[pixel], 1); }}"
        return self.results(vert=triangle(16), frag=fragment)[:64]

    def test_a_plain_fragment_shader_does_not_shade_each_sample(self):
        # Clipping may part the triangle, and then a pixel on the seam is shaded twice.
        self.assertLessEqual(set(self.counts("", "")), {1, 2})

    def test_a_dead_read_of_the_sample_id_shades_each_sample(self):
        self.assertEqual(self.counts("", "int unused = gl_SampleID;"), [4] * 64)

    def test_a_dead_read_of_a_sample_input_shades_each_sample(self):
        self.assertEqual(self.counts("layout(location = 0) sample in vec2 place;", "vec2 unused = place;"), [4] * 64)

    def test_interpolation_at_samples(self):
        fragment = f"""layout(location = 0) centroid in vec2 place;
            void main() {{
              {PIXEL}
              vec2 mixed = interpolateAtSample(place, 3 - gl_SampleID) + interpolateAtOffset(place, vec2(0.25));
              mixed += gl_SamplePosition;
              results.words[pixel * 4 + gl_SampleID] = gl_SampleMaskIn[0] +
                  uint(dot(round(mixed * 16), vec2(16, 8192)));
            }}"""
        found = self.results(vert=triangle(11.3), frag=fragment)
        self.assertGreater(len(set(found)), 150)
        self.assertEqual(found[-1], 0)

    def test_tasks_and_meshes(self):
        payload = "struct Payload { uint colors[4]; }; taskPayloadSharedEXT Payload payload;"
        found = self.results(
            task=f"""layout(local_size_x = 4) in; {payload}
                void main() {{
                  payload.colors[gl_LocalInvocationIndex] = 100 * (gl_LocalInvocationIndex + 1);
                  barrier();
                  EmitMeshTasksEXT(4, 1, 1);
                }}""",
            mesh=f"""layout(local_size_x = 4) in; {payload}
                layout(triangles, max_vertices = 4, max_primitives = 2) out;
                layout(location = 0) out float height[];
                layout(location = 1) perprimitiveEXT flat out uint color[];
                void main() {{
                  uint i = gl_LocalInvocationIndex, column = gl_WorkGroupID.x;
                  SetMeshOutputsEXT(4, 2);
                  gl_MeshVerticesEXT[i].gl_Position = vec4((column + (i & 1)) / 2.0 - 1, (i & 2) - 1.0, 0, 1);
                  height[i] = (i & 2) * 4;
                  if (i < 2) {{
                    gl_PrimitiveTriangleIndicesEXT[i] = uvec3(0, 1, 2) + i;
                    gl_MeshPrimitivesEXT[i].gl_CullPrimitiveEXT = column == 2;
                    color[i] = payload.colors[column];
                  }}
                }}""",
            frag=f"""layout(location = 0) in float height;
                layout(location = 1) perprimitiveEXT flat in uint color;
                void main() {{ {PIXEL} results.words[pixel] = color + uint(height); }}""",
        )
        self.assertEqual(found[:64], [0 if x // 2 == 2 else 100 * (x // 2 + 1) + y for x, y in PIXELS])

    def test_a_ray_query(self):
        found = self.results(
            comp="""layout(local_size_x = 8, local_size_y = 8) in;
                void main() {
                  rayQueryEXT query;
                  vec3 origin = vec3(gl_LocalInvocationID.xy + 0.5, 0);
                  rayQueryInitializeEXT(query, accelerationStructureEXT(scene), 0, 255, origin, 0, vec3(0, 0, 1), 9);
                  while (rayQueryProceedEXT(query)) {
                    if (rayQueryGetIntersectionTypeEXT(query, false) == gl_RayQueryCandidateIntersectionAABBEXT) {
                      if (rayQueryGetIntersectionTypeEXT(query, true) == 0)
                        rayQueryGenerateIntersectionEXT(query, 2.25);
                    } else if (gl_LocalInvocationID.y != 2) {
                      rayQueryConfirmIntersectionEXT(query);
                    }
                  }
                  if (rayQueryGetIntersectionTypeEXT(query, true) == 0) return;
                  results.words[gl_LocalInvocationIndex] = uint(rayQueryGetIntersectionTEXT(query, true) + 0.5) +
                      100 * rayQueryGetIntersectionInstanceCustomIndexEXT(query, true);
                }"""
        )
        self.assertEqual(found[:64], [first_hit(x, y) for x, y in PIXELS])

    def test_a_ray_pipeline(self):
        payload = "layout(location = 0) rayPayloadInEXT uvec2 payload;"
        found = self.results(
            rgen="""layout(location = 0) rayPayloadEXT uvec2 payload;
                layout(location = 1) callableDataEXT uint data;
                void main() {
                  payload = uvec2(77, 0);
                  vec3 origin = vec3(gl_LaunchIDEXT.xy + 0.5, 0);
                  traceRayEXT(accelerationStructureEXT(scene), 0, 255, 0, 0, 0, origin, 0, vec3(0, 0, 1), 9, 0);
                  data = payload.x;
                  executeCallableEXT(0, 1);
                  uint pixel = gl_LaunchIDEXT.y * 8 + gl_LaunchIDEXT.x;
                  results.words[pixel] = data;
                  results.words[64 + pixel] = payload.y;
                }""",
            rmiss=payload + "void main() { payload.x = 0; }",
            rcall="layout(location = 1) callableDataInEXT uint data; void main() { data *= 3; }",
            rahit=payload + "void main() { payload.y += 1; if (gl_LaunchIDEXT.y == 2) ignoreIntersectionEXT; }",
            rchit=payload
            + """hitAttributeEXT vec2 place;
                void main() {
                  payload.x = gl_InstanceCustomIndexEXT * 100 + uint(gl_HitTEXT + 0.5);
                  payload.y += 16 * uint(place.x * 8.5);
                }""",
            rint="hitAttributeEXT vec2 place; void main() { place = vec2(1); reportIntersectionEXT(2.25, 7); }",
        )
        self.assertEqual(found[:64], [3 * first_hit(x, y) for x, y in PIXELS])
        self.assertEqual((found[64 + 3], found[64 + 16], found[64 + 63]), (16 * 3 + 1, 1, 16 * 8))
