#!/usr/bin/env python3
"""Renders a Mako template over the SPIR-V grammars.

usage: generate.py GRAMMAR_DIRECTORY OUTPUT TEMPLATE [INPUT...]
"""

import sys
from pathlib import Path

from grammar import EXTENDED_SETS, Grammar, snake_case
from mako.template import Template


def main(directory: str, output: str, template: str, *inputs: str) -> None:
    text = Template(Path(template).read_text()).render(
        grammar=Grammar(Path(directory)), EXTENDED_SETS=EXTENDED_SETS, snake_case=snake_case, inputs=map(Path, inputs)
    )
    # An unchanged output keeps its time stamp, and so causes no rebuild.
    path = Path(output)
    if not path.exists() or path.read_text() != text:
        path.write_text(text)


if __name__ == "__main__":
    main(*sys.argv[1:])
