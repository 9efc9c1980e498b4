"""The command line of spinir-run."""

import ast
import struct

from process import SQUARE
from running import RunTest, npy, shader

PARTICLES = shader(
    "ptr %all = deref_var &particles",
    """decl_type Particle = struct { 0: vec3 position, 12: int8_t charge }
    decl_var ssbo struct<block> { 0: uint count, 16: Particle[stride=16] items } particles (binding=1)""",
)
INVERT = shader(
    """ptr %source = deref_var &source
    ptr %dest = deref_var &dest
    32x2 %at = mov %global.xy
    32x4 %ones = load_const (1.0, 1.0, 1.0, 2.0)
    32x4 %color = @image_deref_load (%source, %at, %0, %0) (dest_type=float32)
    32x4 %inverse = fsub %ones, %color
    @image_deref_store (%dest, %at, %0, %inverse, %0) (src_type=float32)""",
    """decl_var uniform image<base=float32, dim=d2, format=rgba32f, storage> source (binding=1)
    decl_var uniform image<base=float32, dim=d2, format=rgba8, storage> dest (binding=2)""",
    size=1,
)


class Run(RunTest):
    def square(self, *options, status=0):
        return self.spinir_run(SQUARE, *options, status=status)

    def read_npy(self, name):
        file = (self.dir / name).read_bytes()
        end = 10 + struct.unpack_from("<H", file, 8)[0]
        self.assertEqual(end % 64, 0)
        header = ast.literal_eval(file[10:end].decode())
        return header["descr"], header["shape"], file[end:]

    def test_values_in_and_out(self):
        printed, _ = self.square("--values", "numbers=0.5,-1..-3,4*4", "--groups", "2", "--spec", "scale=2")
        self.assertEqual(printed, "0.0 numbers = {values: [0.5, 2, 8, 18, 32, 32, 32, 32]}\n")

    def test_explicit_types(self):
        printed, _ = self.square("--values", "0.0=u32:0x40000000*4", "--print", "0.0=x32")
        self.assertEqual(printed, f"0.0 numbers = [{', '.join(['0x40800000'] * 4)}]\n")

    def test_structs_follow_their_layout(self):
        options = "--zeros 0.0=1 --values 0.1=2,1,2,3,-4,5,6,7,8 --print 0.1 --save 0.1=out"
        expected = "{count: 2, items: [\n  {position: [1, 2, 3], charge: -4},\n  {position: [5, 6, 7], charge: 8}]}"
        self.assertEqual(self.output(PARTICLES, options), f"0.1 particles = {expected}\n")
        self.assertEqual((self.dir / "out").read_bytes(), struct.pack("<I12x3fb3x3fb3x", 2, 1, 2, 3, -4, 5, 6, 7, 8))

    def test_structs_without_scalars_are_passed_over(self):
        types = ["decl_type S0 = struct {}"]
        types += [f"decl_type S{i + 1} = struct {{ 0: S{i} a, 0: S{i} b }}" for i in range(40)]
        types.append("decl_var ssbo struct<block> { 0: S40 hollow, 0: uint n } data (binding=1)")
        text = shader("ptr %data = deref_var &data", "\n".join(types))
        self.assertEqual(self.output(text, "--zeros 0.0=1 --values 0.1=7 --print 0.1=u32"), "0.1 data = [7]\n")

    def test_values_that_do_not_fit(self):
        self.refuses(PARTICLES, "--zeros 0.0=1 --values 0.1=1,1,2,3,128", "'128' does not fit int8_t", "binding 0.1")
        self.refuses(PARTICLES, "--zeros 0.0=1 --values 0.1=1,1,2", "needs more than 3 values")
        self.refuses(PARTICLES, "--zeros 0.0=1 --values 0.1=q8:1", "'q8' is no type")

    def test_every_missing_binding_is_named(self):
        self.refuses(INVERT, "--zeros 0.0=1", "binding 0.1 'source': an image", "binding 0.2 'dest': an image")

    def test_mistakes_in_slots(self):
        self.refuses(PARTICLES, "--zeros nothing=1", "there is no slot 'nothing'", "binding 0.1 'particles'")
        self.refuses(PARTICLES, "--zeros 0.0=1 --zeros out=2", "is given twice")
        self.refuses(PARTICLES, "--sampler 0.0=linear", "--sampler does not suit binding 0.0")
        self.assertIn("does not use binding 3.4", self.square("--zeros", "0.0=4", "--zeros", "3.4=1")[1])

    def test_mistakes_in_the_launch(self):
        self.refuses(shader(""), "--zeros 0.0=1 --local 8", "differs from 4,1,1")
        self.refuses(shader(""), "--zeros 0.0=1 --groups 1,2,3,4", "--groups takes X, X,Y or X,Y,Z")
        self.refuses(shader(""), f"--zeros 0.0=1 --global {2**64 - 1}", "counts its workgroups in 32 bits")
        self.refuses(shader(""), "--zeros 0.0=1 --device abacus", "there is no device 'abacus'", "interp:0")

    def test_lists(self):
        self.assertIn("interp:0", self.spinir_run("--list-devices")[0])
        self.assertIn("binding 0.0 'numbers': a buffer", self.square("--list-slots")[0])

    def test_npy_keeps_its_shape_in_either_byte_order(self):
        for order in "<>":
            self.write("in.npy", npy(f"{order}f4", (2, 2), "f", [1, 2, 3, 4]))
            self.square("--buffer", "0.0=in.npy", "--save", "0.0=out.npy")
            self.assertEqual(self.read_npy("out.npy"), ("<f4", (2, 2), struct.pack("<4f", 1, 4, 9, 16)))

    def test_npy_that_would_be_misread(self):
        for contents, cause in (
            (npy("<f8", (4,), "d", [1, 2, 3, 4]), "holds float64, but binding 0.0 'numbers' holds float32"),
            (npy("<f4", (2, 2), "f", [1, 2, 3, 4], fortran=True), "Fortran order"),
            (npy("<f4", (5,), "f", [1, 2, 3, 4]), "needs 20 bytes"),
            (npy("<c8", (2,), "f", [1, 2, 3, 4]), "'<c8'"),
            (b"text", "no .npy file"),
        ):
            self.assertIn(cause, self.square("--buffer", "0.0=" + self.write("in.npy", contents), status=1)[1])

    def test_png_out_and_in_again(self):
        pixels = [0, 10, 20, 255, 200, 100, 50, 255]
        self.write("in.npy", npy("|u1", (1, 2, 4), "B", pixels))
        options = "--zeros 0.0=1 --groups 2 --blank 0.2=2x1 "
        self.output(INVERT, options + "--image 0.1=in.npy --save 0.2=inverse.png --save 0.2=inverse")
        self.assertEqual(list((self.dir / "inverse").read_bytes()), [255, 245, 235, 255, 55, 155, 205, 255])
        self.output(INVERT, options + "--image 0.1=inverse.png --save 0.2=out.npy")
        self.assertEqual(self.read_npy("out.npy"), ("<u1", (1, 2, 4), bytes(pixels)))
        self.write("cut.png", (self.dir / "inverse.png").read_bytes()[:50])
        self.refuses(INVERT, options + "--image 0.1=cut.png", "cut.png: ")

    def test_no_file_is_written_if_one_cannot_be(self):
        self.square("--zeros", "0.0=4", "--save", "0.0=raw", "--save", "0.0=out.png", status=1)
        self.assertEqual(list(self.dir.iterdir()), [])
