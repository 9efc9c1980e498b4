"""Wrapped functions with their right results, for any device."""

import ast
import os
import struct
import subprocess
import zlib
from pathlib import Path

from running import RunTest, npy

CODES = {"f4": "f", "i4": "i", "u4": "I", "u1": "B"}
DIRECTORY = Path(os.environ.get("WRAP_LIBRARIES") or "/nonexistent")
LIBRARIES = [DIRECTORY / "functions-O0.spv", DIRECTORY / "functions-O2.spv"]
VIGNETTE = DIRECTORY / "vignette-O2.spv"


def png(width, height, pixels):
    def chunk(kind, data):
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    rows = b"".join(b"\0" + bytes(pixels[4 * width * y : 4 * width * (y + 1)]) for y in range(height))
    header = struct.pack(">IIBBBBB", width, height, 8, 6, 0, 0, 0)
    return b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", header) + chunk(b"IDAT", zlib.compress(rows)) + chunk(b"IEND", b"")


class WrapTest(RunTest):
    device = "interp"

    def setUp(self):
        if not VIGNETTE.exists():
            self.skipTest("needs clang-15 and llvm-spirv-15")
        super().setUp()

    def array(self, name, kind, shape, values):
        return self.write(name, npy(f"<{kind}", shape, CODES[kind], values))

    def load(self, name):
        data = (self.dir / name).read_bytes()
        end = 10 + struct.unpack_from("<H", data, 8)[0]
        header = ast.literal_eval(data[10:end].decode())
        return header["shape"], [value for (value,) in struct.iter_unpack(CODES[header["descr"][1:]], data[end:])]

    def run_wrapped(self, library, function, options, status=0):
        return self.spinir_run(library, "--wrap", function, "--device", self.device, *options.split(), status=status)

    def gives(self, function, options, shape, values, slot="out"):
        for library in LIBRARIES:
            self.run_wrapped(library, function, f"{options} --save {slot}=out.npy")
            self.assertEqual(self.load("out.npy"), (shape, values), library.name)


class Results:
    """Mixed into a WrapTest for each device."""

    def test_one_input_that_fills_no_whole_workgroup(self):
        self.gives("one", "--values 0=1..131", (131,), [a * a + 1 for a in range(1, 132)])

    def test_two_inputs(self):
        self.array("a.npy", "f4", (2, 3), range(6))
        self.gives("two", "--buffer a=a.npy --values b=0.5*6", (2, 3), [a - 1 for a in range(6)])

    def test_three_inputs_of_different_sizes(self):
        options = "--values 0=1..12 --values 1=10,20,250 --values 2=1,0,1"
        self.gives("three", options, (3, 4), [11, 12, 13, 14, 5, 6, 7, 8, 3, 4, 5, 6])

    def test_vectors_of_three_are_padded(self):
        self.array("a.npy", "f4", (3, 3), range(9))
        self.gives("padded", "--buffer 0=a.npy", (3, 3), [2, 0, 1, 5, 3, 4, 8, 6, 7])

    def test_vectors_of_eight(self):
        self.gives("wide", "--values 0=1..16", (2, 8), [*range(8, 0, -1), *range(16, 8, -1)])

    def test_coordinates(self):
        self.array("a.npy", "i4", (2, 5, 33), [-1] * 330)
        expected = [x + 100 * y + 10000 * z - 1 for z in range(2) for y in range(5) for x in range(33)]
        self.gives("position", "--buffer 0=a.npy", (2, 5, 33), expected)

    def test_y_alone_and_no_input(self):
        self.gives("row", "--global 2,3", (3, 2), [0, 0, 1, 1, 2, 2])

    def test_coordinates_can_be_stated(self):
        self.gives("one:x", "--global 4", (4,), [1, 2, 5, 10])
        self.gives("row:", "--values 0=7,9", (2,), [7, 9])
        self.gives("named_x", "--values 0=7,9", (2,), [-7, -9])

    def test_exported_globals(self):
        self.gives("globals", "--values 0=1..5", (5,), [24, 29, 37, 49, 36])
        self.gives("globals", "--values 0=1..2 --arg scale=10 --arg shift=0,100,0 --arg steps=0*4", (2,), [110, 121])

    def test_a_global_can_be_the_result(self):
        self.gives("tally", "--values 0=1..200 --arg count=5", (1,), [20105], slot="count")

    def test_two_allocations_of_different_sizes(self):
        self.array("plane.npy", "f4", (2, 3, 3), range(18))
        line = [50, 60, 70, 80, 90]
        pixels = [(5, 320, line[max(x - 1, 0)], 9 * min(y, 1) + 3 * min(x, 2) + 2) for y in range(3) for x in range(4)]
        options = "--global 4,3 --values line=50,60,70,80,90 --buffer plane=plane.npy"
        self.gives("allocations", options, (3, 4, 4), [value for pixel in pixels for value in pixel])

    def test_structs_with_padding(self):
        for library in LIBRARIES:
            printed, _ = self.run_wrapped(library, "structs", "--values 0=1,0.25,2,3,1,4")
            self.assertEqual("".join(printed.split()), "out=[{6,0.75,9},{8,1.5,11}]")

    def test_pointers_into_globals(self):
        self.gives("pointers", "--values 0=0..5", (6,), [1, 5, 10, 23, 5, 5])

    def test_constants_as_bytes(self):
        self.gives("constants", "--values 0=3,2,1", (3,), [9, 4, 1])

    def test_built_in_functions(self):
        self.gives("library", "--values 0=0,1,4", (3,), [1, 3, 18])

    def test_the_example(self):
        width, height = 37, 9
        pixels = [(7 * i + 3) % 256 for i in range(4 * width * height)]
        self.write("in.png", png(width, height, pixels))
        options = "--buffer 0=in.png --arg amount=0.75 --arg centre=18,4 --arg radius=16 --save out=out.png"
        self.run_wrapped(VIGNETTE, "vignette", options)
        self.run_wrapped(VIGNETTE, "vignette", "--buffer 0=out.png --arg amount=0 --save out=read.npy")
        shape, got = self.load("read.npy")
        self.assertEqual(shape, (height, width, 4))
        for at in range(width * height):
            *color, alpha = pixels[4 * at : 4 * at + 4]
            grey = 0.299 * color[0] + 0.587 * color[1] + 0.114 * color[2]
            light = max(1 - ((at % width - 18) ** 2 + (at // width - 4) ** 2) / 256, 0)
            toned = [0.25 * own + 0.75 * grey * light * tone for own, tone in zip(color, (1.2, 1, 0.8), strict=True)]
            for value, wanted in zip(got[4 * at : 4 * at + 4], [*toned, alpha], strict=True):
                self.assertAlmostEqual(255 * value, min(wanted, 255), delta=0.501)


def has_device(name):
    listing = subprocess.run([os.environ["SPINIR_RUN"], "--list-devices"], capture_output=True, text=True, check=True)
    return f"{name}:0" in listing.stdout
