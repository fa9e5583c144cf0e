"""What a search reports, as it goes and when it ends."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from activevision.arrays import Array
from activevision.behaviours.zoom.aiming import Aim
from activevision.geometry.frames import Mount
from activevision.recognition.detection import Target
from activevision.recognition.fusion import SAME_OBJECT, suppress
from activevision.recognition.sighting import Hypothesis, Shot, Sighting
from activevision.runtime.stereo import Depth, Fixation
from activevision.vision.layers import Peak
from activevision.vision.segmentation import Segment

Status = Literal["found", "absent", "incomplete"]
PEAK_LOG_ODDS = -6.0  # of a blob of the right hue and size, which no recogniser has proposed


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
    """One view has been searched. The first pass has `total`; any later ones are closer."""

    target: Target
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
    range_m: float


@dataclass(frozen=True, eq=False)
class CloseLook:
    """One saccade's close-ups, and where the candidate must be in each."""

    shots: list[Shot]
    aims: list[Aim]

    @property
    def lengths_px(self) -> list[tuple[float, float]]:
        sizes_px = [
            aim.size_rad * shot.view.lens.focal_px for aim, shot in zip(self.aims, self.shots, strict=True)
        ]
        return [(max(0.35 * size_px, 32), max(2.2 * size_px, 48)) for size_px in sizes_px]


@dataclass(frozen=True, eq=False)
class Verdict:
    """One candidate has been examined."""

    candidate: Candidate
    close_ups: list[Shot]  # the last ones taken
    hypothesis: Hypothesis
    accepted: bool
    reason: str
    fixated: Fixated | None = None
    looks: Sequence[CloseLook] = ()
    target: Target | None = None  # set when it is published

    @property
    def close_up(self) -> Shot:
        """The picture that the result's bearing comes from or, if nothing was seen, the last one taken."""
        lead = self.hypothesis.sightings[0]
        seen = lead is not self.candidate.hypothesis.sightings[0]
        return (
            lead.shot
            if seen
            else next((s for s in self.close_ups if s.camera == lead.shot.camera), self.close_ups[0])
        )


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


def conclude(
    target: str,
    verdicts: Sequence[Verdict],
    find_all: bool,
    unfinished: str | None,
    saccades: int,
    elapsed_s: float,
    mounts: dict[str, Mount],
) -> SearchResult:
    """One object is answer enough, unless all were asked for."""
    by_hypothesis = {verdict.hypothesis: verdict for verdict in verdicts}
    distinct = [by_hypothesis[hypothesis] for hypothesis in suppress(list(by_hypothesis))]
    objects: list[Verdict] = []
    for verdict in (verdict for verdict in distinct if verdict.accepted):
        # A look-alike in one camera can pair up with a likelier find in another, and live on its evidence.
        place = verdict.hypothesis.place
        if all(place.separation(each.hypothesis.place, min) > SAME_OBJECT for each in objects):
            objects.append(verdict)
    objects = objects[: None if find_all else 1]
    unfinished = unfinished if find_all or not objects else None
    status: Status = "incomplete" if unfinished else "found" if objects else "absent"
    rejected = [verdict for verdict in distinct if not verdict.accepted]
    return SearchResult(status, target, saccades, elapsed_s, objects, rejected, mounts, unfinished)


Event = Surveyed | Verdict | SearchResult
