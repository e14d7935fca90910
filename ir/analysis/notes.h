// Notes the few instructions that lowering cares about, so that no pass searches a function for
// them.
//
// Nine in ten are everyday ones, which every target selects as they are: jumps, branches, and
// simple arithmetic and aligned accesses on the integers of C. All others are notable, as is
// whatever makes or takes a vector.
//
// The notes cover the instructions up to some id, and catch up with later ones when they are asked
// for. So building, copying and inlining need not know of them, and a front end leaves none. Only
// an edit in place can spoil them: whoever makes an everyday instruction notable must forget them.
#pragma once

#include <span>

#include "tenon/ir/function.h"

namespace tenon {

bool isNotable(const Function& function, Value value);
/// Whether they list every notable instruction that they cover, and that is in a block.
bool areNotesRight(const Function& function);

/// Brings the notes up to date.
void takeNotes(Function& function);
inline void forgetNotes(Function& function) { function.notes = {}; }

/// Those from id `first` on, by rising id. Some may since have been removed or simplified. The span
/// lasts until notes are next taken or forgotten.
std::span<const Value> notableInstructions(Function& function, size_t first = 0);

}  // namespace tenon
