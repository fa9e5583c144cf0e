"""Stored targets: named arrays with a format version."""

import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from activevision.arrays import Array
from activevision.errors import InputError
from activevision.storage import replacing

LARGEST_BYTES = 500_000_000  # unpacked


def write_archive(path: Path, version: int, arrays: Mapping[str, Any]) -> None:
    with replacing(path) as file:
        np.savez_compressed(file, format_version=version, **arrays)


@contextmanager
def read_archive(path: Path, version: int, kind: str, remedy: str) -> Iterator[Mapping[str, Array]]:
    """Whatever the block trips over in a damaged file becomes one clear error."""
    try:
        with path.open("rb") as file, np.load(file) as arrays:
            if sum(member.file_size for member in arrays.zip.infolist()) > LARGEST_BYTES:
                raise ValueError("it is too large")
            if arrays["format_version"] > version:
                raise InputError(f"{path} comes from a newer release; upgrade activevision")
            yield arrays
    except (OSError, EOFError, KeyError, TypeError, ValueError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(f"{path} is not a readable {kind} ({error}); {remedy}") from error
