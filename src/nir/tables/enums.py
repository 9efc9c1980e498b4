"""NIR's enums. Each gets name_of(), which is also its spelling in NIR text."""

from .model import Enum

# Built-ins that a shader reads from the system, with the shape of their load_* intrinsic.
SYSTEM_VALUES = {
    "1": "front_facing helper_invocation fully_covered",
    "32": """vertex_id instance_id vertex_index instance_index base_vertex base_instance draw_index primitive_id
        invocation_id patch_vertices sample_id sample_mask view_index device_index shading_rate frag_invocation_count
        local_invocation_index global_linear_id work_dim subgroup_size subgroup_max_size num_subgroups
        num_enqueued_subgroups subgroup_id subgroup_local_invocation_id ray_tmin ray_tmax hit_t hit_kind
        instance_custom_index incoming_ray_flags ray_geometry_index cull_mask mesh_view_count mesh_view_indices
        remaining_recursion_levels shader_index core_id core_count core_max_id warp_id_arm warp_max_id warps_per_sm
        sm_count warp_id_nv sm_id""",
    "32x2": """point_coord sample_position frag_size bary_coord_no_persp_amd bary_coord_no_persp_centroid
        bary_coord_no_persp_sample bary_coord_smooth bary_coord_smooth_centroid bary_coord_smooth_sample""",
    "32x3": """tess_coord num_workgroups workgroup_size enqueued_workgroup_size workgroup_id local_invocation_id
        global_invocation_id global_size global_offset launch_id launch_size world_ray_origin world_ray_direction
        object_ray_origin object_ray_direction object_to_world world_to_object hit_triangle_vertex_positions
        bary_coord bary_coord_no_persp bary_coord_pull_model""",
    "32x4": "frag_coord subgroup_eq_mask subgroup_ge_mask subgroup_gt_mask subgroup_le_mask subgroup_lt_mask",
}
OTHER_BUILTINS = """position point_size clip_distance cull_distance layer viewport_index tess_level_outer
    tess_level_inner frag_depth frag_stencil_ref primitive_shading_rate viewport_mask position_per_view
    viewport_mask_per_view clip_distance_per_view cull_distance_per_view layer_per_view task_count primitive_count
    primitive_indices primitive_point_indices primitive_line_indices primitive_triangle_indices cull_primitive
    sampler_heap resource_heap"""


def values(name: str, doc: str, names: str) -> Enum:
    return Enum(name, doc, names.split())


def flags(name: str, doc: str, names: str) -> Enum:
    return Enum(name, doc, names.split(), flags=True)


ENUMS = [
    values("Environment", "The API whose rules a shader follows.", "vulkan opencl opengl"),
    values(
        "Stage",
        "The pipeline stage of an entry point.",
        """vertex tess_ctrl tess_eval geometry fragment compute task mesh raygen any_hit closest_hit miss intersection
        callable kernel""",
    ),
    values(
        "Mode",
        "The memory that a variable lives in or a pointer points to. Images and other handles are in `uniform`.",
        """function_temp shader_temp shader_in shader_out system uniform ubo ssbo push_const shared global constant
        generic task_payload ray_payload ray_payload_in callable_data callable_data_in ray_hit_attrib shader_record
        node_payload tile_image atomic_counter""",
    ),
    values(
        "BaseType",
        "The type of a scalar in memory. Defs have only a shape.",
        "void bool int8 int16 int32 int64 uint8 uint16 uint32 uint64 float16 float32 float64 bfloat16 e4m3fn e5m2",
    ),
    values(
        "TypeKind",
        "Which fields of a Type have a meaning.",
        """void scalar vector matrix array struct pointer image sampler sampled_image acceleration_structure buffer
        ray_query cooperative_matrix payload_array opaque""",
    ),
    flags(
        "TypeFlags",
        "`explicit_layout` marks a struct whose offsets were declared; `storage` an image used without a sampler.",
        "block explicit_layout packed row_major track_finish_writing arrayed multisampled depth sampled storage",
    ),
    values(
        "AttributeKey",
        "A constant that is part of a type's identity. `node_output` numbers a shader's payload array types.",
        """rows columns scope use node_output node_name node_base_index node_array_size node_sparse node_max_payloads
        node_shares_limits_with""",
    ),
    values("Dim", "The dimensions of an image.", "d1 d2 d3 cube rect buffer subpass tile"),
    values(
        "ImageFormat",
        "The texel format that a storage image declares.",
        """unknown rgba32f rgba16f r32f rgba8 rgba8_snorm rg32f rg16f r11f_g11f_b10f r16f rgba16 rgb10_a2 rg16 rg8 r16
        r8 rgba16_snorm rg16_snorm rg8_snorm r16_snorm r8_snorm rgba32i rgba16i rgba8i r32i rg32i rg16i rg8i r16i r8i
        rgba32ui rgba16ui rgba8ui r32ui rgb10a2ui rg32ui rg16ui rg8ui r16ui r8ui r64ui r64i""",
    ),
    values(
        "Builtin",
        "The role of a built-in variable. System values come first.",
        " ".join(["none", *SYSTEM_VALUES.values(), OTHER_BUILTINS]),
    ),
    flags(
        "Qualifier",
        """Decorations without a value. A `by_value` parameter points to a value that its function only reads. An
        `only_declared` input would switch on sample shading, but the source has no static use of it.""",
        """relaxed_precision flat no_perspective centroid sample patch invariant per_primitive per_view per_task
        per_vertex explicit_interp viewport_relative aliased restrict_pointer aliased_pointer weight_texture
        block_match_texture block_match_sampler payload_dispatch_indirect by_value compact only_declared""",
    ),
    values(
        "Field",
        "Decorations with a number. `inline_sampler` holds the bits of an OpenCL C sampler initializer.",
        """location component index descriptor_set binding offset xfb_buffer xfb_stride stream input_attachment_index
        alignment inline_sampler driver_location""",
    ),
    flags(
        "Access",
        "How memory may be accessed. `available` and `visible` act at the instruction's scope.",
        """coherent volatile restrict readonly writeonly non_uniform non_temporal non_private available visible
        can_reorder""",
    ),
    values("Linkage", "How a function or variable is seen by other shaders.", "internal export import link_once"),
    values(
        "Scope",
        "A set of invocations, from the narrowest.",
        "none invocation subgroup shader_call workgroup queue_family device cross_device",
    ),
    flags(
        "Semantics",
        "The ordering of a barrier or atomic, and the memory that it orders.",
        """acquire release sequential make_available make_visible volatile buffer subgroup shared global
        atomic_counter image output""",
    ),
    values(
        "AtomicOp",
        "What an atomic does to the value in memory.",
        "iadd imin umin imax umax iand ior ixor xchg cmpxchg fadd fmin fmax",
    ),
    values("Rounding", "`none` is to nearest even, or towards zero for a float to an integer.", "none rtne rtz ru rd"),
    flags(
        "InstrFlags",
        "The first eight grant a freedom; without them an op is exact. `saturate` clamps a conversion.",
        "nnan ninf nsz arcp contract reassoc nsw nuw saturate flush_denorms relaxed_precision non_uniform in_bounds",
    ),
    flags(
        "Control",
        """Hints on a construct or function. Those from `dependency_length` on have a value. A function with `libclc`
        came from that library, so a back end may go by its name.""",
        """flatten dont_flatten unroll dont_unroll dependency_infinite inline dont_inline pure const opt_none libclc
        dependency_length min_iterations max_iterations iteration_multiple peel_count partial_count""",
    ),
    values(
        "ConstructKind", "The kinds of control flow. A scope runs once, and exists to be left.", "if switch loop scope"
    ),
    values(
        "Exit",
        "How control leaves a block. Only a block that is being built is `open`.",
        "open enter fall break continue return unreachable",
    ),
    values(
        "ConstantKind",
        "Which fields of a Constant have a meaning.",
        "scalar zero composite splat string address spec expression size_of",
    ),
    values(
        "ExecutionMode",
        "A property of an entry point. Its operands are those of the SPIR-V mode of the same name.",
        """invocations spacing_equal spacing_fractional_even spacing_fractional_odd vertex_order_cw vertex_order_ccw
        pixel_center_integer origin_upper_left origin_lower_left early_fragment_tests point_mode xfb depth_replacing
        depth_greater depth_less depth_unchanged local_size local_size_hint input_points input_lines
        input_lines_adjacency triangles input_triangles_adjacency quads isolines output_vertices output_points
        output_line_strip output_triangle_strip vec_type_hint contraction_off initializer finalizer subgroup_size
        subgroups_per_workgroup non_coherent_color_attachment_read non_coherent_depth_attachment_read
        non_coherent_stencil_attachment_read subgroup_uniform_control_flow post_depth_coverage denorm_preserve
        denorm_flush_to_zero signed_zero_inf_nan_preserve rounding_mode_rte rounding_mode_rtz
        early_and_late_fragment_tests stencil_ref_replacing coalescing is_api_entry max_node_recursion
        static_num_workgroups shader_index max_num_workgroups stencil_ref_unchanged_front stencil_ref_greater_front
        stencil_ref_less_front stencil_ref_unchanged_back stencil_ref_greater_back stencil_ref_less_back
        quad_derivatives require_full_quads shares_input_with output_lines output_primitives derivative_group_quads
        derivative_group_linear output_triangles pixel_interlock_ordered pixel_interlock_unordered
        sample_interlock_ordered sample_interlock_unordered maximally_reconverges""",
    ),
    flags(
        "TexSrc",
        "The sources of a tex instruction, which stand in this order. `offsets` is four pairs, for tg4.",
        """texture_deref sampler_deref texture_offset sampler_offset coord projector comparator offset offsets bias lod
        min_lod ms_index ddx ddy texture2_deref sampler2_deref coord2 box_size""",
    ),
    values(
        "RayQueryValue",
        "What rq_load reads.",
        """tmin flags world_ray_direction world_ray_origin candidate_aabb_opaque intersection_type t
        instance_custom_index instance_id instance_sbt_offset geometry_index primitive_index barycentrics front_face
        object_ray_direction object_ray_origin object_to_world world_to_object triangle_vertex_positions""",
    ),
    flags(
        "CmatFlags",
        "Options of the cooperative matrix intrinsics.",
        "a_signed b_signed c_signed result_signed saturate reduce_row reduce_column reduce_2x2",
    ),
    values(
        "OpKind",
        "The families of ops, which differ in what follows their sources.",
        "load_const undef phi alu deref call tex intrinsic alias",
    ),
    flags(
        "OpProperty",
        """An op that can be eliminated has no effect but its result. One that can be reordered also reads nothing that
        changes. A convergent op must keep the set of invocations that run it together. A variadic op takes sources
        after its named ones. The result of a conversion may have any bit size. A commutative op may swap its first two
        sources. A system value may be loaded at another bit size.""",
        "can_eliminate can_reorder convergent variadic commutative associative conversion system_value",
    ),
    values(
        "OperandKind",
        "What a source or result is. `bits` is anything but a pointer; `same` has the result's shape.",
        "none any bits bool int uint float ptr deref same",
    ),
    values("RefKind", "What an instruction points at, besides defs.", "type variable callee constant"),
]
