"""What a runtime must do for each instruction of clspv's reflection, on any device."""

import struct

from modules import Module
from running import RunTest, npy

DATA = "0100000002000000FF00000004000100"
DATA_WORDS = [1, 2, 255, 0x10004]
CL_R, CL_FLOAT = 0x10B0, 0x10DE
DUTIES = {}


def duty(*kinds):
    """Registers a function, which is given the test and a kind, once for each kind."""

    def register(function):
        DUTIES.update(dict.fromkeys(kinds, function))
        return function

    return register


class DutyTest(RunTest):
    device = "interp"

    def setUp(self):
        super().setUp()
        self.write("row.npy", npy("<f4", (1, 4), "f", [10, 20, 30, 40]))

    def file(self, module):
        return self.write("test.spvasm", module.text())

    def launch(self, module, options, status=0):
        return self.spinir_run(self.file(module), "--device", self.device, *options.split(), status=status)

    def gives(self, module, options, expected, slot=0):
        zeros = f"--zeros 0={len(expected)}"
        printed, _ = self.launch(module, f"{zeros} {options} --save {slot}=out.bin")
        self.assertEqual([word for (word,) in struct.iter_unpack("I", (self.dir / "out.bin").read_bytes())], expected)
        return printed


def with_duties(cls):
    for kind, function in DUTIES.items():
        setattr(cls, f"test_{kind}", lambda self, function=function, kind=kind: function(self, kind))
    return cls


def block_for(module, kind):
    """The variable that a kind of record writes to, and the operands that name it."""
    if kind.endswith("PushConstant"):
        return "%push", ()
    return module.bound("Uniform" if kind.endswith("Uniform") else "Storage", 1, 2), (1, 2)


@duty("Kernel")
def arguments_without_a_record_can_be_set(test, _):
    module = Module(3).argument("ArgumentPodPushConstant", 2, 0, 4).copy("%push", 1)
    test.gives(module, "--arg 1=u8:5 --arg 2=u32:7", [7])
    test.assertIn("there is no slot '3'", test.launch(module, "--arg 3=1", status=1)[1])


@duty("ArgumentInfo")
def arguments_have_names(test, _):
    module = Module(2).reflect("ArgumentInfo", "gain", result="%gain")
    test.gives(module.argument("ArgumentPodPushConstant", 1, 0, 4, "%gain").copy("%push", 1), "--arg gain=u32:9", [9])


@duty("ArgumentStorageBuffer", "ArgumentUniform")
def buffers(test, kind):
    module = Module(2)
    block, place = block_for(module, kind)
    test.gives(module.argument(kind, 1, *place).copy(block, 6), "--values 1=u32:11..18", [11, 12, 13, 14, 15, 16])


@duty("ArgumentPodStorageBuffer", "ArgumentPodUniform", "ArgumentPodPushConstant")
def values_share_a_block(test, kind):
    module = Module(4)
    block, place = block_for(module, kind)
    module.argument(kind, 1, *place, 16, 12).argument(kind, 2, *place, 0, 4).argument(kind, 3, *place, 5, 1)
    module.output(*[module.word(block, index) for index in (0, 1, 4, 5, 6)])
    test.gives(module, "--arg 1=u32:1,2,3,0 --arg 2=u32:77 --arg 3=u8:2", [77, 512, 1, 2, 3])
    options = "--zeros 0=5 --arg 1=u32:1 --arg 2=u32:77 --arg 3=u8:2"
    test.assertIn("argument 1 takes 12 bytes, not 4", test.launch(module, options, status=1)[1])


def sampling_module(x):
    module = Module(3).argument("ArgumentSampledImage", 1, 0, 1).argument("ArgumentSampler", 2, 0, 2)
    return module, module.sample(module.bound("Sampled", 0, 1), module.bound("Sampler", 0, 2), x)


@duty("ArgumentSampledImage", "ArgumentSampler")
def sampling(test, kind):
    module, red = sampling_module(1.375)
    words, expected = ("nearest,repeat", 20) if kind == "ArgumentSampler" else ("nearest,clamp", 40)
    test.gives(module.output(red), f"--image 1=row.npy --sampler 2={words}", [expected])


@duty("NormalizedSamplerMaskPushConstant")
def the_shader_normalises(test, kind):
    module, red = sampling_module(0.625)
    module.argument(kind, 2, 4, 4).output(red, module.word("%push", 1))
    test.gives(module, "--image 1=row.npy --sampler 2=nearest,clamp,unnormalized", [30, 0x12])
    test.gives(module, "--image 1=row.npy --sampler 2=nearest,repeat", [30, 0x17])


@duty("LiteralSampler")
def literal_sampler(test, kind):
    for mask, x, expected in (0x12, 2.5, 30), (0x17, 1.375, 20), (0x22, 1.0, 15):
        module = Module(2).argument("ArgumentSampledImage", 1, 0, 1).reflect(kind, 1, 0, mask)
        module.output(module.sample(module.bound("Sampled", 0, 1), module.bound("Sampler", 1, 0), x))
        test.gives(module, "--image 1=row.npy", [expected])


@duty("ArgumentStorageImage", "ArgumentStorageTexelBuffer")
def written_images(test, kind):
    module = Module(2).argument(kind, 1, 0, 1)
    is_image = kind == "ArgumentStorageImage"
    type_name = "Written" if is_image else "WrittenTexels"
    image = module.op("Load", type_name, module.bound(type_name, 0, 1))
    at = module.op("CompositeConstruct", "uvec2", 1, 0) if is_image else module.operand(1)
    module.body.append(f"OpImageWrite {image} {at} {module.op('CompositeConstruct', 'uvec4', 9, 0, 0, 0)}")
    test.gives(module, f"--blank 1={'3x1' if is_image else '3'}", [0, 9, 0], slot=1)


@duty("ArgumentUniformTexelBuffer")
def read_texels(test, kind):
    module = Module(2).argument(kind, 1, 0, 1)
    image = module.op("Load", "ReadTexels", module.bound("ReadTexels", 0, 1))
    module.output(module.component(module.op("ImageFetch", "uvec4", image, 2), 0))
    test.write("texels.npy", npy("<u4", (4,), "I", [5, 6, 7, 8]))
    test.gives(module, "--image 1=texels.npy", [7])


@duty(
    *[
        f"ImageArgumentInfoChannel{what}{block}"
        for what in ("Order", "DataType")
        for block in ("PushConstant", "Uniform")
    ]
)
def image_info(test, kind):
    module = Module(2).argument("ArgumentSampledImage", 1, 0, 1)
    block, place = block_for(module, kind)
    module.argument(kind, 1, *place, 8, 4).output(module.word(block, 2))
    test.gives(module, "--image 1=row.npy", [CL_R if "Order" in kind else CL_FLOAT])
    test.gives(module, "--blank 1=1x1 --format 1=rgba8", [0x10B5 if "Order" in kind else 0x10D2])


@duty("ArgumentWorkgroup")
def local_memory(test, kind):
    module = Module(2).argument(kind, 1, 3, 4)
    array = module.shared("%spec3")
    module.store(array, 4, 99)
    test.gives(module.output("%spec3", module.word(array, 4)), "--local-memory 1=u8:20", [5, 99])


@duty("WorkgroupVariableSize")
def workgroup_variable(test, kind):
    """Its size is reported by the OpenCL driver, whose test asks for it."""
    module = Module()
    array = module.shared(6)
    module.store(array, module.builtin("%global", 0), 99)
    test.gives(module.reflect(kind, array, 24).output(module.word(array, 0)), "", [99])


@duty("SpecConstantWorkgroupSize")
def workgroup_size(test, _):
    test.gives(Module().output("%spec0", "%spec1", "%spec2"), "--local 4,2,3", [4, 2, 3])


@duty("PropertyRequiredWorkgroupSize")
def required_size(test, kind):
    module = Module().argument(kind, 2, 3, 1).output("%spec0", "%spec1", "%spec2")
    test.gives(module, "", [2, 3, 1])
    test.assertIn("differs from 2,3,1", test.launch(module, "--zeros 0=3 --local 2,2", status=1)[1])


@duty("SpecConstantGlobalOffset")
def offset_constants(test, kind):
    test.gives(Module().reflect(kind, 5, 4, 3).output("%spec3", "%spec4", "%spec5"), "--offset 7,8,9", [9, 8, 7])


@duty("SpecConstantWorkDim")
def work_dim(test, kind):
    test.gives(Module().reflect(kind, 3).output("%spec3"), "--global 1,1", [2])


@duty("SpecConstantSubgroupMaxSize")
def subgroup_size(test, kind):
    module = Module().reflect(kind, 3).output("%spec3")
    if test.device == "interp":
        test.gives(module, "--subgroup-size 16", [16])
    test.launch(module, "--zeros 0=1 --save 0=out.bin")
    test.assertIn(*struct.unpack("I", (test.dir / "out.bin").read_bytes()), (4, 8, 16, 32, 64, 128))


GRID_NUMBERS = {
    "PushConstantGlobalOffset": [7, 8, 9],
    "PushConstantEnqueuedLocalSize": [2, 3, 1],
    "PushConstantGlobalSize": [5, 3, 4],
    "PushConstantNumWorkgroups": [3, 1, 4],
}


@duty(*GRID_NUMBERS)
def numbers_of_the_grid(test, kind):
    module = Module().reflect(kind, 16, 12)
    module.output(*[module.word("%push", index) for index in (4, 5, 6)])
    test.gives(module, "--global 5,3,4 --local 2,3,1 --offset 7,8,9", GRID_NUMBERS[kind])


@duty("PushConstantRegionOffset")
def non_uniform_regions(test, kind):
    module = Module().reflect(kind, 0, 12)
    x, y = (module.add(module.builtin("%global", axis), module.word("%push", axis)) for axis in (0, 1))
    module.store(module.out, module.scaled_sum(x, 6, y), module.scaled_sum("%spec1", 10, "%spec0"))
    rows = [0] * 6, [0, 22, 22, 22, 22, 12], [0, 22, 22, 22, 22, 12], [0, 21, 21, 21, 21, 11]
    test.gives(module, "--global 5,3 --local 2,2 --offset 1,1", [word for row in rows for word in row])


@duty("PushConstantRegionGroupOffset")
def oversized_regions(test, kind):
    module = Module().reflect(kind, 4, 12)
    group = module.add(module.builtin("%group", 1), module.word("%push", 2))
    module.store(module.out, group, group)
    test.gives(module, "--groups 1,65540", list(range(65540)))


@duty("ConstantDataStorageBuffer", "ConstantDataUniform", "ProgramScopeVariablesStorageBuffer")
def bound_data(test, kind):
    module = Module()
    block, place = block_for(module, kind)
    test.gives(module.reflect(kind, *place, DATA).copy(block, 4), "", DATA_WORDS)


@duty("ConstantDataPointerPushConstant", "ProgramScopeVariablePointerPushConstant")
def data_by_address(test, kind):
    module = Module().reflect(kind, 8, 8, DATA)
    test.gives(module.copy(module.follow("%push", 2), 4), "", DATA_WORDS)


@duty("ProgramScopeVariablePointerRelocation")
def relocation(test, kind):
    module = Module().reflect("ProgramScopeVariablesStorageBuffer", 1, 0, DATA + "00" * 8).reflect(kind, 8, 16, 8)
    test.gives(module.copy(module.follow(module.bound("Storage", 1, 0), 4), 2), "", DATA_WORDS[2:])


@duty("ArgumentPointerPushConstant", "ArgumentPointerUniform")
def pointers(test, kind):
    module = Module(2)
    block, place = block_for(module, kind)
    test.gives(module.argument(kind, 1, *place, 8, 8).copy(module.follow(block, 2), 2), "--values 1=u32:5,6", [5, 6])


def printing_module(kind, room, words, claimed=None):
    module = Module()
    if kind == "PrintfBufferPointerPushConstant":
        buffer = module.reflect(kind, 0, 8, room).follow("%push", 0)
    else:
        buffer = module.reflect("PrintfBufferStorageBuffer", 1, 0, room).bound("Storage", 1, 0)
    module.output(module.word(buffer, 0))
    for index, word in enumerate([claimed or len(words), *words]):
        module.store(buffer, index, word)
    return module


@duty("PrintfInfo")
def formats(test, kind):
    halves = struct.unpack("5I", struct.pack("<f4f", 1.5, 1, 2, 3, 0))
    module = printing_module(kind, 128, [4, 0xFFFFFFFE, 9, *halves, 0x0201, 0, 1])
    module.reflect(kind, 4, "<%d %s %.1f 100%% %v3hlg %v2hhu %lx>", 4, 4, 4, 16, 4, 8).reflect(kind, 9, "text")
    test.assertEqual(test.gives(module, "", [0]), "<-2 text 1.5 100% 1,2,3 1,2 100000000>")


@duty("PrintfBufferStorageBuffer", "PrintfBufferPointerPushConstant")
def the_count_can_exceed_the_buffer(test, kind):
    module = printing_module(kind, 24, [0, 5, 0, 6, 0], claimed=1000).reflect("PrintfInfo", 0, "[%u]", 4)
    test.assertEqual(test.gives(module, "", [0]), "[5][6]")
