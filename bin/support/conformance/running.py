"""Runs a suite's tests side by side, and sums up how they came out."""

import argparse
import os
import re
import sys
from concurrent.futures import ThreadPoolExecutor, as_completed

from outcomes import Record, Test, run


def device_record(options: argparse.Namespace) -> tuple[str, Record]:
    """The device that the tests will run on, and the suite's outcomes there so far."""
    device = os.environ["SPINIR_DEVICE"] = os.environ.get("SPINIR_DEVICE") or "interp"
    return device, Record(options.output / ".".join([options.suite, re.sub(r"\W", "_", device), "jsonl"]))


def run_all(tests: list[Test], settings: dict[str, str] | None, record: Record, options: argparse.Namespace) -> None:
    pool = ThreadPoolExecutor(options.jobs)
    try:
        futures = {pool.submit(run, test, settings or {}, options.timeout): test.name for test in tests}
        for count, future in enumerate(as_completed(futures), 1):
            record.add(futures[future], *future.result())
            if sys.stderr.isatty():
                print(f"{count}/{len(tests)} tests", end="\r", file=sys.stderr, flush=True)
    finally:
        pool.shutdown(cancel_futures=True)


def is_due(test: Test, record: Record, options: argparse.Namespace) -> bool:
    status = record.status(test.name)
    if not options.resume and not options.rerun:
        return True
    return bool(options.resume if status is None else options.rerun and status != "passed")


def conclude(title: str, record: Record, chosen: list[Test], tests: list[Test], expectations: dict[str, str]) -> bool:
    """Prints what did not pass of `chosen`, and a table of all `tests`. Returns whether the run was good."""
    short = [test for test in chosen if record.status(test.name) not in ("passed", None)]
    for test in short:
        outcome = record.outcomes[test.name]
        excuse = f" (expected: {expectations[test.name]})" if test.name in expectations else ""
        print(f"{outcome.status}: {test.name}: {outcome.reason}{excuse}")
    unexpected = sum(test.name not in expectations for test in short)
    print(record.table(test.name for test in tests))
    print(f"{title}: {len(short)} did not pass, {unexpected} of them unexpectedly")
    return unexpected == 0 and any(record.status(test.name) == "passed" for test in chosen)
