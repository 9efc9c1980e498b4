"""Runs the tests of an OpenCL suite, each in a process, and keeps how they came out."""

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
    command: list[str]
    directory: Path
    judge: Callable[[int, str], tuple[Status, str]]  # From the exit status and the output to a status and its reason.


@dataclass
class Outcome:
    status: Status
    reason: str
    seconds: float


def first_line(pattern: re.Pattern[str], output: str) -> str:
    return next((line.strip()[:300] for line in output.splitlines() if pattern.search(line)), "")


def run(test: Test, vendors: Path | None, timeout: float) -> tuple[Outcome, str]:
    """Also returns the test's output. `vendors` names another driver than the environment does."""
    start = time.monotonic()
    with subprocess.Popen(
        test.command,
        cwd=test.directory,
        env=os.environ | ({"OCL_ICD_VENDORS": str(vendors)} if vendors else {}),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        process_group=0,
    ) as process:
        try:
            output = process.communicate(timeout=timeout)[0].decode(errors="replace")
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGKILL)
            output = process.communicate()[0].decode(errors="replace")
            return Outcome("unfinished", f"stopped after {timeout:g} s", timeout), output
    if process.returncode < 0:
        return Outcome("failed", signal.strsignal(-process.returncode) or "crash", time.monotonic() - start), output
    return Outcome(*test.judge(process.returncode, output), time.monotonic() - start), output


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
