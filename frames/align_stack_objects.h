// Makes sure that no frame ever has to realign the stack pointer.
//
// A local that needs more alignment than the stack has is made larger, and its address is rounded
// up once, on entry. Dynamic allocations are treated alike, and their sizes are rounded so that the
// stack stays aligned.
#pragma once

#include "tenon/ir/function.h"

namespace tenon {

void alignStackObjects(Function& function, unsigned stackAlignment);

}  // namespace tenon
