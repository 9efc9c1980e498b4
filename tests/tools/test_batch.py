"""spirv2nir with many files."""

import os
import pty
import subprocess

from process import SQUARE, ProcessTest

SPIRV2NIR = os.environ["SPIRV2NIR"]


class Batch(ProcessTest):
    def setUp(self):
        super().setUp()
        (self.dir / "in" / "deep").mkdir(parents=True)
        module = self.assemble(SQUARE)
        for number in range(40):
            self.write(f"in/deep/{number}.spv", module)
        self.write("in/text.spvasm", SQUARE.read_text())
        self.write("in/notes.txt", "no module")

    def test_a_directory_keeps_its_shape(self):
        _, errors = self.execute(SPIRV2NIR, "--optimize", "-j", "4", "in", "-o", "out")
        self.assertEqual(errors, "0 of 41 files failed\n")
        expected, _ = self.execute(SPIRV2NIR, "--optimize", SQUARE)
        outputs = list((self.dir / "out").rglob("*.*"))
        self.assertEqual({path.read_text() for path in outputs}, {expected})
        self.assertEqual(len(outputs), 41)
        self.assertIn(self.dir / "out/deep/7.nir", outputs)

    def test_each_failure_is_reported_and_the_rest_go_on(self):
        self.write("in/deep/3.spv", self.assemble(SQUARE)[:-8])
        _, errors = self.execute(SPIRV2NIR, "--emit", "spirv", "absent.spv", "in", "-o", "out", status=1)
        self.assertRegex(errors, r"(?m)^in/deep/3.spv: .*error")
        self.assertIn("cannot read absent.spv", errors)
        self.assertTrue(errors.endswith("2 of 42 files failed\n"))
        self.assertEqual(len(list((self.dir / "out").rglob("*.spv"))), 40)

    def test_without_a_directory_nothing_is_written(self):
        self.assertEqual(self.execute(SPIRV2NIR, "in"), ("", "0 of 41 files failed\n"))
        self.assertEqual([path.name for path in self.dir.iterdir()], ["in"])

    def test_two_inputs_cannot_share_an_output(self):
        self.write("in/text.spv", self.assemble(SQUARE))
        self.assertIn("would both go to out/text.nir", self.execute(SPIRV2NIR, "in", "-o", "out", status=1)[1])
        self.assertFalse((self.dir / "out").exists())

    def test_a_terminal_gets_a_progress_bar(self):
        reader, writer = pty.openpty()
        self.addCleanup(os.close, reader)
        self.addCleanup(os.close, writer)
        subprocess.run([SPIRV2NIR, "-j1", "in/text.spvasm", "in/deep/0.spv"], cwd=self.dir, stderr=writer, check=True)
        self.assertIn(b"[########        ] 1/2\r", os.read(reader, 4096))
