"""Writes pictures and pages into users' folders, and replaces only what it wrote there itself.

Each file ends in a seal, which viewers ignore: a digest of its kind, name and content. One that was
edited, renamed or written by anything else has no valid seal, and is the user's.
"""

import hashlib
import itertools
import logging
import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from activevision.errors import InputError
from activevision.storage import replacing

log = logging.getLogger(__name__)
_START = b"\n<!-- activevision "


def _seal(path: Path, kind: str, content: bytes) -> bytes:
    digest = hashlib.sha256(os.fsencode(f"{kind}/{path.name.casefold()}/") + content)
    return _START + digest.hexdigest()[:32].encode() + b" -->\n"


def is_own(path: Path, kind: str) -> bool:
    length = len(_seal(path, kind, b""))
    if path.is_symlink() or not path.is_file():
        return False
    with suppress(OSError), path.open("rb") as file:
        file.seek(-length, os.SEEK_END)
        if (seal := file.read()).startswith(_START):
            return seal == _seal(path, kind, path.read_bytes()[:-length])
    return False


def _holds_something(path: Path) -> bool:
    """An empty file, as `mktemp` makes, has nothing to lose."""
    return path.stat().st_size > 0 if path.is_file() else os.path.lexists(path)


def is_foreign(path: Path, kind: str) -> bool:
    return _holds_something(path) and not is_own(path, kind)


def refuse_foreign(path: Path, kind: str, option: str) -> None:
    """Call it before the work, so that none is wasted."""
    if is_foreign(path, kind):
        raise InputError(f"{path} exists, and is not this command's own; move it, or give another {option}")


def refuse_existing(path: Path, replace: bool) -> None:
    """For files that took work to make, and so are replaced only on request."""
    if path.exists() and not path.is_file():
        raise InputError(f"{path} is not a plain file; give a file's name")
    if _holds_something(path) and not replace:
        raise InputError(f"{path} exists; pass --replace, or give another name")


def write_own(path: Path, kind: str, content: bytes) -> Path:
    """Returns where it went: to a numbered name, if a file of the user's is in the way."""
    numbered = (path.with_stem(f"{path.stem}-{number}") for number in itertools.count(2))
    free = next(each for each in itertools.chain([path], numbered) if not is_foreign(each, kind))
    if free != path:
        log.warning("%s is kept; the new file is %s.", path, free.name)
    with replacing(free) as file:
        file.write(content + _seal(free, kind, content))
    return free


class Leftovers:
    """The files of an earlier run. They stay until this run has something to put in their place."""

    def __init__(self, paths: Iterable[Path], kind: str) -> None:
        self._kind = kind
        self._versions = {path: self._version(path) for path in paths if is_own(path, kind)}

    @staticmethod
    def _version(path: Path) -> tuple[int, int]:
        status = path.stat()
        return status.st_ino, status.st_mtime_ns

    def remove(self) -> None:
        """Those that were written again since are spared."""
        for path, version in self._versions.items():
            if is_own(path, self._kind) and self._version(path) == version:
                path.unlink(missing_ok=True)
