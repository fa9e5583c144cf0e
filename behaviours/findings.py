"""What a search reports, as it goes and when it ends."""

from collections.abc import Mapping
from dataclasses import dataclass

from activevision.arrays import Array
from activevision.geometry.frames import Mount
from activevision.geometry.region import Zones
from activevision.memory.things import Verdict
from activevision.planning.answer import Answer, Evidence
from activevision.recognition.detection import Target
from activevision.recognition.fusion import Recognised
from activevision.runtime.stereo import Depth, Fixation
from activevision.vision.layers import Peak
from activevision.vision.segmentation import Segment


@dataclass(frozen=True, eq=False)
class Surveyed:
    """One view has been searched. The first pass needs `total`, unless some fail."""

    target: Target
    seen: Recognised
    saliency: Array
    done: int
    total: int
    closer: bool = False


@dataclass(frozen=True, eq=False)
class Attended:
    """One cycle of a stereo head's attention."""

    depth: Depth
    hue: Array
    peaks: list[Peak]


@dataclass(frozen=True, eq=False, kw_only=True)
class Fixated(Verdict):
    """A stereo head's verdict, with how it came to its close-up."""

    attended: Attended
    steps: list[Fixation]
    disparity_px: Array  # of the foveal pair, reduced
    segment: Segment | None
    range_m: float  # of the segment
    beyond_m: float  # how much further off the thing that was recognised is
    restless: bool


@dataclass(frozen=True, eq=False)
class SearchResult(Answer):
    target: str
    evidence: Evidence
    saccades: int
    elapsed_s: float
    mounts: Mapping[str, Mount]  # by camera, to express rays as pan and tilt
    zones: Zones


Event = Surveyed | Verdict | SearchResult
