"""Debian's piglit: its shader tests, on Zink on Debian's lavapipe."""

import json
import os
import platform
import re
import subprocess
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

from results import Run

MACHINE = platform.machine()
HOME = Path(f"/usr/lib/{MACHINE}-linux-gnu/piglit")
DRIVER = Path(f"/usr/share/vulkan/icd.d/lvp_icd.{MACHINE}.json")
SUFFIX = ".shader_test"
# Starting the driver takes longer than most tests do.
BATCH_SIZE = 25
ES_VERSION = re.compile(rb"^GL(?:SL)? ES *[<>=]+ *(\d)", re.MULTILINE)


def is_installed() -> bool:
    return (HOME / "bin" / "shader_runner").exists() and DRIVER.exists()


def tests() -> list[str]:
    return sorted(str(path.relative_to(HOME)).removesuffix(SUFFIX) for path in HOME.rglob("*" + SUFFIX))


def runner(test: str) -> Path:
    versions = ES_VERSION.findall((HOME / (test + SUFFIX)).read_bytes())
    suffix = "" if not versions else "_gles3" if max(versions) >= b"3" else "_gles2"
    return HOME / "bin" / f"shader_runner{suffix}"


def batches(names: list[str]) -> Iterator[list[str]]:
    """Groups of tests that one process can run."""
    groups = defaultdict(list)
    for name in names:
        groups[runner(name)].append(name)
    for group in groups.values():
        yield from (group[start : start + BATCH_SIZE] for start in range(0, len(group), BATCH_SIZE))


def environment(layer: Path | None, directory: str) -> dict[str, str]:
    settings = {name: value for name, value in os.environ.items() if not name.startswith("VK_")} | {
        "VK_DRIVER_FILES": str(DRIVER),
        "MESA_LOADER_DRIVER_OVERRIDE": "zink",
        "GALLIUM_DRIVER": "zink",
        "LIBGL_ALWAYS_SOFTWARE": "1",
        "MESA_SHADER_CACHE_DISABLE": "true",
        "LP_NUM_THREADS": "0",
        "PIGLIT_PLATFORM": "surfaceless_egl",
        "PIGLIT_SOURCE_DIR": str(HOME),
        "XDG_RUNTIME_DIR": directory,
    }
    if layer:
        settings |= {
            "VK_ADD_LAYER_PATH": str(layer),
            "VK_INSTANCE_LAYERS": "VK_LAYER_SPINIR_recompile",
            "SPINIR_LAYER_STRICT": "1",
            "SPINIR_LAYER_SUMMARY": f"{directory}/summary",
        }
    return settings


def statuses(names: list[str], output: str) -> list[str]:
    """What the runner reported, in order. It stops short at a crash."""
    if len(names) == 1:
        return re.findall(r'^PIGLIT: \{"result": "(\w+)"', output, re.MULTILINE)[-1:]
    found = re.findall(r'^PIGLIT: \{"subtest": \{"(.*)" : "(\w+)"', output, re.MULTILINE)
    is_in_step = all(Path(name).name == short for name, (short, _) in zip(names, found, strict=False))
    return [status for _, status in found] if is_in_step else []


def run(names: list[str], layer: Path | None, timeout: float) -> Run:
    command: list[str | Path] = [runner(names[0]), *(HOME / (name + SUFFIX) for name in names), "-auto", "-fbo"]
    if len(names) > 1:
        command.append("-report-subtests")
    with tempfile.TemporaryDirectory() as directory:
        try:
            done = subprocess.run(
                command,
                env=environment(layer, directory),
                cwd=directory,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                timeout=timeout,
                check=False,
            )
            output, ending = done.stdout.decode(errors="replace"), "crash" if done.returncode < 0 else None
        except subprocess.TimeoutExpired as expired:
            output, ending = (expired.output or b"").decode(errors="replace"), "timeout"
        summary = Path(directory, "summary")
        counts: Counter[str] = Counter()
        for line in summary.read_text().splitlines() if summary.exists() else []:
            counts.update(json.loads(line))
    # Without a clean exit there is no summary, and so no proof of what the layer did.
    found = [] if ending else statuses(names, output)
    return Run(found + [ending or "crash"] * (len(names) - len(found)), output, counts)
