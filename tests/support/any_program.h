// Random programs as a RapidCheck generator, kept apart because RapidCheck is slow to compile.
#pragma once

#include <rapidcheck.h>

#include <functional>

#include "tenon/tests/support/random_program.h"

namespace tenon::test {

/// A failing program shrinks toward fewer statements and fewer live values.
rc::Gen<RandomProgram> anyProgram(const ProgramOptions& options = {});

/// Fails the current test, showing the smallest program found, if `property` throws or an RC_ASSERT
/// in it fails. The programs are the same on every run.
void checkPrograms(unsigned count, const ProgramOptions& options,
                   const std::function<void(const RandomProgram&)>& property);

void showValue(const RandomProgram& program, std::ostream& out);

}  // namespace tenon::test
