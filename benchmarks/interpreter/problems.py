"""The inputs of each kernel, and its results as plain Python computes them."""

import math
import random
from array import array
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import accumulate
from operator import mul

GROUP = 256


@dataclass
class Problem:
    """The first argument is the output, of `typecode`. The others are `inputs`: buffers and 32-bit integers."""

    global_size: list[int]
    local_size: list[int]
    inputs: list[bytes | int]
    typecode: str
    expected: Sequence[float]

    def is_right(self, output: bytes) -> bool:
        pairs = zip(array(self.typecode, output), self.expected, strict=True)
        tolerance = 1e-3 if self.typecode == "f" else 0
        return all(math.isclose(found, wanted, rel_tol=tolerance, abs_tol=tolerance) for found, wanted in pairs)


def numbers(count: int, seed: int = 1) -> list[int]:
    return list(random.Random(seed).randbytes(count))


def matrix_product(scale: int) -> Problem:
    n = 16 * scale
    a, b = numbers(n * n), numbers(n * n, seed=2)
    product = [sum(map(mul, a[row * n : row * n + n], b[column::n])) for row in range(n) for column in range(n)]
    return Problem([n, n], [16, 16], [array("f", a).tobytes(), array("f", b).tobytes(), n], "f", product)


def reduction(scale: int) -> Problem:
    values = numbers(4 * GROUP * scale**2)
    sums = [sum(values[at : at + GROUP]) for at in range(0, len(values), GROUP)]
    return Problem([len(values)], [GROUP], [array("I", values).tobytes()], "I", sums)


def scan(scale: int) -> Problem:
    values = numbers(4 * GROUP * scale**2)
    sums = [total for at in range(0, len(values), GROUP) for total in accumulate(values[at : at + GROUP])]
    return Problem([len(values)], [GROUP], [array("I", values).tobytes()], "I", sums)


def stencil(scale: int) -> Problem:
    n = 64 * scale
    grid = numbers(n * n)
    smooth: list[float] = list(grid)
    for at in (y * n + x for y in range(1, n - 1) for x in range(1, n - 1)):
        smooth[at] = grid[at] / 2 + (grid[at - 1] + grid[at + 1] + grid[at - n] + grid[at + n]) / 8
    return Problem([n, n], [16, 16], [array("f", grid).tobytes(), n], "f", smooth)


def histogram(scale: int) -> Problem:
    values = numbers(32 * GROUP * scale**2)
    counts = Counter(values)
    inputs: list[bytes | int] = [array("I", values).tobytes(), len(values)]
    return Problem([4 * GROUP * scale], [GROUP], inputs, "I", [counts[value] for value in range(GROUP)])


def n_body(scale: int) -> Problem:
    n = 64 * scale
    values = [value / 16 for value in numbers(4 * n)]
    bodies = [values[at : at + 4] for at in range(0, 4 * n, 4)]
    result: list[float] = []
    for own in bodies:
        pulls = [other[3] * (math.dist(other[:3], own[:3]) ** 2 + 1) ** -1.5 for other in bodies]
        result += [sum(pull * (other[i] - own[i]) for pull, other in zip(pulls, bodies, strict=True)) for i in range(3)]
        result.append(0)
    return Problem([n], [64], [array("f", values).tobytes(), n], "f", result)


PROBLEMS: list[Callable[[int], Problem]] = [matrix_product, reduction, scan, stencil, histogram, n_body]
