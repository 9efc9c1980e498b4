#include "math/runner.h"

#include <bit>
#include <cstring>
#include <set>

#include "pipe/loader.h"
#include "spinir/nir/validate.h"
#include "support/assemble.h"
#include "vtn/libclc.h"

namespace spinir::test {
namespace {

constexpr uint32_t kGroupSize = 32;

size_t stride_of(Numbers type) { return size_t{type.bits} / 8 * std::bit_ceil(type.width); }

// Where the `index`th of all components lies.
size_t offset_of(Numbers type, size_t index) {
  return index / type.width * stride_of(type) + index % type.width * type.bits / 8;
}

// A module in which invocation i reads element i of each operand's buffer, and writes that of each result's.
class ModuleWriter {
 public:
  explicit ModuleWriter(const Call& call) : call_(call), is_kernel_(call.set == "OpenCL.std") {
    const std::string id_type = type({Numbers::integer, is_kernel_ ? 64U : 32U, 3});
    types_ += concat("%id_pointer = OpTypePointer Input ", id_type, "\n%id = OpVariable %id_pointer Input\n");
    body_ = concat("%ids = OpLoad ", id_type, " %id\n%i = OpCompositeExtract ",
                   type({Numbers::integer, is_kernel_ ? 64U : 32U}), " %ids 0\n");
    if (!is_kernel_) types_ += "%zero = OpConstant %integer32 0\n";

    std::string operands;
    for (const Operand& operand : call.operands) {
      const std::string pointer = element(operand.type);
      body_ += concat(pointer, "_value = OpLoad ", type(operand.type), " ", pointer, "\n");
      operands += concat(" ", pointer, "_value");
    }
    const std::string result = element(call.result);
    if (call.second_result) operands += concat(" ", element(*call.second_result));
    body_ += concat("%result = ", call.set.empty() ? call.instruction : "OpExtInst", " ", type(call.result),
                    call.set.empty() ? "" : concat(" %set ", call.instruction), operands, " ", call.literals,
                    "\nOpStore ", result, " %result\n");
  }

  std::string text() const {
    std::string text = "OpCapability Float16\nOpCapability Float64\nOpCapability Int8\nOpCapability Int16\n";
    text += "OpCapability Int64\n";
    text += is_kernel_ ? "OpCapability Kernel\nOpCapability Addresses\nOpCapability Vector16\n" : kShaderCapabilities;
    if (!call_.set.empty()) text += concat("%set = OpExtInstImport \"", call_.set, "\"\n");
    text += is_kernel_ ? "OpMemoryModel Physical64 OpenCL\nOpEntryPoint Kernel %main \"main\" %id\n"
                       : concat("OpMemoryModel Logical GLSL450\nOpEntryPoint GLCompute %main \"main\" %id", interface_,
                                "\nOpExecutionMode %main LocalSize ", kGroupSize, " 1 1\n");
    return concat(text, "OpDecorate %id BuiltIn GlobalInvocationId\n", decorations_, "%void = OpTypeVoid\n", types_,
                  "%signature = OpTypeFunction %void", signature_, "\n%main = OpFunction %void None %signature\n",
                  parameters_, "%entry = OpLabel\n", body_, "OpReturn\nOpFunctionEnd\n");
  }

 private:
  static constexpr const char* kShaderCapabilities =
      "OpCapability Shader\nOpCapability DotProduct\nOpCapability DotProductInputAll\n"
      "OpCapability DotProductInput4x8BitPacked\nOpCapability IntegerFunctions2INTEL\n"
      "OpCapability BFloat16TypeKHR\nOpCapability Float8EXT\nOpCapability DotProductFloat16AccFloat32VALVE\n"
      "OpCapability DotProductFloat16AccFloat16VALVE\nOpCapability DotProductBFloat16AccVALVE\n"
      "OpCapability DotProductFloat8AccFloat32VALVE\n";

  std::string declare(const std::string& name, const std::string& definition) {
    if (declared_.insert(name).second) types_ += concat(name, " = ", definition, "\n");
    return name;
  }

  std::string type(Numbers numbers) {
    constexpr std::array kNames = {"%real", "%integer", "%bfloat", "%e4m3_", "%e5m2_"};
    constexpr std::array kEncodings = {"", " 0", " BFloat16KHR", " Float8E4M3EXT", " Float8E5M2EXT"};
    const char* opcode = numbers.kind == Numbers::integer ? "OpTypeInt " : "OpTypeFloat ";
    std::string scalar =
        declare(concat(kNames[numbers.kind], numbers.bits), concat(opcode, numbers.bits, kEncodings[numbers.kind]));
    if (numbers.width == 1) return scalar;
    return declare(concat(scalar, "x", numbers.width), concat("OpTypeVector ", scalar, " ", numbers.width));
  }

  // Adds a buffer, and returns the pointer to this invocation's element.
  std::string element(Numbers numbers) {
    const std::string value = type(numbers);
    const std::string buffer = concat("%buffer", num_buffers_);
    const std::string pointer =
        declare(value + "_pointer", concat("OpTypePointer ", is_kernel_ ? "CrossWorkgroup " : "StorageBuffer ", value));
    if (is_kernel_) {
      signature_ += concat(" ", pointer);
      parameters_ += concat(buffer, " = OpFunctionParameter ", pointer, "\n");
      body_ += concat(buffer, "_element = OpInBoundsPtrAccessChain ", pointer, " ", buffer, " %i\n");
    } else {
      declare(buffer + "_array", "OpTypeRuntimeArray " + value);
      declare(buffer + "_block", concat("OpTypeStruct ", buffer, "_array"));
      declare(buffer + "_pointer", concat("OpTypePointer StorageBuffer ", buffer, "_block"));
      declare(buffer, concat("OpVariable ", buffer, "_pointer StorageBuffer"));
      decorations_ += concat("OpDecorate ", buffer, "_array ArrayStride ", stride_of(numbers), "\nOpDecorate ", buffer,
                             "_block Block\nOpMemberDecorate ", buffer, "_block 0 Offset 0\nOpDecorate ", buffer,
                             " DescriptorSet 0\nOpDecorate ", buffer, " Binding ", num_buffers_, "\n");
      interface_ += concat(" ", buffer);
      body_ += concat(buffer, "_element = OpAccessChain ", pointer, " ", buffer, " %zero %i\n");
    }
    ++num_buffers_;
    return buffer + "_element";
  }

  const Call& call_;
  bool is_kernel_;
  unsigned num_buffers_ = 0;
  std::set<std::string> declared_;
  std::string interface_, decorations_, types_, signature_, parameters_, body_;
};

Column read_column(const std::vector<std::byte>& buffer, Numbers type, size_t count) {
  Column values(count * type.width);
  for (size_t i = 0; i < values.size(); ++i) std::memcpy(&values[i], &buffer[offset_of(type, i)], type.bits / 8);
  return values;
}

const char* device_name() {
  const char* setting = std::getenv("SPINIR_MATH_DEVICE");
  return setting ? setting : "interp";
}

}  // namespace

std::string module_text(const Call& call) { return ModuleWriter(call).text(); }

nir::ShaderPtr compile(const std::string& text) {
  static vtn::Context context;
  static vtn::Libclc libclc(context);
  nir::ShaderPtr shader = vtn::translate(context, assemble(text), {});
  nir::validate(*shader);
  if (libclc.link(*shader)) nir::validate(*shader);
  return shader;
}

void launch(nir::ShaderPtr shader, std::vector<std::vector<std::byte>>& buffers, uint32_t invocations, bool optimize,
            Precision precision) {
  // It is never closed, since a GPU's driver may have shut down by the time of static destructors.
  static pipe::Device* const kDevice = pipe::open_device(device_name()).release();
  const nir::EntryPoint& entry = shader->entry_point();
  const bool is_kernel = entry.stage == nir::Stage::kernel;
  const Extent local = entry.workgroup_size().value_or(Extent{kGroupSize, 1, 1});
  pipe::Launch command{
      .shader = kDevice->create_shader(std::move(shader), {.optimize = optimize, .precision = precision}),
      .grid = Grid::of_groups({invocations / local[0], 1, 1}, local)};
  std::vector<pipe::Command> before;
  std::vector<pipe::Command> after;
  for (uint32_t i = 0; i < buffers.size(); ++i) {
    const auto range = pipe::BufferRange::whole(kDevice->create_buffer(buffers[i].size(), pipe::Placement::device));
    before.emplace_back(pipe::Copy{{range.buffer}, {nullptr, buffers[i].data()}, {range.size, 1, 1}});
    after.emplace_back(pipe::Copy{{nullptr, buffers[i].data()}, {range.buffer}, {range.size, 1, 1}});
    if (is_kernel)
      command.arguments.emplace_back(range);
    else
      command.bindings.push_back({.binding = i, .resource = range});
  }
  const std::unique_ptr<pipe::Queue> queue = kDevice->create_queue();
  queue->submit({.commands = std::move(before)});
  queue->submit({.commands = {command}});
  queue->submit({.commands = std::move(after)});
  queue->finish();
}

Results run(const Call& call) {
  const size_t count = call.operands[0].values.size() / call.operands[0].type.width;
  const size_t padded = (count + kGroupSize - 1) / kGroupSize * kGroupSize;
  std::vector<std::vector<std::byte>> buffers;
  for (const auto& [type, values] : call.operands) {
    std::vector<std::byte>& buffer = buffers.emplace_back(padded * stride_of(type));
    for (size_t i = 0; i < values.size(); ++i) std::memcpy(&buffer[offset_of(type, i)], &values[i], type.bits / 8);
  }
  buffers.emplace_back(padded * stride_of(call.result));
  if (call.second_result) buffers.emplace_back(padded * stride_of(*call.second_result));
  launch(compile(module_text(call)), buffers, padded, call.optimize, call.precision);
  return {read_column(buffers[call.operands.size()], call.result, count),
          call.second_result ? read_column(buffers.back(), *call.second_result, count) : Column{}};
}

}  // namespace spinir::test
