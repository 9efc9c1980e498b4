"""Prints one line that counts the individual test cases of a `meson test` run, given its directory of logs."""

import json
import sys
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree


def outcome(case: ElementTree.Element) -> str:
    tags = {child.tag for child in case}
    if tags & {"failure", "error"}:
        return "failed"
    return "skipped" if "skipped" in tags or case.get("status") == "notrun" else "passed"


def main(logs: Path) -> None:
    report = logs / "testlog.junit.xml"
    if not report.exists():
        sys.exit("no test ran")
    counts = Counter(map(outcome, ElementTree.parse(report).iter("testcase")))
    # A program can also fail after its last case has passed.
    failed_programs = sum(json.loads(line)["is_fail"] for line in (logs / "testlog.json").read_text().splitlines())
    print(f"{counts['passed']} passed, {max(counts['failed'], failed_programs)} failed, {counts['skipped']} skipped")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
