"""A trained detector, and its file: named arrays in a NumPy archive, never a pickle."""

from dataclasses import dataclass, field, fields, is_dataclass
from pathlib import Path
from typing import Any, Self

from activevision.archives import read_archive, write_archive
from activevision.arrays import Array
from activevision.recognition.boosted.cells import CELL_FEATURES
from activevision.recognition.boosted.channels import POSES, SCAN_FEATURES
from activevision.recognition.boosted.dictionary import DICTIONARY_FEATURES, Dictionary
from activevision.recognition.boosted.forest import Forest
from activevision.recognition.boosted.network import Network
from activevision.recognition.boosted.verifier import Verifier

FORMAT_VERSION = 2  # version 1 has no verifier
PART_FEATURES = CELL_FEATURES + DICTIONARY_FEATURES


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
    verifier: Verifier = field(default_factory=Verifier.empty)

    def save(self, path: Path) -> None:
        arrays: dict[str, Any] = {}
        for name, value in vars(self).items():
            arrays |= (
                {f"{name}.{f.name}": getattr(value, f.name) for f in fields(value)}
                if is_dataclass(value)
                else {name: value}
            )
        write_archive(path, FORMAT_VERSION, arrays)

    @classmethod
    def load(cls, path: Path) -> Self:
        def member(name: str, kind: Any) -> Any:
            if kind is Verifier and arrays["format_version"] < 2:
                return Verifier.empty()
            return (
                kind(*(arrays[f"{name}.{f.name}"] for f in fields(kind)))
                if kind in (Forest, Dictionary, Network, Verifier)
                else arrays[name]
            )

        with read_archive(path, FORMAT_VERSION, "detector", "train it again") as arrays:
            model = cls(*(member(f.name, f.type) for f in fields(cls)))
            model._check()
        return model

    def _check(self) -> None:
        """The compiled loops do not check their indices."""
        self.verifier.check()
        limits = [(self.scan, SCAN_FEATURES), (self.wide, PART_FEATURES), (self.close, 2 * PART_FEATURES)]
        for forest, _ in limits:
            if [each.shape for each in vars(forest).values()] != [(len(forest), n) for n in (7, 7, 8)]:
                raise ValueError("a tree is not whole")
        for indices, limit in [(self.poses, POSES), *((forest.features, limit) for forest, limit in limits)]:
            if ((indices < 0) | (indices >= limit)).any():
                raise ValueError("an index is out of range")
