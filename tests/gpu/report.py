"""Usage: report.py JUNIT_FILE [WORD...]

Runs the hardware tests side by side, or those whose names hold one of the words, and writes JUnit and a table. It fails
if one of them fails, or is skipped for any cause but a fault that the GPU's driver shows without spinir.
"""

import os
import sys
import time
import unittest
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from xml.etree.ElementTree import Element, ElementTree, SubElement

import gpus
import tap

OUTCOMES = ["passed", "failed", "skipped", "driver's"]


def run(case):
    """The case's JUnit elements: those of its `parts` if it has any, and its own unless they say all."""
    result = unittest.TestResult()
    start = time.monotonic()
    case.run(result)
    name = case.id().rpartition(".")[2]
    element = Element("testcase", classname=type(case).__name__, name=name, time=f"{time.monotonic() - start:.3f}")
    for _, traceback in result.errors + result.failures:
        text = "".join(letter if letter.isprintable() or letter == "\n" else "?" for letter in traceback)
        SubElement(element, "failure").text = text
        print(f"FAILED {case.id()}\n{text}", file=sys.stderr, flush=True)
    for _, reason in result.skipped:
        SubElement(element, "skipped", message=reason)
    parts = getattr(case, "parts", [])
    for part in parts:
        part.attrib |= {"classname": type(case).__name__, "name": f"{part.get('classname')}.{part.get('name')}"}
    return parts if outcome(element) in map(outcome, parts) else [*parts, element]


def outcome(element):
    if (skipped := element.find("skipped")) is not None:
        return "driver's" if skipped.get("message").startswith(gpus.DRIVERS_FAULT) else "skipped"
    return "failed" if len(element) else "passed"


def write_junit(path, elements):
    counts = Counter(map(outcome, elements))
    totals = {"tests": len(elements), "failures": counts["failed"], "skipped": counts["skipped"] + counts["driver's"]}
    suite = Element("testsuite", {key: str(count) for key, count in totals.items()}, name="gpu")
    suite.extend(elements)
    ElementTree(suite).write(path, encoding="utf-8", xml_declaration=True)


def print_table(elements):
    counts = Counter((element.get("classname"), outcome(element)) for element in elements)
    print(f"{'suite':24}", *(f"{heading:>8}" for heading in OUTCOMES))
    for suite in dict.fromkeys(suite for suite, _ in counts):
        print(f"{suite:24}", *(f"{counts[suite, heading]:8}" for heading in OUTCOMES))


def runs_alone(case):
    return getattr(case, "runs_alone", False)


def main(junit, *words):
    print(gpus.LISTING, flush=True)
    cases = [case for path in sorted(Path(__file__).parent.glob("test_*.py")) for case in tap.cases(str(path))]
    chosen = [case for case in cases if not words or any(word in case.id() for word in words)]
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        results = list(pool.map(run, [case for case in chosen if not runs_alone(case)]))
    results += map(run, filter(runs_alone, chosen))
    elements = [element for result in results for element in result]
    write_junit(junit, elements)
    print_table(elements)
    if not elements or {"failed", "skipped"} & set(map(outcome, elements)):
        sys.exit("not every test ran and passed")


if __name__ == "__main__":
    main(*sys.argv[1:])
