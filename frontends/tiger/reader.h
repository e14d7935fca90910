// Reads Tiger, the language of Appel's "Modern Compiler Implementation". docs/tiger.md describes
// it.
#pragma once

#include "tenon/ir/module.h"
#include "tenon/ir/support/source_text.h"

namespace tenon {

/// Adds the program to `module` as `main`, together with its runtime, which needs only libc.
void readTiger(const SourceText& source, Module& module);

}  // namespace tenon
