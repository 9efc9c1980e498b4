"""The Khronos OpenCL-CTS, from a build directory of the caller's."""

import re
import subprocess
from pathlib import Path

from outcomes import COMPLAINT, Status, Test, first_line

# The arguments of the quick modes. Other suites run in full.
QUICK = {
    "integer_ops": ["--wimpy"],
    "conversions": ["--wimpy"],
    "math_brute_force": ["--wimpy"],
    "half": ["--wimpy"],
    "select": ["--wimpy"],
    "kernel_read_write": ["small_images"],
    "samplerlessReads": ["small_images"],
    "clCopyImage": ["small_images"],
    "clGetInfo": ["small_images"],
    # It takes its first argument for its own name, and would then run all its tests.
    "non_uniform_work_group": ["test"],
    "kernel_image_methods": ["small_images"],
    "clFillImage": ["small_images"],
    "clReadWriteImage": ["small_images"],
}
TAKES_REDUCTION = ("conversions", "math_brute_force", "half", "select")
# Many a test says that it leaves itself out, and then reports that it passed.
SKIP = re.compile(
    r"skipping (the |this )?(\w+ )?(tests?|function)\b|test not (supported|run)|currently not implemented"
    r"|skipped \(requires|^SKIPPED|Test skipped",
    re.IGNORECASE,
)


def judge(code: int, output: str) -> tuple[Status, str]:
    if code != 0 or re.search(r"^FAILED|\bFAILED$", output, re.MULTILINE):
        return "failed", first_line(COMPLAINT, output) or f"exit status {code}"
    if reason := first_line(SKIP, output):
        return "skipped", reason
    return ("passed", "") if re.search(r"^PASSED", output, re.MULTILINE) else ("failed", "it reported no result")


def passed_in_batch(batch: list[Test], code: int | None, output: str) -> list[Test]:
    """Those that are known to have passed in one process."""
    if code is not None and judge(code, output)[0] == "passed":
        return batch
    parts = dict(re.findall(r"^(\S+)\.\.\.\n(.*?)^\1 passed$", output, re.MULTILINE | re.DOTALL))
    return [test for test in batch if test.command[-1] in parts and not SKIP.search(parts[test.command[-1]])]


def listed(program: Path) -> list[str]:
    """Without those that have a quick form."""
    listing = subprocess.run([program, "--list"], capture_output=True, text=True, check=True).stdout
    names = re.findall(r"^\t(\S+)$", listing, re.MULTILINE)
    return [name for name in names if f"quick_{name}" not in names]


def conversions() -> list[str]:
    """The suite lists itself as one test, but takes these names."""
    integers = ["uchar", "char", "ushort", "short", "uint", "int", "ulong", "long"]
    types = [*integers, "half", "float", "double"]
    results = types + [f"{name}_sat" for name in integers]
    modes = ["", "_rte", "_rtp", "_rtn", "_rtz"]
    return [f"{result}{mode}_{source}" for result in results for source in types for mode in modes]


def tests(build: Path, suites: list[str], reduction: int | None) -> list[Test]:
    """`reduction` is by how much the quick modes thin out their values."""
    files = sorted(build.resolve().rglob("test_*"))
    programs = {path.parent.name: path for path in files if not path.suffix and path.is_file()}
    if missing := [suite for suite in suites if suite not in programs]:
        raise ValueError(f"{build} has no built suite {missing[0]}; it has: {' '.join(programs) or 'none'}")
    found = []
    for suite in suites or programs:
        program = programs[suite]
        arguments = QUICK.get(suite, []) + ([f"-[{reduction}]"] if reduction and suite in TAKES_REDUCTION else [])
        for name in conversions() if suite == "conversions" else listed(program):
            found.append(Test(f"{suite}/{name}", [str(program), *arguments, name], program.parent, judge))
    return found
