"""What a view adds to a target's candidates, and which of them it overrules."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from activevision.arrays import Array
from activevision.geometry.view import View
from activevision.memory.coverage import Sight
from activevision.memory.grid import RANGES_M
from activevision.memory.things import NOTABLE_LOG_ODDS, PEAK_LOG_ODDS, Candidate, Verdict
from activevision.planning.agenda import Agenda
from activevision.planning.examination import judged, still_there
from activevision.planning.odds import Odds
from activevision.recognition.detection import Detection, Target
from activevision.recognition.fusion import FAINTEST_LOG_ODDS, Recognised
from activevision.recognition.sighting import Hypothesis, Shot, Sighting
from activevision.vision.saliency import peaks, saliency

FINER = 1.7  # a view this much finer than the one that proposed a candidate overrules it
# Every closer view turns up faint look-alikes of its own, and chasing those would never end.
CLOSER_LOG_ODDS = -5.0


@dataclass(frozen=True, eq=False)
class Proposed:
    """What one look at the region holds of one target."""

    seen: Recognised
    saliency: Array
    candidates: list[Candidate]


def _usual_px(target: Target, shot: Shot) -> float:
    return float(target.size_m / RANGES_M.mean() * shot.view.lens.focal_px)


def proposed(target: Target, seen: Recognised) -> Proposed:
    """The recogniser's hypotheses, and the first picture's strongest blob of the target's hues."""
    shot, size_px = seen.shots[0], _usual_px(target, seen.shots[0])
    salient, candidates = saliency(shot.bgr, target.hues, size_px), list(map(Candidate, seen.hypotheses))
    for pixel, height in peaks(salient, shot.view.lens.width_px, int(target.hues is not None)):
        blob = Sighting(shot, Detection.around(pixel, size_px, PEAK_LOG_ODDS))
        candidates.append(Candidate(Hypothesis((blob,), PEAK_LOG_ODDS), "saliency", height))
    return Proposed(seen, salient, candidates)


def _ray_in(camera: str, view: View, hypothesis: Hypothesis) -> Array | None:
    """Where it is, if it lies wholly in this view and the view is the finer."""
    sighting = hypothesis.seen_by(camera)
    if sighting is None:
        return None
    pixel = view.project(view.position_m + sighting.ray)
    room_px = view.lens.centre_px - 0.55 * sighting.size_rad * view.lens.focal_px
    finer = view.lens.focal_px > FINER * sighting.shot.view.lens.focal_px
    return sighting.ray if finer and (np.abs(pixel - view.lens.centre_px) < room_px).all() else None


def with_closer_view(
    agenda: Agenda, sights: Sequence[Sight], candidates: Sequence[Candidate], now_s: float
) -> Agenda:
    """Its candidates take the place of those that it overrules. The rest of those are turned down.

    A likely one of which it shows no trace is left for a close-up, which can tell whether it has moved.
    """
    fresh = [each for each in candidates if each.cue == "detector"]
    again: list[Candidate] = []
    verdicts = []
    for sight in (sight for sight in sights if not sight.fault):
        shot = sight.shot
        for old in agenda.candidates:
            if (ray := _ray_in(shot.camera, shot.view, old.hypothesis)) is None:
                continue
            if same := [c for c in fresh if c.hypothesis.place.separation(old.hypothesis.place) < 0.5]:
                agenda, again = agenda.without([old]), again + same
            elif old.hypothesis.log_odds < NOTABLE_LOG_ODDS or (
                old.hypothesis.log_odds < 0 and still_there(old.hypothesis, shot, ray)
            ):
                agenda = agenda.without([old])
                verdicts.append(replace(overruled(old, shot, agenda.target, agenda.odds), at_s=now_s))
    kept = [each for each in fresh if each in again or each.hypothesis.log_odds > CLOSER_LOG_ODDS]
    agenda = agenda.with_candidates(kept, now_s)
    return replace(agenda, verdicts=(*agenda.verdicts, *verdicts))


def overruled(candidate: Candidate, shot: Shot, target: Target, odds: Odds) -> Verdict:
    verdict = judged(candidate, [shot], candidate.hypothesis, FAINTEST_LOG_ODDS, odds)
    return replace(verdict, reason=f"a closer view shows nothing like a {target.name}", target=target)
