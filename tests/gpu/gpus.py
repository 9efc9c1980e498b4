"""Finds the devices that the hardware tests run on."""

import os
import re
import subprocess
import unittest

LISTING = subprocess.run(
    [os.environ["SPINIR_RUN"], "--list-devices"], capture_output=True, text=True, check=True
).stdout


def find(driver):
    """The selector of the driver's first NVIDIA GPU, or None."""
    found = re.search(rf"^({driver}:\d+) .*(NVIDIA|Tesla|Quadro)", LISTING, re.MULTILINE)
    return found and found[1]


DRIVERS_FAULT = "a fault of the driver's"
CUDA = find("cuda")
VULKAN = find("vulkan")
needs_cuda = unittest.skipUnless(CUDA, "needs an NVIDIA GPU")
needs_vulkan = unittest.skipUnless(VULKAN, "needs NVIDIA's Vulkan driver")
