"""The intrinsics that lowering passes put in the place of derefs and phis.

Variables outlive their derefs, and Field::driver_location ties them to the numbers that these intrinsics take:

  shared memory        holds the variables of Mode::shared, each at that byte offset, and after them the memory of a
                       kernel's arguments that point into Mode::shared. Each workgroup has its own.
  scratch memory       likewise holds those of Mode::shader_temp, which may overlap. Each invocation has its own.
  constant data        likewise holds those of Mode::constant, with their initializers.
  the task payload     likewise holds those of Mode::task_payload.
  a buffer index       is driver_location plus the element, for a variable of Mode::ubo or Mode::ssbo. Where the
                       variables have none, the indices are whatever the device makes vulkan_resource_index return.
  an image index       is driver_location plus the element, for a variable of Mode::uniform. So are the texture_offset
                       and sampler_offset of a tex instruction that has no derefs.

Offsets count bytes. An access covers consecutive components of 8 bits or more, and `align` is a power of two that
divides its address. A global address is what ptr_to_int gives: 64 bits, 32x2 with the low half first, or 32 bits.
"""

from dataclasses import replace

from . import intrinsics
from .intrinsics import ATOMIC, EFFECT, MEMORY, PURE, READS, row
from .model import Op, Operand

OPS: list[Op] = []


def intrinsic(name: str, signature: str, constants: str, properties: str, doc: str) -> None:
    OPS.append(row("intrinsic", name, signature, constants, properties, doc))


# Each writable space has the same six ops in the same order. A buffer index is 32 or 32x2.
for space, place, memory in (
    ("ssbo", "buffer:bits offset:32", "a storage buffer"),
    ("global", "address:bits", "global memory"),
    ("shared", "offset:32", "shared memory"),
    ("scratch", "offset:32", "scratch memory"),
    ("task_payload", "offset:32", "the task payload"),
):
    intrinsic(f"load_{space}", f"{place} -> bits", MEMORY, READS, f"Reads {memory}.")
    intrinsic(f"store_{space}", f"value:bits {place}", f"write_mask {MEMORY}", EFFECT, "Writes the masked components.")
    intrinsic(f"{space}_atomic_load", f"{place} -> bits", ATOMIC, EFFECT, f"Reads {memory} atomically.")
    intrinsic(f"{space}_atomic_store", f"value:bits {place}", ATOMIC, EFFECT, f"Writes {memory} atomically.")
    intrinsic(f"{space}_atomic", f"{place} value:same -> bits", f"atomic_op {ATOMIC}", EFFECT, "Returns the old value.")
    intrinsic(
        f"{space}_atomic_swap",
        f"{place} compare:same value:same -> bits",
        f"atomic_op {ATOMIC}",
        EFFECT,
        "Stores the value if memory holds `compare`, and returns the old value.",
    )

# These are not PURE, since a load that is moved out of its condition may be out of bounds.
intrinsic("load_ubo", "buffer:bits offset:32 -> bits", MEMORY, READS, "Reads a uniform buffer.")
intrinsic("load_global_constant", "address:bits -> bits", MEMORY, READS, "Reads global memory that nothing writes.")
intrinsic("load_push_constant", "offset:32 -> bits", MEMORY, READS, "Reads the push constants.")
intrinsic("load_constant", "offset:32 -> bits", MEMORY, READS, "Reads the constant data.")
intrinsic(
    "load_kernel_input",
    "offset:32 -> bits",
    f"{MEMORY} param_idx",
    READS,
    "Reads a kernel's `by_value` argument, or the global address or shared offset that a pointer argument holds.",
)

intrinsic(
    "vulkan_resource_index",
    "element:32 -> bits",
    "desc_set binding mode",
    PURE,
    "The buffer index of an element of a binding, never all ones. A second component, if there is one, may be zero.",
)
intrinsic(
    "load_vulkan_descriptor",
    "buffer:bits -> bits",
    "mode",
    PURE,
    "A buffer's global address. As 32x4 it is the low half, the high half, the size in bytes and zero.",
)
intrinsic("heap_buffer_index", "descriptor:deref -> bits", "", PURE, "The buffer index of a descriptor in a heap.")
intrinsic("get_ssbo_size", "buffer:bits -> 32", "access", PURE, "The size in bytes of a storage buffer.")
intrinsic("get_ubo_size", "buffer:bits -> 32", "access", PURE, "The size in bytes of a uniform buffer.")
intrinsic(
    "load_variable_address",
    "-> bits",
    "variable",
    PURE,
    "The global address of a variable in Mode::global, Mode::constant or Mode::shader_record.",
)

# Each image_deref_* op has a twin, in the same order, that takes an image index and names the image's type.
for op in intrinsics.OPS:
    if op.name.startswith("image_deref_"):
        srcs = [Operand.parse("image", "32x1"), *op.srcs[1:]]
        # ImageFormat is the name of an enum.
        twin = op.name.replace("_deref", "").replace("_format", "_data_type")
        OPS.append(replace(op, name=twin, srcs=srcs, refs=["type"]))

# A slot has four 32-bit components, and a 64-bit value takes two of them. An access stays within the slot `base` plus
# `offset`, and `offset` is below `range`. `base` is a location, or counts from the start of `builtin`.
SLOT = "base component range builtin qualifiers"
LOAD_SLOT = f"{SLOT} dest_type"
STORE_SLOT = f"{SLOT} src_type write_mask"
intrinsic("load_input", "offset:32 -> bits", LOAD_SLOT, READS, "Reads an input that is not interpolated.")
intrinsic("load_per_vertex_input", "vertex:32 offset:32 -> bits", LOAD_SLOT, READS, "Reads an input of one vertex.")
intrinsic("load_interpolated_input", "barycentric:32x2 offset:32 -> bits", LOAD_SLOT, READS, "Interpolates an input.")
intrinsic("load_output", "offset:32 -> bits", f"{LOAD_SLOT} blend_index", READS, "Reads an output back.")
intrinsic("store_output", "value:bits offset:32", f"{STORE_SLOT} blend_index", EFFECT, "Writes an output.")
for unit in ("vertex", "primitive"):
    place = f"{unit}:32 offset:32"
    intrinsic(f"load_per_{unit}_output", f"{place} -> bits", LOAD_SLOT, READS, f"Reads an output of one {unit}.")
    intrinsic(f"store_per_{unit}_output", f"value:bits {place}", STORE_SLOT, EFFECT, f"Writes an output of one {unit}.")
for name, source, where in (
    ("pixel", "", "the pixel's centre"),
    ("centroid", "", "the centroid"),
    ("sample", "", "this invocation's sample"),
    ("at_sample", "sample:32", "a sample"),
    ("at_offset", "offset:32x2", "an offset from the pixel's centre"),
):
    intrinsic(f"load_barycentric_{name}", f"{source} -> 32x2", "qualifiers", PURE, f"The weights at {where}.")

intrinsic("decl_reg", "-> any", "", READS, "A register of this shape. Only load_reg and store_reg may use it.")
intrinsic("load_reg", "reg:same -> any", "", READS, "The value last stored in a register.")
intrinsic("store_reg", "value:any reg:any", "", EFFECT, "Writes a whole register.")
