#include "spirv/clspv_check.h"

#include "spinir/util/error.h"
#include "spirv/clspv_table.h"

namespace spinir::spv::clspv {
namespace {

// The other spaces have the number of a Kind.
enum : uint32_t { kPushConstants = kNumKinds + 1, kBindings, kArguments };

bool is_pointer(Kind kind) {
  using enum Kind;
  return kind == argument_pointer_push_constant || kind == argument_pointer_uniform ||
         kind == program_scope_variable_pointer_relocation || kind == constant_data_pointer_push_constant ||
         kind == program_scope_variable_pointer_push_constant || kind == printf_buffer_pointer_push_constant;
}

void check_limit(const Record& record, uint64_t value, uint64_t most, std::string_view what) {
  if (value > most) fail(ErrorCode::limit, record.kind, " has ", what, " of ", value, ", past the limit of ", most);
}

void check_size(const Record& record) {
  const uint32_t size = record.size;
  if (is_pointer(record.kind)) {
    require(size == 4 || size == 8, record.kind, " has a pointer of ", size, " bytes");
  } else if (is_argument(record.kind)) {
    require(size != 0, record.kind, " has a size of 0");
  } else if (record.kind != Kind::workgroup_variable_size) {
    require(size != 0 && size % 4 == 0, record.kind, " has ", size, " bytes, which is no whole number of words");
  }
}

}  // namespace

void check_record(const Record& record) {
  const Layout& layout = layout_of(record.kind);
  if (layout.has(&Record::size)) check_size(record);
  if (record.kind != Kind::program_scope_variable_pointer_relocation && layout.has(&Record::offset))
    check_limit(record, uint64_t{record.offset} + record.size, kMaxBlockSize, "an end");
  check_limit(record, record.ordinal, kMaxArguments - 1, "an ordinal");
  check_limit(record, record.buffer_size, kMaxPrintfBufferSize, "a buffer size");
  require(!layout.has(&Record::buffer_size) || record.buffer_size >= 4, "a printf buffer has no room for its counter");
  require(record.kind != Kind::property_required_workgroup_size || (record.x != 0 && record.y != 0 && record.z != 0),
          "a required workgroup size is 0");
  // Bits 1 to 3 hold one of five addressing modes, and bits 4 and 5 one filter each.
  require((record.mask & 0xe) <= 8 && record.mask < 0x30, "the mask ", record.mask, " describes no sampler");
  for (const uint32_t size : record.argument_sizes)
    require(size != 0 && size <= 128, "an argument of printf has ", size, " bytes");
}

const Record* Claims::owner_of(const Space& space, uint64_t begin, uint64_t end) const {
  auto before = claims_.lower_bound({space, end});
  if (before == claims_.begin() || (--before)->first.first != space) return nullptr;
  return before->second.end > begin ? before->second.owner : nullptr;
}

bool Claims::claim(const Record& record, const Space& space, uint64_t begin, uint64_t end) {
  const Record* owner = owner_of(space, begin, end);
  if (!owner && outer_) owner = outer_->owner_of(space, begin, end);
  if (!owner) return claims_.emplace(std::pair(space, begin), Claim{end, &record}).second;
  if (*owner == record) return false;
  const std::string what = space.first == kPushConstants ? concat("push constants at ", begin)
                           : space.first == kBindings    ? concat("binding ", record.set, ".", record.binding)
                           : space.first == kArguments   ? concat("argument ", record.ordinal)
                                                         : "the same thing";
  fail(ErrorCode::invalid, record.kind, " and another ", owner->kind, " both describe ", what);
}

bool Claims::add(const Record& record) {
  const Layout& layout = layout_of(record.kind);
  const auto own = static_cast<uint32_t>(record.kind);
  const uint64_t end = uint64_t{record.offset} + record.size;
  if (is_argument(record.kind) && !claim(record, {kArguments, record.ordinal})) return false;
  if (record.kind == Kind::argument_workgroup) return claim(record, {own, record.spec_id});
  if (record.kind == Kind::program_scope_variable_pointer_relocation)
    return claim(record, {own, 0}, record.offset, end);
  if (layout.has(&Record::binding)) {
    const Space space{kBindings, uint64_t{record.set} << 32 | record.binding};
    return layout.has(&Record::offset) ? claim(record, space, record.offset, end) : claim(record, space);
  }
  if (layout.has(&Record::offset)) return claim(record, {kPushConstants, 0}, record.offset, end);
  return claim(record, {own, record.printf_id | record.variable});
}

}  // namespace spinir::spv::clspv
