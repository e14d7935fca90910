"""The conformance suites. Each lists its cases for a target."""

from . import (allocators, assembly, clangs, collector, compat, compiler_options, conventions,
               counts, csmith, debugger, exceptions, frames, install, instrumentation, intrinsics,
               itself, loaded_code, makefiles, manual, producers, profiles, programs, projects,
               raw_signatures, signatures, stress, torture)

SUITES = {
    "corpus": programs.cases,
    "makefiles": makefiles.cases,
    "projects": projects.cases,
    "torture": torture.cases,
    "exceptions": exceptions.cases,
    "csmith": csmith.cases,
    "signatures": signatures.cases,
    "raw-signatures": raw_signatures.cases,
    "compat": compat.cases,
    "clangs": clangs.cases,
    "producers": producers.cases,
    "options": compiler_options.cases,
    "instrumentation": instrumentation.cases,
    "intrinsics": intrinsics.cases,
    "counts": counts.cases,
    "frames": frames.cases,
    "conventions": conventions.cases,
    "profiles": profiles.cases,
    "allocators": allocators.cases,
    "assembly": assembly.cases,
    "stress": stress.cases,
    "collector": collector.cases,
    "debugger": debugger.cases,
    "loaded-code": loaded_code.cases,
    "manual": manual.cases,
    "install": install.cases,
    "itself": itself.cases,
}

# Samples that need no source code to be downloaded.
QUICK_SUITES = {
    "csmith": csmith.quick_cases,
    "signatures": signatures.quick_cases,
    "raw-signatures": raw_signatures.quick_cases,
    "clangs": clangs.quick_cases,
    "producers": producers.quick_cases,
    "options": compiler_options.quick_cases,
    "conventions": conventions.quick_cases,
    "allocators": allocators.quick_cases,
    "assembly": assembly.quick_cases,
    "stress": stress.quick_cases,
    "collector": collector.quick_cases,
    "debugger": debugger.quick_cases,
    "manual": manual.cases,
}
