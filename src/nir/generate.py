#!/usr/bin/env python3
"""Renders a Mako template over NIR's tables.

usage: generate.py TEMPLATE OUTPUT
"""

import sys
from pathlib import Path

import tables
from mako.template import Template
from tables.model import REFS, identifier


def main(template: str, output: str) -> None:
    text = Template(Path(template).read_text(), strict_undefined=True).render(
        ENUMS=tables.ENUMS, OPS=tables.OPS, INDICES=tables.INDICES, REFS=REFS, identifier=identifier
    )
    # An unchanged output keeps its time stamp, and so causes no rebuild.
    path = Path(output)
    if not path.exists() or path.read_text() != text:
        path.write_text(text)


if __name__ == "__main__":
    main(*sys.argv[1:])
