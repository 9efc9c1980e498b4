// Generated from vk.xml.
<%
    import sys

    script, xml, offer_script, table = inputs
    sys.path += [str(script.parent), str(offer_script.parent)]
    from offer import Offer

    offer = Offer(xml, table)
%>\
#pragma once

#include <span>

#include "drivers/vulkan/object.h"

namespace spinir::icd {

% for handle in sorted(offer.handles):
struct ${handle[2:]};
template <> struct HandleTraits<${handle}> { using Type = ${handle[2:]}; };
% endfor

// What the driver defines. These may throw. It destroys objects with `delete`, and refuses graphics commands.
% for command in offer.commands.values():
  % if not command.is_graphics and not command.destroyed and not command.name.endswith("ProcAddr"):
${command.result} ${command.function}(${", ".join(declaration for declaration, _ in command.converted())});
  % endif
% endfor

}  // namespace spinir::icd
