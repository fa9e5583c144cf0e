"""Close looks by zooming every camera that can (Coates and Ng, section V)."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from activevision.behaviours.foveators.protocol import BYSTANDER_LOG_ODDS, Examined, SawNothing, Survey
from activevision.behaviours.looking import Looking
from activevision.behaviours.recognition import Recognition
from activevision.geometry.camera import CameraSpec
from activevision.geometry.frames import angle_between
from activevision.memory.coverage import Glimpse, Sight
from activevision.memory.things import Candidate
from activevision.planning.agenda import Agenda
from activevision.planning.aiming import FILLS, POINTING_RAD, Aim, aim_at
from activevision.planning.examination import CloseLook, Examination, shows_nothing
from activevision.planning.looks import Poses
from activevision.planning.odds import Foveation
from activevision.planning.proposals import Proposed, proposed
from activevision.recognition.sighting import Hypothesis, Shot
from activevision.vision.registration import pointing_error

SURVEY_PX = 1280  # no recogniser uses more of a whole view, and candidates keep their pictures
MOST_SACCADES = 3  # for one look
REGISTRATION_COST_S, SALIENCY_COST_S = 0.005, 0.01
DRIFT_LENGTHS = 1.6  # a close-up leaves this much more room for each time that something has moved
# After each look, a candidate below this probability is not worth another.
WORTH_ANOTHER = (0.01, 0.1, 1)


class ZoomFoveator:
    foveation: Foveation = "zoom"
    tasks = ()

    def __init__(self, looking: Looking) -> None:
        self._looking, self._compute = looking, looking.system.compute
        self._eyes = {eye.spec.name: eye for eye in looking.system.eyes}
        self.cameras = {name: eye.spec for name, eye in self._eyes.items()}

    async def survey(self, goals: Poses) -> Survey:
        sights = await self._looking.look({self._eyes[name]: pose for name, pose in goals.items()})
        sights = await self._compute(lambda: [sight.reduced(SURVEY_PX) for sight in sights], 0)
        shots = [sight.shot for sight in sights if sight.fault != "frozen"]

        async def propose(recognition: Recognition) -> Proposed:
            seen = await recognition.ask(shots)
            return await self._compute(partial(proposed, recognition.target, seen), SALIENCY_COST_S)

        return Survey([Glimpse(sight.shot.camera, sight, sight.shot.view) for sight in sights], propose)

    async def examine(
        self, recognition: Recognition, agenda: Agenda, candidate: Candidate
    ) -> Examined | SawNothing:
        examination, slack_rad = Examination(candidate, agenda.target, agenda.odds), 0.0
        blank = True
        for fill, worth_another in zip(FILLS, WORTH_ANOTHER, strict=True):
            sights, aims, slack_rad = await self._fixate(examination.current, agenda, fill, slack_rad)
            usable = [sight for sight in sights if not shows_nothing(sight, candidate.hypothesis)]
            if not usable:
                if examination.looks:
                    break
                return SawNothing(sights[0].shot.camera, sights[0].fault or "silent")
            blank = blank and all(sight.fault == "blank" for sight in usable)
            look = CloseLook([s.shot for s in usable], [aims[s.shot.camera] for s in usable])
            match = examination.weigh(look, await recognition.ask(look.shots, look.lengths_px))
            verdict, cameras = examination.verdict(), [self.cameras[shot.camera] for shot in look.shots]
            if (
                match is None
                or verdict.hypothesis.probability < worth_another
                or not any(camera.steerable for camera in cameras)
                or self._looking.spent
                or (verdict.accepted and (agenda.restarts or _well_framed(match, cameras)))
            ):
                break
        moved = not verdict.accepted and await self._compute(examination.moved, REGISTRATION_COST_S)
        others = [Candidate(each) for each in examination.bystanders if each.log_odds > BYSTANDER_LOG_ODDS]
        return Examined(verdict, others, moved, blank)

    async def _fixate(
        self, hypothesis: Hypothesis, agenda: Agenda, fill: float, slack_rad: float
    ) -> tuple[list[Sight], dict[str, Aim], float]:
        """Close-ups, where the object must be in them, and the room for error that these motors need.

        A saccade that lands badly is corrected, with a field widened by as much as it missed.
        """
        usable = [eye for eye in self._eyes.values() if eye.usable]
        aims = {}
        for camera in (eye.spec for eye in [eye for eye in usable if eye.spec.steerable] or usable):
            aim = aim_at(hypothesis, camera, agenda.target.size_m)
            aims[camera.name] = replace(aim, drift_rad=DRIFT_LENGTHS * agenda.restarts * aim.size_rad)
        for _ in range(MOST_SACCADES):
            sights = await self._looking.look(
                {
                    self._eyes[name]: aim.pose(self.cameras[name], fill, slack_rad)
                    for name, aim in aims.items()
                }
            )
            aims = await self._compute(partial(_registered, hypothesis, aims, sights), REGISTRATION_COST_S)
            shots = [sight.shot for sight in sights]
            missed_rad = max(_bad_landing(aims[s.camera], self.cameras[s.camera], s) for s in shots)
            if not missed_rad:
                break
            slack_rad = max(slack_rad, missed_rad - POINTING_RAD)
        return sights, aims, slack_rad


def _registered(hypothesis: Hypothesis, aims: Mapping[str, Aim], sights: Sequence[Sight]) -> dict[str, Aim]:
    """Correct each aim by finding the new picture in the one that the object was seen in."""
    corrected = {}
    for sight in sights:
        shot, earlier = sight.shot, hypothesis.seen_by(sight.shot.camera)
        aim = aims[shot.camera]
        if (
            earlier
            and earlier.shot.view.lens.hfov_rad > 0.7 * shot.view.lens.hfov_rad
            and sight.fault != "frozen"
        ):
            error = pointing_error(earlier.shot.bgr, earlier.shot.view, shot.bgr, shot.view)
            if error is not None:
                aim = replace(aim, ray=(earlier.ray + error) / np.linalg.norm(earlier.ray + error))
        corrected[shot.camera] = aim
    return corrected


def _bad_landing(aim: Aim, camera: CameraSpec, shot: Shot) -> float:
    """How far the camera should turn if the picture's edge cuts the object; otherwise 0."""
    goal, lens = aim.pose(camera, 1), shot.view.lens
    off_rad = angle_between(camera.mount.ray(goal.pan_rad, goal.tilt_rad), shot.view.world_from_camera[:, 2])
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
