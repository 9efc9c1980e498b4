"""Work graphs run on a Vulkan driver that knows nothing of them."""

import test_device
import test_graphs


@test_device.needs_driver
class GraphsOnVulkan(test_graphs.Examples, test_graphs.Features):
    options = ("--device", "vulkan")
