"""Examples on disk, a few thousand to a file, so that memory holds neither pictures nor all features."""

import itertools
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.random import Generator

from activevision.arrays import Array
from activevision.kernels import serial_blas
from activevision.recognition.boosted.detector import BoostedDetector
from activevision.recognition.boosted.model import BoostedModel
from activevision.recognition.training.cutouts import Purpose, Supply
from activevision.recognition.training.examples import Rows
from activevision.recognition.training.synthesis import Synthetic, bare, from_stage, synthesise
from activevision.storage import replacing

PICTURES_A_CHUNK = 26


@dataclass(frozen=True)
class Pass:
    """One round of fresh pictures, and what is taken from each."""

    name: str
    extract: Callable[[BoostedDetector, Synthetic, Generator], dict[str, Rows]]
    close_share: float = 0.5
    purpose: Purpose = "training"
    heaped_share: float = 0.0
    bare_views: int = 0  # of each photograph


@dataclass(frozen=True)
class Table:
    """One stage's rows from one chunk."""

    stem: Path

    def features(self) -> Array:
        """Mapped, and stored by column: a few trees read only a few columns."""
        return np.asarray(np.load(f"{self.stem}-features.npy", mmap_mode="c"))

    def targets(self) -> Array:
        return np.load(f"{self.stem}-targets.npy")


def make_chunk(
    supply: Supply, kind: Pass, model_path: Path, unwanted: set[str], seed: tuple[int, ...], folder: Path
) -> None:
    """Does nothing if the chunk is there already, which is how a run resumes."""
    if (folder / "done").exists():
        return
    rng = np.random.default_rng(seed)
    detector, batch = BoostedDetector("", BoostedModel.load(model_path)), supply.batch(rng, kind.purpose)
    gathered = defaultdict(list)
    pasted = (
        synthesise(
            batch,
            supply.upright,
            index < kind.close_share * PICTURES_A_CHUNK,
            rng,
            kind.purpose == "held-out",
            bool(kind.heaped_share) and rng.random() < kind.heaped_share,
        )
        for index in range(PICTURES_A_CHUNK)
    )
    staged = (from_stage(each, rng) for each in batch.staged)
    photos = (bare(photo, rng) for photo in batch.photos for _ in range(kind.bare_views))
    with serial_blas():
        for picture in itertools.chain(pasted, staged, photos):
            for stage, rows in kind.extract(detector, picture, rng).items():
                gathered[stage].append(rows)
    for stage in gathered.keys() - unwanted:
        for name, arrays in zip(("features", "targets"), zip(*gathered[stage], strict=True), strict=True):
            joined = np.concatenate(arrays)
            with replacing(folder / f"{stage}-{name}.npy") as file:
                np.save(file, np.asfortranarray(joined) if joined.ndim == 2 else joined)
    (folder / "done").touch()
