/// The C API of spinir, for C99 and later and for C++.
#pragma once

#include "spinir/context.h"
#include "spinir/emit_ptx.h"
#include "spinir/emit_spirv.h"
#include "spinir/lower.h"
#include "spinir/module.h"
#include "spinir/passes.h"
#include "spinir/shader.h"
#include "spinir/translate.h"
#include "spinir/walk.h"
