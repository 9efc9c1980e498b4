"""The OpenCL tests of Debian's piglit."""

import ast
import gzip
import re
from pathlib import Path
from xml.etree import ElementTree

from outcomes import COMPLAINT, Status, Test, first_line
from piglit import HOME

PROFILE = HOME / "tests" / "cl.xml.gz"
POCL = Path("/etc/OpenCL/vendors/pocl.icd")
CANARY = "custom/run simple kernel"
RESULT = re.compile(r'^PIGLIT: \{"result": "(\w+)"', re.MULTILINE)


def judge(code: int, output: str) -> tuple[Status, str]:
    results = RESULT.findall(output)
    if code == 0 and results[-1:] == ["pass"]:
        return "passed", ""
    if results[-1:] == ["skip"]:
        return "skipped", first_line(re.compile("skip|requir", re.IGNORECASE), output)
    return "failed", first_line(COMPLAINT, output) or f"exit status {code}"


def tests() -> list[Test]:
    if not PROFILE.exists() or not POCL.exists():
        raise ValueError("the suite needs Debian's piglit and pocl-opencl-icd")
    found = []
    for test in ElementTree.fromstring(gzip.decompress(PROFILE.read_bytes())):
        options = {option.attrib["name"]: ast.literal_eval(option.attrib["value"]) for option in test}
        program, *arguments = options.get("command") or ["cl-program-tester", str(HOME / options["filename"])]
        name = test.attrib["name"].replace("@", "/")
        found.append(Test(name, [str(HOME / "bin" / program), *arguments], HOME, judge))
    return sorted(found, key=lambda test: test.name)
