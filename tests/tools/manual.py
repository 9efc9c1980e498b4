"""Reads the examples of the README and the manual."""

import re
import textwrap

from process import ROOT

README = ROOT / "README.rst"
PAGES = [README, *sorted((ROOT / "docs").glob("*.rst"))]


def blocks(page, language):
    found = re.findall(rf"^\.\. code-block:: {language}\n\n((?:   .*\n|\n)+)", page.read_text(), re.MULTILINE)
    return [textwrap.dedent(block).strip() + "\n" for block in found]
