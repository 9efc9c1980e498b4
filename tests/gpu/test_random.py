"""Random programs give the same results on a GPU as on the interpreter, optimised and not."""

import os
import select
import threading
import unittest
from pathlib import Path
from subprocess import PIPE, Popen

from gpus import CUDA, DRIVERS_FAULT, VULKAN, needs_cuda, needs_vulkan

PROGRAMS = int(os.environ.get("SPINIR_GPU_PROGRAMS", "2000"))
SECONDS_FOR_ONE = 60
FAULTS = Path(__file__).with_name("nvidia_vulkan_faults.txt").read_text().splitlines()
KNOWN = {int(line.split()[0]): line.split()[1] for line in FAULTS if line[:1].isdigit()}
SIGNS = {"crashes": "the process ended with -11", "differs": " holds "}


class Runner(threading.local):
    """Keeps a process for each thread, since opening a device is slow. One that has failed is not used again."""

    def __init__(self, device):
        self.device = device
        self.process = None

    def fault(self, seed):
        """What went wrong, or None."""
        process = self.process or Popen([os.environ["RANDOM_RUN"], self.device], stdin=PIPE, stdout=PIPE, text=True)
        print(seed, file=process.stdin, flush=True)
        has_answer = select.select([process.stdout], [], [], SECONDS_FOR_ONE)[0]
        answer = process.stdout.readline().strip() if has_answer else f"no answer in {SECONDS_FOR_ONE} s"
        self.process = process if answer == "agrees" else None
        if self.process:
            return None
        if answer:
            process.kill()
        process.communicate()
        return answer or f"the process ended with {process.returncode}"


@needs_cuda
class RandomOnCuda(unittest.TestCase):
    runner = Runner(CUDA)

    def check(self, seed):
        self.assertIsNone(self.runner.fault(seed))


@needs_vulkan
class RandomOnVulkan(unittest.TestCase):
    runner = Runner(VULKAN)
    driver_alone = Runner("nvidia")

    def driver_runs_others(self, seed):
        return not all(self.driver_alone.fault(seed + step) for step in (2, 4, 6))

    def check(self, seed):
        fault = self.runner.fault(seed)
        if fault and seed in KNOWN and SIGNS[KNOWN[seed]] in fault:
            self.skipTest(f"{DRIVERS_FAULT}, which is listed: {fault}")
        # A driver that cannot run a neighbour of the program either is no excuse.
        if fault and (own := self.driver_alone.fault(seed)) and self.driver_runs_others(seed):
            self.skipTest(f"{DRIVERS_FAULT}, which shows without spinir too: {own}")
        self.assertIsNone(fault)


for number in range(PROGRAMS):
    setattr(RandomOnCuda, f"test_seed_{number:05}", lambda self, seed=number: self.check(seed))
    # Even seeds make shaders.
    setattr(RandomOnVulkan, f"test_seed_{2 * number:05}", lambda self, seed=2 * number: self.check(seed))
