"""The hardware tests that are programs of their own: the devices' own, the error bounds, and the benchmarks."""

import os
import unittest
from xml.etree import ElementTree

from gpus import CUDA, needs_cuda, needs_vulkan
from process import ProcessTest

# Compiling takes most of the time, and a process compiles on one core.
MATH_SHARDS = 8
MATH_TESTS = "Std/OpenclFloat.*:OpenclBits.*:OpenclGeometry.*:Integers.*:VectorMemory.*:Pointers.*:AsyncCopies.*"
DEFAULT_CHANNELS = {"CUDA_DEVICE_MAX_CONNECTIONS": "8"}
BUNDLE = os.environ.get("GPU_BUNDLE")
needs_bundle = unittest.skipUnless(BUNDLE, "runs from the bundle of bin/gpu-ci")


class GoogleTest(ProcessTest):
    def run_program(self, variable, tests, **environment):
        """Leaves the JUnit element of each of the program's tests in `parts`."""
        report = self.dir / "report.xml"
        try:
            command = [os.environ[variable], f"--gtest_filter={tests}", f"--gtest_output=xml:{report}"]
            self.execute(*command, "--gtest_brief=1", env=environment)
        finally:
            self.parts = list(ElementTree.parse(report).iter("testcase")) if report.exists() else []
        self.assertEqual({part.get("result") for part in self.parts}, {"completed"})


@needs_cuda
class FeaturesOfCuda(GoogleTest):
    def test_commands(self):
        self.run_program("CUDA_TEST", "Cuda.*", **DEFAULT_CHANNELS)

    def test_images(self):
        self.run_program("CUDA_TEST", "Gpu/Images.*")

    def test_resources(self):
        self.run_program("CUDA_TEST", "Gpu/Resources.*")

    def test_code(self):
        self.run_program("CUDA_TEST", "Code.*:Matrices.*")


@needs_cuda
@needs_bundle
class VulkanDriverOnCuda(GoogleTest):
    def test_api(self):
        driver = {"VK_DRIVER_FILES": f"{BUNDLE}/spinir_icd.json", "SPINIR_DEVICE": "cuda", "SPINIR_TEST_NO_LAYER": "1"}
        self.run_program("ICD_TEST", "*", **driver)


@needs_vulkan
class KernelsOnVulkan(GoogleTest):
    def test_features(self):
        self.run_program("VULKAN_KERNELS_TEST", "Kernels.KeepEachFeature/vulkan")

    def test_precision(self):
        self.run_program("VULKAN_KERNELS_TEST", "Kernels.KeepTheirPrecision/vulkan")


@needs_cuda
class ErrorBoundsOnCuda(GoogleTest):
    def check(self, shard):
        shards = {"GTEST_TOTAL_SHARDS": str(MATH_SHARDS), "GTEST_SHARD_INDEX": str(shard)}
        self.run_program("MATH_TEST", MATH_TESTS, SPINIR_MATH_DEVICE=CUDA, SPINIR_MATH_SAMPLES="65536", **shards)


for number in range(MATH_SHARDS):
    setattr(ErrorBoundsOnCuda, f"test_shard_{number}", lambda self, shard=number: self.check(shard))


@needs_cuda
@needs_bundle
class Benchmarks(ProcessTest):
    runs_alone = True

    def show(self, program, *arguments):
        """Each fails if a result is wrong."""
        print(self.execute(f"{BUNDLE}/{program}", *arguments, env=DEFAULT_CHANNELS)[0], flush=True)

    def test_kernels_and_shaders(self):
        self.show("gpu-bench", BUNDLE)

    def test_work_graph(self):
        graph = f"{os.environ['SPINIR_SOURCE_DIR']}/examples/graphs/reduce.spvasm"
        self.show("graph-bench", CUDA, "10000000", "101", graph, f"{BUNDLE}/dispatches.spv")
