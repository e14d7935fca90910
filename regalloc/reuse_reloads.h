// Removes the accesses to spill slots that a register makes needless.
//
//   [slot] = rcx; ...            [slot] = rcx; ...
//   rax += [slot]           =>   rax += rcx           nothing has written rcx in between
//   rcx = [slot]
//   [slot] = rcx
//
// The pieces of a web get their registers one by one, so a piece often ends although nothing takes
// its place. This follows, forward through the blocks, which registers still equal which slots. It
// assumes nothing at the head of a loop, and so needs only one pass.
#pragma once

#include "tenon/ir/machine/function.h"

namespace tenon {

/// After rewriting.
void reuseReloads(MachineFunction& function);

}  // namespace tenon
