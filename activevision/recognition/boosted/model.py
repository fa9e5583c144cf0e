"""A trained detector, and its file: named arrays in a NumPy archive, never a pickle."""

import zipfile
import zlib
from dataclasses import dataclass, fields, is_dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np

from activevision.arrays import Array
from activevision.errors import InputError
from activevision.recognition.boosted.cells import CELL_FEATURES
from activevision.recognition.boosted.channels import POSES, SCAN_FEATURES
from activevision.recognition.boosted.dictionary import DICTIONARY_FEATURES, Dictionary
from activevision.recognition.boosted.forest import Forest
from activevision.recognition.boosted.network import Network
from activevision.storage import replacing

FORMAT_VERSION = 1
PART_FEATURES = CELL_FEATURES + DICTIONARY_FEATURES
SHIPPED = Path(__file__).parent / "models"


@dataclass(frozen=True, eq=False)
class BoostedModel:
    size_m: Array  # a scalar
    hues: Array
    poses: Array  # the pose bins in which the class occurs
    scan: Forest
    aligners: Array  # (2, CELL_FEATURES + 1, outputs): linear maps for a rough, then a fine correction
    whole: Dictionary
    front: Dictionary
    wide: Forest
    close: Forest
    network: Network
    platt: Array  # rows for small and for large objects: the weight of each of `Finalists.scores`

    def save(self, path: Path) -> None:
        arrays: dict[str, Any] = {"format_version": FORMAT_VERSION}
        for name, value in vars(self).items():
            arrays |= (
                {f"{name}.{k}": v for k, v in vars(value).items()} if is_dataclass(value) else {name: value}
            )
        with replacing(path) as file:
            np.savez_compressed(file, **arrays)

    @classmethod
    def load(cls, path: Path) -> Self:
        def member(name: str, kind: Any) -> Any:
            return (
                kind(*(arrays[f"{name}.{f.name}"] for f in fields(kind)))
                if kind in (Forest, Dictionary, Network)
                else arrays[name]
            )

        try:
            with path.open("rb") as file, np.load(file) as arrays:
                if arrays["format_version"] > FORMAT_VERSION:
                    raise InputError(f"{path} comes from a newer release; upgrade activevision")
                model = cls(*(member(f.name, f.type) for f in fields(cls)))
            model._check()
        except (OSError, EOFError, KeyError, TypeError, ValueError, zipfile.BadZipFile, zlib.error) as error:
            raise InputError(f"{path} is not a readable detector ({error}); train it again") from error
        return model

    def _check(self) -> None:
        """The compiled loops do not check their indices."""
        limits = [(self.scan, SCAN_FEATURES), (self.wide, PART_FEATURES), (self.close, 2 * PART_FEATURES)]
        for indices, limit in [(self.poses, POSES), *((forest.features, limit) for forest, limit in limits)]:
            if ((indices < 0) | (indices >= limit)).any():
                raise ValueError("an index is out of range")
