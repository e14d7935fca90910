// A `long double` rests in an xmm register, and its way there and back takes longer than a sum.
// Where the next expression starts with the result of the last, this leaves a copy on the x87 stack
// for it: in straight code, and around a loop of one block.
#pragma once

#include "tenon/ir/machine/code_list.h"

namespace tenon::x86_64 {

void keepOnX87Stack(CodeList& code);

}  // namespace tenon::x86_64
