"""Finds the recogniser for a target: one that the user trained, or one that ships."""

import unicodedata
from pathlib import Path
from urllib.parse import quote, unquote

from activevision.errors import InputError
from activevision.recognition.boosted.detector import BoostedDetector
from activevision.recognition.boosted.model import SHIPPED, BoostedModel
from activevision.runtime.protocols import Recogniser
from activevision.storage import home

DETECTORS = ("auto", "boosted")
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
    return home() / "targets" / f"{file_stem(name)}.npz"


def known_targets() -> dict[str, Path]:
    """The user's own take the place of shipped ones."""
    return {
        unquote(path.stem): path
        for folder in (SHIPPED, home() / "targets")
        for path in sorted(folder.glob("*.npz"))
    }


def load_recogniser(target: str, detector: str = "auto") -> Recogniser:
    if detector not in DETECTORS:
        raise InputError(f"the detector {detector!r} is not available; use {' or '.join(DETECTORS)}")
    name, known = canonical(target), known_targets()
    if name not in known:
        raise InputError(
            f"unknown target {target!r}; known targets: {', '.join(known)}; add one with `activevision train`"
        )
    return BoostedDetector(name, BoostedModel.load(known[name]))
