"""Turns the rules into the tables of rules.h."""

import itertools
import struct
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from tables import OPS

from .model import ALL_SIZES, Rule, Term

OP_NUMBERS = {op.name: number for number, op in enumerate(OPS)}
# The ops whose open bit size may be that of a boolean.
BOOLEAN_OPS = {"bcsel", "inot", "iand", "ior", "ixor", "ieq", "ine"}


def is_constant(term: Term) -> bool:
    if term.kind == "op":
        return all(is_constant(src) for src in term.srcs)
    return term.kind == "literal" or term.demand != "any"


def subterms(term: Term) -> Iterator[Term]:
    yield term
    for src in term.srcs:
        yield from subterms(src)


def work(term: Term) -> int:
    return sum(part.kind == "op" and not is_constant(part) for part in subterms(term))


def orders(term: Term) -> Iterator[Term]:
    """The pattern with the sources of its commutative ops either way round, but with constants last."""
    for srcs in itertools.product(*(orders(src) for src in term.srcs)):
        yield replace(term, srcs=srcs)
        if srcs and "commutative" in OPS[OP_NUMBERS[term.name]].properties:
            assert is_constant(srcs[1]) or not is_constant(srcs[0]), f"a constant goes last: {term}"
            if not is_constant(srcs[1]) and srcs[0] != srcs[1]:
                yield replace(term, srcs=(srcs[1], srcs[0], *srcs[2:]))


class Sizes:
    """Finds the terms that must have one bit size, and the sizes that they may have. It numbers terms in preorder."""

    def __init__(self, pattern: Term, replacement: Term) -> None:
        self.parents: list[int] = []
        self.allowed: list[int] = []
        self.variables: dict[str, int] = {}
        root = self.add(pattern)
        self.in_pattern = len(self.parents)
        self.unite(root, self.add(replacement))

    def find(self, node: int) -> int:
        while self.parents[node] != node:
            node = self.parents[node]
        return node

    def unite(self, first: int, second: int) -> None:
        low, high = sorted((self.find(first), self.find(second)))
        self.parents[high] = low
        self.allowed[low] &= self.allowed[high]

    def add(self, term: Term) -> int:
        node = len(self.parents)
        self.parents.append(node)
        self.allowed.append(term.sizes)
        if term.kind == "variable":
            self.unite(node, self.variables.setdefault(term.name, node))
        if term.kind != "op":
            return node
        row = OPS[OP_NUMBERS[term.name]]
        assert row.dest and row.dest.components == 0, f"{row.name} does not work on each component"
        shared = []
        for operand, part in zip([row.dest, *row.srcs], [node, *map(self.add, term.srcs)], strict=True):
            numbers = 16 | 32 | 64 if operand.kind == "float" else 8 | 16 | 32 | 64
            self.allowed[self.find(part)] &= operand.bits or (ALL_SIZES if row.name in BOOLEAN_OPS else numbers)
            if not operand.bits and "conversion" not in row.properties:
                shared.append(part)
        for part in shared[1:]:
            self.unite(shared[0], part)
        return node

    def classes(self) -> list[tuple[int, int]]:
        """The class of each term, and the sizes that it allows."""
        roots = [self.find(node) for node in range(len(self.parents))]
        # Those with one possible size need no class to themselves.
        keys = [-self.allowed[root] if self.allowed[root].bit_count() == 1 else root for root in roots]
        assert all(self.allowed[root] for root in roots), "no bit size fits"
        assert all(key < self.in_pattern for key in keys), "the pattern does not decide a bit size"
        order = list(dict.fromkeys(keys))
        return [(order.index(key), self.allowed[root]) for key, root in zip(keys, roots, strict=True)]


def encodings(value: int | float) -> tuple[int, ...]:
    if isinstance(value, int):
        return (value % 2**64,) * 3
    return tuple(int.from_bytes(struct.pack("<" + code, value), "little") for code in "efd")


def matched_op(term: Term) -> str:
    return term.name if term.kind == "op" else "load_const" if is_constant(term) else "alias"


def signature(pattern: Term) -> dict[int, str]:
    """The bytes of a Signature that the pattern decides, by their place."""
    known = {}
    for i, src in enumerate(pattern.srcs):
        if matched_op(src) != "alias":
            known[2 * i] = f"op_byte(Op::{matched_op(src)})"
        if src.kind == "literal":
            known[2 * i + 1] = f"value_byte({encodings(src.value)[1] % 2**32:#x})"
        elif src.srcs and matched_op(src.srcs[-1]) != "alias":
            known[2 * i + 1] = f"op_byte(Op::{matched_op(src.srcs[-1])})"
    if len(pattern.srcs) > 1 and pattern.srcs[0] == pattern.srcs[1] and pattern.srcs[0].kind == "variable":
        known[6] = "(kEqualSrcs >> 48)"
    return known


def src_filter(pattern: Term) -> int:
    """What the pattern adds to RuleSet::src_filter."""
    srcs = pattern.srcs
    if any(is_constant(src) or (len(src.srcs) > 1 and is_constant(src.srcs[-1])) for src in srcs):
        return 0
    if len(srcs) > 1 and srcs[0] == srcs[1] and srcs[0].kind == "variable":
        return 0
    ops = [OP_NUMBERS[src.name] for src in srcs if src.kind == "op"]
    return 1 << ops[-1] % 64 if ops else 2**64 - 1


@dataclass
class Tables:
    """Rows of C++ initializers."""

    terms: list[str] = field(default_factory=list)
    literals: list[tuple[int, ...]] = field(default_factory=list)
    rules: list[str] = field(default_factory=list)
    sets: list[str] = field(default_factory=list)

    def literal(self, term: Term) -> int:
        bits = encodings(term.value)
        if bits not in self.literals:
            self.literals.append(bits)
        return self.literals.index(bits)

    def add_rule(self, pattern: Term, rule: Rule) -> None:
        assert work(rule.replacement) <= work(pattern), f"the rule goes uphill: {rule}"
        first, count = len(self.terms), len(list(subterms(pattern)))
        names = list(dict.fromkeys(term.name for term in subterms(pattern) if term.kind == "variable"))
        terms = [*subterms(pattern), *subterms(rule.replacement)]
        for term, (size_class, sizes) in zip(terms, Sizes(pattern, rule.replacement).classes(), strict=True):
            index = names.index(term.name) if term.kind == "variable" else self.literal(term)
            self.terms.append(
                f"TermKind::{term.kind}, checked<kMaxSizeClasses>({size_class}), {sizes}, {index}, "
                f"Demand::{term.demand}, Op::{matched_op(term)}"
            )
        known = signature(pattern)
        value = " | ".join(f"{byte} << {8 * place}" for place, byte in known.items()) or "0"
        mask = sum(0xFF << 8 * place for place in known)
        needs = " | ".join("InstrFlags::" + flag for flag in rule.needs or ["none"])
        self.rules.append(f"{value}, {mask:#x}, {needs}, {first}, {first + count}")


def compile_rules(rules: list[Rule]) -> Tables:
    tables = Tables()
    for row in OPS:
        first, ops = len(tables.rules), 0
        for rule in (rule for rule in rules if rule.pattern.name == row.name):
            for pattern in orders(rule.pattern):
                tables.add_rule(pattern, rule)
                ops |= src_filter(pattern)
        tables.sets.append(f"{ops:#x}, {first}, {len(tables.rules) - first}")
    return tables
