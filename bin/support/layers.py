"""Checks that includes point down the layers."""

import re
from pathlib import Path, PurePath

# What each layer stands on. It may also include whatever those stand on.
BELOW = {
    "util": [],
    "spirv": ["util"],
    "nir": ["util"],
    "mapping": ["spirv", "nir"],
    "vtn": ["mapping"],
    "backend/spirv": ["backend", "mapping"],
    "backend/interp": ["backend"],
    "backend/ptx": ["backend"],
    "backend": ["nir"],
    "pipe": ["backend/spirv", "backend/interp", "backend/ptx"],
    "api": ["vtn", "pipe"],
    "drivers": ["api"],
    "tools": ["api"],
}
INCLUDE = re.compile(r'\s*#\s*include\s*(?:"([^"]+)"|<(spinir/[^>]+)>)')


def visible_from(layer: str) -> set[str]:
    return {layer}.union(*map(visible_from, BELOW[layer]))


def layer_of(path: PurePath) -> str | None:
    """The layer of a path that is relative to src/ or include/."""
    if path.parent == PurePath("spinir"):
        return "api"
    inside = path.relative_to("spinir") if path.is_relative_to("spinir") else path
    return next((layer for layer in BELOW if inside.is_relative_to(layer)), None)


def faults(file: Path, text: str) -> list[str]:
    layer = layer_of(PurePath(*file.parts[1:]))
    if not layer:
        return [f"{file}: in no layer; add its directory to bin/support/layers.py"]
    found = []
    for number, line in enumerate(text.splitlines(), 1):
        if not (match := INCLUDE.match(line)):
            continue
        header = PurePath(match[1] or match[2])
        used = layer_of(header)
        if ".." in header.parts:
            found.append(f"{file}:{number}: name {header} from src/ or include/")
        elif used and used not in visible_from(layer):
            found.append(f"{file}:{number}: the layer {layer} may not include {header}")
        elif used and file.parts[0] == "include" and header.parts[0] != "spinir":
            found.append(f"{file}:{number}: an installed header may not include {header}, which is not installed")
    return found


def check(root: Path, files: list[Path]) -> bool:
    sources = [f for f in files if f.parts[0] in ("src", "include") and f.suffix in (".cpp", ".h", ".inc", ".mako")]
    found = [fault for file in sources for fault in faults(file, (root / file).read_text())]
    for fault in found:
        print(fault)
    return not found
