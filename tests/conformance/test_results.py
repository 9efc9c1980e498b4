import subprocess
import sys
from collections import Counter

from process import ROOT, ProcessTest

sys.path.append(str(ROOT / "bin" / "support" / "conformance"))
import opencl_cts  # noqa: E402
import outcomes  # noqa: E402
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


class OpenclSuites(ProcessTest):
    SUITE = """#!/bin/sh
        case $1 in
          --list) printf '\\t%s\\n' good wrong quiet hidden crash slow sloppy ;;
          good) echo "PASSED on $SPINIR_DEVICE." ;;
          wrong) echo "ERROR: got 3"; echo "FAILED test."; exit 1 ;;
          hidden) echo "cl_khr_fp16 not supported; skipping half tests."; echo "PASSED test." ;;
          crash) kill -SEGV $$ ;;
          sloppy) [ "$SPINIR_CHECK" = robust ] && echo PASSED || echo "spinir: error: out-of-bounds read FAILED" ;;
          slow) sleep 60 ;;
        esac"""

    def conformance(self, *options):
        script = ROOT / "bin" / "support" / "conformance" / "opencl.py"
        command = [sys.executable, "-B", script, "opencl-cts", self.dir, "--output", self.dir]
        return subprocess.run([*command, "--timeout", "2", *options], capture_output=True, text=True, check=False)

    def test_every_outcome_is_counted_with_its_reason(self):
        (self.dir / "made_up").mkdir()
        program = self.dir / "made_up" / "test_made_up"
        program.write_text(self.SUITE)
        program.chmod(0o755)
        first = self.conformance()
        self.assertEqual(first.returncode, 1)
        self.assertRegex(first.stdout, r"made_up +2 +3 +1 +1 +0\n")
        self.assertIn("failed: made_up/wrong: ERROR: got 3\n", first.stdout)
        self.assertIn("skipped: made_up/hidden: cl_khr_fp16 not supported", first.stdout)
        self.assertIn("1 tests go out of bounds, and pass only with SPINIR_CHECK=robust", first.stdout)

        program.write_text(self.SUITE.replace("good)", "good) exit 1 ;; *)"))
        again = self.conformance("--rerun")
        self.assertEqual(again.returncode, 0)
        self.assertRegex(again.stdout, r"made_up +7 +0 +0 +0 +0\n")

    def test_a_batch_proves_only_plain_passes(self):
        batch = [outcomes.Test(name, [name], self.dir, opencl_cts.judge) for name in "abcde"]
        output = "a...\nERROR\na FAILED\nb...\nb passed\nc...\nskipping test.\nc passed\nd...\n"
        self.assertEqual(opencl_cts.passed_in_batch(batch, -11, output), [batch[1]])
