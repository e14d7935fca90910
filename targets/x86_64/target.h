// x86-64 with SSE2, for Linux.
#pragma once

#include "tenon/targets/relocator.h"
#include "tenon/targets/target.h"

namespace tenon::x86_64 {

const Target& target();
extern const Relocator kRelocator;

/// Padding is made of as few instructions as it can be, none longer than this.
inline constexpr unsigned kLongestNopBytes = 11;

// The parts of the Target, each in the file of its name.
void expand(const Operation& operation, CodeList& out);
void improve(CodeList& code);
void encode(const Operation& operation, Encoding& out);
void encodePadding(unsigned bytes, Encoding& out);
const Counters& counters();
void print(const Operation& operation, AssemblyText& out);

}  // namespace tenon::x86_64
