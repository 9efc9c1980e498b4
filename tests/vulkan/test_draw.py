"""Draws with the corpus's vertex and fragment shaders on lavapipe, as they are and recompiled.

Every 5th shader takes part, or every Nth with SPINIR_DRAW_STEP=N. With SPINIR_DRAW_LOG=FILE each outcome is written.
"""

import csv
import os
import subprocess
import sys
from collections import Counter
from pathlib import Path

from process import ProcessTest

NO_LAVAPIPE = 77
CONSTANT_COLOR = """OpCapability Shader
OpMemoryModel Logical GLSL450
OpEntryPoint {model} %main "main" %color
{mode}
OpDecorate %color Location 0
%void = OpTypeVoid
%Main = OpTypeFunction %void
%float = OpTypeFloat 32
%Pointer = OpTypePointer Output %float
%color = OpVariable %Pointer Output
%value = OpConstant %float {value}
%main = OpFunction %void None %Main
%entry = OpLabel
OpStore %color %value
OpReturn
OpFunctionEnd
"""


class Draw(ProcessTest):
    def outcomes(self, rows):
        """One for each row. A process that dies is replaced."""
        env = os.environ | {"LP_NUM_THREADS": "0", "GALLIVM_PERF": "nopt", "MESA_SHADER_CACHE_DIR": str(self.dir)}
        while rows:
            request = "".join("\t".join(map(str, row)) + "\n" for row in rows[:50])
            done = subprocess.run(os.environ["DRAW"], input=request, env=env, capture_output=True, text=True)
            if done.returncode == NO_LAVAPIPE:
                self.skipTest("needs lavapipe with Vulkan 1.4")
            lines = done.stdout.splitlines()
            found = [line for line in lines if line != "drawn"]
            if len(found) < len(rows[:50]):
                found.append("failed: crash" if lines[-1:] == ["drawn"] else "unfed: crash on the original")
            yield from found
            rows = rows[len(found) :]

    def test_the_harness_tells_shaders_apart(self):
        fragment = "OpExecutionMode %main OriginUpperLeft"
        for stage, model, mode in ("vs", "Vertex", ""), ("fs", "Fragment", fragment):
            for value in 0, 1, 2:
                text = CONSTANT_COLOR.format(model=model, mode=mode, value=value)
                self.write(f"{value}.spv", self.assemble(self.write("color.spvasm", text)))
            zero, one, two = (self.dir / f"{value}.spv" for value in range(3))
            found = list(self.outcomes([(one, stage, "main"), (one, stage, "main", two), (zero, stage, "main")]))
            self.assertEqual([outcome.partition(":")[0] for outcome in found], ["same", "different", "blank"])

    def test_the_corpus_draws_the_same(self):
        if not os.environ.get("SPINIR_CORPUS"):
            self.skipTest("SPINIR_CORPUS is not set")
        manifest = Path(os.environ["SPINIR_CORPUS"]).resolve()
        table = csv.DictReader(manifest.read_text().splitlines(), delimiter="\t")
        chosen = [row for row in table if row["stage"] in ("vs", "fs") and row["env"] == "vulkan"]
        chosen = chosen[:: int(os.environ.get("SPINIR_DRAW_STEP", "5"))]
        rows = [(manifest.parent / row["file"], row["stage"], row["entry"]) for row in chosen]
        counts = Counter()
        wrong = []
        with open(os.environ.get("SPINIR_DRAW_LOG", os.devnull), "w") as log:
            for row, outcome in zip(chosen, self.outcomes(rows), strict=True):
                line = f"{row['file']} {row['stage']} {row['entry']}: {outcome}"
                print(line, file=log, flush=True)
                counts[outcome.partition(":")[0]] += 1
                if outcome.startswith(("different", "failed")):
                    wrong.append(line)
        print(dict(counts), file=sys.stderr)
        self.assertEqual(wrong, [])
        self.assertGreater(counts["same"], len(rows) / 2)
