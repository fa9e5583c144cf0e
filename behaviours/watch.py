"""Bottom-up attention: what moves unexpectedly takes the gaze, is looked at, and is reported."""

import math
from collections import deque
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy.special import logit

from activevision.arrays import Array, Image
from activevision.behaviours.errands import errand
from activevision.behaviours.notices import Notice, Notify
from activevision.behaviours.saccade import saccade
from activevision.behaviours.sensing import close_to
from activevision.defaults import UNKNOWN_SIZE_M
from activevision.errors import DeviceError
from activevision.geometry.frames import angle_between
from activevision.geometry.region import Region
from activevision.geometry.view import View
from activevision.planning.aiming import Aim, aim_at
from activevision.recognition.detection import Detection
from activevision.recognition.sighting import Hypothesis, Sighting
from activevision.runtime.channels import Latest
from activevision.runtime.clock import Pace
from activevision.runtime.gaze import PRIORITY
from activevision.runtime.messages import Frame
from activevision.runtime.stillness import LONGEST_DELAY_S
from activevision.runtime.system import Eye, System, alongside
from activevision.vision.motion import Change, changes, reduced

EVENT_PRIORITY = PRIORITY + 1
RATE_HZ, COST_S = 10, 0.006
LEAST_SALIENCY, FILL = 0.15, 0.3
HABIT_RAD, FIRST_HABIT_S, LONGEST_HABIT_S = math.radians(6), 20.0, 600.0
SLOW_RAD = math.radians(0.3)  # between frames: a faster camera blurs them


@dataclass
class _Habit:
    ray: Array
    radius_rad: float
    last_s: float
    lasts_s: float = FIRST_HABIT_S


class Habituation:
    """A place that keeps moving is ignored, for longer the longer it goes on."""

    def __init__(self) -> None:
        self._habits: deque[_Habit] = deque(maxlen=500)

    def is_new(self, change: Change, now_s: float) -> bool:
        for habit in self._habits:
            if (
                now_s < habit.last_s + habit.lasts_s
                and angle_between(habit.ray, change.ray) < habit.radius_rad
            ):
                habit.lasts_s, habit.last_s = (
                    min(habit.lasts_s + 2 * (now_s - habit.last_s), LONGEST_HABIT_S),
                    now_s,
                )
                return False
        self._habits.append(_Habit(change.ray, max(HABIT_RAD, change.size_rad), now_s))
        return True


async def watch(system: System, region: Region, notify: Notify) -> None:
    """Runs beside any other behaviour, which resumes after each event."""
    events: Latest[Hypothesis] = Latest()
    habituation = Habituation()
    async with alongside(
        *(partial(_notice, system, eye, region, habituation, events) for eye in system.eyes)
    ):
        while True:
            await _react(system, await events.next(), notify)


async def _notice(
    system: System, eye: Eye, region: Region, habituation: Habituation, events: Latest[Hypothesis]
) -> None:
    first = system.eyes[0].spec.mount
    last: tuple[Frame, Image, View] | None = None

    def compare(frame: Frame) -> tuple[tuple[Frame, Image, View], list[Change]]:
        small, view = reduced(frame.bgr, frame.view)
        return (frame, small, view), changes(*last[1:], small, view) if last else []

    async for _ in Pace(RATE_HZ):
        with suppress(DeviceError):
            frame = await eye.frames.next()
            doubt_s = LONGEST_DELAY_S - eye.delay_s if eye.spec.video_delay_s is None else 0.15
            recent = [
                reading.pose for reading in eye.history if reading.read_at_s > frame.exposed_at_s - doubt_s
            ]
            if not all(close_to(pose, frame.pose, 4 * SLOW_RAD, 0.01) for pose in recent):
                last = None  # not even rendered or decoded
                continue
            last, found = await system.compute(partial(compare, frame), COST_S)
            system.tallies["motion"] += 1
            for change in found:
                hypothesis = _as_hypothesis(frame, change)
                ray = (
                    hypothesis.likely_point_m(UNKNOWN_SIZE_M) - first.position_m
                    if eye is not system.eyes[0]
                    else change.ray
                )
                if (
                    change.saliency > LEAST_SALIENCY
                    and region.contains(*first.aim(ray))
                    and habituation.is_new(replace(change, ray=ray / np.linalg.norm(ray)), frame.exposed_at_s)
                ):
                    events.publish(hypothesis)


def _as_hypothesis(frame: Frame, change: Change) -> Hypothesis:
    view, log_odds = frame.view, float(logit(min(change.saliency, 0.99)))
    detection = Detection.around(
        view.project(view.position_m + change.ray), change.size_rad * view.lens.focal_px, log_odds
    )
    return Hypothesis((Sighting(frame.shot, detection),), log_odds)


async def _react(system: System, event: Hypothesis, notify: Notify) -> None:
    """One camera looks, and goes back. If none can, the event is reported as it was first seen."""
    lead = event.sightings[0]
    free = [eye for eye in system.eyes if eye.usable and eye.spec.steerable]
    eye = next((eye for eye in free if eye.spec.name == lead.shot.camera), next(iter(free), None))
    reported = False
    with suppress(DeviceError):
        async with errand(system, EVENT_PRIORITY), system.gaze.lease(EVENT_PRIORITY):
            if eye:
                aim = aim_at(event, eye.spec, UNKNOWN_SIZE_M)
                (frame,) = await saccade(
                    system,
                    {eye: Aim(aim.ray, aim.size_rad, aim.doubt_rad + HABIT_RAD / 2).pose(eye.spec, FILL)},
                )
                await notify(
                    Notice(
                        "motion",
                        None,
                        _as_hypothesis(frame, Change(aim.ray, aim.size_rad, event.probability)),
                    )
                )
                reported = True
    if not reported:
        await notify(Notice("motion", None, event))
