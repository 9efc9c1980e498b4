"""Runs each program under tests/cases, whose first comments give its workgroup size and its words in and out.

The values are model-derived from the specification, and were confirmed on lavapipe 26.2.3 and PoCL 7.1.
"""

import os
import re
import struct

from process import ROOT, ProcessTest


def words(text):
    return b"".join(struct.pack("<I", int(word, 16)) for word in text.split())


def case(path, *options):
    def test(self):
        header = dict(re.findall(r"^; (\w+): (.*)$", path.read_text(), re.MULTILINE))
        source, dest = ("0.0", "0.1") if header["env"] == "vulkan" else ("0", "1")
        expected = words(header["out"])
        self.write("in", words(header["in"]))
        self.write("zeros", bytes(len(expected)))
        files = ["--buffer", f"{source}=in", "--buffer", f"{dest}=zeros", "--save", f"{dest}=out"]
        self.execute(os.environ["SPINIR_RUN"], path, "--local", header["local"], *files, *options)
        self.assertEqual((self.dir / "out").read_bytes().hex(" ", 4), expected.hex(" ", 4))

    return test


LOWERINGS = {
    "indices": "lower_system_values,lower_explicit_io,lower_descriptors,convert_from_ssa",
    "addresses": "optimize,lower_explicit_io(buffers=64bit_bounded_global),lower_control_flow",
    "narrow_addresses": "lower_explicit_io(buffers=32bit_global)",
}


class Cases(ProcessTest):
    pass


for source in sorted((ROOT / "tests" / "cases").glob("*.spvasm")):
    setattr(Cases, f"test_{source.stem}", case(source, "--no-optimize", "--check", "races,uninit"))
    setattr(Cases, f"test_{source.stem}_optimized", case(source, "--optimize"))
    for name, passes in LOWERINGS.items():
        setattr(Cases, f"test_{source.stem}_with_{name}", case(source, "--passes", passes))
