"""vulkaninfo asks the driver for all that it can tell, under the validation layer."""

import os
import re
import shutil
import subprocess
import unittest


@unittest.skipUnless(shutil.which("vulkaninfo"), "needs vulkan-tools")
class VulkanInfoTest(unittest.TestCase):
    def test_runs_clean(self):
        environment = os.environ | {"VK_INSTANCE_LAYERS": "VK_LAYER_KHRONOS_validation"}
        run = subprocess.run(["vulkaninfo", "--show-formats"], env=environment, capture_output=True, text=True)
        self.assertEqual(run.returncode, 0, run.stderr)
        # The loader remarks on the variables, and on old versions' attempt to enable a swapchain.
        lines = (line for line in (run.stdout + run.stderr).splitlines() if "[Loader Message]" not in line)
        self.assertEqual([line for line in lines if re.search("ERROR|WARNING|VUID|spinir: ", line)], [])
        self.assertRegex(run.stdout, r"deviceName += spinir interpreter")
        self.assertIn("FORMAT_R8G8B8A8_UNORM", run.stdout)
