"""Runs the unittest cases of one Python file and reports each in TAP, which Meson counts."""

import runpy
import sys
import unittest
from pathlib import Path


def cases(path):
    for value in runpy.run_path(path, run_name=Path(path).stem).values():
        if isinstance(value, type) and issubclass(value, unittest.TestCase):
            yield from unittest.defaultTestLoader.loadTestsFromTestCase(value)


def report(number, case):
    result = unittest.TestResult()
    unittest.TestSuite([case]).run(result)
    for failed, traceback in result.errors + result.failures:
        print(failed, traceback, sep="\n", file=sys.stderr)
    skip = f" # SKIP {result.skipped[0][1]}" if result.skipped and result.wasSuccessful() else ""
    print("ok" if result.wasSuccessful() else "not ok", number, case.id() + skip, flush=True)


if __name__ == "__main__":
    sys.path.insert(0, str(Path(sys.argv[1]).parent))
    found = list(cases(sys.argv[1]))
    print(f"1..{len(found)}")
    for number, case in enumerate(found, 1):
        report(number, case)
