"""What the tests of the tools share."""

import os
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
SQUARE = ROOT / "examples" / "square.spvasm"


class ProcessTest(unittest.TestCase):
    """Runs programs in a directory of its own."""

    def setUp(self):
        self.dir = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def write(self, name, contents):
        (self.dir / name).write_bytes(contents.encode() if isinstance(contents, str) else contents)
        return name

    def execute(self, *command, status=0, stdin=b"", env=None):
        """Returns standard output and standard error."""
        environment = os.environ | (env or {})
        done = subprocess.run(command, input=stdin, cwd=self.dir, env=environment, capture_output=True, check=False)
        errors = done.stderr.decode(errors="replace")
        self.assertEqual(done.returncode, status, errors or done.stdout.decode(errors="replace"))
        return done.stdout.decode(errors="replace"), errors

    def assemble(self, source):
        """The module that spirv2nir makes of an assembly file, taken from its dump."""
        dumps = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.execute(os.environ["SPIRV2NIR"], source, env={"SPINIR_SPIRV_DUMP_PATH": str(dumps)})
        (dump,) = dumps.iterdir()
        return dump.read_bytes()
