"""Lists and chooses devices with the real libdrm, on a device tree of umockdev's and a mock of Vulkan."""

import os
import shutil
import unittest

from process import SQUARE, ProcessTest


def gpu(address, driver, vendor, minor):
    device = f"/devices/pci0000:00/{address}"
    return f"""P: {device}/drm/renderD{minor}
N: dri/renderD{minor}
E: DEVNAME=/dev/dri/renderD{minor}
E: SUBSYSTEM=drm
E: MAJOR=226
E: MINOR={minor}
A: dev=226:{minor}
L: device=../../../{address}

P: {device}
E: SUBSYSTEM=pci
E: DRIVER={driver}
E: PCI_SLOT_NAME={address}
A: vendor=0x{vendor}
A: device=0x73bf
A: subsystem_vendor=0x{vendor}
A: subsystem_device=0x0001
A: revision=0x00
L: driver=../../../bus/pci/drivers/{driver}

"""


class MockTest(ProcessTest):
    def setUp(self):
        super().setUp()
        (self.dir / "libvulkan.so.1").symlink_to(os.environ["MOCK_VULKAN"])

    def spinir_run(self, *arguments, wrapper=(), status=0, **env):
        env = {"LD_LIBRARY_PATH": str(self.dir), "DRI_PRIME": ""} | env
        return self.execute(*wrapper, os.environ["SPINIR_RUN"], *arguments, status=status, env=env)


@unittest.skipUnless(shutil.which("umockdev-run"), "needs umockdev")
class DeviceTree(MockTest):
    def setUp(self):
        super().setUp()
        tree = gpu("0000:0a:00.0", "amdgpu", "1002", 128) + gpu("0000:00:02.0", "i915", "8086", 129)
        self.wrapper = ["umockdev-run", "--device", self.write("tree", tree), "--"]

    def opens(self, selector, expected, **env):
        """The mock's devices fail to open, with an error that names them."""
        _, errors = self.spinir_run(SQUARE, "--device", selector, wrapper=self.wrapper, status=1, **env)
        self.assertIn(expected, errors)

    def test_nodes_are_matched_by_number_and_by_bus_address(self):
        self.assertEqual(
            self.spinir_run("--list-devices", wrapper=self.wrapper)[0].splitlines()[1:4],
            [
                "vulkan:0  integrated  0000:00:02.0  /dev/dri/renderD129  i915",
                "vulkan:1  discrete  0000:0a:00.0  /dev/dri/renderD128  amdgpu",
                "vulkan:2  software",
            ],
        )

    def test_a_device_is_chosen_by_its_place(self):
        self.opens("vulkan", "cannot open integrated")
        self.opens("vulkan:2", "cannot open software")
        self.opens("/dev/dri/renderD129", "cannot open integrated")
        self.opens("vulkan:/dev/dri/renderD128", "cannot open discrete")
        self.opens("0000:00:02.0", "cannot open integrated")
        self.opens("vulkan:0A:00.0", "cannot open discrete")
        for selector in "/dev/dri/renderD130", "0000:0b:00.0", "vulkan:3", "vulkan:", "interp:0a:00.0":
            self.opens(selector, f"there is no device '{selector}'; the devices are interp:0, vulkan:0")

    def test_dri_prime_changes_the_default_alone(self):
        for value in "1", "7", "pci-0000_0a_00_0", "1002:73bf", "1002:73bf!":
            self.opens("vulkan", "cannot open discrete", DRI_PRIME=value)
        self.opens("vulkan", "cannot open integrated", DRI_PRIME="0")
        self.opens("vulkan:0", "cannot open integrated", DRI_PRIME="1")
        self.opens("vulkan", "there is no device for DRI_PRIME=10de:2330", DRI_PRIME="10de:2330")

    def test_devices_are_found_without_render_nodes(self):
        listed, _ = self.spinir_run("--list-devices", wrapper=["umockdev-run", "--"])
        self.assertIn("vulkan:0  integrated\nvulkan:1  discrete  0000:0a:00.0\n", listed)


class NoDriver(ProcessTest):
    def test_the_interpreter_remains(self):
        env = {"VK_DRIVER_FILES": "none.json", "DRI_PRIME": "1002:73bf"}
        self.assertNotIn("vulkan", self.execute(os.environ["SPINIR_RUN"], "--list-devices", env=env)[0])
        _, errors = self.execute(os.environ["SPINIR_RUN"], SQUARE, "--device", "vulkan", status=1, env=env)
        self.assertIn("there is no device 'vulkan'; the devices are interp:0", errors)
        self.execute(os.environ["SPINIR_RUN"], SQUARE, "--values", "0.0=1..4", env=env)
