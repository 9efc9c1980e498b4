"""Other people's programs under the layer, on Debian's lavapipe."""

import ctypes
import functools
import json
import os
import re
import shutil
import subprocess
import sys
import unittest
from pathlib import Path
from xml.etree import ElementTree

from process import ROOT, ProcessTest

CONFORMANCE = ROOT / "bin" / "support" / "conformance"
sys.path.append(str(CONFORMANCE))
import piglit  # noqa: E402

LAYER = Path(os.environ["VK_ADD_LAYER_PATH"])
SIDE = 200


class Library(ProcessTest):
    def test_it_has_one_symbol_and_needs_the_systems_runtime_alone(self):
        library = LAYER / "libVkLayer_spinir_recompile.so"
        exported = self.execute("nm", "--dynamic", "--defined-only", "--format=just-symbols", library)[0]
        self.assertEqual(exported.split(), ["vkNegotiateLoaderLayerInterfaceVersion"])
        dynamic = self.execute("readelf", "--dynamic", library)[0]
        self.assertLessEqual(set(re.findall(r"\(NEEDED\).*\[lib(.+?)\.so", dynamic)), {"stdc++", "gcc_s", "m", "c"})
        self.assertNotIn("PATH)", dynamic)


@unittest.skipUnless(
    shutil.which("vkcube") and shutil.which("Xvfb") and piglit.DRIVER.exists(),
    "needs vulkan-tools, xvfb and mesa-vulkan-drivers",
)
class Cube(ProcessTest):
    def setUp(self):
        super().setUp()
        command = ["Xvfb", "-displayfd", "1", "-screen", "0", f"{SIDE}x{SIDE}x24", "-fbdir", self.dir]
        server = self.enterContext(subprocess.Popen([*command, "-nolisten", "tcp"], stdout=subprocess.PIPE))
        self.addCleanup(server.terminate)
        self.display = b":" + server.stdout.readline().strip()
        self.keep_last_frames()

    def keep_last_frames(self):
        """Covers the screen with a window that has no background, and so is never painted over."""
        x11 = ctypes.CDLL("libX11.so.6")
        x11.XOpenDisplay.restype = ctypes.c_void_p
        display = ctypes.c_void_p(x11.XOpenDisplay(self.display))
        self.addCleanup(x11.XCloseDisplay, display)
        root = ctypes.c_ulong(x11.XDefaultRootWindow(display))
        window = ctypes.c_ulong(x11.XCreateSimpleWindow(display, root, 0, 0, SIDE, SIDE, 0, None, None))
        x11.XSetWindowBackgroundPixmap(display, window, None)
        x11.XMapWindow(display, window)
        x11.XSync(display, 0)
        self.query_tree = functools.partial(x11.XQueryTree, display, root)

    def wait_for_the_server(self):
        """It removes a program's window last."""
        unused, windows = ctypes.c_ulong(), ctypes.c_uint()
        while windows.value != 1:
            self.assertTrue(self.query_tree(*[ctypes.byref(unused)] * 3, ctypes.byref(windows)))

    def screen(self):
        return (self.dir / "Xvfb_screen0").read_bytes()[-4 * SIDE * SIDE :]

    def picture(self, frames, **env):
        """A server that lags drops the last frames of a program that has ended, so this waits for a new picture."""
        env |= {"DISPLAY": self.display.decode(), "VK_DRIVER_FILES": str(piglit.DRIVER)}
        before = self.screen()
        for _ in range(20):
            self.execute("vkcube", "--c", str(frames), "--width", str(SIDE), "--height", str(SIDE), env=env)
            self.wait_for_the_server()
            if (after := self.screen()) != before and len(set(memoryview(after).cast("I"))) > 100:
                return after
        raise AssertionError("vkcube draws nothing new")

    def test_the_picture_is_the_same(self):
        original = self.picture(1)
        self.picture(9)
        layer = {"VK_INSTANCE_LAYERS": "VK_LAYER_SPINIR_recompile", "SPINIR_LAYER_SUMMARY": "summary"}
        self.assertTrue(self.picture(1, SPINIR_LAYER_STRICT="1", **layer) == original)
        summary = json.loads((self.dir / "summary").read_text().splitlines()[-1])
        self.assertEqual((summary["recompiled"], summary["refused"]), (2, 0))


@unittest.skipUnless(piglit.is_installed(), "needs piglit and mesa-vulkan-drivers")
class Piglit(ProcessTest):
    def conformance(self, layer, *options, status=0):
        command = [sys.executable, "-B", CONFORMANCE / "main.py", "piglit", "--layer", layer, "--output", "."]
        self.execute(*command, *options, status=status)
        return (self.dir / "piglit.txt").read_text(), ElementTree.parse(self.dir / "piglit.junit.xml").getroot()

    def test_a_shard(self):
        summary, suite = self.conformance(LAYER, "--shard", "1/200")
        self.assertIn(" 0 refused", summary)
        self.assertGreater(len(suite) - int(suite.get("skipped")), 100)

    def test_a_layer_that_does_not_load_fails_the_run(self):
        summary, _ = self.conformance(self.dir, "--match", "glsl-1.30/execution/fs-mix-bvec4", status=1)
        self.assertIn("no shader went through the layer", summary)
