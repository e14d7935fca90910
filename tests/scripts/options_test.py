"""Shows that the `options` suite fails a compiler that mistreats one. Its argument is Tenon."""

import os
import shlex
import sys
import tempfile
from pathlib import Path

# An option, what a faulty compiler passes on in its place, and what the suite should say.
FAULTS = (
    ("-fno-jump-tables", "-w", "it is dropped"),
    ("-fno-jump-tables", "-fno-omit-frame-pointer", "fails the check"),
    ("-fcommon", "-fno-omit-frame-pointer", "tentative is in COM"),
    ("-fshort-enums", "-w", "exit status 0; see"),
    ("-femulated-tls", "-masm=intel", "'-masm=intel' is not supported"),
    ("-mharden-sls=all", "-fno-omit-frame-pointer", "so it needs a check"),
)


def replacing(option: str, other: str, program: Path, folder: Path) -> Path:
    script = folder / "tenon"
    script.write_text(f'#!/bin/bash\nexec {shlex.quote(str(program))} "${{@/#{option}/{other}}}"\n')
    script.chmod(0o755)
    return script


def main(program: Path, scratch: Path) -> int:
    os.environ["TENON_CACHE"] = str(scratch / "cache")
    sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
    from harness.conformance import judge
    from harness.conformance_report import Verdict
    from harness.suites import compiler_options
    from harness.toolchain import X86_64
    from harness.trial import Tenon

    failures = 0
    for option, other, complaint in FAULTS:
        folder = Path(tempfile.mkdtemp(dir=scratch))
        [case] = compiler_options.cases_for([option], X86_64)
        sound = judge(case, Tenon(program, []), [], folder)
        faulty = judge(case, Tenon(replacing(option, other, program, folder), []), [], folder)
        if sound.verdict is not Verdict.PASSED or not faulty.bad or complaint not in faulty.message:
            print(f"{option} as {other}: {sound.label} {sound.message}; then {faulty.message}")
            failures += 1
    return int(failures != 0)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        sys.exit(main(Path(sys.argv[1]).resolve(), Path(temporary)))
