"""Every intrinsic in clang's headers for the features that Tenon has, on random inputs."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache as once, partial
from pathlib import Path

from .. import cache
from ..process import check, run
from ..reference import Recorder, recorded
from ..toolchain import AARCH64, CLANG, X86_64, Target
from ..trial import Case, Subject
from ..workload import Workload

SUPPORT = cache.CHECKOUT / "tests/conformance/intrinsics.h"
IN_BATCH = 100
RUN_CPU_SECONDS = 10
# Clang rejects those that are out of an intrinsic's range.
IMMEDIATES = (0, 1, 2, 3, 4, 7, 8, 13, 16, 27, 32, 63, 64, 177, 228)
IMMEDIATES_KEPT = 5


@dataclass(frozen=True)
class Family:
    includes: str
    headers: str
    # Each set of flags gets the intrinsics that clang accepts under it.
    levels: dict[str, str]
    # Matches the prototypes that are left out.
    left_out: str


CRYPTO = "-maes -mpclmul -msha"
FAMILIES = {
    X86_64.name: Family(
        "immintrin.h",
        "xmmintrin.h emmintrin.h pmmintrin.h tmmintrin.h smmintrin.h crc32intrin.h avxintrin.h "
        "avx2intrin.h fmaintrin.h f16cintrin.h bmiintrin.h bmi2intrin.h lzcntintrin.h "
        "popcntintrin.h adcintrin.h shaintrin.h __wmmintrin_aes.h __wmmintrin_pclmul.h",
        {"sse2": "-march=x86-64", "v2": f"-march=x86-64-v2 {CRYPTO}",
         "avx": "-march=x86-64-v2 -mavx", "v3": f"-march=x86-64-v3 {CRYPTO}"},
        # MMX is refused. The others give undefined bits, or work on the processor's own state.
        r"__m64|undefined|_cast\w+128_\w+256|csr|monitor|mwait|prefetch"),
    AARCH64.name: Family(
        "arm_neon.h arm_acle.h", "arm_neon.h arm_acle.h",
        {"v8.2": "-march=armv8.2-a+aes+sha2+dotprod"},
        # Of arm_acle.h, only the checksums are wanted.
        r"bfloat16|^[^(]* (?!__crc32)_\w+\("),
}


@dataclass(frozen=True)
class Intrinsic:
    name: str
    # None for a constant.
    parameters: Sequence[str | None]
    gives_value: bool


def from_prototype(prototype: str, is_macro: bool) -> Intrinsic:
    result, name, listed = re.findall(r"(.*?)(\w+) ?\((.*)\)", prototype)[0]
    types: list[str | None] = [re.sub(r"\w+$", "", each.strip()).strip()
                               for each in listed.split(",") if each.strip() not in ("", "void")]
    if is_macro and types and types[-1] in ("int", "const int"):
        types[-1] = None
    return Intrinsic(name, types, result.strip() != "void")


def from_neon_macro(name: str, parameters: str, body: str) -> Intrinsic:
    """It copies each operand to a variable of its type. The others are an address or constants."""
    def type_of(position: int, parameter: str) -> str | None:
        if copied := re.search(rf"(\w+) __s\w+ = {parameter};", body):
            return copied[1]
        return "void*" if position == 0 and re.match("v(ld|st)", name) else None

    return Intrinsic(name, [type_of(*each) for each in enumerate(parameters.split(", "))],
                     "__ret" in body)


def intrinsics_in(text: str, left_out: str) -> Iterator[Intrinsic]:
    for name, parameters, body in re.findall(r"#define (v\w+)\((.*?)\)((?:.*\\\n)+.*)", text):
        if not re.search(left_out, f"{name}({body}"):
            yield from_neon_macro(name, parameters, body)
    # x86's macros have their prototypes in comments.
    documented = re.findall(r"\\code\n((?:///.*\n){1,3}?)/// \\endcode(?=(?:\n///.*)*\n#define)",
                            text)
    text = re.sub(r"__attribute__\s*\(\(.*?\)\)+|__DEFAULT_FN\w*|__INLINE_\w*", " ", text)
    defined = re.findall(r"(?m)^(?:__ai|static __inline\w*)\s([\w\s*]+\([^()]*\))\s*\{", text)
    for is_macro, prototypes in ((True, documented), (False, defined)):
        for each in prototypes:
            prototype = " ".join(each.replace("///", "").split())
            if re.match(r"[\w *]+\(.*\)", prototype) and not re.search(left_out, prototype):
                yield from_prototype(prototype, is_macro)


def filler(name: str, type: str) -> str:
    if re.search("float64|double|__m...d", type) or name.endswith(("_pd", "_f64")) and "*" in type:
        return "fillDoubles"
    is_float = re.search(r"float32|float\b|__m...(?![a-z])", type)
    return "fillFloats" if is_float or name.endswith("_f32") and "*" in type else "fillIntegers"


def call_of(intrinsic: Intrinsic, immediate: int) -> str:
    """One line of C, which defines a function."""
    name, statements, arguments = intrinsic.name, [], []
    for number, type in enumerate(intrinsic.parameters):
        if type is None:
            arguments.append(str(immediate))
        elif "*" in type:
            statements.append(f"{filler(name, type)}(memory, kBytes);")
            arguments.append("(void*)memory")
        else:
            is_index = "gather" in name and arguments[-1:] == ["(void*)memory"]
            fill = "fillIndices" if is_index else filler(name, type)
            variable = f"a{number}"
            statements.append(f"{type.replace('const', '')} {variable}; "
                              f"{fill}(&{variable}, sizeof {variable});")
            arguments.append(variable)
    call = f"{name}({', '.join(arguments)})"
    statements.append(f"__auto_type result = {call}; note(&result, sizeof result);"
                      if intrinsic.gives_value else f"{call};")
    if "(void*)memory" in arguments:
        statements.append("note(memory, kBytes);")
    return f"static void call_{name}_{immediate}(void) {{ {' '.join(statements)} }}"


def program_of(family: Family, calls: Sequence[str]) -> str:
    """The calls are its lines from the first on."""
    names = [re.findall(r"call_(\w+)", call)[0] for call in calls]
    return "\n".join([*(f"#include <{each}>" for each in family.includes.split()),
                      f'#include "{SUPPORT}"', "#line 1", *calls, "int main(void) {",
                      *(f'check("{name}", call_{name});' for name in names), "}", ""])


def accepted(target: Target, flags: Sequence[str], calls: list[str], folder: Path) -> list[str]:
    """Clang finds missing features only once nothing else is wrong, and all only if static."""
    source = folder / "all.c"
    while True:
        source.write_text(program_of(FAMILIES[target.name], calls))
        done = run(target.front_end(source, Path("/dev/null"), [*flags, "-ferror-limit=0"]))
        if done.status == 0:
            return calls
        wrong = {int(line) for line in re.findall(r"all\.c:(\d+):\d+: error", done.stderr)}
        if not wrong:
            raise RuntimeError(done.report())
        calls = [call for number, call in enumerate(calls, 1) if number not in wrong]


@once
def calls_for(target: Target, level: str) -> list[str]:
    family = FAMILIES[target.name]

    def write(folder: Path) -> None:
        headers = Path(check([CLANG, "-print-resource-dir"]).strip()) / "include"
        text = "\n".join((headers / name).read_text() for name in family.headers.split())
        # NEON's header has each once more, for the other byte order.
        intrinsics = {each.name: each for each in intrinsics_in(text, family.left_out)}
        calls = [call_of(each, immediate) for each in intrinsics.values()
                 for immediate in (IMMEDIATES if None in each.parameters else (0,))]
        by_name: dict[str, list[str]] = {}
        for call in accepted(target, family.levels[level].split(), calls, folder):
            by_name.setdefault(call.split("(")[0].rsplit("_", 1)[0], []).append(call)
        kept = [each[step * (len(each) - 1) // (IMMEDIATES_KEPT - 1)]
                for each in by_name.values() for step in range(IMMEDIATES_KEPT)]
        (folder / "calls").write_text("\n".join(dict.fromkeys(kept)))

    folder = cache.entry(f"sources/intrinsics/{level}", cache.file_digest(Path(__file__)), write)
    return (folder / "calls").read_text().split("\n")


def prepare(target: Target, level: str, number: int, calls: Sequence[str]) -> Subject:
    family = FAMILIES[target.name]
    text = program_of(family, calls)
    flags = ["-O0" if number % 2 else "-O2", *family.levels[level].split()]

    def record(recorder: Recorder) -> None:
        source = recorder.folder / "program.c"
        source.write_text(text)
        recorder.build(recorder.translate(source, "program.ll", flags), "-O2")
        recorder.observe(Workload(), RUN_CPU_SECONDS)

    recipe = (flags, cache.digest(text.encode()), cache.file_digest(SUPPORT))
    reference = recorded(f"intrinsics/{target.name}/{level}/{number}", target, recipe, record)
    return Subject(reference, [reference.folder / "program.ll"], tests=len(calls))


def cases(target: Target) -> list[Case]:
    """Each batch comes twice: with clang's optimiser, and without."""
    found = []
    for level in FAMILIES[target.name].levels if target.name in FAMILIES else ():
        calls = calls_for(target, level)
        for number in range(2 * -(-len(calls) // IN_BATCH)):
            batch = calls[number // 2 * IN_BATCH:][:IN_BATCH]
            found.append(Case(f"intrinsics/{target.name}/{level}/{number:03}", target,
                              partial(prepare, target, level, number, batch), len(batch)))
    return found
