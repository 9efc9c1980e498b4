import csv
import os
import sys

from process import ROOT, SQUARE, ProcessTest

HEADER = "file\tstage\tentry\tenv\n"


class BenchTest(ProcessTest):
    def bench(self, *arguments, **options):
        summary, errors = self.execute(os.environ["SPINIR_BENCH"], *arguments, "--tsv", "out.tsv", **options)
        with (self.dir / "out.tsv").open() as table:
            return list(csv.DictReader(table, delimiter="\t")), summary, errors

    def manifest(self, *entries):
        self.write("square.spv", self.assemble(SQUARE))
        return self.write("manifest.tsv", HEADER + "".join(f"square.spv\tcs\t{entry}\tvulkan\r\n" for entry in entries))

    def test_each_row_has_its_status_and_figures(self):
        (rejected, ok), summary, errors = self.bench(self.manifest("other", "main"))
        self.assertEqual(list(rejected.values()), ["square.spv", "cs", "other", "rejected", "", "", "", ""])
        self.assertIn("square.spv cs other: ", errors)
        self.assertEqual(ok["status"], "ok")
        self.assertGreater(int(ok["translate_ns"]), 0)
        self.assertGreater(int(ok["optimize_ns"]), 0)
        # The id's first component, a load, a product and a store; the scale of 1 folds away.
        self.assertEqual(ok["operations"], "4")
        self.assertRegex(summary, r"all +2 +1 +1 +0 ")

    def test_beside_spirv_opt_each_file_has_times_and_sizes(self):
        (row,), summary, _ = self.bench(self.manifest("main", "main"), "--spirv-opt")
        self.assertEqual((row["file"], row["status"]), ("square.spv", "ok"))
        self.assertGreater(int(row["specialize_ns"]), 0)
        self.assertAlmostEqual(int(row["words"]), int(row["spirv_opt_words"]), delta=20)
        self.assertRegex(summary, r"all +1 +1 ")

    def test_stripping_is_timed_beside_spirv_opt(self):
        (row,), summary, _ = self.bench(self.manifest("main", "main"), "--strip")
        self.assertEqual((row["file"], row["status"]), ("square.spv", "ok"))
        self.assertGreater(min(int(row["strip_ns"]), int(row["spirv_opt_ns"])), 0)
        self.assertIn("1 of 1 modules", summary)

    def test_a_crash_costs_one_row(self):
        # A row that dumps its module dies of the limit on file size, and the table goes to a pipe.
        limited = ["sh", "-c", 'ulimit -c 0; ulimit -f 0; exec "$@"', "sh", os.environ["SPINIR_BENCH"]]
        arguments = [self.manifest("main", "main"), "--check", "--tsv", "-"]
        table, _ = self.execute(*limited, *arguments, status=1, env={"SPINIR_SPIRV_DUMP_PATH": "."})
        self.assertEqual(table.splitlines()[1:], ["square.spv\tcs\tmain\tcrashed\t\t\t\t"] * 2)

    def test_bad_input_is_named(self):
        bench = os.environ["SPINIR_BENCH"]
        self.assertIn("not a manifest", self.execute(bench, SQUARE, status=1)[1])
        self.assertIn("short:2:", self.execute(bench, self.write("short", HEADER + "a.spv\n"), status=1)[1])
        self.assertIn("not Mesa", self.execute(bench, self.manifest(), "--mesa", SQUARE, status=1)[1])

    def test_damaged_modules_are_translated_or_refused(self):
        manifest = os.environ.get("SPINIR_CORPUS") or self.manifest("main")
        self.execute(sys.executable, ROOT / "bin" / "mutate", manifest, "mutants", "1000", "1")
        rows, _, _ = self.bench("mutants/manifest.tsv", "--check")
        self.assertEqual(len(rows), 1000)
        self.assertEqual({row["status"] for row in rows}, {"ok", "rejected"})
