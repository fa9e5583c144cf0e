"""What a search reports, as it goes and when it ends."""

from dataclasses import dataclass
from typing import Literal

from activevision.arrays import Array
from activevision.geometry.frames import Mount
from activevision.recognition.sighting import Hypothesis, Shot, Sighting
from activevision.runtime.stereo import Depth, Fixation
from activevision.vision.layers import Peak
from activevision.vision.segmentation import Segment

Status = Literal["found", "absent", "incomplete"]


@dataclass(frozen=True, eq=False)
class Recognised:
    """What one saccade's frames held."""

    shots: list[Shot]
    sightings: list[Sighting]
    hypotheses: list[Hypothesis]


@dataclass(frozen=True, eq=False)
class Candidate:
    hypothesis: Hypothesis
    cue: Literal["detector", "saliency"] = "detector"


@dataclass(frozen=True, eq=False)
class Surveyed:
    """One wide view has been searched."""

    seen: Recognised
    saliency: Array
    done: int
    total: int


@dataclass(frozen=True, eq=False)
class Attended:
    """One cycle of a stereo head's attention."""

    depth: Depth
    hue: Array
    peaks: list[Peak]


@dataclass(frozen=True, eq=False)
class Fixated:
    """How a stereo head came to its close-up."""

    attended: Attended
    steps: list[Fixation]
    disparity_px: Array  # of the foveal pair, reduced
    segment: Segment | None


@dataclass(frozen=True, eq=False)
class Verdict:
    """One candidate has been examined."""

    candidate: Candidate
    close_ups: list[Shot]  # the last ones taken
    hypothesis: Hypothesis
    accepted: bool
    reason: str
    fixated: Fixated | None = None

    @property
    def close_up(self) -> Shot:
        """The picture that the result's bearing comes from or, if nothing was seen, the last one taken."""
        lead = self.hypothesis.sightings[0]
        seen = lead is not self.candidate.hypothesis.sightings[0]
        return lead.shot if seen else next(shot for shot in self.close_ups if shot.camera == lead.shot.camera)


Event = Surveyed | Verdict


@dataclass(frozen=True, eq=False)
class SearchResult:
    status: Status
    target: str
    saccades: int
    elapsed_s: float
    objects: list[Verdict]  # likeliest first
    rejected: list[Verdict]
    mounts: dict[str, Mount]  # by camera, to express rays as pan and tilt
    unfinished: str | None = None  # why the search ended early, and what to do about it
