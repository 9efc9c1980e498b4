"""The options that every suite takes."""

import argparse
import os
from pathlib import Path

ROOT = Path(__file__).resolve().parents[3]


def shard(text: str) -> slice:
    index, count = map(int, text.split("/"))
    if not 1 <= index <= count:
        raise ValueError
    return slice(index - 1, None, count)


def add_common_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--shard", type=shard, default="1/1", metavar="I/N", help="run every Nth test, from the Ith")
    parser.add_argument("--match", default="", metavar="REGEX", help="run only tests with a match in their names")
    parser.add_argument("-j", "--jobs", type=int, default=len(os.sched_getaffinity(0)), help="default: one per core")
    parser.add_argument("--timeout", type=float, default=120, metavar="SECONDS", help="for each process (default: 120)")
    parser.add_argument("--output", type=Path, default=ROOT / "build" / "conformance", metavar="DIRECTORY")
    parser.add_argument("--expectations", type=Path, metavar="FILE", help="default: tests/conformance/SUITE.txt")


def expectations_file(options: argparse.Namespace) -> Path:
    return Path(options.expectations or ROOT / "tests" / "conformance" / f"{options.suite}.txt")
