"""The tables that NIR's enums and ops are generated from."""

from . import alu, intrinsics, lowered
from .enums import ENUMS
from .model import INDICES

OPS = [*intrinsics.CORE, *alu.OPS, *intrinsics.OPS, *lowered.OPS]

__all__ = ["ENUMS", "INDICES", "OPS"]
