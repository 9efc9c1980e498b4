// Generated from the signatures of the handlers; see translator.h.
<%
    import re

    handlers = {}
    for path in inputs:
        for parameter in re.findall(r"^(?:\[\[gnu::flatten]] )?void handle\(\s*Translator&[^,]*,\s*(spv::[\w:]+|OneOf<[^>]*>)", path.read_text(), re.M):
            for view in re.findall(r"spv::([\w:]+)", parameter):
                assert view not in handlers, f"{view} has two handlers"
                handlers[view] = " ".join(parameter.split())
%>\
#include "vtn/dispatch.h"

namespace spinir::vtn {

% for parameter in dict.fromkeys(handlers.values()):
void handle(Translator& t, ${parameter} op);
% endfor

template <class View>
static void call_handler(Translator& t, spv::Instruction op) {
  handle(t, op.as<View>());
}

// A module that leaves a capability undeclared must not get its instructions past a driver that lacks it.
template <class View>
static void call_if_enabled(Translator& t, spv::Instruction op) {
  if (t.options.capabilities) t.require_enabled(spv::requirements_of(op.opcode()).capabilities);
  handle(t, op.as<View>());
}

<%
    calls = {
        op.number: f"{'call_if_enabled' if op.entry.get('capabilities') else 'call_handler'}<{handlers[op.name]}>"
        for op in grammar.instructions
        if op.name in handlers
    }
    places = {call: place for place, call in enumerate(dict.fromkeys(["handle_by_rule", *calls.values()]))}
%>\
const Handler kHandlers[] = {
% for call in places:
    ${call},
% endfor
};

const uint8_t kHandlerOfOpcode[spv::kOpcodeBound] = {
    ${", ".join(str(places.get(calls.get(number), 0)) for number in range(max(calls) + 1))}};

static void require_size(spv::ExtInst op, uint8_t min_words, int8_t optional_words) {
  require(spv::OpcodeInfo{min_words, optional_words, 0, false}.allows_size(op.size()), "wrong number of operands");
}

void dispatch(Translator& t, spv::ExtendedSet set, spv::ExtInst op) {
% for name, instructions in grammar.extended.items():
  if (set == spv::ExtendedSet::${name}) {
    switch (op.instruction()) {
  % for op in instructions:
    % if parameter := handlers.get(f"{name}::{op.name}", handlers.get(f"{name}::Any")):
      case ${op.number}: require_size(op, ${op.min_words}, ${op.optional_words}); return handle(t, op.as<${parameter}>());
    % endif
  % endfor
      default: unsupported("instruction ", op.instruction(), " (", op.as<spv::${name}::Any>().number(), ") of ", set);
    }
  }
% endfor
}

}  // namespace spinir::vtn
