"""What a row of the tables can say."""

import re
from dataclasses import dataclass, field

CPP_KEYWORDS = {"bool", "break", "const", "continue", "export", "if", "import", "inline", "return", "static"}
CPP_KEYWORDS |= {"float", "int", "struct", "switch", "void", "volatile"}

# The constant indices of intrinsics, and their C++ types.
INDICES = {
    "access": "Access",
    "align": "uint32_t",
    "alu_op": "Op",
    "atomic_op": "AtomicOp",
    "base": "uint32_t",
    "binding": "uint32_t",
    "blend_index": "uint32_t",
    "builtin": "Builtin",
    "cluster_size": "uint32_t",
    "cmat_flags": "CmatFlags",
    "column": "uint32_t",
    "committed": "bool",
    "component": "uint32_t",
    "desc_set": "uint32_t",
    "dest_type": "BaseType",
    "execution_scope": "Scope",
    "memory_scope": "Scope",
    "member": "uint32_t",
    "mode": "Mode",
    "param_idx": "uint32_t",
    "qualifiers": "Qualifier",
    "range": "uint32_t",
    "ray_query_value": "RayQueryValue",
    "reduction_op": "Op",
    "semantics": "Semantics",
    "sparse": "bool",
    "src_access": "Access",
    "src_align": "uint32_t",
    "src_scope": "Scope",
    "src_type": "BaseType",
    "stream_id": "uint32_t",
    "stride": "uint32_t",
    "tex_srcs": "TexSrc",
    "write_mask": "uint32_t",
}

# What an instruction can point at, outside its function's defs.
REFS = {"type": "const Type", "variable": "Variable", "callee": "Function", "constant": "const Constant"}


def identifier(name: str) -> str:
    return name + "_" if name in CPP_KEYWORDS else name


@dataclass
class Enum:
    """An enum class. With `flags`, each value is a bit and `none` is added."""

    name: str
    doc: str
    values: list[str]
    flags: bool = False

    @property
    def storage(self) -> str:
        if not self.flags:
            return "uint8_t"
        return "uint16_t" if len(self.values) <= 16 else "uint32_t"


@dataclass
class Operand:
    """A source or result. Zero bits or components leave that part open."""

    name: str
    kind: str
    bits: int = 0
    components: int = 0

    @staticmethod
    def parse(name: str, text: str) -> "Operand":
        """Reads KIND[BITS][xCOMPONENTS], where a missing KIND is `bits`."""
        parts = re.fullmatch(r"(any|bits|bool|deref|float|int|ptr|same|uint|)(\d*)(?:x(\d+))?", text)
        assert parts, text
        kind, bits, components = parts.groups()
        return Operand(name, kind or "bits", 1 if kind == "bool" else int(bits or 0), int(components or 0))


@dataclass
class Op:
    name: str
    kind: str
    doc: str
    srcs: list[Operand] = field(default_factory=list)
    dest: Operand | None = None
    refs: list[str] = field(default_factory=list)
    indices: list[str] = field(default_factory=list)
    properties: list[str] = field(default_factory=list)
    # False where Builder has a hand-written method instead.
    builder: bool = True
    # What an ALU op computes, in C++. If it is bitwise, the expression sees floats as unsigned integers.
    expression: str = ""
    bitwise: bool = False

    @property
    def view(self) -> str:
        return self.name.title().replace("_", "")

    @property
    def flags(self) -> list[str]:
        """The InstrFlags that have a meaning on this op."""
        flags = ["relaxed_precision", "non_uniform"]
        if self.kind == "alu" and any(operand and operand.kind == "float" for operand in [self.dest, *self.srcs]):
            flags += ["nnan", "ninf", "nsz", "arcp", "contract", "reassoc", "flush_denorms"]
        if self.name in ("iadd", "isub", "imul", "ineg", "ishl"):
            flags += ["nsw", "nuw"]
        if self.name in ("f2i", "f2u", "f2e4m3fn", "f2e5m2"):
            flags.append("saturate")
        if self.name in ("deref_array", "deref_ptr_as_array"):
            flags.append("in_bounds")
        return flags
