"""Runs shaders and kernels with spinir-run on the first Vulkan device."""

import os
import subprocess
import unittest

import running
import test_cases
from process import ROOT
from running import npy, shader

DEVICES = subprocess.run([os.environ["SPINIR_RUN"], "--list-devices"], capture_output=True, text=True, check=True)
needs_driver = unittest.skipUnless("vulkan:0" in DEVICES.stdout, "needs a Vulkan driver")


@needs_driver
class Cases(running.RunTest):
    pass


for source in sorted((ROOT / "tests" / "cases").glob("*.spvasm")):
    setattr(Cases, f"test_{source.stem}", test_cases.case(source, "--device", "vulkan", "--no-optimize"))
    setattr(Cases, f"test_{source.stem}_optimized", test_cases.case(source, "--device", "vulkan"))


@needs_driver
class Resources(running.RunTest):
    def gives(self, text, options, expected):
        for device in "interp", "vulkan":
            self.assertEqual(self.values(text, f"{options} --device {device}"), expected, device)

    def test_push_constants_and_uniform_buffers(self):
        text = shader(
            """ptr %push = deref_var &push
            ptr %at = deref_struct &%push->value
            32 %scale = @load_deref (%at)
            ptr %more = deref_var &more
            ptr %from = deref_struct &%more->value
            32 %bias = @load_deref (%from)
            32 %scaled = imul %id, %scale
            32 %sum = iadd %scaled, %bias
            @store_deref (%slot, %sum)""",
            """decl_type One = struct<block> { 0: uint value }
            decl_var push_const One push
            decl_var ubo One more (descriptor_set=2, binding=5)""",
            size=2,
        )
        self.gives(text, "--zeros 0.0=4 --push 3 --values 2.5=10 --groups 2", [10, 13, 16, 19])

    def test_sampling(self):
        text = shader(
            """ptr %picture = deref_var &picture
            32x2 %at = load_const (0.5, 0.5)
            32x4 %texel = (float32)txl %picture (texture_deref), %at (coord), %0 (lod)
            32x4 %whole = f2u32 %texel
            32 %red = mov %whole.x
            @store_deref (%slot, %red)""",
            "decl_var uniform sampled_image<image<base=float32, dim=d2, sampled>> picture"
            " (descriptor_set=0, binding=1)",
            size=1,
        )
        self.write("in.npy", npy("<f4", (2, 2), "f", [4, 8, 16, 32]))
        self.gives(text, "--zeros 0.0=1 --image 0.1=in.npy --sampler 0.1=linear", [15])

    def test_a_run_time_array_of_buffers(self):
        text = shader(
            """ptr %all = deref_var &all
            ptr %third = deref_array &%all[%2]
            ptr %list = deref_struct &%third->words
            ptr %item = deref_array &%list[%id]
            32 %value = @load_deref (%item)
            @store_deref (%slot, %value)""",
            "decl_var ssbo Words[] all (descriptor_set=0, binding=1)",
        )
        self.gives(text, "--zeros 0.0=4 --values 0.1.0=0*4 --values 0.1.2=5..8 --print 0.0", [5, 6, 7, 8])

    def test_what_cannot_run_is_named(self):
        store = "@store_deref (%slot, %id)"
        self.refuses(shader(store, size="1024, 1024, 1"), "--device vulkan --zeros 0.0=4", "1048576 invocations")
        self.refuses(shader(store), "--device vulkan --zeros 0.0=4 --groups 1,4000000000", "workgroups along axis 1")
        self.refuses(shader(store), "--device vulkan --zeros 0.0=4 --subgroup-size 3", "no subgroups of 3")
