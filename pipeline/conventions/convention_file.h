// Conventions as TOML text. docs/conventions.md describes the keys.
#pragma once

#include <string>

#include "tenon/ir/support/source_text.h"
#include "tenon/pipeline/conventions/choice.h"

namespace tenon {

/// Refuses a convention that `target` cannot follow, with its line and the reason.
ConventionChoice readConventionFile(const SourceText& source, const Target& target);

/// A file that lists every register, and that reads back as `choice`.
std::string printConventionFile(const ConventionChoice& choice, const Target& target);

}  // namespace tenon
