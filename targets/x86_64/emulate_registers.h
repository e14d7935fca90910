// Runs code that was allocated for APX's 31 general registers on a processor that has 15.
//
// r16 to r31 live in thread-local memory. An instruction that names one borrows a real register:
//
//   add r17, [r20 + 8]     lea rsp, [rsp - 176]      past the red zone, where a signal leaves it be
//                          save rbx, rsi
//                          rbx = cell 17; rsi = cell 20
//                          add rbx, [rsi + 8]
//                          cell 17 = rbx
//                          restore rbx, rsi, rsp
//
// Nothing added changes a flag. It runs after counting, so nothing added is counted.
#pragma once

#include "tenon/ir/machine/code_list.h"

namespace tenon::x86_64 {

void emulateApxRegisters(CodeList& code, SymbolId cells);

}  // namespace tenon::x86_64
