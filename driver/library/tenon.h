// All of the library's surface. Include it as <tenon/tenon.h>; docs/library.md describes it.
#pragma once

#include "tenon/driver/library/compilation.h"
#include "tenon/driver/library/extensions.h"
#include "tenon/frames/save_policy.h"
#include "tenon/ir/debug/describer.h"
#include "tenon/ir/interpreter/interpreter.h"
#include "tenon/ir/text/text.h"
#include "tenon/regalloc/allocators/allocators.h"
#include "tenon/toolchain/system/process_memory.h"
