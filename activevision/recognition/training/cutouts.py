"""Objects cut from their backgrounds: the raw material of synthesis."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Protocol

from numpy.random import Generator

from activevision.arrays import Array, Image

# The dictionary ends up in the model file as pixels, so its sources may be narrower than the rest.
Purpose = Literal["dictionary", "training", "held-out"]


@dataclass(frozen=True, eq=False)
class Cutout:
    bgra: Image  # colours are multiplied by alpha
    axis_rad: float = 0.0  # the pose, clockwise from +x
    size_px: float = 0.0  # the longest side, were it facing the camera


@dataclass(frozen=True, eq=False)
class Silhouette:
    mask: Array  # the whole object, hidden parts too, in the picture's pixels
    axis_rad: float
    size_px: float
    visible: float  # the share of it that shows


@dataclass(frozen=True, eq=False)
class Staged:
    """A rendered room with positives in it, and so with true shadows and occlusion."""

    bgr: Image
    silhouettes: Sequence[Silhouette]
    close: bool


@dataclass(frozen=True, eq=False)
class Batch:
    positives: Sequence[Cutout]
    distractors: Sequence[Cutout]
    backgrounds: Sequence[Image]
    staged: Sequence[Staged] = ()
    photos: Sequence[Image] = ()  # those of the backgrounds that are real


class Supply(Protocol):
    """Makes fresh material for each chunk of examples. It is pickled to reach the workers."""

    @property
    def size_m(self) -> float: ...

    @property
    def upright(self) -> bool:
        """Whether the class stands, with its axis up, rather than lying in any direction."""

    def batch(self, rng: Generator, purpose: Purpose) -> Batch: ...
