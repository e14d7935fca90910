"""Each option of code generation that clang lists is obeyed, refused by name, or harmless.

A case is an option that changes clang's own object for a probe program. Tenon obeys it if the probe
still prints what clang's build prints, and Tenon's object changes in the way that clang's does.
"""

import re
import shlex
import tomllib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cache as remembered
from functools import partial
from pathlib import Path
from typing import Any

from .. import cache
from ..process import HarnessError, check, run
from ..reference import Excluded
from ..toolchain import ARM, CLANG, RISCV64, Target
from ..trial import COMPILE_CPU_SECONDS, Case, Failure, Fault, Procedure, Trial

FOLDER = cache.CHECKOUT / "tests/conformance/options"
PROBE = FOLDER / "probe.c"
KNOWN: dict[str, Any] = tomllib.loads((FOLDER / "options.toml").read_text())
COMMON_FLAGS = ("-O2", "-w", f"-ffile-prefix-map={FOLDER}=.")
RUN_CPU_SECONDS = 10
QUICK_OPTIONS = ("-ffunction-sections", "-fno-jump-tables", "-fshort-enums", "-femulated-tls",
                 "-fno-plt")
RISCV_REGISTERS = ("zero ra sp gp tp t0 t1 t2 s0 s1 a0 a1 a2 a3 a4 a5 a6 a7 "
                   "s2 s3 s4 s5 s6 s7 s8 s9 s10 s11 t3 t4 t5 t6").split()


def is_among(option: str, patterns: Iterable[str]) -> bool:
    return any(fnmatchcase(option, pattern) for pattern in patterns)


def first_match(table: str, option: str) -> Any:
    return next((value for key, value in KNOWN[table].items() if fnmatchcase(option, key)), None)


def entry_for(table: str, option: str) -> dict[str, Any] | None:
    return next((entry for entry in KNOWN[table] if is_among(option, entry["options"])), None)


def pattern_of(specific: dict[str, Any], option: str, target: Target) -> str:
    pattern: str = specific.get("shows") or specific["hides"]
    if "{register}" not in pattern:
        return pattern
    number = int(re.findall(r"\d+", option)[-1])
    return pattern.replace("{register}",
                           RISCV_REGISTERS[number] if target is RISCV64 else f"[rwx]{number}")


@remembered
def all_options() -> list[str]:
    options = []
    listing = re.findall(r"^  (-[fgmO][^ <\n]*)( ?<)?", check([CLANG, "--help"]), re.MULTILINE)
    for name, value in listing:
        if is_among(name, KNOWN["unrelated"]):
            continue
        samples = first_match("samples", name) if value else [""]
        if samples is None:
            raise HarnessError(f"{FOLDER}/options.toml has no sample value for {name}")
        options += [name + value.rstrip("<") + sample for sample in samples]
    return list(dict.fromkeys([*options, *KNOWN["unlisted"]]))


def profile() -> Path:
    def train(folder: Path) -> None:
        check([CLANG, *COMMON_FLAGS, "-fprofile-instr-generate", PROBE, "-lm"], folder)
        check(["./a.out"], folder)
        check(["llvm-profdata-19", "merge", "default.profraw", "-o", "counts"], folder)

    return cache.entry("conformance/options/profile", cache.file_digest(PROBE), train) / "counts"


def words_of(flags: str) -> list[str]:
    counts = profile() if "{profile}" in flags else None
    return [word.format(list=FOLDER / "functions.txt", profile=counts) for word in flags.split()]


def clang(target: Target, flags: str) -> list[str]:
    """As `tenon cc` runs it."""
    platform = ["-marm", "-mfpu=vfpv3-d16"] if target is ARM else []
    return [CLANG, f"--target={target.triple}", *platform, "-fPIE", *COMMON_FLAGS,
            *words_of(flags), *target.vectorisers]


def listing_of(code: Path) -> str:
    """Empty for bitcode."""
    tools = (["llvm-readelf-19", "-W", "--sections", "--symbols"],
             ["llvm-objdump-19", "-dr", "--no-show-raw-insn", "--no-leading-addr"])
    return "".join(run([*tool, code]).stdout.decode(errors="replace") for tool in tools)


def evened(listing: str) -> str:
    """Without RISC-V's labels inside functions, and with its small data among the rest."""
    return re.sub(r"\] \.s(data|bss|rodata)\b", r"] .\1", re.sub(r"\n<\.L.*>:\n", "", listing))


def facts_in(listing: str) -> set[str]:
    """What the linker sees, and any two compilers of the same IR agree on."""
    sections = dict(re.findall(r"^ +\[ *(\d+)\] (\S+)", listing, re.MULTILINE))
    facts = {f"section {name}" for name in
             re.findall(r"^ +\[ *\d+\] ((?!\.rodata\.|\.ARM\.ex)\S+) .* [0-9a-f]{2} +W?A", listing,
                        re.MULTILINE)}
    symbol = r"^ +\d+: \w+ +(\d+) (\w+) +(GLOBAL|WEAK) +(\w+) +(\w+) (\S+)$"
    for size, kind, binding, visibility, index, name in re.findall(symbol, listing, re.MULTILINE):
        facts |= {f"{name} is {binding}", f"{name} is {visibility}",
                  f"{name} is in {sections.get(index, index)}"}
        if kind == "OBJECT":
            facts.add(f"{name} has {size} bytes")
    return facts


def instructions_in(module: str) -> str:
    """LLVM IR without what a code generator could ignore: attributes, metadata and the target."""
    module = re.sub(r"^(!|attributes |target |;).*", "", module, flags=re.MULTILINE)
    return " ".join(re.sub(r" #\d+|,? ![\w.]+ !\d+| dso_local", "", module).split())


@dataclass(frozen=True)
class ClangsBuild:
    folder: Path

    def read(self, name: str) -> str | None:
        path = self.folder / name
        return path.read_text(errors="replace") if path.exists() else None

    @property
    def listing(self) -> str:
        return evened(self.read("listing") or "")

    @property
    def code(self) -> bytes:
        return (self.folder / "probe.o").read_bytes()


def name_of(flags: str) -> str:
    return flags.replace("/", "%").replace(" ", "_") or "plain"


def build_with_clang(target: Target, flags: str, plain: ClangsBuild | None = None) -> ClangsBuild:
    """Goes no further than the object, if that is the same as `plain`'s."""
    def build(folder: Path) -> None:
        command = clang(target, flags)
        done = run([*command, "-c", PROBE, "-o", "probe.o"], folder, COMPILE_CPU_SECONDS)
        if done.status != 0:
            (folder / "excluded").write_text(f"clang rejects it: {done.complaint()}")
        elif plain and plain.code == ClangsBuild(folder).code:
            (folder / "excluded").write_text("clang's object does not change")
        else:
            (folder / "listing").write_text(listing_of(folder / "probe.o"))
            run([*command, "-S", "-emit-llvm", PROBE, "-o", "probe.ll"], folder)
            # A runtime may be missing, and the processor may lack an instruction.
            if run([*command, "probe.o", "-lm"], folder).status == 0:
                done = run(target.launch(folder / "a.out"), folder, RUN_CPU_SECONDS)
                if done.status == 0:
                    (folder / "output").write_bytes(done.stdout)
                (folder / "a.out").unlink()

    recipe = (clang(target, flags), cache.file_digest(PROBE), plain is None)
    name = f"conformance/options/{target.name}/{'' if plain else 'context.'}{name_of(flags)}"
    result = ClangsBuild(cache.entry(name, recipe, build))
    if reason := result.read("excluded"):
        raise Excluded(reason)
    return result


@dataclass(frozen=True)
class OptionTest:
    option: str
    context: str
    before: ClangsBuild
    after: ClangsBuild

    def cc(self, trial: Trial, flags: str) -> list[str]:
        return [*shlex.split(trial.tenon.cc(trial.target)), *COMMON_FLAGS, *words_of(flags)]

    def attempt(self, trial: Trial) -> None:
        flags = f"{self.context} {self.option}"
        specific = entry_for("check", self.option)
        done = trial.step([*self.cc(trial, flags), "-c", PROBE, "-o", "probe.o"],
                          COMPILE_CPU_SECONDS)
        if done.status not in (0, 1):
            raise Failure(Fault.CRASHED, done.report())
        if done.status == 1:
            named = re.findall(r"option '([^']*)'", done.stderr)
            if specific and "refusal" in specific and specific["refusal"] in done.stderr:
                return
            if specific or not {*" ".join(named).split()} & {*words_of(flags), *flags.split(",")}:
                raise Failure(Fault.REFUSED, done.complaint())
            return
        self.check_run(trial, flags)
        if entry_for("harmless", self.option) and not specific:
            return
        # Under the same name, since coverage puts that in the code.
        changed = (trial.scratch / "probe.o").rename(trial.scratch / "changed.o")
        trial.require([*self.cc(trial, self.context), "-c", PROBE, "-o", "probe.o"])
        plain = trial.scratch / "probe.o"
        if changed.read_bytes() == plain.read_bytes():
            raise Failure(Fault.WRONG, "it is dropped: the object does not change")
        if specific:
            self.check_pattern(pattern_of(specific, self.option, trial.target), "shows" in specific,
                               evened(listing_of(plain)), evened(listing_of(changed)))
        else:
            self.check_facts(evened(listing_of(changed)))

    def check_run(self, trial: Trial, flags: str) -> None:
        wanted = self.after.read("output")
        if wanted is None:
            return
        done = trial.step([*self.cc(trial, flags), "probe.o", "-lm"], COMPILE_CPU_SECONDS)
        if done.status != 0:
            raise Failure(Fault.UNLINKABLE, done.complaint())
        done = trial.step(trial.target.launch(trial.scratch / "a.out"), RUN_CPU_SECONDS)
        if done.status != 0 or done.stdout.decode(errors="replace") != wanted:
            raise Failure(Fault.WRONG, f"{done.report()}; see {self.after.folder}/output")

    def check_pattern(self, pattern: str, shows: bool, plain: str, changed: str) -> None:
        def holds(listing: str) -> bool:
            return bool(re.search(pattern, listing)) == shows

        if holds(plain) or not holds(self.after.listing):
            raise Failure(Fault.WRONG, f"this check tells nothing about the option: {pattern}")
        if not holds(changed):
            raise Failure(Fault.WRONG, f"the object fails the check {pattern}")

    def check_facts(self, changed: str) -> None:
        before, after = facts_in(self.before.listing), facts_in(self.after.listing)
        gained = {fact for fact in after - before if not is_among(fact, KNOWN["incidental"])}
        if missing := gained - facts_in(changed):
            raise Failure(Fault.WRONG, f"only in clang's object: {', '.join(sorted(missing)[:5])}")
        modules = {instructions_in(each.read("probe.ll") or "")
                   for each in (self.before, self.after)}
        if not gained and len(modules) == 1:
            raise Failure(Fault.WRONG, "only code generation changes, so it needs a check")


def prepare(option: str, target: Target) -> Procedure:
    context = first_match("context", option) or ""
    before = build_with_clang(target, context)
    after = build_with_clang(target, f"{context} {option}".strip(), before)
    return Procedure(OptionTest(option, context, before, after).attempt, [PROBE])


def cases_for(options: Sequence[str], target: Target) -> list[Case]:
    return [Case(f"options/{target.name}/{name_of(option)}", target,
                 partial(prepare, option, target)) for option in options]


def cases(target: Target) -> list[Case]:
    return cases_for(all_options(), target)


def quick_cases(target: Target) -> list[Case]:
    return cases_for(QUICK_OPTIONS, target)
