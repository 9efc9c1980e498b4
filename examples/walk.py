"""Lists the blocks and instructions of a SPIR-V binary's entry point: python3 walk.py shader.spv"""

import sys
from collections.abc import Iterator
from ctypes import CDLL, POINTER, Structure, byref, c_bool, c_char_p, c_size_t, c_uint32, c_uint64, c_void_p, sizeof
from itertools import count
from pathlib import Path
from typing import Any

spinir = CDLL("libspinir.so")
spinir.spinir_instr_attribute.restype = c_bool
Handles = POINTER(c_void_p)


def struct(**fields: Any) -> Any:
    """Only the leading fields of a struct need be declared, since its size goes with it."""
    kind = type("Info", (Structure,), {"_fields_": [("size", c_size_t), *fields.items()]})
    return lambda: kind(sizeof(kind))


EntryPoint = struct(name=c_char_p, stage=c_uint32, workgroup_size=c_uint32 * 3, function=c_void_p)
Function = struct(name=c_char_p, return_type=c_void_p, first_block=c_void_p)
Block = struct(index=c_uint32, next=c_void_p, first_instr=c_void_p, preds=Handles, num_preds=c_size_t, exit=c_char_p)
Instr = struct(
    op=c_char_p, kind=c_char_p, index=c_uint32, bit_size=c_uint32, num_components=c_uint32, mode=c_char_p,
    next=c_void_p, sources=Handles, num_sources=c_size_t,
)  # fmt: skip
Attribute = struct(key=c_char_p, name=c_char_p, number=c_uint64)


def describe(kind: str, handle: int, info: Any) -> Any:
    spinir[f"spinir_{kind}_describe"](c_void_p(handle), byref(info))
    return info


def chain(kind: str, handle: int, make: Any) -> Iterator[tuple[int, Any]]:
    while handle:
        yield handle, (info := describe(kind, handle, make()))
        handle = info.next


def attributes(instr: int) -> Iterator[str]:
    for position in count():
        if not spinir.spinir_instr_attribute(c_void_p(instr), c_size_t(position), byref(found := Attribute())):
            return
        yield f"{found.key.decode()}={found.name.decode() if found.name else found.number}"


words = Path(sys.argv[1]).read_bytes()
context, shader, entry = c_void_p(), c_void_p(), EntryPoint()
spinir.spinir_context_create(None, byref(context))
if spinir.spinir_translate(context, words, c_size_t(len(words) // 4), None, byref(shader)):
    sys.exit(f"{sys.argv[1]} is not a module with one entry point that spinir takes")
spinir.spinir_shader_entry_point(shader, c_size_t(0), byref(entry))
for _, block in chain("block", describe("function", entry.function, Function()).first_block, Block):
    print("block", block.index)
    for handle, instr in chain("instr", block.first_instr, Instr):
        sources = [f"%{describe('instr', source, Instr()).index}" for source in instr.sources[: instr.num_sources]]
        print(f"  %{instr.index} =", instr.op.decode(), *sources, *attributes(handle))
    print(" ", block.exit.decode())
spinir.spinir_shader_destroy(shader)
spinir.spinir_context_destroy(context)
