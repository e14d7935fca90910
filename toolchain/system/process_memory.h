// Settings of malloc that suit a compiler. They belong to a whole process, so only `main` should
// ask for them.
#pragma once

namespace tenon {

/// Call it once, first of all. From then on the process keeps the memory that it frees.
void tuneProcessMemory();

}  // namespace tenon
