"""The Khronos grammars, in the form that the templates use."""

import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

Json = dict[str, Any]

# Extended instruction sets: our name, the name that a module imports, and the grammar's file.
EXTENDED_SETS = [
    ("glsl", "GLSL.std.450", "glsl.std.450"),
    ("opencl", "OpenCL.std", "opencl.std.100"),
    ("amd_gcn", "SPV_AMD_gcn_shader", "spv-amd-gcn-shader"),
    ("amd_ballot", "SPV_AMD_shader_ballot", "spv-amd-shader-ballot"),
    ("amd_minmax", "SPV_AMD_shader_trinary_minmax", "spv-amd-shader-trinary-minmax"),
    ("amd_vertex", "SPV_AMD_shader_explicit_vertex_parameter", "spv-amd-shader-explicit-vertex-parameter"),
    ("debug_printf", "NonSemantic.DebugPrintf", "nonsemantic.debugprintf"),
    ("debug_break", "NonSemantic.DebugBreak", "nonsemantic.debugbreak"),
]
# The words of OpExtInst that come before an extended instruction's own operands.
EXTENDED_HEADER_WORDS = 5
UNBOUNDED = -1
RESERVED = {"asm", "data", "default", "info", "next", "opcode", "signed", "size", "word", "words"}
POINTER_FREE_CLASSES = {"Arithmetic", "Bit", "Debug", "Derivative", "Relational_and_Logical"}
POINTER_FREE_OPS = {"CompositeExtract", "VectorShuffle", "LoopMerge", "SelectionMerge", "Switch", "BranchConditional"}
POINTER_FREE_OPS |= {"Branch", "LifetimeStart", "LifetimeStop", "ImageSampleImplicitLod", "ImageSampleExplicitLod"}


def snake_case(name: str) -> str:
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", " ", name.replace("~", ""))
    return "_".join(re.findall(r"[A-Za-z0-9]+", words)).lower()


@dataclass
class Accessor:
    name: str
    result: str
    body: str


@dataclass
class Instruction:
    name: str
    number: int
    accessors: list[Accessor]
    min_words: int
    optional_words: int
    result_word: int
    pointer_free: bool
    entry: Json


class Grammar:
    def __init__(self, directory: Path) -> None:
        core = json.loads((directory / "spirv.core.grammar.json").read_text())
        self.kinds: dict[str, Json] = {kind["kind"]: kind for kind in core["operand_kinds"]}
        self.enums = [kind for kind in self.kinds.values() if "enumerants" in kind]
        self.instructions = [self._instruction(entry, entry["opname"][2:], 1) for entry in core["instructions"]]
        self.extended: dict[str, list[Instruction]] = {}
        for name, _, file in EXTENDED_SETS:
            entries = json.loads((directory / f"extinst.{file}.grammar.json").read_text())["instructions"]
            self.extended[name] = [
                self._instruction(
                    entry, re.sub(r"(?:^|_)(.)", lambda m: m[1].upper(), entry["opname"]), EXTENDED_HEADER_WORDS
                )
                for entry in entries
            ]
        registry = ElementTree.parse(directory.parent / "spir-v.xml").findall("ids[@type='vendor']/id")
        self.generators = {int(e.attrib["value"]): f"{e.get('vendor')} {e.get('tool', '')}".strip() for e in registry}

    @staticmethod
    def enumerator(kind: Json, name: str) -> str:
        return str(kind["kind"]) + name if name[0].isdigit() else name

    def _is_open_ended(self, operand: Json) -> bool:
        """Whether the operand's size is only known by reading it."""
        kind = self.kinds[operand["kind"]]
        has_parameters = any("parameters" in enumerant for enumerant in kind.get("enumerants", []))
        wide = ("LiteralString", "LiteralContextDependentNumber", "LiteralSpecConstantOpInteger")
        return has_parameters or operand["kind"] in wide or operand.get("quantifier") == "*"

    def _accessor(self, operand: Json, at: int) -> Accessor:
        kind = self.kinds[operand["kind"]]
        is_many = operand.get("quantifier") == "*"
        name = {"IdResultType": "result_type", "IdResult": "result"}.get(kind["kind"], "")
        label = str(operand.get("name", kind["kind"]))
        name = name or snake_case(re.sub(r" \d.*|,.*", "", label, flags=re.DOTALL) + "s" if "," in label else label)
        name += "_" if name in RESERVED else ""
        if is_many:
            return Accessor(name, "std::span<const uint32_t>", f"words().subspan(std::min<size_t>({at}, size()))")
        if kind["kind"] == "LiteralString":
            return Accessor(name, "std::string_view", f"operands_from({at}).string()")
        if self._is_open_ended(operand):
            return Accessor(name, "Operands", f"operands_from({at})")
        result = "Id" if kind["category"] == "Id" else kind["kind"] if "enumerants" in kind else "uint32_t"
        value = f"static_cast<spv::{result}>(word({at}))" if "enumerants" in kind else f"word({at})"
        result = f"spv::{result}" if "enumerants" in kind else result
        if operand.get("quantifier") != "?":
            return Accessor(name, result, value)
        if result == "Id":
            return Accessor(name, result, f"size() > {at} ? {value} : 0")
        return Accessor(name, f"std::optional<{result}>", f"size() > {at} ? std::optional({value}) : std::nullopt")

    def _instruction(self, entry: Json, name: str, first_word: int) -> Instruction:
        operands = entry.get("operands", [])
        accessors: list[Accessor] = []
        for at, operand in enumerate(operands, first_word):
            accessor = self._accessor(operand, at)
            accessor.name += str(at) if any(other.name == accessor.name for other in accessors) else ""
            accessors.append(accessor)
            if self._is_open_ended(operand):
                break
        kinds = [operand["kind"] for operand in operands]
        optional = sum("quantifier" in operand for operand in operands)
        return Instruction(
            name=name,
            number=entry["opcode"],
            accessors=accessors,
            min_words=first_word + len(operands) - optional,
            optional_words=UNBOUNDED if any(map(self._is_open_ended, operands)) else optional,
            result_word=kinds.index("IdResult") + 1 if "IdResult" in kinds else 0,
            pointer_free=name in POINTER_FREE_OPS or (entry.get("class") in POINTER_FREE_CLASSES and name != "Select"),
            entry=entry,
        )
