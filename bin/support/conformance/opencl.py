"""Runs an OpenCL suite on the driver's device that SPINIR_DEVICE names, by default the interpreter."""

import argparse
import os
import re
import sys
from pathlib import Path

import opencl_cts
import piglit_cl
from outcomes import Record, Test
from results import read_expectations
from running import conclude, is_due, run_all
from selection import add_common_options, expectations_file


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="bin/conformance", description=__doc__)
    suites = parser.add_subparsers(dest="suite", required=True)
    piglit = suites.add_parser("piglit-cl", description=piglit_cl.__doc__)
    cts = suites.add_parser("opencl-cts", description=opencl_cts.__doc__)
    cts.add_argument("build", type=Path, metavar="DIRECTORY")
    cts.add_argument("parts", nargs="*", metavar="NAME", help="such as spirv_new; default: all that are built")
    cts.add_argument("--reduction", type=int, metavar="N", help="a power of two, by which quick modes thin out values")
    for suite in (piglit, cts):
        add_common_options(suite)
        suite.add_argument("--resume", action="store_true", help="run only what has no outcome in the output yet")
        suite.add_argument("--rerun", action="store_true", help="run only what has another outcome there than a pass")
    return parser.parse_args()


def failing_on_pocl(tests: list[Test], options: argparse.Namespace) -> dict[str, str]:
    record = Record(options.output / "piglit-cl.pocl.jsonl")
    run_all(
        [test for test in tests if record.status(test.name) in (None, "unfinished")], piglit_cl.POCL, record, options
    )
    statuses = {test.name: record.status(test.name) for test in tests}
    return {name: f"{status} on PoCL" for name, status in statuses.items() if status in ("failed", "skipped")}


def main() -> bool:
    options = parse_options()
    device = os.environ["SPINIR_DEVICE"] = os.environ.get("SPINIR_DEVICE") or "interp"
    is_piglit = options.suite == "piglit-cl"
    tests = piglit_cl.tests() if is_piglit else opencl_cts.tests(options.build, options.parts, options.reduction)
    tests = [test for test in tests if re.search(options.match, test.name)]
    chosen = tests[options.shard]
    if not chosen:
        raise ValueError("no test is chosen")
    expectations = read_expectations(expectations_file(options))
    record = Record(options.output / ".".join([options.suite, re.sub(r"\W", "_", device), "jsonl"]))
    run_all([test for test in chosen if is_due(test, record, options)], None, record, options)

    short = [test for test in chosen if record.status(test.name) not in ("passed", None)]
    if is_piglit:
        expectations |= failing_on_pocl(short, options)
    return conclude(f"{options.suite} on {device}", record, chosen, tests, expectations)


if __name__ == "__main__":
    try:
        sys.exit(0 if main() else 1)
    except (OSError, ValueError, re.error) as error:
        sys.exit(f"bin/conformance: error: {error}")
