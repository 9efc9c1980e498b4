"""Pairs the enumerants of SPIR-V with NIR's, for vtn and the SPIR-V back end."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field


@dataclass
class Mapping:
    """Names pair up when they agree but for case, underscores and a vendor's suffix. `renamed` has the others.

    Where several enumerants of SPIR-V have one meaning, the first in `renamed` is the one that is written.
    """

    spirv: str
    nir: str
    renamed: dict[str, str] = field(default_factory=dict)

    def pairs(self, spirv_names: list[str], nir_names: list[str], spell: Callable[[str], str]) -> dict[str, str]:
        by_key = {name.replace("_", ""): name for name in nir_names}
        found = dict(self.renamed)
        for name in spirv_names:
            keys = [name.lower(), re.sub(r"(KHR|EXT|AMDX?|NV|ARM|QCOM)$", "", name).lower()]
            if match := next((by_key[key] for key in keys if key in by_key), None):
                found.setdefault(name, match)
        return {name: spell(match) for name, match in found.items()}


def names(text: str) -> dict[str, str]:
    return {pair.split("=")[0]: pair.split("=")[1] for pair in text.split()}


MAPPINGS = [
    Mapping(
        "ExecutionModel",
        "Stage",
        names("""TessellationControl=tess_ctrl TessellationEvaluation=tess_eval GLCompute=compute TaskEXT=task
            MeshEXT=mesh RayGenerationKHR=raygen"""),
    ),
    Mapping(
        "StorageClass",
        "Mode",
        names("""Function=function_temp Private=shader_temp Input=shader_in Output=shader_out UniformConstant=uniform
            Uniform=ubo StorageBuffer=ssbo PushConstant=push_const Workgroup=shared PhysicalStorageBuffer=global
            CrossWorkgroup=global Image=uniform TaskPayloadWorkgroupEXT=task_payload
            IncomingRayPayloadKHR=ray_payload_in IncomingCallableDataKHR=callable_data_in
            HitAttributeKHR=ray_hit_attrib ShaderRecordBufferKHR=shader_record"""),
    ),
    Mapping("BuiltIn", "Builtin"),
    Mapping(
        "ExecutionMode",
        "ExecutionMode",
        names("""LocalSize=local_size LocalSizeId=local_size LocalSizeHint=local_size_hint
            LocalSizeHintId=local_size_hint SubgroupsPerWorkgroup=subgroups_per_workgroup
            SubgroupsPerWorkgroupId=subgroups_per_workgroup"""),
    ),
    Mapping("Dim", "Dim", names("Dim1D=d1 Dim2D=d2 Dim3D=d3 SubpassData=subpass TileImageDataEXT=tile")),
    Mapping("ImageFormat", "ImageFormat"),
    Mapping("Scope", "Scope"),
    Mapping(
        "MemorySemantics",
        "Semantics",
        names("""SequentiallyConsistent=sequential UniformMemory=buffer SubgroupMemory=subgroup WorkgroupMemory=shared
            CrossWorkgroupMemory=global AtomicCounterMemory=atomic_counter ImageMemory=image OutputMemory=output"""),
    ),
    Mapping("LinkageType", "Linkage", names("LinkOnceODR=link_once")),
    Mapping("Decoration", "Qualifier", names("ExplicitInterpAMD=explicit_interp")),
    Mapping("Decoration", "Field"),
    Mapping("Decoration", "Access", names("NonWritable=readonly NonReadable=writeonly")),
    Mapping(
        "Decoration",
        "AttributeKey",
        names("""PayloadNodeNameAMDX=node_name PayloadNodeBaseIndexAMDX=node_base_index
            PayloadNodeArraySizeAMDX=node_array_size PayloadNodeSparseArrayAMDX=node_sparse
            NodeSharesPayloadLimitsWithAMDX=node_shares_limits_with"""),
    ),
    Mapping("FPRoundingMode", "Rounding", names("RTE=rtne RTP=ru RTN=rd")),
    Mapping(
        "FPFastMathMode",
        "InstrFlags",
        names("NotNaN=nnan NotInf=ninf AllowRecip=arcp AllowContract=contract AllowReassoc=reassoc"),
    ),
    Mapping("SelectionControl", "Control"),
    Mapping("LoopControl", "Control"),
    Mapping("FunctionControl", "Control"),
]
