"""Runs the compute-only scripts of a directory with Amber, on the Vulkan driver's device that SPINIR_DEVICE names."""

import argparse
import os
import re
from pathlib import Path

from command_line import add_common_options, choose, exit_after, expectations_file
from outcomes import Record, Status, Test, first_line
from results import read_expectations
from running import conclude, device_record, is_due, run_all

OTHER_STAGE = re.compile(r"^\s*(SHADER\s+(?!compute\b)|\[(?!compute\b)[a-z ]+ shader)", re.MULTILINE)
LEFT_OUT = re.compile("fuzz|crash")
NEEDS_1_4 = re.compile("spirv1p4|VK_KHR_spirv_1_4|workgroup_memory_explicit_layout")
LACK = re.compile("Unable to find Vulkan device|does not support|not supported", re.IGNORECASE)


def judge(code: int, output: str) -> tuple[Status, str]:
    if code == 0 and "1 pass, 0 fail" in output:
        return "passed", ""
    if "spinir:" not in output and (lack := first_line(LACK, output)):
        return "skipped", lack
    return "failed", first_line(re.compile(r"\S"), output) or f"exit status {code}"


def target_of(name: str, text: str) -> str:
    """The CTS keeps each script's SPIR-V version in its C++ code. Version 1.4 dropped things that older scripts use."""
    return "vulkan1.1spv1.4" if NEEDS_1_4.search(name + text) else "spv1.3"


def tests(amber: Path, scripts: Path, driver: Path | None = None) -> list[Test]:
    """`driver` is the manifest of another driver than the environment names."""
    found = []
    prefix = ["env", f"VK_DRIVER_FILES={driver.resolve()}"] if driver else []
    for path in sorted(scripts.resolve().rglob("*.amber")):
        name = str(path.relative_to(scripts.resolve()).with_suffix(""))
        if LEFT_OUT.search(name) or OTHER_STAGE.search(text := path.read_text(errors="replace")):
            continue
        options = ["-d", "--disable-spirv-val", "-v", "1.3", "-t", target_of(name, text), "-f", "100000"]
        found.append(Test(name, [*prefix, str(amber.resolve()), *options, str(path)], path.parent, judge))
    return found


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="bin/conformance amber", description=__doc__)
    parser.add_argument("amber", type=Path, metavar="AMBER", help="the program")
    parser.add_argument("scripts", type=Path, metavar="DIRECTORY")
    parser.add_argument("--peer", type=Path, metavar="MANIFEST", help="excuse what this driver does not pass either")
    add_common_options(parser)
    parser.add_argument("--rerun", action="store_true", help="run only what has another outcome there than a pass")
    parser.set_defaults(suite="amber", resume=False)
    return parser.parse_args()


def failing_on_peer(names: set[str], options: argparse.Namespace) -> dict[str, str]:
    record = Record(options.output / f"amber.{options.peer.stem}.jsonl")
    due = [test for test in tests(options.amber, options.scripts, options.peer) if test.name in names]
    run_all(due, None, record, options)
    return {name: f"{record.status(name)} on the peer" for name in names if record.status(name) != "passed"}


def main() -> bool:
    options = parse_options()
    device, record = device_record(options)
    # Mesa's layer that sorts devices takes longer to load than most scripts take to run.
    os.environ["NODEVICE_SELECT"] = "1"
    chosen = choose([test for test in tests(options.amber, options.scripts) if options.match(test.name)], options)
    expectations = read_expectations(expectations_file(options))
    run_all([test for test in chosen if is_due(test, record, options)], None, record, options)
    short = [test for test in chosen if record.status(test.name) not in ("passed", None)]
    if options.peer:
        expectations |= failing_on_peer({test.name for test in short}, options)
    return conclude(f"amber on {device}", record, chosen, chosen, expectations)


if __name__ == "__main__":
    exit_after(main)
