"""Keeps the foveal pair on whatever is in the middle of its view (section 5)."""

from functools import partial

import trio

from activevision.runtime.clock import Compute
from activevision.runtime.stereo import Fixation, StereoEyes, StereoFrame
from activevision.vision.fixation import EpipolarLines, Measurement, measure
from activevision.vision.vergence_filter import VergenceFilter

COST_S = 0.008
DEAD_ZONE_PX, SETTLED_PX = 0.4, 1.5
LEAD_S = 0.05  # a command takes about this long to show


async def verge(eyes: StereoEyes, compute: Compute) -> None:
    """At the rate of the foveal cameras."""
    focal_px, lines, presets = eyes.spec.foveal.focal_px, EpipolarLines(), 0
    commanded_rad = await eyes.device.read_vergence()
    goal = VergenceFilter(commanded_rad if eyes.spec.verges else eyes.spec.vergence_for(2.0))

    def look(frame: StereoFrame, lines: EpipolarLines, goal_rad: float) -> Measurement:
        return measure(*frame.pictures, lines, (goal_rad - frame.vergence_rad) * focal_px)

    while True:
        frame = await eyes.foveal.next()
        if eyes.presets_rad.sequence != presets:
            commanded_rad, presets = await eyes.presets_rad.current(), eyes.presets_rad.sequence
            goal = VergenceFilter(commanded_rad)
        seen = await compute(partial(look, frame, lines, goal.angle_at(frame.exposed_at_s)), COST_S)
        if eyes.presets_rad.sequence != presets:
            continue  # a saccade began meanwhile
        lines = seen.lines
        if seen.disparity_px is not None:
            error_rad = seen.error_px / focal_px + frame.vergence_doubt_rad / 2
            goal.update(frame.exposed_at_s, frame.vergence_rad + seen.disparity_px / focal_px, error_rad)
        goal_rad = goal.angle_at(frame.exposed_at_s)
        there = not eyes.spec.verges or abs(goal_rad - frame.vergence_rad) * focal_px < max(
            SETTLED_PX, seen.error_px
        )
        eyes.fixation.publish(
            Fixation(frame, lines, goal_rad, seen.disparity_px, there and seen.disparity_px is not None)
        )
        wanted_rad = goal.angle_at(trio.current_time() + LEAD_S)
        if eyes.spec.verges and abs(wanted_rad - commanded_rad) * focal_px > max(
            DEAD_ZONE_PX, seen.error_px / 2
        ):
            commanded_rad = wanted_rad
            await eyes.device.verge(commanded_rad)
