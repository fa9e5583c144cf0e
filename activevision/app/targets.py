"""Targets' names, and where the trained and the taught ones are stored."""

import unicodedata
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Literal
from urllib.parse import quote, unquote

from activevision.errors import InputError
from activevision.storage import home

Kind = Literal["trained", "taught"]
FOLDERS: dict[Kind, str] = {"trained": "targets", "taught": "taught"}
SHIPPED = Path(__file__).parents[1] / "recognition" / "boosted" / "models"
LONGEST_FILE_NAME = 200


def canonical(name: str) -> str:
    """Letter case and spacing do not tell targets apart."""
    return " ".join(unicodedata.normalize("NFC", name).casefold().split())


def file_stem(name: str) -> str:
    """Any name, made safe for every file system and for links."""
    stem = quote(canonical(name), safe="").replace(".", "%2E")
    if not 0 < len(stem) <= LONGEST_FILE_NAME:
        raise InputError("the target's name is empty or too long; use a few words")
    return stem


def trained_path(name: str) -> Path:
    return stored_path(name, "trained")


def stored_path(name: str, kind: Kind) -> Path:
    return home() / FOLDERS[kind] / f"{file_stem(name)}.npz"


def changing_targets() -> AbstractContextManager[object]:
    """One process at a time may check, read and then write a stored target."""
    from filelock import FileLock  # slow to import, and a search needs none

    home().mkdir(parents=True, exist_ok=True)
    return FileLock(home() / "targets.lock")


def known_targets(kind: Kind) -> dict[str, Path]:
    """The user's own take the place of shipped ones."""
    folders = [SHIPPED] * (kind == "trained") + [home() / FOLDERS[kind]]
    return {unquote(path.stem): path for folder in folders for path in sorted(folder.glob("*.npz"))}
