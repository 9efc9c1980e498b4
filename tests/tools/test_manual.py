"""What the README and the manual show as output is what the tools print."""

import os
import shlex

from manual import PAGES, README, blocks
from process import ROOT, ProcessTest


class Manual(ProcessTest):
    def output_of(self, line):
        script, tool, *arguments = shlex.split(line)
        self.assertEqual(script, "bin/run")
        output, errors = self.execute(os.environ[tool.upper().replace("-", "_")], *arguments)
        return errors + output

    def setUp(self):
        super().setUp()
        (self.dir / "examples").symlink_to(ROOT / "examples")

    def test_the_first_command_of_the_readme(self):
        self.assertIn(blocks(README, "text")[0], self.output_of(blocks(README, "sh")[0].splitlines()[0]))

    def test_console_sessions(self):
        sessions = [block for page in PAGES for block in blocks(page, "console")]
        self.assertTrue(sessions)
        for session in sessions:
            command, _, shown = session.replace("\\\n", "").removeprefix("$ ").partition("\n")
            self.assertEqual(self.output_of(command), shown, command)
