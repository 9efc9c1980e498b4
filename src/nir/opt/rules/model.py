"""What a rule can say."""

from collections.abc import Callable
from dataclasses import dataclass, replace

ALL_SIZES = 1 | 8 | 16 | 32 | 64


@dataclass(frozen=True)
class Term:
    """An op with its sources, a variable or a literal. `sizes` are the bit sizes that it may have, or'ed together."""

    kind: str
    name: str = ""
    srcs: tuple["Term", ...] = ()
    value: int | float = 0
    demand: str = "any"
    sizes: int = ALL_SIZES


@dataclass(frozen=True)
class Rule:
    pattern: Term
    replacement: Term
    needs: tuple[str, ...]


Operand = Term | int | float
RULES: list[Rule] = []


def term(operand: Operand) -> Term:
    if isinstance(operand, Term):
        return operand
    if isinstance(operand, bool):
        return Term("literal", value=int(operand), sizes=1)
    return Term("literal", value=operand, sizes=16 | 32 | 64 if isinstance(operand, float) else ALL_SIZES)


class Ops:
    """`op.iadd(a, 1)` is a term, and so is `op["iadd"](a, 1)`."""

    def __getitem__(self, name: str) -> Callable[..., Term]:
        return lambda *srcs: Term("op", name, tuple(term(src) for src in srcs))

    def __getattr__(self, name: str) -> Callable[..., Term]:
        return self[name]


def sized(operand: Operand, sizes: int) -> Term:
    return replace(term(operand), sizes=sizes)


def rule(pattern: Term, replacement: Operand, needs: str = "") -> None:
    """`needs` names the InstrFlags that every float op of the pattern must have."""
    RULES.append(Rule(pattern, term(replacement), tuple(needs.split())))


op = Ops()
a, b, c, d = (Term("variable", name) for name in "abcd")
# These match constants, and what a replacement computes from them is folded.
j, k, m = (Term("variable", name, demand="constant") for name in "jkm")
power_of_two = Term("variable", "p", demand="power_of_two")
float_power_of_two = Term("variable", "p", demand="float_power_of_two")
normal, other_normal = (Term("variable", name, demand="normal") for name in "nq")
