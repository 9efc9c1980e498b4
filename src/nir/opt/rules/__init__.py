"""The algebraic rules. For each op they are tried in the order in which they are written."""

from . import floats, integers, selects
from .model import RULES

__all__ = ["RULES", "floats", "integers", "selects"]
