"""Turns wide views into candidates: the recogniser's, helped by blobs of the target's hue and size."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
import trio

from activevision.arrays import Array
from activevision.behaviours.agenda import Agenda
from activevision.behaviours.findings import Candidate, Event, Surveyed
from activevision.behaviours.recognition import Recognition
from activevision.behaviours.survey import CONVERGENCE_M
from activevision.recognition.detection import Detection
from activevision.recognition.sighting import Hypothesis, Shot, Sighting
from activevision.runtime.channels import Events
from activevision.runtime.clock import Compute
from activevision.runtime.messages import Frame
from activevision.vision.saliency import peaks, saliency

WORTH_A_LOOK_LOG_ODDS = -6.0
SALIENCY_LOG_ODDS = 0.5  # what a fully salient place adds to a candidate's claim on the gaze
PEAKS_A_SEARCH = 2  # blobs that the recogniser passed over, examined before saying "absent"
SALIENCY_COST_S = 0.01


async def attend(
    looks: trio.MemoryReceiveChannel[list[Frame]],
    total: int,
    in_region: Callable[[Hypothesis], bool],
    recognition: Recognition,
    compute: Compute,
    agenda: Agenda,
    events: Events[Event],
) -> None:
    target, done = recognition.target, 0
    blobs: list[tuple[float, Hypothesis]] = []
    async for frames in looks:
        seen = await recognition.ask(frames)
        shot, done = seen.shots[0], done + 1
        size_px = target.size_m / CONVERGENCE_M * shot.view.lens.focal_px
        salient = await compute(partial(saliency, shot.bgr, target.hues, size_px), SALIENCY_COST_S)
        await events.publish(Surveyed(seen, salient, done, total))
        for hypothesis in filter(in_region, seen.hypotheses):
            log_odds = hypothesis.log_odds + SALIENCY_LOG_ODDS * _saliency_at(
                salient, hypothesis.seen_by(shot.camera)
            )
            if log_odds > WORTH_A_LOOK_LOG_ODDS:
                agenda.add(Candidate(replace(hypothesis, log_odds=log_odds)))
        blobs += [
            (height, _blob(shot, pixel, size_px))
            for pixel, height in peaks(salient, shot.view.lens.width_px, 4)
        ]
        blobs = sorted((blob for blob in blobs if in_region(blob[1])), key=lambda blob: -blob[0])[
            :PEAKS_A_SEARCH
        ]
    for _, blob in blobs:
        agenda.add(Candidate(blob, "saliency"))
    agenda.region_covered()


def _saliency_at(salient: Array, sighting: Sighting | None) -> float:
    if sighting is None:
        return 0.0
    x, y = sighting.detection.centre_px * salient.shape[1] / sighting.shot.view.lens.width_px
    return float(
        salient[np.clip(math.floor(y), 0, len(salient) - 1), np.clip(math.floor(x), 0, salient.shape[1] - 1)]
    )


def _blob(shot: Shot, pixel: Array, size_px: float) -> Hypothesis:
    detection = Detection.around(pixel, size_px, WORTH_A_LOOK_LOG_ODDS)
    return Hypothesis((Sighting(shot, detection),), WORTH_A_LOOK_LOG_ODDS)
