"""Runs an OpenCL suite on the driver's device that SPINIR_DEVICE names, by default the interpreter."""

import argparse
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import groupby
from pathlib import Path

import opencl_cts
import piglit_cl
from command_line import add_common_options, choose, exit_after, expectations_file
from outcomes import Outcome, Record, Test, execute, run
from results import read_expectations
from running import conclude, device_record, is_due, run_all


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="bin/conformance", description=__doc__)
    suites = parser.add_subparsers(dest="suite", required=True)
    piglit = suites.add_parser("piglit-cl", description=piglit_cl.__doc__)
    cts = suites.add_parser("opencl-cts", description=opencl_cts.__doc__)
    cts.add_argument("build", type=Path, metavar="DIRECTORY")
    cts.add_argument("parts", nargs="*", metavar="NAME", help="such as spirv_new; default: all that are built")
    cts.add_argument("--reduction", type=int, metavar="N", help="a power of two, by which quick modes thin out values")
    cts.add_argument("--batch", type=int, default=1, metavar="N", help="tests in one process, for a GPU's slow start")
    piglit.set_defaults(batch=1)
    for suite in (piglit, cts):
        add_common_options(suite)
        suite.add_argument("--resume", action="store_true", help="run only what has no outcome in the output yet")
        suite.add_argument("--rerun", action="store_true", help="run only what has another outcome there than a pass")
    return parser.parse_args()


def run_batches(tests: list[Test], record: Record, options: argparse.Namespace) -> None:
    """Runs many tests in each process, and then each in doubt in one of its own."""

    def run_batch(batch: list[Test]) -> None:
        start = time.monotonic()
        passed = opencl_cts.passed_in_batch(batch, *execute(batch, {}, options.timeout))
        for test in passed:
            record.add(test.name, Outcome("passed", "", (time.monotonic() - start) / len(batch)), "")
        for test in batch:
            if test not in passed:
                record.add(test.name, *run(test, {}, options.timeout))

    groups = [list(group) for _, group in groupby(tests, key=lambda test: test.command[:-1])]
    batches = [group[at : at + options.batch] for group in groups for at in range(0, len(group), options.batch)]
    with ThreadPoolExecutor(options.jobs) as pool:
        list(pool.map(run_batch, batches))


def forgive_stray_accesses(tests: list[Test], record: Record, options: argparse.Namespace) -> int:
    """Other drivers let a test run on that goes past its buffers. Returns how many tests pass only then."""
    for test in tests:
        first = record.outcomes.get(test.name)
        if first and first.status == "failed" and "error: out-of-bounds " in first.reason:
            again, output = run(test, {"SPINIR_CHECK": "robust"}, options.timeout)
            record.add(test.name, replace(again, reason=again.reason or first.reason), output)
    return sum(record.status(test.name) == "passed" and record.outcomes[test.name].reason != "" for test in tests)


def failing_on_pocl(tests: list[Test], options: argparse.Namespace) -> dict[str, str]:
    record = Record(options.output / "piglit-cl.pocl.jsonl")
    settings = {"OCL_ICD_VENDORS": str(piglit_cl.POCL)}
    if due := [test for test in tests if record.status(test.name) in (None, "unfinished")]:
        canary = next(test for test in piglit_cl.tests() if test.name == piglit_cl.CANARY)
        if run(canary, settings, options.timeout)[0].status != "passed":
            raise ValueError(f"PoCL does not work: it fails '{canary.name}'")
        run_all(due, settings, record, options)
    statuses = {test.name: record.status(test.name) for test in tests}
    return {name: f"{status} on PoCL" for name, status in statuses.items() if status in ("failed", "skipped")}


def main() -> bool:
    options = parse_options()
    device, record = device_record(options)
    is_piglit = options.suite == "piglit-cl"
    tests = piglit_cl.tests() if is_piglit else opencl_cts.tests(options.build, options.parts, options.reduction)
    tests = [test for test in tests if options.match(test.name)]
    chosen = choose(tests, options)
    expectations = read_expectations(expectations_file(options))
    due = [test for test in chosen if is_due(test, record, options)]
    if options.batch > 1:
        run_batches(due, record, options)
    else:
        run_all(due, None, record, options)
    if forgiven := forgive_stray_accesses(chosen, record, options):
        print(f"{forgiven} tests go out of bounds, and pass only with SPINIR_CHECK=robust; see {record.path}")

    short = [test for test in chosen if record.status(test.name) not in ("passed", None)]
    if is_piglit:
        expectations |= failing_on_pocl(short, options)
    return conclude(f"{options.suite} on {device}", record, chosen, tests, expectations)


if __name__ == "__main__":
    exit_after(main)
