"""Zooms in on a candidate and decides on it (Coates and Ng, section V)."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from activevision.behaviours.aiming import POINTING_RAD, Aim, aim_at
from activevision.behaviours.findings import Candidate, Recognised, Verdict
from activevision.behaviours.ledger import SURE_LOG_ODDS, posterior
from activevision.behaviours.recognition import FAINTEST_LOG_ODDS, Recognition
from activevision.behaviours.saccade import saccade
from activevision.geometry.frames import angle_between
from activevision.recognition.sighting import Hypothesis
from activevision.runtime.messages import Frame
from activevision.runtime.protocols import CameraSpec
from activevision.runtime.system import System
from activevision.vision.registration import pointing_error

FILLS = (0.55, 0.66, 0.78)  # of the picture, at each look; another zoom gives a second opinion
ACCEPT_LOG_ODDS = 0.0
HOPELESS_LOG_ODDS = -3.5
MOST_SACCADES = 3  # for one look
REGISTRATION_COST_S = 0.005


async def examine(
    system: System, recognition: Recognition, candidate: Candidate
) -> tuple[Verdict, list[Hypothesis]]:
    """The verdict, and whatever else the close-ups showed. Call this while holding the gaze."""
    cameras, size_m = [eye.spec for eye in system.eyes], recognition.target.size_m
    current, bystanders, slack_rad = candidate.hypothesis, [], 0.0
    opinions: list[float] = []
    for fill in FILLS:
        aims = [aim_at(current, camera, size_m) for camera in cameras]
        frames, aims, slack_rad = await _fixate(system, current, aims, fill, slack_rad)
        sizes_px = [aim.size_rad * frame.view.lens.focal_px for aim, frame in zip(aims, frames, strict=True)]
        seen = await recognition.ask(
            frames, [(max(0.35 * size, 32), max(2.2 * size, 48)) for size in sizes_px]
        )
        match = _match(seen, dict(zip((camera.name for camera in cameras), aims, strict=True)), current)
        bystanders += [hypothesis for hypothesis in seen.hypotheses if hypothesis is not match]
        # Losing it after a good look may be bad framing, and counts for less than never seeing it.
        opinions.append(match.log_odds if match else HOPELESS_LOG_ODDS if opinions else FAINTEST_LOG_ODDS)
        log_odds = posterior(opinions, candidate.hypothesis.log_odds)
        if match is None:
            break
        # A look that loses the range, because one camera missed, keeps the sightings that had it.
        if match.position_m is not None or current.position_m is None or current is candidate.hypothesis:
            current = match
        if log_odds < HOPELESS_LOG_ODDS or (log_odds > SURE_LOG_ODDS and _well_framed(match, cameras)):
            break
    final = replace(current, log_odds=log_odds)
    accepted = final.log_odds >= ACCEPT_LOG_ODDS
    if current is candidate.hypothesis:
        reason = f"the close-up shows nothing like a {recognition.target.name}"
    else:
        looks = "one close-up" if len(opinions) == 1 else f"{len(opinions)} close-ups"
        witnesses = " and ".join(sighting.shot.camera for sighting in final.sightings)
        reason = f"{looks} from {witnesses} {'confirmed it' if accepted else 'did not match well enough'}"
    return Verdict(candidate, seen.shots, final, accepted, reason), bystanders


async def _fixate(
    system: System, hypothesis: Hypothesis, aims: list[Aim], fill: float, slack_rad: float
) -> tuple[list[Frame], list[Aim], float]:
    """Close-ups, where the object must be in them, and the room for error that these motors need.

    A saccade that lands badly is corrected, with a field widened by as much as it missed.
    """
    for _ in range(MOST_SACCADES):
        goals = [aim.pose(eye.spec, fill, slack_rad) for aim, eye in zip(aims, system.eyes, strict=True)]
        frames = await saccade(system, goals)
        aims = await system.compute(partial(_registered, hypothesis, aims, frames), REGISTRATION_COST_S)
        if not (missed_rad := max(map(_bad_landing, aims, frames))):
            break
        slack_rad = max(slack_rad, missed_rad - POINTING_RAD)
    return frames, aims, slack_rad


def _registered(hypothesis: Hypothesis, aims: Sequence[Aim], frames: Sequence[Frame]) -> list[Aim]:
    """Correct each aim by finding the new picture in the one that the object was seen in."""
    corrected = []
    for aim, frame in zip(aims, frames, strict=True):
        earlier = hypothesis.seen_by(frame.camera.name)
        if earlier and earlier.shot.view.lens.hfov_rad > 0.7 * frame.pose.hfov_rad:
            error = pointing_error(earlier.shot.bgr, earlier.shot.view, frame.bgr, frame.view)
            if error is not None:
                aim = replace(aim, ray=(earlier.ray + error) / np.linalg.norm(earlier.ray + error))
        corrected.append(aim)
    return corrected


def _bad_landing(aim: Aim, frame: Frame) -> float:
    """How far the camera should turn if the picture's edge cuts the object; otherwise 0."""
    goal, lens = aim.pose(frame.camera, 1), frame.view.lens
    off_rad = angle_between(
        frame.camera.mount.ray(goal.pan_rad, goal.tilt_rad), frame.view.world_from_camera[:, 2]
    )
    room_rad = (min(lens.vfov_rad, lens.hfov_rad) - aim.size_rad) / 2
    return off_rad if off_rad > max(room_rad, POINTING_RAD / 2) else 0.0


def _match(seen: Recognised, aims: dict[str, Aim], sought: Hypothesis) -> Hypothesis | None:
    """The likeliest hypothesis that lies where the sought one should, in a camera that saw it before."""
    for hypothesis in seen.hypotheses:
        for sighting in hypothesis.sightings:
            aim = aims[sighting.shot.camera]
            near = angle_between(sighting.ray, aim.ray) < 0.5 * max(aim.size_rad, sighting.size_rad)
            if near and (sought.seen_by(sighting.shot.camera) or sought.position_m is not None):
                return hypothesis
    return None


def _well_framed(hypothesis: Hypothesis, cameras: Sequence[CameraSpec]) -> bool:
    """Whether every camera has it near the centre, and about as large as it can."""
    for camera in cameras:
        sighting = hypothesis.seen_by(camera.name)
        if sighting is None:
            return False
        lens = sighting.shot.view.lens
        wanted = Aim(sighting.ray, sighting.size_rad, 0).pose(camera, FILLS[0])
        off_px = np.linalg.norm(sighting.detection.centre_px - lens.centre_px)
        if off_px > lens.width_px / 8 or lens.hfov_rad > 1.5 * wanted.hfov_rad:
            return False
    return True
