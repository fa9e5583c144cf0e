"""What one tuning search leaves for the fit: its scores and their truth, without its pictures."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from activevision.arrays import Array
from activevision.behaviours.findings import Event, SearchResult, Surveyed
from activevision.geometry.view import View
from activevision.memory.coverage import contrast_cues
from activevision.planning.odds import model_name
from activevision.recognition.detection import Detection, Target
from activevision.recognition.fitted import Cues, weights
from activevision.recognition.fusion import combined, unseen_cost
from activevision.recognition.sighting import Hypothesis

RANDOM_PLACES = 60  # of each wide view, against which the places of things are compared


@dataclass(frozen=True)
class Truth:
    """The targets that a room really holds."""

    centres_m: Sequence[Array]
    sizes_m: Sequence[float]
    hit: Callable[[Hypothesis], int | None]  # the one that a hypothesis lies on
    things_m: Sequence[Array] = ()  # the centres of all loose things, where they are known


@dataclass(frozen=True)
class Score:
    """A hypothesis's log-odds, in a form that can follow new weights of its recogniser and of fusion."""

    own: tuple[Cues | float, ...]  # of each sighting
    unseen: bool  # by another camera that looked
    rest: float  # what the search added to those

    @classmethod
    def of(cls, hypothesis: Hypothesis, log_odds: float, cameras: int) -> "Score":
        own = tuple(each.detection.cues or each.detection.log_odds for each in hypothesis.sightings)
        bare = cls(own, len(own) < cameras, 0)
        return cls(own, bare.unseen, log_odds - bare.log_odds)

    @property
    def sightings(self) -> list[float]:
        return [each.log_odds if isinstance(each, Cues) else each for each in self.own]

    @property
    def log_odds(self) -> float:
        return combined(self.sightings) - (unseen_cost() if self.unseen else 0) + self.rest


@dataclass(frozen=True)
class Row:
    model: str
    values: tuple[Score | float, ...]
    true: bool


@dataclass
class Trace:
    """A search's own numbers are listed apart, as its crowding goes with them."""

    detections: list[Row] = field(default_factory=list)
    fused: list[tuple[Score, bool]] = field(default_factory=list)  # what two cameras' wide views held
    fitted: str = ""
    candidates: list[Row] = field(default_factory=list)
    look_alikes: float = 0.0
    targets: list[tuple[float, bool]] = field(default_factory=list)  # best legibility; whether proposed
    status: str = ""

    def note(self, detection: Detection, true: bool) -> None:
        if detection.cues:
            self.detections.append(Row(detection.cues.model, detection.cues.values, true))


def trace(events: Sequence[Event], result: SearchResult, target: Target, fitted: str, truth: Truth) -> Trace:
    kept, surveys = Trace(fitted=fitted, status=result.status), [e for e in events if isinstance(e, Surveyed)]
    verdicts = result.evidence.verdicts
    sightings = [each for survey in surveys for each in survey.seen.sightings]
    sightings += [each for verdict in verdicts for each in verdict.hypothesis.sightings]
    for sighting in dict.fromkeys(sightings):
        kept.note(sighting.detection, truth.hit(Hypothesis((sighting,), 0)) is not None)
    for survey in (survey for survey in surveys if not survey.closer):
        kept.detections += _contrasts(survey, truth)
        for each in survey.seen.hypotheses if len(survey.seen.shots) == 2 else ():
            point_m = each.likely_point_m(target.size_m)
            if all(shot.view.sees(point_m) for shot in survey.seen.shots):
                kept.fused.append((Score.of(each, each.log_odds, 2), truth.hit(each) is not None))
    cameras, proposed = max((len(survey.seen.shots) for survey in surveys), default=1), set()
    for verdict in verdicts:
        assert verdict.cues
        candidate, hits = verdict.candidate, {truth.hit(verdict.hypothesis)} - {None}
        wide = Score.of(candidate.hypothesis, candidate.hypothesis.log_odds, cameras)
        if verdict.close_ups:
            shown = verdict.hypothesis.sightings != candidate.hypothesis.sightings
            close = verdict.cues.values[0]
            score = Score.of(verdict.hypothesis, close, len(verdict.close_ups)) if shown else close
            kept.candidates.append(Row(f"{fitted}: examined", (score, wide), bool(hits)))
        hits |= {truth.hit(candidate.hypothesis)} - {None}
        values = (wide,) if candidate.cue == "detector" else (candidate.salience, np.log1p(candidate.rank))
        kept.candidates.append(Row(f"{fitted}: {candidate.cue}", values, bool(hits)))
        proposed |= hits
        kept.look_alikes = (2 * verdict.crowding - 1) * weights(model_name(fitted, "look-alikes"))[0]
    views = [shot.view for survey in surveys for shot in survey.seen.shots]
    for index, (centre_m, size_m) in enumerate(zip(truth.centres_m, truth.sizes_m, strict=True)):
        length_px = max((_length_px(view, centre_m, size_m) for view in views), default=0)
        if length_px:
            kept.targets.append((length_px / target.legible_px, index in proposed))
    return kept


def _length_px(view: View, centre_m: Array, size_m: float) -> float:
    range_m = float(np.linalg.norm(centre_m - view.position_m))
    return size_m * view.lens.focal_px / range_m if view.sees(centre_m) else 0


def _contrasts(survey: Surveyed, truth: Truth) -> list[Row]:
    shot = survey.seen.shots[0]
    if not truth.things_m or not (inside := shot.view.sees(truth.things_m)).any():
        return []
    shares = shot.view.project(truth.things_m)[inside] / shot.bgr.shape[1::-1]
    anywhere = np.random.default_rng(survey.done).random((RANDOM_PLACES, 2))
    cues = contrast_cues(shot.bgr, np.vstack([shares, anywhere])).tolist()
    return [Row("thing by contrast", tuple(each), index < len(shares)) for index, each in enumerate(cues)]
