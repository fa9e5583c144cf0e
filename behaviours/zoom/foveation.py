"""Zooms in on a candidate and decides on it (Coates and Ng, section V)."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from activevision.behaviours.findings import Candidate, CloseLook, Verdict
from activevision.behaviours.ledger import Ledger
from activevision.behaviours.saccade import saccade
from activevision.behaviours.zoom.aiming import POINTING_RAD, Aim, aim_at
from activevision.behaviours.zoom.examination import Examination
from activevision.geometry.camera import CameraSpec
from activevision.geometry.frames import angle_between
from activevision.recognition.sighting import Hypothesis
from activevision.runtime.messages import Frame
from activevision.runtime.system import System
from activevision.vision.registration import pointing_error

FILLS = (0.55, 0.66, 0.78)  # of the picture, at each look; another zoom gives a second opinion
UNSURE = (1, 0.5, 0)  # after each look: within this share of the way to sure, another is worth its move
MOST_SACCADES = 3  # for one look
REGISTRATION_COST_S = 0.005


async def examine(system: System, ledger: Ledger, candidate: Candidate) -> tuple[Verdict, list[Hypothesis]]:
    """The verdict, and whatever else the close-ups showed. Call this while holding the gaze."""
    examination, slack_rad = Examination(candidate, ledger.target), 0.0
    for fill, unsure in zip(FILLS, UNSURE, strict=True):
        frames, aims, slack_rad = await _fixate(
            system, examination.current, ledger.target.size_m, fill, slack_rad
        )
        look, cameras = CloseLook([frame.shot for frame in frames], aims), [frame.camera for frame in frames]
        match = examination.weigh(look, await ledger.recognition.ask(look.shots, look.lengths_px))
        if (
            match is None
            or examination.log_odds < -ledger.sure_log_odds * unsure
            or not any(camera.steerable for camera in cameras)
        ):
            break
        if examination.log_odds > ledger.sure_log_odds * unsure and _well_framed(match, cameras):
            break
    return examination.verdict(), examination.bystanders


async def _fixate(
    system: System, hypothesis: Hypothesis, size_m: float, fill: float, slack_rad: float
) -> tuple[list[Frame], list[Aim], float]:
    """Close-ups, where the object must be in them, and the room for error that these motors need.

    A saccade that lands badly is corrected, with a field widened by as much as it missed.
    """
    usable = [eye for eye in system.eyes if eye.usable]
    eyes = {eye.spec.name: eye for eye in [eye for eye in usable if eye.spec.steerable] or usable}
    wanted = {name: aim_at(hypothesis, eye.spec, size_m) for name, eye in eyes.items()}
    for _ in range(MOST_SACCADES):
        frames = await saccade(
            system, {eyes[name]: aim.pose(eyes[name].spec, fill, slack_rad) for name, aim in wanted.items()}
        )
        aims = [wanted[frame.camera.name] for frame in frames]
        aims = await system.compute(partial(_registered, hypothesis, aims, frames), REGISTRATION_COST_S)
        wanted = {frame.camera.name: aim for frame, aim in zip(frames, aims, strict=True)}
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
