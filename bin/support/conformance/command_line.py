"""The options that every suite takes, and how its run ends."""

import argparse
import os
import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import NoReturn, TypeVar

ROOT = Path(__file__).resolve().parents[3]
Item = TypeVar("Item")


def shard(text: str) -> slice:
    index, count = map(int, text.split("/"))
    if not 1 <= index <= count:
        raise ValueError
    return slice(index - 1, None, count)


def matcher(pattern: str) -> Callable[[str], object]:
    try:
        return re.compile(pattern).search
    except re.error as error:
        raise argparse.ArgumentTypeError(error) from error


def add_common_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--shard", type=shard, default="1/1", metavar="I/N", help="run every Nth test, from the Ith")
    parser.add_argument("--match", type=matcher, default="", metavar="REGEX", help="run only the tests that match it")
    parser.add_argument("-j", "--jobs", type=int, default=len(os.sched_getaffinity(0)), help="default: one per core")
    parser.add_argument("--timeout", type=float, default=120, metavar="SECONDS", help="for each process (default: 120)")
    parser.add_argument("--output", type=Path, default=ROOT / "build" / "conformance", metavar="DIRECTORY")
    parser.add_argument("--expectations", type=Path, metavar="FILE", help="default: tests/conformance/SUITE.txt")


def expectations_file(options: argparse.Namespace) -> Path:
    return Path(options.expectations or ROOT / "tests" / "conformance" / f"{options.suite}.txt")


def choose(tests: list[Item], options: argparse.Namespace) -> list[Item]:
    """Those of the shard."""
    chosen: list[Item] = tests[options.shard]
    if not chosen:
        raise ValueError("no test is chosen")
    return chosen


def exit_after(main: Callable[[], bool]) -> NoReturn:
    """`main` says whether the run was good."""
    try:
        sys.exit(0 if main() else 1)
    except (OSError, ValueError) as error:
        sys.exit(f"bin/conformance: error: {error}")
