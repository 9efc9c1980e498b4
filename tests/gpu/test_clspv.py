"""Modules from clspv and wrapped functions give their results on a GPU too."""

import duties
import wrapping
from gpus import CUDA, VULKAN, needs_cuda, needs_vulkan


@needs_cuda
@duties.with_duties
class ClspvOnCuda(duties.DutyTest):
    device = CUDA


@needs_vulkan
@duties.with_duties
class ClspvOnVulkan(duties.DutyTest):
    device = VULKAN


@needs_cuda
class WrappedOnCuda(wrapping.Results, wrapping.WrapTest):
    device = CUDA


@needs_vulkan
class WrappedOnVulkan(wrapping.Results, wrapping.WrapTest):
    device = VULKAN
