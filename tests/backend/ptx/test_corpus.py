"""Has ptxas assemble the corpus's compute shaders and kernels: a sample, or with SPINIR_PTX_CORPUS=all every one."""

import csv
import os
import random
import shutil
import subprocess
import unittest
from pathlib import Path

from process import ProcessTest

SAMPLE = 100
SHARE_ACCEPTED = 0.97
REFUSALS = "does not support|is not supported|is past the limit|nothing defines it"


@unittest.skipUnless(shutil.which("ptxas"), "ptxas is not installed")
@unittest.skipUnless(os.environ.get("SPINIR_CORPUS"), "SPINIR_CORPUS is not set")
class Corpus(ProcessTest):
    def test_each_entry_point_assembles_or_is_refused_by_name(self):
        manifest = Path(os.environ["SPINIR_CORPUS"]).resolve()
        with manifest.open(newline="") as lines:
            rows = [row for row in csv.DictReader(lines, delimiter="\t") if row["stage"] in ("cs", "cl")]
        is_whole = os.environ.get("SPINIR_PTX_CORPUS") == "all"
        chosen = rows if is_whole else random.Random(1).sample(rows, min(SAMPLE, len(rows)))
        accepted = 0
        for number, row in enumerate(chosen):
            target = ("sm_75", "sm_90")[number % 2]
            options = [
                "--emit",
                "ptx",
                "--target",
                target,
                "--stage",
                row["stage"],
                "--entry",
                row["entry"],
                "--debug-info",
            ]
            command = [os.environ["SPIRV2NIR"], *options, manifest.parent / row["file"], "-o", self.dir / "out.ptx"]
            done = subprocess.run(command, capture_output=True, text=True, check=False)
            with self.subTest(row["file"], entry=row["entry"]):
                if done.returncode == 0:
                    self.execute("ptxas", "-O0", f"-arch={target}", "out.ptx")
                    accepted += 1
                else:
                    self.assertEqual(done.returncode, 1)
                    self.assertRegex(done.stderr, REFUSALS)
        print(f"# {accepted} of {len(chosen)} assemble")
        # A sample may hold more than its share of refusals.
        self.assertGreaterEqual(accepted / len(chosen), SHARE_ACCEPTED if is_whole else SHARE_ACCEPTED - 0.07)
