"""Writes small work graphs as SPIR-V assembly.

A payload is a struct of four words, of which the first three are a dynamic grid. Buffer 0.0 holds words to count in. A
body may use `%uN` for the constant N, the built-ins below as `%lane`, `%group` and so on, and these short forms:

    %x = get ARRAY I WORD     Loads a word of a payload. The node's own input is %in.
    put ARRAY I WORD VALUE    Stores one.
    add I VALUE               Adds to a word of the buffer.
    %x = alloc OUTPUT SCOPE COUNT INDEX
    if CONDITION / end
"""

import itertools
import re

BUILTINS = {
    "lane": ("LocalInvocationIndex", "uint"),
    "group": ("WorkgroupId", "uvec3"),
    "groups": ("NumWorkgroups", "uvec3"),
    "index": ("ShaderIndexAMDX", "uint"),
    "remaining": ("RemainingRecursionLevelsAMDX", "uint"),
}
SCOPES = {"workgroup": "%u2", "invocation": "%u4"}
ONE_GROUP = "StaticNumWorkgroupsAMDX %u1 %u1 %u1"


class Graph:
    def __init__(self, tracks=False):
        self.entries, self.modes, self.decorations, self.strings, self.types, self.code = [], [], [], [], [], []
        self.fresh = itertools.count()
        if tracks:
            self.decorations.append("OpDecorate %Payload TrackFinishWritingAMDX")

    def string(self, text):
        name = f"%string{next(self.fresh)}"
        self.strings.append(f'{name} = OpConstantStringAMDX "{text}"')
        return name

    def array(self, name, most, element):
        self.decorations.append(f"OpDecorateId %{name} NodeMaxPayloadsAMDX %u{most}")
        self.types.append(f"%{name} = OpTypeNodePayloadArrayAMDX %{element}")
        self.types.append(f"%{name}_ptr = OpTypePointer NodePayloadAMDX %{name}")

    def output(self, name, target, most=1, size=1, base=0, sparse=False, element="Payload"):
        self.array(name, most, element)
        self.decorations.append(f"OpDecorateId %{name} PayloadNodeNameAMDX {self.string(target)}")
        self.decorations.append(f"OpDecorateId %{name} PayloadNodeBaseIndexAMDX %u{base}")
        if size:
            self.decorations.append(f"OpDecorateId %{name} PayloadNodeArraySizeAMDX %u{size}")
        if sparse:
            self.decorations.append(f"OpDecorate %{name} PayloadNodeSparseArrayAMDX")
        return self

    def node(self, name, body="", size=1, modes=(ONE_GROUP,), most=1, element="Payload", model="GLCompute"):
        """Several nodes may have one name, which spirv-val refuses."""
        node = f"node{next(self.fresh)}"
        self.array(f"{node}_In", most, element)
        self.types.append(f"%{node}_in = OpVariable %{node}_In_ptr NodePayloadAMDX")
        builtins = " ".join(f"%{builtin}_var" for builtin in BUILTINS)
        self.entries.append(f'OpEntryPoint {model} %{node} "{name}" %{node}_in %buffer %push {builtins}')
        self.modes.append(f"OpExecutionMode %{node} LocalSize {size} 1 1")
        self.modes += [f"OpExecutionMode{'Id' if '%' in mode else ''} %{node} {mode}" for mode in modes]
        loads = [f"%{builtin} = OpLoad %{kind} %{builtin}_var" for builtin, (_, kind) in BUILTINS.items()]
        text = "\n".join(["%start = OpLabel", *loads, *self.expand(body), "OpReturn", "OpFunctionEnd"])
        own = {"in", *re.findall(r"%(\w+) =", text)}
        text = re.sub(r"%(\w+)", lambda found: f"%{node}_{found[1]}" if found[1] in own else found[0], text)
        self.code += [f"%{node} = OpFunction %void None %node_fn", text]
        return self

    def expand(self, body):
        merges = []
        for line in filter(None, map(str.strip, body.splitlines())):
            temp = f"%temp{next(self.fresh)}"
            match line.split():
                case [result, "=", "get", array, i, word]:
                    yield f"{temp} = OpAccessChain %word_ptr {array} {i} {self.member(word)}"
                    yield f"{result} = OpLoad %uint {temp}"
                case ["put", array, i, word, value]:
                    yield f"{temp} = OpAccessChain %word_ptr {array} {i} {self.member(word)}"
                    yield f"OpStore {temp} {value}"
                case ["add", i, value]:
                    yield f"{temp} = OpAccessChain %counter_ptr %buffer %u0 {i}"
                    yield f"{temp}_old = OpAtomicIAdd %uint {temp} %u1 %u0 {value}"
                case [result, "=", "alloc", output, scope, count, index]:
                    yield f"{result} = OpAllocateNodePayloadsAMDX {output}_ptr {SCOPES[scope]} {count} {index}"
                case ["if", condition]:
                    merges.append(temp)
                    yield f"OpSelectionMerge {temp} None\nOpBranchConditional {condition} {temp}_then {temp}"
                    yield f"{temp}_then = OpLabel"
                case ["end"]:
                    yield f"OpBranch {merges[-1]}\n{merges.pop()} = OpLabel"
                case _:
                    yield line

    @staticmethod
    def member(word):
        return "%u1" if word == "3" else f"%u0 %u{word}"

    def text(self):
        newline = "\n"
        used = newline.join(self.modes + self.decorations + self.types + self.code)
        numbers = sorted({int(number) for number in re.findall(r"%u(\d+)\b", used)})
        return f"""OpCapability Shader
            OpCapability Int16
            OpCapability ShaderEnqueueAMDX
            OpExtension "SPV_AMDX_shader_enqueue"
            OpMemoryModel Logical GLSL450
            {newline.join(self.entries + self.modes)}
            %file = OpString "graph.hlsl"
            {newline.join(f"OpDecorate %{name}_var BuiltIn {builtin}" for name, (builtin, _) in BUILTINS.items())}
            OpDecorate %words ArrayStride 4
            OpDecorate %Buffer Block
            OpMemberDecorate %Buffer 0 Offset 0
            OpDecorate %buffer DescriptorSet 0
            OpDecorate %buffer Binding 0
            OpDecorate %Push Block
            OpMemberDecorate %Push 0 Offset 0
            OpMemberDecorate %Payload 0 Offset 0
            OpMemberDecorate %Payload 0 PayloadDispatchIndirectAMDX
            OpMemberDecorate %Payload 1 Offset 12
            OpMemberDecorate %Word 0 Offset 0
            OpMemberDecorate %Short 0 Offset 0
            OpMemberDecorate %Short 1 Offset 2
            OpMemberDecorate %Short 1 PayloadDispatchIndirectAMDX
            {newline.join(self.decorations)}
            %void = OpTypeVoid
            %bool = OpTypeBool
            %uint = OpTypeInt 32 0
            %ushort = OpTypeInt 16 0
            %uvec3 = OpTypeVector %uint 3
            %ushort2 = OpTypeVector %ushort 2
            %false = OpConstantFalse %bool
            {newline.join(f"%u{number} = OpConstant %uint {number}" for number in numbers)}
            {newline.join(self.strings)}
            %node_fn = OpTypeFunction %void
            %words = OpTypeRuntimeArray %uint
            %Buffer = OpTypeStruct %words
            %Push = OpTypeStruct %uint
            %Payload = OpTypeStruct %uvec3 %uint
            %Word = OpTypeStruct %uint
            %Short = OpTypeStruct %ushort %ushort2
            %Empty = OpTypeStruct
            %Buffer_ptr = OpTypePointer StorageBuffer %Buffer
            %Push_ptr = OpTypePointer PushConstant %Push
            %counter_ptr = OpTypePointer StorageBuffer %uint
            %pushed_ptr = OpTypePointer PushConstant %uint
            %word_ptr = OpTypePointer NodePayloadAMDX %uint
            %uint_ptr = OpTypePointer Input %uint
            %uvec3_ptr = OpTypePointer Input %uvec3
            %buffer = OpVariable %Buffer_ptr StorageBuffer
            %push = OpVariable %Push_ptr PushConstant
            {newline.join(f"%{name}_var = OpVariable %{kind}_ptr Input" for name, (_, kind) in BUILTINS.items())}
            {newline.join(self.types + self.code)}
            """
