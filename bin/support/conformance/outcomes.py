"""Runs the tests of an OpenCL suite, and keeps how they came out."""

import json
import os
import re
import signal
import subprocess
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Literal

Status = Literal["passed", "failed", "skipped", "unfinished"]
STATUSES: tuple[Status, ...] = ("passed", "failed", "skipped", "unfinished")
COMPLAINT = re.compile(r"error|fail|mismatch|expecting|unable", re.IGNORECASE)


@dataclass
class Test:
    name: str  # The part before the first slash is its group.
    command: list[str]  # In a batch, the last word of each further test is appended.
    directory: Path
    judge: Callable[[int, str], tuple[Status, str]]  # From the exit status and the output to a status and its reason.


@dataclass
class Outcome:
    status: Status
    reason: str
    seconds: float


def first_line(pattern: re.Pattern[str], output: str) -> str:
    return next((line.strip()[:300] for line in output.splitlines() if pattern.search(line)), "")


def execute(tests: list[Test], settings: dict[str, str], timeout: float) -> tuple[int | None, str]:
    """Runs the tests in one process. Returns its exit status, None after a timeout, and its output."""
    with subprocess.Popen(
        [*tests[0].command, *(test.command[-1] for test in tests[1:])],
        cwd=tests[0].directory,
        env=os.environ | settings,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        process_group=0,
    ) as process:
        try:
            output = process.communicate(timeout=timeout)[0]
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGKILL)
            return None, process.communicate()[0].decode(errors="replace")
    return process.returncode, output.decode(errors="replace")


def run(test: Test, settings: dict[str, str], timeout: float) -> tuple[Outcome, str]:
    """Also returns the test's output. `settings` join its environment."""
    start = time.monotonic()
    code, output = execute([test], settings, timeout)
    if code is None:
        return Outcome("unfinished", f"stopped after {timeout:g} s", timeout), output
    if code < 0:
        return Outcome("failed", signal.strsignal(-code) or "crash", time.monotonic() - start), output
    return Outcome(*test.judge(code, output), time.monotonic() - start), output


class Record:
    """The latest outcome of each test on one device, in a file that runs add to."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.outcomes: dict[str, Outcome] = {}
        for line in path.read_text().splitlines() if path.exists() else []:
            fields = json.loads(line)
            name = fields.pop("name")
            self.outcomes[name] = Outcome(**fields)

    def add(self, name: str, outcome: Outcome, output: str) -> None:
        self.outcomes[name] = outcome
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with self.path.open("a") as file:
            print(json.dumps({"name": name} | asdict(outcome)), file=file)
        log = self.path.with_suffix("") / (re.sub(r"[^\w.-]", "_", name) + ".log")
        log.unlink(missing_ok=True)
        if outcome.status != "passed":
            log.parent.mkdir(exist_ok=True)
            log.write_text(output)

    def status(self, name: str) -> Status | None:
        return self.outcomes[name].status if name in self.outcomes else None

    def table(self, names: Iterable[str]) -> str:
        groups: defaultdict[str, Counter[Status | None]] = defaultdict(Counter)
        for name in names:
            groups[name.partition("/")[0]][self.status(name)] += 1
        lines = [f"{'':24}" + "".join(f"{heading:>12}" for heading in (*STATUSES, "not run"))]
        for group, counts in (*groups.items(), ("all", sum(groups.values(), Counter()))):
            lines.append(f"{group:24}" + "".join(f"{counts[status]:12}" for status in (*STATUSES, None)))
        return "\n".join(lines)
