"""What a suite's run found, and its reports."""

import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree


@dataclass
class Run:
    """One process."""

    statuses: list[str]
    output: str
    layer_counts: Counter[str]


@dataclass
class Result:
    name: str
    with_layer: str
    without_layer: str | None = None  # Known for a test that neither passed nor was skipped with the layer.
    output: str = ""

    @property
    def is_regression(self) -> bool:
        return self.without_layer == "pass"


def read_expectations(path: Path) -> dict[str, str]:
    """Each line names a test that need not pass, and after a colon gives the reason."""
    expectations = {}
    for number, line in enumerate(path.read_text(encoding="utf-8-sig").splitlines(), 1):
        name, _, reason = map(str.strip, line.partition(": "))
        if not name or name.startswith("#"):
            continue
        if not reason:
            raise ValueError(f"{path}:{number}: expected 'TEST: REASON'")
        expectations[name] = reason
    return expectations


@dataclass
class Report:
    suite: str
    results: list[Result]
    layer_counts: Counter[str]
    expectations: dict[str, str]

    def unexpected(self) -> list[Result]:
        return [result for result in self.results if result.is_regression and result.name not in self.expectations]

    def is_good(self) -> bool:
        return not self.unexpected() and self.layer_counts["recompiled"] != 0

    def summary(self) -> str:
        statuses = Counter(result.with_layer for result in self.results)
        regressions = sum(result.is_regression for result in self.results)
        broken = len(self.results) - statuses["pass"] - statuses["skip"] - regressions
        counts = self.layer_counts
        passing = [r.name for r in self.results if r.with_layer == "pass" and r.name in self.expectations]
        lines = [
            *(f"unexpected {result.with_layer}: {result.name}" for result in self.unexpected()),
            *(f"passes, though it is expected to fail: {name}" for name in passing),
            f"{self.suite}: {len(self.results)} tests, {statuses['pass']} passed, {statuses['skip']} skipped, "
            f"{broken} failed without the layer too, {regressions} failed with the layer alone "
            f"({len(self.unexpected())} unexpected)",
            f"layer: {counts['recompiled']} shaders recompiled, {counts['refused']} refused, "
            f"{counts['bytes_in']} bytes to {counts['bytes_out']}",
        ]
        if counts["recompiled"] == 0:
            lines.append("no shader went through the layer, so this run shows nothing")
        return "\n".join(lines) + "\n"

    def junit(self) -> ElementTree.ElementTree:
        suite = ElementTree.Element("testsuite", name=self.suite, tests=str(len(self.results)))
        for result in self.results:
            directory, _, name = result.name.rpartition("/")
            case = ElementTree.SubElement(suite, "testcase", classname=directory, name=name)
            if result.is_regression and result.name not in self.expectations:
                failure = ElementTree.SubElement(case, "failure", message=f"{result.with_layer} with the layer alone")
                # XML has no way to hold control characters.
                failure.text = re.sub(r"[\x00-\x08\x0b-\x1f]", "", result.output)
            elif result.with_layer != "pass":
                otherwise = f"{result.without_layer} without the layer" if result.without_layer else "not supported"
                ElementTree.SubElement(case, "skipped", message=self.expectations.get(result.name, otherwise))
        suite.set("failures", str(len(suite.findall("*/failure"))))
        suite.set("skipped", str(len(suite.findall("*/skipped"))))
        return ElementTree.ElementTree(suite)

    def write(self, directory: Path) -> None:
        self.junit().write(directory / f"{self.suite}.junit.xml", encoding="utf-8", xml_declaration=True)
        (directory / f"{self.suite}.txt").write_text(self.summary())
