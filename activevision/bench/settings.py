"""What every benchmark is given, and what it returns."""

import sys
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import TypeVar

import numpy as np
import rich.progress

from activevision.app.output.terminal import progress_console
from activevision.app.recognisers import load_recogniser
from activevision.app.training.workers import open_workers
from activevision.errors import InputError
from activevision.recognition.protocols import Recogniser
from activevision.sim.stock import Split, Stock

T = TypeVar("T")
R = TypeVar("R")
loaded = cache(load_recogniser)  # once in each process
Figures = dict[str, float | int | None]


def peak_mb() -> float:
    """Of this process's memory."""
    import resource  # not on Windows

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


@dataclass(frozen=True)
class Settings:
    data: Path | None = None
    seed: int = 0
    rooms: int | None = None
    out: Path | None = None
    split: Split = "test"
    detector: str = "auto"

    @property
    def recogniser(self) -> Recogniser:
        return loaded("hammer", self.detector)

    @property
    def real_data(self) -> Path:
        if self.data is None:
            raise InputError("this benchmark needs real photographs; pass --data DIR")
        return self.data

    @property
    def stock(self) -> Stock:
        return Stock(self.data, self.split)

    def room_seeds(self, usual: int) -> list[int]:
        """Drawn apart for each split, and from a range that training's seeds never reach."""
        rng = np.random.default_rng([self.seed, *self.split.encode()])
        return rng.integers(2**40, 2**62, self.rooms or usual).tolist()

    def across_cores(
        self, work: Callable[["Settings", T], R], items: Sequence[T], description: str
    ) -> list[R]:
        with open_workers(None, Path()) as workers:
            return list(self.track(workers.map(partial(work, self), items), description, len(items)))

    def track(self, items: Iterable[T], description: str, total: int | None = None) -> Iterable[T]:
        return rich.progress.track(items, description, total, console=progress_console, transient=True)
