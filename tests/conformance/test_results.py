import sys
from collections import Counter

from process import ROOT, ProcessTest

sys.path.append(str(ROOT / "bin" / "support" / "conformance"))
import results  # noqa: E402


class Reports(ProcessTest):
    def report(self, expectations):
        found = [
            results.Result("a/passes", "pass"),
            results.Result("a/unsupported", "skip"),
            results.Result("a/broken", "fail", "crash"),
            results.Result("a/regresses", "fail", "pass", "<wrong\x1b colour>"),
        ]
        path = self.dir / self.write("expectations", expectations)
        return results.Report("suite", found, Counter(recompiled=3), results.read_expectations(path))

    def test_only_what_passes_without_the_layer_counts(self):
        report = self.report("")
        self.assertFalse(report.is_good())
        self.assertIn("unexpected fail: a/regresses\nsuite: 4 tests, 1 passed, 1 skipped, 1 failed", report.summary())
        self.assertEqual([failure.text for failure in report.junit().iter("failure")], ["<wrong colour>"])

    def test_expectations_excuse_a_failure(self):
        report = self.report("\ufeff# Comment\r\na/regresses: reads an undefined value\r\na/passes: once failed\r\n")
        self.assertTrue(report.is_good())
        self.assertIn("passes, though it is expected to fail: a/passes", report.summary())
        self.assertRaisesRegex(ValueError, "expectations:1: expected", self.report, "a/regresses")
