"""The folder that keeps downloads, front-end output and reference results between runs.

An entry is a folder that remembers the recipe it was made from. The recipe is written last, so
an interrupted entry is made again, and a lock lets several runs share one cache.
"""

import fcntl
import hashlib
import os
import shutil
from collections.abc import Callable
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[2]
ROOT = Path(os.environ.get("TENON_CACHE") or CHECKOUT / ".cache").resolve()


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]


def file_digest(path: Path) -> str:
    return digest(path.read_bytes())


def entry(name: str, recipe: object, fill: Callable[[Path], object]) -> Path:
    """The folder `name`, made by `fill` unless it was already made from an equal `recipe`."""
    folder = ROOT / name
    stamp = folder / ".recipe"
    # Where the checkout and the cache lie does not change what a recipe makes.
    wanted = repr(recipe).replace(str(ROOT), "CACHE").replace(str(CHECKOUT), "CHECKOUT")
    folder.mkdir(parents=True, exist_ok=True)
    lock = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not stamp.exists() or stamp.read_text() != wanted:
            empty(folder)
            fill(folder)
            stamp.write_text(wanted)
    finally:
        os.close(lock)
    return folder


def empty(folder: Path) -> None:
    for child in folder.iterdir():
        if child.is_dir() and not child.is_symlink():
            shutil.rmtree(child)
        else:
            child.unlink()
