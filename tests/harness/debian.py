"""Fetches upstream source code from Debian by package name, into the cache."""

import platform
import re
from collections.abc import Sequence
from pathlib import Path

from . import cache
from .process import HarnessError, check

# Debian leaves generated files and bundled libraries out of some archives. These do without them
# as its own build does: by one of its patches, and then these commands.
COMPLETIONS = {
    "fmtlib": ("0001-Build-with-system-googletest.patch", ""),
    "re2": ("debian-unicode-data.patch", """
        perl re2/make_perl_groups.pl > re2/perl_groups.cc
        for table in casefold groups; do
          /usr/bin/python3 re2/make_unicode_$table.py > re2/unicode_$table.cc
        done"""),
}


def source_lists() -> str:
    """The system's Debian archives, restated as lists of source packages."""
    modern = Path("/etc/apt/sources.list.d/debian.sources")
    if modern.exists():
        return re.sub(r"(?m)^Types:.*$", "Types: deb-src", modern.read_text())
    classic = Path("/etc/apt/sources.list")
    lines = classic.read_text() if classic.exists() else ""
    archives = re.findall(r"(?m)^deb\s+(?:\[.*?\]\s+)?(\S+)\s+(\S+)\s.*\bmain\b", lines)
    if not archives:
        raise HarnessError("no Debian archive is configured, so sources cannot be fetched")
    return "\n".join(f"Types: deb-src\nURIs: {address}\nSuites: {suite}\nComponents: main\n"
                     for address, suite in archives)


def private_apt(folder: Path) -> list[str]:
    """An apt-get whose state lies in `folder`, so that the system's stays untouched."""
    settings = ["Dir::Etc::SourceList=/dev/null", f"Dir::Etc::SourceParts={folder}/parts",
                f"Dir::State::Lists={folder}/lists", f"Dir::Cache={folder}/cache"]
    return ["apt-get", "-q", *(f"-o{setting}" for setting in settings)]


def package_index(name: str, lists: str) -> Path:

    def update(folder: Path) -> None:
        for part in ("parts", "lists/partial", "cache"):
            (folder / part).mkdir(parents=True)
        (folder / "parts/debian.sources").write_text(lists)
        check([*private_apt(folder), "update", "--error-on=any"])

    return cache.entry(name, lists, update)


def source_tree(package: str) -> Path:
    """The upstream tree of a source package, without Debian's patches."""

    def download(folder: Path) -> None:
        # The release's own version, since updates change only the patches and come and go.
        release = platform.freedesktop_os_release().get("VERSION_CODENAME", "stable")
        index = package_index("apt", source_lists())
        check([*private_apt(index), "source", "--download-only", f"{package}/{release}"], folder)
        archive = next(path for path in folder.glob("*.orig.tar.*") if path.suffix != ".asc")
        (folder / "tree").mkdir()
        check(["tar", "-xf", archive, "--strip-components=1", "-C", "tree"], folder)
        if package in COMPLETIONS:
            script = "tar -xOf ../*.debian.tar.* debian/patches/{} | patch -p1\n{}"
            check(["bash", "-ec", script.format(*COMPLETIONS[package])], folder / "tree")

    return cache.entry(f"sources/{package}", package, download) / "tree"


def foreign_files(packages: Sequence[str], architecture: str) -> Path:
    """What installed `packages` would hold on another architecture, in the same versions."""
    wanted = [check(["dpkg-query", "--show",
                     f"--showformat=${{Package}}:{architecture}=${{Version}}", package])
              for package in packages]
    lists = source_lists().replace("Types: deb-src", f"Architectures: {architecture}\nTypes: deb")

    def unpack(folder: Path) -> None:
        apt = [*private_apt(package_index(f"apt-{architecture}", lists)),
               f"-oAPT::Architectures::={architecture}"]
        check([*apt, "download", *wanted], folder)
        for archive in folder.glob("*.deb"):
            check(["dpkg-deb", "--extract", archive, folder])
            archive.unlink()

    return cache.entry(f"sources/{packages[0]}.{architecture}", wanted, unpack)


def gcc_testsuite() -> Path:
    """The parts of GCC's test suite that the suites use, from the package gcc-12-source."""
    parts = ("gcc.c-torture/execute", "gcc.dg", "g++.dg/eh", "g++.old-deja/g++.eh")

    def unpack(folder: Path) -> None:
        archives = sorted(Path("/usr/src/gcc-12").glob("gcc-12*.tar.xz"))
        if not archives:
            raise HarnessError("GCC's tests are missing: install gcc-12-source")
        check(["tar", "-xf", archives[-1], "--strip-components=3", "--wildcards",
               *(f"*/gcc/testsuite/{part}" for part in parts)], folder)

    return cache.entry("sources/gcc-testsuite", parts, unpack)
