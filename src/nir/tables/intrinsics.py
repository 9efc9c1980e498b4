"""Every op that is not ALU: values, derefs, calls, textures and intrinsics."""

from .enums import SYSTEM_VALUES
from .model import REFS, Op, Operand

EFFECT = ""
READS = "can_eliminate"
PURE = "can_eliminate can_reorder"
GROUP = "can_eliminate convergent"
BARRIER = "convergent"


def row(kind: str, name: str, signature: str, constants: str, properties: str, doc: str, builder: bool = True) -> Op:
    """`signature` is `name:operand ... -> result`. A bare bit size means a scalar; `...` allows more sources."""

    def operand(label: str, text: str) -> Operand:
        return Operand.parse(label, text + "x1" if text.isdigit() or text in ("bool", "int") else text)

    srcs, _, dest = signature.partition("->")
    op = Op(name, kind, doc, properties=properties.split(), builder=builder)
    op.srcs = [operand(*text.split(":")) for text in srcs.split() if text != "..."]
    op.dest = operand("", dest.strip()) if dest else None
    op.refs = [word for word in constants.split() if word in REFS]
    op.indices = [word for word in constants.split() if word not in REFS]
    if "..." in srcs:
        op.properties.append("variadic")
    return op


def core(kind: str, name: str, signature: str, constants: str, properties: str, doc: str) -> Op:
    return row(kind, name, signature, constants, properties, doc, builder=False)


def tex(name: str, doc: str, properties: str = PURE) -> Op:
    return core("tex", name, "... -> bits", "type tex_srcs dest_type component sparse", properties, doc)


CORE = [
    core("alias", "alias", "-> any", "", PURE, "A removed instruction that stands for another def, until resolved."),
    core("load_const", "load_const", "-> bits", "", PURE, "A constant."),
    core("undef", "undefined", "-> any", "", PURE, "Any value."),
    core("phi", "phi", "... -> any", "", READS, "The source whose place matches that of the predecessor taken."),
    core("call", "call", "... -> any", "callee", BARRIER, "Calls a function. It has a result if the function has."),
    core("deref", "deref_var", "-> ptr", "type variable", PURE, "The address of a variable."),
    core("deref", "deref_array", "parent:deref element:int -> ptr", "type", PURE, "An element, column or component."),
    core("deref", "deref_struct", "parent:deref -> ptr", "type member", PURE, "A member."),
    core(
        "deref",
        "deref_ptr_as_array",
        "parent:deref element:int -> ptr",
        "type stride",
        PURE,
        "Steps by a signed number of strides. A stride of 0 stands for the size of the type.",
    ),
    core("deref", "deref_cast", "parent:ptr -> ptr", "type align", PURE, "Gives a pointer a type, or another mode."),
    core(
        "deref",
        "deref_sampled_image",
        "image:deref sampler:deref -> ptr",
        "type",
        PURE,
        "An image and a sampler as one value. Tex instructions take the two apart, where they can see them.",
    ),
    tex("tex", "Samples with an implicit level of detail.", GROUP),
    tex("txb", "Samples with a bias on the implicit level of detail.", GROUP),
    tex("txl", "Samples at a given level of detail."),
    tex("txd", "Samples with given derivatives."),
    tex("txf", "Fetches a texel."),
    tex("txf_ms", "Fetches a sample."),
    tex("txs", "The size of a level."),
    tex("lod", "The level that would be sampled, and the level of detail.", GROUP),
    tex("tg4", "Gathers one component from four texels."),
    tex("tg4_implicit_lod", "Gathers with an implicit level of detail.", GROUP),
    tex("query_levels", "The number of levels."),
    tex("texture_samples", "The number of samples."),
    tex("fragment_fetch_amd", "Fetches a fragment of a compressed multisampled image."),
    tex("fragment_mask_fetch_amd", "Fetches the map from samples to fragments."),
    tex("sample_weighted_qcom", "Filters with the weights in the second texture."),
    tex("box_filter_qcom", "Averages over a box."),
    tex("block_match_ssd_qcom", "The sum of squared differences between two blocks."),
    tex("block_match_sad_qcom", "The sum of absolute differences between two blocks."),
]

OPS: list[Op] = []


def intrinsic(name: str, signature: str, constants: str, properties: str, doc: str) -> None:
    OPS.append(row("intrinsic", name, signature, constants, properties, doc))


intrinsic("load_param", "-> any", "param_idx", PURE, "A parameter of the function.")
intrinsic("load_spec_constant", "-> bits", "constant", PURE, "The value of an open scalar constant.")
intrinsic("assume", "condition:bool", "", EFFECT, "Promises that the condition holds.")

# Memory. An alignment of 0 promises that of the type's scalars.
MEMORY = "access align memory_scope"
COPY = f"{MEMORY} src_access src_align src_scope"
ATOMIC = "access memory_scope semantics"
intrinsic("load_deref", "deref:deref -> any", MEMORY, READS, "Reads a scalar, vector, pointer or handle.")
intrinsic("store_deref", "deref:deref value:any", f"write_mask {MEMORY}", EFFECT, "Writes the masked components.")
intrinsic("copy_deref", "dest:deref source:deref", COPY, EFFECT, "Copies between types that differ in layout at most.")
intrinsic("memcpy_deref", "dest:deref source:deref size:int", COPY, EFFECT, "Copies bytes.")
intrinsic("deref_atomic_load", "deref:deref -> bits", ATOMIC, EFFECT, "Reads atomically.")
intrinsic("deref_atomic_store", "deref:deref value:bits", ATOMIC, EFFECT, "Writes atomically.")
intrinsic("deref_atomic", "deref:deref value:same -> bits", f"atomic_op {ATOMIC}", EFFECT, "Returns the old value.")
intrinsic(
    "deref_atomic_swap",
    "deref:deref compare:same value:same -> bits",
    f"atomic_op {ATOMIC}",
    EFFECT,
    "Stores the value if memory holds `compare`, and returns the old value.",
)
intrinsic("deref_buffer_array_length", "deref:deref -> int", "", PURE, "The length of a run-time array in a buffer.")
intrinsic("deref_mode_is", "pointer:ptr -> bool", "mode", PURE, "Whether a generic pointer points into the mode.")
intrinsic("null_ptr", "-> ptr", "", PURE, "The null pointer of a mode.")
intrinsic("ptr_to_int", "pointer:ptr -> int", "", PURE, "A pointer's address, zero-extended or truncated.")
intrinsic("int_to_ptr", "address:int -> ptr", "", PURE, "The pointer, or acceleration structure, at an address.")
intrinsic("ptr_equal", "a:ptr b:ptr -> bool", "", PURE, "Whether two pointers of one mode are equal.")
intrinsic("ptr_diff", "a:ptr b:ptr -> int", "", PURE, "a - b in bytes, for pointers into one object.")
intrinsic("buffer_pointer", "descriptor:deref -> ptr", "", PURE, "The memory of a buffer descriptor in a heap.")
for suffix, doc in (
    ("", "Waits and orders."),
    ("_arrive", "Starts a split barrier."),
    ("_wait", "Ends a split barrier."),
):
    intrinsic(f"barrier{suffix}", "", "execution_scope memory_scope semantics", BARRIER, doc)

# Images. A sparse result has one more component, the residency code.
TEXEL = "image:deref coord:bits sample:32"
IMAGE = "access memory_scope"
intrinsic("image_deref_load", f"{TEXEL} lod:32 -> bits", f"dest_type {IMAGE}", READS, "Reads a texel.")
intrinsic("image_deref_sparse_load", f"{TEXEL} lod:32 -> bits", f"dest_type {IMAGE}", READS, "Adds the residency code.")
intrinsic("image_deref_store", f"{TEXEL} value:bits lod:32", f"src_type {IMAGE}", EFFECT, "Writes a texel.")
intrinsic("image_deref_atomic_load", f"{TEXEL} -> bits", ATOMIC, EFFECT, "Reads a texel atomically.")
intrinsic("image_deref_atomic_store", f"{TEXEL} value:bits", ATOMIC, EFFECT, "Writes a texel atomically.")
intrinsic("image_deref_atomic", f"{TEXEL} value:same -> bits", f"atomic_op {ATOMIC}", EFFECT, "Returns the old texel.")
intrinsic(
    "image_deref_atomic_swap",
    f"{TEXEL} compare:same value:same -> bits",
    f"atomic_op {ATOMIC}",
    EFFECT,
    "Stores the value if the texel holds `compare`, and returns the old texel.",
)
intrinsic("image_deref_size", "image:deref lod:32 -> bits", "access", PURE, "The size of a level.")
for query in ("samples", "levels"):
    intrinsic(f"image_deref_{query}", "image:deref -> 32", "access", PURE, f"The number of {query}.")
intrinsic("image_deref_format", "image:deref -> 32", "", PURE, "The channel data type, counted from CL_SNORM_INT8.")
intrinsic("image_deref_order", "image:deref -> 32", "", PURE, "The channel order, counted from CL_R.")
intrinsic("is_sparse_texels_resident", "code:int -> bool", "", PURE, "Decodes a residency code.")
intrinsic("load_tile_color", "image:deref sample:32 -> bits", "dest_type", READS, "Reads a colour attachment.")
for aspect in ("depth", "stencil"):
    intrinsic(f"load_tile_{aspect}", "sample:32 -> 32", "", READS, f"Reads the {aspect} attachment.")

# Fragment, geometry and mesh stages.
for axis in "xy":
    for suffix in ("", "_fine", "_coarse"):
        intrinsic(f"dd{axis}{suffix}", "value:same -> bits", "", GROUP, f"The derivative along {axis}.")
intrinsic("interp_deref_at_centroid", "deref:deref -> bits", "", PURE, "An input at the centroid.")
intrinsic("interp_deref_at_sample", "deref:deref sample:32 -> bits", "", PURE, "An input at a sample.")
intrinsic("interp_deref_at_offset", "deref:deref offset:x2 -> bits", "", PURE, "An input off the pixel's centre.")
intrinsic("interp_deref_at_vertex", "deref:deref vertex:32 -> bits", "", PURE, "An input's value at a vertex.")
intrinsic("terminate", "", "", EFFECT, "Ends the invocation and drops its fragment.")
intrinsic("demote", "", "", EFFECT, "Drops the fragment; the invocation runs on as a helper.")
intrinsic("is_helper_invocation", "-> bool", "", READS, "Whether the invocation is a helper by now.")
intrinsic("begin_invocation_interlock", "", "", BARRIER, "Enters the fragment's critical section.")
intrinsic("end_invocation_interlock", "", "", BARRIER, "Leaves the fragment's critical section.")
intrinsic("emit_vertex", "", "stream_id", EFFECT, "Emits the outputs as a vertex.")
intrinsic("end_primitive", "", "stream_id", EFFECT, "Ends the strip.")
intrinsic("set_mesh_outputs", "vertices:32 primitives:32", "", BARRIER, "Sets the size of the mesh.")
intrinsic("launch_mesh_workgroups", "count:32x3 ...", "", BARRIER, "Ends a task shader. A payload's deref may follow.")

# Groups. The scope is subgroup, or workgroup in kernels.
SCOPE = "execution_scope"
intrinsic("elect", "-> bool", "", GROUP, "True in the lowest active invocation.")
intrinsic("vote_any", "condition:bool -> bool", SCOPE, GROUP, "Whether the condition holds in any active invocation.")
intrinsic("vote_all", "condition:bool -> bool", SCOPE, GROUP, "Whether it holds in every active invocation.")
intrinsic("vote_ieq", "value:bits -> bool", "", GROUP, "Whether all active invocations hold the same bits.")
intrinsic("vote_feq", "value:bits -> bool", "", GROUP, "Whether all active invocations hold equal floats.")
intrinsic("quad_vote_any", "condition:bool -> bool", "", GROUP, "Whether the condition holds anywhere in the quad.")
intrinsic("quad_vote_all", "condition:bool -> bool", "", GROUP, "Whether it holds in the whole quad.")
intrinsic("ballot", "condition:bool -> 32x4", "", GROUP, "A bit for each active invocation where it holds.")
intrinsic("inverse_ballot", "ballot:32x4 -> bool", "", GROUP, "This invocation's bit.")
intrinsic("ballot_bitfield_extract", "ballot:32x4 bit:32 -> bool", "", PURE, "One bit of a ballot.")
for suffix, doc in (("reduce", "of the subgroup"), ("inclusive", "up to this one"), ("exclusive", "below this one")):
    intrinsic(f"ballot_bit_count_{suffix}", "ballot:32x4 -> 32", "", PURE, f"Counts the bits of invocations {doc}.")
intrinsic("ballot_find_lsb", "ballot:32x4 -> 32", "", PURE, "The lowest set bit within the subgroup's size.")
intrinsic("ballot_find_msb", "ballot:32x4 -> 32", "", PURE, "The highest set bit within the subgroup's size.")
intrinsic("read_first_invocation", "value:same -> bits", "", GROUP, "The lowest active invocation's value.")
intrinsic("read_invocation", "value:same lane:32 -> bits", SCOPE, GROUP, "The value at a uniform linear index.")
intrinsic("shuffle", "value:same lane:32 -> bits", "", GROUP, "The value in the given invocation.")
intrinsic("shuffle_xor", "value:same mask:32 -> bits", "", GROUP, "The value at this index xor the mask.")
intrinsic("shuffle_up", "value:same delta:32 -> bits", "", GROUP, "The value at this index minus delta.")
intrinsic("shuffle_down", "value:same delta:32 -> bits", "", GROUP, "The value at this index plus delta.")
intrinsic("rotate", "value:same delta:32 -> bits", "cluster_size", GROUP, "As shuffle_down, wrapping in the cluster.")
intrinsic("quad_broadcast", "value:same lane:32 -> bits", "", GROUP, "The value at an index of the quad.")
for direction in ("horizontal", "vertical", "diagonal"):
    intrinsic(f"quad_swap_{direction}", "value:same -> bits", "", GROUP, f"The {direction} neighbour's value.")
REDUCTION = f"reduction_op {SCOPE}"
intrinsic("reduce", "value:same -> bits", f"{REDUCTION} cluster_size", GROUP, "Combines a cluster; 0 is the group.")
intrinsic("inclusive_scan", "value:same -> bits", REDUCTION, GROUP, "Combines the values up to this one.")
intrinsic("exclusive_scan", "value:same -> bits", REDUCTION, GROUP, "Combines the values below this one.")

# Rays.
RAY = "origin:32x3 tmin:32 direction:32x3 tmax:32"
intrinsic(
    "trace_ray",
    f"scene:deref ray_flags:32 cull_mask:32 sbt_offset:32 sbt_stride:32 miss_index:32 {RAY} payload:deref",
    "",
    EFFECT,
    "Traces a ray.",
)
intrinsic("execute_callable", "sbt_index:32 payload:deref", "", EFFECT, "Runs a callable shader.")
intrinsic("report_ray_intersection", "t:32 hit_kind:32 -> bool", "", EFFECT, "Offers a hit; true if it is taken.")
intrinsic("ignore_ray_intersection", "", "", EFFECT, "Rejects the hit and ends the invocation.")
intrinsic("terminate_ray", "", "", EFFECT, "Accepts the hit, and ends the traversal and the invocation.")
intrinsic("rq_initialize", f"query:deref scene:deref ray_flags:32 cull_mask:32 {RAY}", "", EFFECT, "Starts a query.")
intrinsic("rq_proceed", "query:deref -> bool", "", EFFECT, "Advances a query; true while there is a candidate.")
intrinsic("rq_terminate", "query:deref", "", EFFECT, "Ends a query.")
intrinsic("rq_generate_intersection", "query:deref t:32", "", EFFECT, "Commits a procedural hit.")
intrinsic("rq_confirm_intersection", "query:deref", "", EFFECT, "Commits the candidate triangle.")
intrinsic("rq_load", "query:deref -> bits", "ray_query_value committed column", READS, "Reads the state of a query.")

# Cooperative matrices live in variables, and each op writes its first source.
CMAT_MEMORY = "matrix:deref memory:deref column_major:32 stride:32"
intrinsic("cmat_construct", "dest:deref value:bits", "", EFFECT, "Fills a matrix.")
intrinsic("cmat_load", CMAT_MEMORY, MEMORY, BARRIER, "Reads a matrix. The stride counts `memory`'s type.")
intrinsic("cmat_store", CMAT_MEMORY, MEMORY, BARRIER, "Writes a matrix to `memory`.")
intrinsic("cmat_length", "-> 32", "type", PURE, "How many elements an invocation holds.")
intrinsic("cmat_muladd", "dest:deref a:deref b:deref c:deref", "cmat_flags", BARRIER, "a * b + c.")
intrinsic("cmat_unary_op", "dest:deref a:deref", "alu_op", EFFECT, "An ALU op on each element.")
intrinsic("cmat_binary_op", "dest:deref a:deref b:deref", "alu_op", EFFECT, "An ALU op on each pair of elements.")
intrinsic("cmat_scalar_op", "dest:deref a:deref b:bits", "alu_op", EFFECT, "An ALU op on each element and a scalar.")
intrinsic("cmat_convert", "dest:deref a:deref", "cmat_flags", BARRIER, "Changes the element type, the use or both.")
intrinsic("cmat_bitcast", "dest:deref a:deref", "", EFFECT, "Copies the bits of each element.")
intrinsic("cmat_transpose", "dest:deref a:deref", "", BARRIER, "Transposes.")
intrinsic("cmat_extract", "matrix:deref element:32 -> bits", "", READS, "One of this invocation's elements.")
intrinsic("cmat_insert", "dest:deref value:bits a:deref element:32", "", EFFECT, "a, with one element replaced.")
intrinsic("cmat_reduce", "dest:deref a:deref", "callee cmat_flags", BARRIER, "Combines elements with a function.")
intrinsic("cmat_per_element", "dest:deref a:deref ...", "callee", BARRIER, "Calls f(row, column, element, ...).")

# Work graphs. `type` is a payload array type.
intrinsic("allocate_node_payloads", "count:32 node:32 -> ptr", f"type {SCOPE}", BARRIER, "Makes payloads for a node.")
intrinsic("enqueue_node_payloads", "payloads:deref", "", BARRIER, "Sends payloads to their node.")
intrinsic("node_payload_array_length", "payloads:deref -> 32", "", READS, "The number of payloads.")
intrinsic("is_node_payload_valid", "node:32 -> bool", "type", READS, "Whether payloads can be sent to the node.")
intrinsic("finish_writing_node_payload", "payload:deref -> bool", "", BARRIER, "True in the last workgroup to ask.")

intrinsic("printf", "format:ptr ... -> 32", "", EFFECT, "OpenCL's printf.")
intrinsic("debug_printf", "...", "constant", EFFECT, "Vulkan's debug printf, whose format is a string constant.")
intrinsic("debug_break", "", "", EFFECT, "Stops in a debugger, if there is one.")
intrinsic("abort", "message:deref", "", EFFECT, "Ends the invocation and reports the message to the host.")
intrinsic("shader_clock", "-> 32x2", "memory_scope", EFFECT, "A 64-bit counter, low half first.")

COLUMNS = ("object_to_world", "world_to_object", "hit_triangle_vertex_positions", "mesh_view_indices", "sample_mask")
for shape, names in SYSTEM_VALUES.items():
    for value in names.split():
        intrinsic(f"load_{value}", f"-> {shape}", "column" if value in COLUMNS else "", PURE, "A system value.")
        OPS[-1].properties.append("system_value")
