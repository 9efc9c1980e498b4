"""Finds the tests of a suite that pass without VK_LAYER_SPINIR_recompile and fail with it in strict mode."""

import argparse
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path

import piglit
from command_line import add_common_options, choose, exit_after, expectations_file
from results import Report, Result, Run, read_expectations

FINE = ("pass", "skip")


def judge_alone(name: str, options: argparse.Namespace) -> tuple[Result, Run]:
    run = piglit.run([name], options.layer, options.timeout)
    # A test can pass although the pipeline with a refused shader drew nothing.
    status = "refusal" if run.layer_counts["refused"] else run.statuses[0]
    if status in FINE:
        return Result(name, status), run
    return Result(name, status, piglit.run([name], None, options.timeout).statuses[0], run.output), run


def judge(batch: list[str], options: argparse.Namespace) -> tuple[list[Result], Counter[str]]:
    """Runs the tests in one process, and then each in doubt in one of its own."""
    run = piglit.run(batch, options.layer, options.timeout)
    is_sound = run.layer_counts["refused"] == 0
    counts = run.layer_counts if is_sound else Counter()
    results = []
    for name, status in zip(batch, run.statuses, strict=True):
        result = Result(name, status)
        if not is_sound or status not in FINE:
            result, alone = judge_alone(name, options)
            counts += alone.layer_counts
        results.append(result)
    return results, counts


def run_all(names: list[str], report: Report, options: argparse.Namespace) -> None:
    start = time.monotonic()
    pool = ThreadPoolExecutor(options.jobs)
    try:
        for future in as_completed([pool.submit(judge, batch, options) for batch in piglit.batches(names)]):
            results, counts = future.result()
            for result in results:
                if result.is_regression:
                    print(f"{result.with_layer} with the layer alone: {result.name}", file=sys.stderr)
            report.results += results
            report.layer_counts += counts
            progress = f"{len(report.results)}/{len(names)} tests, {len(report.unexpected())} unexpected"
            ending = "\r" if sys.stderr.isatty() else "\n"
            print(f"{progress}, {time.monotonic() - start:.0f} s", end=ending, file=sys.stderr, flush=True)
    finally:
        pool.shutdown(cancel_futures=True)
    report.results.sort(key=lambda result: result.name)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="bin/conformance", description=__doc__)
    parser.add_argument("suite", choices=["piglit"])
    add_common_options(parser)
    parser.add_argument("--layer", type=Path, required=True, help=argparse.SUPPRESS)
    options = parser.parse_args()
    options.layer = options.layer.resolve()
    return options


def main() -> bool:
    options = parse_options()
    if not piglit.is_installed():
        raise ValueError("the suite needs Debian's piglit and mesa-vulkan-drivers")
    expectations = read_expectations(expectations_file(options))
    names = choose([name for name in piglit.tests() if options.match(name)], options)
    options.output.mkdir(parents=True, exist_ok=True)
    report = Report(options.suite, [], Counter(), expectations)
    run_all(names, report, options)
    report.write(options.output)
    print(report.summary(), end="")
    return report.is_good()


if __name__ == "__main__":
    exit_after(main)
