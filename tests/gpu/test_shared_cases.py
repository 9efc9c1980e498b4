"""The programs under tests/cases give their words on a GPU too."""

import running
import test_cases
from gpus import CUDA, VULKAN, needs_cuda, needs_vulkan
from process import ROOT


@needs_cuda
class CasesOnCuda(running.RunTest):
    pass


@needs_vulkan
class CasesOnVulkan(running.RunTest):
    pass


def add_cases(suite, device, pattern):
    for source in sorted((ROOT / "tests" / "cases").glob(pattern)):
        setattr(suite, f"test_{source.stem}", test_cases.case(source, "--device", device, "--no-optimize"))
        setattr(suite, f"test_{source.stem}_optimized", test_cases.case(source, "--device", device))


add_cases(CasesOnCuda, CUDA, "*.spvasm")
add_cases(CasesOnVulkan, VULKAN, "*.spvasm")
