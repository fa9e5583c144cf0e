"""What a search may ask of a recogniser."""

from typing import Protocol, runtime_checkable

from activevision.arrays import Array, Image
from activevision.recognition.detection import Detection, Target


class Recogniser(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def target(self) -> Target: ...

    @property
    def cost_s(self) -> float:
        """What a whole picture is charged under virtual time."""

    def detect(self, bgr: Image, lengths_px: tuple[float, float] | None = None) -> list[Detection]:
        """Candidates with calibrated log-odds, unlikely ones included. `lengths_px` is a hint."""


@runtime_checkable
class Glancing(Protocol):
    """A recogniser with a quicker way to search a wide view, whose finds will be checked from close by."""

    def glance(self, bgr: Image) -> list[Detection]: ...


@runtime_checkable
class SegmentJudge(Protocol):
    """A recogniser that gains from being told which pixels are the object."""

    def judge(self, bgr: Image, mask: Array, m_per_px: float) -> Detection: ...
