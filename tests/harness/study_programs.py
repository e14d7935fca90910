"""The study's programs: most of the corpus, and nine more. bench/study.toml says how each is run.

No `configure` script runs. The few facts that each would find hold for all four targets, and are
stated here.
"""

import json
import re
import shutil
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from xml.etree import ElementTree

from . import cache, corpus, debian
from .corpus import Program
from .process import HarnessError, check
from .toolchain import CLANG

Generate = Callable[[Path], object]
# For each XML document: where its entries lie, how many to keep, and how many small elements its
# JSON form holds.
EXCERPTS = {"survey": ("dataDscr", 500, 200), "glossary": (".", 6000, 1000)}
REFERENCE_BYTES = 60_000


def defines(names: str) -> tuple[str, ...]:
    return tuple(f"-D{name}" for name in names.split())


def configured(package: str, copied: Sequence[str], compiled: Sequence[str],
               written: Mapping[str, str] | None = None, driver: str | None = None,
               generate: Generate | None = None) -> Callable[[], list[Path]]:
    """Gathers the files that match `copied` in one folder, and adds the generated ones."""
    def fill(folder: Path) -> None:
        for pattern in copied:
            for file in debian.source_tree(package).glob(pattern):
                shutil.copy(file, folder / file.name.removesuffix(".generic").removesuffix(".dist"))
        for name, text in (written or {}).items():
            (folder / name).write_text(text)
        if generate:
            generate(folder)

    def sources() -> list[Path]:
        folder = cache.entry(f"sources/{package}-configured", (copied, written), fill)
        files = [folder / f"{name}.c" for name in compiled]
        return files + [corpus.BENCH / "programs" / driver] if driver else files

    return sources


def make_scanner_table(folder: Path) -> None:
    check([CLANG, "-w", "-I.", *MAWK_FLAGS, "makescan.c", "-o", "makescan"], folder)
    (folder / "scancode.c").write_text(check([folder / "makescan"]))


def write_jq_includes(folder: Path) -> None:
    """Only the first of its library: linking all of it costs 130 million instructions a run."""
    lines = (folder / "builtin.jq").read_text().partition("def reverse")[0].splitlines(True)
    (folder / "src").mkdir()
    (folder / "src/version.h").write_text('#define JQ_VERSION ""\n')
    (folder / "src/builtin.inc").write_text("\n".join(map(json.dumps, lines)))


def seeded_duktape() -> list[Path]:
    """Duktape seeds its hashes and its sort by an address and the time, so counts vary by 2%."""
    library, driver = corpus.duktape_sources()
    seeds = r"(res->(?:hash_seed|rnd_state\S*) \^?=) (\(duk_uint\d+_t\) .*|tmp_u64);"

    def fill(folder: Path) -> None:
        text, count = re.subn(seeds, r"\1 1;", library.read_text())
        if count == 0:
            raise HarnessError(f"cannot find where {library} sets its seeds")
        (folder / library.name).write_text(text)
        for header in library.parent.glob("*.h"):
            shutil.copy(header, folder)

    folder = cache.entry("sources/duktape-seeded", (seeds, cache.file_digest(library)), fill)
    return [folder / library.name, driver]


PCRE2 = [f"pcre2_{part}" for part in """auto_possess chartables compile config context error extuni
    find_bracket jit_compile maketables match match_data newline ord2utf pattern_info script_run
    string_utils study tables ucd valid_utf xclass""".split()]
ONIG = """regparse regcomp regexec regenc regerror regsyntax st unicode unicode_unfold_key
    unicode_fold1_key unicode_fold2_key unicode_fold3_key ascii utf8""".split()
ONIG_CONFIG = """#define HAVE_ALLOCA_H 1
#define HAVE_STDINT_H 1
#define HAVE_INTTYPES_H 1
#define HAVE_SYS_TYPES_H 1
#define SIZEOF_INT __SIZEOF_INT__
#define SIZEOF_LONG __SIZEOF_LONG__
#define SIZEOF_LONG_LONG __SIZEOF_LONG_LONG__
#define SIZEOF_VOIDP __SIZEOF_POINTER__
"""
JANSSON = """dump error hashtable hashtable_seed load memory pack_unpack strbuffer strconv utf
    value""".split()
MAWK = """parse scan memory main hash execute code da error init bi_vars cast print bi_funct kw jmp
    array field split re_cmpl regexp zmalloc fin files scancode matherr fcall version""".split()
MAWK_FLAGS = defines("""SIZE_T_STDDEF_H HAVE_UNISTD_H HAVE_FCNTL_H HAVE_ERRNO_H HAVE_SYS_WAIT_H
    HAVE_FORK HAVE_PIPE HAVE_WAIT HAVE_REAL_PIPES HAVE_ISNAN GCC_NORETURN=__attribute__((noreturn))
    DECL_ENVIRON SYSTEM_NAME="linux" """)
JQ = """builtin bytecode compile execute jq_test jv jv_alloc jv_aux jv_dtoa jv_file jv_parse
    jv_print jv_unicode linker locfile util lexer parser main""".split()

PROGRAMS = {name: each for name, each in corpus.PROGRAMS.items() if each not in corpus.VECTORISED}
PROGRAMS |= {"duktape": Program("duktape-seeded", seeded_duktape, ())}
PROGRAMS |= {program.name: program for program in (
    Program("pcre2", configured("pcre2", ["src/*.[ch]", "src/*.generic", "src/*.dist"],
                                [*PCRE2, "pcre2grep"]),
            defines("HAVE_CONFIG_H PCRE2_CODE_UNIT_WIDTH=8 SUPPORT_PCRE2_8 SUPPORT_UNICODE "
                    "HAVE_MEMMOVE HAVE_STRERROR HAVE_UNISTD_H")),
    Program("expat", configured("expat", ["expat/lib/*.[ch]"], ["xmlparse", "xmlrole", "xmltok"],
                                {"expat_config.h": ""}, "xml.c"),
            defines("BYTEORDER=1234 XML_NS XML_DTD XML_CONTEXT_BYTES=1024 XML_POOR_ENTROPY")),
    Program("jansson", configured("jansson", ["src/*.[ch]", "android/*.h"], JANSSON,
                                  {"jansson_private_config.h": ""}, "json.c"),
            defines("HAVE_STDINT_H HAVE_UNISTD_H")),
    Program("libyaml", configured("libyaml", ["src/*.[ch]", "include/*.h"],
                                  "api dumper emitter loader parser reader scanner writer".split(),
                                  driver="yaml.c"),
            defines('YAML_VERSION_MAJOR=0 YAML_VERSION_MINOR=0 YAML_VERSION_PATCH=0 '
                    'YAML_VERSION_STRING=""')),
    Program("libonig", configured("libonig", ["src/*.[ch]"], ONIG, {"config.h": ONIG_CONFIG},
                                  "patterns.c"), ()),
    Program("libtommath", configured("libtommath", ["*.h", "pre_gen/mpi.c"], ["mpi"],
                                     driver="integers.c"), ()),
    Program("mawk", configured("mawk", ["*.[ch]"], MAWK, {"config.h": "#define OPT_TRACE 0\n"},
                               generate=make_scanner_table), MAWK_FLAGS),
    Program("jq", configured("jq", ["src/*.[ch]", "src/builtin.jq"], JQ,
                             generate=write_jq_includes),
            defines("_GNU_SOURCE IEEE_8087 HAVE_MEMMEM HAVE_ISATTY HAVE_MKSTEMP")),
    Program("yaml-cpp", corpus.library("yaml-cpp", "src/*.cpp", "settings.cpp"),
            ("-std=c++17", "-DNDEBUG"), headers="../include", is_cxx=True),
)}


def as_json(element: ElementTree.Element) -> object:
    return {"tag": element.tag.rpartition("}")[2], "attributes": element.attrib,
            "text": (element.text or "").strip(), "size": len(element),
            "children": [as_json(child) for child in element]}


def inputs() -> Path:
    """Real documents from the packages: for each kind, one to measure and one to train on."""
    copies = {
        "reference.txt": ("pcre2", "doc/pcre2.txt"),
        "survey.xml": ("expat", "testdata/largefiles/nes96.xml"),
        "glossary.xml": ("expat", "testdata/largefiles/wordnet_glossary-20010201.rdf"),
        "manual.yaml": ("jq", "docs/content/3.manual/manual.yml"),
        "tutorial.yaml": ("jq", "docs/content/1.tutorial/default.yml"),
    }

    def write(folder: Path) -> None:
        for name, (package, path) in copies.items():
            shutil.copyfile(debian.source_tree(package) / path, folder / name)
        reference = (folder / "reference.txt").read_bytes()
        (folder / "preface.txt").write_bytes(reference[:REFERENCE_BYTES])
        manual = (debian.source_tree("lua5.4") / "doc/manual.html").read_bytes()
        (folder / "manual.html").write_bytes(manual[:REFERENCE_BYTES * 2])
        for name, (path, entries, count) in EXCERPTS.items():
            document = ElementTree.parse(folder / f"{name}.xml")
            del document.findall(path)[0][entries:]
            document.write(folder / f"{name}.xml")
            records = [as_json(each) for each in document.iter() if 1 < len(list(each.iter())) < 40]
            (folder / f"{name}.json").write_text(json.dumps(records[:count], indent=1))

    return cache.entry("corpus/study-inputs", (copies, EXCERPTS, REFERENCE_BYTES), write)
