// Generated from vk.xml.
<%
    import sys

    script, xml, offer_script, table = inputs
    sys.path += [str(script.parent), str(offer_script.parent)]
    from offer import Offer

    offer = Offer(xml, table)
%>\
#include "drivers/vulkan/dispatch.h"

#include <algorithm>

#include "drivers/vulkan/command_buffer.h"
#include "drivers/vulkan/pipeline_cache.h"
#include "drivers/vulkan/query.h"
#include "drivers/vulkan/sync.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"

namespace spinir::icd {
namespace {

% for command in offer.commands.values():
  % if not command.name.endswith("ProcAddr"):
VKAPI_ATTR ${command.result} VKAPI_CALL ${command.name}(${", ".join(param.declaration for param in command.params)}) \
    % if command.destroyed:
{
  delete object_at(${command.destroyed.name});
}
    % else:
try {
      % if not command.is_graphics:
  return ${command.function}(${", ".join(argument for _, argument in command.converted())});
      % else:
        % if command.name.startswith("vkCreate"):
  std::fill_n(${command.params[-1].name}, ${command.params[-1].length or 1}, VK_NULL_HANDLE);
        % endif
  refuse_graphics();
      % endif
} catch (...) {
  ${"return " if command.result == "VkResult" else ""}\
report_exception("${command.name}"${f", *object_of({command.owner.name})" if command.owner else ""});
      % if command.result not in ("void", "VkResult"):
  return {};
      % endif
}
    % endif

  % endif
% endfor
}  // namespace

std::span<const NamedCommand> named_commands() {
  static const NamedCommand kCommands[] = {
% for row in (row for row in offer.names if not row.name.endswith("ProcAddr")):
      {"${row.name}", reinterpret_cast<PFN_vkVoidFunction>(${row.command.name}), Level::${row.command.level}, \
VK_API_VERSION_${row.version.replace(".", "_")}, "${row.device_extension}"},
% endfor
  };
  return kCommands;
}

}  // namespace spinir::icd
