"""Writes small modules in the style of clspv, as assembly."""

import re

HEADER = """; Version: 1.5
OpCapability Shader
OpCapability Int64
OpCapability PhysicalStorageBufferAddresses
OpCapability SampledBuffer
OpCapability ImageBuffer
OpExtension "SPV_KHR_non_semantic_info"
%clspv = OpExtInstImport "NonSemantic.ClspvReflection.7"
OpMemoryModel PhysicalStorageBuffer64 GLSL450
"""
DECORATIONS = """OpDecorate %size BuiltIn WorkgroupSize
OpDecorate %global BuiltIn GlobalInvocationId
OpDecorate %group BuiltIn WorkgroupId
OpDecorate %words ArrayStride 4
OpDecorate %pushed ArrayStride 4
OpDecorate %quads ArrayStride 16
OpDecorate %Storage Block
OpDecorate %Uniform Block
OpDecorate %Push Block
OpMemberDecorate %Storage 0 Offset 0
OpMemberDecorate %Uniform 0 Offset 0
OpMemberDecorate %Push 0 Offset 0
"""
TYPES = """%void = OpTypeVoid
%function = OpTypeFunction %void
%uint = OpTypeInt 32 0
%float = OpTypeFloat 32
%uvec2 = OpTypeVector %uint 2
%uvec3 = OpTypeVector %uint 3
%uvec4 = OpTypeVector %uint 4
%vec2 = OpTypeVector %float 2
%vec4 = OpTypeVector %float 4
%zero = OpConstant %float 0
"""
BLOCKS = """%size = OpSpecConstantComposite %uvec3 %spec0 %spec1 %spec2
%words = OpTypeRuntimeArray %uint
%pushed = OpTypeArray %uint %n32
%quads = OpTypeArray %uvec4 %n2
%Storage = OpTypeStruct %words
%Uniform = OpTypeStruct %quads
%Push = OpTypeStruct %pushed
%Sampled = OpTypeImage %float 2D 0 0 0 1 Unknown
%Written = OpTypeImage %uint 2D 0 0 0 2 R32ui
%ReadTexels = OpTypeImage %uint Buffer 0 0 0 1 Unknown
%WrittenTexels = OpTypeImage %uint Buffer 0 0 0 2 R32ui
%Sampler = OpTypeSampler
%Combined = OpTypeSampledImage %Sampled
%StorageBuffer_word = OpTypePointer StorageBuffer %uint
%Uniform_word = OpTypePointer Uniform %uint
%PushConstant_word = OpTypePointer PushConstant %uint
%Workgroup_word = OpTypePointer Workgroup %uint
%address = OpTypePointer PhysicalStorageBuffer %Storage
%addressed_word = OpTypePointer PhysicalStorageBuffer %uint
%input = OpTypePointer Input %uvec3
%push_pointer = OpTypePointer PushConstant %Push
%global = OpVariable %input Input
%group = OpVariable %input Input
%push = OpVariable %push_pointer PushConstant
"""
CLASSES = {"Storage": "StorageBuffer", "Uniform": "Uniform"}


class Module:
    """One kernel, whose argument 0 is the buffer `out` at binding 0.0. Values are ids or numbers."""

    def __init__(self, arguments=1, name="test"):
        self.name = name
        self.strings, self.decorations, self.globals, self.body, self.records = [], [], [], [], []
        self.variables = {}
        self.reflect("Kernel", "%main", name, arguments, 0, "", result="%kernel")
        self.reflect("ArgumentInfo", "out", "uint*", 0x119B, 0x11A3, 2, result="%out_info")
        self.argument("ArgumentStorageBuffer", 0, 0, 0, "%out_info")
        self.reflect("SpecConstantWorkgroupSize", 0, 1, 2)
        self.out = self.bound("Storage", 0, 0)

    def operand(self, value):
        if isinstance(value, int):
            return f"%n{value}"
        if value.startswith("%") and re.fullmatch(r"%\w\w+", value):
            return value
        self.strings.append(f'%text{len(self.strings)} = OpString "{value}"')
        return self.strings[-1].split()[0]

    def reflect(self, kind, *operands, result=None):
        result = result or f"%record{len(self.records)}"
        self.records.append(f"{result} = OpExtInst %void %clspv {kind} {' '.join(map(self.operand, operands))}")
        return self

    def argument(self, kind, *operands):
        return self.reflect(kind, "%kernel", *operands)

    def variable(self, type_name, storage):
        name = f"%variable{len(self.variables)}"
        self.variables[name] = storage
        self.globals += [
            f"{name}_type = OpTypePointer {storage} %{type_name}",
            f"{name} = OpVariable {name}_type {storage}",
        ]
        return name

    def bound(self, type_name, descriptor_set, binding):
        name = self.variable(type_name, CLASSES.get(type_name, "UniformConstant"))
        self.decorations += [
            f"OpDecorate {name} DescriptorSet {descriptor_set}",
            f"OpDecorate {name} Binding {binding}",
        ]
        return name

    def shared(self, length):
        name = f"array{len(self.variables)}"
        self.globals.append(f"%{name} = OpTypeArray %uint {self.operand(length)}")
        return self.variable(name, "Workgroup")

    def op(self, opcode, type_name, *operands, literals=""):
        result = f"%value{len(self.body)}"
        self.body.append(f"{result} = Op{opcode} %{type_name} {' '.join(map(self.operand, operands))} {literals}")
        return result

    def add(self, a, b):
        return self.op("IAdd", "uint", a, b)

    def scaled_sum(self, a, factor, b):
        return self.add(a, self.op("IMul", "uint", factor, b))

    def pointer(self, variable, index):
        storage = "PushConstant" if variable == "%push" else self.variables.get(variable)
        if storage is None:
            return self.op("AccessChain", "addressed_word", variable, 0, index)
        indices = {"Uniform": lambda: (0, index // 4, index % 4), "Workgroup": lambda: (index,)}
        return self.op("AccessChain", f"{storage}_word", variable, *indices.get(storage, lambda: (0, index))())

    def word(self, variable, index):
        return self.op("Load", "uint", self.pointer(variable, index), literals="Aligned 4")

    def store(self, variable, index, value):
        self.body.append(f"OpStore {self.pointer(variable, index)} {self.operand(value)} Aligned 4")

    def follow(self, variable, index):
        """The memory at the address in two words."""
        halves = self.op("CompositeConstruct", "uvec2", self.word(variable, index), self.word(variable, index + 1))
        return self.op("Bitcast", "address", halves)

    def component(self, vector, index, type_name="uint"):
        return self.op("CompositeExtract", type_name, vector, literals=index)

    def builtin(self, name, axis):
        return self.component(self.op("Load", "uvec3", name), axis)

    def sample(self, image, sampler, x):
        """The red of a texel in the first row, as an integer."""
        self.globals.append(f"%x{len(self.globals)} = OpConstant %float {x}")
        at = self.op("CompositeConstruct", "vec2", self.globals[-1].split()[0], "%zero")
        both = self.op(
            "SampledImage", "Combined", self.op("Load", "Sampled", image), self.op("Load", "Sampler", sampler)
        )
        texel = self.op("ImageSampleExplicitLod", "vec4", both, at, literals="Lod %zero")
        return self.op("ConvertFToU", "uint", self.component(texel, 0, "float"))

    def output(self, *values):
        for index, value in enumerate(values):
            self.store(self.out, index, value)
        return self

    def copy(self, variable, count):
        return self.output(*[self.word(variable, index) for index in range(count)])

    def text(self):
        code = "\n".join(self.globals + self.body + self.records)
        numbers = sorted({2, 32, *map(int, re.findall(r"%n(\d+)", code))})
        specs = sorted({0, 1, 2, *map(int, re.findall(r"%spec(\d+)", code))})
        return "\n".join(
            [
                HEADER + f'OpEntryPoint GLCompute %main "{self.name}" %global %group %push {" ".join(self.variables)}',
                *self.strings,
                *[f"OpDecorate %spec{spec} SpecId {spec}" for spec in specs],
                *self.decorations,
                DECORATIONS + TYPES,
                *[f"%n{number} = OpConstant %uint {number}" for number in numbers],
                *[f"%spec{spec} = OpSpecConstant %uint 1" for spec in specs],
                BLOCKS,
                *self.globals,
                "%main = OpFunction %void None %function\n%top = OpLabel",
                *self.body,
                "OpReturn\nOpFunctionEnd",
                *self.records,
                "",
            ]
        )
