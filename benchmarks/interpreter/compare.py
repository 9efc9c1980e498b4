#!/usr/bin/env python3
"""Times six kernels on the interpreter and on Oclgrind, and checks the results of both."""

import argparse
import ctypes
import re
import resource
import subprocess
import sys
import tempfile
import time
from ctypes import byref, c_char_p, c_int, c_size_t, c_uint64, c_void_p
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from problems import PROBLEMS, Problem

SOURCE = Path(__file__).with_name("kernels.cl")
CL_DEVICE_TYPE_ALL = c_uint64(0xFFFFFFFF)
CL_MEM_COPY_HOST_PTR = c_uint64(1 << 5)


@dataclass
class Run:
    output: bytes
    wall: float
    cpu: float


class Interpreter:
    """Its processor time is that of the whole process, which also translates the module and reads the files."""

    def __init__(self, program: str, directory: Path, level: str) -> None:
        self.program, self.directory, self.module = program, directory, directory / "kernels.spv"
        flags = ["-target", "spir64", "-cl-std=CL1.2", f"-O{level}", "-emit-llvm", "-Xclang", "-no-opaque-pointers"]
        subprocess.run(["clang-15", *flags, "-c", SOURCE, "-o", directory / "kernels.bc"], check=True)
        subprocess.run(["llvm-spirv-15", directory / "kernels.bc", "-o", self.module], check=True)

    def run(self, name: str, problem: Problem) -> Run:
        output = self.directory / "output"
        command = [self.program, str(self.module), "-e", name, "--time", "--save", f"0={output}"]
        command += ["--global", ",".join(map(str, problem.global_size))]
        command += ["--local", ",".join(map(str, problem.local_size)), "--zeros", f"0=u32:{len(problem.expected)}"]
        for index, value in enumerate(problem.inputs, 1):
            if isinstance(value, int):
                command += ["--arg", f"{index}={value}"]
            else:
                (self.directory / str(index)).write_bytes(value)
                command += ["--buffer", f"{index}={self.directory / str(index)}"]
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        cpu = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
        if done.returncode != 0 or not (launch := re.search(r"launch: (\S+) ms", done.stderr)):
            sys.exit(done.stderr)
        return Run(output.read_bytes(), float(launch[1]) / 1e3, cpu)


class Oclgrind:
    """Both its times run from the launch to the end of clFinish."""

    def __init__(self, library: str) -> None:
        self.cl = ctypes.CDLL(library)
        platform, device = c_void_p(), c_void_p()
        self.call("clGetPlatformIDs", 1, byref(platform), None)
        self.call("clGetDeviceIDs", platform, CL_DEVICE_TYPE_ALL, 1, byref(device), None)
        self.context = self.create("clCreateContext", None, 1, byref(device), None, None)
        self.queue = self.create("clCreateCommandQueue", self.context, device, c_uint64(0))
        source = c_char_p(SOURCE.read_bytes())
        self.program = self.create("clCreateProgramWithSource", self.context, 1, byref(source), None)
        self.call("clBuildProgram", self.program, 0, None, b"", None, None)

    def call(self, name: str, *arguments: Any) -> None:
        if (status := self.cl[name](*arguments)) != 0:
            sys.exit(f"{name} failed with {status}")

    def create(self, name: str, *arguments: Any) -> c_void_p:
        function, status = self.cl[name], c_int()
        function.restype = c_void_p
        handle = function(*arguments, byref(status))
        if status.value != 0:
            sys.exit(f"{name} failed with {status.value}")
        return c_void_p(handle)

    def argument(self, value: bytes | int) -> c_void_p | c_int:
        if isinstance(value, int):
            return c_int(value)
        return self.create("clCreateBuffer", self.context, CL_MEM_COPY_HOST_PTR, c_size_t(len(value)), value)

    def run(self, name: str, problem: Problem) -> Run:
        output = ctypes.create_string_buffer(4 * len(problem.expected))
        kernel = self.create("clCreateKernel", self.program, name.encode())
        arguments = [self.argument(output.raw), *map(self.argument, problem.inputs)]
        for index, argument in enumerate(arguments):
            self.call("clSetKernelArg", kernel, index, c_size_t(ctypes.sizeof(argument)), byref(argument))
        sizes = [(c_size_t * 3)(*size) for size in (problem.global_size, problem.local_size)]
        wall, cpu = time.perf_counter(), time.process_time()
        self.call("clEnqueueNDRangeKernel", self.queue, kernel, len(problem.global_size), None, *sizes, 0, None, None)
        self.call("clFinish", self.queue)
        wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
        size = c_size_t(len(output))
        self.call("clEnqueueReadBuffer", self.queue, arguments[0], 1, c_size_t(0), size, output, 0, None, None)
        return Run(output.raw, wall, cpu)


def measure(device: Interpreter | Oclgrind, name: str, problem: Problem, repeats: int) -> tuple[float, float]:
    """The least wall time and the least processor time, in milliseconds."""
    runs = [device.run(name, problem) for _ in range(repeats)]
    if not all(problem.is_right(run.output) for run in runs):
        sys.exit(f"{name}: wrong results from {type(device).__name__}")
    return 1e3 * min(run.wall for run in runs), 1e3 * min(run.cpu for run in runs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("spinir_run", help="the program, from a release build")
    parser.add_argument("--oclgrind", metavar="LIBRARY", help="Oclgrind's liboclgrind-rt.so")
    parser.add_argument("--scale", type=int, default=12, help="the size of the problems")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("-O", dest="level", default="2", help="clang's optimisation level")
    options = parser.parse_args()

    peer = Oclgrind(options.oclgrind) if options.oclgrind else None
    titles = ["wall ms", "cpu ms", *(["peer wall", "peer cpu", "wall ratio", "cpu ratio"] if peer else [])]
    print(f"{'kernel':16}" + "".join(f"{title:>12}" for title in titles))
    with tempfile.TemporaryDirectory() as directory:
        ours = Interpreter(options.spinir_run, Path(directory), options.level)
        for make in PROBLEMS:
            name, problem = make.__name__, make(options.scale)
            row = list(measure(ours, name, problem, options.repeats))
            if peer:
                row += measure(peer, name, problem, options.repeats)
                row += [row[2] / row[0], row[3] / row[1]]
            print(f"{name:16}" + "".join(f"{value:12.1f}" for value in row), flush=True)


if __name__ == "__main__":
    main()
