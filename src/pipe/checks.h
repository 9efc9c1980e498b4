#pragma once

#include "pipe/commands.h"

/// The rules for resources and commands that are the same on every device. Each function throws if one is broken.
namespace spinir::pipe {

/// Of something that a shader needs, which `what` names in the plural.
void check_limit(uint64_t wanted, uint64_t most, std::string_view what);
/// The buffer is not null.
void check_range(const BufferRange& range);
void check_shape(const ImageInfo& info);
/// The image is not null.
void check_view(const ImageView& view);
void check_region(const ImagePlace& place, const Extent& extent);
/// That so many bytes can be filled with the pattern.
void check_pattern(std::span<const std::byte> pattern, uint64_t size);

/// `rows` with its pitches filled in, for a copy that is not empty. It must be within its buffer, if it has one.
Rows checked_rows(Rows rows, const std::array<uint64_t, 3>& size);

}  // namespace spinir::pipe
